//! Steps that cost as much as their batch, however many weights there are.

use crate::{Batch, Error, Halt, Method, Objective, Point, Problem, Real, Stride};
use serde::{Deserialize, Serialize};

/// A bit above any count of steps. It marks the weights that are already listed as touched.
const MARK: u64 = 1 << 63;

/// A rule that moves only the weights which a batch touches, as torch.optim's `SparseAdam` does. The others,
/// and their memory, wait. A weight that is touched bears its penalties for all the steps that it has waited.
///
/// On full batches, or with an objective that has no [sparse gradient](Objective::sparse_gradient), this
/// is the rule itself.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Lazy<M>(pub M);

#[derive(Clone, Serialize, Deserialize)]
#[serde(bound(serialize = "S: Serialize", deserialize = "S: Deserialize<'de>"))]
pub struct LazyState<F: Real, S> {
    rule: S,
    /// For each weight, the number of steps up to the last that moved it.
    moved: Vec<u64>,
    /// The terms of this step's gradient, and the weights that they touch, unless the gradient is dense.
    #[serde(skip)]
    terms: Vec<(usize, F)>,
    #[serde(skip)]
    touched: Option<Vec<usize>>,
}

impl<M: Method> Method for Lazy<M> {
    type State<F: Real> = LazyState<F, M::State<F>>;

    fn start<F: Real>(&self, dimension: usize) -> Result<Self::State<F>, Error> {
        let rule = self.0.start(dimension)?;
        Ok(LazyState { rule, moved: vec![0; dimension], terms: vec![], touched: None })
    }

    fn fits<F: Real>(&self, state: &Self::State<F>, dimension: usize) -> bool {
        state.moved.len() == dimension && self.0.fits(&state.rule, dimension)
    }

    fn differentiate<F: Real, O: Objective<F> + ?Sized>(
        &self,
        LazyState { moved, terms, touched, .. }: &mut Self::State<F>,
        problem: &Problem<O>,
        point: &mut Point<F>,
        (step, batch): (u64, Batch<'_>),
    ) {
        terms.clear();
        if !problem.objective.sparse_gradient(&point.weights, batch, terms) {
            *touched = None;
            return problem.differentiate(point, batch);
        }
        let touched = touched.get_or_insert_default();
        touched.drain(..).for_each(|i| point.gradient[i] = F::zero());
        for &(i, term) in &*terms {
            if moved[i] & MARK == 0 {
                moved[i] |= MARK;
                touched.push(i);
            }
            point.gradient[i] += term;
        }
        let share = problem.share(batch);
        for &i in &*touched {
            let waited =
                (step + 1).saturating_sub(std::mem::replace(&mut moved[i], step + 1) & !MARK);
            problem.add_penalty(i, point.weights[i], &mut point.gradient[i], share * waited as f64);
        }
    }

    #[inline]
    fn step<F: Real, O: Objective<F> + ?Sized>(
        &self,
        state: &mut Self::State<F>,
        problem: &Problem<O>,
        point: &mut Point<F>,
        step: u64,
        rate: Option<f64>,
    ) -> Result<(), Halt> {
        let problem = Problem { touched: state.touched.as_deref(), ..*problem };
        self.0.step(&mut state.rule, &problem, point, step, rate)
    }

    fn stride(&self) -> Stride {
        self.0.stride()
    }

    fn is_scale_free(&self) -> bool {
        self.0.is_scale_free()
    }

    fn stable_rate(&self, curvature: f64) -> Option<f64> {
        self.0.stable_rate(curvature)
    }

    fn has_weight_decay(&self) -> bool {
        self.0.has_weight_decay()
    }

    fn momentum(&self) -> f64 {
        self.0.momentum()
    }
}
