//! Solutions as text and as JSON.

use crate::output::{self, table};
use gd_core::{Advice, AnyMethod, Diagnosis, Method, Outcome, Rounded, Status, Stride};
use gd_explore::{Decay, Solution, count, status_name};
use serde::Serialize;

/// The most variables that the table of several runs shows.
const COLUMNS: usize = 6;

pub fn text(variables: &[String], names: &[String], solutions: &[Solution]) -> String {
    if let [solution] = solutions {
        let Solution { outcome: outcome @ Outcome { status, .. }, .. } = solution;
        let place = if *status == Status::Diverged { "; the best point seen was" } else { " at" };
        let names = variables.iter().map(String::as_str).chain(["loss"]);
        let values = outcome.point.iter().chain([&outcome.loss]);
        let rows: Vec<_> = names
            .zip(values)
            .map(|(name, &value)| vec![format!("  {name}"), number(value)])
            .collect();
        let (verdict, steps) = (verdict(*status), count(outcome.steps, "step"));
        let diagnosis =
            diagnosis(solution, false).map_or(String::new(), |text| format!("\n{text}\n"));
        return format!(
            "{verdict} after {steps}{place}\n{}Method: {}\n{diagnosis}",
            table(&rows),
            settings(solution)
        );
    }

    let header = ["run", "status", "steps", "loss"].map(str::to_owned);
    let mut rows =
        vec![header.into_iter().chain(variables.iter().take(COLUMNS).cloned()).collect()];
    let mut notes = String::new();
    for (name, solution @ Solution { outcome, is_tuned, .. }) in names.iter().zip(solutions) {
        let cells = [name, status_name(outcome.status)].map(str::to_owned).into_iter();
        let point = outcome.point.iter().take(COLUMNS).copied().map(number);
        rows.push(
            cells.chain([outcome.steps.to_string(), number(outcome.loss)]).chain(point).collect(),
        );
        if *is_tuned || solution.diagnosis.is_some() {
            let lines = diagnosis(solution, true)
                .map_or(String::new(), |text| format!("  {}\n", text.replace('\n', "\n  ")));
            let heading =
                if *is_tuned { format!("{name} ({})", settings(solution)) } else { name.clone() };
            notes += &format!("\n{heading}\n{lines}");
        }
    }
    let more = if variables.len() > COLUMNS { "--json shows every variable.\n" } else { "" };
    table(&rows) + more + &notes
}

pub fn json(
    variables: &[String],
    names: &[String],
    solutions: &[Solution],
) -> anyhow::Result<String> {
    #[derive(Serialize)]
    struct Run<'a> {
        status: Status,
        variables: &'a [String],
        point: Vec<f64>,
        loss: f64,
        gradient_norm: f64,
        steps: u64,
        name: &'a str,
        start: &'a [f64],
        method: &'a str,
        rate: Option<f64>,
        momentum: Option<f64>,
        decay: Option<Decay>,
        batch: Option<usize>,
        diagnosis: Option<Explained<'a>>,
    }
    #[derive(Serialize)]
    struct Explained<'a> {
        text: String,
        condition_number: Option<f64>,
        stable_rate: Option<f64>,
        #[serde(flatten)]
        values: &'a Diagnosis,
    }

    let runs =
        names.iter().zip(solutions).map(|(name, solution @ Solution { plan, outcome, .. })| Run {
            status: outcome.status,
            variables,
            point: outcome.point.to_vec(),
            loss: outcome.loss,
            gradient_norm: outcome.gradient_norm,
            steps: outcome.steps,
            name,
            start: &plan.start,
            method: plan.method.name(),
            rate: plan.rate,
            momentum: plan.momentum(),
            decay: plan.decay,
            batch: plan.batch,
            diagnosis: diagnosis(solution, false).zip(solution.diagnosis.as_ref()).map(
                |(text, values)| Explained {
                    text,
                    condition_number: values
                        .curvature
                        .and_then(|curvature| curvature.condition_number()),
                    stable_rate: values
                        .curvature
                        .and_then(|curvature| plan.method.stable_rate(curvature.largest)),
                    values,
                },
            ),
        });
    match &runs.collect::<Vec<_>>()[..] {
        [run] => output::json(run),
        runs => output::json(&runs),
    }
}

/// How a sentence about the status begins.
fn verdict(status: Status) -> &'static str {
    match status {
        Status::Converged => "Converged",
        Status::StepLimit => "Reached the step limit",
        Status::Stalled => "Stalled",
        Status::Diverged => "Diverged",
        Status::Saddle => "Stopped on a saddle or maximum",
    }
}

fn number(value: f64) -> String {
    Rounded(value, if (1e3..1e12).contains(&value.abs()) { 12 } else { 7 }).to_string()
}

fn settings(Solution { plan, is_tuned, .. }: &Solution) -> String {
    let chosen = if *is_tuned { " (chosen by trial runs)" } else { "" };
    let first = if plan.method.stride() == Stride::Searched { "first " } else { "" };
    let parts = [
        Some(plan.method.name().to_owned()),
        plan.momentum().map(|mu| format!("μ = {mu}")),
        plan.rate.map(|rate| format!("{first}rate {}{chosen}", Rounded(rate, 17))),
        plan.decay.map(|decay| format!("decay {decay}")),
        plan.batch.map(|size| format!("batches of {size}")),
    ];
    parts.into_iter().flatten().collect::<Vec<_>>().join(", ")
}

/// The diagnosis, with its advice as options to type.
fn diagnosis(solution: &Solution, in_brief: bool) -> Option<String> {
    let mut diagnosis = solution.diagnosis.clone()?;
    diagnosis.curvature.take_if(|_| in_brief);
    let advice = diagnosis.trial.map(|trial| {
        format!(
            "\nIn a trial, the advice below {trial}.\nTry {}",
            options(&diagnosis.advice).join(" ")
        )
    });
    Some(diagnosis.findings() + &advice.unwrap_or_default())
}

fn options(advice: &Advice) -> Vec<String> {
    let method = advice.method.map(|method| match method {
        AnyMethod::Momentum(rule) => format!("--method momentum --momentum {}", rule.mu),
        _ => format!("--method {}", method.name()),
    });
    let rate = advice.rate.map(|rate| format!("--rate {}", Rounded(rate, 3)));
    let decay = advice.schedule.map(|schedule| {
        Decay::of(schedule).map_or("without --decay".to_owned(), |decay| format!("--decay {decay}"))
    });
    let start = advice.start.as_ref().map(|start| {
        format!(
            "--start {}",
            start.iter().map(|&w| Rounded(w, 17).to_string()).collect::<Vec<_>>().join(",")
        )
    });
    [method, rate, decay, start].into_iter().flatten().collect()
}
