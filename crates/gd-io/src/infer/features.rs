//! Which columns become features.

use foldhash::HashSet;

use super::column::{arrange, describe, distinct, kind, values};
use crate::cell::{Kind, Meaning};
use crate::error::{Cause, Error, Result};
use crate::features::Features;
use crate::formats::{Cells, Libsvm, Table, find};
use crate::note::{Note, Unfit};
use crate::options::Options;
use crate::schema::matrix::{self, Complete};
use crate::schema::{Column, Imputed, Indices, Inputs};

/// Indices that never occur are empty columns, up to this many. More would cost a model time and
/// memory out of all proportion to the file.
const MOST_UNUSED: usize = 1_000_000;

/// What the options say of one column.
#[derive(Clone, Default)]
pub(super) struct Wish<'a> {
    pub excluded: bool,
    pub numeric: bool,
    pub categorical: bool,
    pub reference: Option<&'a str>,
}

pub(super) fn wishes<'a>(names: &[String], options: &'a Options) -> Result<Vec<Wish<'a>>> {
    let mut wishes = vec![Wish::default(); names.len()];
    find(names, &options.exclude)?.into_iter().for_each(|at| wishes[at].excluded = true);
    find(names, &options.numeric)?.into_iter().for_each(|at| wishes[at].numeric = true);
    for given in &options.categorical {
        // A name may itself hold `=`.
        let split = given.split_once('=').filter(|_| find(names, &[given]).is_err());
        let at = find(names, &[split.map_or(&**given, |split| split.0)])?[0];
        (wishes[at].categorical, wishes[at].reference) = (true, split.map(|split| split.1));
        if wishes[at].numeric {
            let both = Cause::Contradiction("it cannot be both numeric and categorical");
            return Err(Error::from(both).in_column(&names[at]));
        }
    }
    Ok(wishes)
}

/// The matrix, the schema's inputs and the rows left out. `taken` are the target's position, and
/// then that of the weights.
pub(super) fn of_table(
    mut table: Table,
    options: &Options,
    taken: &[Option<usize>],
    weights: Option<&[f64]>,
    complete: &mut Complete,
    notes: &mut Vec<Note>,
) -> Result<(Features, Inputs, Vec<usize>)> {
    let (wishes, mut seen) = (wishes(&table.names, options)?, HashSet::default());
    let candidates = match &options.features {
        Some(wanted) => find(&table.names, wanted)?,
        None => (0..table.grid.width).filter(|&column| !taken.contains(&Some(column))).collect(),
    };
    let (mut chosen, mut unfit) = (Vec::new(), Vec::new());
    for position in candidates.into_iter().filter(|&at| !wishes[at].excluded && seen.insert(at)) {
        let mut cells = table.cells(position);
        if taken[0] == Some(position) {
            return Err(
                cells.blame(None, Cause::Contradiction("the target cannot be a feature too"))
            );
        }
        match feature(&mut cells, &wishes[position], options, notes)? {
            Ok(column) => chosen.push((position, column)),
            Err(reason) => unfit.push((reason, cells.name())),
        }
    }
    unfit.sort_by_key(|&(reason, _)| reason as u8);
    notes.extend(unfit.chunk_by(|a, b| a.0 == b.0).map(|alike| {
        let columns = alike.iter().map(|(_, name)| name.clone()).collect();
        Note::LeftOutColumns { columns, reason: alike[0].0 }
    }));
    if chosen.is_empty() {
        return Err(Cause::NoFeatures(notes.clone()).into());
    }
    chosen.sort_by_key(|(_, column)| column.levels().is_some());
    let (positions, mut columns): (Vec<_>, Vec<_>) = chosen.into_iter().unzip();
    complete.fill_or_require(options.impute, &table, &positions, notes);
    let left_out = complete.report(notes)?;
    for (&position, column) in positions.iter().zip(&mut columns) {
        let mut cells = table.cells(position);
        arrange(column, &mut cells, complete, wishes[position].reference)?;
        if options.impute {
            impute(column, &mut cells, complete, weights)?;
        }
        if let (0, Some([level])) = (column.width(), column.levels()) {
            notes.push(Note::OneLevel { column: cells.name(), level: level.clone() });
        }
    }
    let unnamed_width = (!table.has_header).then_some(table.grid.width);
    let features = matrix::build(table.grid, &columns, &positions, complete, false)?;
    Ok((features, Inputs::Table { columns, unnamed_width, decimal_comma: None }, left_out))
}

/// The encoded column or, unless it was asked for, the reason to leave it out.
fn feature(
    cells: &mut Cells,
    wish: &Wish,
    options: &Options,
    notes: &mut Vec<Note>,
) -> Result<std::result::Result<Column, Unfit>> {
    let asked = options.features.is_some() || wish.numeric || wish.categorical;
    let (rows, mut its_notes) = (cells.table.grid.rows(), Vec::new());
    let kind = kind(cells, wish, &mut its_notes);
    let gaps =
        cells.count(|m| *m == Meaning::Missing || (kind.is_some() && m.is_gap_among_values()));
    let present = rows - gaps;
    // Too many different words to be slips, as among ticket numbers.
    let is_mixed = || {
        let words = cells.texts().filter(|(_, meaning)| **meaning == Meaning::Word);
        5 * cells.count(|meaning| *meaning == Meaning::Word) > rows && words.count() > 50
    };
    match &kind {
        _ if asked => {}
        _ if 2 * present < rows => return Ok(Err(Unfit::MostlyMissing)),
        Some(_) if is_mixed() => return Ok(Err(Unfit::Mixed)),
        Some(_) if numbers_rows(cells, present) => return Ok(Err(Unfit::RowNumbers)),
        _ => {}
    }
    let column = match describe(cells, kind, &options.dialect, &mut its_notes) {
        Err(Error { cause: Cause::Limit { .. }, .. }) if !asked => {
            return Ok(Err(Unfit::Identifiers));
        }
        column => column?,
    };
    // The more levels there are, the more rows each needs to be worth a coefficient.
    match column.levels().filter(|_| !asked).map(<[_]>::len) {
        Some(1) if !(options.impute && gaps > 0) => return Ok(Err(Unfit::Constant)),
        Some(count @ 3..) if count == present => return Ok(Err(Unfit::Identifiers)),
        Some(count @ 11..) if 2 * count > present => return Ok(Err(Unfit::Identifiers)),
        Some(count @ 101..) if 5 * count > present => return Ok(Err(Unfit::Identifiers)),
        _ => notes.append(&mut its_notes),
    }
    column.encode(cells, None).map(|_| Ok(column))
}

/// Whether the column has the name of an index, and whole numbers that all differ.
fn numbers_rows(cells: &Cells, present: usize) -> bool {
    let name = cells.name();
    // A word also starts at a capital, as in `PassengerId`.
    let ends_with_id =
        name.split_at_checked(name.len().saturating_sub(2)).is_some_and(|(rest, id)| {
            let starts_word =
                |last: char| !last.is_alphabetic() || (last.is_lowercase() && id.starts_with('I'));
            id.eq_ignore_ascii_case("id") && rest.chars().last().is_none_or(starts_word)
        });
    let is_index = (cells.column == 0 && cells.table.has_row_names)
        || name.strip_prefix("Unnamed: ").is_some_and(|number| number.parse::<f64>().is_ok())
        || name.eq_ignore_ascii_case("index");
    // Long numbers that differ may round to one value, so texts are told apart by their spelling.
    let texts = || cells.texts().filter(|(_, meaning)| meaning.is_value()).count();
    (is_index || ends_with_id)
        && values(cells, &Kind::plain()).filter(|value| value.fract() == 0.0).count() == present
        && distinct(cells.plain().map(|(_, number)| number), present).len() + texts() == present
}

/// Learns what stands in for the gaps of an encoded column, from the rows that are fitted.
fn impute(
    column: &mut Column,
    cells: &mut Cells,
    complete: &Complete,
    weights: Option<&[f64]>,
) -> Result<()> {
    let rows = || complete.select(cells.values().enumerate());
    let weighted =
        || rows().map(|(row, value)| (weights.map_or(1.0, |weights| weights[row]), value));
    if rows().all(|(_, value)| value.is_nan()) {
        return Err(cells.blame(None, Cause::Contradiction("it has no value to impute from")));
    }
    let has_indicator = rows().any(|(_, value)| value.is_nan());
    // What the weights of the rows that count add up to; a gap among categories is a level.
    let counted = || weighted().filter(|(_, value)| column.levels().is_some() || !value.is_nan());
    let total = counted().map(|(weight, _)| weight).sum::<f64>().max(f64::MIN_POSITIVE);
    let means = match column.levels() {
        None => vec![counted().map(|(weight, value)| weight / total * value).sum()],
        Some(levels) => {
            let mut shares = vec![0.0; levels.len() + usize::from(has_indicator)];
            for (weight, code) in counted() {
                shares[if code.is_nan() { levels.len() } else { code as usize }] += weight / total;
            }
            shares.split_off(1)
        }
    };
    column.imputed = Some(Imputed { has_indicator, means });
    column.encode(cells, None).map(drop)
}

/// The indices of a training file. They start at 1 unless a 0 occurs.
pub(super) fn of_libsvm(
    file: &Libsvm,
    options: &Options,
    notes: &mut Vec<Note>,
) -> Result<Indices> {
    let base = u32::from(file.zero.is_none());
    let all = base..file.largest.map_or(base, |largest| largest + 1);
    let find = |name: &String| {
        let index = name.trim().parse().ok().filter(|index| all.contains(index));
        index
            .map(|index: u32| index as usize)
            .ok_or_else(|| Cause::MissingIndex(name.clone(), all.clone()))
    };
    let mut used = vec![options.features.is_none(); all.end as usize];
    if let Some(wanted) = &options.features {
        wanted.iter().try_for_each(|name| find(name).map(|index| used[index] = true))?;
    } else if all.len() > MOST_UNUSED {
        let mut occurs = vec![false; used.len()];
        file.rows.indices.iter().for_each(|&index| occurs[index as usize] = true);
        let unused = all.clone().filter(|&index| !occurs[index as usize]).count();
        if unused > MOST_UNUSED {
            notes.push(Note::UnusedIndices(unused as u32));
            used = occurs;
        }
    }
    options.exclude.iter().try_for_each(|name| find(name).map(|index| used[index] = false))?;
    let chosen: Vec<_> = all.clone().filter(|&index| used[index as usize]).collect();
    if chosen.is_empty() {
        return Err(Cause::NoFeatures(Vec::new()).into());
    }
    Ok(Indices {
        base,
        width: all.end - base,
        chosen: (chosen.len() < all.len()).then_some(chosen),
    })
}
