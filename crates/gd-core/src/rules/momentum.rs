//! The lectures' rules: plain descent and momentum.

use crate::{Error, Real, Rule};
use serde::{Deserialize, Serialize};

/// Plain gradient descent (Cauchy, 1847): `w ← w − η·g`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Plain;

impl Rule for Plain {
    type Memory<F: Real> = [F; 0];
    const IS_PLAIN: bool = true;

    fn at<F: Real>(&self, _step: u64, rate: F) -> impl Fn(F, F, &mut [F; 0]) -> F {
        move |w, g, []| w - rate * g
    }

    fn stability(&self) -> Option<f64> {
        Some(2.0)
    }
}

/// The heavy ball (Polyak, *Some methods of speeding up the convergence of iteration methods*, 1964).
///
/// ```text
/// b ← μ·b + g
/// w ← w − η·b
/// ```
/// There is no factor 1 − μ on g, and the rate is not folded into b as it is in Keras.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Momentum {
    /// μ, in [0, 1). 0 is plain descent.
    pub mu: f64,
}

impl Default for Momentum {
    fn default() -> Self {
        Self { mu: 0.9 }
    }
}

impl Rule for Momentum {
    type Memory<F: Real> = [F; 1];

    fn at<F: Real>(&self, _step: u64, rate: F) -> impl Fn(F, F, &mut [F; 1]) -> F {
        let mu = F::of(self.mu);
        move |w, g, [b]| {
            *b = mu * *b + g;
            w - rate * *b
        }
    }

    fn check(&self) -> Result<(), Error> {
        Error::unless_fraction("the momentum", self.mu)
    }

    fn stability(&self) -> Option<f64> {
        Some(2.0 * (1.0 + self.mu))
    }

    fn inertia(&self) -> f64 {
        self.mu
    }
}

/// Momentum that looks one step ahead (Nesterov, 1983), in the form of Sutskever et al., *On the
/// importance of initialization and momentum in deep learning*, 2013.
///
/// ```text
/// b ← μ·b + g
/// w ← w − η·(g + μ·b)
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Nesterov {
    /// μ, in [0, 1).
    pub mu: f64,
}

impl Default for Nesterov {
    fn default() -> Self {
        Self { mu: 0.9 }
    }
}

impl Rule for Nesterov {
    type Memory<F: Real> = [F; 1];

    fn at<F: Real>(&self, _step: u64, rate: F) -> impl Fn(F, F, &mut [F; 1]) -> F {
        let mu = F::of(self.mu);
        move |w, g, [b]| {
            *b = mu * *b + g;
            w - rate * (g + mu * *b)
        }
    }

    fn check(&self) -> Result<(), Error> {
        Error::unless_fraction("the momentum", self.mu)
    }

    fn stability(&self) -> Option<f64> {
        Some(2.0 * (1.0 + self.mu) / (1.0 + 2.0 * self.mu))
    }

    fn inertia(&self) -> f64 {
        self.mu
    }
}
