use super::search::Wolfe;
use crate::linear_algebra::{add_scaled, dot, norm, scale, subtract};
use crate::{Error, Halt, Method, Objective, Point, Problem, Real, Search};
use serde::{Deserialize, Serialize};
use std::collections::VecDeque;

/// Limited-memory BFGS, which learns the curvature from its last few steps (Liu and Nocedal, *On the
/// limited memory BFGS method for large scale optimization*, 1989). The method to try first.
///
/// Under L1 or bounds it learns from the weights that are free to move, much as OWL-QN does.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Lbfgs {
    /// How many steps it remembers, from 1 to 1,000. More than 1.5 for each weight add little and are not kept.
    pub memory: usize,
}

impl Lbfgs {
    fn pairs(&self, dimension: usize) -> usize {
        self.memory.min(3 * dimension / 2)
    }
}

impl Default for Lbfgs {
    fn default() -> Self {
        Self { memory: 10 }
    }
}

/// A step s and the change y of the gradient over it.
#[derive(Clone, Debug, Serialize, Deserialize)]
struct Pair<F> {
    s: Vec<F>,
    y: Vec<F>,
    /// 1/(s·y)
    rho: f64,
    #[serde(skip)]
    alpha: f64,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct History<F> {
    search: Search<F>,
    /// Newest first; the first `known` are in use.
    pairs: VecDeque<Pair<F>>,
    known: usize,
    /// The inverse curvature assumed in directions that no pair covers.
    gamma: Option<f64>,
}

impl<F: Real> History<F> {
    /// The two-loop recursion: minus the gradient, times the inverse Hessian that the pairs imply.
    #[inline]
    fn aim(&mut self, gradient: &[F], gamma: f64) {
        let direction = &mut self.search.direction[..];
        direction.iter_mut().zip(gradient).for_each(|(d, &g)| *d = -g);
        for pair in self.pairs.range_mut(..self.known) {
            pair.alpha = pair.rho * dot(&pair.s, direction);
            add_scaled(direction, -pair.alpha, &pair.y);
        }
        scale(direction, gamma);
        for pair in self.pairs.range(..self.known).rev() {
            let beta = pair.rho * dot(&pair.y, direction);
            add_scaled(direction, pair.alpha - beta, &pair.s);
        }
    }

    /// Remembers the step that just ended at `point`, if the loss curved upwards along it.
    #[inline]
    fn learn<O: Objective<F> + ?Sized>(&mut self, problem: &Problem<O>, point: &Point<F>) {
        let Search { direction: y, moved: s, other: before } = &mut self.search;
        subtract(y, &point.gradient, &before.gradient);
        if problem.settings.has_corners() {
            for (i, y) in y.iter_mut().enumerate() {
                if problem.on_corner(i, before.weights[i]) || problem.on_corner(i, point.weights[i])
                {
                    *y = F::zero();
                }
            }
        }
        let (sy, size) = (dot(s, y), norm(y));
        let gamma = sy / size / size;
        if sy > 0.0 && sy.is_normal() && gamma.is_normal() {
            self.pairs.rotate_right(1);
            let newest = &mut self.pairs[0];
            std::mem::swap(&mut newest.s, s);
            std::mem::swap(&mut newest.y, y);
            newest.rho = sy.recip();
            self.gamma = Some(gamma);
            self.known = self.pairs.len().min(self.known + 1);
        }
    }
}

impl Method for Lbfgs {
    type State<F: Real> = History<F>;

    fn start<F: Real>(&self, dimension: usize) -> Result<History<F>, Error> {
        Error::unless(
            (1..=1000).contains(&self.memory),
            "the memory of L-BFGS",
            "from 1 to 1,000",
            self.memory as f64,
        )?;
        let zeros = || vec![F::zero(); dimension];
        let pairs = (0..self.pairs(dimension))
            .map(|_| Pair { s: zeros(), y: zeros(), rho: 0.0, alpha: 0.0 })
            .collect();
        Ok(History { search: Search::new(dimension), pairs, known: 0, gamma: None })
    }

    fn fits<F: Real>(&self, history: &History<F>, dimension: usize) -> bool {
        history.search.fits(dimension)
            && history.pairs.len() == self.pairs(dimension)
            && history.known <= history.pairs.len()
            && history
                .pairs
                .iter()
                .all(|pair| pair.s.len() == dimension && pair.y.len() == dimension)
    }

    fn step<F: Real, O: Objective<F> + ?Sized>(
        &self,
        history: &mut History<F>,
        problem: &Problem<O>,
        point: &mut Point<F>,
        _step: u64,
        rate: Option<f64>,
    ) -> Result<(), Halt> {
        let mut taken = Err(Halt::NoDescent);
        if let Some(gamma) = history.gamma {
            history.aim(&point.gradient, gamma);
            taken = history.search.advance(problem, point, 1.0);
        }
        if taken == Err(Halt::NoDescent) {
            history.known = 0;
            taken = history.search.downhill(Wolfe::LOOSE, problem, point, history.gamma.or(rate));
        }
        taken.map(|_| history.learn(problem, point))
    }
}
