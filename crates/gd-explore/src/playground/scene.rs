//! All that follows the hand: the runs, their pictures and the current update.

use gd_core::{Method, Outcome, Rounded};
use gd_plot::{Color, Comparison, Figure, Format, Mark, View};
use serde_json::{Value, json};

use super::{
    Settings, css, frame, key, map, query::Query, sized, stability::Steepness, update::Update,
};
use crate::{Error, Plan, names, problem::count, status_name};

pub fn of(settings: &Settings, query: &Query) -> Result<Value, Error> {
    let (problem, plans) = (&settings.problem, settings.plans());
    let mut outcomes = settings.outcomes()?;
    // The diagnosis, which follows the verdict, says more of the cause.
    outcomes[settings.selected].cause = None;
    let (plan, outcome) = (&plans[settings.selected], &outcomes[settings.selected]);
    let last_step =
        outcomes.iter().filter_map(|end| end.trace.steps().last().copied()).fold(0, u64::max);
    let update = Update::of(settings, plan, &outcome.trace, settings.step.unwrap_or(0));
    let (arrows, arrows_key) = update.arrows(&settings.ranges);

    let comparison = settings.comparison(std::iter::repeat(""), &outcomes)?;
    let at_step = |figure| settings.step.into_iter().fold(figure, Figure::at_step);
    let page = |plot, place| sized(Figure::new([plot]), query, place).map(at_step);
    let overlay =
        page(comparison.plot(settings.view)?.filling().with_all(arrows), "paths")?.overlay()?;
    let loss = page(comparison.plot(View::Loss)?, "loss")?.render(Format::Svg)?;
    let fit = problem.data_set.map(|_| page(comparison.plot(View::Fit)?, "fit")).transpose()?;
    // The page names the backdrops that it has, and they are not drawn again.
    let sizes = ["paths", "fit", "lettering"].map(|name| query.text(name));
    let ground = key(&(&problem.text, settings.view, &settings.ranges, sizes));
    let is_new = query.text("ground") != Some(&ground);
    let backdrop = is_new.then(|| backdrop(settings, query, overlay.frames[0].values));
    let data = fit.as_ref().filter(|_| is_new).map(Figure::backdrop);

    let runs = plans.iter().zip(&outcomes).zip(names(&plans)).zip(Color::CYCLE);
    let runs = runs.map(|(((plan, end), name), color)| {
        json!({
            "name": name,
            "color": css(color),
            "status": status_name(end.status),
            "steps": count(end.steps, "step"),
            "start": [plan.start[0], plan.start.get(1).copied().unwrap_or(end.trace.losses()[0])],
        })
    });
    let [rate, momentum] = settings.on_sliders();
    Ok(json!({
        "address": settings.to_string(),
        "formula": problem.data_set.is_none().then_some(&problem.text),
        "title": problem.title(),
        "variables": problem.variables,
        "rows": problem.data_set.map(|_| problem.rows()),
        "mostSteps": Settings::most_steps(problem),
        "lastStep": last_step,
        "runs": Vec::from_iter(runs),
        "searches": plan.searches(),
        "heedsRate": rate.is_some(),
        "heedsMomentum": momentum.is_some(),
        "onMap": rate.filter(|_| plan.is_heavy_ball()).map(|rate| [rate, momentum.unwrap_or(0.0)]),
        "stable": stable(settings, plan, outcome),
        "verdict": outcome.to_string(),
        "update": { "title": update.title, "lines": update.lines, "arrows": arrows_key },
        "ground": ground,
        "backdrop": backdrop.transpose()?,
        "paths": overlay.svg,
        "frame": (settings.view != View::Surface).then(|| frame(overlay.frames[0])),
        "loss": String::from_utf8_lossy(&loss),
        "data": data.transpose()?,
        "fit": fit.as_ref().map(Figure::overlay).transpose()?.map(|curves| curves.svg),
        "command": settings.command(&settings.views(), "descent.png"),
        "diagnosisKey": key(&(&problem.text, &plans, settings.selected, settings.stop)),
        "mapKey": key(&(map::inputs(settings), query.text("map"), query.text("lettering"))),
    }))
}

/// The curve, contours or surface, with the minima between the visible ends of the axes.
fn backdrop(
    settings: &Settings,
    query: &Query,
    [low, high]: [[f64; 2]; 2],
) -> Result<String, Error> {
    let empty: Comparison = settings.comparison([], &[])?;
    let plot = empty.plot(settings.view)?.filling();
    let minima = empty.ranges([0, 1].map(|i| Some(low[i]..high[i]))).minima();
    Ok(sized(Figure::new([plot.with(Mark::minima(minima))]), query, "paths")?.backdrop()?)
}

/// The largest stable rate of a run, with a sentence that says where it holds.
fn stable(settings: &Settings, plan: &Plan, outcome: &Outcome) -> Option<Value> {
    plan.method.stable_rate(1.0).filter(|_| !plan.searches())?;
    let steepness =
        Steepness::of(&settings.problem, plan.batch, &plan.start, &outcome.point.to_vec())?;
    let rate = plan.method.stable_rate(steepness.curvature).filter(|rate| rate.is_finite())?;
    let text = format!("Stable below {} {}", Rounded(rate, 3), steepness.place);
    Some(json!({ "rate": rate, "text": text }))
}
