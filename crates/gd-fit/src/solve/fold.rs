//! One fold of a cross-validation, which is fitted under one penalty after another.

use super::Solver;
use super::newton::quadratic_loss;
use super::policy::Policy;
use crate::Error;
use crate::precondition::Geometry;
use crate::rows::{Gram, Hessian, Layout, Rows};
use crate::task::{Point, Task};
use crate::vectors::add_scaled;
use gd_core::{AnyMethod, Lbfgs};

/// The share of its objective that a fold's fit may leave.
const TOLERANCE: f64 = 1e-7;
/// Up to this many folds keep their geometry from trial to trial.
const KEPT_FOLDS: usize = 16;

pub(super) struct Fold<'a> {
    /// The number of folds.
    count: usize,
    training: Rows<'a>,
    held_out: Rows<'a>,
    weights: Vec<f64>,
    solver: Option<Solver<'a>>,
    /// For least squares: the Gram matrix of the training rows until the solver takes it, that of the
    /// held-out rows, and where those were last read.
    pooled: Option<(Layout, Gram)>,
    gram: Option<Gram>,
    read: Option<Point>,
}

impl<'a> Fold<'a> {
    pub fn all(task: &Task<'a>, count: usize, seed: u64) -> Vec<Self> {
        let fold = |index| {
            let (training, held_out) = task.rows.source.split(index, count, seed);
            let [training, held_out] = [training, held_out].map(|source| task.rows.with(source));
            let weights = task.null.weights.clone();
            Self {
                count,
                training,
                held_out,
                weights,
                solver: None,
                pooled: None,
                gram: None,
                read: None,
            }
        };
        (0..count).map(fold).collect()
    }

    /// Sums each row into one Gram matrix, that of the fold which holds it out, and not into those of all others.
    pub fn pool_grams(task: &Task<'a>, folds: &mut [Self]) {
        let Some(layout) = Policy::of_path(task).filter(|_| folds.len() <= KEPT_FOLDS) else {
            return;
        };
        let gram = |fold: &Self| Hessian::at(fold.held_out.clone(), &[], 0.0).gram(&layout);
        let sets = Vec::from_iter(folds.iter().map(|fold| (fold.held_out.count(), gram(fold))));
        for (index, fold) in folds.iter_mut().enumerate() {
            let share = |count: usize| count as f64 / fold.training.count() as f64;
            let mut others = Vec::from_iter(sets.iter().map(|(count, gram)| (share(*count), gram)));
            others.remove(index);
            fold.pooled = Some((layout.clone(), Gram::pooled(&others)));
        }
        folds.iter_mut().zip(sets).for_each(|(fold, (_, gram))| fold.gram = Some(gram));
    }

    /// Fits the training rows under the penalty of `task`, which has all rows. Returns this fold's part of the
    /// mean training loss and of the held-out loss.
    pub fn fit(&mut self, task: &Task<'a>) -> Result<(f64, f64), Error> {
        let mut solver = match self.solver.take() {
            Some(mut solver) => {
                solver.change(task.penalty.clone());
                solver
            }
            None => self.start(task.on(self.training.clone()))?,
        };
        solver.approach(TOLERANCE)?;
        self.weights.clone_from(&solver.point.weights);
        let share = self.held_out.count() as f64 / task.rows.count() as f64;
        let losses = (solver.point.loss / self.count as f64, share * self.held_out_loss(task));
        self.solver = (self.count <= KEPT_FOLDS).then_some(solver);
        Ok(losses)
    }

    fn start(&mut self, task: Task<'a>) -> Result<Solver<'a>, Error> {
        let hessian = || Hessian::at(task.rows.clone(), &[], 0.0);
        let geometry =
            self.pooled.take().map(|gram| Geometry::of(&task, hessian(), gram, &self.weights));
        let solver = Solver::new(task, AnyMethod::Lbfgs(Lbfgs::default()), self.weights.clone())?;
        Ok(Solver { geometry, ..solver }.for_path())
    }

    fn held_out_loss(&mut self, task: &Task<'a>) -> f64 {
        let Some(gram) = &self.gram else { return self.held_out.loss(&self.weights) };
        let known = self.read.as_ref().and_then(|point| {
            let mut step = self.weights.clone();
            add_scaled(&mut step, -1.0, &point.weights);
            quadratic_loss(point, (&step, &gram.parts[0].times(&step)), gram.gross(&step))
        });
        known.unwrap_or_else(|| {
            self.read.insert(task.on(self.held_out.clone()).evaluate(self.weights.clone())).loss
        })
    }
}
