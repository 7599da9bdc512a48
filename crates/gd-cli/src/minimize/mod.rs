//! `descend minimize`: its arguments, and the order of its work.

mod report;
mod solve;
mod start;

use crate::output::Report;
use anyhow::ensure;
use clap::builder::{PossibleValue, StringValueParser, TypedValueParser};
use gd_core::{AnyMethod, Method, Momentum, Nesterov, Schedule, Status, Stride};
use gd_formula::Formula;
use gd_plot::{Figure, Format};
use solve::{Plan, Task};
use std::path::PathBuf;

const STEPS: u64 = 100_000;

const EXAMPLES: &str = "\
Examples:
  Find a minimum, and watch the way there:
    descend minimize 'x^2 + 5*sin(x)' --start 5 --plot path.gif
  Take 50 steps with settings of your own:
    descend minimize '20*x^2 + y^2' --start -2,-4 --method momentum --rate 0.049 --momentum 0.4 --steps 50
  Race several methods:
    descend minimize '(1-x)^2 + 100*(y-x^2)^2' --start -1.2,1 --method plain,adam,lbfgs --plot race.svg
  Stay within bounds:
    descend minimize '(x-3)^2 + (y+1)^2' --start 0,1 --bounds x=:2,y=0:
  See why a run fails:
    descend minimize '20*x^2 + y^2' --start x=-2,y=-4 --method plain --rate 0.051

A formula has + - * / ^ ( ), pi, e, any variable names, and the functions sin cos tan asin acos atan
sinh cosh tanh exp ln log log2 log10 sqrt cbrt abs min max pow. Both ln and log are natural.";

/// Find a minimum of a formula, and say why if that fails
#[derive(clap::Args)]
#[command(next_line_help = true, visible_alias = "minimise", after_help = EXAMPLES)]
pub struct Arguments {
    /// What to minimise, in quotes: '20*x^2 + y^2'
    #[arg(allow_hyphen_values = true)]
    formula: String,
    /// Where to begin: in the variables' natural order (-2,-4), or by name (x=-2,y=-4)
    #[arg(long, allow_hyphen_values = true, value_name = "VALUES")]
    start: Option<String>,
    /// Keep variables within ranges, either end of which may be left out: in order (0:1,:5), or by name (x=0:1)
    #[arg(long, allow_hyphen_values = true, value_name = "RANGES")]
    bounds: Option<String>,
    /// One method, or several to compare [default: lbfgs; with --rate, plain; with --momentum, momentum]
    #[arg(long, value_delimiter = ',', value_parser = MethodParser, value_name = "NAMES")]
    method: Vec<AnyMethod>,
    /// The learning rate η [default: one that works in trial runs]
    #[arg(long, allow_hyphen_values = true)]
    rate: Option<f64>,
    /// The momentum μ of momentum and nesterov [default: 0.9]
    #[arg(long, allow_hyphen_values = true, value_name = "MU")]
    momentum: Option<f64>,
    /// Multiply the rate by this after every step
    #[arg(long, allow_hyphen_values = true, value_name = "FACTOR")]
    decay: Option<f64>,
    /// The step limit [default: 100000]
    #[arg(long, allow_hyphen_values = true, value_name = "N")]
    steps: Option<u64>,
    /// Stop at a gradient of this size [default: stop on a local minimum, whatever the units]
    #[arg(long, allow_hyphen_values = true, value_name = "SIZE")]
    tolerance: Option<f64>,
    /// Draw the run as .png, .svg or .gif
    #[arg(long, value_name = "FILE")]
    plot: Option<PathBuf>,
    /// Write the steps as CSV
    #[arg(long, value_name = "FILE")]
    trace: Option<PathBuf>,
    /// Print one JSON object, or an array for several methods
    #[arg(long)]
    json: bool,
}

/// Reads a method in any of its spellings, and lists the names for help and completions.
#[derive(Clone)]
pub struct MethodParser;

impl TypedValueParser for MethodParser {
    type Value = AnyMethod;

    fn parse_ref(
        &self,
        command: &clap::Command,
        argument: Option<&clap::Arg>,
        value: &std::ffi::OsStr,
    ) -> Result<AnyMethod, clap::Error> {
        StringValueParser::new()
            .try_map(|name| name.parse::<AnyMethod>())
            .parse_ref(command, argument, value)
    }

    fn possible_values(&self) -> Option<Box<dyn Iterator<Item = PossibleValue> + '_>> {
        Some(Box::new(AnyMethod::NAMES.iter().map(PossibleValue::new)))
    }
}

pub fn run(arguments: &Arguments) -> anyhow::Result<Report> {
    let Arguments { plot, trace, steps, tolerance, .. } = arguments;
    let formula: Formula = arguments.formula.parse()?;
    let start = start::read(arguments.start.as_deref(), &formula)?;
    plot.as_ref().map(Format::of).transpose()?;
    crate::paths::check_outputs(
        &[],
        &[("--plot", plot.as_deref()), ("--trace", trace.as_deref())],
    )?;

    let bounds = start::bounds(arguments.bounds.as_deref(), &formula)?;
    let task = Task {
        formula: &formula,
        start,
        bounds,
        steps: steps.unwrap_or(STEPS),
        tolerance: *tolerance,
    };
    let plans = arguments.plans()?;
    plans.iter().try_for_each(|&plan| task.check(plan))?;
    let solutions =
        plans.into_iter().map(|plan| task.solve(plan)).collect::<Result<Vec<_>, _>>()?;

    if plot.is_some() || trace.is_some() {
        let traces = solutions
            .iter()
            .map(|solution| task.retrace(solution))
            .collect::<Result<Vec<_>, _>>()?;
        let runs: Vec<_> =
            solutions.iter().map(|solution| solution.plan.method.name()).zip(&traces).collect();
        if let Some(path) = plot {
            let figure = Figure::descent(&formula, formula.variables(), &runs)?;
            figure.title(report::title(&arguments.formula)).save(path)?;
        }
        if let Some(path) = trace {
            gd_plot::write_traces(path, formula.variables(), &runs)?;
        }
    }

    let is_success =
        |status| status == Status::Converged || (status == Status::StepLimit && steps.is_some());
    Ok(Report {
        text: if arguments.json {
            report::json(formula.variables(), &solutions)?
        } else {
            report::text(formula.variables(), &solutions)
        },
        succeeded: solutions.iter().all(|solution| is_success(solution.outcome.status)),
    })
}

impl Arguments {
    /// What was asked of each method. An option that none of them would heed is an error.
    fn plans(&self) -> anyhow::Result<Vec<Plan>> {
        let implied = match (self.momentum, self.rate.or(self.decay)) {
            (Some(_), _) => "momentum",
            (None, Some(_)) => "plain",
            (None, None) => "lbfgs",
        };
        let methods = if self.method.is_empty() { &vec![implied.parse()?] } else { &self.method };
        let mut plans: Vec<Plan> = Vec::new();
        for (i, &method) in methods.iter().enumerate() {
            ensure!(!methods[..i].contains(&method), "--method names {} twice", method.name());
            let method = match (method, self.momentum) {
                (AnyMethod::Momentum(_), Some(mu)) => AnyMethod::Momentum(Momentum { mu }),
                (AnyMethod::Nesterov(_), Some(mu)) => AnyMethod::Nesterov(Nesterov { mu }),
                _ => method,
            };
            let decay = self.decay.filter(|_| method.stride() != Stride::Searched);
            let schedule =
                decay.map_or(Schedule::Constant, |factor| Schedule::Exponential { factor });
            plans.push(Plan { method, rate: self.rate, schedule });
        }
        ensure!(
            self.momentum.is_none() || plans.iter().any(|plan| plan.momentum().is_some()),
            "--momentum applies only to the methods momentum and nesterov"
        );
        ensure!(
            self.decay.is_none() || plans.iter().any(|plan| plan.decay().is_some()),
            "--decay does not apply to a method that searches for its step"
        );
        Ok(plans)
    }
}
