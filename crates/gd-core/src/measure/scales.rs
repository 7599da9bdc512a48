//! A scale for each variable, so that nothing depends on the variables' units.
//!
//! The scale of variable i is 1/√cᵢ, where cᵢ is the curvature along its axis. It is measured as a
//! secant, over the step hᵢ that makes cᵢ·hᵢ² the same amount of loss for every variable. That also
//! gives a scale where the second derivative is zero or infinite, as for x⁴ and |x| at 0.

use crate::linear_algebra::{irregular, norm};
use crate::{Objective, Point, Problem, Real};

/// Up to this many variables, axes are always probed one at a time.
const FEW: usize = 12;
/// The share of a Newton step's worth that a probe covers: a quarter of its length.
const REACH: f64 = 1.0 / 16.0;
/// The most rounds of probes.
const ROUNDS: usize = 24;
/// A step within this factor of the one wanted will do.
const CLOSE: f64 = 3.0;
/// The first limit on the factor by which a step changes.
const STRIDE: f64 = 1e4;
/// A variable with no effect over this multiple of its size is taken to have none.
const FURTHEST: f64 = 1e20;
/// Scales from joint probes are noisy, so those within this factor of the median count as equal,
/// if they are this share of all.
const NOISE: f64 = 30.0;
const MAJORITY: f64 = 0.8;

/// How the axes are probed.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Probing {
    /// One at a time, at two or more gradients a variable.
    ByAxis,
    /// All at once, with irregular signs, at a few gradients in all, or some dozens if the units differ widely.
    Jointly,
}

/// The search for one variable's step.
#[derive(Clone, Copy)]
struct Axis {
    step: f64,
    /// |Δg/Δw| over the step; infinite if that left the domain.
    curvature: f64,
    earlier_curvature: f64,
    /// The factor by which the step last changed.
    stride: f64,
    is_settled: bool,
}

impl Probing {
    /// The best that a run can afford after `steps` steps.
    pub fn affordable(dimension: usize, steps: u64) -> Self {
        if dimension <= FEW.max(steps as usize / 8) { Self::ByAxis } else { Self::Jointly }
    }

    /// The scales to search in from `point`.
    pub fn search_scales<F: Real, O: Objective<F> + ?Sized>(
        self,
        problem: &Problem<O>,
        point: &Point<F>,
    ) -> Vec<f64> {
        if problem.has_corners() {
            // A corner says nothing about the ground beyond it.
            let (smooth, mut origin) =
                (Problem { l1: 0.0, bounds: &[], ..*problem }, point.clone());
            smooth.evaluate(&mut origin);
            self.measure(problem, point, (&smooth, &origin), None)
        } else {
            self.measure(problem, point, (problem, point), None)
        }
    }

    /// The scales over the steps that are worth `loss`. Those steps are the scales times √`loss`.
    pub fn scales_worth<F: Real, O: Objective<F> + ?Sized>(
        self,
        problem: &Problem<O>,
        point: &Point<F>,
        loss: f64,
    ) -> Vec<f64> {
        self.measure(problem, point, (problem, point), Some(loss))
    }

    /// Probes `probed` around `origin`, which is `point` as that sees it.
    fn measure<F: Real, O: Objective<F> + ?Sized>(
        self,
        problem: &Problem<O>,
        point: &Point<F>,
        (probed, origin): (&Problem<O>, &Point<F>),
        given_worth: Option<f64>,
    ) -> Vec<f64> {
        let size = |i: usize| point.weights[i].wide().abs();
        let derivative = |i: usize| point.gradient[i].wide().abs();
        // A shorter step would lose its length to rounding.
        let shortest = |i| 256.0 * F::epsilon().wide() * size(i);
        let dimension = point.weights.len();
        // Most problems of many variables have one unit for all, and sizes that are a matter of chance.
        let common = (self == Self::Jointly).then(|| median((0..dimension).map(size).collect()));
        let first = |i| {
            let size = common.unwrap_or_else(|| size(i));
            shortest(i).max(1e-3 * if size > 0.0 { size } else { 1.0 })
        };
        let axis = |i| Axis {
            step: first(i),
            curvature: 0.0,
            earlier_curvature: 0.0,
            stride: 1.0,
            is_settled: problem.is_fixed(i),
        };
        let mut axes: Vec<_> = (0..dimension).map(axis).collect();
        let mut probe =
            Probe { problem, probed, origin, moved: origin.clone(), open: vec![], count: 0 };
        let mut worth = 1.0;

        let mut is_rough = self == Self::Jointly;
        for round in 0..ROUNDS {
            probe.round(self, round, &mut axes);
            worth = given_worth.unwrap_or_else(|| natural_worth(point, &axes, shortest));
            for (i, axis) in axes.iter_mut().enumerate() {
                let wanted = axis.step_worth(worth, derivative(i)).max(shortest(i));
                let leeway = if axis.is_quadratic() || is_rough { CLOSE * CLOSE } else { CLOSE };
                let has_no_effect = wanted.is_infinite() && axis.step >= FURTHEST * first(i);
                axis.is_settled = problem.is_fixed(i)
                    || has_no_effect
                    || (round > 0 && is_within(wanted / axis.step, leeway));
                if !axis.is_settled {
                    axis.approach(wanted.min(FURTHEST * axis.step.max(first(i))));
                }
            }
            if axes.iter().all(|axis| axis.is_settled) {
                // While some steps were far too long, they swamped the gradients of their neighbours.
                if !(std::mem::take(&mut is_rough)
                    && typical(axes.iter().map(|axis| axis.step)).is_none())
                {
                    break;
                }
                axes.iter_mut().enumerate().for_each(|(i, axis)| {
                    (axis.is_settled, axis.stride) = (problem.is_fixed(i), 1.0)
                });
            }
        }
        let scale = |(i, axis): (usize, &Axis)| {
            let step = axis.step_worth(worth, derivative(i));
            let step =
                if step.is_finite() { step.min(CLOSE * CLOSE * axis.step) } else { first(i) };
            step.max(axis.step.min(first(i)) / (CLOSE * CLOSE)).max(shortest(i)) / worth.sqrt()
        };
        let scales = axes.iter().enumerate().map(scale);
        let mut scales: Vec<_> =
            scales.map(|scale| scale.clamp(f64::MIN_POSITIVE, f64::MAX)).collect();
        if let Some(typical) =
            (self == Self::Jointly).then(|| typical(scales.iter().copied())).flatten()
        {
            for (scale, axis) in scales.iter_mut().zip(&axes) {
                // A search keeps the caller's units where they will do. A kick gains from every exact scale.
                let is_kept = given_worth.is_some() && axis.is_quadratic();
                *scale =
                    if is_within(*scale / typical, NOISE) && !is_kept { typical } else { *scale };
            }
        }
        scales
    }
}

impl Axis {
    fn is_quadratic(&self) -> bool {
        is_within(self.curvature / self.earlier_curvature, 1.25)
    }

    /// The step that is worth this much loss. Along a straight line the derivative limits it.
    fn step_worth(&self, loss: f64, derivative: f64) -> f64 {
        (loss.sqrt() / self.curvature.sqrt()).min(loss / (REACH * derivative))
    }

    /// Moves the step towards `wanted`. On a log scale, turning back halves the stride.
    fn approach(&mut self, wanted: f64) {
        let (ratio, last) = (wanted / self.step, self.stride.max(self.stride.recip()));
        let turns_back = (ratio > 1.0) != (self.stride > 1.0);
        let limit =
            if last == 1.0 { STRIDE } else { last.sqrt() * if turns_back { 1.0 } else { last } };
        self.stride = ratio.max(limit.recip()).min(limit);
        self.step = (self.step * self.stride).clamp(f64::MIN_POSITIVE, f64::MAX);
    }
}

/// The loss that a step should be worth: a share of the best Newton step along an axis, gᵢ²/cᵢ, within
/// what the sizes of loss and weights suggest and what rounding resolves.
fn natural_worth<F: Real>(point: &Point<F>, axes: &[Axis], shortest: impl Fn(usize) -> f64) -> f64 {
    let (mut newton, mut most, mut least) = (0f64, point.loss.abs(), 0f64);
    for (i, axis) in axes.iter().enumerate() {
        let (w, g) = (point.weights[i].wide(), point.gradient[i].wide());
        newton = newton.max(g * (g / axis.curvature));
        most = most.max((g * w).abs());
        if axis.curvature.is_finite() {
            least = least.max(axis.curvature * shortest(i) * shortest(i));
        }
    }
    let most = if most > 0.0 { 2.0 * most } else { norm(&point.gradient) };
    let least = least.max(F::epsilon().wide() * point.loss.abs()).max(f64::MIN_POSITIVE);
    (REACH * newton.min(most)).max(least).min(f64::MAX)
}

struct Probe<'a, F, O: ?Sized> {
    /// For its bounds.
    problem: &'a Problem<'a, O>,
    probed: &'a Problem<'a, O>,
    origin: &'a Point<F>,
    moved: Point<F>,
    /// The axes that are being probed, and the probes made so far.
    open: Vec<usize>,
    count: usize,
}

impl<F: Real, O: Objective<F> + ?Sized> Probe<'_, F, O> {
    /// Measures the curvature of each axis that is not settled.
    /// The first two rounds look to one side each, which is enough for a quadratic.
    fn round(&mut self, probing: Probing, round: usize, axes: &mut [Axis]) {
        let mut open = std::mem::take(&mut self.open);
        open.clear();
        for (i, axis) in axes.iter_mut().enumerate().filter(|(_, axis)| !axis.is_settled) {
            axis.earlier_curvature = std::mem::replace(&mut axis.curvature, f64::NAN);
            open.push(i);
        }
        let sides: &[f64] = [&[1.0][..], &[-1.0], &[1.0, -1.0]][round.min(2)];
        for group in open.chunks(if probing == Probing::ByAxis { 1 } else { axes.len() }) {
            sides.iter().for_each(|&side| self.side(group, side, round / 2, axes));
        }
        for axis in axes.iter_mut().filter(|axis| axis.curvature.is_nan()) {
            axis.curvature = f64::INFINITY;
        }
        self.open = open;
    }

    fn side(&mut self, group: &[usize], side: f64, signs: usize, axes: &mut [Axis]) {
        let Self { problem, origin, moved, .. } = self;
        self.count += 1;
        for &i in group {
            let share = match group.len() {
                1 => side,
                _ => side * irregular(i, self.count).abs().copysign(irregular(i, signs)),
            };
            let (w, step) = (origin.weights[i], F::of(share * axes[i].step));
            let to = problem.clamp(i, w + step);
            moved.weights[i] = if to == w { problem.clamp(i, w - step) } else { to };
        }
        self.probed.evaluate(moved);
        for &i in group {
            let change = (moved.gradient[i] - origin.gradient[i]).wide();
            let curvature = (change / (moved.weights[i] - origin.weights[i]).wide()).abs();
            if moved.loss.is_finite() && curvature.is_finite() {
                axes[i].curvature = axes[i].curvature.max(curvature);
            }
            moved.weights[i] = origin.weights[i];
        }
    }
}

/// The median of some scales or steps, if most differ from it by no more than their noise.
fn typical(sizes: impl Iterator<Item = f64> + Clone) -> Option<f64> {
    let median = median(sizes.clone().collect());
    let alike = sizes.clone().filter(|size| is_within(size / median, NOISE)).count();
    (alike as f64 >= MAJORITY * sizes.count() as f64).then_some(median)
}

fn is_within(ratio: f64, factor: f64) -> bool {
    (factor.recip()..=factor).contains(&ratio)
}

fn median(mut values: Vec<f64>) -> f64 {
    let middle = values.len() / 2;
    *values.select_nth_unstable_by(middle, f64::total_cmp).1
}
