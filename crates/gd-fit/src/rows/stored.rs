//! The whole Hessian of a few text columns, held in memory. Its block of all their levels is too large to
//! factor, but has only an entry or two for each row, so a product with it costs a fraction of a pass.

use super::{Gram, Hessian, Layout, Part, Rows};
use crate::vectors::{add_product, as_column, as_column_mut, gather, scatter};
use gd_problems::{Merge, sum_over_rows};
use std::sync::Mutex;

/// The most values that an average row may have in rare columns: those that up to half of the rows have.
const MOST_RARE: f64 = 4.0;
/// No more pairs of them than this are held for each row, whatever the average.
const MOST_PAIRS: usize = 8;

/// Two places that share a row, and what it adds to their entry.
type Pair = (u32, u32, f64);

pub(crate) struct Stored {
    /// With every place that is not dense as a level.
    part: Part,
    /// What that leaves out, for each stretch of rows.
    pairs: Vec<Vec<Pair>>,
}

impl Rows<'_> {
    /// Whether the Hessian is constant, and small enough to be [stored](Hessian::store).
    pub fn can_store(&self) -> bool {
        let (source, density) = (&self.source, &self.columns.density);
        let rare: f64 = density.iter().filter(|&&density| density <= 0.5).sum();
        self.family().is_quadratic()
            && source.shape.is_sparse
            && rare <= MOST_RARE
            && source.shape.values_per_row * self.width() <= MOST_PAIRS * self.count()
            && source.whole().is_some()
            && self.count() * MOST_PAIRS * size_of::<Pair>() <= source.table.budget / 4
    }
}

impl Hessian<'_> {
    /// The [`gram`](Self::gram) matrix of `layout`, along with all that this leaves out, if that can be held.
    pub fn store(&self, layout: &Layout) -> Option<(Gram, Stored)> {
        if layout.loose.is_empty() || !self.rows.can_store() {
            return None;
        }
        let levels = [&layout.levels[..], &layout.loose].concat();
        let pairs = self.pairs(&levels)?;
        let part = self.gram(&Layout { levels, loose: vec![], ..layout.clone() }).parts.pop()?;
        let (levels, size) = (layout.levels.len(), layout.dense.len() + layout.levels.len());
        let named = Part {
            coordinates: part.coordinates[..size].to_vec(),
            matrix: part.matrix.clone(),
            cross: part.cross.subcols(0, levels).to_owned(),
            diagonal: part.diagonal[..levels].to_vec(),
        };
        let loose = (size..part.coordinates.len()).map(|i| part.loose(i, self.rows.intercept()));
        Some((Gram { parts: vec![named], loose: loose.collect() }, Stored { part, pairs }))
    }

    fn pairs(&self, places: &[usize]) -> Option<Vec<Vec<Pair>>> {
        let (rows, found) = (&self.rows, Mutex::new(vec![]));
        let (first, per_weight) = (rows.intercept(), rows.per_weight());
        let mut is_wanted = vec![false; rows.width()];
        places.iter().for_each(|&place| is_wanted[place] = true);
        rows.source.note_pass();
        let crowded = rows.source.reduce(Merge::Sum, 1, rows.work(0), &|block, crowded| {
            let (mut pairs, mut own) = (Vec::with_capacity(block.len()), Vec::<(u32, f64)>::new());
            for row in block.rows() {
                own.clear();
                block.matrix.visit_row(row.index, |j, value| {
                    if is_wanted[first + j] {
                        own.push(((first + j) as u32, rows.columns.standard(first + j, value)));
                    }
                });
                if pairs.len() + own.len().pow(2) / 2 > MOST_PAIRS * block.len() {
                    return crowded[0] += 1.0;
                }
                for (k, &(i, x)) in own.iter().enumerate() {
                    for &(j, other) in &own[..k] {
                        pairs.push((i, j, row.weight * per_weight * x * other));
                    }
                }
            }
            let start = block.rows().next().map(|row| row.index);
            found.lock().expect("no thread panics").push((start, pairs));
        });
        // In the rows' order, sums have the same bits on any number of threads.
        let mut found = found.into_inner().ok().filter(|_| crowded[0] == 0.0)?;
        found.sort_by_key(|(start, _)| *start);
        Some(found.into_iter().map(|(_, pairs)| pairs).collect())
    }
}

impl Stored {
    /// H·v
    pub fn times(&self, v: &[f64]) -> Vec<f64> {
        let (mut product, count) =
            (self.part.times(v), self.pairs.iter().map(Vec::len).sum::<usize>());
        sum_over_rows(
            self.pairs.len(),
            8 * count / self.pairs.len(),
            &mut product,
            |some, sums| {
                for pairs in &self.pairs[some] {
                    for &(i, j, entry) in pairs {
                        sums[i as usize] += entry * v[j as usize];
                        sums[j as usize] += entry * v[i as usize];
                    }
                }
            },
        );
        product
    }
}

impl Part {
    /// Its product with `v`. Both have an entry for every coordinate.
    pub fn times(&self, v: &[f64]) -> Vec<f64> {
        let (own, mut product) = (gather(v, &self.coordinates), vec![0.0; v.len()]);
        let (dense, levels) = own.split_at(self.matrix.nrows());
        let (mut top, mut bottom) = (vec![0.0; dense.len()], levels.to_vec());
        add_product(as_column_mut(&mut top), 1.0, self.matrix.as_ref(), as_column(dense));
        for (level, x) in bottom.iter_mut().enumerate() {
            let mut sum = self.diagonal[level] * *x;
            for ((top, h), other) in top.iter_mut().zip(self.cross.col_as_slice(level)).zip(dense) {
                (*top, sum) = (*top + h * *x, sum + h * other);
            }
            *x = sum;
        }
        scatter(&[top, bottom].concat(), &self.coordinates, &mut product);
        product
    }
}
