use crate::linear_algebra::norm;
use crate::{Batch, Objective, Real};
use serde::{Deserialize, Serialize};

/// An objective with its penalties and bounds, as a [`Method`](crate::Method) sees it.
///
/// L1 and bounds give the loss corners. One device serves every method there: the gradient is the
/// shortest of the one-sided derivatives, which is zero at an optimum, and a step that would cross a
/// corner ends on it. That is what makes L1's zeros exact.
pub struct Problem<'a, O: ?Sized> {
    pub(crate) objective: &'a O,
    pub(crate) l1: f64,
    pub(crate) l2: f64,
    /// Empty if there are none.
    pub(crate) bounds: &'a [(f64, f64)],
    /// The variables' scales, 1/√curvature. If the caller's own units stand, it has one for all, or none.
    pub(crate) scales: &'a [f64],
    /// A rise of the loss that may be rounding, however near zero the loss is.
    pub(crate) noise: f64,
    /// The only weights that a rule moves in this step, if not all.
    pub(crate) touched: Option<&'a [usize]>,
}

impl<O: ?Sized> Clone for Problem<'_, O> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<O: ?Sized> Copy for Problem<'_, O> {}

impl<'a, O: ?Sized> Problem<'a, O> {
    /// The objective alone.
    pub(crate) fn bare(objective: &'a O) -> Self {
        Self { objective, l1: 0.0, l2: 0.0, bounds: &[], scales: &[], noise: 0.0, touched: None }
    }

    /// Whether the loss has corners, at zero under L1 or at a bound.
    #[inline]
    pub(crate) fn has_corners(&self) -> bool {
        self.l1 > 0.0 || !self.bounds.is_empty()
    }

    /// Whether weight `i` has no room between its bounds.
    pub(crate) fn is_fixed(&self, i: usize) -> bool {
        self.bounds.get(i).is_some_and(|(lower, upper)| lower == upper)
    }

    /// The evaluated point at `weights`, or at the nearest within the bounds.
    pub(crate) fn point_at<F: Real>(&self, weights: impl IntoIterator<Item = F>) -> Point<F>
    where
        O: Objective<F>,
    {
        let weights = weights.into_iter().enumerate().map(|(i, w)| self.clamp(i, w));
        let mut point = Point::at(weights.collect());
        self.evaluate(&mut point);
        point
    }

    /// Sets the point's loss and gradient, on all rows, from its weights.
    #[inline]
    pub fn evaluate<F: Real>(&self, point: &mut Point<F>)
    where
        O: Objective<F>,
    {
        point.loss = self.objective.loss_and_gradient(&point.weights, &mut point.gradient)
            + self.penalty(&point.weights);
        self.add_penalties(point, 1.0);
    }

    /// Sets the point's gradient on `batch`, and leaves its loss stale.
    #[inline(always)]
    pub(crate) fn differentiate<F: Real>(&self, point: &mut Point<F>, batch: Batch<'_>)
    where
        O: Objective<F>,
    {
        self.objective.gradient(&point.weights, batch, &mut point.gradient);
        self.add_penalties(point, self.share(batch));
    }

    /// The part of the penalties that `batch` bears.
    #[inline(always)]
    pub(crate) fn share<F: Real>(&self, batch: Batch<'_>) -> f64
    where
        O: Objective<F>,
    {
        let rows = self.objective.rows();
        if self.objective.is_sum() && rows > 0 {
            batch.count(rows) as f64 / rows as f64
        } else {
            1.0
        }
    }

    /// l1·‖w‖₁ + (l2/2)·‖w‖²
    #[inline]
    pub(crate) fn penalty<F: Real>(&self, weights: &[F]) -> f64
    where
        O: Objective<F>,
    {
        let Self { l1, l2, .. } = *self;
        if l1 == 0.0 && l2 == 0.0 {
            return 0.0;
        }
        let sizes = weights.iter().map(|w| w.wide().abs()).enumerate();
        sizes
            .map(|(i, size)| self.objective.penalty_factor(i) * size * (l1 + l2 / 2.0 * size))
            .sum()
    }

    #[inline(always)]
    fn add_penalties<F: Real>(&self, point: &mut Point<F>, share: f64)
    where
        O: Objective<F>,
    {
        if self.l2 == 0.0 && !self.has_corners() {
            return;
        }
        for (i, (&w, g)) in point.weights.iter().zip(&mut point.gradient).enumerate() {
            self.add_penalty(i, w, g, share);
        }
    }

    /// Adds a `share` of the penalties to the derivative `g` of weight `i`, which is at `w`.
    #[inline(always)]
    pub(crate) fn add_penalty<F: Real>(&self, i: usize, w: F, g: &mut F, share: f64)
    where
        O: Objective<F>,
    {
        let factor = share * self.objective.penalty_factor(i);
        let l1 = F::of(factor * self.l1);
        let smooth = *g + F::of(factor * self.l2) * w;
        let rightward = smooth + if w < F::zero() { -l1 } else { l1 };
        let leftward = smooth + if w > F::zero() { l1 } else { -l1 };
        let (lower, upper) = self.bounds::<F>(i);
        *g = if rightward < F::zero() && w < upper {
            rightward
        } else if leftward > F::zero() && w > lower {
            leftward
        } else if smooth.is_nan() {
            smooth
        } else {
            F::zero()
        };
    }

    /// Whether weight `i`, at `w`, sits on a corner.
    #[inline]
    pub(crate) fn on_corner<F: Real>(&self, i: usize, w: F) -> bool
    where
        O: Objective<F>,
    {
        let (lower, upper) = self.bounds(i);
        w == lower || w == upper || (w == F::zero() && self.has_l1(i))
    }

    /// Where weight `i` ends when it is sent from `from`, where its gradient is `derivative`, to `to`.
    #[inline]
    pub(crate) fn confine<F: Real>(&self, i: usize, from: F, derivative: F, to: F) -> F
    where
        O: Objective<F>,
    {
        let zero = F::zero();
        let downhill = (derivative > zero && to < from) || (derivative < zero && to > from);
        if self.on_corner(i, from) && !downhill {
            from
        } else if self.has_l1(i) && from * to < zero {
            self.clamp(i, zero)
        } else {
            self.clamp(i, to)
        }
    }

    #[inline]
    pub(crate) fn clamp<F: Real>(&self, i: usize, w: F) -> F {
        let (lower, upper) = self.bounds(i);
        if w < lower {
            lower
        } else if w > upper {
            upper
        } else {
            w
        }
    }

    /// `w + step`, or `w − step` if weight `i` is at the bound on that side.
    pub(crate) fn inwards<F: Real>(&self, i: usize, w: F, step: F) -> F {
        if self.clamp(i, w + step) == w { w - step } else { w + step }
    }

    #[inline]
    fn has_l1<F: Real>(&self, i: usize) -> bool
    where
        O: Objective<F>,
    {
        self.l1 * self.objective.penalty_factor(i) > 0.0
    }

    #[inline]
    pub(crate) fn bounds<F: Real>(&self, i: usize) -> (F, F) {
        let open = (F::neg_infinity(), F::infinity());
        self.bounds.get(i).map_or(open, |&(lower, upper)| (F::of(lower), F::of(upper)))
    }
}

/// Weights, with the loss and gradient there.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Point<F> {
    /// The weights.
    pub weights: Vec<F>,
    /// The gradient, with penalties and bounds as [`Problem`] describes.
    pub gradient: Vec<F>,
    /// The loss, with penalties.
    pub loss: f64,
}

impl<F: Real> Point<F> {
    /// A point that is not yet evaluated.
    pub(crate) fn at(weights: Vec<F>) -> Self {
        Self { gradient: vec![F::zero(); weights.len()], weights, loss: 0.0 }
    }

    pub(crate) fn is_finite(&self) -> bool {
        self.loss.is_finite() && norm(&self.gradient).is_finite() && norm(&self.weights).is_finite()
    }

    pub(crate) fn has_dimension(&self, dimension: usize) -> bool {
        self.weights.len() == dimension && self.gradient.len() == dimension
    }
}
