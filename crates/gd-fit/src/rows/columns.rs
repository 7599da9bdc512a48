//! The standard form of the columns: each centred, and in units of its typical size.
//!
//! The whole solver works on *standard* weights, those of such columns. Each output has a weight for
//! every *place*: the intercept, if there is one, and then the columns. A *coordinate* counts through
//! the places of one output after another.

use super::source::Source;
use crate::vectors::dot;
use gd_problems::Merge;
use std::ops::Range;

/// Rows whose median is a column's centre. It need only lie among the bulk of the values.
const MEDIAN_OF: usize = 9;
/// Dense rows that are enough to find a column's size: those with so many values, within these bounds.
const SURVEYED_VALUES: usize = 100_000;
const SURVEYED: (usize, usize) = (32, 1000);
/// The fewest levels that are worth a treatment of their own.
const FEWEST_LEVELS: usize = 16;
/// The most text columns that a table is expected to have.
const MOST_FACTORS: f64 = 32.0;
/// The relative error of a sum over many rows.
const SUM_ROUNDING: f64 = 1e-13;
/// That of a value which has been through a few operations, or been written with 15 digits.
const VALUE_ROUNDING: f64 = 8.0 * f64::EPSILON;

pub(crate) struct Columns {
    /// For each place. It is 0 where subtracting it would make sparse rows dense.
    pub(super) centre: Vec<f64>,
    /// One over each place's typical size, as a power of two so that scaling is exact. It is 0 for a
    /// column that does not vary, whose weight stays 0.
    pub scale: Vec<f64>,
    /// For each place, the share of rows that store a value.
    pub density: Vec<f64>,
    /// The longest run of places of which no row stores two, as the levels of a text column.
    pub levels: Range<usize>,
    /// Whether a row stores more rare values than a table has text columns, as with counts of words.
    pub is_words: bool,
    /// The place whose column is added to every margin as it is. It has no weight to fit.
    pub offset_place: Option<usize>,
    /// Whether the kernel subtracts the centres as it reads, which leaves nothing to do here.
    pub centred_in_kernel: bool,
    intercept: usize,
}

impl Columns {
    pub(super) fn survey(source: &Source<'_>) -> Self {
        let centre = medians(source);
        let wanted = (SURVEYED_VALUES / source.shape.values_per_row).clamp(SURVEYED.0, SURVEYED.1);
        let some = source.sample(if source.shape.is_sparse { usize::MAX } else { wanted });
        let columns = Self::around(&some, centre.clone());
        // A column that a sample finds constant may be a rare category.
        let is_doubtful = some.count() < source.count() && columns.scale.contains(&0.0);
        if is_doubtful { Self::around(source, centre) } else { columns }
    }

    /// The size is the geometric mean of the distances from the centre, which an outlier hardly moves.
    fn around(source: &Source<'_>, mut centre: Vec<f64>) -> Self {
        let (shape, first) = (source.shape, source.shape.intercept);
        source.note_pass();
        let work = 4 * shape.values_per_row;
        let sums = source.reduce(Merge::Sum, 3 * shape.columns + 1, work, &|block, sums| {
            let ((sums, used), centre) = (sums.as_chunks_mut(), &centre[first..]);
            for row in block.rows() {
                used[0] += 1.0;
                block.matrix.visit_row(row.index, |j, value| {
                    let ([stored, apart, exponents], distance) = (&mut sums[j], value - centre[j]);
                    *stored += 1.0;
                    *apart += f64::from(distance != 0.0);
                    *exponents += f64::from((distance.abs().to_bits() >> 52) as i32);
                });
            }
        });
        let (sums, used) = sums.as_chunks();
        let (mut scale, mut density) = (vec![1.0; first], vec![1.0; first]);
        for (&[stored, apart, exponents], centre) in sums.iter().zip(&mut centre[first..]) {
            let mut size = if apart > 0.0 { power_of_two(exponents / apart) } else { 0.0 };
            if stored < used[0] && *centre != 0.0 {
                size = size.max(power_of_two((centre.abs().to_bits() >> 52) as f64));
                *centre = 0.0;
            }
            scale.push(if size > 0.0 { size.recip() } else { 0.0 });
            density.push(stored / used[0]);
        }
        let rare: f64 = density.iter().filter(|&&density| density <= 0.5).sum();
        let is_words = rare > MOST_FACTORS;
        let levels = if is_words { 0..0 } else { levels(source) };
        Self {
            centre,
            scale,
            density,
            levels,
            is_words,
            offset_place: None,
            centred_in_kernel: false,
            intercept: first,
        }
    }

    /// How far a place's centre is from 0, in units of its size.
    pub fn remoteness(&self, place: usize) -> f64 {
        self.centre[place].abs() * self.scale[place]
    }

    /// The relative error to which a place's standard values, and sums of them, are known.
    pub fn rounding(&self, place: usize) -> f64 {
        SUM_ROUNDING + VALUE_ROUNDING * self.remoteness(place)
    }

    /// The rounding error of a margin under `weights`.
    pub fn margin_rounding(&self, weights: &[f64]) -> f64 {
        let left_in = f64::from(!self.centred_in_kernel);
        let square = |(place, w): (usize, &f64)| {
            (w * (1.0 + left_in * self.remoteness(place))).powi(2) * self.density[place]
        };
        let outputs = weights.chunks(self.scale.len());
        f64::EPSILON
            * outputs
                .map(|weights| weights.iter().enumerate().map(square).sum::<f64>())
                .sum::<f64>()
                .sqrt()
    }

    /// The model that `weights` stand for, as the kernel takes it.
    pub(super) fn model(&self, weights: &[f64]) -> Vec<f64> {
        self.with_offset(self.for_kernel(weights))
    }

    /// `raw` weights, with the offset's weight of 1.
    pub fn with_offset(&self, mut raw: Vec<f64>) -> Vec<f64> {
        self.offset_place.into_iter().for_each(|place| raw[place] = 1.0);
        raw
    }

    /// A place's weight in the user's units: a combination of an output's standard weights, times a unit.
    pub fn combination(&self, place: usize) -> (Vec<f64>, f64) {
        let share =
            |j: usize| if place < self.intercept { -self.centre[j] * self.scale[j] } else { 0.0 };
        (
            (0..self.scale.len()).map(|j| if j == place { 1.0 } else { share(j) }).collect(),
            self.scale[place],
        )
    }

    /// A change of the weights, for the columns as the kernel reads them.
    pub(super) fn for_kernel(&self, standard: &[f64]) -> Vec<f64> {
        if self.centred_in_kernel { self.unscaled(standard) } else { self.to_raw(standard) }
    }

    fn unscaled(&self, standard: &[f64]) -> Vec<f64> {
        let mut raw = standard.to_vec();
        for raw in raw.chunks_mut(self.scale.len().max(1)) {
            // Adding 0 turns −0 into 0.
            raw.iter_mut().zip(&self.scale).for_each(|(w, scale)| *w = *w * scale + 0.0);
        }
        raw
    }

    /// The weights of the columns themselves.
    pub fn to_raw(&self, standard: &[f64]) -> Vec<f64> {
        let mut raw = self.unscaled(standard);
        for raw in raw.chunks_mut(self.scale.len().max(1)) {
            raw[0] -= if self.centred_in_kernel { exact_dot } else { dot }(raw, &self.centre);
        }
        raw
    }

    /// The reverse of [`to_raw`](Self::to_raw).
    pub fn to_standard(&self, raw: &[f64]) -> Vec<f64> {
        let mut standard = raw.to_vec();
        for weights in standard.chunks_mut(self.scale.len().max(1)) {
            weights[0] += exact_dot(weights, &self.centre);
            for (w, &scale) in weights.iter_mut().zip(&self.scale) {
                *w = if scale > 0.0 { *w / scale } else { 0.0 };
            }
        }
        standard
    }

    /// Turns the kernel's sums Σ u·x, times `factor`, into those of the standard columns.
    pub(super) fn standardise_sums(&self, factor: f64, sums: &mut [f64]) {
        for sums in sums.chunks_mut(self.scale.len().max(1)) {
            let total = if self.centred_in_kernel || self.intercept == 0 { 0.0 } else { sums[0] };
            for ((sum, centre), scale) in sums.iter_mut().zip(&self.centre).zip(&self.scale) {
                *sum = (*sum - total * centre) * scale * factor;
            }
        }
    }

    /// The standard form of a `value` at a `place`.
    #[inline(always)]
    pub(super) fn standard(&self, place: usize, value: f64) -> f64 {
        (value - self.centre[place]) * self.scale[place]
    }
}

/// The power of two with about this biased exponent, within the range whose reciprocals are normal.
fn power_of_two(exponent: f64) -> f64 {
    f64::from_bits(((exponent + 1.0) as u64).clamp(2, 2044) << 52)
}

/// A dot product as if in twice the precision (Ogita, Rump and Oishi, 2005). An intercept is what
/// is left when the terms of large centres cancel.
fn exact_dot(a: &[f64], b: &[f64]) -> f64 {
    let (sum, error) = a.iter().zip(b).fold((0.0, 0.0), |(sum, error), (&a, &b)| {
        let (product, next) = (a * b, sum + a * b);
        let added = next - sum;
        (next, error + (sum - (next - added)) + (product - added) + a.mul_add(b, -product))
    });
    sum + error
}

/// For each place, the median of a few rows if all of them store a value, and else 0.
fn medians(source: &Source<'_>) -> Vec<f64> {
    let mut centre = vec![0.0; source.shape.intercept + source.shape.columns];
    if source.shape.intercept == 1 {
        let (cells, mut counts) = (source.few(MEDIAN_OF), vec![0; source.shape.columns]);
        cells.iter().for_each(|&(j, _)| counts[j] += 1);
        let rows = counts.iter().fold(1, |most, &count| count.max(most));
        let full = Vec::from_iter((0..counts.len()).filter(|&j| counts[j] == rows));
        let (mut values, mut next) = (vec![0.0; full.len() * rows], vec![usize::MAX; counts.len()]);
        full.iter().enumerate().for_each(|(k, &j)| next[j] = k * rows);
        for &(j, value) in cells.iter().filter(|(j, _)| counts[*j] == rows) {
            (values[next[j]], next[j]) = (value, next[j] + 1);
        }
        for (j, column) in full.into_iter().zip(values.chunks(rows)) {
            // Among so few, counting is quicker than sorting.
            let below = |x: f64| column.iter().filter(|&&other| other < x).count();
            let lower = |&x: &f64| if below(x) <= rows / 2 { x } else { f64::NAN };
            let median = column.iter().map(lower).fold(f64::NAN, f64::max);
            centre[1 + j] = if median.is_finite() { median } else { 0.0 };
        }
    }
    centre
}

fn levels(source: &Source<'_>) -> Range<usize> {
    let shape = source.shape;
    if !shape.is_sparse || shape.columns < FEWEST_LEVELS {
        return 0..0;
    }
    source.note_pass();
    // For each column, the nearest earlier one that shares a row with it.
    let met = source.reduce(Merge::Max, shape.columns, 4 * shape.values_per_row, &|block, met| {
        for row in block.rows() {
            let mut last = -1.0;
            block.matrix.visit_row(row.index, |j, _| {
                met[j] = if last > met[j] { last } else { met[j] };
                last = f64::from(j as u32);
            });
        }
    });
    let (mut start, mut longest) = (0, 0..0);
    for (j, &met) in met.iter().enumerate() {
        start = start.max((met + 1.0) as usize);
        if j + 1 - start > longest.len().max(FEWEST_LEVELS - 1) {
            longest = shape.intercept + start..shape.intercept + j + 1;
        }
    }
    longest
}
