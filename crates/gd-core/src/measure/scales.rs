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
/// The share of a variable's size that the first probe covers.
const FIRST: f64 = 1e-3;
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
            Probe::new(self, problem, point, (&smooth, &origin)).scales(None)
        } else {
            Probe::new(self, problem, point, (problem, point)).scales(None)
        }
    }

    /// The scales over the steps that are worth `loss`. Those steps are the scales times √`loss`.
    pub fn scales_worth<F: Real, O: Objective<F> + ?Sized>(
        self,
        problem: &Problem<O>,
        point: &Point<F>,
        loss: f64,
    ) -> Vec<f64> {
        Probe::new(self, problem, point, (problem, point)).scales(Some(loss))
    }
}

impl Axis {
    fn is_quadratic(&self) -> bool {
        is_within(self.curvature / self.earlier_curvature, 1.25)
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

struct Probe<'a, F, O: ?Sized> {
    probing: Probing,
    problem: &'a Problem<'a, O>,
    point: &'a Point<F>,
    /// What is probed, and `point` as that sees it.
    probed: &'a Problem<'a, O>,
    origin: &'a Point<F>,
    /// The size that stands for every variable's, if one does.
    common_size: Option<f64>,
    axes: Vec<Axis>,
    moved: Point<F>,
    /// The probes made so far.
    count: usize,
}

impl<'a, F: Real, O: Objective<F> + ?Sized> Probe<'a, F, O> {
    fn new(
        probing: Probing,
        problem: &'a Problem<O>,
        point: &'a Point<F>,
        (probed, origin): (&'a Problem<O>, &'a Point<F>),
    ) -> Self {
        // Most problems of many variables have one unit for all, and sizes that are a matter of chance.
        let sizes = point.weights.iter().map(|w| w.wide().abs());
        let common_size = (probing == Probing::Jointly).then(|| median(sizes.collect()));
        let mut probe = Self {
            probing,
            problem,
            point,
            probed,
            origin,
            common_size,
            axes: vec![],
            moved: origin.clone(),
            count: 0,
        };
        let axis = |i| Axis {
            step: probe.first_step(i),
            curvature: 0.0,
            earlier_curvature: 0.0,
            stride: 1.0,
            is_settled: problem.is_fixed(i),
        };
        probe.axes = (0..point.weights.len()).map(axis).collect();
        probe
    }

    /// The scales over steps of the given worth, or else of the natural one.
    fn scales(mut self, given_worth: Option<f64>) -> Vec<f64> {
        let (mut worth, mut is_rough, mut open) = (1.0, self.probing == Probing::Jointly, vec![]);
        for round in 0..ROUNDS {
            self.round(round, &mut open);
            worth = given_worth.unwrap_or_else(|| self.natural_worth());
            if !self.adjust(worth, round > 0, is_rough) {
                continue;
            }
            // If the units differ widely, steps that were far too long have swamped the gradients of
            // their neighbours, so all are probed once more.
            if !std::mem::take(&mut is_rough)
                || typical(self.axes.iter().map(|axis| axis.step)).is_some()
            {
                break;
            }
            for (i, axis) in self.axes.iter_mut().enumerate() {
                (axis.is_settled, axis.stride) = (self.problem.is_fixed(i), 1.0);
            }
        }
        let mut scales = Vec::from_iter((0..self.axes.len()).map(|i| self.scale(i, worth)));
        if self.probing == Probing::Jointly
            && let Some(typical) = typical(scales.iter().copied())
        {
            for (scale, axis) in scales.iter_mut().zip(&self.axes) {
                // A search keeps the caller's units where they will do. A kick gains from every exact scale.
                let is_kept = given_worth.is_some() && axis.is_quadratic();
                *scale =
                    if is_within(*scale / typical, NOISE) && !is_kept { typical } else { *scale };
            }
        }
        scales
    }

    /// Moves each step towards the one that has this `worth`. Returns whether all have settled.
    fn adjust(&mut self, worth: f64, may_settle: bool, is_rough: bool) -> bool {
        for i in 0..self.axes.len() {
            let (wanted, first) = (self.wanted_step(i, worth), self.first_step(i));
            let axis = &mut self.axes[i];
            let leeway = if axis.is_quadratic() || is_rough { CLOSE * CLOSE } else { CLOSE };
            let has_no_effect = wanted.is_infinite() && axis.step >= FURTHEST * first;
            axis.is_settled = self.problem.is_fixed(i)
                || has_no_effect
                || (may_settle && is_within(wanted / axis.step, leeway));
            if !axis.is_settled {
                axis.approach(wanted.min(FURTHEST * axis.step.max(first)));
            }
        }
        self.axes.iter().all(|axis| axis.is_settled)
    }

    /// A step that is far from those probed is not trusted. A variable with no effect goes by its size.
    fn scale(&self, i: usize, worth: f64) -> f64 {
        let (wanted, probed, first) =
            (self.wanted_step(i, worth), self.axes[i].step, self.first_step(i));
        let step = if wanted.is_finite() { wanted.min(CLOSE * CLOSE * probed) } else { first };
        let step = step.max(probed.min(first) / (CLOSE * CLOSE)).max(self.shortest_step(i));
        (step / worth.sqrt()).clamp(f64::MIN_POSITIVE, f64::MAX)
    }

    /// The step that is worth this much loss. Along a straight line the derivative limits it.
    fn wanted_step(&self, i: usize, worth: f64) -> f64 {
        let (curvature, derivative) = (self.axes[i].curvature, self.point.gradient[i].wide().abs());
        (worth.sqrt() / curvature.sqrt())
            .min(worth / (REACH * derivative))
            .max(self.shortest_step(i))
    }

    fn first_step(&self, i: usize) -> f64 {
        let size = self.common_size.unwrap_or_else(|| self.point.weights[i].wide().abs());
        self.shortest_step(i).max(FIRST * if size > 0.0 { size } else { 1.0 })
    }

    /// A shorter step would lose its length to rounding.
    fn shortest_step(&self, i: usize) -> f64 {
        256.0 * F::epsilon().wide() * self.point.weights[i].wide().abs()
    }

    /// The loss that a step should be worth: a share of the best Newton step along an axis, gᵢ²/cᵢ,
    /// within what the sizes of loss and weights suggest and what rounding resolves.
    fn natural_worth(&self) -> f64 {
        let Point { weights, gradient, loss } = self.point;
        let (mut newton, mut most, mut least) =
            (0f64, loss.abs(), F::epsilon().wide() * loss.abs());
        for (i, axis) in self.axes.iter().enumerate() {
            let (w, g) = (weights[i].wide(), gradient[i].wide());
            newton = newton.max(g * (g / axis.curvature));
            most = most.max((g * w).abs());
            if axis.curvature.is_finite() {
                least = least.max(axis.curvature * self.shortest_step(i) * self.shortest_step(i));
            }
        }
        let most = if most > 0.0 { 2.0 * most } else { norm(gradient) };
        (REACH * newton.min(most)).max(least).clamp(f64::MIN_POSITIVE, f64::MAX)
    }

    /// Measures the curvature of each axis that is not settled, and lists those in `open`. The first
    /// two rounds look to one side each, which is enough for a quadratic.
    fn round(&mut self, round: usize, open: &mut Vec<usize>) {
        open.clear();
        for (i, axis) in self.axes.iter_mut().enumerate().filter(|(_, axis)| !axis.is_settled) {
            axis.earlier_curvature = std::mem::replace(&mut axis.curvature, f64::NAN);
            open.push(i);
        }
        let sides: &[f64] = [&[1.0][..], &[-1.0], &[1.0, -1.0]][round.min(2)];
        for group in open.chunks(if self.probing == Probing::ByAxis { 1 } else { self.axes.len() })
        {
            sides.iter().for_each(|&side| self.side(group, side, round / 2));
        }
        for axis in self.axes.iter_mut().filter(|axis| axis.curvature.is_nan()) {
            axis.curvature = f64::INFINITY;
        }
    }

    fn side(&mut self, group: &[usize], side: f64, signs: usize) {
        let Self { problem, probed, origin, moved, axes, count, .. } = self;
        *count += 1;
        for &i in group {
            let share = match group.len() {
                1 => side,
                _ => side * irregular(i, *count).abs().copysign(irregular(i, signs)),
            };
            let (w, step) = (origin.weights[i], F::of(share * axes[i].step));
            moved.weights[i] = problem.clamp(i, problem.inwards(i, w, step));
        }
        probed.evaluate(moved);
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
