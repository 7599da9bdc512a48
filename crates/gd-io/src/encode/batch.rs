//! Encoded rows while they are gathered.

use bytemuck::cast_slice;
use ndarray::Array2;

use super::{Design, Rows};
use crate::error::Result;
use crate::features::{Csr, Features, sparse};
use crate::store::{Record, Store, reserved};

/// How many rows a batch has, and how many values its matrix stores.
#[derive(Clone, Copy, Default)]
pub(super) struct Size {
    pub rows: usize,
    pub values: usize,
}

#[derive(Default)]
pub(super) struct Batch {
    pub rows: usize,
    /// With a 0 before the ends, if it is sparse.
    pub matrix: Csr,
    /// The targets and the weights, if there are any.
    pub series: [Vec<f64>; 2],
    /// Counted among all the batch's rows.
    pub left_out: Vec<usize>,
    pub kept: Vec<Vec<String>>,
}

impl Batch {
    pub fn with_capacity(
        design: &Design,
        has_series: [bool; 2],
        Size { rows, values }: Size,
    ) -> Result<Self> {
        let mut matrix = Csr { values: reserved(values)?, ..Csr::default() };
        if design.is_sparse {
            (matrix.ends, matrix.indices) = (reserved(rows + 1)?, reserved(values)?);
            matrix.end_row();
        }
        let [target, weights] = has_series.map(|has| reserved(if has { rows } else { 0 }));
        Ok(Self { matrix, series: [target?, weights?], ..Self::default() })
    }

    pub fn size(&self) -> Size {
        Size { rows: self.rows, values: self.matrix.values.len() }
    }

    /// The arrays of a stored block.
    fn arrays(&self) -> [&[u8]; 5] {
        let (Csr { ends, indices, values }, [target, weights]) = (&self.matrix, &self.series);
        [
            cast_slice(values),
            cast_slice(indices),
            cast_slice(ends),
            cast_slice(target),
            cast_slice(weights),
        ]
    }

    pub fn bytes(&self) -> usize {
        self.arrays().iter().map(|array| array.len()).sum()
    }

    pub fn append(&mut self, more: Self) {
        let (before, start) = (self.rows + self.left_out.len(), self.matrix.indices.len());
        self.left_out.extend(more.left_out.iter().map(|row| before + row));
        self.matrix.ends.extend(more.matrix.ends.iter().skip(1).map(|end| start + end));
        self.matrix.indices.extend(more.matrix.indices);
        self.matrix.values.extend(more.matrix.values);
        self.series.iter_mut().zip(more.series).for_each(|(all, more)| all.extend(more));
        self.kept.resize(more.kept.len(), Vec::new());
        self.kept.iter_mut().zip(more.kept).for_each(|(all, more)| all.extend(more));
        self.rows += more.rows;
    }

    /// Moves the rows to the temporary file.
    pub fn flush(&mut self, store: &Store) -> Result<(Record, Size)> {
        let written = (store.write(&self.arrays())?, self.size());
        self.matrix.ends.truncate(1);
        self.matrix.indices.clear();
        self.matrix.values.clear();
        self.series.iter_mut().for_each(Vec::clear);
        self.left_out.clear();
        self.rows = 0;
        Ok(written)
    }

    /// The rows, whose kept columns have these names, and the targets and weights.
    pub fn finish(
        self,
        design: &Design,
        kept: impl Iterator<Item = String>,
    ) -> (Rows, [Vec<f64>; 2]) {
        let Self { rows, matrix: Csr { ends, indices, values }, series, left_out, .. } = self;
        let features = if design.is_sparse {
            Features::Sparse(sparse(design.width, ends, indices, values))
        } else {
            Features::Dense(
                Array2::from_shape_vec((rows, design.width), values).expect("rows are whole"),
            )
        };
        (
            Rows { features, left_out, kept: kept.zip(self.kept).collect(), notes: Vec::new() },
            series,
        )
    }
}
