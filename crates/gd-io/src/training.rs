//! Reading for a fit: which columns are used, and how.

use std::path::Path;

use crate::column::{Survey, keep_used};
use crate::dataset::{Dataset, Features, Rows};
use crate::error::{Cause, Error, Result, listed, quoted};
use crate::input::Input;
use crate::layout::Hints;
use crate::matrix::{self, Kept};
use crate::schema::{Column, Encoding, Fields, Inputs, Schema};
use crate::table::{Table, find, positions};
use crate::target::{Role, Series};

/// Which columns of a file to use. Names match whatever their letter case, and columns without
/// names are called `1`, `2`, `3`, …
#[derive(Debug, Clone, Default)]
pub struct Options {
    /// The column to predict. For `.npy` it is the path of a second file, or a column's number.
    /// A libsvm file has its own labels, which a file given here replaces.
    pub target: Option<String>,
    /// The columns to use, or `None` for all that are fit for it.
    pub features: Option<Vec<String>>,
    /// The column of row weights. For `.npy` and libsvm it is given like the target.
    pub weights: Option<String>,
    /// Whether the target is numbers or classes.
    pub target_kind: TargetKind,
}

/// How the target is understood.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum TargetKind {
    /// Classes if it is text or has two values, and numbers otherwise.
    #[default]
    Auto,
    /// Numbers, for a regression.
    Numbers,
    /// Classes, for a classifier.
    Classes,
}

/// Reads a file for a fit. The path `-` is standard input. The content decides the format.
///
/// # Errors
///
/// If the file cannot be read, has a bad cell, lacks a column that `options` names, or is past one
/// of the [`limits`](crate::limits); if a table has no target; if no row is complete; or if the
/// target has only one class.
pub fn read(path: impl AsRef<Path>, options: &Options) -> Result<Dataset> {
    read_file(path.as_ref(), options).map_err(|error| error.in_file(path.as_ref()))
}

fn read_file(path: &Path, options: &Options) -> Result<Dataset> {
    let mut notes = Vec::new();
    let (target, weights) = (options.target.as_deref(), options.weights.as_deref());
    let wanted = options.features.as_deref();
    let features = wanted.into_iter().flatten().map(String::as_str);
    let names = target.into_iter().chain(weights).chain(features).collect();
    let mut input = Input::open(path, &Hints { names, ..Hints::default() }, &mut notes)?;
    let mut kept = Kept::all(input.rows())?;

    let mut taken = Vec::new();
    let mut series = |input: &mut Input, name: Option<&str>, role| -> Result<Series> {
        let (series, column) = input.series(name, role, &mut notes)?;
        kept.require(&series.column.name, &series.values);
        taken.push(column);
        Ok(series)
    };
    let target = series(&mut input, target, Role::Target)?;
    let weights = weights.map(|name| series(&mut input, Some(name), Role::Weights)).transpose()?;

    let (features, inputs, left_out) = match input {
        Input::Libsvm(libsvm) => {
            let indices = libsvm.indices(wanted, &mut notes)?;
            let left_out = kept.report(&mut notes)?;
            (libsvm.into_features(&indices, &kept, &mut notes)?, Inputs::Libsvm(indices), left_out)
        }
        Input::Array(array)
            if wanted.is_none()
                && taken.iter().all(Option::is_none)
                && kept.is_all()
                && array.is_finite() =>
        {
            let width = array.dim().1;
            let number = |name| Column { name, encoding: Encoding::NUMBER };
            let columns = positions(width).into_iter().map(number).collect();
            (
                array,
                Inputs::Table { columns, unnamed_width: Some(width), decimal_comma: None },
                Vec::new(),
            )
        }
        other => encode(other.into_table()?, wanted, &taken, &mut kept, &mut notes)?,
    };
    let mut target = target.select(&kept);
    target.decide(options.target_kind)?;
    describe(&target.column, &mut notes);
    Ok(Dataset {
        rows: Rows { features, left_out, notes },
        target: target.values.into(),
        weights: weights.map(|weights| weights.select(&kept).values.into()),
        schema: Schema(Fields { inputs, target: target.column }),
    })
}

/// The features of a table, whose `taken` columns are the target and then the weights.
fn encode(
    mut table: Table,
    wanted: Option<&[String]>,
    taken: &[Option<usize>],
    kept: &mut Kept,
    notes: &mut Vec<String>,
) -> Result<(Features, Inputs, Vec<usize>)> {
    let candidates = match wanted {
        Some(wanted) => find(&table.names, wanted)?,
        None => (0..table.grid.width).filter(|&column| !taken.contains(&Some(column))).collect(),
    };
    let mut seen = vec![false; table.grid.width];
    let mut columns = Vec::new();
    let mut unfit: Vec<(&str, Vec<String>)> = Vec::new();
    for column in candidates {
        let name = table.names[column].clone();
        if taken[0] == Some(column) {
            return Err(Error::unusable("the target cannot be a feature too").in_column(name));
        } else if std::mem::replace(&mut seen[column], true) {
            continue;
        }
        let survey = table.survey(column);
        match understand(&mut table, &survey, wanted.is_some(), notes)? {
            Ok(encoding) => columns.push((column, Column { name, encoding })),
            Err(reason) => match unfit.iter_mut().find(|(known, _)| *known == reason) {
                Some((_, names)) => names.push(name),
                None => unfit.push((reason, vec![name])),
            },
        }
    }
    let reasons = unfit.iter().map(|(reason, names)| format!("{} ({reason})", listed(names)));
    let reasons: Vec<_> = reasons.collect();
    if columns.is_empty() {
        let reasons: String = reasons.iter().map(|reason| format!("; left out {reason}")).collect();
        return Err(Error::unusable(format!("no column can serve as a feature{reasons}")));
    }
    notes.extend(
        reasons.iter().map(|why| format!("Left out {why}; --features can ask for any column.")),
    );

    columns.sort_by_key(|(_, column)| column.encoding.levels().is_some());
    let (positions, mut columns): (Vec<_>, Vec<_>) = columns.into_iter().unzip();
    kept.require_columns(&table, &positions);
    let left_out = kept.report(notes)?;
    for (&position, column) in positions.iter().zip(&mut columns) {
        // A level that occurs only in rows left out would be a column of zeros.
        if let Encoding::Categories { levels } = &mut column.encoding
            && !kept.is_all()
        {
            let codes = kept.select(table.grid.values(position).collect());
            table.grid.recode(position, &keep_used(levels, codes.into_iter()));
        }
        describe(column, notes);
    }
    let encodings = positions.into_iter().zip(columns.iter().map(|column| &column.encoding));
    let unnamed_width = (!table.has_header).then_some(table.grid.width);
    // A point between commas says nothing about files with another separator.
    let decimal_comma = table.decimal_comma.filter(|_| table.separator != b',');
    let features = matrix::build(table.grid, encodings, kept)?;
    Ok((features, Inputs::Table { columns, unnamed_width, decimal_comma }, left_out))
}

/// A column's encoding or, unless it was `asked` for, the reason to leave it out.
fn understand(
    table: &mut Table,
    survey: &Survey,
    asked: bool,
    notes: &mut Vec<String>,
) -> Result<std::result::Result<Encoding, &'static str>> {
    const IDENTIFIERS: &str = "identifiers or free text";
    let mut encoding = table.encoding(survey);
    let present = table.grid.rows() - table.missing(survey, encoding.levels().is_none());
    if !asked && 2 * present < table.grid.rows() {
        return Ok(Err("mostly missing"));
    }
    if let Encoding::Categories { levels } = &mut encoding {
        let found = match table.categorise(survey) {
            Err(Error { cause: Cause::Limit { .. }, .. }) if !asked => return Ok(Err(IDENTIFIERS)),
            found => found?,
        };
        // The more levels there are, the more rows each needs to be worth a coefficient.
        match found.levels.len() {
            _ if asked => {}
            1 => return Ok(Err("only one value")),
            count @ 3.. if count == present => return Ok(Err(IDENTIFIERS)),
            count @ 11.. if 2 * count > present => return Ok(Err(IDENTIFIERS)),
            count @ 101.. if 5 * count > present => return Ok(Err(IDENTIFIERS)),
            _ => {}
        }
        *levels = table.accept(survey.column, found, notes)?;
    } else if !asked && table.holds_codes(survey) {
        return Ok(Err("a mix of numbers and many different texts"));
    } else {
        table.convert(survey, &mut encoding)?;
    }
    Ok(Ok(encoding))
}

/// Notes what is needed to make sense of a column's coefficient.
fn describe(Column { name, encoding }: &Column, notes: &mut Vec<String>) {
    let what = match encoding {
        Encoding::Date { .. } => "holds dates, read as days since 1970-01-01".to_owned(),
        Encoding::Number { unit } if !unit.is_empty() => format!("is in {}", quoted(unit)),
        Encoding::Categories { levels } if levels.len() == 1 => {
            format!("is always {}, so it gives no feature", quoted(&levels[0]))
        }
        _ => return,
    };
    notes.push(format!("Column {} {what}.", quoted(name)));
}
