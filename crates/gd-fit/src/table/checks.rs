//! Makes a table of what a user hands in. Where one rank finds a fault, all return it.

use super::{Examples, RUN_BY_COLUMNS, RUN_VALUES, RUN_VALUES_ON_DISK, Slab, Store, Table, gather};
use crate::{Error, targets};
use gd_problems::{Column, Loss, Matrix};
use gd_ranks::Ranks;
use ndarray::aview1;
use std::sync::Arc;

impl<'a> Table<'a> {
    pub fn new(examples: &'a Examples<'_>) -> Result<Self, Error> {
        Self::weighted(examples, None)
    }

    /// Any `weights` take the place of the examples' own.
    pub fn weighted(examples: &'a Examples<'_>, weights: Option<&'a [f64]>) -> Result<Self, Error> {
        let (store, ranks) = (examples.store.view(), &*examples.ranks);
        let (weights, lengths) = (weights.or(examples.weights.as_deref()), store.lengths());
        let own: usize = lengths.iter().sum();
        agree(ranks, store.check(own, weights).map_err(Error::from))?;

        let (columns, stored, is_sparse, run_by_columns) = match &store {
            Store::Memory(Matrix::Sparse(x), _) => (x.cols(), x.nnz(), true, false),
            Store::Memory(x, _) => (x.columns(), own * x.columns(), false, x.is_by_columns()),
            Store::Blocks(it) => {
                (it.width(), (0..it.len()).map(|i| it.stored_in(i)).sum(), it.is_sparse(), false)
            }
        };
        let on_disk = own > 0 && matches!(store, Store::Blocks(_));
        let facts = [
            own,
            columns,
            is_sparse.into(),
            stored,
            run_by_columns.into(),
            on_disk.into(),
            examples.budget,
        ];
        let all = gather(ranks, Vec::from(facts.map(|fact| fact as f64)));
        let each =
            |fact: usize| all[fact..].iter().step_by(facts.len()).map(|&value| value as usize);
        if each(1).any(|theirs| theirs != columns) || each(2).any(|it| it != usize::from(is_sparse))
        {
            return Err(Error::UnlikeShares);
        }
        let count: usize = each(0).sum();
        if count == 0 {
            return Err(gd_core::Error::Empty("the data").into());
        }
        let values_per_row = each(3).sum::<usize>().div_ceil(count).max(1);
        let run = match [4, 5].map(|fact| each(fact).any(|is| is == 1)) {
            [_, true] => RUN_VALUES_ON_DISK / values_per_row,
            [true, _] => RUN_BY_COLUMNS,
            _ => RUN_VALUES / values_per_row,
        };
        let mut starts = vec![each(0).take(ranks.rank()).sum()];
        lengths.iter().for_each(|length| starts.push(starts[starts.len() - 1] + length));
        let table = Self {
            store,
            weights,
            ranks,
            starts,
            only: None,
            failure: Arc::default(),
            count,
            columns,
            values_per_row,
            is_sparse,
            mean_weight: 1.0,
            budget: each(6).min().unwrap_or(usize::MAX),
            run,
        };

        let mut total = [0.0];
        table.check(|slab| {
            total[0] += slab.weights.map_or(slab.y.len() as f64, |weights| aview1(weights).sum());
            Ok(slab.weights.map_or(Ok(()), |weights| Column::from(weights).check_weights())?)
        })?;
        ranks.sum(&mut total);
        gd_core::Error::unless_positive("the sum of the row weights", total[0])?;
        Ok(Self { mean_weight: total[0] / count as f64, ..table })
    }

    /// The first error that `check` finds in any block, with the row's number in the table.
    pub fn check(
        &self,
        mut check: impl FnMut(&Slab<'_>) -> Result<(), Error>,
    ) -> Result<(), Error> {
        use gd_problems::Error::{Cell, Row};
        let mut found = Ok(());
        for block in 0..self.starts.len() - 1 {
            self.open(block, &mut |slab| found = check(slab));
            if let Err(error) = &mut found {
                if let Error::Input(Cell { row, .. } | Row { row, .. }) = error {
                    *row += self.starts[block];
                }
                break;
            }
        }
        self.finish(found)
    }

    /// `result`, unless any rank has an error or could not read a block.
    pub fn finish<T>(&self, result: Result<T, Error>) -> Result<T, Error> {
        let unread = self.failure.get().map(|cause| Error::Unread(cause.clone()));
        agree(self.ranks, unread.map_or(Ok(()), Err))?;
        agree(self.ranks, result)
    }

    pub fn check_targets(&self, loss: Loss) -> Result<(), Error> {
        self.check(|slab| Ok(loss.check(slab.y)?))
    }

    /// Why a result is not finite. The matrix is searched only now that one has shown.
    pub fn not_finite(&self) -> Error {
        self.check(|slab| Ok(slab.x.check_finite()?)).err().unwrap_or(Error::Overflow)
    }

    /// The distinct labels in ascending order.
    pub fn classes(&self) -> Result<Vec<f64>, Error> {
        let mut own = vec![];
        self.check(|slab| targets::add_classes(&mut own, slab.y))?;
        let mut classes = vec![];
        targets::add_classes(&mut classes, &self.gather(own))?;
        if classes.len() > 1 { Ok(classes) } else { Err(Error::OneClass) }
    }

    /// Replaces each label by its index among `classes`, if there are any.
    pub fn encode(&mut self, classes: &[f64]) -> Result<(), Error> {
        let mut encoded = None;
        self.check(|slab| {
            encoded = targets::indices(classes, slab.y)?;
            match (&encoded, &self.store) {
                (Some(_), Store::Blocks(_)) => {
                    Err(Error::Schema("its target was not read as classes".into()))
                }
                _ => Ok(()),
            }
        })?;
        if let (Some(indices), Store::Memory(_, y)) = (encoded, &mut self.store) {
            *y = indices.into();
        }
        Ok(())
    }
}

impl Store<'_> {
    /// The rows in each block.
    fn lengths(&self) -> Vec<usize> {
        match self {
            Self::Memory(x, _) => vec![x.rows()],
            Self::Blocks(blocks) => (0..blocks.len()).map(|block| blocks.rows_in(block)).collect(),
        }
    }

    fn check(&self, rows: usize, weights: Option<&[f64]>) -> Result<(), gd_problems::Error> {
        if let Self::Memory(x, y) = self {
            x.check_layout()?;
            gd_core::Error::unless_length("the target", rows, y.len())?;
        }
        let weights = weights.map_or(rows, <[_]>::len);
        Ok(gd_core::Error::unless_length("the list of row weights", rows, weights)?)
    }
}

fn agree<T>(ranks: &dyn Ranks, result: Result<T, Error>) -> Result<T, Error> {
    gd_ranks::agree(ranks, result, Error::OtherRank)
}
