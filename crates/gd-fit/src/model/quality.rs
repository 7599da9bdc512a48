//! How well a model predicts, as sums over a table. Rows are taken a piece at a time, so that memory does
//! not grow with rows times classes.

use crate::table::{Slab, Table};
use crate::{Error, Examples, Model};
use gd_core::Batch;
use gd_problems::{Column, Linear, Matrix, Merge};
use ndarray::Array2;
use serde::Serialize;

/// The margins in a piece: few enough to stay in the cache.
const PIECE: usize = 1 << 11;
/// The rows whose residuals are given, if not all are in memory.
const RESIDUALS: usize = 20_000;

/// How well a model predicts some targets.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(untagged)]
pub enum Quality {
    /// Of a linear model.
    Regression {
        /// The share of the targets' variance that is explained; NaN if they have none.
        r_squared: f64,
        /// The root of the mean squared residual.
        rmse: f64,
    },
    /// Of a regression of counts, amounts or shares.
    Deviance {
        /// The deviance for each row: twice the mean loss.
        mean_deviance: f64,
        /// The root of the mean squared difference between target and prediction.
        rmse: f64,
    },
    /// Of a classifier.
    Classification {
        /// The mean cross-entropy.
        log_loss: f64,
        /// The share of rows whose most likely class is the right one.
        accuracy: f64,
    },
}

/// A row of a regression or a curve, as it is drawn.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Residual {
    /// The value of the only column, or else the prediction.
    pub x: f64,
    /// The target or, for a curve, the left side of its equation.
    pub target: f64,
    /// What the model makes of that.
    pub prediction: f64,
}

/// A model, and a table whose targets it has checked and encoded.
pub(super) struct Judge<'a> {
    pub model: &'a Model,
    pub table: Table<'a>,
    /// Each intercept followed by its coefficients.
    weights: Vec<f64>,
}

impl Model {
    /// How well the model predicts `y` from `x`.
    ///
    /// # Errors
    /// As [`predict`](Self::predict), and if `y` has another length or a label that the model lacks.
    pub fn quality<'x, 'y>(
        &self,
        x: impl Into<Matrix<'x>>,
        y: impl Into<Column<'y>>,
    ) -> Result<Quality, Error> {
        let (x, y) = (x.into(), y.into());
        Judge::new(self, Table::new(&Examples::new(x.view(), &y[..]))?)?.quality()
    }

    /// The [`quality`](Self::quality) when each row counts as often as its weight says.
    ///
    /// # Errors
    /// As [`quality`](Self::quality), and if a weight is negative.
    pub fn weighted_quality<'x, 'y, 'w>(
        &self,
        x: impl Into<Matrix<'x>>,
        y: impl Into<Column<'y>>,
        weights: impl Into<Column<'w>>,
    ) -> Result<Quality, Error> {
        let (x, y, weights) = (x.into(), y.into(), weights.into());
        let examples = Examples::new(x.view(), &y[..]).weights(&weights[..]);
        Judge::new(self, Table::new(&examples)?)?.quality()
    }

    /// The targets and predictions of all rows or, past memory or across ranks, of an even sample of 20,000
    /// to 40,000.
    ///
    /// # Errors
    /// As [`quality`](Self::quality), and if the model is a classifier.
    pub fn residuals<'e>(&self, examples: impl Into<Examples<'e>>) -> Result<Vec<Residual>, Error> {
        if self.loss().is_classifier() {
            return Err(gd_core::Error::Combination("residuals", "a classifier").into());
        }
        let examples = examples.into();
        let judge = Judge::new(self, Table::new(&examples)?)?;
        let table = &judge.table;
        let rows = table.all().sample(table.whole().map_or(RESIDUALS, |_| table.count), 1);
        let found = table.collect(&rows, |slab, rows, found| {
            for rows in judge.pieces(rows) {
                let (margins, targets) = (judge.margins(slab, rows), judge.targets(slab, rows));
                for ((row, target), guess) in
                    rows.indices(0).zip(targets).zip(self.guesses(&margins))
                {
                    let x = if table.columns == 1 { slab.x.value(row, 0) } else { guess };
                    found.extend([x, target, guess]);
                }
            }
        });
        let residual = |&[x, target, prediction]: &[f64; 3]| Residual { x, target, prediction };
        table.finish(Ok(found.as_chunks().0.iter().map(residual).collect()))
    }
}

impl<'a> Judge<'a> {
    pub fn new(model: &'a Model, mut table: Table<'a>) -> Result<Self, Error> {
        table.encode(&model.classes)?;
        table.check_targets(model.loss())?;
        let weights = match &model.curve {
            Some(curve) => {
                curve.values(model, &Array2::<f64>::zeros((0, table.columns)))?;
                table.check(|slab| {
                    slab.y.chunks(PIECE).try_for_each(|y| curve.left_side(y).map(drop))
                })?;
                model.weights()?
            }
            None => model.weights_for(table.columns)?,
        };
        Ok(Self { model, table, weights: weights.iter().copied().collect() })
    }

    pub fn pieces<'b>(&self, rows: Batch<'b>) -> impl Iterator<Item = Batch<'b>> + use<'b> {
        let size = self.model.piece(PIECE, self.table.columns, self.table.values_per_row);
        let count = rows.count(0);
        (0..count).step_by(size).map(move |first| rows.part(first..count.min(first + size)))
    }

    /// The operations in a row's margins and loss.
    pub fn work(&self) -> usize {
        self.model.loss().outputs() * (self.table.values_per_row + 30)
    }

    /// The margins of some rows, or the values of a curve, found on the calling thread.
    pub fn margins(&self, slab: &Slab<'_>, rows: Batch<'_>) -> Array2<f64> {
        let shape = (rows.count(0), self.model.loss().outputs());
        let mut margins = Vec::with_capacity(shape.0 * shape.1);
        if let Some(curve) = &self.model.curve {
            let mut x = Array2::zeros((shape.0, self.table.columns));
            x.indexed_iter_mut().for_each(|((i, j), x)| *x = slab.x.value(rows.row(i), j));
            margins = curve.values(self.model, &x).expect("the curve was tried on this width");
        } else {
            let data = Linear::block(self.model.loss(), slab.x.view(), slab.y, None, &[]);
            data.sweep(&self.weights, rows, &mut [], &mut |_, row| margins.extend(&*row));
        }
        Array2::from_shape_vec(shape, margins).expect("each row has its margins")
    }

    /// What the model is to predict for some rows.
    fn targets(&self, slab: &Slab<'_>, rows: Batch<'_>) -> Vec<f64> {
        let targets = Vec::from_iter(rows.indices(0).map(|row| slab.y[row]));
        match &self.model.curve {
            Some(curve) => curve.left_side(&targets).expect("the targets were checked"),
            None => targets,
        }
    }

    /// The weighted means of what `add` adds to `len` sums, for each row's target and weight.
    pub fn means(&self, len: usize, add: impl Fn(f64, f64, &mut [f64]) + Sync) -> Vec<f64> {
        let table = &self.table;
        let sums = table.reduce(&table.all(), Merge::Sum, len, 4, &|slab, rows, sums| {
            for rows in self.pieces(rows) {
                let targets = rows.indices(0).zip(self.targets(slab, rows));
                targets.for_each(|(row, target)| add(target, slab.weight(row), sums));
            }
        });
        sums.iter().map(|sum| sum / (table.count as f64 * table.mean_weight)).collect()
    }

    /// The targets' mean and variance. The second pass corrects the rounding of the first.
    pub fn moments(&self) -> (f64, f64) {
        let centre = self.means(1, |y, weight, sum| sum[0] += weight * y)[0];
        let around = self.means(2, |y, weight, sums| {
            sums[0] += weight * (y - centre);
            sums[1] += weight * (y - centre).powi(2);
        });
        (centre + around[0], (around[1] - around[0].powi(2)).max(0.0))
    }

    pub fn quality(&self) -> Result<Quality, Error> {
        let (Self { model, table, .. }, loss) = (self, self.model.loss());
        let sums = table.reduce(&table.all(), Merge::Sum, 3, self.work(), &|slab, rows, sums| {
            for rows in self.pieces(rows) {
                let (margins, targets) = (self.margins(slab, rows), self.targets(slab, rows));
                let found =
                    loss.of_rows(&margins, &targets).into_iter().zip(model.guesses(&margins));
                let mut piece = [0.0; 3];
                for ((row, &target), (row_loss, guess)) in rows.indices(0).zip(&targets).zip(found)
                {
                    let third = match loss.is_classifier() {
                        true => f64::from(guess == target),
                        false => (guess - target).powi(2),
                    };
                    let weight = slab.weight(row);
                    if weight > 0.0 {
                        piece
                            .iter_mut()
                            .zip([1.0, row_loss, third])
                            .for_each(|(sum, t)| *sum += weight * t);
                    }
                }
                // An infinite margin can have a loss of 0, but must be reported all the same.
                piece[1] += if model.curve.is_none() { 0.0 * margins.sum() } else { 0.0 };
                sums.iter_mut().zip(piece).for_each(|(sum, part)| *sum += part);
            }
        });
        if !sums.iter().all(|sum| sum.is_finite()) {
            return Err(self.not_finite());
        }
        // The third is the mean squared error, or the accuracy.
        let (mean_loss, third) = (sums[1] / sums[0], sums[2] / sums[0]);
        table.finish(Ok(if loss.is_quadratic() {
            let (mean, variance) = self.moments();
            let is_constant = variance <= (4.0 * f64::EPSILON * mean).powi(2);
            let r_squared = if is_constant { f64::NAN } else { 1.0 - third / variance };
            Quality::Regression { r_squared, rmse: third.sqrt() }
        } else if loss.is_classifier() {
            Quality::Classification { log_loss: mean_loss, accuracy: third }
        } else {
            Quality::Deviance { mean_deviance: 2.0 * mean_loss, rmse: third.sqrt() }
        }))
    }

    fn not_finite(&self) -> Error {
        match (self.table.not_finite(), &self.model.curve) {
            (Error::Overflow, Some(curve)) => {
                let predict = |slab: &Slab<'_>| curve.predict(self.model, slab.x.view()).map(drop);
                self.table.check(predict).err().unwrap_or(Error::Overflow)
            }
            (error, _) => error,
        }
    }
}
