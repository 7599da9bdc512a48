use super::probe::{End, Probe, length};
use crate::linear_algebra::{add_scaled, norm};
use crate::*;
use ndarray::Array1;

/// The most steps of one descent to the bottom.
const STEPS: u64 = 500;
/// The most axes that are walked along.
const AXES: usize = 16;
/// How far from flat ground descent begins again.
const KICK: f64 = 1e-3;

/// Where the ground below a point leads, and what kind of place that is.
///
/// A zero gradient shows no minimum, and nor does a curvature that is not negative: x³ has both at 0.
/// So the loss must also rise in every direction that is tried.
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

/// What kind of place a [`Bottom`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    /// A local minimum, or a valley floor of them.
    Minimum,
    /// Level, but with a way down: a saddle, a maximum or an inflection.
    Saddle,
    /// The loss flattens out and never rises again, as e⁻ˣ does.
    Plateau,
    /// The loss falls without end.
    Endless,
    /// The gradient is not small, yet no step helps: a kink, a pole or the edge of the domain.
    Corner,
    /// The bottom is further than the search goes.
    Slope,
}

impl<F: Real> Bottom<F> {
    /// Descends from `point` by at most 500 steps of L-BFGS, and probes the ground there. That takes
    /// some hundreds of gradients, or thousands on very flat ground, in any dimension.
    ///
    /// # Errors
    /// If the point has the wrong length, or no finite loss and gradient.
    pub fn below(
        objective: &(impl Objective<F> + ?Sized),
        point: impl IntoIterator<Item = F>,
    ) -> Result<Self, Error> {
        Self::of(
            &Problem { objective, settings: &Settings::default() },
            point.into_iter().collect(),
        )
    }

    pub(super) fn of<O: Objective<F> + ?Sized>(
        problem: &Problem<O>,
        point: Vec<F>,
    ) -> Result<Self, Error> {
        let found = descend(problem, point)?;
        let probe = Probe::new(problem, found.point.to_vec());
        let curvature = Curvature::of(problem, &probe.origin.weights, Batch::All);
        let (shape, way_down) = if found.status == Status::Diverged {
            (Shape::Endless, None)
        } else if probe.is_level {
            shape_of_level_ground(&probe, curvature, &found)
        } else {
            let walk = probe.walk(&probe.origin.gradient, -1.0);
            let shape = match walk.end {
                End::Open if walk.steepened => Shape::Endless,
                End::Open => Shape::Plateau,
                _ if found.status == Status::StepLimit && curvature.is_some() => Shape::Slope,
                _ => Shape::Corner,
            };
            (shape, None)
        };
        Ok(Self { shape, point: found.point, loss: found.loss, curvature, way_down })
    }
}

/// L-BFGS, as far as rounding allows. Its first trial is short, so that it stays in this basin.
fn descend<F: Real, O: Objective<F> + ?Sized>(
    problem: &Problem<O>,
    start: Vec<F>,
) -> Result<Outcome<F>, Error> {
    objective::check_point(problem.objective, &start)?;
    let mut point = Point::at(start);
    problem.evaluate(&mut point);
    let rate = Some(1e-6 / length(&point.gradient, &point.weights)).filter(|rate| rate.is_normal());
    let Settings { l1, l2, bounds, .. } = problem.settings.clone();
    let descent = Descent::new(problem.objective, Lbfgs::default());
    let descent = descent.settings(Settings { rate, l1, l2, bounds, ..Settings::default() });
    descent.tolerance(0.0).max_steps(STEPS).minimize(point.weights)
}

fn shape_of_level_ground<F: Real, O: Objective<F> + ?Sized>(
    probe: &Probe<F, O>,
    curvature: Option<Curvature>,
    found: &Outcome<F>,
) -> (Shape, Option<Vec<F>>) {
    let Point { weights, gradient, .. } = &probe.origin;
    let (dimension, travelled) = (weights.len(), (&found.point - &found.start).to_vec());
    let ran_away = norm(&travelled) > 1e6 * (1.0 + norm(&found.start.to_vec()));
    let axis = |i| (0..dimension).map(|j| F::of(f64::from(i == j))).collect();
    let askew = [2, 5].map(|index| probe.askew(index));
    let others =
        askew.iter().chain([gradient, &travelled]).filter(|way| dimension > 1 && norm(way) > 0.0);
    let lines = (0..dimension).step_by(dimension.div_ceil(AXES)).map(axis).chain(others.cloned());

    let doubt = F::epsilon().wide().powf(0.4);
    let bends_down = |curvature: Curvature| curvature.smallest < -doubt * curvature.largest.abs();
    let (mut doubtful, mut is_enclosed) = (None, false);
    // Points from which descent might find a way down that no line follows.
    let mut kicks = Vec::new();
    for line in lines {
        let walks = [1.0, -1.0].map(|sign| probe.walk(&line, sign));
        let ends = walks.each_ref().map(|walk| walk.end);
        // Far enough out on a plateau, the way back looks level too.
        let came_down = ran_away || (line == travelled && length(&line, weights) > 1e-2);
        is_enclosed |= ends != [End::Open; 2];
        if let Some(walk) = walks.iter().find(|walk| walk.steepened) {
            return (Shape::Saddle, walk.lower.clone());
        } else if let Some(walk) = walks.iter().find(|walk| walk.lower.is_some()) {
            doubtful = Some(if walk.end == End::Open { Shape::Plateau } else { Shape::Slope });
        } else if ends.contains(&End::Open) && (ends.contains(&End::Rise) || came_down) {
            doubtful = Some(Shape::Plateau);
        } else if ends == [End::Open; 2] {
            // A level floor may turn into a ridge further on, as that of x²y does.
            for distance in [2.0, -2.0].map(|times| times * norm(weights).clamp(1.0, 1e3)) {
                let mut far = probe.towards(&line, distance).weights;
                if Curvature::of(probe.problem, &far, Batch::All).is_some_and(bends_down) {
                    add_scaled(&mut far, 1e-2, &askew[0]);
                    kicks.push(far);
                }
            }
        }
    }
    // In one dimension the walks have seen everything.
    if dimension > 1 && curvature.is_some_and(|c| c.smallest <= doubt * c.largest) {
        kicks.extend(
            askew.iter().flat_map(|way| [KICK, -KICK].map(|size| probe.towards(way, size).weights)),
        );
    }

    // A negative curvature alone proves nothing: finite differences also give one across a kink.
    let is_bent = curvature.is_some_and(bends_down);
    let leads_down = |kick: &Vec<F>| {
        descend(probe.problem, kick.clone()).is_ok_and(|found| {
            let is_far = length(&(&found.point - &found.start).to_vec(), weights) > 10.0 * KICK;
            let mut end = Point::at(found.point.to_vec());
            probe.problem.evaluate(&mut end);
            found.status == Status::Diverged || ((is_far || is_bent) && probe.height(&end) < 0.0)
        })
    };
    match doubtful {
        Some(shape) if !is_bent => (shape, None),
        _ => match kicks.into_iter().find(leads_down) {
            Some(kick) => (Shape::Saddle, Some(kick)),
            None if is_enclosed => (doubtful.unwrap_or(Shape::Minimum), None),
            None => (Shape::Plateau, None),
        },
    }
}
