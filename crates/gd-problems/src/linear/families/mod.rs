//! The losses. All that is particular to one stands in its own file.

mod binomial;
mod gamma;
mod logistic;
mod poisson;
mod softmax;
mod squared;

use super::check_rows;
use super::kernel::{LANES, Lanes};
use crate::Error;
use fearless_simd::{Level, dispatch, f64x8, prelude::*};
use gd_simd::math::ln_1p;
use serde::{Deserialize, Serialize};

/// How a row's margin z = intercept + x·w is compared with its target y.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Loss {
    /// ½(z − y)²
    Squared,
    /// −ln σ(z) if y is 1, and −ln(1 − σ(z)) if y is 0.
    Logistic,
    /// −ln softmax(z) at class y, with a margin for each of this many classes.
    Softmax(usize),
    /// Half the binomial deviance of a share y from 0 to 1, whose mean is σ(z).
    Binomial,
    /// Half the Poisson deviance of a count y, whose mean is eᶻ.
    Poisson,
    /// Half the gamma deviance of an amount y above 0, whose mean is eᶻ.
    Gamma,
}

/// The losses of eight rows: plain + ln(1 + in_logarithm). A sum of many needs only one such logarithm.
struct Losses<S: Simd> {
    plain: f64x8<S>,
    in_logarithm: Option<f64x8<S>>,
}

impl<S: Simd> Losses<S> {
    #[inline(always)]
    fn whole(plain: f64x8<S>) -> Self {
        Self { plain, in_logarithm: None }
    }

    #[inline(always)]
    fn value(self) -> f64x8<S> {
        match self.in_logarithm {
            Some(part) => self.plain + ln_1p(part),
            None => self.plain,
        }
    }

    #[inline(always)]
    fn add(&mut self, more: Self) {
        self.plain += more.plain;
        self.in_logarithm = match (self.in_logarithm, more.in_logarithm) {
            // ln(1 + a) + ln(1 + b) = ln(1 + a + b + ab)
            (Some(a), Some(b)) => Some(a.mul_add(b, a + b)),
            (a, b) => a.or(b),
        };
    }
}

/// What a loss has to say. [`Loss`] documents each method. A loss is half the deviance: convex in the
/// margins, with an infimum of 0.
trait Family: Copy {
    const NAME: &str;
    const HAS_DISPERSION: bool = false;

    fn check(self, targets: &[f64]) -> Result<(), Error>;
    fn apply<S: Simd>(self, simd: S, margins: &mut [Lanes], y: f64x8<S>) -> Losses<S>;
    fn curvature(self, y: f64, margins: &mut [f64], caution: f64);
    fn link(self, means: &mut [f64]);
    fn inverse_link(self, margins: &mut [f64]);
    fn escape(self, y: f64) -> f64;

    /// With the canonical link it is the mean less the target.
    fn slope(self, y: f64, margins: &mut [f64]) {
        self.inverse_link(margins);
        margins[0] -= y;
    }
}

/// Evaluates `$body` with `$family` as the [`Family`] of `$loss`.
macro_rules! with_family {
    ($loss:expr, $family:ident => $body:expr) => {
        match $loss {
            Loss::Squared => with_family!(@ $family = squared::Squared, $body),
            Loss::Logistic => with_family!(@ $family = logistic::Logistic, $body),
            Loss::Softmax(classes) => with_family!(@ $family = softmax::Softmax(classes), $body),
            Loss::Binomial => with_family!(@ $family = binomial::Binomial, $body),
            Loss::Poisson => with_family!(@ $family = poisson::Poisson, $body),
            Loss::Gamma => with_family!(@ $family = gamma::Gamma, $body),
        }
    };
    (@ $family:ident = $value:expr, $body:expr) => {{
        let $family = $value;
        $body
    }};
}

impl Loss {
    /// The name of the regression: `linear`, `logistic` and so on.
    pub fn name(self) -> &'static str {
        fn name_of<F: Family>(_: F) -> &'static str {
            F::NAME
        }
        with_family!(self, family => name_of(family))
    }

    /// How many margins, and so weight vectors, a row has.
    #[inline]
    pub fn outputs(self) -> usize {
        match self {
            Self::Softmax(classes) => classes,
            _ => 1,
        }
    }

    /// Whether the curvature is 1 at every margin, so that one Hessian serves everywhere.
    #[inline]
    pub fn is_quadratic(self) -> bool {
        self == Self::Squared
    }

    /// Whether the targets are classes.
    pub fn is_classifier(self) -> bool {
        matches!(self, Self::Logistic | Self::Softmax(_))
    }

    /// Whether the targets' variance has a factor that must be estimated. In these families, the expected
    /// curvature is 1.
    pub fn has_dispersion(self) -> bool {
        fn of<F: Family>(_: F) -> bool {
            F::HAS_DISPERSION
        }
        with_family!(self, family => of(family))
    }

    /// Replaces a row's margins by the loss's slope in each.
    pub fn slope(self, y: f64, margins: &mut [f64]) {
        with_family!(self, family => family.slope(y, margins));
    }

    /// Replaces a row's margins by its mean target, or by the probability of each class.
    pub fn inverse_link(self, margins: &mut [f64]) {
        with_family!(self, family => family.inverse_link(margins));
    }

    /// Checks that this loss takes each of the targets.
    ///
    /// # Errors
    /// Names the first that it does not.
    pub fn check(self, targets: &[f64]) -> Result<(), Error> {
        with_family!(self, family => family.check(targets))
    }

    /// Returns the loss of eight rows, and replaces their margins by the loss's slope in each.
    #[inline(always)]
    pub(super) fn apply<S: Simd>(self, simd: S, margins: &mut [Lanes], y: f64x8<S>) -> f64x8<S> {
        with_family!(self, family => family.apply(simd, margins, y).value())
    }

    /// Adds the weighted losses of groups of eight rows to `total`, and replaces their margins by the weighted slopes.
    pub(super) fn add(
        self,
        margins: &mut [Lanes],
        targets: &[Lanes],
        weights: &[Lanes],
        total: &mut Lanes,
    ) {
        #[inline(always)]
        fn add<S: Simd>(
            simd: S,
            family: impl Family,
            margins: &mut [Lanes],
            y: &Lanes,
            weights: &Lanes,
        ) -> Losses<S> {
            let (weights, zero) = (f64x8::load_array_ref(simd, weights), f64x8::splat(simd, 0.0));
            let losses = family.apply(simd, margins, f64x8::load_array_ref(simd, y));
            if weights.simd_eq(1.0).all_true() {
                return losses;
            }
            // A row that does not count may overflow, and 0·∞ is not 0.
            let counts = weights.simd_gt(0.0);
            for slope in margins {
                *slope = *(counts.select(f64x8::load_array(simd, *slope), zero) * weights);
            }
            Losses::whole(counts.select(losses.value(), zero) * weights)
        }
        dispatch!(Level::new(), simd => with_family!(self, family => {
            let (outputs, mut sum) = (self.outputs(), Losses::whole(f64x8::splat(simd, 0.0)));
            for (g, (y, weights)) in targets.iter().zip(weights).enumerate() {
                sum.add(add(simd, family, &mut margins[g * outputs..][..outputs], y, weights));
            }
            *total = *(sum.value() + f64x8::load_array_ref(simd, total));
        }));
    }

    /// Replaces a row's margins by c, which gives the loss's second derivative: it is c itself for one
    /// margin, and diag(c) − ccᵀ for several.
    ///
    /// A row that is fitted very badly has a slope but hardly any curvature, and sends Newton's method
    /// far away. A `caution` above 0 raises c until such a row asks to move by about 1/`caution` at most.
    #[inline]
    pub fn curvature(self, y: f64, margins: &mut [f64], caution: f64) {
        with_family!(self, family => family.curvature(y, margins, caution));
    }

    /// Replaces a mean target, or the share of each class, by the margins that predict it. Those of
    /// all rows give the intercepts of the null fit, which has no features.
    pub fn link(self, means: &mut [f64]) {
        with_family!(self, family => family.link(means));
    }

    /// The way, 1 or −1, in which a row's margin can grow without end while its loss falls, or 0 if
    /// there is none. Of several margins, it is that of the row's own class against each other.
    #[inline]
    pub fn escape(self, y: f64) -> f64 {
        with_family!(self, family => family.escape(y))
    }

    /// The loss of each row of `margins`, given its target or the index of its class.
    pub fn of_rows(self, margins: &ndarray::ArrayRef2<f64>, targets: &[f64]) -> Vec<f64> {
        let rows = margins.nrows().min(targets.len());
        let (mut losses, mut group) =
            (Vec::with_capacity(rows + LANES), vec![[0.0; LANES]; margins.ncols()]);
        dispatch!(Level::new(), simd => for first in (0..rows).step_by(LANES) {
            let row = |lane: usize| (first + lane).min(rows - 1);
            for (output, lanes) in group.iter_mut().enumerate() {
                *lanes = std::array::from_fn(|lane| margins[[row(lane), output]]);
            }
            losses.extend(*self.apply(simd, &mut group, f64x8::from_fn(simd, |lane| targets[row(lane)])));
        });
        losses.truncate(rows);
        losses
    }

    /// The prediction for each row of `margins`, in place: the mean target, the probability of class
    /// 1, or the probability of each class.
    pub fn predict(self, margins: &mut ndarray::ArrayRef2<f64>) {
        let mut buffer = vec![0.0; margins.ncols()];
        for mut row in margins.rows_mut() {
            buffer.iter_mut().zip(&row).for_each(|(copy, z)| *copy = *z);
            self.inverse_link(&mut buffer);
            row.iter_mut().zip(&buffer).for_each(|(z, mean)| *z = *mean);
        }
    }
}
