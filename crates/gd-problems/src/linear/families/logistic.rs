use super::{Error, Family, Lanes, Losses, check_rows};
use fearless_simd::{f64x8, prelude::*};
use gd_simd::math::exp_of_negative;

/// The cross-entropy of the probability p = 1/(1 + e⁻ᶻ), with the logit as its link.
#[derive(Clone, Copy)]
pub(super) struct Logistic;

impl Family for Logistic {
    const NAME: &str = "logistic";

    fn check(self, targets: &[f64]) -> Result<(), Error> {
        check_rows("label", targets, "0 or 1", |y| (y == 0.0) | (y == 1.0))
    }

    #[inline(always)]
    fn apply<S: Simd>(self, simd: S, margins: &mut [Lanes], y: f64x8<S>) -> Losses<S> {
        let [zero, one] = [f64x8::splat(simd, 0.0), f64x8::splat(simd, 1.0)];
        let z = f64x8::load_array(simd, margins[0]);
        // Written with e^−|z| alone, so that nothing overflows and small losses keep their digits.
        let sign = one - y * 2.0;
        let wrongness = sign * z;
        let small = exp_of_negative(-z.abs());
        let is_right = wrongness.simd_lt(zero);
        margins[0] = *(sign * is_right.select(small, one) / (small + 1.0));
        Losses { plain: is_right.select(zero, wrongness), in_logarithm: Some(small) }
    }

    /// p(1 − p)
    #[inline]
    fn curvature(self, y: f64, margins: &mut [f64], caution: f64) {
        let (z, odds) = (margins[0], (-margins[0].abs()).exp());
        let larger = 1.0 / (1.0 + odds);
        // The least is `caution` for a row on the wrong side, with no branch that the processor cannot foresee.
        let least = caution.copysign(-z * self.escape(y));
        margins[0] = larger * (odds * larger).max(least);
    }

    fn link(self, means: &mut [f64]) {
        means[0] = (means[0] / (1.0 - means[0])).ln();
    }

    fn inverse_link(self, margins: &mut [f64]) {
        margins.iter_mut().for_each(|z| *z = 1.0 / (1.0 + (-*z).exp()));
    }

    #[inline]
    fn escape(self, y: f64) -> f64 {
        2.0 * y - 1.0
    }
}
