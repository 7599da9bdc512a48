//! Arithmetic on vectors whose instructions are chosen at run time.
//!
//! ```
//! let mut values = [0.0; 3];
//! gd_simd::exp_each(&[0.0, 1.0, -f64::INFINITY], &mut values);
//! assert!((gd_simd::dot(&values, &[1.0, 2.0, 3.0]) - (1.0 + 2.0 * 1f64.exp())).abs() < 1e-14);
//! ```

pub mod math;

use fearless_simd::{Level, dispatch, f64x8, prelude::*};

/// Fewer than eight values, and then zeros.
#[inline(always)]
fn padded<S: Simd>(simd: S, values: &[f64]) -> f64x8<S> {
    f64x8::load_array(simd, std::array::from_fn(|i| values.get(i).copied().unwrap_or(0.0)))
}

/// Writes eˣ for each of the `arguments`.
///
/// # Panics
/// If the lengths differ.
pub fn exp_each(arguments: &[f64], out: &mut [f64]) {
    assert_eq!(arguments.len(), out.len());
    let ((vectors, rest), (outs, last)) = (arguments.as_chunks::<8>(), out.as_chunks_mut::<8>());
    dispatch!(Level::new(), simd => {
        for (x, out) in vectors.iter().zip(outs) {
            *out = *math::exp_and_excess(f64x8::load_array_ref(simd, x)).0;
        }
        if !last.is_empty() {
            last.copy_from_slice(&(*math::exp_and_excess(padded(simd, rest)).0)[..rest.len()]);
        }
    });
}

/// Σ aᵢ·bᵢ
///
/// # Panics
/// If the lengths differ.
pub fn dot(a: &[f64], b: &[f64]) -> f64 {
    assert_eq!(a.len(), b.len());
    let ((a, a_rest), (b, b_rest)) = (a.as_chunks::<8>(), b.as_chunks::<8>());
    dispatch!(Level::new(), simd => {
        // Two sums take turns, so that neither waits for its last term.
        let mut sums = [f64x8::splat(simd, 0.0); 2];
        for (a, b) in a.iter().zip(b) {
            let (a, b) = (f64x8::load_array_ref(simd, a), f64x8::load_array_ref(simd, b));
            sums = [sums[1], a.mul_add(b, sums[0])];
        }
        let rest: f64 = a_rest.iter().zip(b_rest).map(|(a, b)| a * b).sum();
        (sums[0] + sums[1]).reduce_sum() + rest
    })
}
