//! The few vector operations that the methods share. They give the same bits on every processor.

use crate::Real;
use fearless_simd::{Level, dispatch};

/// Below this length, choosing vector instructions costs more than they save.
const SHORT: usize = 32;

/// Runs a loop over `len` values with the widest vector instructions of this processor.
#[inline(always)]
pub(crate) fn vectorized<T>(len: usize, work: impl FnOnce() -> T) -> T {
    #[inline(never)]
    fn long<T>(work: impl FnOnce() -> T) -> T {
        dispatch!(Level::new(), _ => work())
    }
    if len < SHORT { work() } else { long(work) }
}

#[inline(always)]
pub(crate) fn dot<F: Real>(a: &[F], b: &[F]) -> f64 {
    vectorized(
        a.len(),
        #[inline(always)]
        || {
            let ((a_blocks, a_rest), (b_blocks, b_rest)) =
                (a.as_chunks::<SHORT>(), b.as_chunks::<SHORT>());
            let rest: f64 = a_rest.iter().zip(b_rest).map(|(a, b)| a.wide() * b.wide()).sum();
            if a_blocks.is_empty() {
                return rest;
            }
            let mut lanes = [0.0; SHORT];
            for (a, b) in a_blocks.iter().zip(b_blocks) {
                for i in 0..SHORT {
                    lanes[i] += a[i].wide() * b[i].wide();
                }
            }
            for half in [16, 8, 4, 2, 1] {
                (0..half).for_each(|i| lanes[i] += lanes[i + half]);
            }
            rest + lanes[0]
        },
    )
}

/// The Euclidean norm, also where its square would overflow or underflow.
#[inline(always)]
pub(crate) fn norm<F: Real>(a: &[F]) -> f64 {
    let square = dot(a, a);
    if square.is_normal() {
        square.sqrt()
    } else {
        a.iter().fold(0.0, |norm, a| a.wide().hypot(norm))
    }
}

/// `a ← a + factor·b`
#[inline(always)]
pub(crate) fn add_scaled<F: Real>(a: &mut [F], factor: f64, b: &[F]) {
    let factor = F::of(factor);
    vectorized(
        a.len(),
        #[inline(always)]
        || a.iter_mut().zip(b).for_each(|(a, &b)| *a += factor * b),
    );
}

/// `a ← factor·a`
#[inline(always)]
pub(crate) fn scale<F: Real>(a: &mut [F], factor: f64) {
    let factor = F::of(factor);
    a.iter_mut().for_each(|a| *a *= factor);
}

/// `out ← a − b`
#[inline(always)]
pub(crate) fn subtract<F: Real>(out: &mut [F], a: &[F], b: &[F]) {
    out.iter_mut().zip(a.iter().zip(b)).for_each(|(out, (&a, &b))| *out = a - b);
}

/// The `index`-th of some fixed vectors that line up with nothing, for use in place of random ones.
pub(crate) fn irregular<F: Real>(dimension: usize, index: usize) -> Vec<F> {
    (0..dimension).map(|i| F::of(((i + index) as f64).powi(2).sin())).collect()
}
