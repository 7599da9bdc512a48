//! The values that a family of models allows its target.

use serde::{Deserialize, Serialize};

use super::Complete;
use crate::error::{Error, Problem, Result};
use crate::table::{Cells, Part};

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Support {
    NotNegative,
    Positive,
    Share,
}

impl Support {
    pub fn contains(self, y: f64) -> bool {
        match self {
            Self::NotNegative => y >= 0.0,
            Self::Positive => y > 0.0,
            Self::Share => (0.0..=1.0).contains(&y),
        }
    }

    /// Names the first complete row that lies outside.
    pub fn check(self, cells: &Cells, complete: &Complete) -> Result<()> {
        let range = match self {
            Self::NotNegative => "at least 0",
            Self::Positive => "above 0",
            Self::Share => "from 0 to 1",
        };
        let stray = |slot, part: &Part| {
            Ok(complete.values(cells, slot, part)?.find(|&(_, y)| !self.contains(y)))
        };
        cells.refuse(stray, |y| Error::cell(y, Problem::OutOfRange(range)))
    }
}
