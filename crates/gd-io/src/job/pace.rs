//! Ranks check in with each other as they work, so that an error on one soon ends all.

use serde::{Deserialize, Serialize};

use super::Job;
use crate::error::{Error, Relayed, Result};

/// Parts between check-ins: enough to even out the ranks' speeds, and a fraction of a second's work.
const CHECK_IN_EVERY: usize = 64;

/// How far all ranks together have read.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Progress {
    /// Rows so far.
    pub rows: usize,
    /// Bytes of the files so far.
    pub bytes: u64,
    /// Bytes of the files in all, unless one is a pipe.
    pub total_bytes: Option<u64>,
}

#[derive(Serialize, Deserialize)]
enum State {
    Working,
    Done,
    Failed(Relayed),
}

pub(crate) struct Pace<'a> {
    job: &'a Job,
    /// This rank's own, if the work is reported.
    pub progress: Option<Progress>,
    steps: usize,
    /// Whether another rank has failed, after which none checks in again.
    is_stopped: bool,
}

impl Job {
    /// Runs this rank's share of some work. If any rank fails, all return the same error.
    pub fn together<T>(&self, work: impl FnOnce(&mut Pace) -> Result<T>) -> Result<T> {
        let mut pace = Pace { job: self, progress: None, steps: 0, is_stopped: false };
        let result = work(&mut pace);
        match &result {
            _ if pace.is_stopped => {}
            Err(error) => _ = pace.check_in(State::Failed(error.into()))?,
            Ok(_) => while !pace.check_in(State::Done)? {},
        }
        result
    }

    /// The same for work that has been done.
    pub fn agree<T>(&self, result: Result<T>) -> Result<T> {
        self.together(|_| result)
    }
}

impl Pace<'_> {
    /// Counts a part as done.
    pub fn step(&mut self) -> Result<()> {
        self.steps += 1;
        if self.job.ranks.count() == 1 || self.steps.is_multiple_of(CHECK_IN_EVERY) {
            self.check_in(State::Working)?;
        }
        Ok(())
    }

    /// Whether all are done, or the error of the first rank that failed, if that is another.
    fn check_in(&mut self, state: State) -> Result<bool> {
        let mut sum = Progress { rows: 0, bytes: 0, ..self.progress.unwrap_or_default() };
        let mut are_done = true;
        for (rank, (state, theirs)) in
            self.job.gather((state, self.progress.unwrap_or_default())).into_iter().enumerate()
        {
            (sum.rows, sum.bytes) = (sum.rows + theirs.rows, sum.bytes + theirs.bytes);
            match state {
                State::Working => are_done = false,
                State::Done => {}
                State::Failed(_) if rank == self.job.ranks.rank() => return Ok(true),
                State::Failed(error) => {
                    self.is_stopped = true;
                    return Err(Error::from(error));
                }
            }
        }
        if let (Some(report), Some(_)) = (&self.job.report, self.progress) {
            report(sum);
        }
        Ok(are_done)
    }
}
