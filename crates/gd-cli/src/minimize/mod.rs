//! `descend minimize`: its arguments, and the order of its work.

mod figure;
mod report;

use crate::output::Report;
use anyhow::ensure;
use clap::builder::{PossibleValue, PossibleValuesParser, StringValueParser, TypedValueParser};
use gd_core::{AnyMethod, Status, Trace};
use gd_explore::{Choices, DataSet, Decay, Plan, Problem, Rate, Stop};
use std::path::PathBuf;

const STEPS: u64 = 100_000;

const EXAMPLES: &str = "\
Examples:
  Find a minimum, and watch the way there:
    descend minimize 'x^2 + 5*sin(x)' --start 5 --plot path.gif
  Take 50 steps with settings of your own:
    descend minimize '20*x^2 + y^2' --start -2,-4 --method momentum --rate 0.049 --momentum 0.4 --steps 50
  Compare rates and starts, on the curve and by their losses:
    descend minimize 'x^2 + 5*sin(x)' --start -5 --start 5 --rate 0.01,0.1 --view curve,loss --plot rates.png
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
    #[arg(allow_hyphen_values = true, required_unless_present = "data")]
    formula: Option<String>,
    /// In place of a formula, the loss of an intercept and a slope on one of the lectures' data sets
    #[arg(long, conflicts_with = "formula", value_name = "NAME")]
    #[arg(value_parser = PossibleValuesParser::new(DataSet::NAMES).try_map(|name| name.parse::<DataSet>()))]
    data: Option<DataSet>,
    /// Where to begin: in the variables' natural order (-2,-4), or by name (x=-2,y=-4). Repeat it to compare
    #[arg(long, allow_hyphen_values = true, value_name = "VALUES")]
    start: Vec<String>,
    /// Keep variables within ranges, either end of which may be left out: in order (0:1,:5), or by name (x=0:1)
    #[arg(long, allow_hyphen_values = true, value_name = "RANGES")]
    bounds: Option<String>,
    /// One method, or several to compare [default: lbfgs; with --rate, plain; with --momentum, momentum]
    #[arg(long, value_delimiter = ',', value_parser = MethodParser, value_name = "NAMES")]
    method: Vec<AnyMethod>,
    /// The learning rate η: 0.1, several to compare (0.01,0.1), or one for each method (plain=0.01,adam=0.1) [default: one that works in trial runs]
    #[arg(long, allow_hyphen_values = true, value_delimiter = ',', value_name = "RATES")]
    rate: Vec<Rate>,
    /// The momentum μ of momentum and nesterov, or several to compare [default: 0.9]
    #[arg(long, allow_hyphen_values = true, value_delimiter = ',', value_name = "MU")]
    momentum: Vec<f64>,
    /// With --data, the rows in each step, or several sizes to compare [default: all]
    #[arg(long, value_delimiter = ',', value_name = "ROWS")]
    batch: Vec<usize>,
    /// Multiply the rate by this after every step; `cosine` takes it to zero by the step limit
    #[arg(long, allow_hyphen_values = true, value_name = "FACTOR")]
    decay: Option<Decay>,
    /// The step limit [default: 100000]
    #[arg(long, allow_hyphen_values = true, value_name = "N")]
    steps: Option<u64>,
    /// Stop at a gradient of this size [default: stop on a local minimum, whatever the units]
    #[arg(long, allow_hyphen_values = true, value_name = "SIZE")]
    tolerance: Option<f64>,
    /// Write the steps as CSV
    #[arg(long, value_name = "FILE")]
    trace: Option<PathBuf>,
    /// Print one JSON object, or an array for several runs
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    figure: figure::Options,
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
    let Arguments { figure, trace, steps, tolerance, .. } = arguments;
    let (problem, stop) =
        (&arguments.problem()?, Stop { steps: steps.unwrap_or(STEPS), tolerance: *tolerance });
    let plans = arguments.plans(problem)?;
    plans.iter().try_for_each(|plan| plan.check(problem, stop))?;
    figure.check(problem, plans.len())?;
    let outputs = [("--plot", figure.plot.as_deref()), ("--trace", trace.as_deref())];
    crate::paths::check_outputs(&[], &outputs)?;

    let names = gd_explore::names(&plans);
    let solutions =
        plans.iter().map(|plan| plan.solve(problem, stop)).collect::<Result<Vec<_>, _>>()?;
    if figure.plot.is_some() || trace.is_some() {
        let traces = solutions.iter().map(|solution| solution.retrace(problem, stop));
        let traces = traces.collect::<Result<Vec<Trace>, _>>()?;
        let legends =
            names.iter().zip(&solutions).map(|(name, run)| gd_explore::legend(name, &run.outcome));
        let legends: Vec<_> = legends.collect();
        figure.draw(problem, &Vec::from_iter(legends.iter().map(String::as_str).zip(&traces)))?;
        if let Some(path) = trace {
            let runs: Vec<_> = names.iter().map(String::as_str).zip(&traces).collect();
            gd_plot::write_traces(path, &problem.variables, &runs)?;
        }
    }

    let is_success =
        |status| status == Status::Converged || (status == Status::StepLimit && steps.is_some());
    Ok(Report {
        text: if arguments.json {
            report::json(&problem.variables, &names, &solutions)?
        } else {
            report::text(&problem.variables, &names, &solutions)
        },
        succeeded: solutions.iter().all(|solution| is_success(solution.outcome.status)),
    })
}

impl Arguments {
    fn problem(&self) -> Result<Problem, gd_explore::Error> {
        let problem = match self.data {
            Some(set) => Problem::fitting(set),
            None => Problem::formula(self.formula.as_deref().unwrap_or_default())?,
        };
        self.bounds.iter().try_fold(problem, |problem, bounds| problem.within(bounds))
    }

    fn plans(&self, problem: &Problem) -> anyhow::Result<Vec<Plan>> {
        ensure!(!self.start.is_empty(), "--start must say where to begin; {}", problem.wanted());
        ensure!(
            self.batch.is_empty() || self.data.is_some(),
            "--batch needs --data: a formula has no rows"
        );
        let choices = Choices {
            methods: self.method.clone(),
            rates: self.rate.clone(),
            momenta: self.momentum.clone(),
            batches: self.batch.clone(),
            decay: self.decay,
            starts: self.start.iter().map(|text| problem.start(text)).collect::<Result<_, _>>()?,
        };
        Ok(choices.plans()?)
    }
}
