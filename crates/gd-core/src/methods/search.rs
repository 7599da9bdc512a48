use crate::linear_algebra::{dot, norm, subtract};
use crate::{Halt, Objective, Point, Problem, Real};
use serde::{Deserialize, Serialize};

/// Enough trials to shrink or stretch the first by a factor of 10¹⁸ or more.
const TRIALS: usize = 60;

/// What a step must achieve (Wolfe's conditions), as shares of the starting slope.
#[derive(Clone, Copy)]
pub(super) struct Wolfe {
    /// The loss falls by at least this share of what the slope promised.
    pub fall: f64,
    /// Less than this share of the slope remains.
    pub slope: f64,
}

impl Wolfe {
    pub const LOOSE: Self = Self { fall: 1e-4, slope: 0.9 };
}

/// The line search that all searching methods share, with its buffers.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Search<F> {
    /// Where to search. Set it before each search.
    pub direction: Vec<F>,
    /// After a search, the point that it started from.
    pub(super) other: Point<F>,
    /// After a search, the step that it took.
    pub(super) moved: Vec<F>,
}

impl<F: Real> Search<F> {
    /// Buffers for `dimension` weights.
    pub fn new(dimension: usize) -> Self {
        let zeros = vec![F::zero(); dimension];
        Self { direction: zeros.clone(), moved: zeros.clone(), other: Point::at(zeros) }
    }

    /// Whether the buffers are for `dimension` weights.
    pub fn fits(&self, dimension: usize) -> bool {
        self.direction.len() == dimension
            && self.moved.len() == dimension
            && self.other.has_dimension(dimension)
    }

    /// Moves `point` along the direction, trying `length` times it first. Returns the multiple taken.
    ///
    /// # Errors
    /// If no multiple lowers the loss, or every one does.
    pub fn advance<O: Objective<F> + ?Sized>(
        &mut self,
        problem: &Problem<O>,
        point: &mut Point<F>,
        length: f64,
    ) -> Result<f64, Halt> {
        self.meet(Wolfe::LOOSE, problem, point, length)
    }

    /// Searches against the gradient. With no `length` to try, the first trial moves by 1, or
    /// by more where weights are so large that rounding would swallow that.
    pub(super) fn downhill<O: Objective<F> + ?Sized>(
        &mut self,
        wolfe: Wolfe,
        problem: &Problem<O>,
        point: &mut Point<F>,
        length: Option<f64>,
    ) -> Result<f64, Halt> {
        self.direction.iter_mut().zip(&point.gradient).for_each(|(d, &g)| *d = -g);
        let length = length.unwrap_or_else(|| {
            (F::epsilon().wide().sqrt() * norm(&point.weights)).max(1.0) / norm(&point.gradient)
        });
        self.meet(wolfe, problem, point, length)
    }

    /// Evaluates `other`, at `length` times the direction from `point`.
    #[inline]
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
        if problem.settings.has_corners() {
            for (i, to) in trial.iter_mut().enumerate() {
                *to = problem.confine(i, point.weights[i], point.gradient[i], *to);
            }
        }
        subtract(&mut self.moved, trial, &point.weights);
        problem.evaluate(&mut self.other);
    }

    fn meet<O: Objective<F> + ?Sized>(
        &mut self,
        wolfe: Wolfe,
        problem: &Problem<O>,
        point: &mut Point<F>,
        mut length: f64,
    ) -> Result<f64, Halt> {
        let loss_noise = F::epsilon().wide().sqrt() * point.loss.abs();
        let (mut too_short, mut too_long) = (0.0, f64::INFINITY);
        let mut fell = false;
        for _ in 0..TRIALS {
            self.try_length(problem, point, length);
            let promised = dot(&point.gradient, &self.moved);
            let remaining = dot(&self.other.gradient, &self.moved);
            let change = self.other.loss - point.loss;
            let finite = change.is_finite() && remaining.is_finite();
            fell = finite && change < 0.0 && change <= wolfe.fall * promised;
            // Near the optimum the loss no longer resolves a step, but its slope does (Hager and Zhang, 2005).
            let level =
                finite && change <= loss_noise && remaining <= (2.0 * wolfe.fall - 1.0) * promised;
            let flattened = remaining > wolfe.slope * promised;
            if ((fell || level) && flattened && promised < 0.0) || (fell && too_long.is_finite()) {
                std::mem::swap(point, &mut self.other);
                return Ok(length);
            }
            if fell || level {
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
            if too_long - too_short < 0.01 * too_long {
                break;
            }
        }
        // The last trial may hold NaN, which a checkpoint in JSON cannot.
        for buffer in [&mut self.other.weights, &mut self.other.gradient, &mut self.moved] {
            buffer.fill(F::zero());
        }
        self.other.loss = 0.0;
        Err(if fell { Halt::Unbounded } else { Halt::NoDescent })
    }
}
