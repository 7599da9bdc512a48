//! How well scores set one class apart from the others: the ROC curve, its area, and calibration.

/// The points of the ROC curve are at least this far apart, which no figure resolves.
const ROC_STEP: f64 = 1e-3;

/// Rows in the order of their scores.
#[derive(Clone, Debug)]
pub struct Ranking {
    /// The negative and the positive rows, each as its score's [`key`] and its weight, rising.
    classes: [Vec<(i64, f64)>; 2],
    totals: [f64; 2],
}

/// Integers in the order of the floats that have these bits, which sort several times faster.
/// The map is its own inverse.
fn key(bits: i64) -> i64 {
    bits ^ ((bits >> 63) & i64::MAX)
}

fn score(of_key: i64) -> f64 {
    f64::from_bits(key(of_key) as u64)
}

fn total(rows: &[(i64, f64)]) -> f64 {
    rows.iter().fold(0.0, |sum, row| sum + row.1)
}

impl Ranking {
    /// From each row's score, whether it is positive, and its weight.
    pub fn new(rows: impl IntoIterator<Item = (f64, bool, f64)>) -> Self {
        let mut classes = [Vec::new(), Vec::new()];
        for (score, is_positive, weight) in rows.into_iter().filter(|row| row.2 > 0.0) {
            // Adding 0 turns −0 into 0.
            classes[usize::from(is_positive)].push((key((score + 0.0).to_bits() as i64), weight));
        }
        let ([negative, positive], by_key) = (&mut classes, |row: &(i64, f64)| row.0);
        rayon::join(
            || negative.sort_unstable_by_key(by_key),
            || positive.sort_unstable_by_key(by_key),
        );
        Self { totals: classes.each_ref().map(|rows| total(rows)), classes }
    }

    /// Each score, rising, with the weights of its negative and its positive rows.
    fn groups(&self) -> impl Iterator<Item = (f64, [f64; 2])> {
        let mut rest = self.classes.each_ref().map(Vec::as_slice);
        std::iter::from_fn(move || {
            let lowest = rest.iter().filter_map(|rows| Some(rows.first()?.0)).min()?;
            let weights = rest.each_mut().map(|rows| {
                let tied;
                (tied, *rows) =
                    rows.split_at(rows.iter().take_while(|row| row.0 == lowest).count());
                total(tied)
            });
            Some((score(lowest), weights))
        })
    }

    /// The area under the ROC curve: the probability that a positive row outscores a negative one,
    /// with ties counting a half. It is NaN unless both kinds occur.
    pub fn auc(&self) -> f64 {
        let (mut below, mut pairs) = (0.0, 0.0);
        for (_, [negative, positive]) in self.groups() {
            pairs += positive * (below + negative / 2.0);
            below += negative;
        }
        pairs / (self.totals[0] * self.totals[1])
    }

    /// The rates of false and of true positives as the threshold falls, from (0, 0) to (1, 1).
    /// It is empty unless both kinds occur.
    pub fn roc(&self) -> Vec<[f64; 2]> {
        if self.totals.contains(&0.0) {
            return Vec::new();
        }
        let (mut points, mut above) = (vec![[1.0; 2]], self.totals);
        for (_, weights) in self.groups() {
            above = [0, 1].map(|class| above[class] - weights[class]);
            let (point, last) =
                ([0, 1].map(|k| above[k] / self.totals[k]), points[points.len() - 1]);
            if (last[0] - point[0]) + (last[1] - point[1]) >= ROC_STEP {
                points.push(point);
            }
        }
        points.pop_if(|last| last[0] + last[1] < ROC_STEP);
        points.into_iter().chain([[0.0; 2]]).rev().collect()
    }

    /// The mean score and the share of positive rows, in at most `bins` bins of about equal weight.
    /// For scores that are well calibrated probabilities, the two agree.
    pub fn calibration(&self, bins: usize) -> Vec<[f64; 2]> {
        let (mut sums, mut before) = (vec![[0.0; 3]; bins.max(1)], 0.0);
        let per_weight = sums.len() as f64 / (self.totals[0] + self.totals[1]);
        for (score, [negative, positive]) in self.groups() {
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
        self.classes.each_ref().map(|rows| {
            let (below, above) =
                rows.split_at(rows.partition_point(|row| score(row.0) <= threshold));
            [total(below), total(above)]
        })
    }
}
