//! The options of a curve, and its plots.

use super::Fitted;
use anyhow::{Context, anyhow, ensure};
use gd_fit::ndarray::Array2;
use gd_fit::{Curve, FittedCurve, Residual};
use gd_plot::{Color, Mark, Plot};

/// The options of linear models that have no meaning for a curve.
const LINEAR_ONLY: [&str; 16] = [
    "model",
    "no_intercept",
    "l1",
    "l2",
    "standardize",
    "cv",
    "method",
    "rate",
    "batch",
    "epochs",
    "features",
    "exclude",
    "categorical",
    "offset",
    "positive",
    "impute",
];

#[derive(clap::Args)]
#[command(next_help_heading = "Curves")]
pub struct CurveOptions {
    /// Fit a curve by least squares: 'y = a*exp(-t/tau) + c'. Names that are no columns are parameters
    #[arg(long, allow_hyphen_values = true, conflicts_with_all = LINEAR_ONLY, value_name = "EQUATION")]
    formula: Option<String>,
    /// Where parameters begin: a=2000,tau=5 [default: the best of several]
    #[arg(long, requires = "formula", value_delimiter = ',', value_name = "VALUES")]
    start: Vec<String>,
    /// Keep parameters within ranges, either end of which may be left out: a=0:,tau=1:10
    #[arg(long, requires = "formula", value_delimiter = ',', value_name = "RANGES")]
    bounds: Vec<String>,
}

impl CurveOptions {
    /// The curve, if there is a formula. One with no left side gets `target`.
    pub fn curve<'a>(&self, target: Option<&str>) -> anyhow::Result<Option<Curve<'a>>> {
        let Some(formula) = &self.formula else { return Ok(None) };
        let mut curve = match target.filter(|_| !formula.contains(['=', '~'])) {
            Some(target) => Curve::formula(&format!("`{target}` = {formula}"))?,
            None => Curve::formula(formula)?,
        };
        for (name, text) in named("--start", &self.start)? {
            curve = curve
                .start(name, gd_explore::number(text).map_err(|cause| anyhow!("--start {cause}"))?);
        }
        for (name, text) in named("--bounds", &self.bounds)? {
            let range =
                gd_explore::interval(text, name).map_err(|cause| anyhow!("--bounds {cause}"))?;
            curve = curve.bounds(name, range);
        }
        Ok(Some(curve))
    }
}

/// Each `name=text` of an option.
fn named<'a>(option: &str, entries: &'a [String]) -> anyhow::Result<Vec<(&'a str, &'a str)>> {
    let mut pairs = Vec::new();
    for entry in entries {
        let unnamed =
            || format!("{option} must name each parameter, as in a=2, but `{entry}` has no name");
        let (name, text) = entry.rsplit_once('=').with_context(unnamed)?;
        let name = name.trim().trim_matches('`');
        ensure!(pairs.iter().all(|&(earlier, _)| earlier != name), "{option} names `{name}` twice");
        pairs.push((name, text));
    }
    Ok(pairs)
}

/// The data with the curve, and the residuals: against the one column, or else against the curve.
pub fn plots<'a>(
    fitted: &'a Fitted,
    curve: &'a FittedCurve,
) -> Result<[Plot<'a>; 2], gd_fit::Error> {
    let Fitted { model, training, test, .. } = fitted;
    let target = curve.equation().map_or("", |equation| equation.left_text()).replace('`', "");
    let across = if let [column] = &curve.columns[..] { column } else { "the curve's value" };
    let mut plots = [Plot::new(across, target), Plot::new(across, "residual")];
    let sets = [(Some(training), "data", Color::BLUE), (test.as_ref(), "test rows", Color::GREEN)];
    for (data, name, color) in
        sets.into_iter().filter_map(|(rows, name, color)| Some((rows?.data, name, color)))
    {
        let rows = model.residuals(data)?;
        let dots = |height: fn(&Residual) -> f64| {
            Mark::dots(rows.iter().map(|row| [row.x, height(row)])).color(color)
        };
        let [above, below] = plots;
        plots = [
            above.with(dots(|row| row.target).name(name)),
            below.with(dots(|row| row.target - row.prediction)),
        ];
    }
    let line = Mark::curve(move |x| match curve.columns.len() {
        1 => {
            curve.values(model, &Array2::from_elem((1, 1), x)).map_or(f64::NAN, |values| values[0])
        }
        _ => x,
    });
    let [above, below] = plots;
    let above =
        above.with(line.name("curve").color(Color::RED)).title(training.scores.quality.to_string());
    Ok([above, below.with(super::figure::guide(|_| 0.0))])
}
