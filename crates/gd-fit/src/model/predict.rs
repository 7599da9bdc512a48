//! A model's predictions for a matrix.

use crate::{Error, Model};
use gd_io::Schema;
use gd_problems::{Loss, Matrix};
use ndarray::{Array1, Array2, ArrayRef2, Axis, aview1, concatenate, s};

/// The margins that are held at a time.
pub(super) const PIECE: usize = 1 << 17;

impl Model {
    /// The mean target, or the most likely label, for each row of `x`.
    ///
    /// # Errors
    /// If `x` has another number of columns than the model, or a value that is not finite.
    pub fn predict<'x>(&self, x: impl Into<Matrix<'x>>) -> Result<Array1<f64>, Error> {
        let x = x.into();
        if let Some(curve) = &self.curve {
            return curve.predict(self, x).map(Array1::from);
        }
        x.check_layout()?;
        let (weights, mut predictions) =
            (self.weights_for(x.columns())?, Vec::with_capacity(x.rows()));
        let size = self.piece(PIECE, x.columns(), x.values_per_row());
        for rows in (0..x.rows()).step_by(size).map(|first| first..x.rows().min(first + size)) {
            let margins = finite(x, x.slice(rows).margins(&weights)?)?;
            let label = |guess: f64| self.classes.get(guess as usize).copied().unwrap_or(guess);
            predictions.extend(self.guesses(&margins).map(label));
        }
        finite(x, predictions).map(Array1::from)
    }

    /// The probability of each of the [`classes`](Self::classes) (across) for each row of `x`.
    ///
    /// # Errors
    /// As [`predict`](Self::predict), and if the model is no classifier.
    pub fn probabilities<'x>(&self, x: impl Into<Matrix<'x>>) -> Result<Array2<f64>, Error> {
        let x = x.into();
        let margins = finite(x, x.margins(&self.weights_for(x.columns())?)?)?;
        self.loss()
            .is_classifier()
            .then(|| probabilities(self.loss(), margins))
            .ok_or(Error::NotAClassifier)
    }

    /// For each row of `margins`, the value or the index of the most likely class.
    pub(super) fn guesses(&self, margins: &ArrayRef2<f64>) -> impl Iterator<Item = f64> {
        let loss = self.loss();
        margins.as_slice().unwrap_or_default().chunks(loss.outputs()).map(move |row| match loss {
            Loss::Logistic => f64::from(row[0] > 0.0),
            Loss::Softmax(count) => (1..count)
                .fold(0, |best, class| if row[class] > row[best] { class } else { best })
                as f64,
            _ => {
                let mut mean = [row[0]];
                loss.inverse_link(&mut mean);
                mean[0]
            }
        })
    }

    /// The rows that have about this many margins, but enough to outweigh setting up the weights.
    pub(super) fn piece(&self, margins: usize, columns: usize, values_per_row: usize) -> usize {
        (margins / self.loss().outputs()).max(32 * columns.div_ceil(values_per_row).max(1))
    }

    pub(super) fn weights_for(&self, columns: usize) -> Result<Array2<f64>, Error> {
        let mut weights = self.weights()?;
        // A schema that imputes marks unknown levels in further columns, which get the mean effect.
        if columns > self.coefficients.ncols() {
            self.check_schema()?;
            for factor in self.schema.iter().flat_map(Schema::factors) {
                let Some(shares) = factor.shares else { continue };
                let effects = self.coefficients.slice(s![.., factor.features]).dot(&aview1(shares));
                weights.push_column(effects.view()).expect("there is an effect for each output");
            }
        }
        gd_core::Error::unless_length("each row", weights.ncols() - 1, columns)?;
        Ok(weights)
    }
}

/// The probability of each class, from a classifier's margins.
pub(super) fn probabilities(loss: Loss, margins: Array2<f64>) -> Array2<f64> {
    let mut all =
        if loss == Loss::Logistic { concatenate![Axis(1), -&margins, margins] } else { margins };
    loss.predict(&mut all);
    all
}

/// `values`, unless one is not finite. The error then names the cell of `x` that is to blame, if one is.
fn finite<T>(x: Matrix<'_>, values: T) -> Result<T, Error>
where
    for<'v> &'v T: IntoIterator<Item = &'v f64>,
{
    if values.into_iter().all(|value| value.is_finite()) {
        Ok(values)
    } else {
        Err(Error::not_finite(x))
    }
}
