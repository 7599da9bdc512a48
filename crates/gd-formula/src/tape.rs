//! A formula is a list of operations, each on the results of earlier ones. One pass forwards gives its
//! value, and one backwards the whole gradient (reverse-mode differentiation).

use crate::functions::{Binary, Unary, times};
use gd_core::{Batch, Objective};
use std::cell::RefCell;

#[derive(Clone, Copy, Debug)]
pub(crate) enum Operation {
    Number(f64),
    Variable(usize),
    Unary(&'static Unary, usize),
    Binary(Binary, usize, usize),
}

/// A parsed formula: an objective of its variables. Make one with [`str::parse`].
#[derive(Clone, Debug)]
pub struct Formula {
    pub(crate) variables: Vec<String>,
    pub(crate) operations: Vec<Operation>,
}

thread_local! {
    /// Each operation's value, and its adjoint: the formula's derivative by that value. They are kept
    /// for each thread, so that threads can share a formula and an evaluation allocates nothing.
    pub(crate) static SCRATCH: RefCell<(Vec<f64>, Vec<f64>)> = RefCell::default();
}

impl Formula {
    /// The variables' names, in natural order: `x2` before `x10`. A point has its values in this order.
    pub fn variables(&self) -> &[String] {
        &self.variables
    }

    /// The number of operations, which the cost of a gradient is proportional to.
    pub fn size(&self) -> usize {
        self.operations.len()
    }

    fn forward(&self, point: &[f64], values: &mut Vec<f64>) -> f64 {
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

    fn backward(&self, values: &[f64], adjoints: &mut Vec<f64>, gradient: &mut [f64]) {
        let last = values.len() - 1;
        gradient.fill(0.0);
        adjoints.clear();
        adjoints.resize(last, 0.0);
        // ln x has no derivative where it has no value, though 1/x has.
        adjoints.push(if values[last].is_nan() { f64::NAN } else { 1.0 });
        for (i, operation) in self.operations.iter().enumerate().rev() {
            let adjoint = adjoints[i];
            match *operation {
                Operation::Number(_) => {}
                Operation::Variable(index) => gradient[index] += adjoint,
                Operation::Unary(function, a) => {
                    adjoints[a] += times(adjoint, (function.derivative)(values[a], values[i]))
                }
                Operation::Binary(operator, a, b) => {
                    let (by_a, by_b) = operator.derivatives(values[a], values[b], values[i]);
                    adjoints[a] += times(adjoint, by_a);
                    adjoints[b] += times(adjoint, by_b);
                }
            }
        }
    }
}

impl Objective for Formula {
    fn loss(&self, point: &[f64]) -> f64 {
        SCRATCH.with_borrow_mut(|(values, _)| self.forward(point, values))
    }

    fn gradient(&self, point: &[f64], _: Batch<'_>, gradient: &mut [f64]) {
        self.loss_and_gradient(point, gradient);
    }

    fn loss_and_gradient(&self, point: &[f64], gradient: &mut [f64]) -> f64 {
        SCRATCH.with_borrow_mut(|(values, adjoints)| {
            let loss = self.forward(point, values);
            self.backward(values, adjoints, gradient);
            loss
        })
    }

    fn dimension(&self) -> Option<usize> {
        Some(self.variables.len())
    }
}
