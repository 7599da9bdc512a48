//! The largest and smallest values over the rows.

use super::Rows;
use gd_problems::{Loss, Merge};
use std::ops::{Range, RangeInclusive};

/// A row's *leads*: how far its margin has gone in the way in which the loss falls for ever, or how
/// far its own class is ahead of the k-th. A row whose loss has no such way leads by 0 at best.
#[inline(always)]
pub(super) fn leads(family: Loss, target: f64, margins: &[f64]) -> impl Fn(usize) -> f64 {
    let way = family.escape(target);
    move |k| match margins {
        [z] if way == 0.0 => -z.abs(),
        [z] => way * z,
        _ => margins[target as usize] - margins[k],
    }
}

impl Rows<'_> {
    /// From the lowest to the highest lead of any row under `weights`.
    pub fn leads(&self, weights: &[f64]) -> RangeInclusive<f64> {
        let (family, outputs, models) =
            (self.family(), self.outputs(), self.columns.for_kernel(weights));
        self.source.note_pass();
        let ends = self.source.reduce(Merge::Max, 2, self.work(outputs), &|block, ends| {
            block.sweep(&models, &mut [], |row, margins| {
                let others = (0..outputs).filter(|&k| outputs == 1 || k != row.target as usize);
                others.map(leads(family, row.target, margins)).for_each(|lead| widen(ends, lead));
            });
        });
        -ends[0]..=ends[1]
    }

    /// The range of values in each class, for each column and then for 1 minus the sum of each of the
    /// `factors`. With one output, the classes are the rows whose margins may not rise, and may not fall.
    pub fn ranges_by_class(&self, factors: &[Range<usize>]) -> Vec<Vec<RangeInclusive<f64>>> {
        let (family, columns) = (self.family(), self.source.shape.columns);
        let (classes, width) = (self.outputs().max(2), columns + factors.len());
        let mut factor_of = vec![None; columns];
        for (factor, levels) in factors.iter().enumerate() {
            factor_of[levels.clone()].fill(Some(factor));
        }
        let classes_of = |target: f64| match family.escape(target) {
            _ if self.outputs() > 1 => target as usize..=target as usize,
            way => usize::from(way > 0.0)..=usize::from(way >= 0.0),
        };
        self.source.note_pass();
        let ends =
            self.source.reduce(Merge::Max, 2 * classes * width, self.work(1), &|block, ends| {
                let mut references = vec![1.0; factors.len()];
                for row in block.rows() {
                    for class in classes_of(row.target) {
                        let ends = ends[2 * class * width..].as_chunks_mut::<2>().0;
                        references.fill(1.0);
                        block.matrix.visit_row(row.index, |j, value| {
                            widen(&mut ends[j], value);
                            factor_of[j].into_iter().for_each(|factor| references[factor] -= value);
                        });
                        ends[columns..]
                            .iter_mut()
                            .zip(&references)
                            .for_each(|(ends, &x)| widen(ends, x));
                    }
                }
            });
        // How many of a class's rows store each column, and how many it has. The others hold 0.
        let stored = self.source.shape.is_sparse.then(|| {
            self.source.reduce(
                Merge::Sum,
                classes * (columns + 1),
                self.work(1),
                &|block, counts| {
                    for row in block.rows() {
                        for class in classes_of(row.target) {
                            let counts = &mut counts[class * (columns + 1)..];
                            counts[columns] += 1.0;
                            block.matrix.visit_row(row.index, |j, _| counts[j] += 1.0);
                        }
                    }
                },
            )
        });
        let range = |j: usize, class: usize| {
            let mut ends = ends.as_chunks::<2>().0[class * width + j];
            let counts = stored.as_ref().map(|counts| &counts[class * (columns + 1)..]);
            if j < columns && counts.is_some_and(|counts| counts[j] < counts[columns]) {
                widen(&mut ends, 0.0);
            }
            -ends[0]..=ends[1]
        };
        (0..width).map(|j| (0..classes).map(|class| range(j, class)).collect()).collect()
    }

    /// A bound on the curvature of any one row's share of the loss, in the columns' own units.
    pub fn largest_row_curvature(&self) -> f64 {
        let largest = self.source.reduce(Merge::Max, 1, self.work(0), &|block, largest| {
            for row in block.rows() {
                let mut square = 1.0;
                block.matrix.visit_row(row.index, |_, value| square += value * value);
                largest[0] = largest[0].max(row.weight * square);
            }
        });
        largest[0] / self.source.shape.mean_weight
    }
}

/// Lets `value` into minus the lowest and the highest value so far.
#[inline(always)]
fn widen(ends: &mut [f64], value: f64) {
    (ends[0], ends[1]) = (ends[0].max(-value), ends[1].max(value));
}
