//! The variance of each coefficient at an unpenalised optimum. For the combination a of the standard weights
//! it is φ·aᵀH⁻¹a/W, or with the sandwich Σᵢ (wᵢ·slopeᵢ·xᵢᵀH⁻¹a)²/W², where H is the mean expected information,
//! W the sum of the weights wᵢ and φ the dispersion.

use super::policy::Policy;
use crate::Covariance;
use crate::precondition::Geometry;
use crate::rows::Hessian;
use crate::task::Task;
use crate::vectors::{dot, largest, scaled, scatter};
use rayon::prelude::*;

/// Coefficients whose sandwich is summed in one pass.
const TOGETHER: usize = 32;
/// A coefficient that a flat direction moves by a smaller share of its largest move is determined.
const DETERMINED: f64 = 1e-6;

/// The standard error of each weight in the user's units, and Student's degrees of freedom where they
/// apply. Or why there are none.
pub(crate) fn at(
    task: &Task<'_>,
    weights: &[f64],
    covariance: Covariance,
) -> Result<(Vec<Option<f64>>, Option<f64>), &'static str> {
    let (rows, family, dimension) = (&task.rows, task.rows.family(), task.rows.dimension());
    let layout =
        Policy::whole(task).ok_or("the coefficients are too many to invert their Hessian")?;
    let hessian = match family.has_dispersion() {
        true => Hessian::even(rows.clone(), &[]),
        false => Hessian::at(rows.clone(), weights, 0.0),
    };
    let geometry = Geometry::measure(task, hessian, layout, weights);

    let mut is_determined =
        Vec::from_iter((0..dimension).map(|i| rows.columns.scale[i % rows.width()] > 0.0));
    let mut rank = geometry.basis.kept.iter().filter(|&&kept| kept).count();
    for (factor, flat) in geometry.flat_directions() {
        let mut direction = vec![0.0; dimension];
        scatter(flat, &factor.coordinates, &mut direction);
        rows.centre_classes(&mut direction, rows.width());
        for (i, is_determined) in is_determined.iter_mut().enumerate() {
            let (output, place) =
                (&direction[i / rows.width() * rows.width()..][..rows.width()], i % rows.width());
            let moved = if place < rows.intercept() {
                dot(&rows.columns.combination(place).0, output)
            } else {
                output[place]
            };
            *is_determined &= moved.abs() <= DETERMINED * largest(flat);
        }
        rank -= 1;
    }

    let (mut dispersion, mut degrees) = (1.0, None);
    if family.has_dispersion() {
        let (pearson, count) = rows.squared_slopes(weights);
        let left = Some(count - rank as f64)
            .filter(|&left| left > 0.0)
            .ok_or("there are no more rows than coefficients")?;
        (dispersion, degrees) = (pearson / left, Some(left));
    }
    let combination = |i: usize| {
        let (own, unit) = rows.columns.combination(i % rows.width());
        let mut whole = vec![0.0; dimension];
        whole[i / rows.width() * rows.width()..][..rows.width()].copy_from_slice(&own);
        (whole, unit)
    };
    let (coordinates, per_weight) = (Vec::from_iter(0..dimension), rows.per_weight());
    let errors_of = |some: &[usize]| {
        let (combinations, units): (Vec<_>, Vec<_>) = some.iter().map(|&i| combination(i)).unzip();
        let variances = match covariance {
            Covariance::Classical => {
                let whitened = combinations.iter().map(|a| geometry.basis.pull_back(a.clone()));
                whitened.map(|v| dispersion * per_weight * dot(&v, &v)).collect()
            }
            Covariance::Robust => {
                let directions =
                    combinations.iter().flat_map(|a| scaled(per_weight, &geometry.basis.solve(a)));
                rows.squared_scores(weights, &Vec::from_iter(directions))
            }
        };
        Vec::from_iter(
            variances
                .into_iter()
                .zip(units)
                .map(|(variance, unit): (f64, f64)| variance.sqrt() * unit),
        )
    };
    let errors: Vec<f64> = coordinates.par_chunks(TOGETHER).flat_map_iter(errors_of).collect();
    Ok((
        errors
            .into_iter()
            .zip(is_determined)
            .map(|(error, is)| (is && error.is_finite()).then_some(error))
            .collect(),
        degrees,
    ))
}
