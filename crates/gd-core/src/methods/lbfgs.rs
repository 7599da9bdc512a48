use super::search::{FIRST_LENGTH, Search, Wolfe};
use crate::linear_algebra::{
    add_scaled_then_dot, dot, norm, precondition, scale, scaled_square, subtract,
};
use crate::{Error, Halt, Method, Objective, Point, Problem, Real};
use serde::{Deserialize, Serialize};

/// Limited-memory BFGS, which learns the curvature from its last few steps (Liu and Nocedal, *On the
/// limited memory BFGS method for large scale optimization*, 1989). The method to try first.
///
/// It starts from the curvature along each axis, so the variables' units make no difference to it.
/// Under L1 or bounds it learns from the weights that are free to move, much as OWL-QN does.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Lbfgs {
    /// How many steps it remembers, from 1 to 1,000. More than 1.5 for each weight add little and are not kept.
    pub memory: usize,
}

impl Lbfgs {
    pub(crate) fn history<F: Real>(&self, dimension: usize) -> History<F> {
        let zeros = || vec![F::zero(); dimension];
        let pairs = (0..self.pairs(dimension))
            .map(|_| Pair { s: zeros(), y: zeros(), rho: 0.0, alpha: 0.0 })
            .collect();
        History { search: Search::new(dimension), pairs, known: 0, gamma: None }
    }

    fn pairs(&self, dimension: usize) -> usize {
        self.memory.min(3 * dimension / 2)
    }
}

impl Default for Lbfgs {
    fn default() -> Self {
        Self { memory: 10 }
    }
}

/// A step may promise at most this many times the fall of the last, at the first trial.
const GROWTH: f64 = 100.0;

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
    pairs: Vec<Pair<F>>,
    known: usize,
    /// The last γ in the caller's units, which is the length to try when the pairs fail.
    gamma: Option<f64>,
}

impl<F: Real> History<F> {
    /// The two-loop recursion: minus the gradient, times the inverse Hessian that the pairs imply. It
    /// begins from γ·S², where S holds the scales and γ = s·y/‖S·y‖² for the newest pair.
    ///
    /// Returns the length to try first. After a stretch with hardly any curvature, 1 would be a leap.
    #[inline]
    fn aim(&mut self, gradient: &[F], scales: &[f64]) -> f64 {
        // In the plane, loops of unknown length cost more than their arithmetic.
        match gradient {
            &[a, b] => self.two_loops(&[a, b], scales),
            _ => self.two_loops(gradient, scales),
        }
    }

    #[inline(always)]
    fn two_loops(&mut self, gradient: &[F], scales: &[f64]) -> f64 {
        let Self { search: Search { direction, .. }, pairs, known, gamma } = self;
        let (pairs, n) = (&mut pairs[..*known], gradient.len());
        let direction = &mut direction[..n];
        direction.iter_mut().zip(gradient).for_each(|(d, &g)| *d = -g);
        let mut product = dot(&pairs[0].s[..n], direction);
        let last_promise = pairs[0].rho.recip() + product.abs();
        for i in 0..pairs.len() {
            pairs[i].alpha = pairs[i].rho * product;
            let next = pairs.get(i + 1).map_or(&pairs[i].y, |older| &older.s);
            product = add_scaled_then_dot(direction, -pairs[i].alpha, &pairs[i].y[..n], &next[..n]);
        }
        let (y, rho) = (&pairs[0].y[..n], pairs[0].rho);
        if scales.len() == direction.len() {
            precondition(direction, (rho * scaled_square(y, scales)).recip(), scales);
        } else {
            let size = norm(y);
            *gamma = Some((rho * size * size).recip()).filter(|gamma| gamma.is_normal());
            scale(direction, gamma.unwrap_or(1.0));
        }
        product = dot(&pairs[pairs.len() - 1].y[..n], direction);
        for (i, pair) in pairs.iter().enumerate().rev() {
            let next = i.checked_sub(1).map_or(gradient, |newer| &pairs[newer].y);
            product = add_scaled_then_dot(
                direction,
                pair.alpha - pair.rho * product,
                &pair.s[..n],
                &next[..n],
            );
        }
        (GROWTH * last_promise / product.abs()).min(1.0)
    }

    /// Remembers the step that just ended at `point`, if the loss curved upwards along it.
    #[inline]
    fn learn<O: Objective<F> + ?Sized>(&mut self, problem: &Problem<O>, point: &Point<F>) {
        let Search { direction: y, moved: s, other: before } = &mut self.search;
        subtract(y, &point.gradient, &before.gradient);
        if problem.has_corners() {
            for (i, y) in y.iter_mut().enumerate() {
                if problem.on_corner(i, before.weights[i]) || problem.on_corner(i, point.weights[i])
                {
                    *y = F::zero();
                }
            }
        }
        let sy = dot(s, y);
        if sy > 0.0 && sy.is_normal() {
            self.pairs.rotate_right(1);
            let newest = &mut self.pairs[0];
            std::mem::swap(&mut newest.s, s);
            std::mem::swap(&mut newest.y, y);
            newest.rho = sy.recip();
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
        Ok(self.history(dimension))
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

    fn is_scale_free(&self) -> bool {
        true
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
        if history.known > 0 {
            let length = history.aim(&point.gradient, problem.scales);
            taken = history.search.advance(Wolfe::LOOSE, problem, point, length);
        }
        if taken == Err(Halt::NoDescent) {
            history.known = 0;
            taken = if problem.scales.len() < point.weights.len() {
                history.search.downhill(Wolfe::LOOSE, problem, point, history.gamma.or(rate))
            } else {
                history.search.direction.copy_from_slice(&point.gradient);
                precondition(&mut history.search.direction, -1.0, problem.scales);
                history.search.advance(Wolfe::LOOSE, problem, point, FIRST_LENGTH)
            };
        }
        taken.map(|_| history.learn(problem, point))
    }
}
