use super::logistic::Logistic;
use super::poisson::loss_and_slope;
use super::{Error, Family, Lanes, Losses, check_rows};
use fearless_simd::{f64x8, prelude::*};
use gd_simd::math::{exp_of_negative, ln_1p};

/// y·ln(y/p) + (1 − y)·ln((1 − y)/(1 − p)) for shares with the mean p = 1/(1 + e⁻ᶻ).
#[derive(Clone, Copy)]
pub(super) struct Binomial;

impl Family for Binomial {
    const NAME: &str = "binomial";

    fn check(self, targets: &[f64]) -> Result<(), Error> {
        check_rows("target", targets, "from 0 to 1", |y| (0.0..=1.0).contains(&y))
    }

    /// It is the Poisson loss of the successes plus that of the failures.
    #[inline(always)]
    fn apply<S: Simd>(self, simd: S, margins: &mut [Lanes], y: f64x8<S>) -> Losses<S> {
        let (z, zero) = (f64x8::load_array(simd, margins[0]), f64x8::splat(simd, 0.0));
        let shared = ln_1p(exp_of_negative(-z.abs()));
        let (successes, rise) = loss_and_slope(z.min(zero) - shared, y);
        let (failures, fall) = loss_and_slope((-z).min(zero) - shared, -y + 1.0);
        margins[0] = *z.simd_lt(zero).select(rise, -fall);
        Losses::whole(successes + failures)
    }

    /// p(1 − p)
    #[inline]
    fn curvature(self, y: f64, margins: &mut [f64], caution: f64) {
        let far_share = if margins[0] < 0.0 { y } else { 1.0 - y };
        Logistic.curvature(y, margins, 0.0);
        margins[0] = margins[0].max(caution * far_share / 2.0);
    }

    fn link(self, means: &mut [f64]) {
        Logistic.link(means);
    }

    fn inverse_link(self, margins: &mut [f64]) {
        Logistic.inverse_link(margins);
    }

    #[inline]
    fn escape(self, y: f64) -> f64 {
        f64::from(y == 1.0) - f64::from(y == 0.0)
    }
}
