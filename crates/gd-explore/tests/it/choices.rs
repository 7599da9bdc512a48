//! Lists of settings, their combinations and their names.

use gd_explore::{Choices, names};

fn choices(methods: &str, rates: &str, momenta: &[f64]) -> Choices {
    Choices {
        methods: methods.split_whitespace().map(|name| name.parse().unwrap()).collect(),
        rates: rates.split_whitespace().map(|rate| rate.parse().unwrap()).collect(),
        momenta: momenta.to_vec(),
        starts: vec![vec![1.0]],
        ..Choices::default()
    }
}

#[test]
fn runs_are_named_by_what_differs() {
    let cases: [(_, &[&str]); 6] = [
        (choices("", "0.1", &[]), &["plain"]),
        (choices("", "0.1 0.2", &[]), &["η = 0.1", "η = 0.2"]),
        (choices("plain adam", "0.1", &[]), &["plain", "adam"]),
        (
            choices("plain momentum", "", &[0.5, 0.9]),
            &["plain", "momentum, μ = 0.5", "momentum, μ = 0.9"],
        ),
        (
            choices("plain adam", "0.1 Adam=1 adam=2", &[]),
            &["plain, η = 0.1", "adam, η = 1", "adam, η = 2"],
        ),
        (
            Choices { starts: vec![vec![-1.0, 2.0], vec![0.0, 2.0]], ..Choices::default() },
            &["from (−1, 2)", "from (0, 2)"],
        ),
    ];
    for (choices, expected) in cases {
        assert_eq!(names(&choices.plans().unwrap()), expected);
    }
}

#[test]
fn a_setting_that_would_do_nothing_is_refused() {
    let many = Vec::from_iter((0..600).map(|i| f64::from(i) / 1000.0));
    for (choices, cause) in [
        (choices("plain", "adam=1", &[]), "adam=1 applies to none"),
        (choices("plain", "plain=1 2", &[]), "--rate 2 applies to none"),
        (choices("adam", "", &[0.5]), "--momentum applies only"),
        (choices("", "0.1 0.10", &[]), "twice"),
        (Choices { batches: vec![1], ..choices("lbfgs", "", &[]) }, "--batch does not apply"),
        (choices("", "1 2", &many), "more than 1000 runs"),
    ] {
        let message = choices.plans().unwrap_err().to_string();
        assert!(message.contains(cause), "{message}");
    }
}
