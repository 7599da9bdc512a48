//! Formats, limits, animations and tables.

use std::fs;

use gd_plot::{Color, Figure, Format, Mark, Plot, Scale, write_traces};

use crate::{read::Picture, run};

fn march(steps: u32) -> Figure<'static> {
    let path = Mark::steps((0..=steps).map(|i| [f64::from(i), 0.0]));
    Figure::new([Plot::blank().with(path)]).size(480, 360)
}

#[test]
fn the_extension_picks_the_format() {
    let folder = tempfile::tempdir().unwrap();
    for (name, start) in [("a.png", &b"\x89PNG"[..]), ("b.SVG", b"<svg"), ("c.Gif", b"GIF89a")] {
        march(3).save(folder.path().join(name)).unwrap();
        assert!(fs::read(folder.path().join(name)).unwrap().starts_with(start));
    }
    for name in ["plot.jpg", "png"] {
        let message = Format::of(name).unwrap_err().to_string();
        assert!(message.contains(name) && message.contains(".png, .svg or .gif"), "{message}");
    }
}

#[test]
fn a_refusal_names_the_limit_or_the_range() {
    let log = || Plot::new("x", "y").y_scale(Scale::Log);
    for (figure, expected) in [
        (march(3).size(100_000, 100), "width in pixels must be from 64 to 8192, not 100000"),
        (march(3).size(100, 0), "height in pixels must be from 64 to 8192, not 0"),
        (march(3).frames(1001), "frames must be from 2 to 1000, not 1001"),
        (Figure::new([]), "plots in a row must be from 1 to 4, not 0"),
        (Figure::new([log().y_range(0.0..1.0)]), "cannot span 0.0..1.0"),
        (Figure::new([log().x_range(1.0..f64::INFINITY)]), "cannot span 1.0..inf"),
    ] {
        let message = figure.render(Format::Gif).unwrap_err().to_string();
        assert!(message.contains(expected), "{message}");
    }
}

#[test]
fn a_failed_write_names_the_file() {
    let folder = tempfile::tempdir().unwrap();
    let error = march(3).save(folder.path().join("missing/figure.png")).unwrap_err();
    assert!(error.to_string().contains("missing"));
}

#[test]
fn an_animation_goes_step_by_step_at_first_and_ends_where_the_still_does() {
    let front = |picture: &Picture| picture.pixels(Color::BLUE).map(|at| at[0]).fold(0.0, f64::max);
    let figure = march(100).frames(20);
    let fronts: Vec<_> = Picture::frames(&figure).iter().map(front).collect();
    assert_eq!(fronts.len(), 20);
    assert!(fronts.is_sorted_by(|a, b| a < b), "{fronts:?}");
    let step = (fronts[19] - fronts[0]) / 100.0;
    assert!((fronts[5] - fronts[0] - 5.0 * step).abs() < 1.5);
    assert!((fronts[19] - front(&Picture::of(&figure))).abs() < 1.5);
}

#[test]
fn a_short_path_has_a_frame_for_each_point() {
    for steps in [0, 1, 12, 59] {
        assert_eq!(Picture::frames(&march(steps)).len(), steps as usize + 1);
    }
}

#[test]
fn traces_read_back_exactly_and_names_stay_text() {
    let folder = tempfile::tempdir().unwrap();
    let (path, trace) = (folder.path().join("runs.csv"), run(&[1.0, 1e-30], 0.0123, 3));
    write_traces(&path, &["@x", "-1"], &[("=1+1", &trace), ("a, \"b\"", &trace)]).unwrap();

    let mut table = csv::Reader::from_path(&path).unwrap();
    assert_eq!(table.headers().unwrap(), vec!["run", "step", "loss", "'@x", "-1"]);
    let rows: Vec<(String, usize, f64, f64, f64)> =
        table.deserialize().map(Result::unwrap).collect();
    assert_eq!((rows.len(), &*rows[0].0, &*rows[4].0), (8, "'=1+1", "a, \"b\""));
    for (i, &(_, step, loss, x, y)) in rows[..4].iter().enumerate() {
        let weights = trace.weights();
        assert_eq!((step, loss, x, y), (i, trace.losses()[i], weights[[i, 0]], weights[[i, 1]]));
    }

    let error = write_traces(&path, &["x"], &[("plain", &trace)]).unwrap_err();
    assert_eq!(error.to_string(), "the run `plain` has 2 weights, but 1 were named");
}
