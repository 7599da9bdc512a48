use super::poisson::Poisson;
use super::{Error, Family, Lanes, Losses, check_rows};
use fearless_simd::{f64x8, prelude::*};
use gd_simd::math::{exp_and_excess, ln};

/// y/μ − 1 − ln(y/μ) for amounts with the mean μ = eᶻ, and a deviation in proportion to it.
#[derive(Clone, Copy)]
pub(super) struct Gamma;

impl Family for Gamma {
    const NAME: &str = "gamma";
    const HAS_DISPERSION: bool = true;

    fn check(self, targets: &[f64]) -> Result<(), Error> {
        check_rows("target", targets, "finite and above 0", |y| {
            (f64::MIN_POSITIVE..f64::INFINITY).contains(&y)
        })
    }

    #[inline(always)]
    fn apply<S: Simd>(self, simd: S, margins: &mut [Lanes], y: f64x8<S>) -> Losses<S> {
        let r = ln(y) - f64x8::load_array(simd, margins[0]);
        let (_, excess) = exp_and_excess(r);
        margins[0] = *-(excess + r);
        Losses::whole(excess)
    }

    /// 1 − y/μ
    fn slope(self, y: f64, margins: &mut [f64]) {
        margins[0] = -(y.ln() - margins[0]).exp_m1();
    }

    /// y/μ, whose expectation is 1.
    #[inline]
    fn curvature(self, y: f64, margins: &mut [f64], caution: f64) {
        margins[0] = (y * (-margins[0]).exp()).max(caution);
    }

    fn link(self, means: &mut [f64]) {
        Poisson.link(means);
    }

    fn inverse_link(self, margins: &mut [f64]) {
        Poisson.inverse_link(margins);
    }

    #[inline]
    fn escape(self, _: f64) -> f64 {
        0.0
    }
}
