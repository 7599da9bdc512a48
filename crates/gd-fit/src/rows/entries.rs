//! A Hessian of sparse rows, as products among each row's entries: a few rows at a time, in standard form.

use super::gram::Sums;
use super::{Layout, Rows};
use gd_problems::Matrix;

/// How a column is read, side by side so that a rare one costs one cache miss.
#[derive(Clone, Copy)]
pub(super) struct Reading {
    centre: f64,
    scale: f64,
    list: List,
    /// Its number among the dense places or the levels, or else its place.
    index: u32,
}

#[derive(Clone, Copy, PartialEq)]
enum List {
    Dense,
    Levels,
    Others,
}

/// The readings of all columns, or none if `layout` has only the intercept.
pub(super) fn readings(rows: &Rows<'_>, layout: &Layout) -> Vec<Reading> {
    if layout.dense.len() + layout.levels.len() + layout.loose.len() == rows.intercept() {
        return vec![];
    }
    let places = rows.columns.centre.iter().zip(&rows.columns.scale).zip(0..);
    let mut all = Vec::from_iter(places.map(|((&centre, &scale), index)| Reading {
        centre,
        scale,
        list: List::Others,
        index,
    }));
    for (list, places) in [(List::Dense, &layout.dense), (List::Levels, &layout.levels)] {
        for (&place, index) in places.iter().zip(0..) {
            all[place] = Reading { list, index, ..all[place] };
        }
    }
    all.split_off(rows.intercept())
}

/// The indices and standard values of some rows.
#[derive(Default)]
pub(super) struct Entries {
    /// One for each kind of [`List`].
    lists: [Vec<(usize, f64)>; 3],
    /// Where each row ends in each.
    ends: Vec<[usize; 3]>,
}

impl Entries {
    /// Takes these `rows` in place of the last. With an `intercept` of 1, that is the first dense place.
    pub fn read(
        &mut self,
        matrix: &Matrix<'_>,
        rows: &[usize],
        readings: &[Reading],
        intercept: usize,
    ) {
        let Matrix::Sparse(x) = matrix else { unreachable!("dense rows make panels") };
        let (starts, columns, values) = (x.indptr(), x.indices(), x.data());
        let span = |row: usize| match readings {
            [] => 0..0,
            _ => starts.outer_inds(row),
        };
        let room = 1 + rows.iter().map(|&row| 1 + span(row).len()).sum::<usize>();
        let [dense, levels, others] = self.lists.each_mut().map(|list| {
            list.resize(room.max(list.len()), (0, 0.0));
            &mut list[..room]
        });
        let mut ends = [0; 3];
        self.ends.clear();
        for &row in rows {
            (dense[ends[0]], ends[0]) = ((0, 1.0), ends[0] + intercept);
            for (&j, value) in columns[span(row)].iter().zip(&values[span(row)]) {
                let Reading { centre, scale, list, index } = readings[j as usize];
                let entry = (index as usize, (value - centre) * scale);
                if list == List::Others {
                    (others[ends[2]], ends[2]) = (entry, ends[2] + 1);
                } else {
                    // The processor could not foresee which, so both are written and one counts.
                    (dense[ends[0]], levels[ends[1]]) = (entry, entry);
                    ends[0] += usize::from(list == List::Dense);
                    ends[1] += usize::from(list == List::Levels);
                }
            }
            self.ends.push(ends);
        }
    }

    /// Adds the rows' products, each times its weighted curvature, to the sums of `size` dense places.
    pub fn add(&self, curvatures: impl Iterator<Item = f64>, size: usize, sums: Sums<'_>) {
        let ([dense, levels, others], mut starts) =
            (self.lists.each_ref().map(Vec::as_slice), [0; 3]);
        for (&ends, h) in self.ends.iter().zip(curvatures) {
            let dense = &dense[starts[0]..ends[0]];
            for (k, &(j, x)) in dense.iter().enumerate() {
                let (column, hx) = (&mut sums.dense[j * size..], h * x);
                dense[k..].iter().for_each(|&(i, other)| column[i] += hx * other);
            }
            for &(level, x) in &levels[starts[1]..ends[1]] {
                let (column, hx) = (&mut sums.levels[level * (size + 1)..], h * x);
                dense.iter().for_each(|&(i, other)| column[i] += hx * other);
                column[size] += hx * x;
            }
            if !sums.moments.is_empty() {
                for &(place, x) in &others[starts[2]..ends[2]] {
                    let [first, second] = &mut sums.moments[place];
                    (*first, *second) = (*first + h * x, *second + h * x * x);
                }
            }
            starts = ends;
        }
    }
}
