//! The constants, functions and operators of a formula, with their derivatives.

use std::f64::consts::{E, LN_2, LN_10, PI};

/// A function of one argument.
#[derive(Debug)]
pub struct Unary {
    pub names: &'static [&'static str],
    pub value: fn(f64) -> f64,
    /// From the argument and the value.
    pub derivative: fn(f64, f64) -> f64,
}

const fn unary(
    names: &'static [&'static str],
    value: fn(f64) -> f64,
    derivative: fn(f64, f64) -> f64,
) -> Unary {
    Unary { names, value, derivative }
}

pub const NEGATE: Unary = unary(&[], |x| -x, |_, _| -1.0);
pub const EXP: Unary = unary(&["exp"], f64::exp, |_, value| value);

pub static UNARY: &[Unary] = &[
    unary(&["sin"], f64::sin, |x, _| x.cos()),
    unary(&["cos"], f64::cos, |x, _| -x.sin()),
    unary(&["tan"], f64::tan, |x, _| x.cos().powi(-2)),
    unary(&["asin", "arcsin"], f64::asin, |x, _| 1.0 / (1.0 - x * x).sqrt()),
    unary(&["acos", "arccos"], f64::acos, |x, _| -1.0 / (1.0 - x * x).sqrt()),
    unary(&["atan", "arctan"], f64::atan, |x, _| 1.0 / (1.0 + x * x)),
    unary(&["sinh"], f64::sinh, |x, _| x.cosh()),
    unary(&["cosh"], f64::cosh, |x, _| x.sinh()),
    unary(&["tanh"], f64::tanh, |x, _| x.cosh().powi(-2)),
    EXP,
    unary(&["ln", "log"], f64::ln, |x, _| x.recip()),
    unary(&["log2"], f64::log2, |x, _| 1.0 / (x * LN_2)),
    unary(&["log10"], f64::log10, |x, _| 1.0 / (x * LN_10)),
    unary(&["sqrt"], f64::sqrt, |_, value| 0.5 / value),
    unary(&["cbrt"], f64::cbrt, |_, value| value.powi(-2) / 3.0),
    unary(&["abs"], f64::abs, |x, _| if x == 0.0 { 0.0 } else { x.signum() }),
];

/// The functions of two arguments.
pub const BINARY: [(&str, Binary); 3] =
    [("min", Binary::Min), ("max", Binary::Max), ("pow", Binary::Power)];

/// The value of `pi` or `e`, in any of their spellings.
pub fn constant(name: &str) -> Option<f64> {
    match name {
        "pi" | "Pi" | "PI" | "π" => Some(PI),
        "e" => Some(E),
        _ => None,
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Binary {
    Add,
    Subtract,
    Multiply,
    Divide,
    Power,
    Min,
    Max,
}

impl Binary {
    #[inline(always)]
    pub fn value(self, a: f64, b: f64) -> f64 {
        match self {
            Self::Add => a + b,
            Self::Subtract => a - b,
            Self::Multiply => a * b,
            Self::Divide => a / b,
            Self::Power if b == 2.0 => a * a,
            // These three would otherwise hide an argument that is undefined.
            _ if a.is_nan() || b.is_nan() => f64::NAN,
            Self::Power => a.powf(b),
            Self::Min => a.min(b),
            Self::Max => a.max(b),
        }
    }

    /// The derivatives of `value` by `a` and by `b`.
    #[inline(always)]
    pub fn derivatives(self, a: f64, b: f64, value: f64) -> (f64, f64) {
        match self {
            Self::Add => (1.0, 1.0),
            Self::Subtract => (1.0, -1.0),
            Self::Multiply => (b, a),
            Self::Divide => (1.0 / b, -value / b),
            Self::Power => {
                (times(b, if b == 2.0 { a } else { a.powf(b - 1.0) }), times(value, a.ln()))
            }
            Self::Min | Self::Max if a == b => (0.5, 0.5),
            Self::Min | Self::Max => (f64::from(value == a), f64::from(value == b)),
        }
    }
}

/// A product in which zero beats infinity, so that √(x² + y²) has derivative 0 at its tip, and a term
/// that has no effect has no derivative.
#[inline(always)]
pub fn times(a: f64, b: f64) -> f64 {
    if a == 0.0 || b == 0.0 { 0.0 } else { a * b }
}
