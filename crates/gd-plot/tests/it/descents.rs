//! From traces to figures.

use gd_plot::{Color, Figure, Mark, Plot};

use crate::{
    BOWL,
    read::{Picture, Svg},
    run,
};

#[test]
fn the_number_of_variables_picks_the_figure() {
    let draw = |names: &[&str]| {
        let trace = run(&vec![1.0; names.len()], 0.1, 20);
        Svg::of(&Figure::descent(&BOWL, names, &[("plain", &trace)]).unwrap())
    };
    let labels = |svg: Svg| ["a", "b", "loss", "step"].map(|label| svg.has_text(label));
    assert_eq!(labels(draw(&["a"])), [true, false, true, false]);
    assert_eq!(labels(draw(&["a", "b"])), [true, true, false, false]);
    assert_eq!(labels(draw(&["a", "b", "c"])), [true; 4]);
}

#[test]
fn a_run_that_blows_up_does_not_set_the_ranges() {
    let (good, bad) = (run(&[1.0, 1.0], 0.1, 20), run(&[1.0, 1.0], 1.0, 200));
    let path = |runs: &[_]| {
        let svg = Svg::of(&Figure::descent(&BOWL, &["x", "y"], runs).unwrap());
        svg.lines(Color::BLUE).into_iter().max_by_key(Vec::len).unwrap()
    };
    assert_eq!(path(&[("good", &good), ("bad", &bad)]), path(&[("good", &good)]));
    // Alone, its first step can be seen.
    let alone = path(&[("bad", &bad)]);
    assert!((alone[1][1] - alone[0][1]).abs() > 50.0);
}

#[test]
fn losses_get_a_log_axis_only_if_they_span_decades() {
    let has_powers = |steps| {
        let trace = run(&[1.0], 0.1, steps);
        Svg::of(&Figure::new([Plot::losses(&[("plain", &trace)])])).has_text("10⁻¹⁰")
    };
    assert!(has_powers(100) && !has_powers(2));
}

#[test]
fn contours_are_darkest_at_the_minimum_and_white_where_there_is_no_value() {
    let f = |x: f64, y: f64| if x < -0.8 { f64::NAN } else { (x - 0.5).powi(2) + y * y };
    let ruler = Mark::line([[-1.0, 0.0], [1.0, 0.0]]);
    let figure = Figure::new([Plot::new("x", "y").y_range(-1.0..1.0).contours(f).with(ruler)]);
    let (ruler, picture) = (Svg::of(&figure).lines(Color::BLUE).remove(0), Picture::of(&figure));
    let red = |x: f64| {
        let column = ruler[0][0] + (x + 1.0) / 2.0 * (ruler[1][0] - ruler[0][0]);
        picture.rgba[(ruler[0][1] as usize + 4) * picture.width + column as usize][0]
    };
    assert!(red(0.5) < red(0.1) && red(0.5) < red(0.9) && red(0.1) < red(-0.6));
    assert_eq!(red(-1.0), 255);
}

#[test]
fn a_model_moves_with_its_run() {
    let trace = run(&[1.0], 0.25, 2);
    let plot = Plot::blank().y_range(0.0..1.2).with(Mark::model(&trace, |w, _| w[0]));
    let height = |frame: &Picture| frame.pixels(Color::BLUE).next().unwrap()[1];
    let heights: Vec<_> = Picture::frames(&Figure::new([plot])).iter().map(height).collect();
    // The weight goes 1, 1/2, 1/4.
    assert!(((heights[1] - heights[0]) / (heights[2] - heights[1]) - 2.0).abs() < 0.05);
}
