//! The values that a family of models allows its target.

use serde::{Deserialize, Serialize};

use super::Complete;
use crate::error::{Error, Problem, Result};
use crate::formats::Cells;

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
    pub fn check(self, cells: &mut Cells, complete: &Complete) -> Result<()> {
        let range = match self {
            Self::NotNegative => "at least 0",
            Self::Positive => "above 0",
            Self::Share => "from 0 to 1",
        };
        let stray = complete.select(cells.values().enumerate()).find(|&(_, y)| !self.contains(y));
        stray.map_or(Ok(()), |(row, y)| {
            Err(cells.blame(Some(row), Error::cell(y, Problem::OutOfRange(range))))
        })
    }
}
