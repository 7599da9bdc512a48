//! The one function behind the page.

use gd_explore::{Settings, answer};
use serde_json::Value;

fn ask(request: &str) -> Value {
    serde_json::from_slice(&answer(request)).unwrap()
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_else(|| panic!("{value} is no text"))
}

#[test]
fn every_problem_draws_and_its_completed_address_changes_nothing() {
    for problem in ask("ask=menu")["problems"].as_array().unwrap() {
        let scene = ask(&format!("problem={}", text(&problem["name"])));
        assert!(text(&scene["backdrop"]).starts_with("<svg"));
        assert_eq!(ask(text(&scene["address"])), scene);
    }
}

#[test]
fn the_backdrop_comes_again_only_if_it_has_changed() {
    let ground = format!("problem=valley&ground={}", text(&ask("problem=valley")["ground"]));
    assert!(ask(&format!("{ground}&rate=0.01&start=1,1"))["backdrop"].is_null());
    for change in ["kappa=3", "zoom=2", "paths=500x500", "view=surface"] {
        assert!(ask(&format!("{ground}&{change}"))["backdrop"].is_string(), "{change}");
    }
}

#[test]
fn each_rule_fills_in_its_own_equations() {
    // The second step on x² from 1 at η = 0.1, by hand. The first is by −0.1, or −0.2 or more with g.
    for (method, results) in [
        ("plain", &["1.6", "0.64"][..]),
        ("momentum", &["1.6", "2.6", "0.54"]),
        ("nesterov", &["1.4", "2.4", "0.44"]),
        ("adagrad", &["1.8", "7.24", "0.8331"]),
        ("adam", &["1.8", "0.36", "0.007236", "0.8004"]),
    ] {
        let scene =
            ask(&format!("formula=x^2&start=1&rate=0.1&momentum=0.5&step=1&method={method}"));
        let lines = scene["update"]["lines"].as_array().unwrap();
        assert_eq!(Vec::from_iter(lines.iter().map(|line| text(&line[2]))), results, "{method}");
    }
}

#[test]
fn the_map_diverges_just_where_theory_says() {
    // The heavy ball on a quadratic is stable for η < 2·(1 + μ)/λ, and here λ = 40.
    let map = ask("problem=valley&ask=map");
    let numbers = |name: &str| map[name].as_array().unwrap().iter().map(|n| n.as_f64().unwrap());
    let settings = numbers("momenta").flat_map(|mu| numbers("rates").map(move |rate| (rate, mu)));
    let mut arrivals = 0;
    for ((rate, mu), cell) in settings.zip(map["cells"].as_array().unwrap()) {
        let share = rate / (0.05 * (1.0 + mu));
        assert!(
            (share - 1.0).abs() < 0.02 || (text(cell) == "diverges") == (share > 1.0),
            "{rate} {mu}"
        );
        arrivals += usize::from(text(cell).ends_with("to (0, 0)"));
    }
    assert!(arrivals > 300);
}

#[test]
fn advice_changes_the_selected_run_alone() {
    let diagnosis = ask("problem=valley&method=plain;momentum&rate=0.06&steps=1000&ask=diagnosis");
    let (before, after) =
        (ask("problem=valley&rate=0.06&steps=1000"), ask(text(&diagnosis["advised"])));
    assert_eq!(
        [&before, &after].map(|scene| text(&scene["runs"][0]["status"])),
        ["diverged", "converged"]
    );
    assert_eq!(before["runs"][1]["steps"], after["runs"][1]["steps"]);
}

#[test]
fn runs_that_are_no_combinations_get_a_command_each() {
    let command = |runs| {
        format!("problem=sine&{runs}")
            .parse::<Settings>()
            .unwrap()
            .command(&[gd_plot::View::Loss], "a.png")
    };
    assert!(command("rate=0.1;0.2").contains("--rate 0.1,0.2 "));
    assert!(command("method=plain;lbfgs").contains("--method plain,lbfgs --rate plain=0.1 "));
    assert_eq!(command("rate=0.1;0.2&start=1;2").lines().count(), 2);
}

#[test]
fn a_bad_setting_is_named() {
    for (request, setting) in [
        ("formula=x%2By%2Bz", "formula"),
        ("formula=2", "formula"),
        ("formula=", "formula"),
        ("formula=ln(x)&start=-1", "start"),
        ("start=1", "start"),
        ("rate=-1", "rate"),
        ("rate=nan", "rate"),
        ("momentum=1", "momentum"),
        ("kappa=0", "kappa"),
        ("kappa=", "kappa"),
        ("steps=1e9", "steps"),
        ("tolerance=-1", "tolerance"),
        ("decay=2", "decay"),
        ("problem=ten-points&batch=0", "batch"),
        ("method=newton", "method"),
        ("rate=1;2;3", "method"),
        ("x=3,1", "x"),
        ("problem=none", "problem"),
    ] {
        assert_eq!(ask(request)["setting"], setting, "{request}");
    }
}

#[test]
fn awkward_formulas_and_extreme_settings_are_drawn() {
    let formulas = [
        "x",
        "0*x",
        "1/x",
        "-exp(x)",
        "abs(x)",
        "tan(1e9*x)",
        "sqrt(x)*ln(y)",
        "x^y",
        "1e300*x*y",
        "1e-300*x^2",
    ];
    let settings = [
        "",
        "rate=1e300",
        "rate=1e-300&steps=0&step=5",
        "method=adam;lbfgs&run=1&zoom=0.5&paths=0x99999",
    ];
    for (formula, settings) in
        formulas.iter().flat_map(|formula| settings.map(|rest| (formula, rest)))
    {
        let request = format!("formula={formula}&steps=30&{settings}");
        let scene = ask(&request);
        assert!(scene["paths"].is_string(), "{request}: {}", scene["error"]);
        assert!(
            ask(&format!("{}&ask=diagnosis", text(&scene["address"])))["lines"].is_array(),
            "{request}"
        );
    }
    for formula in formulas {
        assert!(ask(&format!("formula={formula}&ask=map"))["svg"].is_string(), "{formula}");
    }
}
