use crate::linear_algebra::{dot, norm, subtract};
use crate::{Halt, Objective, Point, Problem, Real};
use serde::{Deserialize, Serialize};

/// Enough trials to shrink or stretch the first by a factor of 10¹⁸ or more.
const TRIALS: usize = 60;
/// If this many ever shorter trials all seem to jump, it is the gradient that is inexact.
const JUMPS: usize = 4;
/// The share of a Newton step that is tried when only the scales are known.
pub(super) const FIRST_LENGTH: f64 = 0.25;

/// The Wolfe conditions on a step s, as shares of the fall g·s that the gradient promises.
#[derive(Clone, Copy)]
pub(super) struct Wolfe {
    /// c₁: the loss falls by at least this share.
    pub decrease: f64,
    /// c₂: the gradient after the step promises less than this share.
    pub curvature: f64,
}

impl Wolfe {
    pub const LOOSE: Self = Self { decrease: 1e-4, curvature: 0.9 };
}

/// The line search that all searching methods share, with its buffers.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Search<F> {
    /// Where to search. Set it before each search.
    pub(super) direction: Vec<F>,
    /// After a search, the point that it started from.
    pub(super) other: Point<F>,
    /// After a search, the step that it took.
    pub(super) moved: Vec<F>,
}

impl<F: Real> Search<F> {
    /// Buffers for `dimension` weights.
    pub(super) fn new(dimension: usize) -> Self {
        let zeros = vec![F::zero(); dimension];
        Self { direction: zeros.clone(), moved: zeros.clone(), other: Point::at(zeros) }
    }

    /// Whether the buffers are for `dimension` weights.
    pub(super) fn fits(&self, dimension: usize) -> bool {
        self.direction.len() == dimension
            && self.moved.len() == dimension
            && self.other.has_dimension(dimension)
    }

    /// Searches against the gradient. With no `length` to try, the steepest axis sets it.
    #[inline]
    pub(super) fn downhill<O: Objective<F> + ?Sized>(
        &mut self,
        wolfe: Wolfe,
        problem: &Problem<O>,
        point: &mut Point<F>,
        length: Option<f64>,
    ) -> Result<f64, Halt> {
        self.direction.iter_mut().zip(&point.gradient).for_each(|(d, &g)| *d = -g);
        let least_scale = || problem.scales.iter().copied().reduce(f64::min);
        let length = length.or_else(|| least_scale().map(|scale| FIRST_LENGTH * scale * scale));
        let length = length.unwrap_or_else(|| norm(&point.gradient).recip());
        self.advance(wolfe, problem, point, length)
    }

    /// Evaluates `other`, at `length` times the direction from `point`.
    #[inline(always)]
    pub(super) fn try_length<O: Objective<F> + ?Sized>(
        &mut self,
        problem: &Problem<O>,
        point: &Point<F>,
        length: f64,
    ) {
        let (length, trial) = (F::of(length), &mut self.other.weights);
        trial
            .iter_mut()
            .zip(point.weights.iter().zip(&self.direction))
            .for_each(|(to, (&w, &d))| *to = w + length * d);
        if problem.has_corners() {
            for (i, to) in trial.iter_mut().enumerate() {
                *to = problem.confine(i, point.weights[i], point.gradient[i], *to);
            }
        }
        subtract(&mut self.moved, trial, &point.weights);
        problem.evaluate(&mut self.other);
    }

    /// Moves `point` along the direction, trying `length` times it first. Returns the multiple taken.
    #[inline(always)]
    pub(super) fn advance<O: Objective<F> + ?Sized>(
        &mut self,
        wolfe: Wolfe,
        problem: &Problem<O>,
        point: &mut Point<F>,
        mut length: f64,
    ) -> Result<f64, Halt> {
        let epsilon = F::epsilon().wide();
        let loss_noise = epsilon.sqrt() * point.loss.abs() + problem.noise;
        let (mut too_short, mut too_long) = (0.0, f64::INFINITY);
        let (mut is_endless, mut jumps, first_length) = (false, 0, length);
        for trial in 0..TRIALS {
            self.try_length(problem, point, length);
            let promised = dot(&point.gradient, &self.moved);
            let remaining = dot(&self.other.gradient, &self.moved);
            let change = self.other.loss - point.loss;
            // Where the loss fell by more than the gradient at either end accounts for, the step has
            // jumped something, such as a pole or a whole basin.
            let jumped = change < promised && change < remaining && jumps < JUMPS && {
                let rounding = 16.0 * epsilon * (point.loss.abs() + change.abs());
                -change > loss_noise && change + rounding < promised.min(remaining)
            };
            if jumped && too_short == 0.0 {
                jumps += 1;
                if jumps == JUMPS {
                    (length, too_long) = (first_length, f64::INFINITY);
                    continue;
                }
            }
            let finite = change.is_finite() && remaining.is_finite() && !jumped;
            let fell = finite && change < 0.0 && change <= wolfe.decrease * promised;
            // Near the optimum the loss no longer resolves a step, but the gradient does (Hager and Zhang, 2005).
            let level = finite
                && change <= loss_noise
                && remaining <= (2.0 * wolfe.decrease - 1.0) * promised;
            let flattened = remaining > wolfe.curvature * promised;
            // A fall that dwarfs the loss itself, with no sign of ending, is taken to have no end.
            let is_last = trial + 1 == TRIALS && too_long.is_infinite();
            is_endless |= is_last && fell && -change * epsilon > point.loss.abs();
            let is_enough = fell && (too_long.is_finite() || (is_last && !is_endless));
            if promised < -f64::MIN_POSITIVE && (is_enough || ((fell || level) && flattened)) {
                std::mem::swap(point, &mut self.other);
                return Ok(length);
            }
            is_endless |= self.other.loss == f64::NEG_INFINITY;
            if is_endless && too_short > 0.0 && too_long.is_infinite() {
                break;
            } else if fell || level {
                too_short = length;
            } else {
                too_long = length;
            }
            length = if too_long.is_infinite() {
                4.0 * length
            } else if too_short > 0.0 {
                (too_short + too_long) / 2.0
            } else {
                let parabola = -promised / (2.0 * (change - promised));
                length * if parabola > 0.1 { parabola.min(0.5) } else { 0.1 }
            };
            let has_underflowed = promised.abs() < f64::MIN_POSITIVE
                && (too_long.is_finite() || norm(&self.direction) == 0.0);
            if has_underflowed || too_long - too_short < 0.01 * too_long {
                break;
            }
        }
        // The last trial may hold NaN, which a checkpoint in JSON cannot.
        for buffer in [&mut self.other.weights, &mut self.other.gradient, &mut self.moved] {
            buffer.fill(F::zero());
        }
        self.other.loss = 0.0;
        Err(if is_endless { Halt::Unbounded } else { Halt::NoDescent })
    }
}
