//! The minimum of the quadratic model plus L1: a proximal Newton step (Lee, Sun and Saunders, 2014).
//!
//! Coordinate descent finds which weights are 0, but crawls where columns are correlated. With the signs
//! known the model is smooth in the other weights, and its minimum is one step away in their basis.

use super::policy::LITTLE_WORK;
use crate::precondition::{Factor, Geometry};
use crate::rows::Part;
use crate::task::{Point, Task};
use crate::vectors::*;
use fearless_simd::{Level, dispatch};

/// A search ends when its last move gains less than this share of all so far.
const SETTLED: f64 = 1e-4;
/// So many sweeps cost about as much as a factorisation.
const MOST_SWEEPS: usize = 20;
/// After so many in a row that change no sign, the signs are taken as known.
const CALM_SWEEPS: usize = 2;
/// The two searches take turns up to this often, but once only in a step that gains this share of the
/// objective: after that the working set will change.
const MOST_TURNS: usize = 10;
const FAR: f64 = 1e-3;
/// The least work of a move from one corner to the next, for each coordinate.
const MOVE_WORK: f64 = 200.0;

/// A flat direction is given the curvature 1/stretch², so that it is followed until a weight reaches 0.
/// Larger weights have further to go, and get more stretch, within what rounding allows.
const STRETCH: (f64, f64) = (1e6, 1e11);
/// Along a flat direction, a smaller share of the penalty's slopes is what rounding leaves of a tie.
const TIE: f64 = 1e-9;

/// The step from `point`, and the fall that it predicts. The geometry must be complete.
pub(super) fn step<'a>(
    task: &Task<'a>,
    point: &Point,
    geometry: &mut Geometry<'a>,
) -> (Vec<f64>, f64) {
    let (mut weights, mut gradient) = (point.weights.clone(), task.smooth_gradient(point));
    let (rounding, objective, mut fall) =
        (task.gradient_rounding(point), task.objective(point), 0.0);
    for turn in 0..MOST_TURNS {
        let part = &geometry.gram.parts[0];
        let (gain, keeps_signs) = dispatch!(Level::new(), _simd => {
            by_coordinates(task, part, &rounding, &mut weights, &mut gradient)
        });
        fall += gain;
        if keeps_signs && turn > 0 {
            break;
        }
        geometry.follow(task, &weights);

        let factor = &geometry.basis.factors[0];
        let [mut own, slopes, l1] =
            [&weights, &gradient, &task.penalty.l1].map(|all| gather(all, &factor.coordinates));
        let size: f64 = own.iter().zip(&factor.curvatures).map(|(w, h)| h * w * w).sum();
        let stretch =
            (size / (TIE * objective).max(f64::MIN_POSITIVE)).sqrt().clamp(STRETCH.0, STRETCH.1);
        fall += by_signs(factor, stretch, &l1, &slopes, &mut own);
        let mut moved = scaled(-1.0, &weights);
        scatter(&own, &factor.coordinates, &mut weights);
        // Where directions are weak, the Gram matrix has too few digits to give the new gradient.
        if keeps_signs || !factor.is_plain() || fall > FAR * objective {
            break;
        }
        add_scaled(&mut moved, 1.0, &weights);
        add_scaled(&mut gradient, 1.0, &geometry.times(&moved));
        (0..moved.len()).for_each(|i| gradient[i] += task.penalty.l2[i] * moved[i]);
    }
    add_scaled(&mut weights, -1.0, &point.weights);
    (weights, fall)
}

/// Minimises along each coordinate in turn, and keeps the model's `gradient` up to date. Returns the fall,
/// and whether all signs were right.
#[inline(always)]
fn by_coordinates(
    task: &Task<'_>,
    part: &Part,
    rounding: &[f64],
    weights: &mut [f64],
    gradient: &mut [f64],
) -> (f64, bool) {
    let (dense, mut g, mut total) = (part.matrix.nrows(), gather(gradient, &part.coordinates), 0.0);
    let (mut calm_sweeps, mut keeps_signs) = (0, false);
    for sweep in 1..=MOST_SWEEPS {
        calm_sweeps += 1;
        // The levels' gradients catch up with the dense moves when their turn comes.
        let (mut fall, mut moves) = (0.0, vec![0.0; dense]);
        for (place, &i) in part.coordinates.iter().enumerate() {
            if let Some(level) = place.checked_sub(dense) {
                let cross = part.cross.col_as_slice(level).iter();
                g[place] += cross.zip(&moves).map(|(h, moved)| h * moved).sum::<f64>();
            }
            let (w, l1, l2) = (weights[i], task.penalty.l1[i], task.penalty.l2[i]);
            let curvature = part.curvature(place) + l2;
            let pull = curvature * w - g[place];
            let is_held = pull.abs() <= l1 + if w == 0.0 { rounding[i] } else { 0.0 };
            let to = if is_held { 0.0 } else { w - (g[place] + l1.copysign(pull)) / curvature };
            if to == w || !to.is_finite() {
                continue;
            }
            let moved = to - w;
            fall += curvature * moved * moved / 2.0
                + if is_held {
                    l1 * w.abs() - pull * w
                } else {
                    l1 * (w.abs() - pull.signum() * w)
                };
            weights[i] = to;
            calm_sweeps *=
                usize::from(l1 == 0.0 || (w != 0.0 && to != 0.0 && w.signum() == to.signum()));
            g[place] += l2 * moved;
            if let Some(level) = place.checked_sub(dense) {
                g[place] += part.diagonal[level] * moved;
                add_scaled(&mut g[..dense], moved, part.cross.col_as_slice(level));
            } else {
                moves[place] = moved;
                add_scaled(&mut g[..dense], moved, part.matrix.col_as_slice(place));
            }
        }
        total += fall;
        if calm_sweeps >= sweep.min(CALM_SWEEPS) || fall <= SETTLED * total {
            keeps_signs = calm_sweeps == sweep;
            break;
        }
    }
    scatter(&g, &part.coordinates, gradient);
    (total, keeps_signs)
}

/// Heads for the minimum with the present signs, as far as the model falls. A weight that passes 0 on
/// the way changes its sign, and one at which the fall ends stays at 0 (Lee, Battle, Raina and Ng's
/// feature-sign search, 2007). In the basis, keeping it there is an orthogonal projection. Returns the fall.
fn by_signs(
    factor: &Factor,
    stretch: f64,
    l1: &[f64],
    gradient: &[f64],
    weights: &mut [f64],
) -> f64 {
    let (size, flat) = (weights.len(), factor.flat.as_ref());
    let along_flat = |g: &[f64], is_tie: f64| {
        let slope = |k| {
            let direction = factor.flat.col_as_slice(k);
            let (slope, gross) = direction
                .iter()
                .zip(g)
                .fold((0.0, 0.0), |(sum, gross), (x, g)| (sum + x * g, gross + (x * g).abs()));
            if slope.abs() > is_tie * gross { stretch * slope } else { 0.0 }
        };
        [factor.pull_back(g.into()), (0..flat.ncols()).map(slope).collect()].concat()
    };
    let slopes =
        |weights: &[f64]| Vec::from_iter(l1.iter().zip(weights).map(|(l1, &w)| l1.copysign(w)));
    let mut signed = slopes(weights);
    // The loss has no slope along a flat direction. Elsewhere it nearly cancels the penalty's, so they are added first.
    let mut residual = along_flat(&signed, TIE);
    let sum = Vec::from_iter(gradient.iter().zip(&signed).map(|(g, slope)| g + slope));
    residual[..size].copy_from_slice(&factor.pull_back(sum));

    let (mut held, mut normals, mut fall) = (vec![], Vec::<Vec<f64>>::new(), 0.0);
    let project = |v: &mut Vec<f64>, normals: &[Vec<f64>]| {
        normals.iter().for_each(|normal| {
            let part = dot(v, normal);
            add_scaled(v, -part, normal);
        });
    };
    // Each move costs more than the last. In the end, the next step's sweeps do the job for less.
    let affordable = LITTLE_WORK / size.max(1) as f64;
    for _ in 0..=affordable.sqrt().min(affordable / MOVE_WORK + flat.ncols() as f64) as usize {
        project(&mut residual, &normals);
        let square = dot(&residual, &residual);
        let mut uphill = factor.apply(residual[..size].into());
        add_product(as_column_mut(&mut uphill), stretch, flat, as_column(&residual[size..]));
        held.iter().for_each(|&i: &usize| uphill[i] = 0.0);

        // At a share t of the step the model's slope is (t − 1)·square, and each corner adds a jump to it.
        let crosses = |&i: &usize| {
            l1[i] > 0.0 && uphill[i] * signed[i] > 0.0 && uphill[i].abs() >= weights[i].abs()
        };
        let mut corners =
            Vec::from_iter((0..size).filter(crosses).map(|i| ((weights[i] / uphill[i]).abs(), i)));
        corners.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
        let (mut length, mut stop, mut change) = (1.0f64, None, vec![0.0; size]);
        for &(at, i) in &corners {
            if at >= length {
                break;
            }
            let beyond = length - 2.0 * l1[i] * uphill[i].abs() / square;
            if beyond <= at {
                (length, stop) = (at, Some(i));
                break;
            }
            (length, change[i]) = (beyond, -2.0 * signed[i]);
        }
        add_scaled(weights, -length, &uphill);
        fall += square * length * (1.0 - length / 2.0) - dot(&change, weights);
        if corners.is_empty() || square < SETTLED * fall {
            break;
        }
        residual = scaled(1.0 - length, &residual);
        if change.iter().any(|&change| change != 0.0) {
            add_scaled(&mut signed, 1.0, &change);
            add_scaled(&mut residual, 1.0, &along_flat(&change, TIE));
        }
        if let Some(i) = stop {
            weights[i] = 0.0;
            held.push(i);
            let mut normal = along_flat(&Vec::from_iter((0..size).map(|j| f64::from(j == i))), 0.0);
            // Twice is enough (Kahan).
            (0..2).for_each(|_| project(&mut normal, &normals));
            normals.push(scaled(dot(&normal, &normal).sqrt().recip(), &normal));
        }
    }
    fall
}
