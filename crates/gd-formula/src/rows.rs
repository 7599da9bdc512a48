//! A formula on many rows at once: each operation runs along a block of them.

use crate::Formula;
use crate::functions::{Binary, EXP, NEGATE, times};
use crate::tape::{Operation, SCRATCH};
use fearless_simd::{Level, dispatch};

/// What one of a formula's variables stands for, on a block of rows.
#[derive(Clone, Copy, Debug)]
pub enum Input<'a> {
    /// One value for all rows, by which derivatives are wanted.
    Parameter(f64),
    /// One value for all rows.
    Constant(f64),
    /// A value for each row.
    Column(&'a [f64]),
}

/// What an operation's result depends on.
#[derive(Clone, Copy)]
struct Dependence {
    on_rows: bool,
    on_parameters: bool,
}

/// Runs `$body` with `$known` as a constant operator, so that its loop has no branch and vectorises. So
/// does that of a square, for which `$second` turns the exponent into a constant.
macro_rules! specialised {
    ($operator:expr, $is_two:expr, |$known:ident, $second:ident| $body:expr) => {
        if $operator == Binary::Power && $is_two {
            let ($known, $second) = (Binary::Power, |_: f64| 2.0);
            $body
        } else {
            let $second = |b: f64| b;
            specialised!($operator, $known => $body; Add Subtract Multiply Divide Power Min Max)
        }
    };
    ($operator:expr, $known:ident => $body:expr; $($name:ident)*) => {
        match $operator {$(Binary::$name => { let $known = Binary::$name; $body })*}
    };
}

impl Formula {
    /// Writes the formula's value for each row to `values`. There is an input for each variable, and a
    /// column has a value for each row. Unless `derivatives` is empty, it gets the rows' derivatives by
    /// the first parameter, then by the second, and so on. A few hundred rows at a time are fastest.
    ///
    /// ```
    /// use gd_formula::{Formula, Input};
    ///
    /// let line: Formula = "a*x^2".parse()?;
    /// let (mut values, mut derivatives) = ([0.0; 2], [0.0; 2]);
    /// line.on_rows(&[Input::Parameter(5.0), Input::Column(&[1.0, 3.0])], &mut values, &mut derivatives);
    /// assert_eq!((values, derivatives), ([5.0, 45.0], [1.0, 9.0]));
    /// # Ok::<(), gd_formula::ParseError>(())
    /// ```
    ///
    /// # Panics
    /// If a length is not as described.
    pub fn on_rows(&self, inputs: &[Input<'_>], values: &mut [f64], derivatives: &mut [f64]) {
        let rows = values.len();
        if rows == 0 {
            return;
        }
        SCRATCH.with_borrow_mut(|(results, adjoints)| {
            results.resize(self.size() * rows, 0.0);
            adjoints.resize(results.len(), 0.0);
            dispatch!(Level::new(), _ => {
                let dependence = self.forward_on_rows(inputs, results, rows);
                if !derivatives.is_empty() {
                    self.backward_on_rows(inputs, &dependence, [results, adjoints], derivatives);
                }
            });
            values.copy_from_slice(&results[results.len() - rows..]);
        })
    }

    fn is_two(&self, operation: usize) -> bool {
        matches!(self.operations[operation], Operation::Number(2.0))
    }

    #[inline(always)]
    fn forward_on_rows(
        &self,
        inputs: &[Input<'_>],
        results: &mut [f64],
        rows: usize,
    ) -> Vec<Dependence> {
        let mut dependence: Vec<Dependence> = Vec::with_capacity(self.size());
        for (i, &operation) in self.operations.iter().enumerate() {
            let on = match operation {
                Operation::Number(_) => Dependence { on_rows: false, on_parameters: false },
                Operation::Variable(index) => Dependence {
                    on_rows: matches!(inputs[index], Input::Column(_)),
                    on_parameters: matches!(inputs[index], Input::Parameter(_)),
                },
                Operation::Unary(_, a) => dependence[a],
                Operation::Binary(_, a, b) => Dependence {
                    on_rows: dependence[a].on_rows || dependence[b].on_rows,
                    on_parameters: dependence[a].on_parameters || dependence[b].on_parameters,
                },
            };
            dependence.push(on);
            let (earlier, rest) = results.split_at_mut(i * rows);
            let of = |a: usize| &earlier[a * rows..][..rows];
            // What is the same in every row is worked out once.
            let (out, alike) = rest[..rows].split_at_mut(if on.on_rows { rows } else { 1 });
            match operation {
                Operation::Number(number) => out.fill(number),
                Operation::Variable(index) => match inputs[index] {
                    Input::Parameter(value) | Input::Constant(value) => out.fill(value),
                    Input::Column(column) => out.copy_from_slice(column),
                },
                Operation::Unary(function, a) => match function.names {
                    names if names == EXP.names => gd_simd::exp_each(&of(a)[..out.len()], out),
                    names if names == NEGATE.names => map(out, [of(a)], |[a]| (NEGATE.value)(a)),
                    _ => map(out, [of(a)], |[a]| (function.value)(a)),
                },
                Operation::Binary(operator, a, b) => {
                    specialised!(operator, self.is_two(b), |operator, second| {
                        map(out, [of(a), of(b)], |[a, b]| operator.value(a, second(b)))
                    })
                }
            }
            alike.fill(out[0]);
        }
        dependence
    }

    /// Each result is used once, so its adjoint is written and not added to.
    #[inline(always)]
    fn backward_on_rows(
        &self,
        inputs: &[Input<'_>],
        dependence: &[Dependence],
        [results, adjoints]: [&mut [f64]; 2],
        derivatives: &mut [f64],
    ) {
        let rows = results.len() / self.size();
        let of = |a: usize| &results[a * rows..][..rows];
        derivatives.fill(0.0);
        adjoints[results.len() - rows..].fill(1.0);
        for (i, &operation) in self.operations.iter().enumerate().rev() {
            let (earlier, rest) = adjoints.split_at_mut(i * rows);
            let own = &rest[..rows];
            match operation {
                _ if !dependence[i].on_parameters => {}
                Operation::Number(_) => {}
                Operation::Variable(index) => {
                    let place = inputs[..index]
                        .iter()
                        .filter(|it| matches!(it, Input::Parameter(_)))
                        .count();
                    let sums = derivatives[place * rows..][..rows].iter_mut();
                    sums.zip(own).for_each(|(sum, adjoint)| *sum += adjoint);
                }
                Operation::Unary(function, a) => {
                    let (out, terms) = (&mut earlier[a * rows..][..rows], [own, of(a), of(i)]);
                    let chain = |derivative: fn(f64, f64) -> f64| {
                        move |[adjoint, a, value]: [f64; 3]| times(adjoint, derivative(a, value))
                    };
                    match function.names {
                        names if names == EXP.names => map(out, terms, chain(EXP.derivative)),
                        names if names == NEGATE.names => map(out, terms, chain(NEGATE.derivative)),
                        _ => map(out, terms, chain(function.derivative)),
                    }
                }
                Operation::Binary(operator, a, b) => {
                    let terms = [own, of(a), of(b), of(i)];
                    specialised!(operator, self.is_two(b), |operator, second| {
                        if dependence[a].on_parameters {
                            map(
                                &mut earlier[a * rows..][..rows],
                                terms,
                                |[adjoint, a, b, value]| {
                                    times(adjoint, operator.derivatives(a, second(b), value).0)
                                },
                            );
                        }
                        if dependence[b].on_parameters {
                            map(
                                &mut earlier[b * rows..][..rows],
                                terms,
                                |[adjoint, a, b, value]| {
                                    times(adjoint, operator.derivatives(a, b, value).1)
                                },
                            );
                        }
                    })
                }
            }
        }
    }
}

/// Writes `f` of each row's `terms`.
#[inline(always)]
fn map<const N: usize>(out: &mut [f64], terms: [&[f64]; N], f: impl Fn([f64; N]) -> f64) {
    assert!(terms.iter().all(|term| term.len() >= out.len()));
    for (row, out) in out.iter_mut().enumerate() {
        *out = f(std::array::from_fn(|i| terms[i][row]));
    }
}
