use super::search::{Search, Wolfe};
use crate::{Error, Halt, Method, Objective, Point, Problem, Real};
use serde::{Deserialize, Serialize};

/// Plain descent that finds each step's rate by a line search (Armijo, 1966; Wolfe, 1969).
///
/// A rate, if one is given, is the first to be tried.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct LineSearch;

impl Method for LineSearch {
    /// The buffers, and the rate to try next.
    type State<F: Real> = (Search<F>, Option<f64>);

    fn start<F: Real>(&self, dimension: usize) -> Result<Self::State<F>, Error> {
        Ok((Search::new(dimension), None))
    }

    fn fits<F: Real>(&self, (search, _): &Self::State<F>, dimension: usize) -> bool {
        search.fits(dimension)
    }

    fn step<F: Real, O: Objective<F> + ?Sized>(
        &self,
        (search, next): &mut Self::State<F>,
        problem: &Problem<O>,
        point: &mut Point<F>,
        _step: u64,
        rate: Option<f64>,
    ) -> Result<(), Halt> {
        *next = Some(2.0 * search.downhill(Wolfe::LOOSE, problem, point, next.or(rate))?);
        Ok(())
    }
}
