//! The rules that give each weight a rate of its own.

use crate::{Error, Real, Rule};
use serde::{Deserialize, Serialize};

/// A rate for each weight, which falls as its gradients add up (Duchi, Hazan and Singer, *Adaptive
/// subgradient methods for online learning and stochastic optimization*, 2011).
///
/// ```text
/// s ← s + g²
/// w ← w − η·g / (√s + ε)
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct AdaGrad {
    /// ε, above 0.
    pub epsilon: f64,
}

impl Default for AdaGrad {
    fn default() -> Self {
        Self { epsilon: 1e-10 }
    }
}

impl Rule for AdaGrad {
    type Memory<F: Real> = [F; 1];

    fn at<F: Real>(&self, _step: u64, rate: F) -> impl Fn(F, F, &mut [F; 1]) -> F {
        let epsilon = F::of(self.epsilon);
        move |w, g, [s]| {
            *s += g * g;
            w - rate * g / (s.sqrt() + epsilon)
        }
    }

    fn check(&self) -> Result<(), Error> {
        Error::unless_positive("epsilon", self.epsilon)
    }
}

/// AdaGrad with a fading memory (Tieleman and Hinton, *Neural networks for machine learning*,
/// lecture 6.5, 2012).
///
/// ```text
/// v ← α·v + (1 − α)·g²
/// w ← w − η·g / (√v + ε)
/// ```
/// ε is outside the root; TensorFlow has it inside.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct RmsProp {
    /// α, in [0, 1).
    pub alpha: f64,
    /// ε, above 0.
    pub epsilon: f64,
}

impl Default for RmsProp {
    fn default() -> Self {
        Self { alpha: 0.99, epsilon: 1e-8 }
    }
}

impl Rule for RmsProp {
    type Memory<F: Real> = [F; 1];

    fn at<F: Real>(&self, _step: u64, rate: F) -> impl Fn(F, F, &mut [F; 1]) -> F {
        let [alpha, rest, epsilon] = [self.alpha, 1.0 - self.alpha, self.epsilon].map(F::of);
        move |w, g, [v]| {
            *v = alpha * *v + rest * g * g;
            w - rate * g / (v.sqrt() + epsilon)
        }
    }

    fn check(&self) -> Result<(), Error> {
        Error::unless_fraction("alpha", self.alpha)
            .and(Error::unless_positive("epsilon", self.epsilon))
    }
}

/// Momentum and RMSProp together (Kingma and Ba, *Adam: a method for stochastic optimization*, 2015).
///
/// ```text
/// m ← β₁·m + (1 − β₁)·g        m̂ = m / (1 − β₁ᵗ)
/// v ← β₂·v + (1 − β₂)·g²       v̂ = v / (1 − β₂ᵗ)
/// w ← w − η·m̂ / (√v̂ + ε)
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Adam {
    /// β₁, in [0, 1).
    pub beta1: f64,
    /// β₂, in [0, 1).
    pub beta2: f64,
    /// ε, above 0.
    pub epsilon: f64,
}

impl Default for Adam {
    fn default() -> Self {
        Self { beta1: 0.9, beta2: 0.999, epsilon: 1e-8 }
    }
}

impl Adam {
    /// Updates the moments m and v from g.
    fn moments<F: Real>(&self) -> impl Fn(F, &mut F, &mut F) {
        let [beta1, rest1, beta2, rest2] =
            [self.beta1, 1.0 - self.beta1, self.beta2, 1.0 - self.beta2].map(F::of);
        move |g, m, v| {
            *m = beta1 * *m + rest1 * g;
            *v = beta2 * *v + rest2 * g * g;
        }
    }

    /// η·m̂ / (√v̂ + ε), from m and v.
    fn movement<F: Real>(&self, step: u64, rate: F) -> impl Fn(F, F) -> F {
        let unbias = |beta: f64| F::of(1.0 / (1.0 - beta.powf(step as f64 + 1.0)));
        let (rate, unbias2, epsilon) =
            (rate * unbias(self.beta1), unbias(self.beta2), F::of(self.epsilon));
        move |m, v| rate * m / ((v * unbias2).sqrt() + epsilon)
    }
}

impl Rule for Adam {
    type Memory<F: Real> = [F; 2];

    fn at<F: Real>(&self, step: u64, rate: F) -> impl Fn(F, F, &mut [F; 2]) -> F {
        let (moments, movement) = (self.moments(), self.movement(step, rate));
        move |w, g, [m, v]| {
            moments(g, m, v);
            w - movement(*m, *v)
        }
    }

    fn check(&self) -> Result<(), Error> {
        Error::unless_fraction("beta1", self.beta1)?;
        Error::unless_fraction("beta2", self.beta2)?;
        Error::unless_positive("epsilon", self.epsilon)
    }
}

/// [`Adam`] with the largest v so far in place of v, so that no weight's rate grows back (Reddi,
/// Kale and Kumar, *On the convergence of Adam and beyond*, 2018).
///
/// ```text
/// u ← max(u, v)                û = u / (1 − β₂ᵗ)
/// w ← w − η·m̂ / (√û + ε)
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct AmsGrad(pub Adam);

impl Rule for AmsGrad {
    type Memory<F: Real> = [F; 3];

    fn at<F: Real>(&self, step: u64, rate: F) -> impl Fn(F, F, &mut [F; 3]) -> F {
        let (moments, movement) = (self.0.moments(), self.0.movement(step, rate));
        move |w, g, [m, v, u]| {
            moments(g, m, v);
            *u = u.max(*v);
            w - movement(*m, *u)
        }
    }

    fn check(&self) -> Result<(), Error> {
        self.0.check()
    }
}

/// [`Adam`] with weight decay kept out of the moments (Loshchilov and Hutter, *Decoupled weight
/// decay regularization*, 2019).
///
/// ```text
/// w ← (1 − η·λ)·w − η·m̂ / (√v̂ + ε)
/// ```
/// The decay is no part of the loss, so the run comes to rest beside the loss's minimum, not on it.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct AdamW {
    /// Adam's settings.
    pub adam: Adam,
    /// λ, at least 0.
    pub decay: f64,
}

impl Default for AdamW {
    fn default() -> Self {
        Self { adam: Adam::default(), decay: 0.01 }
    }
}

impl Rule for AdamW {
    type Memory<F: Real> = [F; 2];

    fn at<F: Real>(&self, step: u64, rate: F) -> impl Fn(F, F, &mut [F; 2]) -> F {
        let (adam, kept) = (self.adam.at(step, rate), F::one() - rate * F::of(self.decay));
        move |w, g, memory| adam(kept * w, g, memory)
    }

    fn check(&self) -> Result<(), Error> {
        self.adam.check().and(Error::if_negative("the weight decay", self.decay))
    }

    fn weight_decay(&self) -> f64 {
        self.decay
    }
}
