//! What a saved model must remember in order to read other files as it read its own.

use foldhash::HashSet;
use serde::{Deserialize, Serialize};

use crate::cell::key;
use crate::error::quoted;
use crate::limits::{CLASSES, COLUMN_INDEX};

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
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Inputs {
    Table {
        /// Numbers and dates before categories, as in the matrix.
        columns: Vec<Column>,
        /// How many columns the file had, if they had no names.
        unnamed_width: Option<usize>,
        decimal_comma: Option<bool>,
    },
    Libsvm(Indices),
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Indices {
    pub base: u32,
    pub width: u32,
    /// In rising order, if only some were chosen.
    pub chosen: Option<Vec<u32>>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Column {
    pub name: String,
    #[serde(flatten)]
    pub encoding: Encoding,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub(crate) enum Encoding {
    Number {
        #[serde(default, skip_serializing_if = "String::is_empty")]
        unit: String,
    },
    Date {
        day_first: Option<bool>,
    },
    Categories {
        levels: Vec<String>,
    },
}

impl Encoding {
    pub const NUMBER: Self = Self::Number { unit: String::new() };

    pub fn levels(&self) -> Option<&[String]> {
        match self {
            Self::Categories { levels } => Some(levels),
            _ => None,
        }
    }

    /// How many features the column turns into.
    pub fn width(&self) -> usize {
        self.levels().map_or(1, |levels| levels.len().saturating_sub(1))
    }
}

impl Indices {
    pub fn count(&self) -> usize {
        self.chosen.as_ref().map_or(self.width as usize, Vec::len)
    }
}

impl Schema {
    /// The number of columns of the matrix.
    pub fn feature_count(&self) -> usize {
        match &self.0.inputs {
            Inputs::Table { columns, .. } => columns.iter().map(|c| c.encoding.width()).sum(),
            Inputs::Libsvm(indices) => indices.count(),
        }
    }

    /// The name of each column of the matrix: `weight`, `origin=japan`, or a libsvm index.
    pub fn feature_names(&self) -> Vec<String> {
        let names = |Column { name, encoding }: &Column| match encoding.levels() {
            Some(levels) => levels[1..].iter().map(|level| format!("{name}={level}")).collect(),
            None => vec![name.clone()],
        };
        match &self.0.inputs {
            Inputs::Table { columns, .. } => columns.iter().flat_map(names).collect(),
            Inputs::Libsvm(Indices { chosen: Some(chosen), .. }) => {
                chosen.iter().map(u32::to_string).collect()
            }
            Inputs::Libsvm(Indices { base, width, .. }) => {
                (*base..base + width).map(|index| index.to_string()).collect()
            }
        }
    }

    /// The target's column, the name of its file without the extension, or `label` for libsvm.
    pub fn target_name(&self) -> &str {
        &self.0.target.name
    }

    /// The label of each class, in sorted order, or `None` if the target is numbers.
    pub fn labels(&self) -> Option<&[String]> {
        self.0.target.encoding.levels()
    }
}

impl TryFrom<Fields> for Schema {
    type Error = String;

    fn try_from(fields: Fields) -> Result<Self, String> {
        let schema = Self(fields);
        match schema.damage() {
            Some(what) => Err(format!("the schema is damaged: {what}")),
            None => Ok(schema),
        }
    }
}

impl Schema {
    fn damage(&self) -> Option<String> {
        let mut columns = &[][..];
        match &self.0.inputs {
            Inputs::Table { columns: all, .. } => columns = all,
            Inputs::Libsvm(Indices { base, width, chosen }) => {
                let chosen = chosen.as_deref().unwrap_or_default();
                if *base > 1 || *width as usize > COLUMN_INDEX + 1 {
                    return Some(format!("{width} libsvm indices from {base}"));
                } else if !chosen.is_sorted_by(|a, b| a < b)
                    || chosen.iter().any(|index| !(*base..base + width).contains(index))
                {
                    return Some("the chosen indices are out of order or range".into());
                }
            }
        }
        let mut names = HashSet::default();
        if let Some(column) = columns.iter().find(|column| !names.insert(&column.name)) {
            return Some(format!("column {} is listed twice", quoted(&column.name)));
        }
        for Column { name, encoding } in columns.iter().chain([&self.0.target]) {
            let Some(levels) = encoding.levels() else {
                continue;
            };
            let keys: HashSet<_> = levels.iter().map(|level| key(level)).collect();
            if levels.is_empty() || keys.len() < levels.len() {
                return Some(format!("the levels of {} are missing or repeated", quoted(name)));
            }
        }
        let classes = self.labels().map_or(2, <[_]>::len);
        (!(2..=CLASSES).contains(&classes)).then(|| format!("{classes} classes"))
    }
}
