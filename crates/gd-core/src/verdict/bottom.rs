use super::descend::{AnyProblem, End, Surveyor};
use super::ground::Ground;
use super::shape::Shape;
use crate::objective::{checked_point, unless_failed};
use crate::{Batch, Coordinate, Curvature, Error, Objective, Problem, Real};
use ndarray::Array1;

/// Where the ground below a point leads, and what kind of place that is.
///
/// A zero gradient shows no minimum, and nor does a curvature that is not negative: x³ has both at 0.
/// So descent must also come back after a kick, or the valley that it is left in must not fall.
///
/// ```
/// use gd_core::{Bottom, Shape, scalar};
///
/// let cubic = scalar(|x: f64| x.powi(3), |x| 3.0 * x * x);
/// assert_eq!(Bottom::below(&cubic, [0.0])?.shape, Shape::Saddle);
/// let quartic = scalar(|x: f64| x.powi(4), |x| 4.0 * x.powi(3));
/// assert_eq!(Bottom::below(&quartic, [0.1])?.shape, Shape::Minimum);
/// # Ok::<(), gd_core::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Bottom<F = f64> {
    /// What kind of place it is.
    pub shape: Shape,
    /// Where it is.
    pub point: Array1<F>,
    /// The loss there.
    pub loss: f64,
    /// The curvature there, if the gradient is finite around it.
    pub curvature: Option<Curvature>,
    /// At a saddle, a point nearby from which descent goes on.
    pub way_down: Option<Vec<F>>,
}

impl<F: Real> Bottom<F> {
    /// Descends from `point` by L-BFGS, for at most 2,000 steps, or 500 in more than 12 variables, and
    /// probes the ground there.
    ///
    /// # Errors
    /// If the point has the wrong length, or no finite loss and gradient.
    pub fn below(
        objective: &(impl Objective<F> + ?Sized),
        point: impl IntoIterator<Item: Coordinate<F>>,
    ) -> Result<Self, Error> {
        let point = checked_point(objective, point)?;
        Self::of(Problem::bare(&objective), &point, &point)
    }

    /// The bottom below `point`, for a run that came there from `start`.
    pub(crate) fn of(problem: AnyProblem<'_, F>, start: &[F], point: &[F]) -> Result<Self, Error> {
        let ranges = start.iter().zip(point).map(|(&a, &b)| (a - b).wide().abs()).collect();
        let mut surveyor = Surveyor::thorough(problem, ranges);
        let mut bottom = problem.point_at(point.iter().copied());
        unless_failed(problem.objective, point, bottom.loss)?;
        if !bottom.is_finite() {
            return Err(Error::NotFinite("the loss or the gradient at the point"));
        }
        let (shape, way_down) = match surveyor.settle(&mut bottom, None, |_| false) {
            End::Unbounded => (Shape::Endless, None),
            End::Rest => Ground::new(&surveyor, &bottom, 0.0).shape(),
            End::Goal | End::OutOfSteps => (Shape::Slope, None),
        };
        let curvature = Curvature::of(&problem, &bottom.weights, Batch::All);
        unless_failed(problem.objective, &bottom.weights, bottom.loss)?;
        let way_down = way_down.map(|point| point.weights);
        Ok(Self { shape, point: bottom.weights.into(), loss: bottom.loss, curvature, way_down })
    }
}
