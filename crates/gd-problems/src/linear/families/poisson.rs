use super::{Error, Family, Lanes, Losses, check_rows};
use fearless_simd::{f64x8, prelude::*};
use gd_simd::math::{exp_and_excess, ln};

/// μ − y − y·ln(μ/y) for counts with the mean μ = eᶻ.
#[derive(Clone, Copy)]
pub(super) struct Poisson;

/// The loss, as y·(eʳ − 1 − r) with r = ln(μ/y) so that nothing cancels, and its slope μ − y.
#[inline(always)]
pub(super) fn loss_and_slope<S: Simd>(z: f64x8<S>, y: f64x8<S>) -> (f64x8<S>, f64x8<S>) {
    let is_zero = y.simd_lt(f64::MIN_POSITIVE);
    let r = z - ln(is_zero.select(f64x8::splat(z.simd, 1.0), y));
    let (ratio, excess) = exp_and_excess(r);
    (is_zero.select(ratio, y * excess), is_zero.select(ratio, y * (excess + r)))
}

impl Family for Poisson {
    const NAME: &str = "poisson";

    fn check(self, targets: &[f64]) -> Result<(), Error> {
        check_rows("target", targets, "finite and at least 0", |y| {
            (0.0..f64::INFINITY).contains(&y)
        })
    }

    #[inline(always)]
    fn apply<S: Simd>(self, simd: S, margins: &mut [Lanes], y: f64x8<S>) -> Losses<S> {
        let (loss, slope) = loss_and_slope(f64x8::load_array(simd, margins[0]), y);
        margins[0] = *slope;
        Losses::whole(loss)
    }

    /// μ
    #[inline]
    fn curvature(self, y: f64, margins: &mut [f64], caution: f64) {
        margins[0] = margins[0].exp().max(caution * y);
    }

    fn link(self, means: &mut [f64]) {
        means[0] = means[0].ln();
    }

    fn inverse_link(self, margins: &mut [f64]) {
        margins[0] = margins[0].exp();
    }

    #[inline]
    fn escape(self, y: f64) -> f64 {
        -f64::from(y == 0.0)
    }
}
