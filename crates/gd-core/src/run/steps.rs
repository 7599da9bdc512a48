//! The loop itself.

use super::Run;
use crate::linear_algebra::{add_scaled, norm, scale};
use crate::{Batch, Checkpoint, Halt, Method, Objective, Real, Sampler};

/// Why the loop hands back control early.
pub(super) enum Pause {
    Halted(Halt),
    SmallGradient,
    LossSettled,
    ObjectiveFailed,
}

impl<F: Real, O: Objective<F> + ?Sized, M: Method, S: Sampler> Run<'_, F, O, M, S> {
    /// Gradient, update, and the tests that are cheap enough for every step.
    pub(super) fn step_until(&mut self, until: u64) -> Result<(), Pause> {
        let (in_batches, searches, watched) = (self.in_batches(), self.searches(), self.may_stop());
        let errors = self.objective.error_slot();
        let Checkpoint {
            method,
            sampler,
            settings,
            steps,
            point,
            state,
            average,
            monitor,
            units,
            ..
        } = &mut self.now;
        let problem = units.problem(self.objective, settings);
        let watched = watched && !in_batches;
        let loss_tolerance = settings.loss_tolerance.filter(|_| watched);
        let needs_loss = !in_batches && (loss_tolerance.is_some() || errors.is_some());
        if in_batches {
            point.gradient.fill(F::zero());
        }

        while *steps < until {
            if in_batches {
                let batch = super::rows::batch(self.objective, sampler, *steps);
                method.differentiate(state, &problem, point, (*steps, batch));
            }
            if let Some(longest) = settings.clip {
                let excess = norm(&point.gradient) / longest;
                scale(&mut point.gradient, excess.max(1.0).recip());
            }
            method
                .step(state, &problem, point, *steps, settings.rate_at(*steps))
                .map_err(Pause::Halted)?;
            *steps += 1;
            if let Some(from) = settings.average_from {
                let share = (steps.saturating_sub(from).max(1) as f64).recip();
                scale(average, 1.0 - share);
                add_scaled(average, share, &point.weights);
            }

            // The next step's gradient, which a search has found already.
            if !searches && needs_loss {
                problem.evaluate(point);
            } else if !searches && !in_batches {
                problem.differentiate(point, Batch::All);
            }

            if let Some(errors) = errors {
                if errors.is_set() {
                    return Err(Pause::ObjectiveFailed);
                } else if needs_loss && point.is_finite() {
                    monitor.keep_if_best(point);
                }
            }
            if watched && norm(&point.gradient) <= monitor.small_gradient {
                return Err(Pause::SmallGradient);
            }
            if loss_tolerance.is_some_and(|tolerance| monitor.loss_settled(point.loss, tolerance)) {
                return Err(Pause::LossSettled);
            }
        }
        Ok(())
    }
}
