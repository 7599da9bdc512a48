//! Choosing the ranges of a plot from its marks.

use super::{axis::Axis, geometry::distance};
use crate::{
    Mark, Plot, Point,
    mark::Kind,
    number,
    plot::{AxisSpec, Ground},
};

/// The x and y axes of a plot, as yet without ticks.
pub fn axes(plot: &Plot) -> [Axis; 2] {
    let some_run_settled = plot.marks.iter().any(|mark| mark.history.is_some() && !blew_up(mark));
    let framed: Vec<_> = plot.marks.iter().map(|mark| framed(mark, some_run_settled)).collect();
    let extent = |spec: &AxisSpec, i: usize| {
        number::extent(framed.iter().copied().flatten().map(|point| spec.scale.apply(point[i])))
    };
    let axis = |spec: &AxisSpec, extent, padding| match &spec.range {
        Some(range) => {
            let ends = (spec.scale.apply(range.start), spec.scale.apply(range.end));
            Axis::new(spec.scale, Some(ends), 0.0)
        }
        None => Axis::new(spec.scale, extent, padding),
    };
    let (x, y) = (extent(&plot.x, 0), extent(&plot.y, 1));
    if let Ground::Contours(_) | Ground::Surface(_) = plot.ground {
        // A path along one axis says nothing of the other's range, so it borrows the first's.
        let widen = |own: Option<(f64, f64)>, other: Option<(f64, f64)>| match own.zip(other) {
            Some(((low, high), (a, b))) if low == high => {
                Some((low - (b - a) / 2.0, high + (b - a) / 2.0))
            }
            _ => own,
        };
        return [axis(&plot.x, widen(x, y), 0.25), axis(&plot.y, widen(y, x), 0.25)];
    }
    let has = |kind: fn(&Kind) -> bool| plot.marks.iter().any(|mark| kind(&mark.kind));
    let padding = match (has(|k| matches!(k, Kind::Path)), has(|k| matches!(k, Kind::Note(..)))) {
        (true, _) if has(|k| matches!(k, Kind::Curve(_))) => 0.3,
        (_, true) => 0.1,
        _ => 0.03,
    };
    let x = axis(&plot.x, x, padding);
    let curves = plot.marks.iter().filter_map(|mark| curve_extent(mark, &x, &plot.y));
    let y = number::extent(curves.chain(y).flat_map(<[f64; 2]>::from));
    [x, axis(&plot.y, y, 0.06)]
}

/// The points of a mark that the frame should hold.
fn framed<'m>(mark: &'m Mark, some_run_settled: bool) -> &'m [Point] {
    let points = &mark.points[..];
    if points.len() < 2 || !blew_up(mark) {
        points
    } else if some_run_settled {
        &points[..1]
    } else if let Kind::Path = mark.kind {
        // On a curve the second coordinate is the loss, which grows faster than the steps do.
        let reach = 5.0 * distance(points[0], points[1]);
        &points[..1 + points[1..].iter().take_while(|&&p| distance(points[0], p) <= reach).count()]
    } else {
        points
    }
}

/// Whether the loss ended far from where it began, and still changing faster than at first.
fn blew_up(mark: &Mark) -> bool {
    let losses = mark.history.map_or(&[][..], |history| history.losses);
    let (&[first, second, ..], &[.., before, last]) = (losses, losses) else {
        return false;
    };
    let first_change = (second - first).abs();
    let rose = last - first > 1e3 * first.abs();
    let plunged = (last - before).abs() > 1e3 * first_change.max(first.abs());
    rose || plunged
}

/// The heights of a curve across the frame, short of its poles.
fn curve_extent(mark: &Mark, x: &Axis, y: &AxisSpec) -> Option<(f64, f64)> {
    let Kind::Curve(f) = &mark.kind else { return None };
    let index = mark.index_at(u64::MAX);
    let heights = (0..=200).map(|i| y.scale.apply(f(index, x.value(f64::from(i) / 200.0))));
    let heights = number::sorted(heights);
    let (least, most, tail) = (*heights.first()?, *heights.last()?, heights.len() / 8);
    let (low, high) = (heights[tail], heights[heights.len() - 1 - tail]);
    Some((least.max(low - (high - low)), most.min(high + (high - low) / 2.0)))
}
