use crate::Error;
use crate::shuffled::permute;
use ndarray::{Array1, Array2, ArrayRef1, ArrayRef2, Axis};

/// Row indices to train on and to test on, each in ascending order.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Split {
    /// The rows to train on.
    pub train: Vec<usize>,
    /// The other rows.
    pub test: Vec<usize>,
}

/// Sets a random `share` of the rows aside for testing, but at least one row and never all.
///
/// # Errors
/// If `share` is not between 0 and 1, or there are fewer than two rows.
pub fn train_test(rows: usize, share: f64, seed: u64) -> Result<Split, Error> {
    Error::unless(share > 0.0 && share < 1.0, "the test share", "between 0 and 1", share)?;
    Error::unless(rows >= 2, "the number of rows to split", "at least 2", rows as f64)?;
    let tested = ((share * rows as f64).round() as usize).clamp(1, rows - 1);
    Ok(Split::by(&ranks(rows, seed), |rank| rank < tested))
}

/// The splits of k-fold cross-validation: every row is tested in exactly one.
///
/// # Errors
/// If `folds` is below 2 or above `rows`.
pub fn k_fold(rows: usize, folds: usize, seed: u64) -> Result<impl Iterator<Item = Split>, Error> {
    Error::unless(
        (2..=rows).contains(&folds),
        "the number of folds",
        "from 2 to the number of rows",
        folds as f64,
    )?;
    let ranks = ranks(rows, seed);
    Ok((0..folds).map(move |fold| Split::by(&ranks, |rank| rank % folds == fold)))
}

fn ranks(rows: usize, seed: u64) -> Vec<usize> {
    let mut ranks = vec![];
    permute(&mut ranks, rows, seed, u64::MAX);
    ranks
}

impl Split {
    fn by(ranks: &[usize], is_tested: impl Fn(usize) -> bool) -> Self {
        let (test, train) = (0..ranks.len()).partition(|&row| is_tested(ranks[row]));
        Self { train, test }
    }

    /// Copies of the training rows of `x` and `y`.
    ///
    /// # Errors
    /// If either has another number of rows than was split.
    pub fn train_rows<A: Clone, B: Clone>(
        &self,
        x: &ArrayRef2<A>,
        y: &ArrayRef1<B>,
    ) -> Result<(Array2<A>, Array1<B>), Error> {
        self.select(&self.train, x, y)
    }

    /// Copies of the test rows of `x` and `y`.
    ///
    /// # Errors
    /// If either has another number of rows than was split.
    pub fn test_rows<A: Clone, B: Clone>(
        &self,
        x: &ArrayRef2<A>,
        y: &ArrayRef1<B>,
    ) -> Result<(Array2<A>, Array1<B>), Error> {
        self.select(&self.test, x, y)
    }

    fn select<A: Clone, B: Clone>(
        &self,
        rows: &[usize],
        x: &ArrayRef2<A>,
        y: &ArrayRef1<B>,
    ) -> Result<(Array2<A>, Array1<B>), Error> {
        let needed = self.train.iter().chain(&self.test).max().map_or(0, |last| last + 1);
        Error::unless_length("each column", needed, x.nrows())?;
        Error::unless_length("the target", needed, y.len())?;
        Ok((x.select(Axis(0), rows), y.select(Axis(0), rows)))
    }
}
