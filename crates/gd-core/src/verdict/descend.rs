//! The descents that a verdict makes of its own.

use super::{ROUNDING_MARGIN, precision};
use crate::linear_algebra::scaled_square;
use crate::measure::Probing;
use crate::{Halt, Lbfgs, Method, Objective, Point, Problem, Real};

/// The most steps of one descent, in few variables and in many.
const MOST_STEPS: (u64, u64) = (2000, 500);
/// The steps after which the scales are first renewed. The interval then doubles.
const FIRST_ROUND: u64 = 32;

/// A problem with its objective's type erased, so that this code is compiled only once.
pub(crate) type AnyProblem<'a, F> = Problem<'a, dyn Objective<F> + 'a>;

/// Explores the ground around a run's point, within a budget.
#[derive(Clone)]
pub(crate) struct Surveyor<'a, F: Real> {
    pub(super) problem: AnyProblem<'a, F>,
    /// How far each variable has been from its start.
    pub(super) ranges: Vec<f64>,
    pub(super) probing: Probing,
    /// The most steps of one descent.
    pub(super) budget: u64,
    /// Whether descents must be cut short to stay cheap, and so do not reach the limit of rounding.
    pub(super) is_brief: bool,
    /// Whether the way to the bottom is all that is wanted, and not the bottom itself.
    pub(super) stops_early: bool,
}

/// Why a descent ended.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum End {
    /// It made no more progress.
    Rest,
    Goal,
    Unbounded,
    OutOfSteps,
}

impl<'a, F: Real> Surveyor<'a, F> {
    /// One that costs little beside a run of `steps` steps.
    pub fn after(problem: AnyProblem<'a, F>, ranges: Vec<f64>, steps: u64) -> Self {
        let is_brief = Probing::affordable(ranges.len(), 0) == Probing::Jointly;
        let budget = if is_brief { (10 + steps / 8).min(MOST_STEPS.1) } else { MOST_STEPS.0 };
        Self {
            problem,
            probing: Probing::affordable(ranges.len(), steps),
            ranges,
            budget,
            is_brief,
            stops_early: is_brief,
        }
    }

    /// A loss that ends near zero may be the difference of terms as large as its `fall`.
    pub fn with_fall(mut self, fall: f64) -> Self {
        self.problem.noise = ROUNDING_MARGIN * F::epsilon().wide() * fall;
        self
    }

    /// One with the largest budget.
    pub fn thorough(problem: AnyProblem<'a, F>, ranges: Vec<f64>) -> Self {
        let brief = Self::after(problem, ranges, 0);
        Self { budget: brief.budget.max(MOST_STEPS.1), stops_early: false, ..brief }
    }

    /// Descends as far as the budget allows, or to the `goal`, with the scales renewed on the way.
    pub(super) fn settle(
        &mut self,
        point: &mut Point<F>,
        mut scales: Option<Vec<f64>>,
        mut goal: impl FnMut(&Point<F>) -> bool,
    ) -> End {
        let origin = point.weights.clone();
        let (mut left, mut round) = (self.budget, FIRST_ROUND);
        loop {
            self.try_zero(point);
            let scales =
                scales.take().unwrap_or_else(|| self.probing.search_scales(&self.problem, point));
            let before = point.weights.clone();
            let steps = if self.is_brief { left } else { round.min(left) };
            // A brief descent has shown the way to the bottom once its gradient is mostly gone.
            let enough = if self.stops_early {
                precision::<F>().sqrt() * scaled_square(&point.gradient, &scales)
            } else {
                0.0
            };
            let is_enough =
                |point: &Point<F>| enough > 0.0 && scaled_square(&point.gradient, &scales) < enough;
            let (end, taken) =
                self.descend(point, &scales, steps, |point| goal(point) || is_enough(point));
            if end == End::Goal && !goal(point) {
                return End::OutOfSteps;
            }
            let mut has_moved = false;
            for (i, range) in self.ranges.iter_mut().enumerate() {
                let [moved, way] =
                    [before[i], origin[i]].map(|w| (point.weights[i] - w).wide().abs());
                *range = range.max(way);
                let size = before[i].wide().abs();
                has_moved |= moved
                    > (precision::<F>().sqrt() * range.min(size)).max(precision::<F>() * size);
            }
            (left, round) = (left.saturating_sub(taken.max(FIRST_ROUND)), 2 * round.min(left));
            match end {
                End::Rest if has_moved && left > 0 => {}
                End::OutOfSteps if left > 0 => {}
                _ => return end,
            }
        }
    }

    /// At most `steps` steps of L-BFGS in these scales. Returns why they ended, and their number.
    pub(super) fn descend(
        &self,
        point: &mut Point<F>,
        scales: &[f64],
        steps: u64,
        mut goal: impl FnMut(&Point<F>) -> bool,
    ) -> (End, u64) {
        let (problem, dimension) = (Problem { scales, ..self.problem }, scales.len());
        let method = Lbfgs { memory: if self.is_brief { 4 } else { 2 * dimension } };
        let (mut history, first) = (None, scaled_square(&point.gradient, scales));
        let (mut lowest, mut flattest, mut last_progress) = (point.loss, first, 0);
        for step in 0..=steps {
            let square = scaled_square(&point.gradient, scales);
            let rounding = 4.0 * F::epsilon().wide() * lowest.abs();
            if point.loss < lowest - rounding || square < flattest / 2.0 {
                (lowest, flattest, last_progress) = (point.loss, square.min(flattest), step);
            }
            if goal(point) {
                return (End::Goal, step);
            } else if square == 0.0 || step > last_progress + 3 + dimension.min(12) as u64 {
                return (End::Rest, step);
            } else if step == steps {
                return (End::OutOfSteps, step);
            }
            let history = history.get_or_insert_with(|| method.history(dimension));
            match method.step(history, &problem, point, step, None) {
                Ok(()) => {}
                Err(Halt::NoDescent) => return (End::Rest, step),
                Err(Halt::Unbounded) => return (End::Unbounded, step),
            }
        }
        (End::OutOfSteps, steps)
    }

    /// Sets variables that have all but vanished to zero, if that is no higher and no saddle. Floats
    /// are so dense there that descent would otherwise go on for hundreds of decades.
    fn try_zero(&self, point: &mut Point<F>) {
        let share = precision::<F>().sqrt();
        let vanishes = |i: usize| point.weights[i].wide().abs() <= share * self.ranges[i];
        let places = || 0..point.weights.len();
        if !places().any(|i| vanishes(i) && !point.weights[i].is_zero()) {
            return;
        }
        let shrunk = |factor: F| {
            let weight = |i| point.weights[i] * if vanishes(i) { factor } else { F::one() };
            self.problem.point_at(places().map(weight))
        };
        // The derivative on the way from zero out to the point.
        let outward = |at: &Point<F>| -> f64 {
            places()
                .filter(|&i| vanishes(i))
                .map(|i| (at.gradient[i] * point.weights[i]).wide())
                .sum()
        };
        let zero = shrunk(F::zero());
        let is_better = zero.is_finite()
            && zero.loss <= point.loss
            && (zero.loss < point.loss || outward(&zero).abs() <= outward(point).abs());
        if is_better && (outward(&zero) != 0.0 || outward(&shrunk(F::epsilon())) >= 0.0) {
            *point = zero;
        }
    }
}
