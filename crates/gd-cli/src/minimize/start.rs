//! Reads `--start` and `--bounds`.

use anyhow::{Context, bail, ensure};
use gd_core::Objective;
use gd_formula::Formula;
use std::collections::HashMap;

/// A value for each of the formula's variables, from `1,2` or `x=1,y=2`.
pub fn read(text: Option<&str>, formula: &Formula) -> anyhow::Result<Vec<f64>> {
    let variables = formula.variables();
    ensure!(
        !variables.is_empty(),
        "the formula has no variable to change; its value is {}",
        formula.loss(&[])
    );
    let Some(text) = text else { bail!("--start must say where to begin; {}", wanted(formula)) };
    let values = entries("--start", text, formula)?.into_iter().zip(variables);
    let value = |(entry, name): (Option<&str>, _)| {
        number("--start", entry.with_context(|| format!("--start has no value for `{name}`"))?)
    };
    values.map(value).collect()
}

/// A range for each variable, from `0:1,:5` or `y=:5`; none if there is no text. `..` may stand for `:`.
pub fn bounds(text: Option<&str>, formula: &Formula) -> anyhow::Result<Vec<(f64, f64)>> {
    let Some(text) = text else { return Ok(vec![]) };
    let range = |(entry, name): (Option<&str>, _)| {
        let entry = entry.filter(|entry| !entry.trim().is_empty()).unwrap_or(":");
        let (lower, upper) =
            entry.split_once(':').or(entry.split_once("..")).with_context(|| {
                format!(
                    "`{entry}` in --bounds is no range; write 0:1, or 0: or :1 to leave an end open"
                )
            })?;
        let end = |text: &str, open: f64| match text.trim() {
            text if text.is_empty() || text.parse() == Ok(open) => Ok(open),
            text => number("--bounds", text),
        };
        let (lower, upper) = (end(lower, f64::NEG_INFINITY)?, end(upper, f64::INFINITY)?);
        ensure!(
            lower <= upper,
            "in --bounds, the lower bound of `{name}` is above its upper bound"
        );
        Ok((lower, upper))
    };
    entries("--bounds", text, formula)?.into_iter().zip(formula.variables()).map(range).collect()
}

/// What the list of an `option` says of each variable, in order or by name.
fn entries<'a>(
    option: &str,
    text: &'a str,
    formula: &Formula,
) -> anyhow::Result<Vec<Option<&'a str>>> {
    let (variables, entries) = (formula.variables(), text.split(','));
    if !text.contains('=') {
        let found = entries.clone().count();
        ensure!(
            found == variables.len(),
            "{option} has {}, but {}",
            count(found, "value"),
            wanted(formula)
        );
        return Ok(entries.map(Some).collect());
    }
    let mut values: HashMap<_, _> = variables.iter().map(|name| (name.as_str(), None)).collect();
    for entry in entries {
        let (name, value) = entry.split_once('=').with_context(|| {
            format!("{option} must name every value or none, but `{entry}` has no name")
        })?;
        let name = name.trim();
        let slot = values
            .get_mut(name)
            .with_context(|| format!("{option} names `{name}`, but {}", wanted(formula)))?;
        ensure!(slot.replace(value).is_none(), "{option} names `{name}` twice");
    }
    Ok(variables.iter().map(|name| values[name.as_str()]).collect())
}

fn wanted(formula: &Formula) -> String {
    let variables = formula.variables();
    format!("the formula has {}: {}", count(variables.len(), "variable"), list(variables))
}

/// A number, or a formula for one such as `pi/2`.
fn number(option: &str, text: &str) -> anyhow::Result<f64> {
    let formula: Formula =
        text.parse().with_context(|| format!("cannot read a value of {option}"))?;
    let value = formula.variables().is_empty().then(|| formula.loss(&[]));
    value
        .filter(|value| value.is_finite())
        .with_context(|| format!("`{text}` in {option} is not a finite number"))
}

pub fn count(number: impl TryInto<u8> + std::fmt::Display + Copy, noun: &str) -> String {
    format!("{number} {noun}{}", if matches!(number.try_into(), Ok(1)) { "" } else { "s" })
}

fn list(names: &[String]) -> String {
    const SHOWN: usize = 12;
    names[..names.len().min(SHOWN)].join(", ") + if names.len() > SHOWN { ", …" } else { "" }
}
