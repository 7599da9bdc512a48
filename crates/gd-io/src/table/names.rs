//! The names of columns.

use foldhash::{HashMap, HashSet};

use crate::cell::text::{name_key, tidied};
use crate::error::{Cause, Result};
use crate::note::Note;

/// A blank name becomes its position, and a repeated one gets it.
pub(crate) fn column_names(header: Vec<String>, notes: &mut Vec<Note>) -> Vec<String> {
    let mut names = positions(header.len());
    let given: HashSet<_> = header.iter().cloned().collect();
    let (mut taken, mut renamed) = (HashSet::default(), Vec::new());
    for (position, written) in names.iter_mut().zip(header) {
        let mut name = if written.is_empty() { position.clone() } else { written.clone() };
        while taken.contains(&name) || (name != written && given.contains(&name)) {
            name = format!("{name} ({position})");
        }
        if name != written && !written.is_empty() {
            renamed.push(name.clone());
        }
        taken.insert(name.clone());
        *position = name;
    }
    notes.extend((!renamed.is_empty()).then_some(Note::RepeatedNames(renamed)));
    names
}

/// `1`, `2`, `3`, …: the names of columns that have none.
pub(crate) fn positions(width: usize) -> Vec<String> {
    (1..=width).map(|position| position.to_string()).collect()
}

/// Finds each wanted column by its exact name or, failing that, whatever its case and spacing.
pub(crate) fn find(names: &[String], wanted: &[impl AsRef<str>]) -> Result<Vec<usize>> {
    let wanted: Vec<_> = wanted.iter().map(AsRef::as_ref).collect();
    let exact: HashMap<_, _> = names.iter().map(String::as_str).zip(0..).collect();
    let mut found: Vec<_> = (wanted.iter())
        .map(|name| exact.get(name).or_else(|| exact.get(&*tidied(name))).copied())
        .collect();
    if found.contains(&None) {
        // A column that was asked for by its exact name does not stand in for another as well.
        let claimed: HashSet<_> = found.iter().flatten().copied().collect();
        let mut loose: HashMap<_, Vec<usize>> = HashMap::default();
        for column in (0..names.len()).filter(|column| !claimed.contains(column)) {
            loose.entry(name_key(&names[column])).or_default().push(column);
        }
        for (name, column) in wanted.iter().zip(&mut found).filter(|(_, column)| column.is_none()) {
            match loose.remove(&name_key(name)).as_deref() {
                Some(&[a, b, ..]) => {
                    let names = [name, &*names[a], &*names[b]].map(String::from);
                    return Err(Cause::AmbiguousName(names.into()).into());
                }
                only => *column = only.map(|only| only[0]),
            }
        }
    }
    found.iter().copied().collect::<Option<_>>().ok_or_else(|| {
        let missing = wanted.iter().zip(&found).filter(|(_, column)| column.is_none());
        let missing = missing.map(|(name, _)| (*name).to_owned()).collect();
        Cause::MissingColumns { missing, columns: names.to_vec() }.into()
    })
}
