use crate::parse::{Constants, parse};
use crate::{Formula, ParseError};
use std::fmt;

/// `left = right`, for fitting to data. Names such as `e` and `pi` are variables here, since data may
/// have columns called so; [`constant`](crate::constant) gives their usual values.
///
/// ```
/// let equation: gd_formula::Equation = "ln(`body mass`) = a + e*x".parse()?;
/// assert_eq!(equation.left.variables(), ["body mass"]);
/// assert_eq!(equation.right.variables(), ["a", "e", "x"]);
/// # Ok::<(), gd_formula::ParseError>(())
/// ```
#[derive(Clone, Debug)]
pub struct Equation {
    /// What stands before the `=`.
    pub left: Formula,
    /// What stands after it.
    pub right: Formula,
    text: String,
    equals: usize,
}

impl Equation {
    /// The left side as it was typed.
    pub fn left_text(&self) -> &str {
        self.text[..self.equals].trim()
    }
}

impl std::str::FromStr for Equation {
    type Err = ParseError;

    /// R's `~` may stand for `=`.
    fn from_str(text: &str) -> Result<Self, ParseError> {
        let mut is_quoted = false;
        let equals = text.find(|c| {
            is_quoted ^= c == '`';
            !is_quoted && matches!(c, '=' | '~')
        });
        let advice = "the target and `=` are missing, as in `y = a*x + b`";
        let equals = equals.ok_or_else(|| ParseError::new(text, 0, advice))?;
        let left = parse(text, 0..equals, Constants::AreVariables)?;
        let right = parse(text, equals + 1..text.len(), Constants::AreVariables)?;
        Ok(Self { left, right, text: text.to_owned(), equals })
    }
}

impl fmt::Display for Equation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.text.trim())
    }
}
