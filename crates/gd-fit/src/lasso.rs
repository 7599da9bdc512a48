//! L1 forbids whitening, which would mix the weights that it must set to zero. So the Hessian is used
//! in another way: each step goes to the minimum of the quadratic model plus L1 (Lee, Sun and
//! Saunders, *Proximal Newton-type methods for minimizing composite functions*, 2014).

use crate::basis::{Basis, add_scaled, dot};
use crate::rebased::Rebased;
use crate::whiten::{Cholesky, equilibrate, submatrix};
use gd_core::{Error, Halt, Method, Objective, Point, Problem, Real};

/// The scaling to a unit diagonal, and the whole Hessian in it, from the Hessian's lower triangle.
pub(crate) fn prepare(mut hessian: Vec<f64>) -> (Basis, Vec<f64>) {
    let scale = equilibrate(&mut hessian);
    let size = scale.len();
    for j in 0..size {
        hessian[j * size + j] = 1.0;
        (j + 1..size).for_each(|i| hessian[i * size + j] = hessian[j * size + i]);
    }
    (Basis::Diagonal { scale, means: vec![] }, hessian)
}

pub(crate) struct ProximalNewton<'r> {
    hessian: &'r [f64],
    /// The L1 weight of each coordinate.
    thresholds: Vec<f64>,
    smooth_gradient: &'r std::cell::RefCell<Vec<f64>>,
}

impl<'r> ProximalNewton<'r> {
    pub fn new(objective: &'r Rebased<'_, '_>, hessian: &'r [f64]) -> Self {
        let thresholds = (0..hessian.len().isqrt())
            .map(|i| objective.task.l1 * objective.penalty_factor(i))
            .collect();
        Self { hessian, thresholds, smooth_gradient: &objective.smooth_gradient }
    }
}

impl Method for ProximalNewton<'_> {
    /// The Hessian, corrected by the steps so far.
    type State<F: Real> = Vec<f64>;

    fn start<F: Real>(&self, _dimension: usize) -> Result<Vec<f64>, Error> {
        Ok(self.hessian.to_vec())
    }

    fn fits<F: Real>(&self, hessian: &Vec<f64>, dimension: usize) -> bool {
        hessian.len() == dimension * dimension
    }

    fn step<F: Real, O: Objective<F> + ?Sized>(
        &self,
        hessian: &mut Vec<f64>,
        problem: &Problem<O>,
        point: &mut Point<F>,
        _step: u64,
        _rate: Option<f64>,
    ) -> Result<(), Halt> {
        let gradient = self.smooth_gradient.borrow().clone();
        let from: Vec<f64> = point.weights.iter().map(|w| w.wide()).collect();
        let mut model = Model {
            hessian,
            thresholds: &self.thresholds,
            point: from.clone(),
            gradient: gradient.clone(),
        };
        model.minimize();
        let (to, mut trial) = (model.point, point.clone());
        let steepness =
            |point: &Point<F>| point.gradient.iter().map(|g| g.wide().powi(2)).sum::<f64>();
        for halvings in 0..30 {
            let left = 1.0 - 0.5f64.powi(halvings);
            trial.weights =
                to.iter().zip(&from).map(|(to, from)| F::of(to + left * (from - to))).collect();
            problem.evaluate(&mut trial);
            // Near the optimum the loss no longer resolves a step, but the gradient does.
            let level = (trial.loss - point.loss).abs() <= 1e-12 * point.loss;
            if if level { steepness(&trial) < steepness(point) } else { trial.loss < point.loss } {
                let moved: Vec<f64> =
                    trial.weights.iter().zip(&from).map(|(to, from)| to.wide() - from).collect();
                let mut change = self.smooth_gradient.borrow().clone();
                add_scaled(&mut change, -1.0, &gradient);
                correct(hessian, &moved, &change);
                *point = trial;
                return Ok(());
            } else if level && halvings > 0 {
                break;
            }
        }
        Err(Halt::NoDescent)
    }
}

/// The BFGS update, after which the Hessian times the step `s` is the gradient's change `y`.
fn correct(hessian: &mut [f64], s: &[f64], y: &[f64]) {
    let expected: Vec<f64> = hessian.chunks(s.len()).map(|column| dot(column, s)).collect();
    let (seen, modelled) = (dot(s, y), dot(s, &expected));
    if seen > 0.1 * modelled && modelled > 0.0 {
        for (j, column) in hessian.chunks_mut(s.len()).enumerate() {
            add_scaled(column, y[j] / seen, y);
            add_scaled(column, -expected[j] / modelled, &expected);
        }
    }
}

/// A quadratic plus L1, with a point and the quadratic's gradient there.
struct Model<'m> {
    hessian: &'m [f64],
    thresholds: &'m [f64],
    point: Vec<f64>,
    gradient: Vec<f64>,
}

impl Model<'_> {
    /// Coordinate descent finds which weights are zero. Where correlation then makes it crawl, a solve
    /// for the other weights finishes the job.
    fn minimize(&mut self) {
        let enough = 1e-5 * self.sweep();
        for round in 0..30 {
            // As much time goes to the sweeps as the solves would take.
            let settled = (0..20 + self.point.len() / 2).any(|_| self.sweep() <= enough);
            // Sweeps that crawl can also look settled, so a solve that costs little is always made.
            if settled && (round > 0 || self.point.len() > 200) {
                return;
            }
            (0..10).any(|_| self.solve_for_nonzeros());
        }
    }

    /// Minimises along each coordinate in turn, and returns the largest move.
    fn sweep(&mut self) -> f64 {
        let (size, mut largest) = (self.point.len(), 0.0f64);
        for j in 0..size {
            let curvature = self.hessian[j * size + j];
            let free = self.point[j] - self.gradient[j] / curvature;
            let to = (free.abs() - self.thresholds[j] / curvature).max(0.0).copysign(free);
            largest = largest.max((to - self.point[j]).abs());
            self.place(j, to);
        }
        largest
    }

    /// Heads for the minimum with the present signs. Returns whether it arrived before one changed.
    fn solve_for_nonzeros(&mut self) -> bool {
        let free: Vec<usize> = (0..self.point.len())
            .filter(|&j| self.point[j] != 0.0 || self.thresholds[j] == 0.0)
            .collect();
        let mut step: Vec<f64> = free
            .iter()
            .map(|&j| -self.gradient[j] - self.thresholds[j].copysign(self.point[j]))
            .collect();
        let mut hessian = submatrix(self.hessian, &free);
        // Among dependent columns this sends the step far along the flat direction, until a weight is zero.
        hessian.iter_mut().step_by(free.len() + 1).for_each(|entry| *entry *= 1.0 + 1e-12);
        Cholesky::resolving(hessian, 1e-13).solve(&mut step);
        let to_zero = |j: usize, step: f64| {
            if self.thresholds[j] > 0.0 && self.point[j] * step < 0.0 {
                -self.point[j] / step
            } else {
                f64::INFINITY
            }
        };
        let limits: Vec<f64> = free.iter().zip(&step).map(|(&j, &step)| to_zero(j, step)).collect();
        let length = limits.iter().fold(1.0, |length, limit| limit.min(length));
        for ((j, step), limit) in free.into_iter().zip(step).zip(limits) {
            self.place(j, if limit == length { 0.0 } else { self.point[j] + length * step });
        }
        length == 1.0
    }

    fn place(&mut self, j: usize, to: f64) {
        let (size, moved) = (self.point.len(), to - self.point[j]);
        if moved != 0.0 {
            add_scaled(&mut self.gradient, moved, &self.hessian[j * size..][..size]);
            self.point[j] = to;
        }
    }
}
