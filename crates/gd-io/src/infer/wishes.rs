//! The options, column by column.

use crate::error::{Cause, Error, Result};
use crate::options::Options;
use crate::table::find;

/// What the options say of one column.
#[derive(Clone, Default)]
pub(crate) struct Wish<'a> {
    pub excluded: bool,
    pub numeric: bool,
    pub categorical: bool,
    pub reference: Option<&'a str>,
}

pub(crate) fn wishes<'a>(names: &[String], options: &'a Options) -> Result<Vec<Wish<'a>>> {
    let mut wishes = vec![Wish::default(); names.len()];
    find(names, &options.exclude)?.into_iter().for_each(|at| wishes[at].excluded = true);
    find(names, &options.numeric)?.into_iter().for_each(|at| wishes[at].numeric = true);
    for given in &options.categorical {
        // A name or a level may itself hold `=`.
        let splits =
            given.rmatch_indices('=').map(|(at, _)| (&given[..at], Some(&given[at + 1..])));
        let readings = [(&**given, None)].into_iter().chain(splits);
        let found = readings.map(|(name, level)| find(names, &[name]).map(|at| (at[0], level)));
        let (at, reference) = found.reduce(Result::or).expect("there is the whole text")?;
        (wishes[at].categorical, wishes[at].reference) = (true, reference);
        if wishes[at].numeric {
            let both = Cause::Contradiction("it cannot be both numeric and categorical");
            return Err(Error::from(both).in_column(&names[at]));
        }
    }
    Ok(wishes)
}
