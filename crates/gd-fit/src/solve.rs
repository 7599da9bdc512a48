//! The default way to the optimum, in rounds. Each round measures the curvature where the last one
//! ended, and descends in the basis that undoes it.

use crate::basis::Basis;
use crate::hessian::Curvatures;
use crate::round::{Geometry, Goal, Round};
use crate::separation::{Culprits, SEPARATED, moves_by, separates_all, separates_some};
use crate::task::{LITTLE_WORK, Task, sample};
use crate::whiten::{Cholesky, Flat, resolve};
use crate::{Error, Status, lasso, working_set};
use gd_core::AnyMethod;

/// The most standard weights whose Hessian is formed.
const WHITENED: usize = 4096;
const ROUNDS: usize = 60;
const STEPS: usize = 5000;
/// A whitened slope of this puts the objective within a relative 10⁻⁹ of its optimum.
const TOLERANCE: f64 = 3e-5;
/// While no margin has moved by more than this, a Hessian is still a fair guide.
const NEARBY: f64 = 2.0;

pub(crate) struct Solution {
    pub weights: Vec<f64>,
    pub objective: f64,
    pub status: Status,
    /// Columns that depend on each other.
    pub undetermined: Vec<usize>,
    pub culprits: Culprits,
}

impl Solution {
    pub fn new(objective: f64, weights: Vec<f64>, status: Status) -> Self {
        Self { weights, objective, status, undetermined: vec![], culprits: Culprits::Unknown }
    }
}

pub(crate) struct Solver<'t, 'a> {
    task: Task<'t, 'a>,
    method: AnyMethod,
    /// For a fit that is only a means to another, the looser tolerance that will do.
    rough: Option<f64>,
    /// How many rows the Hessian is measured on.
    sample_size: usize,
    /// Whether to use the whole Hessian, and not just its diagonal.
    whole: bool,
    /// Whether a round arrived while rows were still on the move, as they are under separation.
    suspicious: bool,
    /// Whether the model is so sure of some rows that a direction has no curvature left.
    vanished: bool,
    flat: Flat,
    steps: usize,
    solution: Solution,
}

impl<'t, 'a> Solver<'t, 'a> {
    pub fn new(task: Task<'t, 'a>, method: AnyMethod, start: Vec<f64>) -> Self {
        let size = task.dimension();
        let affordable = (1.5 * task.pass_work()).max(LITTLE_WORK) / task.hessian_work_per_row();
        let mut solver = Self {
            task,
            method,
            rough: None,
            sample_size: (affordable as usize).min(20_000 + 400 * size).max(5 * size),
            whole: false,
            suspicious: false,
            vanished: false,
            flat: Flat::default(),
            steps: 0,
            solution: Solution::new(f64::INFINITY, start, Status::StepLimit),
        };
        // Without a penalty only the Hessian can tell whether the optimum exists and is unique.
        let needed = !task.is_penalised() && task.count() > size;
        let cheap = solver.hessian_work() < (5.0 * task.pass_work()).max(2.0 * LITTLE_WORK);
        solver.whole = solver.may_use_hessian() && (needed || cheap);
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
        let one_step_away = task.is_linear() && self.sample_size >= 4 * rows;
        if informative && task.pass_work() > LITTLE_WORK / 8.0 && !one_step_away {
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

    pub fn solve(self) -> Result<Solution, Error> {
        let (task, method, rough) = (self.task, self.method, self.rough);
        if self.whole || task.l1 == 0.0 || task.is_sparse() || task.dimension() < task.count() {
            return self.in_rounds();
        }
        working_set::solve(task, self.solution.weights, |task, start, is_last| {
            let solver = Solver::new(task, method, start);
            let rough = if is_last { rough } else { Some(1e-3) };
            Solver { rough, whole: solver.may_use_hessian(), ..solver }.in_rounds()
        })
    }

    fn in_rounds(mut self) -> Result<Solution, Error> {
        let task = self.task;
        if !self.whole {
            self.suspect_separation();
        }
        for index in 0..if self.rough.is_some() { 8 } else { ROUNDS } {
            let (geometry, rows) = self.measure();
            let round = self.goal(&geometry, index).pursue(
                task,
                &geometry,
                self.method,
                &self.solution.weights,
            )?;
            self.steps += round.steps;
            let status = self.judge(&round, task.on_sample(&rows));
            (self.solution.weights, self.solution.objective) = (round.weights, round.objective);
            if let Some(status) = status {
                self.solution.status = status;
                break;
            }
        }
        self.solution.undetermined = self.flat.columns(&task);
        self.flat.shrink(&task, &mut self.solution.weights);
        Ok(self.solution)
    }

    /// The verdict after a round whose curvature was measured on `watched`. If there is none yet, it
    /// prepares for the next round.
    fn judge(&mut self, round: &Round, watched: Task<'_, '_>) -> Option<Status> {
        if round.arrived && (self.rough.is_some() || (round.proven && !self.is_cheap())) {
            return Some(Status::Converged);
        }
        let moves = |change, limit| moves_by(&watched, &round.weights, change, limit);
        let nearby = watched.is_linear() || !moves(&round.change, NEARBY);
        // Along a separating direction gradient and curvature vanish together, so Newton's step stays long.
        let restless = round.arrived
            && self.watches_separation()
            && (!nearby || moves(&round.next_step, 0.01));
        if restless && (nearby || round.first_slope < 1e-3) {
            self.suspect_separation();
        }
        if self.watches_separation() && self.is_separable(round, &watched, restless) {
            return Some(Status::Separable);
        }
        // Progress was slow though the curvature had hardly changed, so it was measured too coarsely.
        let coarse = !round.arrived && nearby && self.whole && watched.rows != self.task.rows;
        let upgrade = !round.arrived && !self.whole && self.may_use_hessian();
        self.sample_size = self.sample_size.saturating_mul(if coarse { 4 } else { 1 });
        self.whole |= upgrade;
        if round.arrived && nearby && !restless {
            Some(Status::Converged)
        } else if round.stalled && nearby && !coarse && !upgrade {
            Some(Status::Stalled)
        } else {
            (self.steps >= STEPS).then_some(Status::StepLimit)
        }
    }

    fn watches_separation(&self) -> bool {
        self.task.may_separate() && self.rough.is_none()
    }

    fn suspect_separation(&mut self) {
        if self.watches_separation() && !std::mem::replace(&mut self.suspicious, true) {
            self.solution.culprits = Culprits::find(&self.task);
        }
    }

    fn is_separable(&mut self, round: &Round, watched: &Task<'_, '_>, restless: bool) -> bool {
        let task = self.task;
        let wholly = round.objective < SEPARATED && separates_all(&task, &round.weights);
        // So little of the loss is left in the rows that still move that it makes no difference where they
        // would stop. Until then, a far outlier on its own side looks just like a separation.
        let spent = restless && round.first_slope <= 1e-6;
        let direction = if spent && separates_some(&task, &round.change) {
            Some(&round.change)
        } else {
            Some(&round.next_step)
                .filter(|step| spent && moves_by(watched, &round.weights, step, 0.5))
        };
        if wholly || direction.is_some() || self.vanished {
            self.suspect_separation();
            if let Some(direction) = direction.filter(|_| !self.solution.culprits.are_known()) {
                self.solution.culprits = Culprits::along(&task, direction);
            }
            return true;
        }
        self.solution.culprits.are_known() && (round.arrived || round.stalled)
    }

    /// Whether the passes that polishing takes cost little: a few with a Hessian, dozens without.
    fn is_cheap(&self) -> bool {
        self.task.pass_work() < LITTLE_WORK / if self.whole { 8.0 } else { 50.0 }
    }

    fn may_use_hessian(&self) -> bool {
        // With hundreds of classes even a small Hessian can cost more than it could ever save.
        let affordable = self.whole
            || self.hessian_work() < (500.0 * self.task.pass_work()).max(100.0 * LITTLE_WORK);
        affordable
            && self.task.dimension() <= WHITENED
            && (self.task.l1 == 0.0 || matches!(self.method, AnyMethod::Lbfgs(_)))
    }

    fn hessian_work(&self) -> f64 {
        let rows = self.sample_size.min(self.task.count()) as f64;
        rows * self.task.hessian_work_per_row() + (self.task.dimension() as f64).powi(3) / 30.0
    }

    /// The geometry at the present weights, and the rows that it was measured on, unless on all.
    fn measure(&mut self) -> (Geometry, Option<Vec<usize>>) {
        let task = self.task;
        // A sample of sparse rows misses most of the rare columns, whose scale matters most.
        let for_diagonal = if task.is_sparse() { usize::MAX } else { 2000 };
        let rows = sample(
            task.rows,
            task.matrix(),
            if self.whole { self.sample_size } else { for_diagonal },
        );
        let curvatures = Curvatures::at(task.on_sample(&rows), &self.solution.weights);
        if !self.whole {
            return (Geometry::Scaled(Basis::diagonal(&curvatures)), rows);
        }
        if task.l1 > 0.0 {
            let (basis, hessian) = lasso::prepare(curvatures.hessian());
            return (Geometry::Lasso(basis, hessian), rows);
        }
        let cholesky = Cholesky::new(curvatures.hessian());
        if cholesky.is_resolved() || self.rough.is_some() {
            return (Geometry::Whitened(cholesky.into_basis()), rows);
        }
        let (basis, flat) = resolve(&curvatures, cholesky);
        if flat.moves_no_margin(&task) {
            self.flat = flat;
        } else if rows.is_some() {
            // The sample missed something, such as a rare category.
            self.sample_size *= 4;
            return self.measure();
        } else {
            self.vanished = true;
        }
        (Geometry::Whitened(basis), rows)
    }

    fn goal(&self, geometry: &Geometry, round: usize) -> Goal {
        let task = &self.task;
        let tolerance = match geometry {
            Geometry::Whitened(_) => TOLERANCE,
            // These slopes say less about the distance left. But no curvature is below L2's, so with
            // L2 they can still promise the objective to a relative 10⁻⁷.
            Geometry::Scaled(basis) | Geometry::Lasso(basis, _) => {
                let penalised = task.columns.intercept..task.columns.width();
                let curvatures =
                    penalised.filter_map(|i| Some(task.ridge(i) * basis.scale_of(i)?.powi(2)));
                (2e-7 * curvatures.fold(1.0, f64::min)).sqrt().clamp(1e-8, TOLERANCE)
            }
        };
        // A new diagonal gains little and loses what L-BFGS has learnt, so it is priced ever higher.
        let renewal = if self.may_use_hessian() {
            // The first Hessian comes before the optimum is near, so there will probably be a second.
            self.hessian_work() / task.pass_work() * if self.whole { 1.0 } else { 2.0 }
        } else {
            30.0 * 2f64.powi(round as i32)
        };
        let exact = self.sample_size >= task.count() / 2;
        let cheap = self.is_cheap() || (self.whole && exact && renewal > 5.0);
        Goal {
            tolerance: self.rough.unwrap_or(tolerance),
            // Without a Hessian each digit takes several passes, and this puts the objective within about 10⁻⁸.
            provable: if self.whole { TOLERANCE } else { 1e-4 },
            polish: (cheap || (self.suspicious && self.whole)) && self.rough.is_none(),
            renewal: renewal + 2.0,
            // The relative error of a Hessian from m rows is about √(weights/m).
            renewed_pace: if exact {
                2.0
            } else {
                (self.sample_size as f64 / task.dimension() as f64).ln().min(4.0) / 2.0
            },
            // A diagonal of ones is shared among as many curved directions as there are rows. A first step
            // that ignores this lands where most rows have no curvature left, and the way back is slow.
            first_rate: if self.whole {
                1.0
            } else {
                (task.count() as f64 / task.columns.width() as f64).min(1.0)
            },
            most_steps: STEPS.saturating_sub(self.steps),
        }
    }
}
