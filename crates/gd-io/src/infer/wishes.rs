//! The options, column by column.

use crate::error::{Cause, Error, Result};
use crate::formats::find;
use crate::options::Options;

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
