//! Sums of squares of the rows' slopes, from which standard errors come.

use super::Rows;
use crate::vectors::dot;
use gd_problems::Merge;

impl Rows<'_> {
    /// Σ weight·slope² at `weights`, and the number of rows that count. Where the expected curvature is 1,
    /// that sum is Pearson's χ².
    pub fn squared_slopes(&self, weights: &[f64]) -> (f64, f64) {
        let model = self.columns.model(weights);
        self.source.note_pass();
        let sums = self.source.reduce(Merge::Sum, 2, self.work(1), &|block, sums| {
            block.sweep(&model, &mut [], |row, slopes| {
                self.family().slope(row.target, slopes);
                (sums[0], sums[1]) = (sums[0] + row.weight * dot(slopes, slopes), sums[1] + 1.0);
            });
        });
        (sums[0], sums[1])
    }

    /// For each of `directions`, the sum of the squares of the rows' weighted derivatives along it.
    pub fn squared_scores(&self, weights: &[f64], directions: &[f64]) -> Vec<f64> {
        let models = [self.columns.model(weights), self.columns.for_kernel(directions)].concat();
        let (count, work) =
            (directions.len() / weights.len(), self.work(models.len() / self.width()));
        self.source.note_pass();
        self.source.reduce(Merge::Sum, count, work, &|block, sums| {
            block.sweep(&models, &mut [], |row, margins| {
                let (slopes, moves) = margins.split_at_mut(self.outputs());
                self.family().slope(row.target, slopes);
                for (sum, moves) in sums.iter_mut().zip(moves.chunks(slopes.len())) {
                    let derivative: f64 =
                        slopes.iter().zip(moves).map(|(u, moved)| u * moved).sum();
                    *sum += (row.weight * derivative).powi(2);
                }
            });
        })
    }
}
