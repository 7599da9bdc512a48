//! A part of a Gram matrix, factored: a basis T with TᵀHT = I, and the directions with no curvature.

use crate::rows::Part;
use crate::vectors::*;
use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::cholesky::llt::factor as llt;
use faer::linalg::cholesky::llt_pivoting::factor::{cholesky_in_place, cholesky_in_place_scratch};
use faer::linalg::triangular_solve::{
    solve_lower_triangular_in_place, solve_upper_triangular_in_place,
};
use faer::{Mat, MatMut, MatRef, Par};

/// A Gram matrix has twice the digits to lose that its columns have. Of a curvature of 1, a pivot below
/// this has too few left, and its direction is measured again on the rows themselves.
const WEAK: f64 = 1e-7;
/// Each such measurement resolves seven more digits of the curvature, and `f64` has 32.
const REFINEMENTS: usize = 5;
/// A curvature below this counts as none, so that no scale overflows.
const VANISHED: f64 = 1e-200;

/// H times each column of a matrix whose rows are these coordinates.
pub(super) type Product<'p> = &'p dyn Fn(&[usize], MatRef<'_, f64>) -> Mat<f64>;

/// A pivoted Cholesky factorisation, as far as the pivots are strong.
pub(super) struct Cholesky {
    /// The columns in the order of their pivots.
    pub order: Vec<usize>,
    /// L, with a row for every column in that order, and a column for each strong pivot.
    lower: Mat<f64>,
}

impl Cholesky {
    /// Factors a lower triangle. Pivots are judged against `sizes`, the diagonal before any cancellation.
    pub fn new(mut matrix: Mat<f64>, sizes: &[f64], weak: f64) -> Self {
        let size = sizes.len();
        let roots =
            Vec::from_iter(sizes.iter().map(|&h| if h > VANISHED { h.sqrt() } else { 1.0 }));
        let inverses = Vec::from_iter(roots.iter().map(|root| root.recip()));
        for j in 0..size {
            let column = &mut matrix.col_as_slice_mut(j)[j..];
            column.iter_mut().zip(&inverses[j..]).for_each(|(h, other)| *h *= inverses[j] * other);
            column[0] = column[0].max(0.0);
        }
        let (mut order, mut inverse) = (Vec::from_iter(0..size), vec![0; size]);
        let threads = threads_for(size / 4);
        let mut memory = MemBuffer::new(cholesky_in_place_scratch::<usize, f64>(
            size,
            threads,
            Default::default(),
        ));
        let stack = MemStack::new(&mut memory);
        // It fails only on a matrix that is 0 or not finite.
        let rank = cholesky_in_place(
            matrix.as_mut(),
            &mut order,
            &mut inverse,
            threads,
            stack,
            Default::default(),
        )
        .map_or(0, |(info, _)| info.rank);
        let rank = (0..rank).take_while(|&j| matrix[(j, j)].powi(2) > weak).count();
        matrix.truncate(size, rank);
        for j in 0..rank {
            let column = matrix.col_as_slice_mut(j).iter_mut().zip(&order).skip(j);
            column.for_each(|(entry, &i)| *entry *= roots[i]);
        }
        Self { order, lower: matrix }
    }

    /// Keeps the first `kept` columns, and goes on without pivoting through `later` ones. Each of those is a
    /// row of the old factor, or else new, and the new ones come last. `entry` gives the matrix in the new order.
    /// Returns whether the matrix is so well conditioned that any order would have had strong pivots.
    fn resume(
        &mut self,
        kept: usize,
        later: &[Option<usize>],
        entry: impl Fn(usize, usize) -> f64,
    ) -> bool {
        let (size, old) = (kept + later.len(), Vec::from_iter(later.iter().flatten().copied()));
        let left = Mat::from_fn(later.len(), kept, |i, j| match old.get(i) {
            Some(&i) => self.lower[(i, j)],
            None => entry(j, kept + i),
        });
        resize_square(&mut self.lower, size);
        self.order = (0..size).collect();
        let (top, _, mut below, mut corner) = self.lower.as_mut().split_at_mut(kept, kept);
        below.copy_from(left);
        let (new, threads) = (
            below.as_mut().subrows_mut(old.len(), later.len() - old.len()),
            threads_for(later.len()),
        );
        solve_lower_triangular_in_place(top.as_ref(), new.transpose_mut(), threads);
        for j in 0..later.len() {
            (j..later.len()).for_each(|i| corner[(i, j)] = entry(kept + i, kept + j));
        }
        add_lower_product(corner.as_mut(), -1.0, below.as_ref(), below.as_ref());
        let scratch =
            llt::cholesky_in_place_scratch::<f64>(later.len(), threads, Default::default());
        let (plain, memory) = (Default::default(), &mut MemBuffer::new(scratch));
        let is_definite = llt::cholesky_in_place(
            corner,
            plain,
            threads,
            MemStack::new(memory),
            Default::default(),
        )
        .is_ok();
        // This estimates the trace of the scaled inverse, which no pivot's reciprocal exceeds.
        let mut random = probe(0, size);
        (0..size).for_each(|i| random[i] *= entry(i, i).sqrt());
        self.divide(as_column_mut(&mut random));
        is_definite && dot(&random, &random) < WEAK.recip()
    }

    pub fn rank(&self) -> usize {
        self.lower.ncols()
    }

    /// Divides the first `rank` rows of `x` by L.
    pub fn divide(&self, x: MatMut<'_, f64>) {
        let rank = self.rank();
        solve_lower_triangular_in_place(
            self.lower.subrows(0, rank),
            x.subrows_mut(0, rank),
            Par::Seq,
        );
    }

    /// Divides them by Lᵀ.
    pub fn divide_transposed(&self, x: MatMut<'_, f64>) {
        let (rank, threads) = (self.rank(), threads_for(x.ncols()));
        let upper = self.lower.subrows(0, rank).transpose();
        solve_upper_triangular_in_place(upper, x.subrows_mut(0, rank), threads);
    }

    /// These columns of [[L₁⁻ᵀ, −L₁⁻ᵀL₂ᵀ], [0, I]], with `extra` rows of zeros below. A strong one has a
    /// curvature of 1. A weak one is a column less its regression on the strong ones.
    fn directions(&self, which: std::ops::Range<usize>, extra: usize) -> Mat<f64> {
        let (rank, first) = (self.rank(), which.start);
        let mut directions = Mat::from_fn(self.order.len() + extra, which.len(), |i, k| {
            if i < rank && first + k >= rank {
                -self.lower[(first + k, i)]
            } else {
                f64::from(i == first + k)
            }
        });
        self.divide_transposed(directions.as_mut());
        directions
    }
}

/// Its vectors have an entry for each of its coordinates.
pub(crate) struct Factor {
    /// The dense coordinates in the order of their pivots, and then the levels.
    pub coordinates: Vec<usize>,
    /// The curvature along each.
    pub curvatures: Vec<f64>,
    /// Of the Schur complement: the dense block once the levels are eliminated.
    cholesky: Cholesky,
    /// A row for each level: its sums with the dense coordinates, times its scale.
    cross: Mat<f64>,
    /// One over the root of each level's curvature.
    level_scale: Vec<f64>,
    /// The weak directions that have a curvature, scaled so that it is 1.
    refined: Mat<f64>,
    /// The directions that have none, scaled so that Σ curvatureᵢ·entryᵢ² = 1.
    pub flat: Mat<f64>,
}

pub(super) fn inverse_root(curvature: f64) -> f64 {
    if curvature > VANISHED { curvature.sqrt().recip() } else { 0.0 }
}

impl Factor {
    /// Factors `part` plus `ridge` on the coordinates to `keep`, as far as its digits go.
    pub(super) fn new(part: &Part, ridge: &[f64], keep: &dyn Fn(usize) -> bool) -> Self {
        let kept = |range: std::ops::Range<usize>| {
            Vec::from_iter(range.filter(|&i| keep(part.coordinates[i])))
        };
        let first_level = part.matrix.nrows();
        let (dense, levels) = (kept(0..first_level), kept(first_level..part.coordinates.len()));
        let curvature = |&i: &usize| part.curvature(i) + ridge[part.coordinates[i]];
        let sizes = Vec::from_iter(dense.iter().map(curvature));
        let level_scale = Vec::from_iter(levels.iter().map(curvature).map(inverse_root));
        let mut cross = Mat::zeros(levels.len(), dense.len());
        for (e, (level, scale)) in levels.iter().zip(&level_scale).enumerate() {
            let sums = part.cross.col_as_slice(level - first_level);
            cross.row_mut(e).iter_mut().zip(&dense).for_each(|(h, &i)| *h = sums[i] * scale);
        }

        let mut schur = Mat::zeros(dense.len(), dense.len());
        for (j, &column) in dense.iter().enumerate() {
            let (from, to) = (part.matrix.col_as_slice(column), schur.col_as_slice_mut(j));
            to.iter_mut().zip(&dense).skip(j).for_each(|(h, &i)| *h = from[i]);
            to[j] = sizes[j];
        }
        add_lower_product(schur.as_mut(), -1.0, cross.transpose(), cross.transpose());
        let cholesky = Cholesky::new(schur, &sizes, WEAK);

        let dense = Vec::from_iter(cholesky.order.iter().map(|&i| dense[i]));
        let all = || dense.iter().chain(&levels);
        let none = Mat::zeros(all().count(), 0);
        Self {
            coordinates: all().map(|&i| part.coordinates[i]).collect(),
            curvatures: all().map(curvature).collect(),
            cross: columns(&cross, &cholesky.order),
            refined: none.clone(),
            flat: none,
            cholesky,
            level_scale,
        }
    }

    /// Becomes the factor on the coordinates to `keep`, of the same matrix with no levels, and redoes only
    /// what comes after the first that leaves. So the smallest `weights`, which leave soonest, go last. Returns
    /// whether it is plain. If not, it is of no use.
    pub(super) fn update(
        &mut self,
        (part, ridge): (&Part, &[f64]),
        weights: &[f64],
        keep: &dyn Fn(usize) -> bool,
    ) -> bool {
        let (mut slots, mut rows) = (vec![0; ridge.len()], vec![None; ridge.len()]);
        part.coordinates.iter().enumerate().for_each(|(slot, &i)| slots[i] = slot);
        self.coordinates.iter().enumerate().for_each(|(row, &i)| rows[i] = Some(row));
        let strong = &self.coordinates[..self.cholesky.rank()];
        let kept = strong.iter().take_while(|&&i| keep(i)).count();
        let is_later = |&i: &usize| keep(i) && rows[i].is_none_or(|row| row >= kept);
        let mut later = Vec::from_iter(part.coordinates.iter().copied().filter(is_later));
        let curvature = |i: usize| part.curvature(slots[i]) + ridge[i];
        let size = |i: usize| curvature(i) * weights[i].powi(2);
        later.sort_by(|&a, &b| {
            rows[b].is_some().cmp(&rows[a].is_some()).then(size(b).total_cmp(&size(a)))
        });
        self.coordinates.truncate(kept);
        self.coordinates.extend(&later);
        self.curvatures = self.coordinates.iter().map(|&i| curvature(i)).collect();
        let none = Mat::zeros(self.coordinates.len(), 0);
        (self.cross, self.refined, self.flat) = (none.transpose().to_owned(), none.clone(), none);
        let slots = Vec::from_iter(self.coordinates.iter().map(|&i| slots[i]));
        let entry = |i: usize, j: usize| {
            if i == j { self.curvatures[i] } else { part.matrix[(slots[i], slots[j])] }
        };
        self.cholesky.resume(kept, &Vec::from_iter(later.iter().map(|&i| rows[i])), entry)
    }

    /// Whether every direction has a curvature that the Gram matrix itself shows.
    pub fn is_plain(&self) -> bool {
        self.cholesky.rank() == self.cross.ncols() && !self.level_scale.contains(&0.0)
    }

    /// The number of directions with no curvature.
    pub fn nullity(&self) -> usize {
        self.flat.ncols() + self.level_scale.iter().filter(|&&scale| scale == 0.0).count()
    }

    /// T·v
    pub fn apply(&self, v: Vec<f64>) -> Vec<f64> {
        let (rank, dense) = (self.cholesky.rank(), self.cross.ncols());
        let (refined, mut x) = (v[rank..][..self.refined.ncols()].to_vec(), v);
        x[rank..dense].fill(0.0);
        self.cholesky.divide_transposed(as_column_mut(&mut x));
        self.fill_levels(&mut x);
        add_product(as_column_mut(&mut x), 1.0, self.refined.as_ref(), as_column(&refined));
        x
    }

    /// Lets the levels make up for the dense coordinates' move, beside their own.
    fn fill_levels(&self, x: &mut [f64]) {
        let (dense, levels) = x.split_at_mut(self.cross.ncols());
        add_product(as_column_mut(levels), -1.0, self.cross.as_ref(), as_column(dense));
        levels.iter_mut().zip(&self.level_scale).for_each(|(x, scale)| *x *= scale);
    }

    /// Tᵀ·gradient
    pub fn pull_back(&self, gradient: Vec<f64>) -> Vec<f64> {
        let mut refined = vec![0.0; self.refined.ncols()];
        add_product(
            as_column_mut(&mut refined),
            1.0,
            self.refined.transpose(),
            as_column(&gradient),
        );
        let (rank, mut v) = (self.cholesky.rank(), gradient);
        let (dense, levels) = v.split_at_mut(self.cross.ncols());
        levels.iter_mut().zip(&self.level_scale).for_each(|(g, scale)| *g *= scale);
        add_product(as_column_mut(dense), -1.0, self.cross.transpose(), as_column(levels));
        self.cholesky.divide(as_column_mut(dense));
        dense[rank..].fill(0.0);
        dense[rank..][..refined.len()].copy_from_slice(&refined);
        v
    }

    /// Sorts the weak directions into those with a curvature and those with none, by measuring them
    /// on the rows, as CholeskyQR2 does. `rounding` is the relative error of each coordinate's column.
    pub(super) fn refine(&mut self, product: Product<'_>, rounding: &dyn Fn(usize) -> f64) {
        let weak = self.cholesky.rank()..self.cross.ncols();
        let mut weak = self.cholesky.directions(weak, self.level_scale.len());
        (0..weak.ncols()).for_each(|k| self.fill_levels(weak.col_as_slice_mut(k)));
        let weak = self.normalised(weak);
        // Most often all are flat, and one blend of them shows it.
        if weak.ncols() > 2 {
            let blend = &weak * as_column(&probe(0, weak.ncols()));
            if self.resolve(blend, product, rounding).ncols() == 1 {
                self.flat = weak;
                return;
            }
            self.refined = Mat::zeros(weak.nrows(), 0);
        }
        let flat = self.resolve(weak, product, rounding);
        self.flat = self.normalised(flat);
    }

    fn normalised(&self, mut directions: Mat<f64>) -> Mat<f64> {
        for k in 0..directions.ncols() {
            let direction = directions.col_as_slice_mut(k);
            let square =
                direction.iter().zip(&self.curvatures).map(|(x, h)| h * x * x).sum::<f64>();
            let scale = if square > VANISHED { inverse_root(square) } else { 1.0 };
            direction.iter_mut().for_each(|x| *x *= scale);
        }
        directions
    }

    /// Adds to the basis what is curved among the `weak` directions, and returns the flat ones.
    fn resolve(
        &mut self,
        mut weak: Mat<f64>,
        product: Product<'_>,
        rounding: &dyn Fn(usize) -> f64,
    ) -> Mat<f64> {
        let noise =
            self.coordinates.iter().zip(&self.curvatures).map(|(&i, h)| h * rounding(i).powi(2));
        let (noise, mut flat) = (Vec::from_iter(noise), Mat::zeros(weak.nrows(), 0));
        for _ in 0..REFINEMENTS {
            if weak.ncols() == 0 {
                break;
            }
            let bent = product(&self.coordinates, weak.as_ref());
            let curvature = |k: usize| dot(weak.col_as_slice(k), bent.col_as_slice(k));
            let floor = |k: usize| {
                weak.col_as_slice(k).iter().zip(&noise).map(|(x, h)| h * x * x).sum::<f64>()
            };
            let (curved, lost): (Vec<usize>, Vec<usize>) =
                (0..weak.ncols()).partition(|&k| curvature(k) > floor(k).max(VANISHED));
            let sizes = Vec::from_iter(curved.iter().map(|&k| curvature(k)));
            append(&mut flat, &columns(&weak, &lost));
            let (mut left, bent) = (columns(&weak, &curved), columns(&bent, &curved));

            // Takes out what the basis so far explains, and factors the curvature that remains.
            let (mut matrix, mut explained) = (left.transpose() * &bent, bent.clone());
            for k in 0..left.ncols() {
                let v = self.pull_back(bent.col_as_slice(k).into());
                explained.col_as_slice_mut(k).copy_from_slice(&v);
                add_scaled(left.col_as_slice_mut(k), -1.0, &self.apply(v));
            }
            add_lower_product(matrix.as_mut(), -1.0, explained.transpose(), explained.transpose());
            // Anything less may be the basis's own error.
            let again = Cholesky::new(matrix, &sizes, WEAK.sqrt());
            let left = columns(&left, &again.order);
            append(&mut self.refined, &(&left * again.directions(0..again.rank(), 0)));
            weak = &left * again.directions(again.rank()..left.ncols(), 0);
        }
        append(&mut flat, &weak);
        flat
    }
}

fn columns(matrix: &Mat<f64>, which: &[usize]) -> Mat<f64> {
    let mut chosen = Mat::zeros(matrix.nrows(), which.len());
    which.iter().enumerate().for_each(|(k, &j)| chosen.col_mut(k).copy_from(matrix.col(j)));
    chosen
}

fn append(matrix: &mut Mat<f64>, more: &Mat<f64>) {
    let known = matrix.ncols();
    matrix.resize_with(more.nrows(), known + more.ncols(), |i, k| more[(i, k - known)]);
}
