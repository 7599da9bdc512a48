//! Derivatives by finite differences, with a step that suits the variable whatever its unit.

use crate::Real;

/// The ratio between the steps that are tried, and how many are tried each way: 16¹⁶ is 2·10¹⁹.
const RUNG: f64 = 16.0;
const RUNGS: i32 = 16;

/// A derivative from the values at one and two steps to either side.
#[derive(Clone, Copy)]
pub(crate) struct Difference {
    pub derivative: f64,
    /// A generous bound on the derivative's error.
    pub error: f64,
    pub step: f64,
    /// The rounding in the values, and their departure from a cubic, as shares of their change.
    rounding: f64,
    roughness: f64,
}

impl Difference {
    /// The derivative at 0 of `f`, which is `value` there. Its argument is added to a number of this
    /// `size`. It takes four values if the first step suits, and four more for each other step.
    pub fn of<F: Real>(mut f: impl FnMut(f64) -> f64, value: f64, size: f64) -> Self {
        let epsilon = F::epsilon().wide();
        // Rounding and roughness together cannot fall much below √ε.
        let (enough, decent) = (epsilon.powf(0.4), epsilon.powf(0.2));
        let first = epsilon.sqrt().sqrt() * if size > 0.0 { size } else { 1.0 };
        let mut at = |step: f64| {
            // A step that the sum holds exactly.
            let step = (F::of(size + step) - F::of(size)).wide();
            Self::with_step(&mut f, value, step, epsilon)
        };
        let start = at(first);
        let mut best = start;
        // Shorter steps go first: from far enough off, a ripple on a parabola looks smooth too.
        for direction in [-1, 1] {
            let mut last = start;
            if direction > 0 && best.step < start.step && best.doubt() <= decent {
                break;
            }
            for rung in 1..=RUNGS {
                let is_exhausted =
                    if direction < 0 { last.rounding > enough } else { last.roughness.is_nan() };
                let is_past_best = best.doubt() <= decent && last.doubt() > best.doubt();
                if is_exhausted || is_past_best || best.doubt() <= enough {
                    break;
                }
                last = at(first * RUNG.powi(direction * rung));
                // A step must be clearly better, so that the first stands where none is.
                if last.doubt() < best.doubt() / 2.0 || !best.derivative.is_finite() {
                    best = last;
                }
            }
        }
        best
    }

    fn with_step(f: &mut impl FnMut(f64) -> f64, value: f64, step: f64, epsilon: f64) -> Self {
        let [right, left, far_right, far_left] =
            [1.0, -1.0, 2.0, -2.0].map(|k| f(k * step) - value);
        let (fine, coarse) = (right - left, (far_right - far_left) / 2.0);
        let (third, fourth) = (coarse - fine, far_right + far_left - 4.0 * (right + left));
        let (change, noise) = (right.abs() + left.abs(), epsilon * value.abs());
        Self {
            // Richardson's extrapolation, whose error is of the order step⁴.
            derivative: (fine - third / 3.0) / (2.0 * step),
            error: (third.abs() + fourth.abs() + 16.0 * noise + epsilon.cbrt() * fine.abs()) / step,
            step,
            rounding: if change == 0.0 { f64::INFINITY } else { noise / change },
            roughness: if change == 0.0 {
                0.0
            } else {
                (fourth / change).abs() + (third / change).powi(2)
            },
        }
    }

    fn doubt(&self) -> f64 {
        let doubt = self.rounding + self.roughness;
        if doubt.is_nan() { f64::INFINITY } else { doubt }
    }

    /// The derivative of `f` by coordinate `i` of `point`, where it is `value`. `point` is left as it was.
    pub fn partial<F: Real>(
        mut f: impl FnMut(&[F]) -> f64,
        value: f64,
        point: &mut [F],
        i: usize,
    ) -> Self {
        let w = point[i];
        let along = |offset| {
            point[i] = w + F::of(offset);
            f(point)
        };
        let difference = Self::of::<F>(along, value, w.wide().abs());
        point[i] = w;
        difference
    }
}
