//! Reading starts, bounds and ranges as people type them.

use std::{collections::HashMap, ops::Range};

use gd_core::Objective;
use gd_formula::Formula;

use crate::{Error, Problem, problem::count};

impl Problem {
    /// Says what a start must give a value for.
    pub fn wanted(&self) -> String {
        const SHOWN: usize = 12;
        let (names, what) = (&self.variables, self.data_set.map_or("formula", |_| "model"));
        let more = if names.len() > SHOWN { ", …" } else { "" };
        let list = names[..names.len().min(SHOWN)].join(", ");
        format!("the {what} has {}: {list}{more}", count(names.len() as u64, "variable"))
    }

    /// A value for each variable, from `1,2` or `x=1,y=pi/2`, moved within any bounds.
    ///
    /// # Errors
    /// If the values do not match the variables, or the loss or its gradient is not finite there.
    pub fn start(&self, text: &str) -> Result<Vec<f64>, Error> {
        let value = |entry: Option<&str>, name: &str| {
            number(entry.ok_or_else(|| format!("has no value for `{name}`"))?)
        };
        let start = self.for_each_variable(text, value);
        let mut start = start.map_err(|cause| Error::of("start", format!("the start {cause}")))?;
        start
            .iter_mut()
            .zip(&self.bounds)
            .for_each(|(w, &(lower, upper))| *w = w.clamp(lower, upper));

        let mut gradient = vec![0.0; start.len()];
        let fault = match self.objective.loss_and_gradient(&start, &mut gradient) {
            loss if loss.is_nan() => "is undefined",
            loss if loss.is_infinite() => "is infinite",
            _ if gradient.iter().any(|part| !part.is_finite()) => "has no finite slope",
            _ => return Ok(start),
        };
        let what = self.data_set.map_or("formula", |_| "loss");
        Err(Error::of("start", format!("the {what} {fault} at the start; choose another")))
    }

    /// Keeps the variables within ranges, from `0:1,:5` or `y=:5`. `..` may stand for `:`.
    ///
    /// # Errors
    /// If a range cannot be read or is empty, or the ranges do not match the variables.
    pub fn within(self, text: &str) -> Result<Self, Error> {
        let range = |entry: Option<&str>, name: &str| {
            let entry = entry.filter(|entry| !entry.trim().is_empty()).unwrap_or(":");
            interval(entry, name)
        };
        let bounds = self.for_each_variable(text, range);
        Ok(Self {
            bounds: bounds.map_err(|cause| Error::of("bounds", format!("--bounds {cause}")))?,
            ..self
        })
    }

    /// Reads what a list says of each variable, in order or by name. An error lacks its subject.
    fn for_each_variable<T>(
        &self,
        text: &str,
        read: impl Fn(Option<&str>, &str) -> Result<T, String>,
    ) -> Result<Vec<T>, String> {
        let (entries, names) = (text.split(','), self.variables.iter().map(String::as_str));
        if !text.contains('=') {
            let found = entries.clone().count();
            if found != names.len() {
                return Err(format!("has {}, but {}", count(found as u64, "value"), self.wanted()));
            }
            return entries.zip(names).map(|(entry, name)| read(Some(entry), name)).collect();
        }
        let mut values: HashMap<_, _> = names.clone().map(|name| (name, None)).collect();
        for entry in entries {
            let unnamed = || format!("must name every value or none, but `{entry}` has no name");
            let (name, value) = entry.split_once('=').ok_or_else(unnamed)?;
            let name = name.trim();
            let unknown = || format!("names `{name}`, but {}", self.wanted());
            if values.get_mut(name).ok_or_else(unknown)?.replace(value).is_some() {
                return Err(format!("names `{name}` twice"));
            }
        }
        names.map(|name| read(values[name], name)).collect()
    }
}

/// The bounds of the variable `name`, from `0:1`, `0:` or `..1`.
///
/// # Errors
/// A sentence without its subject, if that is no range or an empty one.
pub fn interval(text: &str, name: &str) -> Result<(f64, f64), String> {
    let (lower, upper) = text.split_once(':').or(text.split_once("..")).ok_or_else(|| {
        format!("has `{text}`, which is no range; write 0:1, or 0: or :1 to leave an end open")
    })?;
    let end = |text: &str, open: f64| match text.trim() {
        text if text.is_empty() || text.parse() == Ok(open) => Ok(open),
        text => number(text),
    };
    match (end(lower, f64::NEG_INFINITY)?, end(upper, f64::INFINITY)?) {
        (lower, upper) if lower <= upper => Ok((lower, upper)),
        _ => Err(format!("puts the lower bound of `{name}` above its upper bound")),
    }
}

/// A finite number, or a formula for one such as `pi/2`.
///
/// # Errors
/// A sentence without its subject, if it is neither.
pub fn number(text: &str) -> Result<f64, String> {
    let constant = text.parse::<Formula>().ok().filter(|formula| formula.variables().is_empty());
    let value = constant.map(|formula| formula.loss(&[])).filter(|value| value.is_finite());
    value.ok_or_else(|| match text.trim() {
        "" => "has an empty value".into(),
        text => format!("has `{text}`, which is not a finite number"),
    })
}

/// The range of an axis, from `-3,2*pi`, `-3:5` or `-3..5`.
///
/// # Errors
/// Unless there are two finite numbers, the lower first.
pub fn range(text: &str) -> Result<Range<f64>, String> {
    let ends = text.split_once([',', ':']).or(text.split_once(".."));
    let range = ends.and_then(|(low, high)| Some(number(low).ok()?..number(high).ok()?));
    let advice = || format!("a range is two numbers, the lower first, such as -3,5; not `{text}`");
    range.filter(|range| range.start < range.end).ok_or_else(advice)
}
