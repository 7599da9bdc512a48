//! A pointer to an objective is an objective.

use crate::{Batch, ErrorSlot, Objective, Real, RowSteps};
use std::{rc::Rc, sync::Arc};

macro_rules! forward {
    ($(fn $name:ident($($argument:ident: $type:ty),*) -> $result:ty;)*) => {$(
        #[inline]
        fn $name(&self, $($argument: $type),*) -> $result {
            (**self).$name($($argument),*)
        }
    )*};
}

macro_rules! pointers {
    ($($pointer:ty),*) => {$(
        impl<F: Real, O: Objective<F> + ?Sized> Objective<F> for $pointer {
            forward! {
                fn loss(weights: &[F]) -> f64;
                fn gradient(weights: &[F], batch: Batch<'_>, gradient: &mut [F]) -> ();
                fn loss_and_gradient(weights: &[F], gradient: &mut [F]) -> f64;
                fn dimension() -> Option<usize>;
                fn rows() -> usize;
                fn is_sum() -> bool;
                fn penalty_factor(coordinate: usize) -> f64;
                fn error_slot() -> Option<&ErrorSlot>;
                fn sparse_gradient(weights: &[F], batch: Batch<'_>, terms: &mut Vec<(usize, F)>) -> bool;
                fn prefetch(rows: &[usize]) -> ();
                fn step_on_rows(steps: RowSteps<'_, F>) -> bool;
            }
        }
    )*};
}

pointers!(&O, Box<O>, Rc<O>, Arc<O>);
