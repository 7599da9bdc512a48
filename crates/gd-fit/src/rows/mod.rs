//! All that a fit learns from its data. Each fact is a reduction over blocks of rows, merged by a sum
//! or a maximum, or comes from a sample. Nothing outside this folder sees the matrix.

mod batches;
mod columns;
mod entries;
mod exchange;
mod extremes;
mod gram;
mod hessian;
mod panels;
mod residuals;
mod source;
mod stored;

pub(crate) use batches::Batches;
pub(crate) use columns::Columns;
pub(crate) use gram::{Gram, Layout, Part};
pub(crate) use hessian::Hessian;
pub(crate) use source::Source;
pub(crate) use stored::Stored;

use gd_core::Batch;
use gd_problems::{Loss, Merge};
use std::sync::Arc;

/// Up to this many values, subtracting the centres as the rows are read takes no time to speak of.
const FEW_VALUES: usize = 200_000;
/// In more data, a centre of up to this many times a column's size is left in. It costs two digits.
const HARMLESS_REMOTENESS: f64 = 100.0;

/// Rows in standard form.
#[derive(Clone)]
pub(crate) struct Rows<'a> {
    pub source: Source<'a>,
    pub columns: Arc<Columns>,
}

impl<'a> Rows<'a> {
    /// The column `offset` is added to every margin, and not fitted.
    pub fn survey(mut source: Source<'a>, offset: Option<usize>) -> Self {
        let (shape, mut columns) = (source.shape, Columns::survey(&source));
        if let Some(place) = offset.map(|column| shape.intercept + column) {
            (columns.offset_place, columns.centre[place], columns.scale[place]) =
                (Some(place), 0.0, 0.0);
        }
        let is_small = source.count() * shape.values_per_row <= FEW_VALUES;
        let harmless = if is_small { 1.0 } else { HARMLESS_REMOTENESS };
        if (0..columns.scale.len()).any(|place| columns.remoteness(place) > harmless) {
            source = source.centred(&columns.centre[shape.intercept..]);
            columns.centred_in_kernel = true;
        }
        Self { source, columns: columns.into() }
    }

    pub fn count(&self) -> usize {
        self.source.count()
    }

    pub fn family(&self) -> Loss {
        self.source.shape.family
    }

    pub fn outputs(&self) -> usize {
        self.family().outputs()
    }

    /// 1 with an intercept, else 0.
    pub fn intercept(&self) -> usize {
        self.source.shape.intercept
    }

    /// The number of places.
    pub fn width(&self) -> usize {
        self.columns.scale.len()
    }

    /// The number of coordinates.
    pub fn dimension(&self) -> usize {
        self.outputs() * self.width()
    }

    /// The places that have a weight to fit.
    pub fn places(&self) -> Vec<usize> {
        (0..self.width()).filter(|&place| self.columns.scale[place] > 0.0).collect()
    }

    /// A place's coordinate in each output.
    pub fn coordinates(&self, place: usize) -> impl Iterator<Item = usize> + use<> {
        (place..self.dimension()).step_by(self.width())
    }

    /// Shifts the weights of the first `places` places so that they sum to 0 over the classes of a
    /// softmax. That changes no probability.
    pub fn centre_classes(&self, weights: &mut [f64], places: usize) {
        for place in (0..places).filter(|_| self.outputs() > 1) {
            let mean =
                self.coordinates(place).map(|i| weights[i]).sum::<f64>() / self.outputs() as f64;
            self.coordinates(place).for_each(|i| weights[i] -= mean);
        }
    }

    /// See [`Source::sample`].
    pub fn sample(&self, wanted: usize) -> Self {
        self.with(self.source.sample(wanted))
    }

    /// The same columns on other rows.
    pub fn with(&self, source: Source<'a>) -> Self {
        Self { source, columns: self.columns.clone() }
    }

    /// The same columns with one output and a constant curvature: enough to tell how they depend on each other.
    pub fn without_family(&self) -> Self {
        let mut rows = self.clone();
        rows.source.shape.family = Loss::Squared;
        rows
    }

    /// What turns a weighted sum over the rows into a mean.
    pub fn per_weight(&self) -> f64 {
        (self.count() as f64 * self.source.shape.mean_weight).recip()
    }

    /// The operations in a row's margins under this many models.
    fn work(&self, models: usize) -> usize {
        (models + 1) * (4 * self.source.shape.values_per_row + 16)
    }

    /// The mean loss.
    pub fn loss(&self, weights: &[f64]) -> f64 {
        self.source.evaluate(&self.columns.model(weights), Batch::All, None)
    }

    /// The mean loss on `batch`, and its gradient.
    pub fn loss_and_gradient(&self, weights: &[f64], batch: Batch<'_>) -> (f64, Vec<f64>) {
        // It is overwritten, and a short copy is quicker to make than zeros.
        let mut gradient = weights.to_vec();
        let loss = self.source.evaluate(&self.columns.model(weights), batch, Some(&mut gradient));
        self.columns.standardise_sums(1.0, &mut gradient);
        (loss, gradient)
    }

    /// The mean target or, for several outputs, the share of each class.
    pub fn means(&self) -> Vec<f64> {
        let outputs = self.outputs();
        let sums = self.source.reduce(Merge::Sum, outputs, 4, &|block, sums| match sums {
            [sum] => *sum += block.rows().map(|row| row.weight * row.target).sum::<f64>(),
            _ => block.rows().for_each(|row| sums[row.target as usize] += row.weight),
        });
        sums.iter().map(|sum| sum / (self.count() as f64 * self.source.shape.mean_weight)).collect()
    }

    /// The mean of what the offset alone predicts, if there is one.
    pub fn offset_mean(&self) -> Option<f64> {
        let column = self.columns.offset_place? - self.intercept();
        let sums = self.source.reduce(Merge::Sum, 1, self.work(0), &|block, sum| {
            for row in block.rows() {
                let mut mean = [block.matrix.value(row.index, column)];
                self.family().inverse_link(&mut mean);
                sum[0] += row.weight * mean[0];
            }
        });
        Some(sums[0] * self.per_weight())
    }

    /// For each place, in standard units: its standard deviation (with no intercept, its root mean square)
    /// and, if it is an indicator or mostly 0, the root mean square of its other values.
    pub fn spreads(&self) -> Vec<(f64, Option<f64>)> {
        let (first, columns) = (self.intercept(), &*self.columns);
        self.source.note_pass();
        let sums =
            self.source.reduce(Merge::Sum, 5 * self.width(), self.work(1), &|block, sums| {
                let sums = sums.as_chunks_mut::<5>().0;
                for row in block.rows() {
                    block.matrix.visit_row(row.index, |j, value| {
                        let (x, raw) =
                            (columns.standard(first + j, value), value * columns.scale[first + j]);
                        let terms = [x, x * x, f64::from(value != 0.0), raw, raw * raw];
                        sums[first + j]
                            .iter_mut()
                            .zip(terms)
                            .for_each(|(sum, t)| *sum += row.weight * t);
                    });
                }
            });
        let spread = |sums: &[f64; 5]| {
            let [mean, square, set, raw, raw_square] = sums.map(|sum| sum * self.per_weight());
            let variance = (square - first as f64 * mean * mean).max(0.0);
            // Cauchy and Schwarz's inequality is an equation just if all values but 0 are the same.
            let tolerance = f64::EPSILON.sqrt();
            let is_indicator =
                set < 1.0 - tolerance && raw * raw >= (1.0 - tolerance) * set * raw_square;
            let is_occasional = set > 0.0 && (is_indicator || set < 0.5);
            (variance.sqrt(), is_occasional.then(|| (raw_square / set).sqrt()))
        };
        sums.as_chunks().0.iter().map(spread).collect()
    }
}
