//! The one table of methods, which feeds serde, the command line, the tests and the benchmarks.

use crate::*;
use serde::{Deserialize, Serialize};

macro_rules! methods {
    ($($name:literal => $method:ident,)*) => {
        /// Any method of this crate, chosen at run time.
        ///
        /// ```
        /// use gd_core::{Adam, AnyMethod};
        ///
        /// assert_eq!("adam".parse(), Ok(AnyMethod::Adam(Adam::default())));
        /// ```
        #[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
        pub enum AnyMethod {
            $(#[doc = concat!("[`", stringify!($method), "`], named `", $name, "`.")]
            #[serde(rename = $name)]
            $method($method),)*
        }

        #[derive(Clone, Serialize, Deserialize)]
        #[serde(bound = "")]
        pub enum AnyState<F: Real> {
            $(#[serde(rename = $name)] $method(<$method as Method>::State<F>),)*
        }

        impl AnyMethod {
            /// The name of every method.
            pub const NAMES: &[&str] = &[$($name),*];

            /// Every method, with its default settings.
            pub fn all() -> impl Iterator<Item = Self> {
                [$(Self::$method(Default::default())),*].into_iter()
            }

            /// The name that this method is parsed from.
            pub fn name(&self) -> &'static str {
                match self { $(Self::$method(_) => $name,)* }
            }
        }

        impl Method for AnyMethod {
            type State<F: Real> = AnyState<F>;

            fn start<F: Real>(&self, dimension: usize) -> Result<AnyState<F>, Error> {
                match self { $(Self::$method(method) => method.start(dimension).map(AnyState::$method),)* }
            }

            fn fits<F: Real>(&self, state: &AnyState<F>, dimension: usize) -> bool {
                match (self, state) {
                    $((Self::$method(method), AnyState::$method(state)) => method.fits(state, dimension),)*
                    _ => false,
                }
            }

            #[inline]
            fn step<F: Real, O: Objective<F> + ?Sized>(
                &self,
                state: &mut AnyState<F>,
                problem: &Problem<O>,
                point: &mut Point<F>,
                step: u64,
                rate: Option<f64>,
            ) -> Result<(), Halt> {
                match (self, state) {
                    $((Self::$method(method), AnyState::$method(state)) => {
                        method.step(state, problem, point, step, rate)
                    })*
                    _ => Err(Halt::NoDescent),
                }
            }

            #[inline]
            fn stride(&self) -> Stride {
                match self { $(Self::$method(method) => method.stride(),)* }
            }

            fn is_scale_free(&self) -> bool {
                match self { $(Self::$method(method) => method.is_scale_free(),)* }
            }

            fn stable_rate(&self, curvature: f64) -> Option<f64> {
                match self { $(Self::$method(method) => method.stable_rate(curvature),)* }
            }

            fn has_weight_decay(&self) -> bool {
                match self { $(Self::$method(method) => method.has_weight_decay(),)* }
            }

            fn momentum(&self) -> f64 {
                match self { $(Self::$method(method) => method.momentum(),)* }
            }
        }
    };
}

methods! {
    "plain" => Plain,
    "momentum" => Momentum,
    "nesterov" => Nesterov,
    "adagrad" => AdaGrad,
    "rmsprop" => RmsProp,
    "adam" => Adam,
    "amsgrad" => AmsGrad,
    "adamw" => AdamW,
    "line-search" => LineSearch,
    "accelerated" => Accelerated,
    "lbfgs" => Lbfgs,
}

impl std::str::FromStr for AnyMethod {
    type Err = Error;

    /// Ignores letter case and punctuation, so that `L-BFGS` is `lbfgs`. `sgd` is `plain`.
    fn from_str(name: &str) -> Result<Self, Error> {
        let letters = |name: &str| name.to_lowercase().replace(['-', '_', ' '], "");
        let wanted = letters(name).replace("sgd", "plain");
        Self::all()
            .find(|method| letters(method.name()) == wanted)
            .ok_or_else(|| Error::UnknownMethod(name.to_owned()))
    }
}
