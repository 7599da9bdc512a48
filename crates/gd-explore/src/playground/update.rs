//! One step of a run, as equations with their numbers filled in and as arrows.

use std::ops::Range;

use gd_core::{Adam, AnyMethod, Rule, Sampler, Trace};
use gd_plot::{Color, Mark, Point, short};
use serde_json::{Value, json};

use super::{Settings, css};
use crate::{Plan, choices::joined, plan::vector};

const DIGITS: i32 = 4;
const GRADIENT: Color = Color::INK;
/// Unlike the colour of any run.
const MOMENTUM: Color = Color(123, 47, 190);
/// Arrows are magnified if none would be longer than this share of the frame.
const VISIBLE: f64 = 0.1;

pub struct Update {
    pub title: String,
    /// Each equation: in symbols, with the numbers filled in, and its result.
    pub lines: Vec<[String; 3]>,
    /// The current point in the picture of the paths.
    at: Point,
    gradient: Vec<f64>,
    /// The named moves that the arrows show.
    moves: Vec<(&'static str, Color, Vec<f64>)>,
    /// Whether the moves add up to the step, so that one arrow begins where the other ends.
    add_up: bool,
}

/// What a step's equations are filled in from.
struct Step<'a> {
    settings: &'a Settings,
    plan: &'a Plan,
    trace: &'a Trace,
    index: usize,
}

impl Update {
    /// The update from this step to the next or, at the run's end, the gradient that is left.
    pub fn of(settings: &Settings, plan: &Plan, trace: &Trace, step: u64) -> Self {
        let index = step.min(trace.len() as u64 - 1) as usize;
        let step = Step { settings, plan, trace, index };
        let (w, gradient) = (step.weights(index), step.gradients(index..index + 1).remove(0));
        let (rows, mut order) = (settings.problem.rows(), settings.problem.order(plan.batch));
        let batch = order.batch(index as u64, rows);
        let on_rows = match batch.count(rows) {
            _ if plan.batch.is_none() => String::new(),
            count @ ..=3 => {
                let numbers = joined((0..count).map(|i| batch.row(i) + 1), ", ");
                format!(" on row{} {numbers}", if count == 1 { "" } else { "s" })
            }
            count => format!(" on {count} rows"),
        };
        let symbol = if w.len() == 1 { "L′" } else { "∇L" };
        let inside = joined(w.iter().map(|&value| short(value, DIGITS)), ", ");
        let loss = short(trace.losses()[index], 7);
        let mut update = Self {
            title: format!("The run ends at step {index}, where the loss is {loss}"),
            lines: vec![[
                format!("g = {symbol}(w)"),
                format!("{symbol}({inside}){on_rows}"),
                show(&gradient),
            ]],
            at: [w[0], w.get(1).copied().unwrap_or(trace.losses()[index])],
            gradient,
            moves: Vec::new(),
            add_up: plan.is_heavy_ball(),
        };
        if index + 1 < trace.len() {
            update.title = format!("From step {index}, where the loss is {loss}");
            update.lines.extend(step.equations(&update.gradient));
            update.moves = step.moves(&update.gradient, update.add_up);
        }
        update
    }

    /// The arrows and, for one variable, the tangent; and the arrows' key.
    pub fn arrows(&self, ranges: &[Range<f64>; 2]) -> (Vec<Mark<'static>>, Vec<Value>) {
        let spans = ranges.each_ref().map(|range| range.end - range.start);
        let shares = self
            .moves
            .iter()
            .flat_map(|(.., by)| by.iter().zip(spans).map(|(d, span)| d.abs() / span));
        let longest = shares.fold(0.0, f64::max);
        let mut factors = (0..16).flat_map(|power| [1.0, 2.0, 5.0].map(|m| m * 10f64.powi(power)));
        let factor = factors.find(|factor| factor * longest >= VISIBLE).unwrap_or(1.0);

        let (mut marks, mut key, mut from) = (Vec::new(), Vec::new(), self.at);
        if let [slope] = self.gradient[..] {
            marks.push(Mark::slope(self.at, slope).color(Color::GREY).dashed());
        }
        for (name, color, by) in &self.moves {
            let to = [0, 1].map(|i| from[i] + factor * by.get(i).copied().unwrap_or(0.0));
            marks.push(Mark::arrow(from, to).color(*color).weight(1.2));
            let times =
                if factor > 1.0 { format!(" × {}", short(factor, 1)) } else { String::new() };
            key.push(json!({ "text": format!("{name}{times}"), "color": css(*color) }));
            let has_moved = by.iter().any(|&part| part != 0.0);
            from = if self.add_up { to } else { from };
            // Along a single axis the arrows would lie on each other.
            from[1] += if by.len() == 1 && has_moved { VISIBLE / 4.0 * spans[1] } else { 0.0 };
        }
        (marks, key)
    }
}

impl Step<'_> {
    fn weights(&self, index: usize) -> Vec<f64> {
        self.trace.weights().row(index).to_vec()
    }

    fn rate(&self) -> f64 {
        self.plan.rate.unwrap_or(0.0)
            * self.plan.schedule(self.settings.stop).factor(self.index as u64)
    }

    /// The gradients that these steps took, each on its own batch.
    fn gradients(&self, steps: Range<usize>) -> Vec<Vec<f64>> {
        let (objective, mut order) =
            (&self.settings.problem.objective, self.settings.problem.order(self.plan.batch));
        let gradient = |index| {
            let w = self.weights(index);
            let mut gradient = vec![0.0; w.len()];
            objective.gradient(
                &w,
                order.batch(index as u64, self.settings.problem.rows()),
                &mut gradient,
            );
            gradient
        };
        steps.map(gradient).collect()
    }

    /// Each of a rule's `N` memories before and after this step, from feeding it the run's gradients.
    fn memories<const N: usize, R>(&self, rule: &R) -> [[Vec<f64>; 2]; N]
    where
        R: Rule<Memory<f64> = [f64; N]>,
    {
        let mut after = vec![[0.0; N]; self.plan.start.len()];
        let mut before = after.clone();
        for (gradient, step) in self.gradients(0..self.index + 1).into_iter().zip(0..) {
            before.copy_from_slice(&after);
            for (g, memory) in gradient.into_iter().zip(&mut after) {
                rule.at(step, 1.0)(0.0, g, memory);
            }
        }
        std::array::from_fn(|k| {
            [&before, &after].map(|all| all.iter().map(|memory| memory[k]).collect())
        })
    }

    fn equations(&self, gradient: &[f64]) -> Vec<[String; 3]> {
        let (here, next) = (self.weights(self.index), self.weights(self.index + 1));
        let (w, g, rate) = (show(&here), factor(gradient), short(self.rate(), DIGITS));
        let line =
            |symbols: &str, filled: String, result: &[f64]| [symbols.into(), filled, show(result)];
        let moved = |symbols: &str, filled: String| {
            line(&format!("w ← w − η·{symbols}"), format!("{w} − {rate}·{filled}"), &next)
        };
        let inertia = |mu: f64, [b, new]: &[Vec<f64>; 2]| {
            line("b ← μ·b + g", format!("{mu}·{} + {g}", factor(b)), new)
        };
        let mean = |(name, share, of): (&str, &str, &str),
                    kept: f64,
                    [old, new]: &[Vec<f64>; 2]| {
            let filled = format!("{kept}·{} + {}·{g}{of}", factor(old), short(1.0 - kept, DIGITS));
            line(&format!("{name} ← {share}·{name} + (1 − {share})·g{of}"), filled, new)
        };
        // The mean of the squares, or for AMSGrad their largest, divides the step.
        let adam = |Adam { beta1, beta2, .. }: Adam,
                    m: &[Vec<f64>; 2],
                    v: &[Vec<f64>; 2],
                    (name, squares): (&str, &[f64])| {
            let corrected = |values: &[f64], beta: f64| {
                factor(&Vec::from_iter(
                    values.iter().map(|value| value / (1.0 - beta.powi(self.index as i32 + 1))),
                ))
            };
            let filled = format!("{} / √{}", corrected(&m[1], beta1), corrected(squares, beta2));
            vec![
                mean(("m", "β₁", ""), beta1, m),
                mean(("v", "β₂", "²"), beta2, v),
                moved(&format!("m̂ / √{name}"), filled),
            ]
        };
        match self.plan.method {
            AnyMethod::Plain(_) => vec![moved("g", g.clone())],
            AnyMethod::Momentum(rule) => {
                let [b] = self.memories(&rule);
                vec![inertia(rule.mu, &b), moved("b", factor(&b[1]))]
            }
            AnyMethod::Nesterov(rule) => {
                let [b] = self.memories(&rule);
                vec![
                    inertia(rule.mu, &b),
                    moved("(g + μ·b)", format!("({g} + {}·{})", rule.mu, factor(&b[1]))),
                ]
            }
            AnyMethod::AdaGrad(rule) => {
                let [[s, new]] = self.memories(&rule);
                let sum = line("s ← s + g²", format!("{} + {g}²", show(&s)), &new);
                vec![sum, moved("g / √s", format!("{g} / √{}", factor(&new)))]
            }
            AnyMethod::RmsProp(rule) => {
                let [v] = self.memories(&rule);
                vec![
                    mean(("v", "α", "²"), rule.alpha, &v),
                    moved("g / √v", format!("{g} / √{}", factor(&v[1]))),
                ]
            }
            AnyMethod::Adam(rule) => {
                let [m, v] = self.memories(&rule);
                adam(rule, &m, &v, ("v̂", &v[1]))
            }
            AnyMethod::AmsGrad(rule) => {
                let [m, v, u] = self.memories(&rule);
                let mut lines = adam(rule.0, &m, &v, ("û", &u[1]));
                lines.insert(
                    2,
                    line("u ← max(u, v)", format!("max({}, {})", show(&u[0]), show(&v[1])), &u[1]),
                );
                lines
            }
            AnyMethod::AdamW(rule) => {
                let [m, v] = self.memories(&rule);
                let mut lines = adam(rule.adam, &m, &v, ("v̂", &v[1]));
                lines[2][0] += " − η·λ·w";
                lines[2][1] += &format!(" − {rate}·{}·{}", rule.decay, factor(&here));
                lines
            }
            _ => vec![line(
                "w ← w + the step found by search",
                format!("{w} + {}", factor(&self.change())),
                &next,
            )],
        }
    }

    fn change(&self) -> Vec<f64> {
        let weights = self.trace.weights();
        (&weights.row(self.index + 1) - &weights.row(self.index)).to_vec()
    }

    fn moves(&self, gradient: &[f64], add_up: bool) -> Vec<(&'static str, Color, Vec<f64>)> {
        let scaled =
            |values: &[f64], by: f64| Vec::from_iter(values.iter().map(|value| by * value));
        if !add_up {
            let norm = |values: &[f64]| values.iter().copied().fold(0.0, f64::hypot);
            let downhill = scaled(gradient, -norm(&self.change()) / norm(gradient));
            return vec![
                ("the step", MOMENTUM, self.change()),
                ("the direction of −g", GRADIENT, downhill),
            ];
        }
        let carried = match self.plan.method {
            AnyMethod::Momentum(rule) => {
                Some(scaled(&self.memories(&rule)[0][0], -self.rate() * rule.mu))
            }
            AnyMethod::Nesterov(rule) => {
                Some(scaled(&self.memories(&rule)[0][1], -self.rate() * rule.mu))
            }
            _ => None,
        };
        let carried = carried.map(|by| ("momentum −η·μ·b", MOMENTUM, by));
        carried
            .into_iter()
            .chain([("gradient −η·g", GRADIENT, scaled(gradient, -self.rate()))])
            .collect()
    }
}

fn show(values: &[f64]) -> String {
    vector(values, DIGITS)
}

/// As [`show`], with the brackets that a lone number needs after an operator.
fn factor(values: &[f64]) -> String {
    let text = show(values);
    if values.len() == 1 && text.contains(['−', '×', '⁻']) {
        format!("({text})")
    } else {
        text
    }
}
