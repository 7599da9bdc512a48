//! Formulas as people type them, with exact derivatives.
//!
//! A formula is a list of operations, each on the results of earlier ones. One pass forwards gives its
//! value, and one backwards the whole gradient (reverse-mode differentiation).

mod functions;
mod parser;
#[cfg(test)]
mod tests;
mod tokens;

use functions::{Binary, Unary, times};
use gd_core::{Batch, Objective};
use std::cell::RefCell;

#[derive(Clone, Copy)]
enum Operation {
    Number(f64),
    Variable(usize),
    Unary(&'static Unary, usize),
    Binary(Binary, usize, usize),
}

/// A parsed formula: an objective of its variables.
pub struct Formula {
    /// In natural order: `x2` before `x10`.
    pub variables: Vec<String>,
    operations: Vec<Operation>,
    /// Each operation's result, and the formula's derivative by that result.
    scratch: RefCell<(Vec<f64>, Vec<f64>)>,
}

impl Formula {
    /// The number of operations, which the cost of a gradient is proportional to.
    pub fn size(&self) -> usize {
        self.operations.len()
    }
}

impl Objective for Formula {
    fn loss(&self, point: &[f64]) -> f64 {
        let (values, _) = &mut *self.scratch.borrow_mut();
        values.clear();
        for operation in &self.operations {
            values.push(match *operation {
                Operation::Number(number) => number,
                Operation::Variable(index) => point[index],
                Operation::Unary(function, a) => (function.value)(values[a]),
                Operation::Binary(operator, a, b) => operator.value(values[a], values[b]),
            });
        }
        values[values.len() - 1]
    }

    fn gradient(&self, point: &[f64], _: Batch<'_>, gradient: &mut [f64]) {
        self.loss_and_gradient(point, gradient);
    }

    fn loss_and_gradient(&self, point: &[f64], gradient: &mut [f64]) -> f64 {
        let loss = self.loss(point);
        let (values, slopes) = &mut *self.scratch.borrow_mut();
        gradient.fill(0.0);
        slopes.clear();
        slopes.resize(values.len() - 1, 0.0);
        // ln x has no slope where it has no value, though 1/x has.
        slopes.push(if loss.is_nan() { loss } else { 1.0 });
        for (i, operation) in self.operations.iter().enumerate().rev() {
            let slope = slopes[i];
            match *operation {
                Operation::Number(_) => {}
                Operation::Variable(index) => gradient[index] += slope,
                Operation::Unary(function, a) => {
                    slopes[a] += times(slope, (function.slope)(values[a]))
                }
                Operation::Binary(operator, a, b) => {
                    let (by_a, by_b) = operator.slopes(values[a], values[b], values[i]);
                    slopes[a] += times(slope, by_a);
                    slopes[b] += times(slope, by_b);
                }
            }
        }
        loss
    }

    fn dimension(&self) -> Option<usize> {
        Some(self.variables.len())
    }
}

/// Why a formula cannot be read, with a caret under the place.
#[derive(Debug, thiserror::Error)]
#[error("{message}\n  {excerpt}\n  {caret:>width$}", caret = "^", width = column + 1)]
pub struct Slip {
    message: String,
    excerpt: String,
    column: usize,
}

impl Slip {
    /// A slip at the byte `place` of `text`. Of a long text only the surroundings are shown.
    fn new(text: &str, place: usize, message: impl Into<String>) -> Self {
        const REACH: usize = 36;
        let place = text[..place].chars().count();
        let skipped = place.saturating_sub(REACH);
        let printable = |c: char| if c.is_control() { ' ' } else { c };
        let mut rest = text.chars().skip(skipped).map(printable);
        let shown: String = rest.by_ref().take(2 * REACH).collect();
        let [before, after] =
            [skipped > 0, rest.next().is_some()].map(|cut| if cut { "…" } else { "" });
        let column = place - skipped + before.chars().count();
        Self { message: message.into(), excerpt: format!("{before}{shown}{after}"), column }
    }
}
