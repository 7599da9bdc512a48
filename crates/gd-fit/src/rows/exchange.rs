//! A dense Gram matrix whose columns change, as L1's working set does. Only the new ones are summed.

use super::source::Block;
use super::{Hessian, Part};
use crate::vectors::{gather, resize_square};
use faer::linalg::matmul::{matmul, triangular};
use faer::{Accum, MatMut, MatRef, Par};
use gd_problems::{Matrix, Merge};

impl Hessian<'_> {
    /// Brings the `wanted` places, which ascend, into a `part` of dense rows with one output. Newcomers take the
    /// room of places that are not wanted, as far as that goes.
    pub fn exchange(&self, part: &mut Part, wanted: &[usize]) {
        let mut is_known = vec![false; self.rows.width()];
        part.coordinates.iter().for_each(|&place| is_known[place] = true);
        let new = Vec::from_iter(wanted.iter().copied().filter(|&place| !is_known[place]));
        if new.is_empty() {
            return;
        }
        let is_spare = |&slot: &usize| {
            part.coordinates.get(slot).is_none_or(|j| wanted.binary_search(j).is_err())
        };
        let taken = Vec::from_iter((0..).filter(is_spare).take(new.len()));
        let mut slots = Vec::from_iter(
            (0..part.coordinates.len()).filter(|slot| taken.binary_search(slot).is_err()),
        );
        slots.sort_unstable_by_key(|&slot| part.coordinates[slot]);
        let (known, size) = (slots.len(), slots.len() + new.len());
        slots.extend(taken);
        part.coordinates.resize(size, 0);
        slots[known..].iter().zip(new).for_each(|(&slot, place)| part.coordinates[slot] = place);

        let places = Vec::from_iter(slots.iter().map(|&slot| part.coordinates[slot]));
        let sums = self.products(&places, known);
        let sums = MatRef::from_column_major_slice(&sums, size, size - known);
        resize_square(&mut part.matrix, size);
        part.cross.resize_with(size, 0, |_, _| 0.0);
        for (j, &slot) in slots.iter().enumerate() {
            let column = part.matrix.col_as_slice_mut(slot);
            for i in if j < known { known..size } else { 0..size } {
                let (low, high) = (i.min(j), i.max(j));
                column[slots[i]] =
                    if low < known { sums[(low, high - known)] } else { sums[(high, low - known)] };
            }
        }
    }

    /// The entries of `places` with those after the first `known`, by columns. Of the latter with each other,
    /// only the lower triangle is summed.
    fn products(&self, places: &[usize], known: usize) -> Vec<f64> {
        let (rows, size) = (&self.rows, places.len());
        let (first, new) = (rows.intercept(), size - known);
        let columns = Vec::from_iter(places[first..].iter().map(|&place| (place - first) as u32));
        let [centres, scales] =
            [&rows.columns.centre, &rows.columns.scale].map(|all| gather(all, places));
        let flush = |waiting: &[f64], sums: &mut [f64]| {
            use triangular::BlockStructure::{Rectangular as R, TriangularLower as L};
            let (old, fresh) = MatRef::from_column_major_slice(waiting, size, waiting.len() / size)
                .split_at_row(known);
            let (top, corner) =
                MatMut::from_column_major_slice_mut(sums, size, new).split_at_row_mut(known);
            matmul(top, Accum::Add, old, fresh.transpose(), 1.0, Par::Seq);
            triangular::matmul(
                corner,
                L,
                Accum::Add,
                fresh,
                R,
                fresh.transpose(),
                R,
                1.0,
                Par::Seq,
            );
        };
        let add = |block: &Block<'_, '_>, sums: &mut [f64]| {
            let (mut waiting, mut count, mut c) = (vec![0.0; 256 * size], 0, [0.0]);
            block.sweep(&self.models, &mut [], |row, margins| {
                self.curvature(row, margins, &mut c);
                let (root, out) =
                    ((row.weight * c[0]).sqrt(), &mut waiting[count * size..][..size]);
                out[..first].fill(1.0);
                let cells = out[first..].iter_mut().zip(&columns);
                match block.matrix {
                    Matrix::F64(x) if x.is_standard_layout() => {
                        let x = x.row(row.index).to_slice().unwrap();
                        cells.for_each(|(out, &j)| *out = x[j as usize]);
                    }
                    x => cells.for_each(|(out, &j)| *out = x.value(row.index, j as usize)),
                }
                for ((x, centre), scale) in out.iter_mut().zip(&centres).zip(&scales) {
                    *x = (*x - centre) * scale * root;
                }
                count = (count + 1) % 256;
                if count == 0 {
                    flush(&waiting, sums);
                }
            });
            flush(&waiting[..count * size], sums);
        };
        rows.source.note_pass();
        let work = (size * new).max(8 * size) * 256 / rows.count().min(1024).max(256) + 8 * size;
        let mut sums = rows.source.reduce(Merge::Sum, size * new, work, &add);
        let per_weight = rows.per_weight();
        sums.iter_mut().for_each(|sum| *sum *= per_weight);
        sums
    }
}
