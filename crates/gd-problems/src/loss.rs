//! Each loss and its slope, on eight rows at a time.

use crate::kernel::math::{exp_of_negative, ln_1p};
use crate::kernel::{LANES, Lanes};
use fearless_simd::{Level, dispatch, f64x8, prelude::*};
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
}

impl Loss {
    /// How many margins, and so weight vectors, a row has.
    pub fn outputs(self) -> usize {
        match self {
            Self::Softmax(classes) => classes,
            _ => 1,
        }
    }

    /// Returns the loss of eight rows, and replaces their margins by the loss's slope in each.
    #[inline(always)]
    pub(crate) fn apply<S: Simd>(self, simd: S, margins: &mut [Lanes], y: f64x8<S>) -> f64x8<S> {
        let [zero, one] = [f64x8::splat(simd, 0.0), f64x8::splat(simd, 1.0)];
        let z = f64x8::load_array(simd, margins[0]);
        match self {
            Self::Squared => {
                let residual = z - y;
                margins[0] = *residual;
                residual * residual * 0.5
            }
            Self::Logistic => {
                // Written with e^−|z| alone, so that nothing overflows and small losses keep their digits.
                let sign = one - y * 2.0;
                let wrongness = sign * z;
                let small = exp_of_negative(-z.abs());
                let is_right = wrongness.simd_lt(zero);
                margins[0] = *(sign * is_right.select(small, one) / (small + 1.0));
                is_right.select(zero, wrongness) + ln_1p(small)
            }
            Self::Softmax(_) => {
                let mut largest = z;
                for &z in &*margins {
                    largest = largest.max(f64x8::load_array(simd, z));
                }
                // The other classes are summed apart, so that a confident row's 1 − p keeps its digits.
                let (mut own_margin, mut own, mut others) = (zero, zero, zero);
                for (class, margin) in margins.iter_mut().enumerate() {
                    let shifted = f64x8::load_array(simd, *margin) - largest;
                    let (odds, is_own) = (exp_of_negative(shifted), y.simd_eq(class as f64));
                    (own_margin, own) =
                        (is_own.select(shifted, own_margin), is_own.select(odds, own));
                    others += is_own.select(zero, odds);
                    *margin = *odds;
                }
                let share = one / (own + others);
                for (class, margin) in margins.iter_mut().enumerate() {
                    *margin = *(y
                        .simd_eq(class as f64)
                        .select(-others, f64x8::load_array(simd, *margin))
                        * share);
                }
                ln_1p(others + (own - 1.0)) - own_margin
            }
        }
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

    /// The prediction for each row of `margins`, in place: the margin itself, the probability of class
    /// 1, or the probability of each class.
    pub fn predict(self, margins: &mut ndarray::ArrayRef2<f64>) {
        match self {
            Self::Squared => {}
            Self::Logistic => margins.mapv_inplace(|z| 1.0 / (1.0 + (-z).exp())),
            Self::Softmax(_) => {
                for mut row in margins.rows_mut() {
                    let largest = row.fold(f64::NEG_INFINITY, |largest, &z| z.max(largest));
                    row.mapv_inplace(|z| (z - largest).exp());
                    row /= row.sum();
                }
            }
        }
    }
}
