//! All that inference decided, and how that turns cells into numbers.

mod column;
mod complete;
mod indices;
mod levels;
mod support;
mod values;

use std::ops::Range;

use foldhash::HashSet;
use serde::{Deserialize, Serialize};

use crate::limits::CLASSES;
use crate::note::quoted;
use crate::options::Decimal;
use crate::table::positions;
pub(crate) use column::{Column, Encoding, Imputed};
pub(crate) use complete::Complete;
pub(crate) use indices::Indices;
pub(crate) use support::Support;

/// How a file's columns became features, and its target numbers or classes.
///
/// It is checked as it is deserialised, so a damaged one is an error there.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Fields")]
pub struct Schema(pub(crate) Fields);

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Fields {
    pub inputs: Inputs,
    /// Its levels are the labels of the classes.
    pub target: Column,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub support: Option<Support>,
    /// The missing cells, in place of the usual.
    pub missing: Option<Vec<String>>,
    #[serde(default)]
    pub quoted_na_is_text: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Inputs {
    Table {
        /// Numbers and dates before categories, as in the matrix.
        columns: Vec<Column>,
        /// How many columns the file had, if they had no names.
        unnamed_width: Option<usize>,
        /// The one mark for all columns in a model of format 1. It is handed to them on opening.
        #[serde(default, skip_serializing)]
        decimal_comma: Option<bool>,
    },
    Libsvm(Indices),
}

impl Inputs {
    pub fn numbers(names: Vec<String>) -> Self {
        let unnamed_width = (names == positions(names.len())).then_some(names.len());
        let columns = names.into_iter().map(|name| Column::new(name, Encoding::NUMBER)).collect();
        Self::Table { columns, unnamed_width, decimal_comma: None }
    }
}

/// A column of categories, as the indicators that it became.
#[derive(Debug, Clone, PartialEq)]
pub struct Factor<'a> {
    /// The column's name.
    pub name: &'a str,
    /// The level that has no indicator, and against which the others are measured.
    pub reference: &'a str,
    /// Its columns in the matrix.
    pub features: Range<usize>,
    /// If gaps are imputed, each indicator's mean in the fit. Rows that the schema reads then have
    /// one more column for this factor, after all features, which is 1 where the level is unknown.
    /// Its coefficient is the mean effect: the sum of each share times its indicator's coefficient.
    pub shares: Option<&'a [f64]>,
}

impl Schema {
    /// The schema of a matrix that came from no file: columns of numbers with these names, and a
    /// target `y` with these labels, or with none if it is numbers.
    ///
    /// # Errors
    ///
    /// If a name or a label is repeated.
    pub fn of_numbers(names: Vec<String>, labels: Vec<String>) -> Result<Self, String> {
        let classes = (!labels.is_empty()).then(|| Encoding::categories(labels));
        let target = Column::new("y".into(), classes.unwrap_or(Encoding::NUMBER));
        let inputs = Inputs::numbers(names);
        Fields { inputs, target, support: None, missing: None, quoted_na_is_text: false }.try_into()
    }

    pub(crate) fn columns(&self) -> &[Column] {
        if let Inputs::Table { columns, .. } = &self.0.inputs { columns } else { &[] }
    }

    /// The number of columns of the matrix.
    pub fn feature_count(&self) -> usize {
        match &self.0.inputs {
            Inputs::Table { columns, .. } => columns.iter().map(Column::width).sum(),
            Inputs::Libsvm(indices) => indices.iter().count(),
        }
    }

    /// The name of each column of the matrix: `weight`, `origin=japan`, or a libsvm index.
    pub fn feature_names(&self) -> Vec<String> {
        match &self.0.inputs {
            Inputs::Table { columns, .. } => columns.iter().flat_map(Column::features).collect(),
            Inputs::Libsvm(indices) => indices.iter().map(|index| index.to_string()).collect(),
        }
    }

    /// The columns of categories, in the order of the matrix.
    pub fn factors(&self) -> impl Iterator<Item = Factor<'_>> {
        let mut end = 0;
        self.columns().iter().filter_map(move |column| {
            end += column.width();
            Some(Factor {
                name: &column.name,
                reference: &column.levels()?[0],
                features: end - column.width()..end,
                shares: column.imputed.as_ref().map(|imputed| &imputed.means[..]),
            })
        })
    }

    /// The target's column, the name of its file without the extension, or `label` for libsvm.
    pub fn target_name(&self) -> &str {
        &self.0.target.name
    }

    /// The label of each class, or `None` if the target is numbers. They are sorted, but that of two
    /// the positive one is last.
    pub fn labels(&self) -> Option<&[String]> {
        self.0.target.levels()
    }

    fn damage(&self) -> Option<String> {
        let (columns, mut names) = (self.columns(), HashSet::default());
        let classes = self.labels().map_or(2, <[_]>::len);
        if let Some(column) = columns.iter().find(|column| !names.insert(&column.name)) {
            Some(format!("column {} is listed twice", quoted(&column.name)))
        } else if let Some(column) = columns.iter().chain([&self.0.target]).find(|c| !c.is_sound())
        {
            Some(format!("the levels or means of {} are missing or repeated", quoted(&column.name)))
        } else if !columns.is_sorted_by_key(|column| column.levels().is_some())
            || matches!(&self.0.inputs, Inputs::Libsvm(indices) if !indices.is_sound())
        {
            Some("its columns are out of order or range".into())
        } else {
            (!(2..=CLASSES).contains(&classes) || self.0.target.imputed.is_some())
                .then(|| format!("its target, of {classes} classes"))
        }
    }
}

impl TryFrom<Fields> for Schema {
    type Error = String;

    fn try_from(mut fields: Fields) -> Result<Self, String> {
        if let Inputs::Table { columns, decimal_comma, .. } = &mut fields.inputs
            && let Some(comma) = decimal_comma.take()
        {
            for column in columns {
                if let Encoding::Number { decimal, .. } = &mut column.encoding {
                    *decimal = Some(if comma { Decimal::Comma } else { Decimal::Point });
                }
            }
        }
        let schema = Self(fields);
        schema.damage().map_or(Ok(schema), |what| Err(format!("the schema is damaged: {what}")))
    }
}
