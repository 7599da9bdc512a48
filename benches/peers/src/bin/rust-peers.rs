//! The worker for argmin, basin and linfa. Their code is generic, so it is compiled here, and for the
//! processor that this program is built for.

use anyhow::{Context, Result, bail};
use argmin::core::State;
use argmin::solver::{landweber::Landweber, linesearch::MoreThuenteLineSearch, quasinewton::LBFGS};
use compare::exchange::{Request, Work, serve};
use compare::job::{Job, ends, rosenbrock_start};
use gd_benches::{Bowl, Data, Features, Recipe};
use gd_core::{Batch, Objective};
use gd_problems::{Loss, Rosenbrock};
use linfa::{Dataset, traits::Fit};
use linfa_logistic::{LogisticRegression, MultiLogisticRegression};
use linfa_ndarray::{Array1, Array2, Axis, ShapeBuilder};
use std::convert::Infallible;

const MOST_STEPS: u64 = 100_000;

fn main() -> Result<()> {
    serve(prepare)
}

fn prepare<'a>(request: &'a Request, data: Option<&'a Data>) -> Result<Work<'a>> {
    let is_basin = request.solver.starts_with("basin");
    Ok(match (request.job, request.data, data) {
        (Job::Fit { l1, l2 }, Some(recipe), Some(data)) => linfa(request, (l1, l2), recipe, data)?,
        (Job::Steps { dimension, steps, rate, mu }, ..) => {
            let bowl = WithoutLoss(Bowl::new(dimension, 2.0));
            Box::new(move || {
                let (problem, start) = (Shared(&bowl), vec![1.0; dimension]);
                if is_basin {
                    let solver = basin::GradientDescent::new(rate).with_momentum(mu);
                    // The others take their steps without testing the gradient.
                    let solver = solver.with_absolute_gradient_infinity_tolerance(None);
                    let run =
                        basin::Executor::new(problem, solver, basin::FirstOrderState::new(start));
                    return Ok(ends(run.max_iter(steps).run()?.param()));
                }
                // Landweber iteration is argmin's descent at a fixed rate.
                let run = argmin::core::Executor::new(problem, Landweber::new(rate));
                let found = run.configure(|state| state.param(start).max_iters(steps)).run()?;
                Ok(ends(found.state.get_param().context("no result")?))
            })
        }
        (Job::Rosenbrock { dimension, gradient_norm }, ..) => Box::new(move || {
            let (problem, start) = (Shared(&Rosenbrock::default()), rosenbrock_start(dimension));
            if is_basin {
                let solver = basin::Lbfgs::new().with_absolute_gradient_l2_tolerance(gradient_norm);
                let run = basin::Executor::new(problem, solver, basin::FirstOrderState::new(start));
                return Ok(run.max_iter(MOST_STEPS).run()?.param().clone());
            }
            let solver =
                LBFGS::new(MoreThuenteLineSearch::new(), 10).with_tolerance_grad(gradient_norm)?;
            let run = argmin::core::Executor::new(problem, solver);
            let mut found =
                run.configure(|state| state.param(start).max_iters(MOST_STEPS)).run()?;
            found.state.take_best_param().context("no result")
        }),
        (job, ..) => bail!("{} cannot do {job:?}", request.solver),
    })
}

fn linfa<'a>(
    request: &'a Request,
    (l1, l2): (f64, f64),
    Recipe(rows, columns, _, loss): Recipe,
    data: &Data,
) -> Result<Work<'a>> {
    let Features::Dense(dense) = &data.x else { bail!("linfa takes no sparse matrix") };
    // Its regressions and its logistic gradient walk down the columns.
    let by_columns = !matches!(loss, Loss::Softmax(_));
    let mut x = Array2::from_shape_fn((rows, columns).set_f(by_columns), |at| dense[at]);
    let y = Array1::from(data.y.to_vec());
    let (tolerance, alpha) = (request.tolerance, l2 * rows as f64);
    Ok(match loss {
        Loss::Squared if request.solver == "linfa qr" => {
            let data = Dataset::new(x, y);
            Box::new(move || {
                let model = linfa_linear::LinearRegression::new().fit(&data)?;
                Ok([vec![model.intercept()], model.params().to_vec()].concat())
            })
        }
        Loss::Squared => {
            // Its intercept is right only for centred columns, so it gets them, outside the timing.
            let means = x.mean_axis(Axis(0)).context("no rows")?;
            x -= &means;
            let (data, share) = (Dataset::new(x, y), if l1 > 0.0 { l1 / (l1 + l2) } else { 0.0 });
            let solver = linfa_elasticnet::ElasticNet::params().penalty(l1 + l2).l1_ratio(share);
            let solver = solver.tolerance(tolerance);
            Box::new(move || {
                let model = solver.fit(&data)?;
                let intercept = model.intercept() - means.dot(model.hyperplane());
                Ok([vec![intercept], model.hyperplane().to_vec()].concat())
            })
        }
        Loss::Logistic => {
            let data = Dataset::new(x, y.mapv(|label| label as usize));
            let solver = LogisticRegression::new().alpha(alpha).max_iterations(MOST_STEPS);
            // Its tolerance is on the gradient of the sum, where the others' is on that of the mean.
            let solver = solver.gradient_tolerance(tolerance * rows as f64);
            Box::new(move || {
                let model = solver.fit(&data)?;
                let sign = if model.labels().pos.class == 1 { 1.0 } else { -1.0 };
                Ok([model.intercept()].iter().chain(model.params()).map(|w| sign * w).collect())
            })
        }
        Loss::Softmax(_) => {
            let data = Dataset::new(x, y.mapv(|label| label as usize));
            let solver = MultiLogisticRegression::new().alpha(alpha).max_iterations(MOST_STEPS);
            let solver = solver.gradient_tolerance(tolerance * rows as f64);
            Box::new(move || {
                let model = solver.fit(&data)?;
                let classes = model.intercept().iter().zip(model.params().columns());
                Ok(classes
                    .flat_map(|(&intercept, w)| [vec![intercept], w.to_vec()].concat())
                    .collect())
            })
        }
        other => bail!("linfa is given no {} regression", other.name()),
    })
}

/// basin asks for the loss at every step, and the others do not, so it gets one that costs nothing.
struct WithoutLoss(Bowl);

impl Objective for WithoutLoss {
    fn loss(&self, _: &[f64]) -> f64 {
        0.0
    }

    fn gradient(&self, weights: &[f64], batch: Batch<'_>, gradient: &mut [f64]) {
        self.0.gradient(weights, batch, gradient);
    }
}

/// Hands a peer the very code that computes our loss and gradient, so that only the solvers differ.
struct Shared<'a, O>(&'a O);

impl<O: Objective> Shared<'_, O> {
    fn new_gradient(&self, weights: &[f64]) -> Vec<f64> {
        let mut gradient = vec![0.0; weights.len()];
        self.0.gradient(weights, Batch::All, &mut gradient);
        gradient
    }
}

impl<O: Objective> argmin::core::CostFunction for Shared<'_, O> {
    type Param = Vec<f64>;
    type Output = f64;

    fn cost(&self, weights: &Vec<f64>) -> Result<f64> {
        Ok(self.0.loss(weights))
    }
}

impl<O: Objective> argmin::core::Gradient for Shared<'_, O> {
    type Param = Vec<f64>;
    type Gradient = Vec<f64>;

    fn gradient(&self, weights: &Vec<f64>) -> Result<Vec<f64>> {
        Ok(self.new_gradient(weights))
    }
}

impl<O: Objective> basin::CostFunction for Shared<'_, O> {
    type Param = Vec<f64>;
    type Output = f64;
    type Error = Infallible;

    fn cost(&self, weights: &Vec<f64>) -> Result<f64, Infallible> {
        Ok(self.0.loss(weights))
    }
}

impl<O: Objective> basin::Gradient for Shared<'_, O> {
    type Gradient = Vec<f64>;

    fn gradient(&self, weights: &Vec<f64>) -> Result<Vec<f64>, Infallible> {
        Ok(self.new_gradient(weights))
    }

    fn gradient_into(&self, weights: &Vec<f64>, gradient: &mut Vec<f64>) -> Result<(), Infallible> {
        gradient.resize(weights.len(), 0.0);
        self.0.gradient(weights, Batch::All, gradient);
        Ok(())
    }

    fn cost_and_gradient_into(
        &self,
        weights: &Vec<f64>,
        gradient: &mut Vec<f64>,
    ) -> Result<f64, Infallible> {
        gradient.resize(weights.len(), 0.0);
        Ok(self.0.loss_and_gradient(weights, gradient))
    }
}
