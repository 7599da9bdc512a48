//! `descend` and Vowpal Wabbit as commands, each on a file in its own format and with a cap on its heap.

use crate::{programs, python, workers::OURS};
use anyhow::{Context, Result, ensure};
use compare::exchange::{Request, Work};
use gd_benches::Recipe;
use std::process::{Command, Stdio};

/// The place of the intercept among Vowpal Wabbit's 2¹⁸ weights.
const CONSTANT: usize = 116_060;

pub fn prepare(request: &Request, recipe: Recipe, l2: f64, megabytes: u32) -> Work<'_> {
    Box::new(move || {
        let mut weights = vec![0.0; 1 + recipe.1];
        if request.solver == OURS {
            descend(request, l2, megabytes, &mut weights)?;
        } else {
            vowpal_wabbit(request, megabytes, &mut weights)?;
        }
        Ok(weights)
    })
}

/// The budget is half the cap, which also counts the model and the threads' stacks.
fn descend(request: &Request, l2: f64, megabytes: u32, weights: &mut [f64]) -> Result<()> {
    let (folder, budget) = (&request.path, megabytes / 2);
    let options = format!("--target y --l2 {l2} --memory {budget}MB --json");
    let json =
        run(&format!("./{} fit {folder}/table.csv {options}", programs::DESCEND), megabytes)?;
    let model: serde_json::Value = serde_json::from_str(&json)?;
    weights[0] = model["intercept"].as_f64().context("no intercept")?;
    for (name, value) in model["coefficients"].as_object().context("no coefficients")? {
        let column = name.rsplit('=').next().unwrap_or(name).trim_matches('x');
        weights[1 + column.parse::<usize>()?] = value.as_f64().context("no coefficient")?;
    }
    Ok(())
}

/// It has no tolerance, so each decade below 10⁻³ stands for another pass, from its cache.
fn vowpal_wabbit(request: &Request, megabytes: u32, weights: &mut [f64]) -> Result<()> {
    let (folder, python) = (&request.path, python::MAIN.interpreter());
    let passes = match (-request.tolerance.log10() - 2.0).round() {
        ..=1.0 => String::new(),
        passes => format!("--passes {passes} --holdout_off --cache --kill_cache"),
    };
    let model = format!("{folder}/vw-model.txt");
    let output = format!("--quiet --predict_only_model --readable_model {model}");
    let options = format!("--data {folder}/table.vw --loss_function logistic {passes} {output}");
    run(&format!("{python} -m vowpalwabbit {options}"), megabytes)?;
    for line in std::fs::read_to_string(model)?.lines() {
        let Some((Ok(place), value)) = line.split_once(':').map(|(a, b)| (a.parse::<usize>(), b))
        else {
            continue;
        };
        weights[if place == CONSTANT { 0 } else { 1 + place }] = value.parse()?;
    }
    Ok(())
}

fn run(command: &str, megabytes: u32) -> Result<String> {
    let script = format!("ulimit -d {} && exec {command}", 1024 * megabytes);
    let output = Command::new("sh").args(["-c", &script]).stderr(Stdio::inherit()).output()?;
    ensure!(output.status.success(), "`{command}` failed");
    Ok(String::from_utf8(output.stdout)?)
}
