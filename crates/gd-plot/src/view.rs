//! The views in which runs can be drawn.

use std::{fmt, str::FromStr};

use crate::{Color, Error};

/// One way to look at runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum View {
    /// The paths on the graph of a loss of one variable.
    Curve,
    /// The paths on the contours of a loss of two variables.
    Contours,
    /// The paths on the surface of a loss of two variables.
    Surface,
    /// The loss against the step.
    Loss,
    /// Each variable against the step.
    Parameters,
    /// The data, and the curve that each run has fitted to them.
    Fit,
}

impl View {
    const ALL: [Self; 6] =
        [Self::Curve, Self::Contours, Self::Surface, Self::Loss, Self::Parameters, Self::Fit];
    /// The names that views are parsed from and printed as.
    pub const NAMES: [&str; 6] = ["curve", "contours", "surface", "loss", "parameters", "fit"];

    /// The views that suit a loss of so many variables.
    pub fn suiting(variables: usize) -> &'static [Self] {
        match variables {
            1 => &[Self::Curve],
            2 => &[Self::Contours],
            _ => &[Self::Loss, Self::Parameters],
        }
    }

    /// Whether the view shows the paths on the loss itself.
    pub fn shows_paths(self) -> bool {
        matches!(self, Self::Curve | Self::Contours | Self::Surface)
    }

    pub(crate) fn check(self, variables: usize, has_data: bool) -> Result<(), Error> {
        let needs = match self {
            Self::Curve if variables != 1 => "one variable",
            Self::Contours | Self::Surface if variables != 2 => "two variables",
            Self::Fit if !has_data => "data",
            _ => return Ok(()),
        };
        Err(Error::View { view: self, needs })
    }

    /// The most runs that one panel can show clearly. Paths on a curve all lie on that curve.
    pub(crate) fn runs_in_a_panel(self) -> usize {
        match self {
            Self::Curve | Self::Parameters => 1,
            Self::Contours | Self::Surface => 6,
            Self::Loss | Self::Fit => Color::CYCLE.len(),
        }
    }
}

impl FromStr for View {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        let named = |view: &Self| view.to_string().eq_ignore_ascii_case(name.trim());
        Self::ALL.into_iter().find(named).ok_or_else(|| Error::UnknownView(name.to_owned()))
    }
}

impl fmt::Display for View {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(Self::NAMES[*self as usize])
    }
}
