use ndarray::NdFloat;
use serde::{Serialize, de::DeserializeOwned};

/// The type of weights and gradients: `f32` or `f64`.
pub trait Real: NdFloat + Default + Into<f64> + Serialize + DeserializeOwned {
    /// The nearest value to `x`.
    fn of(x: f64) -> Self;

    /// This value, exactly, as an `f64`.
    #[inline(always)]
    fn wide(self) -> f64 {
        self.into()
    }
}

impl Real for f32 {
    #[inline(always)]
    fn of(x: f64) -> Self {
        x as f32
    }
}

impl Real for f64 {
    #[inline(always)]
    fn of(x: f64) -> Self {
        x
    }
}

/// A number of a point, owned or borrowed. So a point can be given as a `Vec`, a slice, an array, an
/// `ndarray` or an iterator, by value or by reference.
pub trait Coordinate<F> {
    /// The number.
    fn value(self) -> F;
}

impl<F: Real> Coordinate<F> for F {
    fn value(self) -> F {
        self
    }
}

impl<F: Real> Coordinate<F> for &F {
    fn value(self) -> F {
        *self
    }
}
