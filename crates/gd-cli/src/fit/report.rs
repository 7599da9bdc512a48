//! A fit as text and as JSON.

use super::advice::Purpose;
use super::{Arguments, Fitted, Scored};
use crate::job::Traffic;
use gd_core::Rounded;
use gd_fit::ndarray::{Array2, ArrayView1};
use gd_fit::{FittedCurve, Model, Scores, Status, Trial};
use serde::{Serialize, Serializer};
use std::borrow::Cow;
use std::time::Duration;

#[derive(Clone, Copy, Serialize)]
pub struct Seconds {
    read: f64,
    fit: f64,
}

impl Seconds {
    pub fn new(read: Duration, fit: Duration) -> Self {
        Self { read: read.as_secs_f64(), fit: fit.as_secs_f64() }
    }
}

pub fn text(arguments: &Arguments, fitted: &Fitted) -> String {
    let Fitted { model, training, test, .. } = fitted;
    let labels = training.data.schema().labels().unwrap_or_default();
    let mut lines = vec![format!("{}, on {}.", title(fitted), rows(training))];
    if let [negative, positive] = labels {
        lines.push(format!("The positive class is `{positive}`, against `{negative}`."));
    }
    lines.extend([String::new(), model.table(), String::new()]);
    if let Some((folds, best)) = arguments.cv.zip(Trial::best(&model.trials)) {
        let chosen = [("--l1", best.l1), ("--l2", best.l2)].into_iter().filter(|p| p.1 > 0.0);
        let chosen: String = chosen.map(|(name, w)| format!("{name} {} ", Rounded(w, 7))).collect();
        let chosen = if chosen.is_empty() { "no penalty".into() } else { chosen + "--standardize" };
        let loss = Rounded(best.loss, 4);
        lines.push(format!(
            "Cross-validation in {folds} folds chose {chosen}, with a held-out loss of {loss}."
        ));
    }
    if model.uncertainty.is_some() && arguments.robust {
        lines.push("The standard errors are robust (HC0).".into());
    }
    lines.push(model.summary());
    lines.push(format!("Training: {}.", training.scores));
    lines.extend(test.iter().map(|test| format!("Test, on {}: {}.", rows(test), test.scores)));
    if let Some(two_classes) = test.as_ref().unwrap_or(training).scores.two_classes {
        let title =
            format!("\n{} rows by class:", if test.is_some() { "Test" } else { "Training" });
        lines.extend([title, two_classes.table(labels) + "\n"]);
    }
    lines.extend(notes(arguments, fitted).iter().map(|note| format!("Note: {note}")));
    // Names come from the file, and must not steer the terminal.
    (lines.join("\n").trim_end().to_owned() + "\n")
        .replace(|c: char| c.is_control() && c != '\n', "\u{fffd}")
}

/// "Linear regression of `mpg`"
pub fn title(Fitted { model, training, .. }: &Fitted) -> String {
    if let Some(equation) = model.curve.as_ref().and_then(FittedCurve::equation) {
        return format!("The curve {equation}");
    }
    let (initial, rest) = model.loss().name().split_at(1);
    let target = training.data.schema().target_name();
    format!("{}{rest} regression of `{target}`", initial.to_uppercase())
}

fn rows(scored: &Scored) -> String {
    let count = scored.data.rows();
    format!("{count} row{}", if count == 1 { "" } else { "s" })
}

fn notes(arguments: &Arguments, Fitted { model, training, test, .. }: &Fitted) -> Vec<String> {
    let purpose = if model.curve.is_some() { Purpose::Curve } else { Purpose::Fit };
    let mut notes = purpose.notes(training.data.notes());
    let test_notes = test.iter().flat_map(|test| Purpose::Test.notes(test.data.notes()));
    notes.extend(test_notes.map(|note| format!("In the test rows: {note}")));
    notes.extend_from_slice(&model.notes);
    let confusion =
        test.as_ref().unwrap_or(training).scores.two_classes.map(|it| it.confusion_matrix);
    for (class, label) in model.labels().iter().enumerate() {
        if confusion.is_some_and(|rows| {
            rows[0][class] + rows[1][class] == 0.0 && rows[class][1 - class] > 0.0
        }) {
            notes.push(format!("The model never predicts `{label}`. `descend predict --threshold` moves the line between the classes."));
        }
    }
    if !arguments.wants_standard_errors(training.data) && (model.l1, model.l2) == (0.0, 0.0) {
        notes.push(
            "With this many coefficients, standard errors come only with --standard-errors.".into(),
        );
    }
    if model.status == Status::Separable {
        notes.push("--l2 WEIGHT adds a penalty, and --cv 5 chooses its weight.".into());
    }
    notes
}

/// An object whose keys keep their order.
struct Keyed<'a, T>(Cow<'a, [String]>, Vec<T>);

impl<T: Serialize> Serialize for Keyed<'_, T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.iter().zip(&self.1))
    }
}

/// One value, or for softmax one for each class.
#[derive(Serialize)]
#[serde(untagged)]
enum ByClass<'a, T> {
    One(T),
    Each(Keyed<'a, T>),
}

impl<'a, T> ByClass<'a, T> {
    fn new(labels: &'a [String], values: Vec<T>) -> Self {
        <[T; 1]>::try_from(values).map_or_else(
            |values| Self::Each(Keyed(labels.into(), values)),
            |[only]| Self::One(only),
        )
    }
}

/// What `part` takes from each of `values`, under the names of the columns but the offset. Rows that have
/// one value more begin with the intercept's, which a curve lacks.
fn keyed<'a, T, U>(
    model: &Model,
    classes: &'a [String],
    values: &Array2<T>,
    part: impl Fn(&T) -> U,
) -> ByClass<'a, Keyed<'a, U>> {
    let first = values.ncols() - model.names.len();
    let is_kept = |&place: &usize| {
        model.offset.is_none_or(|column| first + column != place)
            && (place >= first || model.curve.is_none())
    };
    let places = || (0..values.ncols()).filter(is_kept);
    let name = |place: usize| {
        place.checked_sub(first).map_or("(intercept)", |j| &model.names[j]).to_owned()
    };
    let row = |row: ArrayView1<'_, T>| {
        Keyed(places().map(name).collect(), places().map(|place| part(&row[place])).collect())
    };
    ByClass::new(classes, values.outer_iter().map(row).collect())
}

#[derive(Serialize)]
struct Json<'a> {
    status: Status,
    model: &'static str,
    target: &'a str,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    classes: &'a [String],
    #[serde(skip_serializing_if = "Option::is_none")]
    positive_class: Option<&'a String>,
    objective: f64,
    l1: f64,
    l2: f64,
    standardized: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    formula: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    start: Option<Keyed<'a, f64>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    intercept: Option<ByClass<'a, f64>>,
    coefficients: ByClass<'a, Keyed<'a, f64>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    standard_errors: Option<ByClass<'a, Keyed<'a, Option<f64>>>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    p_values: Option<ByClass<'a, Keyed<'a, Option<f64>>>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    intervals: Option<ByClass<'a, Keyed<'a, Option<[f64; 2]>>>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    offset: Option<&'a String>,
    reference_levels: Keyed<'a, &'a str>,
    rows_used: usize,
    method: &'static str,
    rate: Option<f64>,
    batch: Option<usize>,
    passes: u64,
    quality: &'a Scores,
    #[serde(skip_serializing_if = "Option::is_none")]
    test: Option<Test<'a>>,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    cross_validation: &'a [Trial],
    #[serde(skip_serializing_if = "Option::is_none")]
    held_out_loss: Option<f64>,
    notes: Vec<String>,
    seconds: Seconds,
    #[serde(skip_serializing_if = "Option::is_none")]
    ranks: Option<Traffic>,
}

#[derive(Serialize)]
struct Test<'a> {
    rows_used: usize,
    #[serde(flatten)]
    quality: &'a Scores,
}

pub fn json<'a>(arguments: &Arguments, fitted: &'a Fitted) -> impl Serialize + 'a {
    let Fitted { model, training, test, .. } = fitted;
    let classes = training.data.schema().labels().unwrap_or_default();
    let (estimates, curve) = (model.estimates(), model.curve.as_ref());
    let factors = training.data.schema().factors();
    let (factors, references): (Vec<_>, _) =
        factors.map(|f| (f.name.to_owned(), f.reference)).unzip();
    Json {
        status: model.status,
        model: if curve.is_some() { "curve" } else { model.loss().name() },
        target: training.data.schema().target_name(),
        classes,
        positive_class: classes.last().filter(|_| classes.len() == 2),
        objective: model.objective,
        l1: model.l1,
        l2: model.l2,
        standardized: model.standardized,
        formula: curve.and_then(FittedCurve::equation).map(ToString::to_string),
        start: curve.map(|curve| Keyed(model.names[..].into(), curve.start.clone())),
        intercept: curve.is_none().then(|| ByClass::new(classes, model.intercepts.to_vec())),
        coefficients: keyed(model, classes, &model.coefficients, |&value| value),
        standard_errors: estimates
            .as_ref()
            .map(|all| keyed(model, classes, all, |it| it.map(|it| it.standard_error))),
        p_values: estimates
            .as_ref()
            .map(|all| keyed(model, classes, all, |it| it.map(|it| it.p_value))),
        intervals: estimates
            .as_ref()
            .map(|all| keyed(model, classes, all, |it| it.map(|it| it.interval))),
        offset: model.offset.map(|column| &model.names[column]),
        reference_levels: Keyed(factors.into(), references),
        rows_used: training.data.rows(),
        method: if curve.is_some() { "gauss-newton" } else { fitted.plan.method.name() },
        rate: fitted.plan.rate,
        batch: fitted.plan.batch,
        passes: model.passes,
        quality: &training.scores,
        test: test.as_ref().map(|t| Test { rows_used: t.data.rows(), quality: &t.scores }),
        cross_validation: &model.trials,
        held_out_loss: Trial::best(&model.trials).map(|best| best.loss),
        notes: notes(arguments, fitted),
        seconds: fitted.seconds,
        ranks: fitted.traffic,
    }
}
