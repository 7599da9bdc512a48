//! What one checks after a fit: its course, its coefficients, and its predictions.

use super::{Fitted, Scored, report};
use gd_core::Rounded;
use gd_fit::{Model, Ranking, Trial};
use gd_io::Blocks;
use gd_plot::{Color, Figure, Mark, Plot, Scale, Side};

/// The most classes that get a curve and a colour of their own.
const COLOURED: usize = 6;
/// The most coefficients that are drawn.
const DRAWN: usize = 14;
/// The most letters of a coefficient's name.
const LETTERS: usize = 26;
/// Calibration is by deciles, as in the Hosmer–Lemeshow test.
const BINS: usize = 10;

pub fn of<'a>(fitted: &'a Fitted) -> Result<Figure<'a>, gd_fit::Error> {
    let Fitted { model, training, test, .. } = fitted;
    let title = report::title(fitted).replace('`', "");
    if let Some(curve) = &model.curve {
        let [data, residuals] = super::curve::plots(fitted, curve)?;
        return Ok(Figure::new([data]).row([residuals]).size(1280, 1000).title(title));
    }
    let course = || model.course.iter().map(|&point| point.into());
    let loss = Plot::new("passes over the data", "objective").title("Descent");
    let loss =
        loss.with(if course().len() > 1 { Mark::line(course()) } else { Mark::dots(course()) });

    let Scored { data, scores } = test.as_ref().unwrap_or(training);
    let rows = if test.is_some() { "Test" } else { "Training" };
    let [first, second] =
        if model.classes.is_empty() { regression(model, data)? } else { classifier(model, data)? };
    let figure = Figure::new([held_out(&model.trials).unwrap_or(loss), coefficients(model)]);
    let figure = figure.row([first.title(format!("{rows}: {}", scores.quality)), second]);
    Ok(figure.size(1280, 1000).title(title))
}

/// The coefficients in their order or, of many, the largest.
fn coefficients(model: &Model) -> Plot<'static> {
    let is_fitted = |&((_, column), _): &((usize, usize), _)| model.offset != Some(column);
    let mut drawn = Vec::from_iter(model.coefficients.indexed_iter().filter(is_fitted));
    let title = match drawn.len() {
        ..=DRAWN => "Coefficients".to_owned(),
        all => {
            drawn.select_nth_unstable_by(DRAWN, |a, b| b.1.abs().total_cmp(&a.1.abs()));
            format!("The {DRAWN} largest of {all} coefficients")
        }
    };
    drawn.truncate(DRAWN);
    drawn.sort_by_key(|&((class, column), _)| (column, class));
    let (labels, estimates) = (model.labels(), model.estimates());
    let name = |&((class, column), _): &((usize, usize), _)| {
        let name = shortened(&model.names[column]);
        if labels.len() > 2 { format!("{name}: {}", shortened(&labels[class])) } else { name }
    };
    // The chart gives the names alone, so that each value can stand beyond its interval.
    let names = Vec::from_iter(drawn.iter().map(|entry| (name(entry), f64::NAN)));
    let label =
        if estimates.is_some() { "coefficient, and its 95% interval" } else { "coefficient" };
    let (mut plot, mut low, mut high) = (Plot::dot_chart(label, &names), 0.0f64, 0.0f64);
    for (&((class, column), &value), row) in drawn.iter().rev().zip((0..).map(f64::from)) {
        let estimate = estimates.as_ref().and_then(|all| all[[class, 1 + column]]);
        let [from, to] = estimate.map_or([value; 2], |estimate| estimate.interval);
        let marks = [Mark::line([[from, row], [to, row]]), Mark::dots([[value, row]])];
        plot = plot.with_all(marks.map(|mark| mark.color(Color::CYCLE[0])));
        plot = plot.with(Mark::note(
            [to, row],
            Side::Right,
            Rounded(value, 3).to_string().replace('-', "−"),
        ));
        (low, high) = (low.min(from), high.max(to));
    }
    // The right leaves room for the values.
    let span = if high > low { high - low } else { 1.0 };
    plot.x_scale(Scale::Linear).x_range(low - 0.06 * span..high + 0.45 * span).title(title)
}

fn shortened(name: &str) -> String {
    let more = if name.chars().count() > LETTERS { "…" } else { "" };
    name.chars().take(LETTERS).chain(more.chars()).collect()
}

/// Predictions against the truth, and residuals against the predictions.
fn regression(model: &Model, data: &Blocks) -> Result<[Plot<'static>; 2], gd_fit::Error> {
    let rows = model.residuals(data)?;
    let pairs = || rows.iter().map(|row| [row.target, row.prediction]);
    let residuals = Mark::dots(pairs().map(|[truth, prediction]| [prediction, truth - prediction]));
    let plot = Plot::new("prediction", "truth − prediction").title("Residuals").with(residuals);
    Ok([Plot::predictions(pairs()), plot.with(guide(|_| 0.0))])
}

/// The ROC and calibration curves of each class or, of many, of the likeliest one being right.
fn classifier(model: &Model, data: &Blocks) -> Result<[Plot<'static>; 2], gd_fit::Error> {
    let curves: Vec<(String, Ranking)> = match &model.labels()[..] {
        labels if labels.len() > COLOURED => {
            vec![("the likeliest class".into(), model.confidence(data)?)]
        }
        labels => {
            let mut names = Vec::from_iter(labels.iter().map(|label| shortened(label)));
            if let [negative, positive] = &names[..] {
                names = vec![format!("{positive} against {negative}")];
            }
            names.into_iter().zip(model.rankings(data)?).collect()
        }
    };
    let square =
        |x, y| Plot::new(x, y).x_range(-0.03..1.03).y_range(-0.03..1.03).with(guide(|x| x));
    let mut roc = square("false positive rate", "true positive rate");
    let mut calibration = square("predicted probability", "observed share").title("Calibration");
    for ((name, ranking), color) in curves.into_iter().zip(Color::CYCLE) {
        if let points @ [_, ..] = &ranking.roc()[..] {
            let name = format!("{name}, AUC {}", Rounded(ranking.auc(), 3));
            roc = roc.with(Mark::line(points.iter().copied()).name(name).color(color));
        }
        let points = ranking.calibration(BINS);
        let marks = [Mark::line(points.clone()).weight(0.6), Mark::dots(points).name(name)];
        calibration = calibration.with_all(marks.map(|mark| mark.color(color)));
    }
    Ok([roc, calibration])
}

pub fn guide(f: fn(f64) -> f64) -> Mark<'static> {
    Mark::curve(f).color(Color::GREY).weight(0.6).dashed()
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
