//! Our side of each task, with default settings and every check.

use crate::tasks::Job;
use crate::worker::{Request, Work};
use anyhow::{Context, Result};
use gd_benches::{Bowl, Data, some_weights};
use gd_core::{Adam, Batch, Descent, Lbfgs, Momentum, Plain, Sampler, Stepper};
use gd_data::Shuffled;
use gd_io::{Dataset, Features, Options};
use gd_plot::{Figure, Format, Plot};
use gd_problems::{Loss, Matrix, Quadratic, Rosenbrock};
use ndarray::{Array1, Array2, Axis};
use rayon::prelude::*;

pub fn prepare<'a>(request: &'a Request, data: Option<&'a Data>) -> Result<Work<'a>> {
    let data = data.context("the job needs data");
    let loss = request.data.map_or(Loss::Squared, |recipe| recipe.3);
    Ok(match request.job {
        Job::Fit { l1, l2 } => {
            let data = data?;
            Box::new(move || Ok(fit(loss, (l1, l2), data.matrix(), &data.y)))
        }
        Job::FitCsv { l2 } => Box::new(move || {
            let (x, y) = read_table(&request.path)?;
            Ok(fit(loss, (0.0, l2), (&x).into(), &y))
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
        // scikit-learn checks the matrix in every call, so here we do too.
        Job::SgdEpoch { rate, l2 } => {
            let data = data?;
            Box::new(move || {
                let problem = data.problem(loss);
                let descent = Descent::new(&problem, Plain).rate(rate).l2(l2).epochs(1);
                Ok(descent.batches(Shuffled::new(1, 0)).minimize(problem.zeros())?.point.to_vec())
            })
        }
        // The peers compute no loss, so the passes in which we do, at the start and the end, are left out.
        Job::AdamEpoch { rate, batch } => {
            let problem = &*Box::leak(Box::new(data?.problem(loss)));
            let batches = Shuffled::new(batch, 0);
            let epoch = batches.steps_per_epoch(problem.targets().len());
            let descent = Descent::new(problem, Adam::default()).rate(rate).steps(u64::MAX);
            let mut run = descent.batches(batches).start(problem.zeros())?;
            Box::new(move || {
                run.advance(epoch);
                Ok(run.weights().to_vec())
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

fn fit(loss: Loss, penalties: (f64, f64), x: Matrix, y: &Array1<f64>) -> Vec<f64> {
    let model = gd_benches::fit(loss, penalties, x, y);
    let outputs = model.intercepts.iter().zip(model.coefficients.rows());
    outputs.flat_map(|(intercept, row)| std::iter::once(intercept).chain(row)).copied().collect()
}

fn read_table(folder: &str) -> Result<(Array2<f64>, Array1<f64>)> {
    let options = Options { target: Some("y".into()), ..Options::default() };
    let Dataset { rows, target, .. } = gd_io::read(format!("{folder}/table.csv"), &options)?;
    let Features::Dense(x) = rows.features else { anyhow::bail!("the table is not dense") };
    Ok((x, target))
}

/// The first and the last weight, which stand for a point too long to send.
pub fn ends<'a>(
    point: impl IntoIterator<Item = &'a f64, IntoIter: DoubleEndedIterator>,
) -> Vec<f64> {
    let mut weights = point.into_iter().copied();
    [weights.next(), weights.next_back()].into_iter().flatten().collect()
}

/// The customary start: −1.2, 1, −1.2, 1, …
pub fn rosenbrock_start(dimension: usize) -> Vec<f64> {
    [-1.2, 1.0].repeat(dimension / 2)
}
