//! A dense Gram matrix whose columns change, as L1's working set does. Only the new ones are summed.

use super::{Hessian, Part, panels};
use crate::vectors::resize_square;
use gd_problems::Merge;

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
        let mut slots = Vec::from_iter((0..).filter(is_spare).take(new.len()));
        let mut kept = Vec::from_iter(
            (0..part.coordinates.len()).filter(|slot| slots.binary_search(slot).is_err()),
        );
        kept.sort_unstable_by_key(|&slot| part.coordinates[slot]);
        slots.extend(kept);
        let size = slots.len();
        part.coordinates.resize(size, 0);
        slots.iter().zip(&new).for_each(|(&slot, &place)| part.coordinates[slot] = place);

        let places = Vec::from_iter(slots.iter().map(|&slot| part.coordinates[slot]));
        let (rows, len) = (&self.rows, size * new.len());
        rows.source.note_pass();
        let sums = rows.source.reduce(Merge::Sum, len, panels::work(len, size), &|block, sums| {
            self.for_each_panel(block, &places, &mut |mut panel| {
                panel.add_products((0, 0), size, sums)
            });
        });
        resize_square(&mut part.matrix, size);
        part.cross.resize_with(size, 0, |_, _| 0.0);
        let per_weight = rows.per_weight();
        for (j, &slot) in slots.iter().enumerate() {
            let column = part.matrix.col_as_slice_mut(slot);
            for i in 0..if j < new.len() { size } else { new.len() } {
                column[slots[i]] = per_weight * sums[i.min(j) * size + i.max(j)];
            }
        }
    }
}
