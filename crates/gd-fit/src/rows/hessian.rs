//! The loss's second derivative, as a sum over rows that is never stored.

use super::Rows;
use super::extremes::leads;
use super::source::{Block, Row};
use crate::vectors::dot;
use gd_problems::Merge;

/// The rows that are summed at a time. Their values stay in the second cache.
pub(super) const HEIGHT: usize = 128;

/// H = mean of weight·c·xxᵀ over some rows, where c is each row's curvature.
#[derive(Clone)]
pub(crate) struct Hessian<'a> {
    pub rows: Rows<'a>,
    /// The weights, as the kernel takes them, whose margins give the curvatures.
    pub(super) models: Vec<f64>,
    /// See `Loss::curvature`. With none, all rows that are not set aside count alike.
    caution: Option<f64>,
}

impl<'a> Hessian<'a> {
    /// The Hessian at `weights`.
    pub fn at(rows: Rows<'a>, weights: &[f64], caution: f64) -> Self {
        let is_constant = rows.family().is_quadratic();
        let models = if is_constant { vec![] } else { rows.columns.model(weights) };
        Self { rows, models, caution: (!is_constant).then_some(caution) }
    }

    /// A Hessian whose null space is the directions that move no lead. The leads that are above 1
    /// under each of the weights in `aside` are left out.
    pub fn even(rows: Rows<'a>, aside: &[f64]) -> Self {
        Self { models: rows.columns.for_kernel(aside), rows, caution: None }
    }

    /// Writes a row's weighted curvature, in the form of `Loss::curvature` but for the weight.
    #[inline(always)]
    fn curvature(&self, row: Row, margins: &[f64], c: &mut [f64]) {
        let family = self.rows.family();
        if let Some(caution) = self.caution {
            c.iter_mut().zip(margins).for_each(|(c, z)| *c = *z);
            return family.curvature(row.target, c, caution);
        }
        if let ([only], []) = (&mut *c, margins) {
            return *only = 1.0;
        }
        let outputs = c.len();
        let is_aside = |k| {
            let mut models = margins.chunks(outputs);
            !margins.is_empty() && models.all(|z| leads(family, row.target, z)(k) > 1.0)
        };
        (0..c.len()).for_each(|k| c[k] = f64::from(!is_aside(k)));
        let kept = c.iter().sum::<f64>().max(1.0);
        c.iter_mut().for_each(|c| *c /= kept);
    }

    /// Calls `each` with up to [`HEIGHT`] of the rows that count, and for each its weight and then its
    /// curvature for every output.
    pub(super) fn for_each_stretch(
        &self,
        block: &Block<'_, '_>,
        each: &mut dyn FnMut(&[usize], &[f64]),
    ) {
        let stride = 1 + self.rows.outputs();
        let (mut rows, mut curvatures, mut len) = ([0; HEIGHT], vec![0.0; HEIGHT * stride], 0);
        block.sweep(
            &self.models,
            &mut [],
            #[inline(always)]
            |row, margins| {
                let own = &mut curvatures[len * stride..][..stride];
                (rows[len], own[0], len) = (row.index, row.weight, len + 1);
                self.curvature(row, margins, &mut own[1..]);
                if len == HEIGHT {
                    each(&rows, &curvatures);
                    len = 0;
                }
            },
        );
        if len > 0 {
            each(&rows[..len], &curvatures[..len * stride]);
        }
    }

    /// H·v for each v in `directions`, which stand one after another.
    pub fn times(&self, directions: &[f64]) -> Vec<f64> {
        self.product(directions, None).0
    }

    /// H·d, and a bound on the mean by which the rows' slopes, once changed by u = stretch·c·(x·d),
    /// miss Fenchel's equality at `weights`. The conjugate's second derivative is 1/c, and on the way c
    /// falls by at most |u|, so the miss is at most u²/(2(c − |u|)). The bound is infinite unless each u takes at
    /// most half of the room to the border of the conjugate's domain, as a probability that must stay above 0.
    pub fn perturb(&self, d: &[f64], weights: &[f64], stretch: f64) -> (Vec<f64>, f64) {
        self.product(d, Some((weights, stretch)))
    }

    fn product(&self, directions: &[f64], check: Option<(&[f64], f64)>) -> (Vec<f64>, f64) {
        let (rows, family, outputs) = (&self.rows, self.rows.family(), self.rows.outputs());
        let now = check
            .filter(|_| !family.is_quadratic())
            .map_or(vec![], |(weights, _)| rows.columns.model(weights));
        let models = [&self.models[..], &now, &rows.columns.for_kernel(directions)].concat();
        rows.source.note_pass();
        let work = rows.work(models.len() / rows.width());
        let (anchors, nows) = (self.models.len() / rows.width(), now.len() / rows.width());
        let mut sums =
            rows.source.reduce(Merge::Sum, 1 + directions.len(), work, &|block, sums| {
                let (mut c, (distance, sums)) = (vec![0.0; outputs], sums.split_at_mut(1));
                block.sweep(
                    &models,
                    sums,
                    #[inline(always)]
                    |row, margins| {
                        let (anchor, margins) = margins.split_at_mut(anchors);
                        let (now, moves) = margins.split_at_mut(nows);
                        self.curvature(row, anchor, &mut c);
                        moves.chunks_mut(outputs).for_each(|moves| bend(&c, moves));
                        if let Some((_, stretch)) = check {
                            if !now.is_empty() {
                                family.curvature(row.target, now, 0.0);
                            }
                            for (k, u) in moves.iter().map(|u| u.abs() * stretch).enumerate() {
                                distance[0] += row.weight
                                    * match now.get(k) {
                                        None => u * u / 2.0,
                                        Some(_) if u == 0.0 => 0.0,
                                        Some(c) if u <= c / 2.0 => u * (u / (c - u)) / 2.0,
                                        Some(_) => f64::INFINITY,
                                    };
                            }
                        }
                        moves.iter_mut().for_each(|u| *u *= row.weight);
                    },
                );
            });
        let distance = sums.remove(0) * rows.per_weight();
        rows.columns.standardise_sums(rows.per_weight(), &mut sums);
        (sums, distance)
    }
}

/// Multiplies a row's `moves` by its second derivative: c, or for several outputs diag(c) − ccᵀ.
#[inline(always)]
fn bend(c: &[f64], moves: &mut [f64]) {
    if c.len() > 1 {
        // Measured from the likeliest class, the moves of a confident row do not cancel.
        let likelier = |best: (f64, f64), (&c, &moved)| if c > best.0 { (c, moved) } else { best };
        let origin = c.iter().zip(&*moves).fold((c[0], moves[0]), likelier).1;
        moves.iter_mut().for_each(|moved| *moved -= origin);
        let mean = dot(c, moves);
        moves.iter_mut().for_each(|moved| *moved -= mean);
    }
    moves.iter_mut().zip(c).for_each(|(moved, c)| *moved *= c);
}

/// For each of the `rows` of a [stretch](Hessian::for_each_stretch), its weight times the entry (a, b) of its
/// second derivative.
#[inline(always)]
pub(super) fn weighted_entries(
    curvatures: &[f64],
    rows: usize,
    (a, b): (usize, usize),
) -> impl Iterator<Item = f64> {
    curvatures.chunks(curvatures.len() / rows).map(move |own| own[0] * entry(&own[1..], a, b))
}

#[inline(always)]
fn entry(c: &[f64], a: usize, b: usize) -> f64 {
    match c {
        [only] => *only,
        _ if a != b => -c[a] * c[b],
        _ if c[a] < 0.5 => c[a] * (1.0 - c[a]),
        _ => c[a] * (c[..a].iter().sum::<f64>() + c[a + 1..].iter().sum::<f64>()),
    }
}
