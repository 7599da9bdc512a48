//! The kinds of work, and when two answers to one agree.

use gd_problems::Loss;
use serde::{Deserialize, Serialize};

/// The work that every contender of a task does.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Job {
    /// Minimises the mean loss + l1·‖w‖₁ + (l2/2)·‖w‖².
    Fit {
        l1: f64,
        l2: f64,
    },
    /// An unpenalised logistic fit, and its standard errors.
    StandardErrors,
    /// A lasso's path in each fold, and then a fit to all rows. Since the folds differ, that fit is at
    /// the weight which gd chose.
    CrossValidate {
        folds: usize,
        chosen: f64,
    },
    /// The parameters a, c and tau of a·exp(−t/tau) + c.
    Curve {
        start: [f64; 3],
    },
    /// A logistic fit, from the CSV file on.
    FitCsv {
        l2: f64,
    },
    /// The same by a command whose heap the system holds to this many megabytes.
    FitCapped {
        l2: f64,
        megabytes: u32,
    },
    ReadCsv,
    /// Reads a table of numbers, text and times, with gaps.
    ReadFlights,
    Gradient {
        loss: Loss,
    },
    SgdEpoch {
        rate: f64,
        l2: f64,
    },
    AdamEpoch {
        rate: f64,
        batch: usize,
    },
    /// Steps on a quadratic form. The time is given for one step.
    Steps {
        dimension: usize,
        steps: u64,
        rate: f64,
        mu: f64,
    },
    /// The optimum is 0, which has no relative error, so all stop at the same gradient norm.
    Rosenbrock {
        dimension: usize,
        gradient_norm: f64,
    },
    AdamUpdate {
        dimension: usize,
        rate: f64,
    },
    /// Each figure shows plain descent on 20x² + y², and is saved in 1280 × 720 pixels.
    LossCurve {
        steps: u64,
    },
    Contours {
        steps: u64,
    },
    Animation {
        steps: u64,
    },
}

impl Job {
    /// Whether the job is to find an optimum, at a tolerance that each solver has to be given.
    pub fn is_fit(self) -> bool {
        let is_epoch = matches!(self, Self::SgdEpoch { .. } | Self::AdamEpoch { .. });
        matches!(self, Self::Curve { .. }) || (self.penalties().is_some() && !is_epoch)
    }

    pub fn reads_a_file(self) -> bool {
        matches!(
            self,
            Self::FitCsv { .. } | Self::FitCapped { .. } | Self::ReadCsv | Self::ReadFlights
        )
    }

    /// The L1 and L2 weights, if the answer is a linear model, which its objective then stands for.
    pub fn penalties(self) -> Option<(f64, f64)> {
        match self {
            Self::Fit { l1, l2 } => Some((l1, l2)),
            Self::CrossValidate { chosen, .. } => Some((chosen, 0.0)),
            Self::FitCsv { l2 } | Self::FitCapped { l2, .. } | Self::SgdEpoch { l2, .. } => {
                Some((0.0, l2))
            }
            Self::StandardErrors | Self::AdamEpoch { .. } => Some((0.0, 0.0)),
            _ => None,
        }
    }

    /// The largest relative difference at which two answers agree.
    pub fn agreement(self) -> f64 {
        match self {
            // Each contender shuffles in its own way, and Vowpal Wabbit only descends by rows.
            Self::SgdEpoch { .. } | Self::AdamEpoch { .. } | Self::FitCapped { .. } => 1e-2,
            Self::Rosenbrock { .. } => 1e-6,
            _ if self.is_fit() => 1e-6,
            _ => 1e-9,
        }
    }

    /// The extension of the picture that the job saves, if it is a figure.
    pub fn picture(self) -> Option<&'static str> {
        match self {
            Self::LossCurve { .. } | Self::Contours { .. } => Some("png"),
            Self::Animation { .. } => Some("gif"),
            _ => None,
        }
    }
}

/// The first and the last weight, which stand for a point too long to send.
pub fn ends<'a>(
    point: impl IntoIterator<Item = &'a f64, IntoIter: DoubleEndedIterator>,
) -> Vec<f64> {
    let mut weights = point.into_iter().copied();
    [weights.next(), weights.next_back()].into_iter().flatten().collect()
}

/// The customary start: −1.2, 1, −1.2, 1, …
pub fn rosenbrock_start(dimension: usize) -> Vec<f64> {
    [-1.2, 1.0].repeat(dimension / 2)
}
