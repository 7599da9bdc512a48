//! The default way to the optimum, in rounds. Each round measures the curvature where the last one
//! ended, and descends in the basis that undoes it until it arrives or a new basis would pay.

use crate::basis::{Basis, add_scaled};
use crate::hessian::Curvatures;
use crate::lasso::{self, ProximalNewton};
use crate::rebased::Rebased;
use crate::separation::{Leads, separating_columns};
use crate::task::{LITTLE_WORK, Task, sample};
use crate::whiten::{Cholesky, Flat, resolve};
use crate::{Error, Status};
use gd_core::{AnyMethod, Descent, Method};

/// The most standard weights whose Hessian is formed.
pub(crate) const WHITENED: usize = 4096;
const ROUNDS: usize = 60;
const STEPS: u64 = 5000;
/// A whitened gradient of this times √objective puts the objective within 10⁻¹² of its optimum.
const TOLERANCE: f64 = 1e-6;
/// While no margin has moved by more than this, a Hessian is still a fair guide.
const NEARBY: f64 = 2.0;

pub(crate) struct Solution {
    pub weights: Vec<f64>,
    pub objective: f64,
    pub status: Status,
    /// Columns that depend on each other.
    pub undetermined: Vec<usize>,
    /// Columns that separate the classes.
    pub separating: Vec<usize>,
}

/// What a round descends in.
enum Geometry {
    Scaled(Basis),
    Whitened(Basis),
    /// With the Hessian in that basis.
    Lasso(Basis, Vec<f64>),
}

/// When a round ends.
struct Goal {
    /// The gradient, over √objective, at which it has arrived.
    tolerance: f64,
    /// Whether to go on from there, as far as rounding allows.
    polish: bool,
    /// What a new basis costs, in passes.
    renewal: f64,
}

struct Round {
    arrived: bool,
    stalled: bool,
    /// The first gradient, over √objective.
    first_slope: f64,
    change: Vec<f64>,
    next_step: Vec<f64>,
}

pub(crate) struct Solver<'t, 'a> {
    task: Task<'t, 'a>,
    method: AnyMethod,
    /// For a fit that is only a means to another, the looser tolerance that will do.
    rough: Option<f64>,
    /// How many rows the curvature is measured on.
    sample_size: usize,
    /// Whether to use the whole Hessian, and not just its diagonal.
    whole: bool,
    flat: Flat,
    steps: u64,
    solution: Solution,
}

impl<'t, 'a> Solver<'t, 'a> {
    pub fn new(task: Task<'t, 'a>, method: AnyMethod, weights: Vec<f64>) -> Self {
        let (size, rows) = (task.dimension(), task.count());
        let affordable = (1.5 * task.pass_work()).max(LITTLE_WORK) / task.hessian_work_per_row();
        let sample_size = (affordable as usize).min(20_000 + 400 * size).max(5 * size);
        let solution = Solution {
            weights,
            objective: f64::INFINITY,
            status: Status::StepLimit,
            undetermined: vec![],
            separating: vec![],
        };
        let mut solver = Self {
            task,
            method,
            rough: None,
            sample_size,
            whole: false,
            flat: Flat::default(),
            steps: 0,
            solution,
        };
        // Without a penalty only the Hessian can tell whether the optimum exists and is unique.
        let needed = !task.is_penalised() && rows > size;
        solver.whole = solver.may_use_hessian()
            && (needed || solver.hessian_work() < (5.0 * task.pass_work()).max(2.0 * LITTLE_WORK));
        solver
    }

    /// Stops at `tolerance`, and does not ask what kind of optimum it is near.
    pub fn roughly(self, tolerance: f64) -> Self {
        Self { rough: Some(tolerance), ..self }
    }

    /// Moves the start to a rough fit of an eighth of the rows, if the data is large enough for that to pay.
    pub fn start_from_sample(mut self, rarest_share: f64) -> Result<Self, Error> {
        let (task, rows) = (self.task, self.task.count() / 8);
        let informative = rows as f64 * rarest_share >= 10.0 * task.dimension() as f64;
        if informative
            && task.pass_work() > LITTLE_WORK / 8.0
            && !(task.is_linear() && self.sample_size >= 4 * rows)
        {
            // Coming closer to the sample's optimum than chance has put it to the real one gains nothing.
            let chance = 0.3 * (task.dimension() as f64 / rows as f64).sqrt();
            let rows = sample(task.rows, task.matrix(), rows);
            let mut rough = Solver::new(task.on_sample(&rows), self.method, self.solution.weights)
                .roughly(chance);
            rough.sample_size = rough.sample_size.min(30 * task.dimension() + 1000);
            self.solution.weights = rough.start_from_sample(rarest_share)?.solve()?.weights;
        }
        Ok(self)
    }

    pub fn solve(mut self) -> Result<Solution, Error> {
        let task = self.task;
        let watch_separation = task.may_separate() && self.rough.is_none();
        if watch_separation && !self.whole {
            self.solution.separating = separating_columns(&task);
        }
        for index in 0..if self.rough.is_some() { 8 } else { ROUNDS } {
            let (geometry, rows, curvature_vanished) = self.measure();
            let goal = self.goal(&geometry, rows.is_none(), index);
            let round = self.descend(&geometry, &goal)?;
            if self.rough.is_some() && round.arrived {
                break;
            }
            let watched = task.on_sample(&rows);
            let nearby = task.is_linear()
                || Leads::under(&watched, &round.change).largest_change() <= NEARBY;
            let settled = round.arrived
                && nearby
                && (!watch_separation
                    || Leads::under(&watched, &round.next_step).largest_change() <= 0.01);
            if watch_separation
                && (curvature_vanished || self.is_separable(&watched, &round, settled))
            {
                self.solution.status = Status::Separable;
                break;
            }
            if settled || self.steps >= STEPS {
                self.solution.status = if settled { Status::Converged } else { Status::StepLimit };
                break;
            }
            // Progress was slow though the curvature had hardly changed, so it was measured too coarsely.
            let coarse = !round.arrived && nearby && rows.is_some() && self.whole;
            let upgrade = !round.arrived && !self.whole && self.may_use_hessian();
            if round.stalled && nearby && !coarse && !upgrade {
                self.solution.status = Status::Stalled;
                break;
            }
            self.sample_size = self.sample_size.saturating_mul(if coarse { 4 } else { 1 });
            self.whole |= upgrade;
        }
        if self.solution.status == Status::Separable && self.solution.separating.is_empty() {
            self.solution.separating = separating_columns(&task);
        }
        self.solution.undetermined = self.flat.columns(&task);
        self.flat.shrink(&task, &mut self.solution.weights);
        Ok(self.solution)
    }

    fn may_use_hessian(&self) -> bool {
        self.task.dimension() <= WHITENED
            && (self.task.l1 == 0.0 || matches!(self.method, AnyMethod::Lbfgs(_)))
    }

    fn hessian_work(&self) -> f64 {
        let rows = self.sample_size.min(self.task.count()) as f64;
        rows * self.task.hessian_work_per_row() + (self.task.dimension() as f64).powi(3) / 30.0
    }

    /// The geometry at the present weights; the rows that it was measured on, unless on all; and
    /// whether the model is so sure of some rows that a direction has no curvature left.
    fn measure(&mut self) -> (Geometry, Option<Vec<usize>>, bool) {
        let task = self.task;
        // A sample of sparse rows misses most of the rare columns, whose scale matters most.
        let wanted = if self.whole {
            self.sample_size
        } else if task.is_sparse() {
            usize::MAX
        } else {
            2000
        };
        let rows = sample(task.rows, task.matrix(), wanted);
        let curvatures = Curvatures::at(task.on_sample(&rows), &self.solution.weights);
        if !self.whole {
            return (Geometry::Scaled(Basis::diagonal(&curvatures)), rows, false);
        }
        if task.l1 > 0.0 {
            let (basis, hessian) = lasso::prepare(curvatures.hessian());
            return (Geometry::Lasso(basis, hessian), rows, false);
        }
        let cholesky = Cholesky::new(curvatures.hessian());
        if cholesky.is_resolved() || self.rough.is_some() {
            return (Geometry::Whitened(cholesky.into_basis()), rows, false);
        }
        let (basis, flat) = resolve(&curvatures, cholesky);
        if flat.moves_no_margin(&task) {
            self.flat = flat;
        } else if rows.is_some() {
            // The sample missed something, such as a rare category.
            self.sample_size *= 4;
            return self.measure();
        } else if task.may_separate() {
            return (Geometry::Whitened(basis), rows, true);
        }
        (Geometry::Whitened(basis), rows, false)
    }

    fn goal(&self, geometry: &Geometry, on_all_rows: bool, round: usize) -> Goal {
        let task = &self.task;
        let tolerance = match geometry {
            Geometry::Whitened(_) => TOLERANCE,
            // These gradients say less about the distance left, unless L2 bounds the curvature from below.
            Geometry::Scaled(basis) | Geometry::Lasso(basis, _) => {
                let curvatures = (task.columns.intercept..task.columns.width())
                    .filter_map(|i| Some(task.ridge(i) * basis.scale_of(i)?.powi(2)));
                (2e-9 * curvatures.fold(1.0, f64::min)).sqrt().clamp(TOLERANCE / 100.0, TOLERANCE)
            }
        };
        let renewal = if self.whole || self.may_use_hessian() {
            self.hessian_work() / task.pass_work()
        } else {
            30.0 * 2f64.powi(round as i32)
        };
        let cheap =
            task.pass_work() < LITTLE_WORK / 8.0 || (self.whole && on_all_rows && renewal > 5.0);
        Goal {
            tolerance: self.rough.unwrap_or(tolerance),
            polish: cheap && self.rough.is_none(),
            renewal: renewal + 1.0,
        }
    }

    fn descend(&mut self, geometry: &Geometry, goal: &Goal) -> Result<Round, Error> {
        let (Geometry::Scaled(basis) | Geometry::Whitened(basis) | Geometry::Lasso(basis, _)) =
            geometry;
        let (objective, start) = Rebased::new(self.task, basis, &self.solution.weights, 1.0);
        match geometry {
            Geometry::Lasso(_, hessian) => self.drive(
                &objective,
                ProximalNewton::new(&objective, hessian, self.task.l1),
                start,
                goal,
            ),
            _ => self.drive(&objective, self.method, start, goal),
        }
    }

    fn drive(
        &mut self,
        objective: &Rebased<'_, '_>,
        method: impl Method,
        start: Vec<f64>,
        goal: &Goal,
    ) -> Result<Round, Error> {
        let task = self.task;
        let mut run =
            Descent::new(objective, method).rate(1.0).l1(task.l1).tolerance(0.0).start(start)?;
        let (mut slopes, mut lowest) = (vec![], 0);
        let (arrived, stalled, weights) = loop {
            let weights = objective.weights(run.weights().as_slice().unwrap_or_default());
            let (steps, slope) =
                (slopes.len(), run.gradient_norm() / run.loss().sqrt().max(f64::MIN_POSITIVE));
            task.note_objective(run.loss());
            slopes.push(slope);
            lowest = if slope < slopes[lowest] { steps } else { lowest };

            let tolerance =
                goal.tolerance + self.rounding(&weights) / run.loss().sqrt().max(f64::MIN_POSITIVE);
            let arrived = slope <= tolerance;
            let polished = !goal.polish
                || slope <= if task.is_linear() { 1e-16 } else { 1e-12 }
                || steps >= lowest + 3;
            // The steps still needed at the recent pace, against those that a new basis would cost and take.
            let pace = (slopes[steps / 2] / slopes[lowest]).ln() / (steps - steps / 2) as f64;
            let slow = steps as f64 >= (goal.renewal / 3.0).max(2.0)
                && (slope / if arrived { 1e-12 } else { tolerance }).ln()
                    > pace * (goal.renewal + if arrived { 40.0 } else { 8.0 });
            if (arrived && polished) || slow || self.steps >= STEPS {
                break (arrived, false, weights);
            }
            self.steps += 1;
            if !run.step() {
                break (arrived, true, weights);
            }
        };
        let mut change = weights.clone();
        add_scaled(&mut change, -1.0, &self.solution.weights);
        (self.solution.weights, self.solution.objective) = (weights, run.loss());
        Ok(Round {
            arrived,
            stalled,
            first_slope: slopes[0],
            change,
            next_step: objective.newton_step(),
        })
    }

    /// The gradient that is left at an exact linear fit, from the rounding of the margins alone.
    fn rounding(&self, weights: &[f64]) -> f64 {
        let columns = self.task.columns;
        let offsets = columns
            .offsets()
            .map(|offset| if columns.centred_in_kernel { 0.0 } else { offset.abs() });
        let sizes = std::iter::repeat_n(0.0, columns.intercept)
            .chain(offsets)
            .zip(weights)
            .map(|(offset, w)| (1.0 + offset) * w.abs());
        if self.task.is_linear() { 8.0 * f64::EPSILON * sizes.sum::<f64>() } else { 0.0 }
    }

    fn is_separable(&self, watched: &Task<'_, '_>, round: &Round, settled: bool) -> bool {
        let (task, solution) = (&self.task, &self.solution);
        if !solution.separating.is_empty() && (round.arrived || round.stalled) {
            return true;
        }
        // The sample is asked first, since it is cheaper and usually says no.
        let holds = |change: &[f64], test: &dyn Fn(Leads) -> bool| {
            test(Leads::under(watched, change))
                && (watched.rows == task.rows || test(Leads::under(task, change)))
        };
        // So little of the loss is left in the rows that still move that it makes no difference where they would stop.
        let spent = round.first_slope <= TOLERANCE / 10.0 && self.whole;
        !settled
            && ((solution.objective < 1e-3 && holds(&solution.weights, &|leads| leads.least > 0.0))
                || (solution.objective < 1e-30)
                || (round.arrived
                    && holds(&round.next_step, &|leads| {
                        leads.separate() || (spent && leads.most >= 0.5)
                    }))
                || (round.arrived && holds(&round.change, &|leads| leads.separate())))
    }
}
