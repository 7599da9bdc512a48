//! What reading gives.

use ndarray::Array1;

use crate::features::Features;
use crate::note::Note;
use crate::schema::Schema;

/// Rows with their targets, for a fit or a test.
#[derive(Debug)]
pub struct Dataset {
    /// The features, and what was left out on the way.
    pub rows: Rows,
    /// A value for each row of the features: a number, or an index into [`Schema::labels`].
    pub target: Array1<f64>,
    /// A weight for each row of the features, finite and not negative, if they were asked for.
    pub weights: Option<Array1<f64>>,
    /// The names and encodings, to be saved with the model.
    pub schema: Schema,
}

/// The rows of a file as a matrix.
#[derive(Debug)]
pub struct Rows {
    /// Only finite numbers, and at least one row unless it is one of [`Batches`](crate::Batches).
    pub features: Features,
    /// The file's data rows, counted from 0 and rising, that are not among the features.
    pub left_out: Vec<usize>,
    /// The columns of [`Reader::keep`](crate::Reader::keep): a name, and a cell for each data row.
    pub kept: Vec<(String, Vec<String>)>,
    /// What was left out, merged or converted.
    pub notes: Vec<Note>,
}

impl Rows {
    /// For each data row of the file, its row among the features, or `None` if it was left out.
    /// Predictions written in this order line up with the file.
    pub fn aligned(&self) -> impl Iterator<Item = Option<usize>> {
        let mut left_out = self.left_out.iter().peekable();
        let mut kept = 0..;
        (0..self.features.dim().0 + self.left_out.len())
            .map(move |row| if left_out.next_if_eq(&&row).is_some() { None } else { kept.next() })
    }
}
