//! A drawing of a walker who sees only the ground nearby.

use std::f64::consts::TAU;

use anyhow::Result;
use gd_core::{Descent, Plain, scalar};
use gd_plot::{Color, Figure, Mark, Plot, Point, Side};

use super::Files;

const FOG: Color = Color(226, 231, 237);
const RIDGE: Color = Color(209, 216, 224);
const HILL: Color = Color(186, 197, 207);
const GRASS: Color = Color(84, 160, 112);

fn ground(x: f64) -> f64 {
    3.6 - 0.13 * x + 0.8 * (0.85 * (x - 2.0)).cos()
}

fn slope(x: f64) -> f64 {
    -0.13 - 0.8 * 0.85 * (0.85 * (x - 2.0)).sin()
}

pub fn descent_in_fog(files: &Files) -> Result<()> {
    let hills = scalar(ground, slope);
    let trace = Descent::new(&hills, Plain).rate(0.55).steps(5).trace().minimize([2.45])?.trace;
    let footprints: Vec<_> = trace.weights().iter().map(|&x| [x, ground(x)]).collect();
    let [x, y] = footprints[footprints.len() - 1];
    let plot = Plot::blank().x_range(0.0..16.0).y_range(0.0..8.3).with_all([
        ridge(|_| 9.0).color(FOG),
        ridge(|x| 6.6 + 0.7 * (0.55 * x - 6.0).cos() + 0.2 * (1.9 * x).sin())
            .color(FOG.mix(RIDGE, 0.45)),
        ridge(|x| 5.2 + 0.7 * (0.5 * x - 2.2).cos() + 0.15 * (2.3 * x).sin()).color(RIDGE),
        ridge(ground).color(HILL),
    ]);
    let plot = plot.with_all(clearing([x, y + 0.3])).with_all(walker(x)).with_all([
        Mark::dots(footprints[..footprints.len() - 1].to_vec()).color(Color::RED).weight(0.8),
        Mark::note([x + 1.4, y + 1.6], Side::Right, "Only the ground nearby can be seen."),
        Mark::note([6.2, 1.4], Side::Below, "The walk will end in this hollow,"),
        Mark::note([13.3, 1.0], Side::Below, "though a deeper one lies beyond."),
    ]);
    files.save(Figure::new([plot]), &[("walker", &trace)])
}

fn ridge(height: impl Fn(f64) -> f64) -> Mark<'static> {
    let crest = (0..=320).map(|i| f64::from(i) / 20.0).map(|x| [x, height(x)]);
    Mark::polygon(crest.chain([[16.0, 0.0], [0.0, 0.0]]))
}

/// Ever smaller and clearer discs of sky and of grass.
fn clearing([x, y]: Point) -> impl Iterator<Item = Mark<'static>> {
    (0..40).map(|i| f64::from(i) / 40.0).flat_map(move |inward| {
        let (radius, clarity) = (2.2 - 1.4 * inward, inward * inward * (3.0 - 2.0 * inward));
        let angles = (0..120).map(|i| f64::from(i) / 120.0 * TAU);
        let disc = angles.map(move |angle| [x + radius * angle.cos(), y + radius * angle.sin()]);
        let sky = disc.clone().map(|[x, y]| [x, y.max(ground(x))]);
        let grass = disc.map(|[x, y]| [x, y.min(ground(x))]);
        [
            Mark::polygon(sky).color(RIDGE.mix(Color::WHITE, clarity)),
            Mark::polygon(grass).color(HILL.mix(GRASS, clarity)),
        ]
    })
}

fn walker(x: f64) -> [Mark<'static>; 5] {
    let foot = |dx: f64| [x + dx, ground(x + dx)];
    let at = |dx: f64, dy: f64| [x + dx, ground(x) + dy];
    [
        Mark::line([foot(-0.17), at(-0.04, 0.27), at(0.0, 0.48), at(0.13, 0.2), foot(0.15)])
            .weight(1.8),
        Mark::line([at(0.0, 0.48), at(0.05, 0.88)]).weight(3.0),
        Mark::line([at(-0.2, 0.55), at(0.04, 0.85), at(0.2, 0.62), at(0.38, 0.6)]).weight(1.5),
        Mark::line([at(0.37, 0.68), foot(0.52)]).weight(0.8),
        Mark::dots([at(0.08, 1.09)]).weight(1.5),
    ]
    .map(|mark| mark.color(Color::INK))
}
