//! Default frames tell the truth, and runs that are compared can all be seen.

use gd_core::Trace;
use gd_plot::{Color, Comparison, Figure, Frame, Mark, Plot, View};

use crate::{
    BOWL, Function,
    read::{Picture, Svg},
    run, run_on,
};

static ROUND: Function = Function(|w| w[0] * w[0] + w[1] * w[1]);
static QUARTIC: Function = Function(|w| (((0.3 * w[0] - 0.1) * w[0] - 2.0) * w[0] - 0.8) * w[0]);

fn frame(f: &Function, start: &[f64], rate: f64) -> Frame {
    let trace = run_on(f, start, rate, 200);
    let figure = Figure::descent(f, &["x", "y"][..start.len()], &[("run", &trace)]).unwrap();
    figure.overlay().unwrap().frames[0]
}

/// The pixels to a unit of x, over those to a unit of y, in a figure of the default size.
fn stretch(Frame { corners: [a, b], values: [low, high] }: Frame) -> f64 {
    let across = 1280.0 * (b[0] - a[0]) / (high[0] - low[0]);
    across / (720.0 * (a[1] - b[1]) / (high[1] - low[1]))
}

fn holds(Frame { values: [low, high], .. }: Frame, point: [f64; 2]) -> bool {
    (0..2).all(|i| low[i] < point[i] && point[i] < high[i])
}

#[test]
fn a_round_bowl_is_round_from_any_start_and_in_given_ranges() {
    for start in [[-2.0, -4.0], [5.0, 0.01], [0.0, 3.0], [1e-6, 1e-9], [0.0, 0.0]] {
        assert!((stretch(frame(&ROUND, &start, 0.1)) - 1.0).abs() < 0.01, "{start:?}");
    }
    let trace = run_on(&ROUND, &[1.0, 1.0], 0.1, 5);
    let comparison = Comparison::new(&ROUND, &["x", "y"], &[("run", &trace)]).unwrap();
    let figure = comparison.ranges([Some(-2.0..2.0), Some(-1.0..3.0)]).figure(&[View::Contours]);
    let given = figure.unwrap().overlay().unwrap().frames[0];
    assert!((stretch(given) - 1.0).abs() < 0.01);
    assert_eq!(given.values, [[-2.0, -1.0], [2.0, 3.0]]);
}

#[test]
fn variables_of_different_units_get_scales_of_their_own() {
    let f = |x: f64, y: f64| (x / 1e6).powi(2) + y * y;
    let plot = Plot::new("x", "y").contours(f).with(Mark::steps([[1e6, 1.0], [0.0, 0.0]]));
    let [low, high] = Figure::new([plot]).overlay().unwrap().frames[0].values;
    assert!(high[1] - low[1] < 3.0);
}

#[test]
fn minima_that_the_run_missed_are_in_view() {
    for start in [-2.8, -2.0, -1.0] {
        assert!(holds(frame(&QUARTIC, &[start], 0.05), [2.042137, -5.608514]), "{start}");
    }
    let himmelblau =
        Function(|w| (w[0] * w[0] + w[1] - 11.0).powi(2) + (w[0] + w[1] * w[1] - 7.0).powi(2));
    let found = frame(&himmelblau, &[1.0, 1.0], 0.01);
    let minima = [[3.0, 2.0], [-2.805, 3.131], [-3.779, -3.283], [3.584, -1.848]];
    assert!(minima.into_iter().all(|minimum| holds(found, minimum)), "{found:?}");
}

#[test]
fn a_saddle_is_seen_from_all_sides() {
    let found = frame(&Function(|w| w[0] * w[0] - w[1] * w[1]), &[1.0, 0.0], 0.1);
    assert!([[-0.5, 0.0], [0.0, 0.5], [0.0, -0.5]].into_iter().all(|side| holds(found, side)));
}

#[test]
fn runs_on_the_very_same_way_all_show() {
    let traces = [0.05, 0.06, 0.07].map(|rate| run_on(&ROUND, &[-2.0, -4.0], rate, 1000));
    let runs = traces.each_ref().map(|trace| ("", trace));
    let figure = Figure::descent(&ROUND, &["x", "y"], &runs).unwrap();
    let last_frame = Picture::frames(&figure.frames(8)).pop().unwrap();
    for picture in [Picture::of(&Figure::descent(&ROUND, &["x", "y"], &runs).unwrap()), last_frame]
    {
        // The path is some 400 pixels long.
        assert!(Color::CYCLE[..3].iter().all(|&color| picture.pixels(color).count() > 400));
    }
}

#[test]
fn runs_on_a_curve_get_a_panel_each_on_the_same_axes() {
    let traces = [0.1, 0.9, 1.2].map(|rate| run(&[3.0], rate, 100));
    let runs = traces.each_ref().map(|trace| ("run", trace));
    let figure = Comparison::new(&BOWL, &["x"], &runs).unwrap().figure(&[View::Curve, View::Loss]);
    let frames = figure.unwrap().overlay().unwrap().frames;
    assert_eq!(frames.len(), 4);
    assert!(frames[0].values == frames[1].values && frames[1].values == frames[2].values);
}

#[test]
fn an_animation_tells_the_sides_of_a_minimum_apart() {
    // Mirrored runs have the same steps, losses and sizes of the gradient, so only a sign differs.
    let header = |start: f64| {
        let trace = run(&[start], 0.1, 2);
        let figure = Figure::descent(&BOWL, &["x"], &[("run", &trace)]).unwrap();
        let first = Picture::frames(&figure).remove(0);
        first.rgba[..45 * first.width].to_vec()
    };
    assert!(header(1.0) == header(1.0) && header(1.0) != header(-1.0));
}

#[test]
fn a_view_that_does_not_suit_is_refused_by_name() {
    let trace: Trace = run(&[1.0], 0.1, 2);
    let comparison = Comparison::new(&BOWL, &["x"], &[("run", &trace)]).unwrap();
    let refusal = |views: &[View]| comparison.figure(views).err().unwrap().to_string();
    assert!(refusal(&[View::Surface]).contains("`surface` is for a problem with two variables"));
    assert!(refusal(&[View::Fit]).contains("data") && refusal(&[]).contains("views"));
    assert!("graph".parse::<View>().unwrap_err().to_string().contains("curve, contours"));
}

#[test]
fn backdrop_and_overlay_together_are_the_figure() {
    let trace = run(&[1.0, 1.0], 0.1, 20);
    let figure = Figure::descent(&BOWL, &["x", "y"], &[("", &trace)]).unwrap().at_step(3);
    let [backdrop, overlay] =
        [figure.backdrop().unwrap(), figure.overlay().unwrap().svg].map(|source| Svg { source });
    assert!(backdrop.has_text("x") && backdrop.lines(Color::BLUE).is_empty());
    assert_eq!(overlay.lines(Color::BLUE), Svg::of(&figure).lines(Color::BLUE));
    assert_eq!(overlay.lines(Color::BLUE)[0].len(), 4);
}
