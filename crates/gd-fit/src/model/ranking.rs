//! How well scores set one class apart from the others: the ROC curve, its area, and calibration.

use rayon::slice::ParallelSliceMut;

/// The points of the ROC curve are at least this far apart, which no figure resolves.
const ROC_STEP: f64 = 1e-3;

/// Rows in falling order of their score. Those with equal scores are one group.
#[derive(Clone, Debug)]
pub struct Ranking {
    /// Each group's score, and the weights of its negative and its positive rows.
    groups: Vec<(f64, [f64; 2])>,
    totals: [f64; 2],
}

impl Ranking {
    /// From each row's score, whether it is positive, and its weight.
    pub fn new(rows: impl IntoIterator<Item = (f64, bool, f64)>) -> Self {
        let group = |(score, is_positive, weight)| {
            (score, if is_positive { [0.0, weight] } else { [weight, 0.0] })
        };
        let mut groups: Vec<(f64, [f64; 2])> =
            rows.into_iter().filter(|row| row.2 > 0.0).map(group).collect();
        groups.par_sort_by(|a, b| b.0.total_cmp(&a.0));
        groups.dedup_by(|later, first| {
            let ties = later.0 == first.0;
            if ties {
                first.1 = add(first.1, later.1);
            }
            ties
        });
        Self { totals: groups.iter().map(|group| group.1).fold([0.0; 2], add), groups }
    }

    /// The area under the ROC curve: the probability that a positive row outscores a negative one,
    /// with ties counting a half. It is NaN unless both kinds occur.
    pub fn auc(&self) -> f64 {
        let (mut above, mut pairs) = (0.0, 0.0);
        for &(_, [negative, positive]) in &self.groups {
            pairs += negative * (above + positive / 2.0);
            above += positive;
        }
        pairs / (self.totals[0] * self.totals[1])
    }

    /// The rates of false and of true positives as the threshold falls, from (0, 0) to (1, 1).
    /// It is empty unless both kinds occur.
    pub fn roc(&self) -> Vec<[f64; 2]> {
        if self.totals.contains(&0.0) {
            return Vec::new();
        }
        let (mut points, mut seen) = (vec![[0.0; 2]], [0.0; 2]);
        for &(_, weights) in &self.groups {
            seen = add(seen, weights);
            let (point, last) =
                ([0, 1].map(|k| seen[k] / self.totals[k]), points[points.len() - 1]);
            if (point[0] - last[0]) + (point[1] - last[1]) >= ROC_STEP || seen == self.totals {
                points.push(point);
            }
        }
        points
    }

    /// The mean score and the share of positive rows, in at most `bins` bins of about equal weight.
    /// For scores that are well calibrated probabilities, the two agree.
    pub fn calibration(&self, bins: usize) -> Vec<[f64; 2]> {
        let (mut sums, mut before) = (vec![[0.0; 3]; bins.max(1)], 0.0);
        let per_weight = sums.len() as f64 / (self.totals[0] + self.totals[1]);
        for &(score, [negative, positive]) in self.groups.iter().rev() {
            let weight = negative + positive;
            let bin = (((before + weight / 2.0) * per_weight) as usize).min(sums.len() - 1);
            let [scores, positives, total] = sums[bin];
            sums[bin] = [scores + weight * score, positives + positive, total + weight];
            before += weight;
        }
        let filled = sums.into_iter().filter(|sum| sum[2] > 0.0);
        filled.map(|[scores, positives, total]| [scores / total, positives / total]).collect()
    }

    /// The weights of the negative and the positive rows, each split into those that score at most
    /// `threshold` and those above it.
    pub fn confusion(&self, threshold: f64) -> [[f64; 2]; 2] {
        let (above, below) =
            self.groups.split_at(self.groups.partition_point(|it| it.0 > threshold));
        let [below, above] =
            [below, above].map(|groups| groups.iter().map(|it| it.1).fold([0.0; 2], add));
        [0, 1].map(|class| [below[class], above[class]])
    }
}

fn add(a: [f64; 2], b: [f64; 2]) -> [f64; 2] {
    [a[0] + b[0], a[1] + b[1]]
}
