//! Ranks a table's rows by their scores: by a sort if all are in memory, and otherwise in a histogram.

use super::quality::Judge;
use crate::table::Slab;
use crate::{Error, Ranking};
use gd_core::Batch;
use gd_problems::Merge;
use rayon::prelude::*;

/// The rows whose scores are the edges of the histogram. Only rows within one gap lose their order.
const EDGES: usize = 4096;

impl Judge<'_> {
    /// `count` rankings, for each of which `score` pushes a row's score and whether it is positive, given its
    /// margins and its class.
    pub fn rankings(
        &self,
        count: usize,
        score: impl Fn(&mut [f64], usize, &mut Vec<(f64, bool)>) + Sync,
    ) -> Result<Vec<Ranking>, Error> {
        let (table, outputs) = (&self.table, self.model.loss().outputs());
        let scores = |slab: &Slab<'_>, rows: Batch<'_>| {
            let mut margins = self.margins(slab, rows).into_raw_vec_and_offset().0;
            let is_finite = margins.iter().all(|margin| margin.is_finite());
            let mut scores = Vec::with_capacity(rows.count(0) * count);
            for (row, margins) in rows.indices(0).zip(margins.chunks_mut(outputs)) {
                score(margins, slab.y[row] as usize, &mut scores);
            }
            is_finite.then_some(scores)
        };
        if let Some(slab) = table.whole() {
            let pieces = Vec::from_iter(self.pieces(Batch::Span(0, table.count)));
            let all: Option<Vec<_>> =
                pieces.into_par_iter().map(|rows| scores(&slab, rows)).collect();
            let all = all.ok_or_else(|| table.not_finite())?;
            let ranking = |k: usize| {
                let rows = all.iter().flat_map(|piece| piece.chunks(count)).enumerate();
                Ranking::new(rows.map(|(row, scores)| (scores[k].0, scores[k].1, slab.weight(row))))
            };
            return Ok((0..count).map(ranking).collect());
        }

        let sample = table.collect(&table.all().sample(EDGES, 1), |slab, rows, found| {
            let scores = self.pieces(rows).filter_map(|rows| scores(slab, rows));
            found.extend(scores.flatten().map(|(score, _)| score));
        });
        let bins =
            Vec::from_iter((0..count).map(|k| Bins::new(sample.iter().skip(k).step_by(count))));
        let len = 2 * bins.iter().map(Bins::count).max().unwrap_or(0);
        let work = self.work() + 50 * count;
        let sums =
            table.reduce(&table.all(), Merge::Sum, count * len, work, &|slab, rows, sums| {
                for rows in self.pieces(rows) {
                    let Some(scores) = scores(slab, rows) else { return sums[0] = f64::NAN };
                    for (row, scores) in rows.indices(0).zip(scores.chunks(count)) {
                        for (k, &(score, is_positive)) in scores.iter().enumerate() {
                            sums[k * len + 2 * bins[k].of(score) + usize::from(is_positive)] +=
                                slab.weight(row);
                        }
                    }
                }
            });
        if sums[0].is_nan() {
            return Err(table.not_finite());
        }
        let ranking = |(bins, sums): (&Bins, &[f64])| {
            let weights = sums[..2 * bins.count()].iter().enumerate();
            Ranking::new(weights.map(|(i, &weight)| (bins.score(i / 2), i % 2 == 1, weight)))
        };
        Ok(bins.iter().zip(sums.chunks(len)).map(ranking).collect())
    }
}

/// The distinct scores of a sample, and 0, where a margin changes class. Each is a bin of its own, which
/// keeps ties exact, and so is each gap beside them.
struct Bins(Vec<f64>);

impl Bins {
    fn new<'s>(sample: impl Iterator<Item = &'s f64>) -> Self {
        let mut edges = Vec::from_iter(sample.copied().chain([0.0]));
        edges.sort_unstable_by(f64::total_cmp);
        edges.dedup();
        Self(edges)
    }

    fn count(&self) -> usize {
        2 * self.0.len() + 1
    }

    fn of(&self, score: f64) -> usize {
        let below = self.0.partition_point(|&edge| edge < score);
        2 * below + usize::from(self.0.get(below) == Some(&score))
    }

    /// The score that stands for a bin.
    fn score(&self, bin: usize) -> f64 {
        match (bin / 2, self.0.get(bin / 2)) {
            (_, Some(&edge)) if bin % 2 == 1 => edge,
            (0, _) => self.0[0].next_down(),
            (i, Some(&above)) => self.0[i - 1].midpoint(above),
            (i, None) => self.0[i - 1].next_up(),
        }
    }
}
