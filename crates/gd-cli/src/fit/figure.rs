//! The loss curve, or that of cross-validation, beside predictions against the truth.

use super::{Fitted, Scored, report};
use gd_core::Rounded;
use gd_fit::{Model, Trial, matrix};
use gd_io::Dataset;
use gd_plot::{Figure, Mark, Plot, Scale};

/// The most classes that get a colour of their own.
const COLOURED: usize = 7;

pub fn of(fitted: &Fitted) -> Result<Figure<'static>, gd_fit::Error> {
    let Fitted { model, training, test } = fitted;
    let course = || model.course.iter().map(|&point| point.into());
    let loss = Plot::new("passes over the data", "objective").title("Descent");
    let loss =
        loss.with(if course().len() > 1 { Mark::line(course()) } else { Mark::dots(course()) });

    let loss = held_out(&model.trials).unwrap_or(loss);

    let Scored { data, quality } = test.as_ref().unwrap_or(training);
    let predictions = match data.schema.labels() {
        Some(labels) => probabilities(model, data, labels)?,
        None => {
            let pairs = data.target.iter().zip(model.predict(matrix(&data.rows))?);
            Plot::predictions(pairs.map(|(&truth, prediction)| [truth, prediction]))
        }
    };
    let title = format!("{}: {quality}", if test.is_some() { "Test" } else { "Training" });
    Ok(Figure::new([loss, predictions.title(title)]).title(report::title(fitted).replace('`', "")))
}

/// The held-out loss against the strength of the penalty, if that was cross-validated.
fn held_out(trials: &[Trial]) -> Option<Plot<'static>> {
    let (best, is_lasso) = (Trial::best(trials)?, trials[0].l1 > 0.0);
    let point = |trial: &Trial| [if is_lasso { trial.l1 } else { trial.l2 }, trial.loss];
    let (path, unpenalised): (Vec<_>, Vec<_>) = trials.iter().map(point).partition(|p| p[0] > 0.0);
    let (strongest, weakest) = (*path.first()?, *path.last()?);
    let is_steep = best.loss > 0.0 && strongest[1] > 100.0 * best.loss;
    let label =
        format!("{} weight, on standardised coefficients", if is_lasso { "L1" } else { "L2" });
    let level = |[_, loss]: [f64; 2]| {
        Mark::line([[weakest[0], loss], [strongest[0], loss]]).dashed().name("no penalty")
    };
    let chosen = [point(best)[0].max(weakest[0]), best.loss];
    let plot = Plot::new(label, "held-out loss")
        .title(format!("Cross-validation: held-out loss {}", Rounded(best.loss, 4)))
        .x_scale(Scale::Log)
        .y_scale(if is_steep { Scale::Log } else { Scale::Linear });
    let plot = plot.with(Mark::line(path)).with_all(unpenalised.into_iter().map(level));
    Some(plot.with(Mark::dots([chosen]).name("chosen").weight(2.0)))
}

/// A band of dots for each true class: the probability of the positive class or, among many, of the true one.
fn probabilities(
    model: &Model,
    data: &Dataset,
    labels: &[String],
) -> Result<Plot<'static>, gd_fit::Error> {
    let chances = model.probabilities(matrix(&data.rows))?;
    let mut bands = vec![vec![]; labels.len()];
    for (row, &class) in chances.outer_iter().zip(&data.target) {
        bands[class as usize].push(row[if labels.len() == 2 { 1 } else { class as usize }]);
    }
    let mut places = (1u64..).map(|place| place as f64);
    let mut dots = |band: Vec<f64>| {
        Mark::dots(band.into_iter().zip(&mut places).map(|(chance, place)| [place, chance]))
    };
    let label = match labels {
        [_, positive] => format!("probability of class {positive}"),
        _ => "probability of the true class".to_owned(),
    };
    let plot = Plot::new("rows, grouped by true class", label).y_range(-0.04..1.04);
    Ok(match labels.len() {
        ..=COLOURED => plot.with_all(bands.into_iter().zip(labels).map(|(b, l)| dots(b).name(l))),
        _ => plot.with(dots(bands.concat())),
    })
}
