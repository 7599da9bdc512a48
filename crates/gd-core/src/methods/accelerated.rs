use super::search::{Search, Wolfe};
use crate::linear_algebra::{dot, norm, subtract};
use crate::{Error, Halt, Method, Objective, Point, Problem, Real};
use serde::{Deserialize, Serialize};

/// Nesterov's accelerated descent, with its rate found by a line search and its momentum dropped
/// whenever it points uphill (O'Donoghue and Candès, *Adaptive restart for accelerated gradient
/// schemes*, 2015).
///
/// ```text
/// y  = w + k/(k + 3)·(w − previous w)      k steps after the last restart
/// w ← y − η·∇L(y)
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Accelerated;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Acceleration<F> {
    search: Search<F>,
    previous: Vec<F>,
    since_restart: f64,
    rate: Option<f64>,
}

impl Method for Accelerated {
    type State<F: Real> = Acceleration<F>;

    fn start<F: Real>(&self, dimension: usize) -> Result<Acceleration<F>, Error> {
        Ok(Acceleration {
            search: Search::new(dimension),
            previous: vec![F::zero(); dimension],
            since_restart: 0.0,
            rate: None,
        })
    }

    fn fits<F: Real>(&self, state: &Acceleration<F>, dimension: usize) -> bool {
        state.search.fits(dimension) && state.previous.len() == dimension
    }

    fn step<F: Real, O: Objective<F> + ?Sized>(
        &self,
        state: &mut Acceleration<F>,
        problem: &Problem<O>,
        point: &mut Point<F>,
        _step: u64,
        first_rate: Option<f64>,
    ) -> Result<(), Halt> {
        let Acceleration { search, previous, since_restart: k, rate } = state;
        previous.copy_from_slice(&point.weights);
        if *k > 0.0 {
            search.try_length(problem, point, *k / (*k + 3.0));
            if search.other.loss.is_finite() && norm(&search.other.gradient).is_normal() {
                std::mem::swap(point, &mut search.other);
            } else {
                *k = 0.0;
            }
        }
        // Acceleration needs η ≤ 1/curvature, which is what half the promised fall ensures, and a
        // rate that changes slowly, so only the first search asks for a long step.
        let wolfe = Wolfe { decrease: 0.5, curvature: if rate.is_some() { 1.0 } else { 0.9 } };
        *rate = Some(1.1 * search.downhill(wolfe, problem, point, rate.or(first_rate))?);
        subtract(&mut search.direction, &point.weights, previous);
        *k = if dot(&search.other.gradient, &search.direction) > 0.0 { 0.0 } else { *k + 1.0 };
        Ok(())
    }
}
