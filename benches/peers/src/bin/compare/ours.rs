//! Our side of each task, with default settings and every check.

use crate::{capped, workers::PLAIN_READ};
use anyhow::{Context, Result};
use compare::exchange::{Request, Work};
use compare::job::{Job, ends, rosenbrock_start};
use gd_benches::{Bowl, Data, Recipe, converged, decay_curve, fit, some_weights};
use gd_core::{Adam, Batch, Descent, Lbfgs, Momentum, Plain, Stepper};
use gd_data::Shuffled;
use gd_fit::{Covariance, Model};
use gd_io::{Dataset, Features, Options};
use gd_plot::{Figure, Format, Plot};
use gd_problems::{Loss, Matrix, Quadratic, Rosenbrock};
use ndarray::{Array1, Array2, Axis};
use rayon::prelude::*;

pub fn prepare<'a>(request: &'a Request, data: Option<&'a Data>) -> Result<Work<'a>> {
    let (data, recipe) = (data.context("no data"), request.data.context("no data"));
    let loss = request.data.map_or(Loss::Squared, |recipe| recipe.3);
    Ok(match request.job {
        _ if request.solver == PLAIN_READ => {
            let data = data?;
            Box::new(|| Ok(vec![data.plain_read()]))
        }
        Job::Fit { .. } | Job::StandardErrors | Job::CrossValidate { .. } | Job::Curve { .. } => {
            let (data, recipe) = (data?, recipe?);
            Box::new(move || Ok(answer(&model(request.job, recipe, data.matrix(), &data.y))))
        }
        Job::FitCsv { l2 } => {
            let recipe = recipe?;
            Box::new(move || {
                let (x, y) = read_table(&request.path)?;
                Ok(answer(&model(Job::Fit { l1: 0.0, l2 }, recipe, (&x).into(), &y)))
            })
        }
        Job::FitCapped { l2, megabytes } => capped::prepare(request, recipe?, l2, megabytes),
        Job::ReadFlights => Box::new(|| {
            let y = gd_io::read(crate::files::FLIGHTS, &Options::target("arr_delay"))?.target;
            Ok(vec![y.len() as f64, y[y.len() - 1]])
        }),
        Job::ReadCsv => Box::new(|| {
            let (x, y) = read_table(&request.path)?;
            Ok([x.row(y.len() - 1).to_vec(), vec![y[y.len() - 1]]].concat())
        }),
        Job::Gradient { loss } => {
            let problem = data?.problem(loss);
            let weights = some_weights(&problem).to_vec();
            Box::new(move || {
                let mut answer = vec![0.0; 1 + weights.len()];
                answer[0] = problem.evaluate(&weights, Batch::All, Some(&mut answer[1..]));
                Ok(answer)
            })
        }
        Job::SgdEpoch { rate, l2 } => {
            let data = data?;
            Box::new(move || {
                let problem = data.problem(loss);
                let descent = Descent::new(&problem, Plain).rate(rate).l2(l2).epochs(1);
                Ok(descent.batches(Shuffled::new(1, 0)).minimize(problem.zeros())?.point.to_vec())
            })
        }
        Job::AdamEpoch { rate, batch } => {
            let data = data?;
            Box::new(move || {
                let problem = data.problem(loss);
                let descent = Descent::new(&problem, Adam::default()).rate(rate).epochs(1);
                let descent = descent.batches(Shuffled::new(batch, 0));
                Ok(descent.minimize(problem.zeros())?.point.to_vec())
            })
        }
        Job::Steps { dimension, steps, rate, mu } => {
            let bowl = Bowl::new(dimension, 2.0);
            Box::new(move || {
                let start = vec![1.0; dimension];
                let found = if mu == 0.0 {
                    Descent::new(&bowl, Plain).rate(rate).steps(steps).minimize(start)?
                } else {
                    Descent::new(&bowl, Momentum { mu }).rate(rate).steps(steps).minimize(start)?
                };
                Ok(ends(&found.point))
            })
        }
        Job::Rosenbrock { dimension, gradient_norm } => Box::new(move || {
            let valley = Rosenbrock::default();
            let descent = Descent::new(&valley, Lbfgs::default()).tolerance(gradient_norm);
            Ok(descent.minimize(rosenbrock_start(dimension))?.point.to_vec())
        }),
        // gd-core has no threads of its own, so each of torch's threads is matched by a stepper.
        Job::AdamUpdate { dimension, rate } => {
            let share = dimension.div_ceil(rayon::current_num_threads());
            let mut parts = vec![];
            for gradient in Array1::linspace(-1.0, 2.0, dimension).axis_chunks_iter(Axis(0), share)
            {
                let (mut stepper, mut weights) =
                    (Stepper::new(Adam::default(), gradient.len())?, Array1::zeros(gradient.len()));
                // After a step on another gradient, the answer depends on both moments.
                stepper.step(&mut weights, &Array1::ones(gradient.len()), rate)?;
                parts.push((stepper, weights, gradient.to_owned()));
            }
            Box::new(move || {
                parts.par_iter_mut().try_for_each(|(stepper, weights, gradient)| {
                    stepper.step(weights, gradient, rate)
                })?;
                Ok(ends(parts.iter().flat_map(|(_, weights, _)| weights)))
            })
        }
        Job::LossCurve { steps } | Job::Contours { steps } | Job::Animation { steps } => {
            let valley = Quadratic::diagonal([20.0, 1.0])?;
            let descent = Descent::new(&valley, Plain).rate(0.049).steps(steps).trace();
            let trace = descent.minimize([-2.0, -4.0])?.trace;
            Box::new(move || {
                let runs = [("plain", &trace)];
                let figure = match request.job {
                    Job::LossCurve { .. } => Figure::new([Plot::losses(&runs)]),
                    _ => Figure::descent(&valley, &["x", "y"], &runs)?,
                };
                // `save` would also wait for the disk, which matplotlib does not.
                std::fs::write(&request.path, figure.render(Format::of(&request.path)?)?)?;
                Ok(vec![])
            })
        }
    })
}

/// What gd makes of a job that fits rows in memory.
pub fn model(job: Job, recipe: Recipe, x: Matrix, y: &Array1<f64>) -> Model {
    converged(match job {
        Job::Fit { l1, l2 } => fit(recipe).l1(l1).l2(l2).run(x, y),
        Job::StandardErrors => fit(recipe).standard_errors(Covariance::Classical).run(x, y),
        Job::CrossValidate { folds, .. } => fit(recipe).l1(1.0).cross_validate(folds).run(x, y),
        Job::Curve { start } => decay_curve(Some(start)).run(x, y),
        _ => unreachable!("{job:?} is no such fit"),
    })
}

fn answer(model: &Model) -> Vec<f64> {
    let outputs = model.intercepts.iter().zip(model.coefficients.rows());
    let weights = outputs.flat_map(|(intercept, row)| std::iter::once(intercept).chain(row));
    let errors = model.uncertainty.iter().flat_map(|it| it.standard_errors.iter().flatten());
    // A curve has no intercept.
    weights.skip(model.curve.iter().len()).chain(errors).copied().collect()
}

fn read_table(folder: &str) -> Result<(Array2<f64>, Array1<f64>)> {
    let options = Options { target: Some("y".into()), ..Options::default() };
    let Dataset { rows, target, .. } = gd_io::read(format!("{folder}/table.csv"), &options)?;
    let Features::Dense(x) = rows.features else { anyhow::bail!("the table is not dense") };
    Ok((x, target))
}
