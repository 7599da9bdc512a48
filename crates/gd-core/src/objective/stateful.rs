//! Objectives from closures over slices of `f64`, which may keep state and may fail.

use super::differences::Difference;
use crate::{Batch, BoxedError, ErrorSlot, Objective};
use std::sync::{Mutex, PoisonError};

type Loss = Result<f64, BoxedError>;

/// An objective from a function alone. Its gradient comes from finite differences whose steps suit
/// each variable's scale, at four or more values a variable.
///
/// ```
/// use gd_core::{Descent, Lbfgs, function};
///
/// let f = function(|w| (w[0] - 3e8).powi(2) + (1e9 * w[1]).cosh());
/// let found = Descent::new(&f, Lbfgs::default()).minimize([1e8, 2e-9])?;
/// assert!((found.point[0] - 3e8).abs() < 1e-3);
/// # Ok::<(), gd_core::Error>(())
/// ```
pub fn function(mut loss: impl FnMut(&[f64]) -> f64) -> impl Objective {
    Stateful::new(by_differences(move |w| Ok(loss(w))), None)
}

/// As [`function`], for one that can fail. The first error ends the run, as
/// [`Error::Objective`](crate::Error::Objective). To say that a point is outside the domain, so that a
/// search backs off, return NaN instead.
pub fn try_function(loss: impl FnMut(&[f64]) -> Loss) -> impl Objective {
    Stateful::new(by_differences(loss), Some(ErrorSlot::default()))
}

/// An objective from a function that returns the loss and writes the gradient, which it finds zeroed.
///
/// ```
/// use gd_core::{Descent, Lbfgs, differentiable};
///
/// let f = differentiable(|w, gradient| {
///     gradient[0] = w[0].sinh();
///     w[0].cosh()
/// });
/// assert!(Descent::new(&f, Lbfgs::default()).minimize([3.0])?.point[0].abs() < 1e-9);
/// # Ok::<(), gd_core::Error>(())
/// ```
pub fn differentiable(mut evaluate: impl FnMut(&[f64], &mut [f64]) -> f64) -> impl Objective {
    Stateful::new(in_one_pass(move |w, _, gradient| Ok(evaluate(w, gradient))), None)
}

/// As [`differentiable`], for a function that can fail as in [`try_function`].
pub fn try_differentiable(mut evaluate: impl FnMut(&[f64], &mut [f64]) -> Loss) -> impl Objective {
    try_batched(0, move |w, _, gradient| evaluate(w, gradient))
}

/// As [`differentiable`], for a mean over `rows` rows. The function gives the mean loss and gradient
/// of the rows in its batch.
pub fn batched(
    rows: usize,
    mut evaluate: impl FnMut(&[f64], Batch<'_>, &mut [f64]) -> f64,
) -> impl Objective {
    let evaluate = in_one_pass(move |w, batch, gradient| Ok(evaluate(w, batch, gradient)));
    Stateful { rows, ..Stateful::new(evaluate, None) }
}

/// As [`batched`], for a function that can fail as in [`try_function`].
pub fn try_batched(
    rows: usize,
    evaluate: impl FnMut(&[f64], Batch<'_>, &mut [f64]) -> Loss,
) -> impl Objective {
    Stateful { rows, ..Stateful::new(in_one_pass(evaluate), Some(ErrorSlot::default())) }
}

/// Gives the loss on a batch, and the gradient if there is a place for it.
trait Evaluate: FnMut(&[f64], Batch<'_>, Option<&mut [f64]>) -> Loss {}
impl<E: FnMut(&[f64], Batch<'_>, Option<&mut [f64]>) -> Loss> Evaluate for E {}

fn in_one_pass(mut evaluate: impl FnMut(&[f64], Batch<'_>, &mut [f64]) -> Loss) -> impl Evaluate {
    let mut unwanted = Vec::new();
    move |w: &[f64], batch: Batch<'_>, gradient: Option<&mut [f64]>| {
        let gradient = gradient.unwrap_or_else(|| {
            unwanted.resize(w.len(), 0.0);
            &mut unwanted
        });
        gradient.fill(0.0);
        evaluate(w, batch, gradient)
    }
}

fn by_differences(mut loss: impl FnMut(&[f64]) -> Loss) -> impl Evaluate {
    let (mut moved, errors) = (Vec::new(), ErrorSlot::default());
    move |w: &[f64], _: Batch<'_>, gradient: Option<&mut [f64]>| {
        let value = loss(w)?;
        w.clone_into(&mut moved);
        for (i, g) in gradient.into_iter().flatten().enumerate() {
            let at = |w: &[f64]| errors.catch(|| loss(w));
            *g = if value.is_finite() {
                Difference::partial(at, value, &mut moved, i).derivative
            } else {
                f64::NAN
            };
        }
        errors.take().map_or(Ok(value), Err)
    }
}

struct Stateful<E> {
    evaluate: Mutex<E>,
    errors: Option<ErrorSlot>,
    rows: usize,
}

impl<E: Evaluate> Stateful<E> {
    fn new(evaluate: E, errors: Option<ErrorSlot>) -> Self {
        Self { evaluate: Mutex::new(evaluate), errors, rows: 0 }
    }

    fn call(&self, weights: &[f64], batch: Batch<'_>, gradient: Option<&mut [f64]>) -> f64 {
        let evaluate = &mut *self.evaluate.lock().unwrap_or_else(PoisonError::into_inner);
        match &self.errors {
            Some(errors) => errors.catch(|| evaluate(weights, batch, gradient)),
            None => evaluate(weights, batch, gradient).unwrap_or(f64::NAN),
        }
    }
}

impl<E: Evaluate> Objective for Stateful<E> {
    fn loss(&self, weights: &[f64]) -> f64 {
        self.call(weights, Batch::All, None)
    }

    fn gradient(&self, weights: &[f64], batch: Batch<'_>, gradient: &mut [f64]) {
        self.call(weights, batch, Some(gradient));
    }

    fn loss_and_gradient(&self, weights: &[f64], gradient: &mut [f64]) -> f64 {
        self.call(weights, Batch::All, Some(gradient))
    }

    fn rows(&self) -> usize {
        self.rows
    }

    fn error_slot(&self) -> Option<&ErrorSlot> {
        self.errors.as_ref()
    }
}
