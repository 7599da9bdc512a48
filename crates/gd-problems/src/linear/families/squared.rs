use super::{Error, Family, Lanes, Losses, check_rows};
use fearless_simd::{f64x8, prelude::*};

/// ½(z − y)², with the identity as its link.
#[derive(Clone, Copy)]
pub(super) struct Squared;

impl Family for Squared {
    const NAME: &str = "linear";
    const HAS_DISPERSION: bool = true;

    fn check(self, targets: &[f64]) -> Result<(), Error> {
        check_rows("target", targets, "finite", f64::is_finite)
    }

    #[inline(always)]
    fn apply<S: Simd>(self, simd: S, margins: &mut [Lanes], y: f64x8<S>) -> Losses<S> {
        let residual = f64x8::load_array(simd, margins[0]) - y;
        margins[0] = *residual;
        Losses::whole(residual * residual * 0.5)
    }

    #[inline]
    fn curvature(self, _: f64, margins: &mut [f64], _: f64) {
        margins[0] = 1.0;
    }

    fn link(self, _: &mut [f64]) {}

    fn inverse_link(self, _: &mut [f64]) {}

    #[inline]
    fn escape(self, _: f64) -> f64 {
        0.0
    }
}
