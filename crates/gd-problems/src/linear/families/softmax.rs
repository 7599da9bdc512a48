use super::{Error, Family, Lanes, Losses, check_rows};
use fearless_simd::{Level, dispatch, f64x8, prelude::*};
use gd_simd::math::{exp_of_negative, ln_1p};

/// The cross-entropy of the probabilities pₖ ∝ exp(zₖ) of this many classes.
#[derive(Clone, Copy)]
pub(super) struct Softmax(pub usize);

impl Family for Softmax {
    const NAME: &str = "softmax";

    fn check(self, targets: &[f64]) -> Result<(), Error> {
        let (classes, in_range) = (self.0 as f64, (2..=1 << 20).contains(&self.0));
        gd_core::Error::unless(in_range, "the number of classes", "from 2 to 2²⁰", classes)?;
        check_rows("label", targets, "the index of a class", |y| {
            y as u32 as f64 == y && y < classes
        })
    }

    #[inline(always)]
    fn apply<S: Simd>(self, simd: S, margins: &mut [Lanes], y: f64x8<S>) -> Losses<S> {
        let [zero, one] = [f64x8::splat(simd, 0.0), f64x8::splat(simd, 1.0)];
        let z = f64x8::load_array(simd, margins[0]);
        let mut largest = z;
        for &z in &*margins {
            largest = largest.max(f64x8::load_array(simd, z));
        }
        // The other classes are summed apart, so that a confident row's 1 − p keeps its digits.
        let (mut own_margin, mut own, mut others) = (zero, zero, zero);
        for (class, margin) in margins.iter_mut().enumerate() {
            let shifted = f64x8::load_array(simd, *margin) - largest;
            let (odds, is_own) = (exp_of_negative(shifted), y.simd_eq(class as f64));
            (own_margin, own) = (is_own.select(shifted, own_margin), is_own.select(odds, own));
            others += is_own.select(zero, odds);
            *margin = *odds;
        }
        let share = one / (own + others);
        for (class, margin) in margins.iter_mut().enumerate() {
            *margin = *(y.simd_eq(class as f64).select(-others, f64x8::load_array(simd, *margin))
                * share);
        }
        Losses::whole(ln_1p(others + (own - 1.0)) - own_margin)
    }

    fn slope(self, y: f64, margins: &mut [f64]) {
        self.inverse_link(margins);
        margins[y as usize] -= 1.0;
    }

    /// The probabilities.
    #[inline]
    fn curvature(self, y: f64, margins: &mut [f64], caution: f64) {
        self.inverse_link(margins);
        let own = margins[y as usize];
        if own < caution {
            margins.iter_mut().for_each(|p| *p *= (1.0 - caution) / (1.0 - own));
            margins[y as usize] = caution;
        }
    }

    fn link(self, shares: &mut [f64]) {
        shares.iter_mut().for_each(|share| *share = share.ln());
    }

    #[inline]
    fn inverse_link(self, margins: &mut [f64]) {
        let largest =
            margins.iter().fold(f64::NEG_INFINITY, |most, &z| if z > most { z } else { most });
        let (vectors, rest) = margins.as_chunks_mut();
        dispatch!(Level::new(), simd => for z in vectors {
            *z = *exp_of_negative(f64x8::load_array(simd, *z) - largest);
        });
        rest.iter_mut().for_each(|z| *z = (*z - largest).exp());
        let share = ndarray::aview1(margins).sum().recip();
        margins.iter_mut().for_each(|odds| *odds *= share);
    }

    #[inline]
    fn escape(self, _: f64) -> f64 {
        1.0
    }
}
