//! Input on which other plotting libraries hang, mislead or draw rubbish.

use gd_plot::{Color, Figure, Format, Mark, Plot, Point, Scale};

use crate::read::{Picture, Svg};

fn loss_curve(losses: &[f64], scale: Scale) -> Figure<'static> {
    let points = losses.iter().enumerate().map(|(step, &loss)| [step as f64, loss]);
    Figure::new([Plot::new("step", "loss").y_scale(scale).with(Mark::line(points))])
}

fn unit_square(mark: Mark) -> Figure {
    Figure::new([Plot::new("x", "y").x_range(0.0..1.0).y_range(0.0..1.0).with(mark)])
}

#[test]
fn no_points_give_empty_axes() {
    for scale in [Scale::Linear, Scale::Log] {
        let svg = Svg::of(&loss_curve(&[], scale));
        assert!(svg.has_text("loss") && svg.lines(Color::BLUE).is_empty());
    }
}

#[test]
fn one_point_is_a_dot() {
    for scale in [Scale::Linear, Scale::Log] {
        assert!(Picture::of(&loss_curve(&[3.0], scale)).pixels(Color::BLUE).count() > 20);
    }
}

#[test]
fn a_constant_loss_is_a_level_line_at_its_label() {
    for (loss, label) in [(0.0, "0.0"), (5.0, "5.0"), (1e300, "10³⁰⁰")] {
        let svg = Svg::of(&loss_curve(&[loss; 10], Scale::Linear));
        let line = &svg.lines(Color::BLUE)[0];
        assert!(line.iter().all(|point| (point[1] - svg.y_tick(label)).abs() < 3.0), "{loss}");
    }
}

#[test]
fn a_loss_that_is_not_finite_leaves_a_gap_and_says_so() {
    for bad in [f64::INFINITY, f64::NAN] {
        let svg = Svg::of(&loss_curve(&[1.0, 1.5, 3.0, bad, 3.0, 1.5, 1.0], Scale::Linear));
        assert_eq!(svg.lines(Color::BLUE).iter().filter(|line| line.len() == 3).count(), 2);
        assert!(svg.has_text("not finite"));
    }
}

#[test]
fn a_path_that_leaves_the_frame_keeps_its_slope() {
    let drawn = |end: Point| {
        let svg = Svg::of(&unit_square(Mark::steps([[0.2, 0.2], end])));
        svg.lines(Color::BLUE).remove(0)
    };
    let to_the_edge = drawn([1.0, 0.6]);
    for far in [10.0, 1e9, 1e200] {
        assert_eq!(drawn([0.2 + far, 0.2 + far / 2.0]), to_the_edge);
    }
}

#[test]
fn zero_on_a_log_axis_is_marked_and_not_given_a_height() {
    let svg = Svg::of(&loss_curve(&[1.0, 1e-3, 0.0], Scale::Log));
    let [line] = &svg.lines(Color::BLUE)[..] else { panic!("one line was expected") };
    assert_eq!(line.len(), 2);
    assert!((line[0][1] - svg.y_tick("1")).abs() < 3.0);
    assert!((line[1][1] - svg.y_tick("0.001")).abs() < 3.0);
    assert!(svg.has_text("0 or less, below any log scale"));
}

#[test]
fn a_narrow_log_axis_has_labels_at_logarithmic_distances() {
    let svg = Svg::of(&loss_curve(&[800.0, 200.0], Scale::Log));
    let [low, middle, high] = ["200", "400", "800"].map(|label| svg.y_tick(label));
    assert!(low - middle > 100.0 && ((low - middle) - (middle - high)).abs() < 1.0);
}

#[test]
fn the_widest_log_axis_has_labels() {
    let svg = Svg::of(&loss_curve(&[1e-300, 1e300], Scale::Log));
    assert!(svg.has_text("10⁻²⁰⁰") && svg.has_text("10²⁰⁰"));
}

#[test]
fn a_thick_zig_zag_has_no_spikes() {
    let zig_zag = (0..20).map(|i| [0.3 + 0.4 * f64::from(i % 2), 0.5 + 0.002 * f64::from(i)]);
    let figure = unit_square(Mark::line(zig_zag).weight(4.0));
    let svg = Svg::of(&figure);
    assert!(svg.source.contains(r#"stroke-linejoin="round""#));
    // No ink lies farther out than half the line's width of 12 pixels.
    let corners = &svg.lines(Color::BLUE)[0];
    let (left, right) = (corners[0][0] - 6.5, corners[1][0] + 6.5);
    let xs: Vec<_> = Picture::of(&figure).pixels(Color::BLUE).map(|at| at[0]).collect();
    assert!(!xs.is_empty() && xs.iter().all(|x| (left..right).contains(x)));
}

#[test]
fn a_million_points_make_a_small_file() {
    let noisy =
        || (0..1_000_000).map(f64::from).map(|i| [(0.37 * i).sin() + i / 1e5, (i * i).sin()]);
    for mark in [Mark::line(noisy()), Mark::steps(noisy()), Mark::dots(noisy())] {
        let figure = Figure::new([Plot::new("x", "y").with(mark)]);
        for format in [Format::Svg, Format::Png] {
            let size = figure.render(format).unwrap().len();
            assert!(size < 1_000_000, "{format:?} has {size} bytes");
        }
    }
}

#[test]
fn thinning_keeps_a_single_spike() {
    let mut losses: Vec<_> = (0..1_000_000).map(|i| f64::from(i % 2)).collect();
    losses[654_321] = 10.0;
    let svg = Svg::of(&loss_curve(&losses, Scale::Linear));
    assert!(svg.lines(Color::BLUE)[0].iter().any(|at| (at[1] - svg.y_tick("10")).abs() < 3.0));
}

#[test]
fn markup_in_text_is_shown_as_typed() {
    let text = r#"a < b & "c" 'd' </text>"#;
    let plot = Plot::new(text, text).title(text).with(Mark::line([]).name(text));
    let svg = Svg::of(&Figure::new([plot]).title(text));
    assert_eq!(svg.texts().iter().filter(|(shown, _)| shown == text).count(), 5);
}

#[test]
fn greek_letters_and_subscripts_have_glyphs_of_their_own() {
    let draw = |c: char| {
        let figure = Figure::new([Plot::blank()]).title(c).size(480, 360);
        figure.render(Format::Png).unwrap()
    };
    // The last two are nothing, and a character that the font lacks.
    let pictures: Vec<_> = "ημβκσ₀₁ᵀ⁻ \u{10fffd}".chars().map(draw).collect();
    for (i, picture) in pictures.iter().enumerate() {
        assert!(!pictures[..i].contains(picture), "character {i}");
    }
}
