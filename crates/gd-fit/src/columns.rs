//! The first change of variable: every column centred and in units of its own spread.
//!
//! All that follows works on *standard* weights, those of such columns: for each output an intercept,
//! if there is one, and a weight for each column that varies.

use crate::basis::dot;
use crate::task::{count, sample};
use gd_core::Batch;
use gd_problems::{Linear, Matrix, sum_over_rows};

/// Rows that are enough to find a column's centre and spread.
const SURVEYED: usize = 1000;

#[derive(Clone)]
pub(crate) struct Columns {
    /// The columns that are fitted, in order: at first all that vary. The others keep a weight of 0.
    pub active: Vec<usize>,
    /// For every column; 0 where subtracting it would make sparse rows dense.
    pub centre: Vec<f64>,
    /// One over the spread of every column; 0 for one that does not vary.
    pub scale: Vec<f64>,
    /// Whether the kernel subtracts the centres as it reads, which leaves nothing to do here.
    pub centred_in_kernel: bool,
    /// 1 with an intercept, else 0.
    pub intercept: usize,
    pub outputs: usize,
    /// How many rows were read.
    pub rows_read: usize,
}

/// `centre`, to within a small part of `spread`, in few binary digits: subtracting it is then exact.
fn round_to(centre: f64, spread: f64) -> f64 {
    let grain = (spread.log2().floor() - 4.0).exp2();
    if grain.is_normal() { (centre / grain).round() * grain } else { centre }
}

impl Columns {
    pub fn survey(data: &Linear<'_>) -> Self {
        let matrix = data.matrix();
        let some =
            sample(Batch::All, matrix, SURVEYED).filter(|_| !matches!(matrix, Matrix::Sparse(_)));
        // A column that a sample finds constant may be a rare category.
        some.map(|rows| Self::of(data, Batch::List(&rows)))
            .filter(|found| found.active.len() == matrix.columns())
            .unwrap_or_else(|| Self::of(data, Batch::All))
    }

    fn of(data: &Linear<'_>, rows: Batch<'_>) -> Self {
        let (matrix, total) = (data.matrix(), count(rows, data.matrix()));
        let width = matrix.columns();
        let counts = |row: &usize| data.row_weights().is_none_or(|weights| weights[*row] > 0.0);
        // Measured from one of its own values, a constant column sums to exactly 0, and nothing is squared.
        let mut origin = vec![0.0; width];
        if let Some(row) =
            (0..total).map(|i| rows.row(i)).find(counts).filter(|_| data.has_intercept())
        {
            matrix.copy_row(row, &[], &mut origin);
        }
        let mut sums = vec![0.0; 3 * width + 1];
        sum_over_rows(total, 4 * matrix.values_per_row(), &mut sums, |places, sums| {
            let (sums, used) = sums.as_chunks_mut::<3>();
            for row in places.map(|i| rows.row(i)).filter(counts) {
                used[0] += 1.0;
                matrix.visit_row(row, |j, value| {
                    let [sum, distance, stored] = &mut sums[j];
                    let difference = value - origin[j];
                    (*sum, *distance, *stored) =
                        (*sum + difference, *distance + difference.abs(), *stored + 1.0);
                });
            }
        });
        let used = sums[3 * width];
        let (centre, scale): (Vec<f64>, Vec<f64>) = (sums.as_chunks().0.iter().zip(origin))
            .map(|(&[sum, distance, stored], origin)| {
                let spread = (distance + (used - stored) * origin.abs()) / used;
                let centre = if data.has_intercept() && stored == used {
                    round_to(origin + sum / used, spread)
                } else {
                    0.0
                };
                (centre, if spread == 0.0 || used == 0.0 { 0.0 } else { spread.recip() })
            })
            .unzip();
        Self {
            active: (0..width).filter(|&j| scale[j] != 0.0).collect(),
            centre,
            scale,
            centred_in_kernel: false,
            intercept: data.has_intercept().into(),
            outputs: data.loss_kind().outputs(),
            rows_read: total,
        }
    }

    /// Whether every column had a finite centre and spread.
    pub fn is_finite(&self) -> bool {
        self.centre.iter().chain(&self.scale).all(|value| value.is_finite())
    }

    /// For each standard weight of an output, how far its column's centre is from 0, in spreads.
    pub fn offsets(&self) -> impl Iterator<Item = f64> {
        let columns = self.active.iter().map(|&j| (self.centre[j] * self.scale[j]).abs());
        std::iter::repeat_n(0.0, self.intercept).chain(columns)
    }

    /// Standard weights for each output.
    pub fn width(&self) -> usize {
        self.intercept + self.active.len()
    }

    /// Standard weights in all.
    pub fn dimension(&self) -> usize {
        self.outputs * self.width()
    }

    /// The column of a standard weight, unless it is an intercept.
    pub fn column_of(&self, coordinate: usize) -> Option<usize> {
        (coordinate % self.width()).checked_sub(self.intercept).map(|place| self.active[place])
    }

    /// The columns, in order, that have a standard weight which passes `test`.
    pub fn involved(&self, test: impl Fn(usize) -> bool) -> Vec<usize> {
        let passes = |place: usize| (place..self.dimension()).step_by(self.width()).any(&test);
        self.active
            .iter()
            .zip(self.intercept..)
            .filter(|&(_, place)| passes(place))
            .map(|(&j, _)| j)
            .collect()
    }

    /// The weight, in the user's units, that a standard weight of 1 stands for. Penalties act through
    /// it, so it is 0 for an intercept.
    pub fn penalty_scale(&self, coordinate: usize) -> f64 {
        self.column_of(coordinate).map_or(0.0, |j| self.scale[j])
    }

    /// The weights of the columns themselves, or, for the kernel, of the columns as it reads them.
    pub fn to_raw(&self, standard: &[f64], for_kernel: bool) -> Vec<f64> {
        let raw_width = self.intercept + self.scale.len();
        let mut raw = vec![0.0; self.outputs * raw_width];
        for (raw, standard) in
            raw.chunks_mut(raw_width.max(1)).zip(standard.chunks(self.width().max(1)))
        {
            let (intercept, weights) = raw.split_at_mut(self.intercept);
            let mut shift = 0.0;
            for (&j, t) in self.active.iter().zip(&standard[self.intercept..]) {
                // Adding 0 turns −0 into 0.
                weights[j] = t * self.scale[j] + 0.0;
                shift += weights[j] * self.centre[j];
            }
            intercept
                .fill(standard[0] - if for_kernel && self.centred_in_kernel { 0.0 } else { shift });
        }
        raw
    }

    /// The reverse, from the weights of the columns themselves.
    pub fn to_standard(&self, raw: &[f64]) -> Vec<f64> {
        let standard = raw.chunks((self.intercept + self.scale.len()).max(1)).flat_map(|output| {
            let (intercept, weights) = output.split_at(self.intercept);
            let intercept =
                intercept.iter().map(|intercept| intercept + dot(weights, &self.centre));
            intercept.chain(self.active.iter().map(|&j| weights[j] / self.scale[j]))
        });
        standard.collect()
    }

    /// From the kernel's gradient to that in the standard weights.
    pub fn to_standard_gradient(&self, raw: &[f64], standard: &mut [f64]) {
        for (raw, standard) in
            raw.chunks(self.intercept + self.scale.len()).zip(standard.chunks_mut(self.width()))
        {
            let (intercept, weights) = raw.split_at(self.intercept);
            let pull = if self.centred_in_kernel { 0.0 } else { intercept.iter().sum() };
            standard[..self.intercept].copy_from_slice(intercept);
            for (&j, g) in self.active.iter().zip(&mut standard[self.intercept..]) {
                *g = (weights[j] - pull * self.centre[j]) * self.scale[j];
            }
        }
    }

    /// Writes a row in standard form: 1 for the intercept, then the varying columns.
    pub fn standard_row(
        &self,
        matrix: Matrix<'_>,
        row: usize,
        buffer: &mut [f64],
        out: &mut [f64],
    ) {
        let (intercept, out) = out.split_at_mut(self.intercept);
        intercept.fill(1.0);
        if out.len() == buffer.len() {
            matrix.copy_row(row, &self.centre, out);
            out.iter_mut().zip(&self.scale).for_each(|(x, scale)| *x *= scale);
        } else {
            matrix.copy_row(row, &self.centre, buffer);
            out.iter_mut().zip(&self.active).for_each(|(x, &j)| *x = buffer[j] * self.scale[j]);
        }
    }
}
