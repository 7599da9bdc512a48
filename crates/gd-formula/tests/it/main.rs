//! Tests of the public interface.

use gd_core::{Objective, check_gradient};
use gd_formula::{Equation, Formula, Input};
use rand::{Rng, SeedableRng, seq::IndexedRandom};
use rand_chacha::ChaCha8Rng;
use std::f64::consts::{E, PI};

fn parse(text: &str) -> Formula {
    text.parse().unwrap_or_else(|error| panic!("{error}"))
}

fn refusal(text: &str) -> String {
    text.parse::<Formula>().expect_err(text).to_string()
}

#[test]
fn formulas_mean_what_they_do_on_paper() {
    for (text, at_three) in [
        ("-x^2", -9.0),
        ("(-x)^2", 9.0),
        ("2^3^2", 512.0),
        ("2**x**2", 512.0),
        ("2^-x", 0.125),
        ("2^-x*4", 0.5),
        ("1 - x - 1", -3.0),
        ("12/x/2", 2.0),
        ("1/2*x", 1.5),
        ("1 + 2*x^2", 19.0),
        ("x - -+x", 6.0),
        ("1e-3 + .5 + 2.E1", 20.501),
        ("2*e+x", 2.0 * E + 3.0),
        ("pi + π + PI", 3.0 * PI),
        ("ln(e) + log(e^x) + log10(100) + log2(8)", 9.0),
        ("Sin(pi/2)^2", 1.0),
        ("min(x, 1) + max(x, 1) + pow(x, 2)", 13.0),
        (" 2 × x − 6 ÷ x\n", 4.0),
    ] {
        assert!((parse(text).loss(&[3.0]) - at_three).abs() < 1e-12, "{text}");
    }
}

#[test]
fn threads_share_a_formula() {
    let formula = &parse("x^2");
    std::thread::scope(|scope| {
        let threads = [2.0, 3.0].map(|x| scope.spawn(move || formula.loss(&[x])));
        assert_eq!(threads.map(|thread| thread.join().unwrap()), [4.0, 9.0]);
    });
}

#[test]
fn a_block_of_rows_gives_what_each_row_gives_alone() {
    let formula = parse("a*exp(-x/b)^c + sin(a*b)*min(x, c) - (x - a)^2/sqrt(b) + max(a, x)^x");
    let column: [f64; 11] = std::array::from_fn(|row| 0.5 + row as f64 / 2.0);
    let (mut values, mut derivatives) = ([0.0; 11], [0.0; 22]);
    let inputs = [
        Input::Parameter(2.0),
        Input::Constant(3.0),
        Input::Parameter(0.7),
        Input::Column(&column),
    ];
    formula.on_rows(&inputs, &mut values, &mut derivatives);
    for (row, x) in column.into_iter().enumerate() {
        let mut gradient = [0.0; 4];
        let value = formula.loss_and_gradient(&[2.0, 3.0, 0.7, x], &mut gradient);
        let found = [values[row], derivatives[row], derivatives[11 + row]];
        for (found, alone) in found.into_iter().zip([value, gradient[0], gradient[2]]) {
            assert!((found / alone - 1.0).abs() < 1e-14, "{found} is not {alone}");
        }
    }
}

#[test]
fn an_equation_shows_its_mistakes_in_place() {
    for (text, column, expected) in [
        ("a*x", 0, "`=` are missing"),
        ("y = 2x", 5, "write `*`"),
        ("`a=b` + = x", 7, "is missing"),
        ("y = `x", 4, "never closed"),
    ] {
        let error = text.parse::<Equation>().unwrap_err();
        assert!(error.message().contains(expected) && error.place() == column, "{error}");
    }
}

#[test]
fn variables_come_in_natural_order() {
    let formula = parse("x10 + x2 + y + B + a + x + x2 + β₁₀ + β₉ + w_1");
    assert_eq!(formula.variables(), ["a", "B", "w_1", "x", "x2", "x10", "y", "β₉", "β₁₀"]);
}

#[test]
fn every_derivative_matches_finite_differences() {
    let unary = "sin cos tan asin acos atan sinh cosh tanh exp ln log2 log10 sqrt cbrt abs";
    let unary = unary.split(' ').map(|name| format!("{name}(x*y)"));
    let binary = ["min", "max", "pow"].map(|name| format!("{name}(x, y)"));
    for text in unary.chain(binary).chain(["x/y - x^y + (-x)^3 + (x - y)^2 + x^0".to_owned()]) {
        let check = check_gradient(&parse(&text), [0.7, 0.4]).unwrap();
        assert!(check.passed, "{text}: {check}");
    }
}

#[test]
fn derivatives_are_finite_where_a_part_is_not() {
    for (text, x) in [("x^2", 0.0), ("x^0", 0.0), ("sqrt(x^2)", 0.0), ("1/(1 + exp(-x))", -800.0)] {
        let mut gradient = [f64::NAN];
        parse(text).loss_and_gradient(&[x], &mut gradient);
        assert_eq!(gradient, [0.0], "{text}");
    }
}

#[test]
fn a_mistake_gets_a_caret_under_its_place() {
    for (text, column, expected) in [
        ("2x", 1, "write `*`"),
        ("x y", 2, "write `*`"),
        ("(x)(y)", 3, "write `*`"),
        ("2e", 1, "write `*`"),
        ("β + foo(x)", 4, "no function `foo`"),
        ("sin x", 4, "needs brackets"),
        ("sin^2(x)", 3, "needs brackets"),
        ("log(x, 2)", 5, "no further argument"),
        ("max(x)", 5, "two arguments"),
        ("1,5*x", 1, "decimals with a point"),
        ("x²", 1, "x^2"),
        ("eˣ", 1, "x^2"),
        ("f(x) = x", 5, "right-hand side"),
        ("(x + 1", 6, "`)` is missing"),
        ("x + 1)", 5, "closes no bracket"),
        ("x * / 2", 4, "is missing"),
        ("x^", 2, "is missing"),
        ("", 0, "is missing"),
        ("1.2.3", 0, "not a number"),
        ("1e999", 0, "too large"),
    ] {
        let message = refusal(text);
        assert!(message.contains(expected), "{message}");
        assert!(message.ends_with(&format!("\n  {text}\n  {}^", " ".repeat(column))), "{message}");
    }
}

#[test]
fn the_limits_are_named_and_all_below_them_works() {
    let nested = |depth| format!("{}x{}", "(".repeat(depth), ")".repeat(depth));
    for text in
        [nested(50_000), "-".repeat(50_000) + "x", "x^".repeat(50_000) + "x", "sin(".repeat(20_000)]
    {
        let message = refusal(&text);
        assert!(message.contains("limit of 256 levels") && message.len() < 300, "{message}");
    }
    assert!(refusal(&"x+".repeat(100_000)).contains("limit of 120000 characters"));
    assert_eq!(parse(&nested(256)).loss(&[2.0]), 2.0);

    let mut gradient = [0.0];
    assert_eq!(
        parse(&("x+".repeat(59_999) + "x")).loss_and_gradient(&[2.0], &mut gradient),
        120_000.0
    );
    assert_eq!(gradient, [60_000.0]);
}

#[test]
fn no_text_causes_a_panic() {
    let pieces: Vec<_> =
        "x|y|x₁|2|.5|1e|e|pi|+|-|+|-|*|**|/|^|(|)|(|)|,| |sin(|max(|sin|é|²|−|\0|𝑥"
            .split('|')
            .collect();
    let mut random = ChaCha8Rng::seed_from_u64(1);
    let mut accepted = 0;
    for _ in 0..50_000 {
        let text: String =
            (0..random.random_range(0..9)).map(|_| *pieces.choose(&mut random).unwrap()).collect();
        match text.parse::<Formula>() {
            Ok(formula) => {
                let mut gradient = vec![0.0; formula.variables().len()];
                formula.loss_and_gradient(&vec![0.5; gradient.len()], &mut gradient);
                accepted += 1;
            }
            Err(error) => assert_eq!(error.to_string().lines().count(), 3),
        }
    }
    assert!(accepted > 1000, "{accepted}");
}

/// A formula with no more brackets than it needs, how tightly it binds, and its value at x = 0.7.
fn random_formula(random: &mut ChaCha8Rng, depth: u32) -> (String, u8, f64) {
    let kind = random.random_range(0..if depth == 0 { 2 } else { 8 });
    let mut operand = |least| {
        let (text, binding, value) = random_formula(random, depth - 1);
        (if binding < least { format!("({text})") } else { text }, value)
    };
    let mut infix = |symbol, binding, [left, right]: [u8; 2], apply: fn(f64, f64) -> f64| {
        let ((left, a), (right, b)) = (operand(left), operand(right));
        (format!("{left}{symbol}{right}"), binding, apply(a, b))
    };
    match kind {
        0 => ("x".to_owned(), 4, 0.7),
        1 => ("3".to_owned(), 4, 3.0),
        2 => infix('+', 0, [0, 1], |a, b| a + b),
        3 => infix('-', 0, [0, 1], |a, b| a - b),
        4 => infix('*', 1, [1, 2], |a, b| a * b),
        5 => infix('/', 1, [1, 2], |a, b| a / b),
        6 => infix('^', 3, [4, 2], |a, b| if (a + b).is_nan() { a + b } else { a.powf(b) }),
        _ => {
            let (text, value) = operand(2);
            (format!("-{text}"), 2, -value)
        }
    }
}

#[test]
fn a_printed_formula_reads_back_with_its_value() {
    let mut random = ChaCha8Rng::seed_from_u64(2);
    for _ in 0..5000 {
        let (text, _, expected) = random_formula(&mut random, 4);
        let found = parse(&text).loss(&[0.7]);
        assert!(
            !expected.is_finite() || (found - expected).abs() <= 1e-9 * expected.abs(),
            "{text}"
        );
    }
}
