//! Reads `--start`.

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
    let wanted =
        format!("the formula has {}: {}", count(variables.len(), "variable"), list(variables));
    let Some(text) = text else { bail!("--start must say where to begin; {wanted}") };

    let entries: Vec<_> = text.split(',').collect();
    if !text.contains('=') {
        ensure!(
            entries.len() == variables.len(),
            "--start has {}, but {wanted}",
            count(entries.len(), "value")
        );
        return entries.into_iter().map(number).collect();
    }
    let mut values: HashMap<_, _> = variables.iter().map(|name| (name.as_str(), None)).collect();
    for entry in entries {
        let (name, value) = entry.split_once('=').with_context(|| {
            format!("--start must name every value or none, but `{entry}` has no name")
        })?;
        let name = name.trim();
        let slot = values
            .get_mut(name)
            .with_context(|| format!("--start names `{name}`, but {wanted}"))?;
        ensure!(slot.replace(number(value)?).is_none(), "--start names `{name}` twice");
    }
    let value = |name: &String| {
        values[name.as_str()].with_context(|| format!("--start has no value for `{name}`"))
    };
    variables.iter().map(value).collect()
}

/// A number, or a formula for one such as `pi/2`.
fn number(text: &str) -> anyhow::Result<f64> {
    let formula: Formula = text.parse().context("cannot read a value of --start")?;
    let value = formula.variables().is_empty().then(|| formula.loss(&[]));
    value
        .filter(|value| value.is_finite())
        .with_context(|| format!("`{text}` in --start is not a finite number"))
}

pub fn count(number: impl TryInto<u8> + std::fmt::Display + Copy, noun: &str) -> String {
    format!("{number} {noun}{}", if matches!(number.try_into(), Ok(1)) { "" } else { "s" })
}

fn list(names: &[String]) -> String {
    const SHOWN: usize = 12;
    names[..names.len().min(SHOWN)].join(", ") + if names.len() > SHOWN { ", …" } else { "" }
}
