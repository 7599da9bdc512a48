//! Advice has been tried, and a diagnosis agrees with itself.

use crate::diagnosis::{rate_and_steps, treat};
use crate::*;
use gd_data::Shuffled;
use gd_problems::{Quartic, Sine};
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

/// The diagnosis of a run, whose advice must end lower, or as low and sooner, just as it says.
#[track_caller]
fn tried<O: Objective, S: Sampler + Clone>(
    run: (&O, AnyMethod, S),
    settings: Settings,
    start: &[f64],
) -> Diagnosis {
    let (diagnosis, before, after) = treat(run, settings, start);
    let Some(trial) = diagnosis.trial else {
        assert_eq!(diagnosis.advice, Advice::default());
        assert!(
            before.status == Status::Converged || diagnosis.to_string().contains("Nothing helps"),
            "{diagnosis}"
        );
        return diagnosis;
    };
    let is_as_low = after.loss <= before.loss + 1e-12 * before.loss.abs().max(1.0);
    assert!(after.loss < before.loss || (is_as_low && after.steps < before.steps), "{diagnosis}");
    assert!(diagnosis.trials <= 12 && trial.original_steps == before.steps);
    if diagnosis.advice.method != Some(named("lbfgs")) {
        assert_eq!(
            (trial.status, trial.steps, trial.loss),
            (after.status, after.steps, after.loss)
        );
    }
    diagnosis
}

#[track_caller]
fn on_all_rows(
    f: &impl Objective,
    method: AnyMethod,
    rate: f64,
    steps: u64,
    start: &[f64],
) -> Diagnosis {
    tried((f, method, FullBatch), rate_and_steps(rate, steps), start)
}

#[test]
fn advice_does_not_trade_the_global_minimum_for_a_local_one() {
    for steps in [30, 60, 100] {
        on_all_rows(&Quartic, AnyMethod::Momentum(Momentum { mu: 0.7 }), 0.05, steps, &[-2.8]);
    }
}

#[test]
fn the_lectures_valley_is_ill_conditioned_and_momentum_helps() {
    for rate in [0.048, 0.049] {
        let diagnosis = on_all_rows(&valley(), named("plain"), rate, 1000, &[-2.0, -4.0]);
        let text = diagnosis.to_string();
        assert!(matches!(diagnosis.troubles[..], [Trouble::IllConditioned(_)]), "{text}");
        assert!(
            text.contains("κ = 20")
                && text.contains("Try momentum")
                && text.contains("steps, against"),
            "{text}"
        );
    }
}

#[test]
fn a_rate_that_overshoots_is_the_main_trouble_and_has_one_limit() {
    for (text, rate, start) in
        [("x^2 + 5*sin(x)", 0.35, -5.0), ("1 - exp(-x^2)", 10.0, 0.5), ("x^2 + abs(x)", 1.5, 1e-6)]
    {
        let diagnosis = on_all_rows(&formula(text), named("plain"), rate, 1000, &[start]);
        assert!(matches!(diagnosis.troubles[..], [Trouble::RateTooLarge { .. }]), "{diagnosis}");
        assert!(
            diagnosis.trial.is_some() && diagnosis.to_string().matches("stable").count() <= 1,
            "{diagnosis}"
        );
    }
}

#[test]
fn advice_holds_on_hard_problems_with_any_settings() {
    let roth = squares(["-13 + x + ((5 - y)*y - 2)*y", "-29 + x + ((y + 1)*y - 14)*y"]);
    let powell = squares(["1e4*x*y - 1", "exp(-x) + exp(-y) - 1.0001"]);
    let mut random = ChaCha8Rng::seed_from_u64(3);
    for method in AnyMethod::all().flat_map(|method| [method; 4]) {
        let mut settings =
            || (10f64.powf(random.random_range(-5.0..0.5)), random.random_range(20..1000));
        let (rate, steps) = settings();
        on_all_rows(&Sine, method, rate, steps, &[5.0]);
        for (f, start) in [(&roth, [0.5, -2.0]), (&powell, [0.0, 1.0])] {
            let (rate, steps) = settings();
            let diagnosis = on_all_rows(f, method, rate, steps, &start);
            assert!(!diagnosis.troubles.contains(&Trouble::Saddle), "{method:?}: {diagnosis}");
        }
    }
}

#[test]
fn advice_holds_on_a_network() {
    const UNITS: usize = 8;
    let mut random = ChaCha8Rng::seed_from_u64(4);
    let mut uniform = |size: f64| random.random_range(-size..size);
    let rows: Vec<_> = (0..96).map(|_| [uniform(2.0), uniform(2.0), uniform(0.2)]).collect();
    let start: Vec<_> = (0..4 * UNITS).map(|_| uniform(0.7)).collect();
    let network = batched(rows.len(), |w, batch, gradient| {
        let (mut loss, count) = (0.0, batch.count(rows.len()) as f64);
        for [a, b, noise] in batch.indices(rows.len()).map(|i| rows[i]) {
            let active = |unit: &[f64]| (unit[0] * a + unit[1] * b + unit[2]).max(0.0);
            let error = w.chunks(4).map(|unit| unit[3] * active(unit)).sum::<f64>()
                - (2.0 * a).sin() * b
                - noise;
            loss += error * error / (2.0 * count);
            for (unit, g) in
                w.chunks(4).zip(gradient.chunks_mut(4)).filter(|(unit, _)| active(unit) > 0.0)
            {
                let parts = [unit[3] * a, unit[3] * b, unit[3], active(unit)];
                g.iter_mut().zip(parts).for_each(|(g, part)| *g += error * part / count);
            }
        }
        loss
    });
    assert!(check_gradient(&network, &start).unwrap().passed);
    for (method, rate) in [("adam", 0.01), ("plain", 0.05), ("momentum", 0.05)] {
        let mut settings = rate_and_steps(rate, 0);
        settings.length = Length::Epochs(50);
        tried((&network, named(method), Shuffled::new(32, 1)), settings, &start);
    }
    assert_eq!(on_all_rows(&network, named("lbfgs"), 0.1, 100, &start).advice.method, None);
}
