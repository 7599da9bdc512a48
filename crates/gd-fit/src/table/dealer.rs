//! Shuffled batches of rows that are not all at hand.
//!
//! A rank's rows are cut into even stretches, and each stretch into runs. A *window* is a copy of one run
//! from every stretch, so it is a fair sample also of a sorted file. Each epoch shuffles the runs of each
//! stretch, and the rows of each window.

use super::{Slab, Table, of_view, permuted};
use crate::vectors::hash;
use gd_core::{Batch, Sampler};
use gd_data::Shuffled;
use gd_io::Features;
use gd_problems::SparseMatrix;
use ndarray::Array2;
use std::ops::Range;

const STRETCHES: usize = 64;
/// The values in a window: at most this many, and one for this many bytes of the budget.
const WINDOW_VALUES: usize = 1 << 19;
const BUDGET_PER_VALUE: usize = 128;
/// A row's target, weight and place in the order take as much room as this many values.
const BESIDE_VALUES: usize = 4;

pub(crate) struct Dealer {
    seed: u64,
    window: Option<Window>,
}

struct Window {
    epoch: usize,
    index: usize,
    /// Which of the rank's turns in the epoch it has the rows for.
    turns: Range<usize>,
    order: Shuffled,
    x: Features,
    y: Vec<f64>,
    weights: Vec<f64>,
}

impl Dealer {
    pub fn new(seed: u64) -> Self {
        Self { seed, window: None }
    }

    /// Calls `each` with this rank's rows for `turns`, which count on from epoch to epoch and lie within
    /// one. Each rank takes its part of them, in proportion to its share.
    pub fn deal(
        &mut self,
        table: &Table<'_>,
        turns: Range<usize>,
        mut each: impl FnMut(&Slab<'_>, Batch<'_>),
    ) {
        let (share, epoch) = (table.share(), turns.start / table.count);
        // Ranks round at different turns, so that small batches come from one after another.
        let own = |turn: usize| {
            let scaled = (turn - epoch * table.count) as u128 * share.len() as u128;
            ((scaled + share.start as u128) / table.count as u128) as usize
        };
        let mut turns = own(turns.start)..own(turns.end);
        while !turns.is_empty() {
            let window = match self.window.take() {
                Some(it) if it.epoch == epoch && it.turns.contains(&turns.start) => it,
                last => {
                    let earlier =
                        last.filter(|it| it.epoch == epoch && it.turns.end <= turns.start);
                    let (index, first) = earlier.map_or((0, 0), |it| (it.index + 1, it.turns.end));
                    self.copy(table, epoch, index, first)
                }
            };
            let Window { turns: held, order, x, y, weights, .. } = self.window.insert(window);
            // Rows that could not be read are missing, which the table reports.
            if y.len() < held.len() {
                return;
            } else if held.contains(&turns.start) {
                let end = turns.end.min(held.end);
                let rows = order.order(0, y.len()).part(turns.start - held.start..end - held.start);
                let weights = Some(&weights[..]).filter(|weights| !weights.is_empty());
                each(&Slab { x: of_view(x.view()), y, weights, first: 0 }, rows);
                turns.start = end;
            }
        }
    }

    fn copy(&self, table: &Table<'_>, epoch: usize, index: usize, first: usize) -> Window {
        let (share, key) =
            (table.share(), hash(hash(self.seed).to_bits() ^ epoch as u64).to_bits());
        let values = WINDOW_VALUES.min(table.budget / BUDGET_PER_VALUE);
        let windows =
            share.len().div_ceil((values / (table.values_per_row + BESIDE_VALUES)).max(1));
        let edge = |run: usize| {
            share.start
                + (run as u128 * share.len() as u128 / (STRETCHES * windows) as u128) as usize
        };
        let run = |stretch: usize| {
            let run = stretch * windows + permuted(index, windows, key ^ stretch as u64);
            edge(run)..edge(run + 1)
        };
        let runs: [_; STRETCHES] = std::array::from_fn(run);
        let count: usize = runs.iter().map(Range::len).sum();

        let (mut y, mut weights) = (Vec::with_capacity(count), vec![]);
        let mut values = Vec::with_capacity(count * table.values_per_row);
        let (mut starts, mut columns) = (vec![0], vec![]);
        for run in runs {
            table.visit(&table.all(), run, 0, &mut |slab, rows| {
                for row in rows.indices(0) {
                    y.push(slab.y[row]);
                    weights.extend(slab.weights.map(|weights| weights[row]));
                    if table.is_sparse {
                        slab.x.visit_row(row, |column, value| {
                            columns.push(column as u32);
                            values.push(value);
                        });
                        starts.push(values.len());
                    } else {
                        let filled = values.len();
                        values.resize(filled + table.columns, 0.0);
                        slab.x.copy_row(row, &[], &mut values[filled..]);
                    }
                }
            });
        }
        let shape = (y.len(), table.columns);
        let x = match table.is_sparse {
            true => Features::Sparse(SparseMatrix::new(shape, starts, columns, values)),
            false => {
                Features::Dense(Array2::from_shape_vec(shape, values).expect("rows are whole"))
            }
        };
        let order = Shuffled::new(1, key.wrapping_add((share.start + first) as u64));
        Window { epoch, index, turns: first..first + count, order, x, y, weights }
    }
}
