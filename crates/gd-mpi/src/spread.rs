//! An objective whose rows are spread over ranks.

use gd_core::{Batch, Error, ErrorSlot, Objective, Real};
use gd_ranks::Ranks;
use std::ops::Range;

/// The mean or the sum over the rows of all ranks, which are numbered one rank after another.
///
/// Every rank runs the same descent on it, with the same start and seed, and takes the steps that one process
/// would take on all rows, up to rounding. Penalty factors count if the shares have a dimension. Each evaluation is one all-reduce of the gradient. If a share
/// fails, the run ends with its message on every rank.
pub struct Spread<'r, O> {
    share: Option<O>,
    ranks: &'r dyn Ranks,
    own: Range<usize>,
    rows: usize,
    /// The mean weight of this rank's rows, over that of all.
    relative_weight: f64,
    is_sum: bool,
    /// For each coordinate, if the shares know their dimension.
    penalty_factors: Option<Vec<f64>>,
    errors: Option<ErrorSlot>,
}

impl<'r, O> Spread<'r, O> {
    /// From this rank's share, or `None` if it has no rows. Every rank must call it.
    ///
    /// # Errors
    /// If no share has [`rows`](Objective::rows), one that is given has none, or their dimensions differ.
    pub fn new<F: Real>(share: Option<O>, ranks: &'r dyn Ranks) -> Result<Self, Error>
    where
        O: Objective<F>,
    {
        let (mut counts, mut largest) = (vec![0.0; ranks.count()], [f64::NEG_INFINITY; 5]);
        if let Some(share) = &share {
            let (dimension, rows) = (share.dimension().unwrap_or(0) as f64, share.rows());
            let [lacks_rows, is_sum, can_fail] =
                [rows == 0, share.is_sum(), share.error_slot().is_some()].map(f64::from);
            (counts[ranks.rank()], largest) =
                (rows as f64, [dimension, -dimension, lacks_rows, is_sum, can_fail]);
        }
        ranks.sum(&mut counts);
        ranks.max(&mut largest);
        let [dimension, least, lacks_rows, is_sum, can_fail] = largest;
        if lacks_rows != 0.0 {
            return Err(Error::NoRows);
        }
        Error::unless_length("a rank's point", dimension as usize, -least as usize)?;
        let factor = |i| share.as_ref().map_or(0.0, |share| share.penalty_factor(i));
        let mut factors = Vec::from_iter((0..dimension as usize).map(factor));
        ranks.max(&mut factors);

        let before = |rank: usize| counts[..rank].iter().sum::<f64>() as usize;
        Ok(Self {
            share,
            ranks,
            own: before(ranks.rank())..before(ranks.rank() + 1),
            rows: before(ranks.count()),
            relative_weight: 1.0,
            is_sum: is_sum > 0.0,
            penalty_factors: Some(factors).filter(|factors| !factors.is_empty()),
            errors: (can_fail > 0.0).then(ErrorSlot::default),
        })
    }

    /// For shares that are weighted means: the total weight of this rank's rows. Every rank must call it.
    #[must_use]
    pub fn weighted(self, weight: f64) -> Self {
        let mut total = [weight];
        self.ranks.sum(&mut total);
        let relative_weight = weight / self.own.len() as f64 * self.rows as f64 / total[0];
        Self { relative_weight, ..self }
    }

    /// Sums over the ranks what `evaluate` returns and writes for the share's rows of `batch`.
    fn sum<F: Real>(
        &self,
        batch: Batch<'_>,
        gradient: &mut [F],
        evaluate: impl FnOnce(&O, Batch<'_>, &mut [F]) -> f64,
    ) -> f64
    where
        O: Objective<F>,
    {
        let (start, end) = (self.own.start, self.own.end);
        let list;
        let own = match batch {
            Batch::All => Batch::All,
            Batch::Span(from, to) => {
                Batch::Span(from.clamp(start, end) - start, to.clamp(start, end) - start)
            }
            Batch::List(rows) => {
                list = Vec::from_iter(
                    rows.iter().filter(|row| self.own.contains(row)).map(|row| row - start),
                );
                Batch::List(&list)
            }
        };
        // The gradient, the loss, and the number of shares that failed.
        let (mut sums, mut error) = (vec![0.0; gradient.len() + 2], None);
        let count = own.count(end - start);
        if let Some(share) = self.share.as_ref().filter(|_| count > 0) {
            let part = self.relative_weight * count as f64 / batch.count(self.rows) as f64;
            let (factor, loss) =
                (if self.is_sum { 1.0 } else { part }, evaluate(share, own, gradient));
            let values = gradient.iter().map(|g| g.wide()).chain([loss]);
            sums.iter_mut().zip(values).for_each(|(sum, value)| *sum = factor * value);
            error = share.error_slot().and_then(ErrorSlot::take);
            sums[gradient.len() + 1] = f64::from(error.is_some());
        }
        self.ranks.sum(&mut sums);
        gradient.iter_mut().zip(&sums).for_each(|(g, &sum)| *g = F::of(sum));
        match &self.errors {
            Some(errors) if sums[gradient.len() + 1] > 0.0 => errors
                .catch(|| gd_ranks::agree(self.ranks, error.map_or(Ok(f64::NAN), Err), Into::into)),
            _ => sums[gradient.len()],
        }
    }
}

impl<F: Real, O: Objective<F>> Objective<F> for Spread<'_, O> {
    fn loss(&self, weights: &[F]) -> f64 {
        self.sum(Batch::All, &mut [], |share, _, _| share.loss(weights))
    }

    fn gradient(&self, weights: &[F], batch: Batch<'_>, gradient: &mut [F]) {
        self.sum(batch, gradient, |share, batch, gradient| {
            share.gradient(weights, batch, gradient);
            0.0
        });
    }

    fn loss_and_gradient(&self, weights: &[F], gradient: &mut [F]) -> f64 {
        self.sum(Batch::All, gradient, |share, _, gradient| {
            share.loss_and_gradient(weights, gradient)
        })
    }

    fn dimension(&self) -> Option<usize> {
        self.penalty_factors.as_ref().map(Vec::len)
    }

    fn rows(&self) -> usize {
        self.rows
    }

    fn is_sum(&self) -> bool {
        self.is_sum
    }

    fn penalty_factor(&self, coordinate: usize) -> f64 {
        self.penalty_factors.as_ref().map_or(1.0, |factors| factors[coordinate])
    }

    fn error_slot(&self) -> Option<&ErrorSlot> {
        self.errors.as_ref()
    }
}
