//! `descend fit`: its arguments, and the order of its work.

pub mod advice;
pub mod columns;
pub mod common;
mod comparison;
mod curve;
mod figure;
mod report;

use crate::job::{Job, Traffic};
use crate::minimize::MethodParser;
use crate::output::{self, Report};
use crate::paths::{check_outputs, is_standard_output};
use advice::Purpose;
use anyhow::{Context, ensure};
use columns::Columns;
use common::{Budget, pace, spinner, start_threads};
use gd_core::{AnyMethod, Plain, Rounded};
use gd_explore::{Choices, Plan, Rate};
use gd_fit::{Covariance, Curve, Fit, Model, Scores, Status};
use gd_io::{Blocks, Dialect, Files, Header, TargetKind};
use std::num::NonZero;
use std::path::{Path, PathBuf};
use std::time::Instant;

/// The points of a drawn loss curve in batches: enough to show their noise. Each costs a pass.
const CURVE_POINTS: u64 = 400;

/// The most coefficients that get standard errors without being asked.
const UNASKED: usize = 1000;

const EXAMPLES: &str = "\
Examples:
  Predict one column from the others, keep the model and see how well it does:
    descend fit wine.csv --target quality --save model.json --plot fit.png
  Choose the columns and the penalties:
    descend fit cars.csv --target mpg --features weight,origin --l1 0.01 --l2 0.1 --json
  Say what the columns are, and keep incomplete rows:
    descend fit cars.csv --target mpg --exclude name --categorical origin=usa --missing=-999 --impute
  Let cross-validation choose a lasso's strength:
    descend fit cars.csv --target mpg --l1 1 --cv 5
  Fit counts against their exposure, with sandwich standard errors:
    descend fit claims.csv --target claims --model poisson --offset log_years --robust
  Fit a curve, and draw it with its residuals:
    descend fit decay.csv --formula 'signal = a*exp(-t/tau) + c' --start a=2000,tau=5,c=0 --plot fit.png
  Fit a libsvm file, and score another:
    descend fit a9a.train --model logistic --l2 1e-4 --test a9a.test
  Fit several files as one table, in little memory:
    descend fit wine.csv more-wine.csv --target quality --memory 100MB
  Fit a NumPy matrix by stochastic descent:
    descend fit x.npy --target y.npy --method adam --batch 256 --epochs 10
  Compare methods and batch sizes, and draw their loss curves:
    descend fit wine.csv --target quality --method plain,adam --batch 1,32 --epochs 5 --plot losses.png

The objective is the mean loss + l1·‖w‖₁ + (l2/2)·‖w‖², in the units of your columns.";

/// Fit a linear, logistic, softmax, Poisson or gamma model, or a curve, to a data file, with no tuning
#[derive(clap::Args)]
#[command(after_help = EXAMPLES, allow_negative_numbers = true)]
pub struct Arguments {
    /// Delimited text, Parquet, libsvm or .npy, plain or gzipped; several make one table; - is standard input
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// linear, logistic, poisson or gamma [default: logistic for text or two values]
    #[arg(long, ignore_case = true, hide_possible_values = true)]
    model: Option<Kind>,
    /// Fit a model through the origin
    #[arg(long)]
    no_intercept: bool,
    /// The L1 penalty, which sets some coefficients to 0
    #[arg(long, default_value_t = 0.0, allow_hyphen_values = true, value_name = "WEIGHT")]
    l1: f64,
    /// The L2 penalty
    #[arg(long, default_value_t = 0.0, allow_hyphen_values = true, value_name = "WEIGHT")]
    l2: f64,
    /// Give sandwich standard errors (HC0), which do not rely on the model's variance
    #[arg(long)]
    robust: bool,
    /// Give standard errors also for more than 1,000 coefficients
    #[arg(long)]
    standard_errors: bool,
    /// Apply the penalties to the coefficients of standardised columns
    #[arg(long)]
    standardize: bool,
    /// Cross-validate a standardised L2 penalty, or the mix that --l1 and --l2 give
    #[arg(long, value_name = "FOLDS")]
    cv: Option<usize>,
    /// How to descend; several to compare [default: lbfgs; with --rate, --batch or --epochs, plain]
    #[arg(long, value_delimiter = ',', value_parser = MethodParser, value_name = "NAMES")]
    method: Vec<AnyMethod>,
    /// A rule's constant rate, where the curvature is about 1: 0.1, 0.1,1 or plain=0.5,adam=0.01 [default: a safe one]
    #[arg(long, value_delimiter = ',', value_name = "RATES")]
    rate: Vec<Rate>,
    /// The rows in each step of a rule; several to compare [default: all]
    #[arg(long, value_delimiter = ',', value_name = "ROWS")]
    batch: Vec<usize>,
    /// The most passes that a rule makes [default: 10 to 1000]
    #[arg(long, value_name = "N")]
    epochs: Option<u64>,
    /// The seed of the batches, the folds and the held-out rows
    #[arg(long, default_value_t = 0, value_name = "N")]
    seed: u64,
    /// The most threads to use [default: one for each core]
    #[arg(long, value_name = "N")]
    threads: Option<NonZero<usize>>,
    #[command(flatten)]
    budget: Budget,
    /// Also score the model on this file
    #[arg(long, value_name = "FILE")]
    test: Option<PathBuf>,
    /// Keep this share of the rows out of the fit, and score the model on them
    #[arg(long, conflicts_with = "test", value_name = "SHARE")]
    holdout: Option<f64>,
    /// The target of --test, if it is a file or has another name
    #[arg(long, requires = "test", value_name = "COLUMN")]
    test_target: Option<String>,
    /// Write the model as JSON, for `descend predict`; - is standard output
    #[arg(long, value_name = "FILE")]
    save: Option<PathBuf>,
    /// Draw the loss, the coefficients and checks of the predictions as .png, .svg or .gif
    #[arg(long, value_name = "FILE")]
    plot: Option<PathBuf>,
    /// Print one JSON object, or an array for several runs
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    curve: curve::CurveOptions,
    #[command(flatten)]
    columns: Columns,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Kind {
    Linear,
    #[value(alias = "softmax")]
    Logistic,
    Poisson,
    Gamma,
}

/// The rows of a file, and how well the model predicts them.
struct Scored<'a> {
    data: &'a Blocks,
    scores: Scores,
}

/// All that there is to print and draw of one run.
struct Fitted<'a> {
    plan: &'a Plan,
    name: String,
    model: Model,
    training: Scored<'a>,
    test: Option<Scored<'a>>,
    seconds: report::Seconds,
    traffic: Option<Traffic>,
}

/// Every rank runs this in step with the others, and gets the same errors up to those of writing.
pub fn run(arguments: &Arguments, job: &Job) -> anyhow::Result<Report> {
    job.agree(if job.is_first() { arguments.check_paths() } else { Ok(()) })?;
    let plans = arguments.plans()?;
    let curve = arguments.curve.curve(arguments.columns.target.as_deref())?;
    job.agree(start_threads(arguments.threads.or(job.threads)))?;

    let (progress, began) = (spinner("Reading"), Instant::now());
    if !job.is_first() {
        progress.set_draw_target(indicatif::ProgressDrawTarget::hidden());
    }
    let files = arguments.budget.files(&arguments.files, &progress).ranks(job.ranks.clone());
    let (data, test) = arguments.read(&files, curve.as_ref())?;
    let read = began.elapsed();

    progress.set_message("Fitting");
    let mut fits = Vec::new();
    for (plan, name) in plans.iter().zip(gd_explore::names(&plans)) {
        let began = Instant::now();
        let epochs =
            arguments.epochs.filter(|_| !plan.searches() || plans.iter().all(Plan::searches));
        let show = |passes: f64, objective| {
            let done = epochs.map(|epochs| passes / epochs as f64);
            let pace = pace((passes * data.rows() as f64) as u64, began.elapsed(), done);
            let objective = Rounded(objective, 7);
            progress.set_message(format!("Pass {passes:.0}, objective {objective}: {pace}"));
        };
        let mut fit = arguments.fit(&data, plan, epochs);
        if let Some(name) = &arguments.columns.offset {
            fit = fit.named_offset(data.schema(), name)?;
        }
        if job.any(!progress.is_hidden()) {
            fit = fit.progress(&show);
        }
        let model = match curve.clone() {
            Some(curve) => {
                curve.seed(arguments.seed).standard_errors(arguments.covariance()).run_on(&data)?
            }
            None => fit.run_on(&data)?,
        };
        let score = |rows| model.scores(rows, &data).map(|scores| Scored { data: rows, scores });
        let test = test.as_ref().map(score).transpose().context("in the rows to test on")?;
        let training = score(&data)?;
        let seconds = report::Seconds::new(read, began.elapsed());
        fits.push(Fitted { plan, name, model, training, test, seconds, traffic: job.traffic() });
    }

    progress.set_message("Writing");
    let (best, is_alone) = (comparison::best(&fits), fits.len() == 1);
    let draw = |_| if is_alone { figure::of(best) } else { Ok(comparison::figure(&fits)) };
    let figure = arguments.plot.as_ref().map(draw).transpose()?;
    if job.is_first() {
        arguments.save.iter().try_for_each(|path| best.model.save(path))?;
        figure.iter().zip(&arguments.plot).try_for_each(|(figure, path)| figure.save(path))?;
    }
    drop(progress);
    let mut text = match (arguments.json, is_alone) {
        (true, true) => output::json(&report::json(arguments, best))?,
        (true, false) => output::json(&Vec::from_iter(
            fits.iter().map(|fitted| report::json(arguments, fitted)),
        ))?,
        (false, true) => report::text(arguments, best),
        (false, false) => comparison::text(&fits) + &report::text(arguments, best),
    };
    if arguments.save.as_deref().is_some_and(is_standard_output) {
        output::aside(&std::mem::take(&mut text));
    }
    let is_success = |status| {
        status == Status::Converged || (status == Status::StepLimit && arguments.epochs.is_some())
    };
    Ok(Report { text, succeeded: fits.iter().all(|fitted| is_success(fitted.model.status)) })
}

impl Arguments {
    fn check_paths(&self) -> anyhow::Result<()> {
        self.plot.as_ref().map(gd_plot::Format::of).transpose()?;
        let columns_or_files = [&self.columns.target, &self.columns.weights, &self.test_target];
        let inputs = columns_or_files.into_iter().flatten().map(Path::new);
        let inputs =
            inputs.chain(self.files.iter().map(PathBuf::as_path)).chain(self.test.as_deref());
        let outputs = [("--save", self.save.as_deref()), ("--plot", self.plot.as_deref())];
        check_outputs(&Vec::from_iter(inputs), &outputs)
    }

    /// The rows to fit, and any to test on.
    fn read(
        &self,
        files: &Files,
        curve: Option<&Curve>,
    ) -> anyhow::Result<(Blocks, Option<Blocks>)> {
        let mut options = self.columns.options(match self.model {
            None => TargetKind::Auto,
            Some(Kind::Linear) => TargetKind::Numbers,
            Some(Kind::Logistic) => TargetKind::ClassesOrShares,
            Some(Kind::Poisson) => TargetKind::NotNegative,
            Some(Kind::Gamma) => TargetKind::Positive,
        });
        let purpose = if curve.is_some() { Purpose::Curve } else { Purpose::Fit };
        let advised = |error| match error {
            gd_fit::Error::Data(error) => purpose.error(*error),
            error => error.into(),
        };
        let file = match curve {
            Some(curve) => curve.open(files, &mut options).map_err(advised)?,
            None => files.open(&options).map_err(|error| purpose.error(error))?,
        };
        if let Some((given, target)) = self.columns.target.as_ref().zip(options.target.as_ref()) {
            ensure!(
                given.eq_ignore_ascii_case(target),
                "--target is `{given}`, but the formula's is `{target}`"
            );
        }
        if let Some(share) = self.holdout {
            let (data, test) =
                gd_fit::hold_out(file, &options, share, self.seed).map_err(advised)?;
            return Ok((data, Some(test)));
        }
        let data = file.blocks(&options).map_err(|error| purpose.error(error))?;
        // The test file may be written alike, but its title need not be as long.
        let header = options.dialect.header.filter(|header| !matches!(header, Header::Line(_)));
        let reader = data.schema().reader().dialect(Dialect { header, ..options.dialect });
        let read_test = |path| reader.blocks(&files.others([path]), self.test_target.as_deref());
        let test =
            self.test.as_ref().map(read_test).transpose().map_err(|e| Purpose::Test.error(e))?;
        Ok((data, test))
    }

    /// Every combination of the lists. Beside a rule, a method that searches ignores the rates.
    fn plans(&self) -> anyhow::Result<Vec<Plan>> {
        let (mut methods, rates, batches) =
            (self.method.clone(), self.rate.clone(), self.batch.clone());
        if methods.is_empty() && rates.is_empty() && self.epochs.is_some() {
            methods.push(AnyMethod::Plain(Plain));
        }
        let mut plans = Choices { methods, rates, batches, ..Choices::default() }.plans()?;
        if !plans.iter().all(Plan::searches) {
            plans.iter_mut().filter(|plan| plan.searches()).for_each(|plan| plan.rate = None);
            plans.dedup();
        }
        Ok(plans)
    }

    fn covariance(&self) -> Covariance {
        if self.robust { Covariance::Robust } else { Covariance::Classical }
    }

    fn wants_standard_errors(&self, data: &Blocks) -> bool {
        let outputs =
            data.schema().labels().map(<[_]>::len).filter(|&classes| classes > 2).unwrap_or(1);
        self.robust || self.standard_errors || outputs * data.schema().feature_count() <= UNASKED
    }

    fn fit<'a>(&self, data: &Blocks, plan: &Plan, epochs: Option<u64>) -> Fit<'a> {
        let fit = match self.model {
            Some(Kind::Poisson) => Fit::poisson(),
            Some(Kind::Gamma) => Fit::gamma(),
            Some(Kind::Logistic) if data.schema().labels().is_none() => Fit::binomial(),
            _ => Fit::suited_to(data.schema()),
        };
        let mut fit = fit.l1(self.l1).l2(self.l2).seed(self.seed);
        fit = plan.rate.into_iter().fold(fit.method(plan.method), Fit::rate);
        fit = plan.batch.into_iter().fold(fit, Fit::batch);
        fit = epochs.into_iter().fold(fit, Fit::epochs);
        if self.plot.is_some() && plan.batch.is_some() {
            fit = fit.course_points(CURVE_POINTS);
        }
        fit = self.cv.into_iter().fold(fit, Fit::cross_validate);
        if self.standardize {
            fit = fit.standardize();
        }
        // The table shows only the digits that are right, so it is worth finding them.
        if !self.json {
            fit = fit.precise();
        }
        if self.wants_standard_errors(data) {
            fit = fit.standard_errors(self.covariance());
        }
        if self.no_intercept { fit.without_intercept() } else { fit }
    }
}
