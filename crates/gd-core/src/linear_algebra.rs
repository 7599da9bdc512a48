//! The few vector operations that the methods share. They give the same bits on every processor.

use crate::Real;
use fearless_simd::{Level, dispatch};

/// Below this length, choosing vector instructions costs more than they save.
const SHORT: usize = 32;

/// Runs a loop over `len` values with the widest vector instructions of this processor.
#[doc(hidden)]
#[inline(always)]
pub fn vectorized<T>(len: usize, work: impl FnOnce() -> T) -> T {
    #[inline(never)]
    fn long<T>(work: impl FnOnce() -> T) -> T {
        dispatch!(Level::new(), _ => work())
    }
    if len < SHORT { work() } else { long(work) }
}

/// Σ term(aᵢ, bᵢ), in lanes that vector instructions can add side by side.
#[inline(always)]
fn sum<A: Copy, B: Copy>(a: &[A], b: &[B], term: impl Fn(A, B) -> f64) -> f64 {
    vectorized(
        a.len(),
        #[inline(always)]
        || {
            let ((a_blocks, a_rest), (b_blocks, b_rest)) =
                (a.as_chunks::<SHORT>(), b.as_chunks::<SHORT>());
            let rest: f64 = a_rest.iter().zip(b_rest).map(|(&a, &b)| term(a, b)).sum();
            if a_blocks.is_empty() {
                return rest;
            }
            let mut lanes = [0.0; SHORT];
            for (a, b) in a_blocks.iter().zip(b_blocks) {
                for i in 0..SHORT {
                    lanes[i] += term(a[i], b[i]);
                }
            }
            rest + total(lanes)
        },
    )
}

#[inline(always)]
pub(crate) fn dot<F: Real>(a: &[F], b: &[F]) -> f64 {
    sum(a, b, |a, b| a.wide() * b.wide())
}

/// Σ (aᵢ·scaleᵢ)²
#[inline(always)]
pub(crate) fn scaled_square<F: Real>(a: &[F], scales: &[f64]) -> f64 {
    sum(a, scales, |a, scale| (a.wide() * scale).powi(2))
}

/// `aᵢ ← factor·scaleᵢ²·aᵢ`
#[inline(always)]
pub(crate) fn precondition<F: Real>(a: &mut [F], factor: f64, scales: &[f64]) {
    vectorized(
        a.len(),
        #[inline(always)]
        || a.iter_mut().zip(scales).for_each(|(a, s)| *a = F::of(a.wide() * s * (s * factor))),
    );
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

/// Entry `i` of one of many fixed vectors that line up with nothing, for use in place of random
/// ones. Its size is between ½ and 1. The bits are mixed as in SplitMix64.
pub(crate) fn irregular(i: usize, pattern: usize) -> f64 {
    let mut bits = (i as u64 + ((pattern as u64 + 1) << 40)).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    bits = (bits ^ (bits >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    bits = (bits ^ (bits >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    let share = (bits >> 32) as i32 as f64 / 2f64.powi(32);
    share + 0.5f64.copysign(share)
}

/// The largest of some sizes, or 0 of none.
pub(crate) fn largest(sizes: impl IntoIterator<Item = f64>) -> f64 {
    sizes.into_iter().fold(0.0, f64::max)
}

/// `a ← a + factor·b`, and then a·c, in one pass.
#[inline(always)]
pub(crate) fn add_scaled_then_dot<F: Real>(a: &mut [F], factor: f64, b: &[F], c: &[F]) -> f64 {
    let factor = F::of(factor);
    let term = move |a: &mut F, b: F, c: F| {
        *a += factor * b;
        a.wide() * c.wide()
    };
    vectorized(
        a.len(),
        #[inline(always)]
        || {
            let (a_blocks, a_rest) = a.as_chunks_mut::<SHORT>();
            let ((b_blocks, b_rest), (c_blocks, c_rest)) =
                (b.as_chunks::<SHORT>(), c.as_chunks::<SHORT>());
            let rest =
                a_rest.iter_mut().zip(b_rest).zip(c_rest).map(|((a, &b), &c)| term(a, b, c)).sum();
            if a_blocks.is_empty() {
                return rest;
            }
            let mut lanes = [0.0; SHORT];
            for ((a, b), c) in a_blocks.iter_mut().zip(b_blocks).zip(c_blocks) {
                // In a copy, since the compiler cannot tell that `a` overlaps neither of the others.
                let mut block = *a;
                for i in 0..SHORT {
                    lanes[i] += term(&mut block[i], b[i], c[i]);
                }
                *a = block;
            }
            rest + total(lanes)
        },
    )
}

#[inline(always)]
fn total(mut lanes: [f64; SHORT]) -> f64 {
    for half in [16, 8, 4, 2, 1] {
        (0..half).for_each(|i| lanes[i] += lanes[i + half]);
    }
    lanes[0]
}
