use crate::*;
use gd_data::Shuffled;
use gd_problems::{Linear, Rosenbrock, SparseMatrix};
use rand::{Rng, SeedableRng, seq::IndexedRandom};
use rand_chacha::ChaCha8Rng;
use serde::{Serialize, de::DeserializeOwned};
use serde_json::{Value, json};

/// Step 45 of `saved_run` in each version. Later releases must still read them.
const VERSION_1: &str = include_str!("../data/checkpoint-1.json");
const VERSION_2: &str = include_str!("../data/checkpoint-2.json");
/// Step 10 of L-BFGS on the same function, and a run that has stalled on e⁻ˣ.
const VERSION_1_LBFGS: &str = include_str!("../data/checkpoint-1-lbfgs.json");
const VERSION_1_ENDED: &str = include_str!("../data/checkpoint-1-ended.json");

const SCHEDULES: [Schedule; 5] = [
    Schedule::Constant,
    Schedule::Step { every: 30, factor: 0.5 },
    Schedule::Exponential { factor: 0.97 },
    Schedule::InverseTime { decay: 0.1 },
    Schedule::Cosine { length: 80, floor: 0.1 },
];

/// Breaks a run off at several steps, and sends it through JSON each time.
#[track_caller]
fn assert_resumes<F, O, S>(objective: &O, descent: Descent<'_, O, AnyMethod, S>)
where
    F: Real,
    O: Objective<F>,
    S: Sampler + Clone + Serialize + DeserializeOwned,
{
    let start = vec![F::of(-0.7); objective.dimension().unwrap_or(4)];
    let mut run = descent.clone().start(start.clone()).unwrap();
    let mut saved = String::new();
    for steps in [0, 1, 44, 19] {
        run.advance(steps);
        saved = serde_json::to_string(run.checkpoint()).unwrap();
        let loaded: Checkpoint<F, AnyMethod, S> = serde_json::from_str(&saved).expect(&saved);
        run = loaded.resume(objective).unwrap();
    }
    assert_eq!(run.finish(), descent.minimize(start).unwrap(), "{saved}");
}

/// The descent itself, and with each option that every method allows.
fn variants<O>(descent: Descent<'_, O, AnyMethod>) -> [Descent<'_, O, AnyMethod>; 7] {
    [
        descent.clone().l2(0.1),
        descent.clone().l1(0.1),
        descent.clone().bounds([(-1.0, 0.1), (-1.0, 1.0), (0.0, f64::INFINITY), (-0.5, -0.5)]),
        descent.clone().average_from(20),
        descent.clone().trace_every(7).l2(0.1),
        descent.clone().max_steps(300).loss_tolerance(1e-5),
        descent,
    ]
}

#[test]
fn every_method_resumes_bit_for_bit() {
    let f = Rosenbrock::default();
    for method in AnyMethod::all() {
        for descent in variants(Descent::new(&f, method).rate(1e-4).steps(100)) {
            assert_resumes::<f64, _, _>(&f, descent.clone());
            assert_resumes::<f32, _, _>(&f, descent);
        }
    }
}

#[test]
fn every_rule_resumes_with_every_schedule_and_sampler() {
    let mut data = noisy_rows(14, 3);
    data.x.mapv_inplace(|x| if x.abs() < 0.5 { 0.0 } else { x });
    let sparse = SparseMatrix::csr_from_dense(data.x.view(), 0.0);
    let lines = [Linear::least_squares(&data.x, &data.y), Linear::least_squares(&sparse, &data.y)];
    for line in lines.map(Result::unwrap) {
        for (method, schedule) in
            rules().flat_map(|rule| SCHEDULES.map(|schedule| (rule, schedule)))
        {
            let descent = Descent::new(&line, method).rate(0.01).schedule(schedule).steps(100);
            let gentle = descent.clone().warm_up(50).clip(0.5);
            for descent in variants(descent).into_iter().chain([gentle]) {
                for size in [1, 4] {
                    assert_resumes::<f64, _, _>(&line, descent.clone().batches(InOrder(size)));
                    assert_resumes::<f64, _, _>(
                        &line,
                        descent.clone().batches(Shuffled::new(size, 5)),
                    );
                }
                assert_resumes::<f64, _, _>(&line, descent);
            }
        }
    }
}

#[test]
fn a_finished_run_can_be_saved_and_extended() {
    let f = valley();
    for method in AnyMethod::all() {
        let descent = Descent::new(&f, method).rate(0.01);
        let mut run = descent.clone().steps(2).start([-2.0, -4.0]).unwrap();
        assert_eq!(run.advance(99), 2);
        let mut run = run.checkpoint().clone().resume(&f).unwrap();
        run.extend(3);
        assert_eq!(run.finish(), descent.steps(5).minimize([-2.0, -4.0]).unwrap());
    }
}

#[test]
fn a_search_that_ended_at_the_edge_of_the_domain_can_be_saved() {
    let f = scalar(|x: f64| if x < 0.0 { f64::NAN } else { x }, |_| 1.0);
    for method in searchers() {
        assert_resumes(&f, Descent::new(&f, method).bounds([(1.0, 2.0)]).steps(100));
        let mut run = Descent::new(&f, method).start([0.0]).unwrap();
        assert!(!run.step());
        let saved = serde_json::to_string(run.checkpoint()).unwrap();
        let loaded: Checkpoint = serde_json::from_str(&saved).unwrap();
        assert_eq!(loaded.resume(&f).unwrap().finish(), run.finish());
    }
}

fn saved_run(f: &Rosenbrock) -> Descent<'_, Rosenbrock, AnyMethod> {
    Descent::new(f, named("adam")).rate(0.05).schedule(SCHEDULES[4]).steps(100).trace_every(25)
}

fn resume(saved: &str, f: &impl Objective) -> Result<Outcome, Box<dyn std::error::Error>> {
    let mut run = serde_json::from_str::<Checkpoint>(saved)?.resume(f)?;
    run.advance(60);
    Ok(run.stop())
}

#[test]
fn every_format_version_is_read() {
    let f = Rosenbrock::default();
    let unbroken = saved_run(&f).minimize([-1.2, 1.0]).unwrap();
    for saved in [VERSION_1, VERSION_2] {
        let resumed = resume(saved, &f).unwrap();
        assert_near(&resumed, &unbroken.point.to_vec(), 1e-12, "resumed");
        assert_eq!(resumed.trace.steps(), [0, 25, 50, 75, 100]);
    }
    assert_converged(&resume(VERSION_1_LBFGS, &f).unwrap(), &[1.0; 2], 1e-9, "L-BFGS");
    let ended: Checkpoint = serde_json::from_str(VERSION_1_ENDED).unwrap();
    let ended = ended.resume(&formula("exp(-x)")).unwrap().finish();
    assert_eq!((ended.status, ended.cause), (Status::Stalled, Some(Trouble::Plateau)));
}

#[test]
fn what_is_wrong_with_a_checkpoint_is_named() {
    let f = Rosenbrock::default();
    let changed = |pointer, value| {
        let mut saved: Value = serde_json::from_str(VERSION_1).unwrap();
        *saved.pointer_mut(pointer).unwrap() = value;
        saved.to_string()
    };
    for (saved, expected) in [
        (changed("/format_version", json!(3)), "format version 3"),
        (changed("/format_version", json!(2)), "has 0 values"),
        (changed("/settings/rate", json!(-1.0)), "the rate must be"),
        (changed("/method/adam/beta1", json!(1.5)), "beta1"),
        (changed("/method", json!({"lbfgs": {}})), "cannot be combined"),
        (changed("/method", json!({"adamw": {}})), "the state saved with it"),
        (changed("/point/gradient", json!([1.0])), "has 1 values"),
        (changed("/trace/losses", json!([])), "a column of the trace"),
        (VERSION_1.replace("verdict", "verdikt"), "verdikt"),
        (VERSION_1[..VERSION_1.len() / 2].to_owned(), "EOF"),
        ("{}".to_owned(), "format_version"),
    ] {
        let message = resume(&saved, &f).unwrap_err().to_string();
        assert!(message.contains(expected), "{message}");
    }
    assert!(resume(VERSION_1, &gd_problems::Sine).unwrap_err().to_string().contains("2 values"));
}

/// Replaces or removes one part of `value`, at any depth.
fn mutate(value: &mut Value, random: &mut ChaCha8Rng) {
    let odd =
        json!([0, 1, -1, 3, 1e308, -1e308, 5e-324, u64::MAX, u64::MAX - 1, null, [], {}, "plain"]);
    let mut parts: Vec<_> = match value {
        Value::Array(items) if random.random_bool(0.1) => return drop(items.pop()),
        Value::Array(items) => items.iter_mut().collect(),
        Value::Object(fields) => fields.values_mut().collect(),
        _ => vec![],
    };
    if parts.is_empty() || random.random_bool(0.05) {
        *value = odd.as_array().unwrap().choose(random).unwrap().clone();
    } else {
        let part = random.random_range(0..parts.len());
        mutate(parts[part], random);
    }
}

#[test]
fn no_damage_to_a_checkpoint_causes_a_panic() {
    let data = noisy_rows(14, 3);
    let line = Linear::least_squares(&data.x, &data.y).unwrap();
    let mut random = ChaCha8Rng::seed_from_u64(1);
    let (mut refused, mut resumed) = (0, 0);
    for method in AnyMethod::all() {
        let size = if method.stride() == Stride::Searched { 14 } else { 1 };
        for descent in variants(Descent::new(&line, method).rate(0.01).epochs(u64::MAX)) {
            let mut run = descent.batches(Shuffled::new(size, 1)).start(line.zeros()).unwrap();
            run.advance(3);
            let sound = serde_json::to_value(run.checkpoint()).unwrap();
            for _ in 0..200 {
                let mut saved = sound.clone();
                (0..random.random_range(1..=3)).for_each(|_| mutate(&mut saved, &mut random));
                let loaded = serde_json::from_value::<Checkpoint<f64, AnyMethod, Shuffled>>(saved);
                if let Ok(Ok(mut run)) = loaded.map(|loaded| loaded.resume(&line)) {
                    assert!(run.advance(20) <= 20);
                    run.stop().to_string();
                    resumed += 1;
                } else {
                    refused += 1;
                }
            }
        }
    }
    assert!(refused > 1000 && resumed > 1000, "{refused} refused and {resumed} resumed");
}
