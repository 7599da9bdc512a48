//! The objective in standard weights: the mean loss on some rows, plus a penalty.

use crate::Error;
use crate::rows::Rows;
use crate::vectors::dot;
use gd_core::Batch;
use std::sync::Arc;

/// Rows that are enough to tell the size of the null fit's loss.
const ROUGHLY: usize = 200;

/// The relative error of a mean loss.
const ROUNDING: f64 = 64.0 * f64::EPSILON;

/// mean loss + Σ l1ᵢ·|wᵢ| + Σ l2ᵢ·wᵢ²/2
#[derive(Clone)]
pub(crate) struct Task<'a> {
    pub rows: Rows<'a>,
    pub penalty: Arc<Penalty>,
    pub null: Arc<Null>,
}

/// The penalties' weights for each coordinate.
pub(crate) struct Penalty {
    pub l1: Vec<f64>,
    pub l2: Vec<f64>,
    pub has_l1: bool,
    pub has_l2: bool,
}

/// The best fit that ignores the columns. It sets the scale of the loss and of its curvature.
pub(crate) struct Null {
    pub weights: Vec<f64>,
    /// Roughly.
    pub loss: f64,
    pub curvature: f64,
}

/// Weights, with the mean loss there and its gradient. Neither includes the penalty.
#[derive(Clone)]
pub(crate) struct Point {
    pub weights: Vec<f64>,
    pub loss: f64,
    pub gradient: Vec<f64>,
}

impl Penalty {
    /// `units` has, for each place, the size of the coefficient that a standard weight of 1 stands for.
    pub fn new(rows: &Rows<'_>, (l1, l2): (f64, f64), units: &[f64]) -> Self {
        // With room left to add to it, the largest weight still holds its coefficient at 0.
        let each = |weight: f64, power| {
            let of = |place: usize| match place < rows.intercept() || weight == 0.0 {
                true => 0.0,
                false => (weight * units[place].powi(power)).min(f64::MAX.sqrt()),
            };
            Vec::from_iter((0..rows.width()).map(of)).repeat(rows.outputs())
        };
        Self { l1: each(l1, 1), l2: each(l2, 2), has_l1: l1 > 0.0, has_l2: l2 > 0.0 }
    }

    pub fn is_none(&self) -> bool {
        !self.has_l1 && !self.has_l2
    }

    pub fn at(&self, weights: &[f64]) -> f64 {
        if self.is_none() {
            return 0.0;
        }
        let terms = weights.iter().zip(self.l1.iter().zip(&self.l2));
        terms.map(|(w, (l1, l2))| l1 * w.abs() + l2 * w * w / 2.0).sum()
    }

    /// Whether the objective is smooth in coordinate `i`, at `weights`.
    pub fn is_free(&self, weights: &[f64], i: usize) -> bool {
        weights[i] != 0.0 || self.l1[i] == 0.0
    }
}

impl<'a> Task<'a> {
    /// The task with no penalty.
    pub fn new(rows: Rows<'a>) -> Result<Self, Error> {
        let (family, means) = (rows.family(), rows.means());
        let linked = |mut means: Vec<f64>| {
            family.link(&mut means);
            Some(means).filter(|margins| margins.iter().all(|z| z.is_finite()))
        };
        let mut margins = linked(means.clone()).ok_or_else(|| match family.is_classifier() {
            true => Error::EmptyClass,
            false if means[0].is_finite() => Error::NoOptimum(means[0]),
            false => Error::Overflow,
        })?;
        let mut weights = vec![0.0; rows.dimension()];
        if rows.intercept() == 1 {
            let shift =
                rows.offset_mean().and_then(|mean| linked(vec![mean])).map_or(0.0, |z| z[0]);
            rows.coordinates(0).zip(&margins).for_each(|(i, &z)| weights[i] = z - shift);
            rows.centre_classes(&mut weights, 1);
        }
        family.curvature(means[0], &mut margins, 0.0);
        let curvature = margins.iter().sum::<f64>() / margins.len() as f64;
        let null = Null { loss: rows.sample(ROUGHLY).loss(&weights), weights, curvature };
        Ok(Self { penalty: Penalty::new(&rows, (0.0, 0.0), &[]).into(), null: null.into(), rows })
    }

    /// The same task on other rows.
    pub fn on(&self, rows: Rows<'a>) -> Self {
        Self { rows, ..self.clone() }
    }

    /// The same task under another penalty.
    pub fn under(&self, penalty: Penalty) -> Self {
        Self { penalty: penalty.into(), ..self.clone() }
    }

    /// Whether the optimum may lie at infinity.
    pub fn may_separate(&self) -> bool {
        self.penalty.is_none() && self.rows.family().escape(0.0) != 0.0
    }

    /// The places that can be shifted alike in all classes, and are best with a sum of 0: under L1 the
    /// intercept alone.
    pub fn shiftable(&self) -> usize {
        if self.penalty.has_l1 { self.rows.intercept() } else { self.rows.width() }
    }

    pub fn evaluate(&self, weights: Vec<f64>) -> Point {
        let (loss, gradient) = self.rows.loss_and_gradient(&weights, Batch::All);
        Point { weights, loss, gradient }
    }

    /// The first evaluation, which shows whether the data has a value that is not finite or too large.
    pub fn evaluate_finite(&self, weights: Vec<f64>) -> Result<Point, Error> {
        let point = self.evaluate(weights);
        let is_finite = point.loss.is_finite() && point.gradient.iter().all(|g| g.is_finite());
        if is_finite { Ok(point) } else { Err(Error::Overflow) }
    }

    pub fn objective(&self, point: &Point) -> f64 {
        point.loss + self.penalty.at(&point.weights)
    }

    /// The gradient of the loss and L2.
    pub fn smooth_gradient(&self, point: &Point) -> Vec<f64> {
        let terms = point.gradient.iter().zip(point.weights.iter().zip(&self.penalty.l2));
        terms.map(|(g, (w, l2))| g + l2 * w).collect()
    }

    /// The objective's gradient in the free coordinates, and 0 in those that L1 holds at 0.
    pub fn free_gradient(&self, point: &Point) -> Vec<f64> {
        let mut gradient = self.smooth_gradient(point);
        for (i, (g, &w)) in gradient.iter_mut().zip(&point.weights).enumerate() {
            let is_free = self.penalty.is_free(&point.weights, i);
            *g = if is_free { *g + self.penalty.l1[i].copysign(w) } else { 0.0 };
        }
        gradient
    }

    /// The fall of the objective that a Newton `step` predicts: half the squared Newton decrement.
    pub fn predicted_fall(&self, point: &Point, step: &[f64]) -> f64 {
        dot(&self.free_gradient(point), step).abs() / 2.0
    }

    /// The typical size of the loss's slope in a row's margin.
    fn residual(&self, point: &Point) -> f64 {
        (2.0 * self.objective(point) * self.null.curvature).sqrt()
    }

    /// For each coordinate, the gradient that rounding alone can cause.
    pub fn gradient_rounding(&self, point: &Point) -> Vec<f64> {
        let (residual, columns) = (self.residual(point), &self.rows.columns);
        let places = (0..self.rows.width()).map(|place| residual * columns.rounding(place));
        Vec::from_iter(places).repeat(self.rows.outputs())
    }

    /// How far above the optimum the rounding of the margins alone can keep the objective.
    pub fn floor(&self, point: &Point) -> f64 {
        let of = |weights| self.null.curvature * self.rows.columns.margin_rounding(weights).powi(2);
        // Weights that have run away must not excuse themselves.
        of(&point.weights).min(ROUNDING * self.null.loss + of(&self.null.weights))
    }

    /// The error with which the objective is computed.
    pub fn objective_rounding(&self, point: &Point) -> f64 {
        let margin = self.rows.columns.margin_rounding(&point.weights);
        ROUNDING * self.objective(point) + margin * self.residual(point)
    }
}
