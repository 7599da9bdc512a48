use std::fmt;

/// A number to this many significant digits, with an exponent only where it is very large or small.
#[derive(Clone, Copy, Debug)]
pub struct Rounded(pub f64, pub usize);

impl Rounded {
    /// The number that is printed.
    pub fn value(self) -> f64 {
        format!("{:.*e}", self.1.clamp(1, 17) - 1, self.0).parse().unwrap_or(self.0)
    }
}

impl fmt::Display for Rounded {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // Adding zero turns −0 into 0.
        let value = self.value() + 0.0;
        if value == 0.0 || (1e-4..1e7).contains(&value.abs()) {
            write!(f, "{value}")
        } else {
            write!(f, "{value:e}")
        }
    }
}
