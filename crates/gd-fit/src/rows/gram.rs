//! A Hessian as a matrix: a weighted Gram matrix of the columns, whole or in part.

use super::entries::{self, Entries, Reading};
use super::hessian::weighted_entries;
use super::source::Block;
use super::{Hessian, panels};
use faer::{Mat, MatRef, Scale};
use gd_problems::Merge;

/// Which entries of the Hessian are summed. Each list holds places in ascending order.
#[derive(Clone, Default, PartialEq)]
pub(crate) struct Layout {
    /// Places of which every pair is summed. The intercept is one.
    pub dense: Vec<usize>,
    /// Places that share no row, so that their own block is diagonal.
    pub levels: Vec<usize>,
    /// Places that are summed with themselves and the intercept alone.
    pub loose: Vec<usize>,
    /// Whether the outputs form one part, and not a part each. Only dense places can be coupled.
    pub coupled: bool,
}

impl Layout {
    pub fn has(&self, place: usize) -> bool {
        [&self.dense, &self.levels, &self.loose]
            .iter()
            .any(|list| list.binary_search(&place).is_ok())
    }

    /// Whether no entry among its places is left out.
    pub fn is_complete(&self) -> bool {
        self.coupled && self.loose.is_empty()
    }
}

/// A block on the diagonal of the Hessian: [[matrix, cross], [crossᵀ, diag(diagonal)]].
#[derive(Clone)]
pub(crate) struct Part {
    /// Those of the dense places, and then those of the levels.
    pub coordinates: Vec<usize>,
    pub matrix: Mat<f64>,
    pub cross: Mat<f64>,
    pub diagonal: Vec<f64>,
}

/// A coordinate on its own.
#[derive(Clone, Copy)]
pub(crate) struct Loose {
    pub coordinate: usize,
    /// Its column's mean under the rows' curvatures, or 0 with no intercept.
    pub mean: f64,
    /// Its curvature once that mean is taken out.
    pub curvature: f64,
}

pub(crate) struct Gram {
    pub parts: Vec<Part>,
    pub loose: Vec<Loose>,
}

impl Loose {
    /// From Σc (0 with no intercept), Σc·x and Σc·x².
    fn new(coordinate: usize, total: f64, first: f64, second: f64) -> Self {
        let mean = if total > 0.0 { first / total } else { 0.0 };
        // What cancels to within rounding is not known to be less than that.
        Self {
            coordinate,
            mean,
            curvature: (second - mean * first).max(f64::EPSILON.sqrt() * second),
        }
    }
}

impl Part {
    /// The curvature along its i-th coordinate.
    pub fn curvature(&self, i: usize) -> f64 {
        i.checked_sub(self.matrix.nrows()).map_or_else(|| self.matrix[(i, i)], |e| self.diagonal[e])
    }

    /// Its i-th coordinate on its own. The first is the intercept, if `intercept` is 1.
    pub fn loose(&self, i: usize, intercept: usize) -> Loose {
        let (total, first) = match i.checked_sub(self.matrix.nrows()) {
            _ if intercept == 0 => (0.0, 0.0),
            None => (self.matrix[(0, 0)], self.matrix[(0, i)]),
            Some(level) => (self.matrix[(0, 0)], self.cross[(0, level)]),
        };
        Loose::new(self.coordinates[i], total, first, self.curvature(i))
    }
}

impl Gram {
    /// Each coordinate with the curvature along it.
    pub fn curvatures(&self) -> impl Iterator<Item = (usize, f64)> {
        let in_parts = self.parts.iter().flat_map(|part| {
            part.coordinates.iter().enumerate().map(|(place, &i)| (i, part.curvature(place)))
        });
        in_parts.chain(self.loose.iter().map(|loose| (loose.coordinate, loose.curvature)))
    }

    /// Σ √Hᵢᵢ·|stepᵢ|: how far the margins would move if no column made up for another.
    pub fn gross(&self, step: &[f64]) -> f64 {
        self.curvatures().map(|(i, h)| h.sqrt() * step[i].abs()).sum()
    }

    /// That of several sets of rows together, from each one's share of them and its own. All must be one
    /// part, of the same dense places alone.
    pub fn pooled(sets: &[(f64, &Self)]) -> Self {
        let mut sum = sets[0].1.parts[0].clone();
        sum.matrix.fill(0.0);
        for &(share, Self { parts, .. }) in sets {
            sum.matrix += Scale(share) * &parts[0].matrix;
        }
        Self { parts: vec![sum], loose: vec![] }
    }

    /// The same with every column loose. Its outputs must not be coupled.
    pub fn diagonal(&self, intercept: usize) -> Self {
        let mut loose = self.loose.clone();
        let parts = self.parts.iter().map(|part| {
            loose.extend((intercept..part.coordinates.len()).map(|i| part.loose(i, intercept)));
            Part {
                coordinates: part.coordinates[..intercept].to_vec(),
                matrix: part.matrix.submatrix(0, 0, intercept, intercept).to_owned(),
                cross: Mat::zeros(intercept, 0),
                diagonal: vec![],
            }
        });
        Self { parts: parts.collect(), loose }
    }
}

/// The sums for one pair of outputs.
pub(super) struct Sums<'s> {
    /// The lower triangle, by columns.
    pub dense: &'s mut [f64],
    /// For each level, its sums with the dense places and then with itself.
    pub levels: &'s mut [f64],
    /// Σc·x and Σc·x² for every place, if any is loose.
    pub moments: &'s mut [[f64; 2]],
}

struct Summation<'s, 'a> {
    hessian: &'s Hessian<'a>,
    layout: &'s Layout,
    /// The pairs of outputs (a, b), with b ≤ a.
    pairs: Vec<(usize, usize)>,
    /// The values in a pair's sums.
    len: usize,
    /// For sparse rows.
    readings: Vec<Reading>,
}

impl Hessian<'_> {
    /// Sums the entries that `layout` names.
    pub fn gram(&self, layout: &Layout) -> Gram {
        let (rows, shape, size) = (&self.rows, self.rows.source.shape, layout.dense.len());
        let partners = |a| (if layout.coupled { 0 } else { a }..=a).map(move |b| (a, b));
        let pairs = Vec::from_iter((0..rows.outputs()).flat_map(partners));
        let moments = if layout.loose.is_empty() { 0 } else { 2 * rows.width() };
        let len = size * size + layout.levels.len() * (size + 1) + moments;
        let readings = if shape.is_sparse { entries::readings(rows, layout) } else { vec![] };
        let summation = Summation { hessian: self, layout, pairs, len, readings };

        let (pairs, stored) = (summation.pairs.len(), size.min(shape.values_per_row + 1));
        let work = match shape.is_sparse {
            true => rows.work(pairs) + pairs * stored * stored,
            false => panels::work(len, size + layout.loose.len()) * pairs,
        };
        rows.source.note_pass();
        let mut sums = rows.source.reduce(Merge::Sum, pairs * len, work, &|block, sums| {
            if shape.is_sparse {
                summation.add_sparse(block, sums)
            } else {
                summation.add_dense(block, sums)
            }
        });
        let per_weight = rows.per_weight();
        sums.iter_mut().for_each(|sum| *sum *= per_weight);
        summation.assemble(&mut sums)
    }
}

impl Summation<'_, '_> {
    #[inline(always)]
    fn of<'s>(&self, pair: usize, sums: &'s mut [f64]) -> Sums<'s> {
        let size = self.layout.dense.len();
        let (dense, rest) = sums[pair * self.len..][..self.len].split_at_mut(size * size);
        let (levels, moments) = rest.split_at_mut(self.layout.levels.len() * (size + 1));
        Sums { dense, levels, moments: moments.as_chunks_mut().0 }
    }

    fn add_dense(&self, block: &Block<'_, '_>, sums: &mut [f64]) {
        let Layout { dense, loose, .. } = self.layout;
        self.hessian.for_each_panel(block, &[&dense[..], loose].concat(), &mut |mut panel| {
            // The intercepts of hundreds of classes make many thousands of pairs, with one sum each.
            let is_across = dense.len() == 1 && self.pairs.len() > self.hessian.rows.outputs();
            let across = is_across.then(|| panel.across_outputs());
            for (pair, &outputs) in self.pairs.iter().enumerate() {
                let sums = self.of(pair, sums);
                match &across {
                    Some(entries) if outputs.0 != outputs.1 => sums.dense[0] += entries[outputs],
                    _ => panel.add_products(outputs, dense.len(), sums.dense),
                }
                panel.add_moments(outputs, (dense.len(), loose), sums.moments);
            }
        });
    }

    fn add_sparse(&self, block: &Block<'_, '_>, sums: &mut [f64]) {
        let (rows, mut entries) = (&self.hessian.rows, Entries::default());
        self.hessian.for_each_stretch(block, &mut |some, curvatures| {
            entries.read(&block.matrix, some, &self.readings, rows.intercept());
            for (pair, &outputs) in self.pairs.iter().enumerate() {
                let weighted = weighted_entries(curvatures, some.len(), outputs);
                entries.add(weighted, self.layout.dense.len(), self.of(pair, sums));
            }
        });
    }

    fn assemble(&self, sums: &mut [f64]) -> Gram {
        let (rows, layout) = (&self.hessian.rows, self.layout);
        let (width, size, levels) = (rows.width(), layout.dense.len(), layout.levels.len());
        let together = if layout.coupled { rows.outputs() } else { 1 };
        let part = |output: usize| Part {
            coordinates: (output..output + together)
                .flat_map(|a| layout.dense.iter().chain(&layout.levels).map(move |j| a * width + j))
                .collect(),
            matrix: Mat::zeros(together * size, together * size),
            cross: Mat::zeros(together * size, levels),
            diagonal: vec![],
        };
        let mut parts = Vec::from_iter((0..rows.outputs()).step_by(together).map(part));
        let mut loose = vec![];
        for (pair, &(a, b)) in self.pairs.iter().enumerate() {
            let (sums, part) = (self.of(pair, sums), &mut parts[a / together]);
            let (top, left) = (a % together * size, b % together * size);
            // Each block is symmetric in itself, as the whole is.
            let lower = MatRef::from_column_major_slice(sums.dense, size, size);
            for (top, left) in [(top, left), (left, top)].into_iter().take(1 + usize::from(a != b))
            {
                let mut block = part.matrix.submatrix_mut(top, left, size, size);
                block.copy_from_triangular_lower(lower);
                block.transpose_mut().copy_from_triangular_lower(lower);
            }
            for (level, column) in sums.levels.chunks(size + 1).enumerate() {
                part.cross.col_as_slice_mut(level).copy_from_slice(&column[..size]);
                part.diagonal.push(column[size]);
            }
            let total = if rows.intercept() == 1 { sums.dense[0] } else { 0.0 };
            loose.extend(layout.loose.iter().map(|&place| {
                let [first, second] = sums.moments[place];
                Loose::new(a * width + place, total, first, second)
            }));
        }
        Gram { parts, loose }
    }
}
