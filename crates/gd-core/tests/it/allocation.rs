use crate::*;
use gd_data::Shuffled;
use gd_problems::{Linear, Rosenbrock};

#[track_caller]
fn assert_steps_allocate_nothing<O: Objective, S: Sampler>(
    descent: Descent<'_, O, AnyMethod, S>,
    start: Vec<f64>,
    case: impl Debug,
) {
    let mut run = descent.start(start).unwrap();
    // The first step may size an objective's buffers for a batch.
    run.step();
    let counted = allocation_counter::measure(|| while run.steps() < 100 && run.step() {});
    assert!(run.steps() > 5, "{case:?}");
    assert_eq!(counted.count_total, 0, "{case:?}");
}

#[test]
fn a_step_allocates_nothing() {
    let f = Rosenbrock::default();
    for (method, size) in AnyMethod::all().flat_map(|method| [(method, 2), (method, 100)]) {
        // Renewing scales and confirming a minimum do allocate, and a tolerance asks for neither.
        let descent = Descent::new(&f, method).rate(1e-4);
        let descent =
            if method.stride() == Stride::Searched { descent.tolerance(0.0) } else { descent };
        let cornered = descent.clone().l1(0.1).l2(0.1).bounds(vec![(-2.0, 0.9); size]);
        for descent in [descent.clone().average_from(3).loss_tolerance(0.0), descent, cornered] {
            assert_steps_allocate_nothing(descent, vec![-1.2; size], method);
        }
    }
}

#[test]
fn nor_does_a_step_on_shuffled_data() {
    let data = noisy_rows(50, 12);
    let line = Linear::least_squares(&data.x, &data.y).unwrap();
    for method in AnyMethod::all() {
        let sizes: &[_] = if method.stride() == Stride::Searched { &[50] } else { &[1, 8, 50] };
        for &size in sizes {
            let descent = Descent::new(&line, method).rate(0.01).l2(0.1).tolerance(0.0);
            let descent = descent.batches(Shuffled::new(size, 3));
            assert_steps_allocate_nothing(descent, vec![0.0; 13], (method, size));
        }
    }
}
