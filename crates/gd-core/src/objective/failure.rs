use std::error::Error;
use std::fmt;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

/// Any error of an objective. `?` converts to it.
pub type BoxedError = Box<dyn Error + Send + Sync>;

/// Where an objective that can fail leaves its error for the run: see
/// [`Objective::error_slot`](crate::Objective::error_slot).
#[derive(Debug, Default)]
pub struct ErrorSlot(Mutex<Option<BoxedError>>);

impl ErrorSlot {
    /// The loss that `evaluate` gives. If it fails, this keeps the error and returns NaN, and
    /// `evaluate` is not called again until the error is taken.
    pub fn catch(&self, evaluate: impl FnOnce() -> Result<f64, BoxedError>) -> f64 {
        if self.is_set() {
            return f64::NAN;
        }
        evaluate().unwrap_or_else(|error| {
            *self.lock() = Some(error);
            f64::NAN
        })
    }

    pub(crate) fn is_set(&self) -> bool {
        self.lock().is_some()
    }

    /// Takes the error out, if there is one.
    pub fn take(&self) -> Option<BoxedError> {
        self.lock().take()
    }

    fn lock(&self) -> MutexGuard<'_, Option<BoxedError>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// An objective's own error, with what had been reached before it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Failure {
    /// The error as the objective gave it. `downcast_ref` recovers its type.
    pub error: Arc<dyn Error + Send + Sync>,
    /// The best point so far, which is the start if nothing better was seen.
    pub point: Vec<f64>,
    /// The loss at `point`, or `None` if the objective failed there too.
    pub loss: Option<f64>,
}

impl PartialEq for Failure {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.error, &other.error)
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.error.fmt(f)
    }
}
