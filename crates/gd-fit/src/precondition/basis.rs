//! A change of variable, weights = T·v, in which the curvature is nearly the identity.

use super::factor::{Factor, inverse_root};
use crate::rows::{Gram, Hessian, Rows};
use crate::task::Task;
use crate::vectors::{gather, scatter};
use faer::{Mat, MatRef};

/// Directions that are multiplied by the Hessian in one pass.
const TOGETHER: usize = 16;

/// A coordinate that is scaled on its own, with the intercept moved to its column's mean.
struct Scaled {
    coordinate: usize,
    intercept: usize,
    scale: f64,
    mean: f64,
}

/// v has an entry for every coordinate. T ignores those that are not kept.
pub(crate) struct Basis<'a> {
    pub factors: Vec<Factor>,
    scaled: Vec<Scaled>,
    /// Whether each coordinate is kept.
    pub kept: Vec<bool>,
    rows: Rows<'a>,
    shiftable: usize,
}

impl<'a> Basis<'a> {
    /// The basis for `gram`, which is from `hessian`, plus the task's L2, on the coordinates to `keep`.
    pub fn new(
        task: &Task<'a>,
        hessian: &Hessian<'a>,
        gram: &Gram,
        keep: &dyn Fn(usize) -> bool,
    ) -> Self {
        let (rows, ridge, width) = (&task.rows, &task.penalty.l2, task.rows.width());
        // Where a shift of all classes changes nothing, the last class's weight is held still.
        let is_coupled = gram.parts.len() < rows.outputs();
        let is_held = |i: usize| {
            is_coupled
                && i >= rows.dimension() - width
                && i % width < task.shiftable()
                && ridge[i] == 0.0
        };
        let product = |coordinates: &[usize], directions: MatRef<'_, f64>| {
            let mut bent = Mat::zeros(directions.nrows(), directions.ncols());
            for first in (0..directions.ncols()).step_by(TOGETHER) {
                let some = first..directions.ncols().min(first + TOGETHER);
                let mut whole = vec![0.0; some.len() * rows.dimension()];
                for (k, whole) in some.clone().zip(whole.chunks_mut(rows.dimension())) {
                    coordinates
                        .iter()
                        .zip(directions.col(k).iter())
                        .for_each(|(&i, &x)| whole[i] = x);
                }
                for (k, whole) in some.zip(hessian.times(&whole).chunks(rows.dimension())) {
                    for (place, &i) in coordinates.iter().enumerate() {
                        bent[(place, k)] = whole[i] + ridge[i] * directions[(place, k)];
                    }
                }
            }
            bent
        };
        let factors = Vec::from_iter(gram.parts.iter().map(|part| {
            let mut factor = Factor::new(part, ridge, &|i| keep(i) && !is_held(i));
            factor.refine(&product, &|i| rows.columns.rounding(i % width));
            factor
        }));
        let mut scaled =
            Vec::from_iter(gram.loose.iter().filter(|loose| keep(loose.coordinate)).map(|loose| {
                Scaled {
                    coordinate: loose.coordinate,
                    intercept: loose.coordinate / width * width,
                    scale: inverse_root(loose.curvature + ridge[loose.coordinate]),
                    mean: loose.mean,
                }
            }));
        if task.penalty.has_l2 && rows.count() < width {
            share_scales(&mut scaled, ridge);
        }
        let mut kept = vec![false; rows.dimension()];
        let in_factors = factors.iter().flat_map(|factor| &factor.coordinates);
        in_factors
            .chain(scaled.iter().map(|scaled| &scaled.coordinate))
            .for_each(|&i| kept[i] = true);
        Self { factors, scaled, kept, rows: rows.clone(), shiftable: task.shiftable() }
    }

    /// The basis that only scales, so that each coordinate of v is that of one weight.
    pub fn scaling(task: &Task<'a>, gram: &Gram) -> Self {
        let scaled = Vec::from_iter(gram.curvatures().map(|(coordinate, curvature)| {
            let scale = inverse_root(curvature + task.penalty.l2[coordinate]);
            Scaled { coordinate, intercept: 0, scale, mean: 0.0 }
        }));
        let mut kept = vec![false; task.rows.dimension()];
        scaled.iter().for_each(|scaled| kept[scaled.coordinate] = true);
        Self { factors: vec![], scaled, kept, rows: task.rows.clone(), shiftable: 0 }
    }

    /// T·v
    pub fn apply(&self, v: &[f64]) -> Vec<f64> {
        let mut x = v.to_vec();
        self.clear_others(&mut x);
        for factor in &self.factors {
            scatter(&factor.apply(gather(v, &factor.coordinates)), &factor.coordinates, &mut x);
        }
        for output in self.scaled.chunk_by(|a, b| a.intercept == b.intercept) {
            let mut shift = 0.0;
            for &Scaled { coordinate, scale, mean, .. } in output {
                x[coordinate] = scale * v[coordinate];
                shift += mean * x[coordinate];
            }
            x[output[0].intercept] -= shift;
        }
        self.rows.centre_classes(&mut x, self.shiftable);
        x
    }

    /// Tᵀ·g
    pub fn pull_back(&self, mut g: Vec<f64>) -> Vec<f64> {
        self.rows.centre_classes(&mut g, self.shiftable);
        for &Scaled { coordinate, intercept, scale, mean } in &self.scaled {
            g[coordinate] = scale * (g[coordinate] - mean * g[intercept]);
        }
        for factor in &self.factors {
            scatter(
                &factor.pull_back(gather(&g, &factor.coordinates)),
                &factor.coordinates,
                &mut g,
            );
        }
        self.clear_others(&mut g);
        g
    }

    fn clear_others(&self, values: &mut [f64]) {
        values.iter_mut().zip(&self.kept).for_each(|(x, &kept)| *x = if kept { *x } else { 0.0 });
    }

    /// T·Tᵀ·values, which is about H⁻¹·values.
    pub fn solve(&self, values: &[f64]) -> Vec<f64> {
        self.apply(&self.pull_back(values.into()))
    }

    /// For each coordinate, its scale if it is scaled on its own, and else 0.
    pub fn scales(&self) -> Vec<f64> {
        let mut scales = vec![0.0; self.kept.len()];
        self.scaled.iter().for_each(|scaled| scales[scaled.coordinate] = scaled.scale);
        scales
    }
}

/// With more columns than rows, most directions have L2's curvature alone, and descent deals with them
/// all at once if it stays alike. So that curvature, in v, is rounded to powers of 16 about its middle.
fn share_scales(scaled: &mut [Scaled], ridge: &[f64]) {
    let log = |scaled: &Scaled| {
        (scaled.scale * ridge[scaled.coordinate].sqrt()).log2().max(f64::MIN_EXP.into())
    };
    let middle = scaled.iter().map(log).sum::<f64>() / scaled.len() as f64;
    for scaled in scaled {
        let off = log(scaled) - middle;
        scaled.scale *= (2.0 * (off / 2.0).round() - off).exp2();
    }
}
