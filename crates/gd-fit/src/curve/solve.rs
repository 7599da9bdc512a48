//! Descent with the Gauss–Newton matrix G = JᵀWJ as its preconditioner, and the verdict on its end.
//!
//! ```text
//! θ ← θ − (G + λ·D²)⁻¹·∇L        D holds the largest recent norms of J's columns
//! ```
//! The damping λ shrinks after a step that lowers the loss and grows after one that does not
//! (Levenberg, 1944; Marquardt, 1963; Moré, 1978). No unit of a parameter changes a step.

use super::quadratic::{FLAT, Quadratic};
use super::squares::{Local, Products, Squares};
use crate::Error;
use gd_core::{Descent, Lbfgs, Outcome, Status, differentiable};
use ndarray::{Array1, Array2, ArrayView1, aview1};
use std::sync::atomic::Ordering;

/// The most steps of a descent, on few rows and on many, and the derivatives that it may take in between.
const STEPS: (usize, usize) = (20_000, 500);
const WORK: usize = 100_000_000;
/// The damping at first, the factor by which it grows, and those by which it shrinks after a fair
/// step and after one that kept its promise closely.
const DAMPING: f64 = 1.0;
const GROWTH: f64 = 2.0;
const SHRINKAGE: (f64, f64) = (2.5, 25.0);
/// The share of a column's earlier norm that D keeps at each step. It holds back a parameter whose
/// effect is fading, which would otherwise run away.
const MEMORY: f64 = 0.7;
/// A step that promises a smaller share of the loss is one along a valley.
const CRAWL: f64 = 0.01;
/// The share of the curve's size by which a probe of the curvature moves it.
const PROBE: f64 = 1e-7;
/// The Hessian is positive if, in variables in which G is the identity, it is this near to that.
const NEAR_IDENTITY: f64 = 0.5;
/// The steps that L-BFGS gets to reach a verdict from where Gauss–Newton steps end.
const VERDICT_STEPS: u64 = 200;

pub(super) struct Solver<'s, 'a> {
    pub squares: &'s Squares<'s, 'a>,
    pub bounds: &'s [(f64, f64)],
    /// The loss against the passes made.
    pub course: Vec<(f64, f64)>,
}

/// What the damping holds back.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Pace {
    /// The change that each parameter makes to the curve.
    Free,
    /// The same, but nothing at first, since the minimum is near.
    Near,
    /// The change of each parameter as a share of its size.
    Cautious,
}

pub(super) struct Solution {
    pub local: Local,
    pub status: Status,
    pub cause: Option<gd_core::Trouble>,
}

impl Solver<'_, '_> {
    /// The minimum below `start`, where the loss must be finite. Long steps can send a parameter to where it
    /// has no effect, so if they find no minimum, cautious ones start afresh.
    pub fn solve(&mut self, start: Local) -> Result<Solution, Error> {
        let steps = self.most_steps();
        let end = self.descend(start.clone(), steps, Pace::Free);
        let first = self.judge(end)?;
        if first.status == Status::Converged {
            return Ok(first);
        }
        let course = std::mem::take(&mut self.course);
        let nearer = self.descend(start, steps / 4, Pace::Cautious);
        let end = self.descend(nearer.local, steps / 4, Pace::Free);
        let second = self.judge(end)?;
        if second.local.loss < first.local.loss {
            return Ok(second);
        }
        self.course = course;
        Ok(first)
    }

    /// The minimum that `near` is next to, if there is one.
    pub fn finish(&mut self, near: Local) -> Option<Solution> {
        let end = self.descend(near, self.most_steps(), Pace::Near);
        let found = self.judge(end).ok().filter(|found| found.status == Status::Converged);
        if found.is_none() {
            self.course.clear();
        }
        found
    }

    pub fn most_steps(&self) -> usize {
        (WORK / (self.squares.table.count * self.bounds.len())).clamp(STEPS.1, STEPS.0)
    }

    /// The loss and its derivatives at the nearest parameters within the bounds.
    pub fn at(&self, parameters: Array1<f64>) -> Local {
        self.squares.at(self.clamped(parameters), Products::GaussNewton)
    }

    pub fn clamped(&self, mut parameters: Array1<f64>) -> Array1<f64> {
        parameters
            .iter_mut()
            .zip(self.bounds)
            .for_each(|(w, &(lower, upper))| *w = w.clamp(lower, upper));
        parameters
    }

    /// The parameters that no bound holds back.
    pub fn free(&self, local: &Local) -> Vec<usize> {
        let is_free = |&i: &usize| {
            let (w, g, (lower, upper)) = (local.parameters[i], local.gradient[i], self.bounds[i]);
            !((w == lower && g >= 0.0) || (w == upper && g <= 0.0))
        };
        (0..self.bounds.len()).filter(is_free).collect()
    }

    /// Takes steps until the point has settled, rounding stops them, or `steps` have been tried.
    pub fn descend(&mut self, local: Local, steps: usize, pace: Pace) -> Quadratic {
        let (mut damping, mut growth) = (if pace == Pace::Near { FLAT } else { DAMPING }, GROWTH);
        let mut here = self.quadratic(local, None, pace);
        self.note(&here.local);
        for _ in 0..steps {
            let (parameters, promised) = here.step(damping);
            if here.is_still(&parameters) && here.is_settled() {
                break;
            }
            let parameters = self.clamped(parameters);
            let mut pairs = parameters.iter().zip(&here.local.parameters);
            if pairs.all(|(to, from)| (to - from).abs() <= 4.0 * f64::EPSILON * from.abs()) {
                break;
            }
            let mut trial = self.at(parameters);
            // Near the optimum the loss no longer resolves a step, but the Newton decrement does.
            let loss = here.local.loss;
            let is_level = (trial.loss - loss).abs().max(promised) <= here.local.resolution();
            // A step along a bending valley ends on its wall, from where a second one finds the floor.
            if !is_level && promised < CRAWL * loss && trial.loss >= loss && trial.is_finite() {
                trial = self.at(self.quadratic(trial, Some(&here), pace).step(damping).0);
            }
            let gain = if is_level { 1.0 } else { (loss - trial.loss) / promised };
            let is_better = match is_level {
                true => here.decrement(&trial) < here.decrement(&here.local) / 2.0,
                false => gain > 0.0,
            };
            if is_better && trial.is_finite() {
                let shrinkage = if (gain - 1.0).abs() < 0.1 {
                    SHRINKAGE.1
                } else if gain > 0.25 {
                    SHRINKAGE.0
                } else {
                    1.0
                };
                (damping, growth) = ((damping / shrinkage).max(f64::MIN_POSITIVE), GROWTH);
                here = self.quadratic(trial, Some(&here), pace);
                self.note(&here.local);
            } else if is_level || damping.is_infinite() {
                break;
            } else {
                // Damping far below the smallest eigenvalue would not shorten the step.
                let flattest = here.values.fold(1.0, |least: f64, &value| least.min(value));
                (damping, growth) =
                    (growth * damping.max(flattest / 8.0).max(FLAT * FLAT), 2.0 * growth);
            }
        }
        here
    }

    fn quadratic(&self, local: Local, earlier: Option<&Quadratic>, pace: Pace) -> Quadratic {
        let mut norms = local.norms();
        if let Some(earlier) = earlier {
            norms.zip_mut_with(&earlier.scales, |norm, earlier| *norm = norm.max(MEMORY * earlier));
        }
        if pace == Pace::Cautious {
            let largest = (&norms * &local.parameters)
                .fold(0.0, |largest: f64, size| largest.max(size.abs()));
            norms.zip_mut_with(&local.parameters, |norm, w| {
                *norm = if w.is_normal() { largest / w.abs() } else { *norm }
            });
        }
        let free = self.free(&local);
        Quadratic::new(local, &free, norms)
    }

    fn note(&mut self, local: &Local) {
        self.course.push((self.squares.passes.load(Ordering::Relaxed) as f64, local.loss));
    }

    /// Works in variables v in which G is the identity. A settled point is a minimum if the Hessian is near
    /// that too. Any other is handed to L-BFGS for its verdict.
    fn judge(&self, end: Quadratic) -> Result<Solution, Error> {
        if end.is_settled() && self.is_hessian_near_identity(&end.local, &end.basis()) {
            return Ok(Solution { local: end.local, status: Status::Converged, cause: None });
        }
        let model = self.quadratic(end.local, None, Pace::Free);
        let (basis, is_curved, local) = (model.basis(), model.is_curved(), model.local);
        let found = if is_curved {
            // The verdict tells rounding by the variables' size, so they start as large as the curve.
            let origin = Array1::from_elem(basis.ncols(), local.size);
            let parameters = |v: ArrayView1<'_, f64>| {
                self.clamped(&local.parameters + basis.dot(&(&v - &origin)))
            };
            let mut found =
                self.lbfgs(origin.view(), &[], parameters, |gradient| gradient.dot(&basis))?;
            found.point = parameters(found.point.view());
            found
        } else {
            self.lbfgs(local.parameters.view(), self.bounds, |w| w.to_owned(), |gradient| gradient)?
        };
        let local = if found.point == local.parameters { local } else { self.at(found.point) };
        Ok(Solution { local, status: found.status, cause: found.cause })
    }

    /// Each of its columns is a difference of gradients, and the Frobenius norm bounds its eigenvalues.
    fn is_hessian_near_identity(&self, local: &Local, basis: &Array2<f64>) -> bool {
        let (length, mut excess) = (PROBE * local.size, 0.0);
        basis.columns().into_iter().enumerate().all(|(k, direction)| {
            let probe = self.clamped(&local.parameters + &direction * length);
            let gradient = self.squares.at(probe, Products::Unwanted).gradient;
            let mut column = (gradient - &local.gradient).dot(basis) / length;
            column[k] -= 1.0;
            excess += column.dot(&column);
            excess.sqrt() <= NEAR_IDENTITY
        })
    }

    /// L-BFGS in variables that map to the `parameters`, and to which `pull_back` takes a gradient.
    fn lbfgs(
        &self,
        start: ArrayView1<'_, f64>,
        bounds: &[(f64, f64)],
        parameters: impl Fn(ArrayView1<'_, f64>) -> Array1<f64>,
        pull_back: impl Fn(Array1<f64>) -> Array1<f64>,
    ) -> Result<Outcome, Error> {
        let objective: &dyn gd_core::Objective = &differentiable(|v, gradient| {
            let local = self.squares.at(parameters(aview1(v)), Products::Unwanted);
            gradient.iter_mut().zip(pull_back(local.gradient)).for_each(|(g, part)| *g = part);
            local.loss
        });
        let descent = Descent::new(objective, Lbfgs::default()).max_steps(VERDICT_STEPS);
        Ok(descent.bounds(bounds.iter().copied()).minimize(start)?)
    }
}
