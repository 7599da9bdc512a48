//! Choosing the ranges of a plot from its marks.

use super::{axis::Axis, geometry::distance};
use crate::{
    Mark, Plot, Point, Scale,
    mark::Kind,
    number,
    plot::{AxisSpec, Ground},
};

/// Ranges that were set get equal scales if the longer is at most this many times the shorter.
const ALIKE: f64 = 4.0;
/// Two variables have different units if the loss changes this many times more along one of them.
/// A valley with a smaller ratio is drawn as narrow as it is.
const UNLIKE: f64 = 1e4;
/// The share of the paths' extent that is shown on each side of them.
const SURROUNDINGS: f64 = 0.25;

/// The x and y axes of a plot, as yet without ticks.
pub fn axes(plot: &Plot) -> [Axis; 2] {
    let own = if plot.held.is_empty() { held(&plot.marks) } else { Vec::new() };
    let extent = |spec: &AxisSpec, i: usize| {
        number::extent(plot.held.iter().chain(&own).map(|point| spec.scale.apply(point[i])))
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
        return [
            axis(&plot.x, widen(x, y), SURROUNDINGS),
            axis(&plot.y, widen(y, x), SURROUNDINGS),
        ];
    }
    let has = |kind: fn(&Kind) -> bool| plot.marks.iter().any(|mark| kind(&mark.kind));
    let padding = match (has(|k| matches!(k, Kind::Path)), has(|k| matches!(k, Kind::Note(..)))) {
        (true, _) if has(|k| matches!(k, Kind::Curve(_))) => SURROUNDINGS,
        (_, true) => 0.1,
        _ => 0.03,
    };
    let (inner, x) = (axis(&plot.x, x, 0.0), axis(&plot.x, x, padding));
    // What is held in place of the marks is all that a fitted curve may claim.
    let curves = plot.marks.iter().filter(|mark| plot.held.is_empty() || mark.history.is_none());
    let with_curves = |across: &Axis| {
        let heights = curves.clone().filter_map(|mark| curve_extent(mark, across, &plot.y));
        number::extent(heights.chain(y).flat_map(<[f64; 2]>::from))
    };
    // Steep walls in the margins must not flatten the ground between them.
    let y = with_curves(&x).map(|(low, high)| match with_curves(&inner) {
        Some((a, b)) if a < b => (low.max(a - (b - a) / 2.0), high.min(b + (b - a) / 2.0)),
        _ => (low, high),
    });
    [x, axis(&plot.y, y, 0.06)]
}

/// Whether a unit is to be equally long on both axes, so that a round bowl looks round.
pub fn has_equal_scales(plot: &Plot, [x, y]: &[Axis; 2]) -> bool {
    let (Ground::Contours(f) | Ground::Surface(f)) = &plot.ground else { return plot.equal_scales };
    let linear = [&plot.x, &plot.y].iter().all(|spec| spec.scale == Scale::Linear);
    let side = x.span().max(y.span());
    let is_open = if x.span() < y.span() { &plot.x } else { &plot.y }.range.is_none();
    // How much the loss changes along the middle of each side of a square frame.
    let change = |along: &dyn Fn(f64) -> f64| {
        let heights = (-8..=8).map(|i| along(f64::from(i) / 16.0 * side));
        number::extent(heights).map_or(0.0, |(low, high)| high - low)
    };
    let has_one_unit = || {
        let (a, b) = (x.value(0.5), y.value(0.5));
        let (across, up) = (change(&|dx| f(a + dx, b)), change(&|dy| f(a, b + dy)));
        across.max(up) <= UNLIKE * across.min(up)
    };
    let are_alike = side <= ALIKE * x.span().min(y.span());
    plot.equal_scales || (linear && (are_alike || (is_open && has_one_unit())))
}

/// The extremes that a frame should hold: the least x and y, the least that a log scale can show, and
/// the greatest.
pub fn held(marks: &[Mark]) -> Vec<Point> {
    let some_run_settled = marks.iter().any(|mark| mark.history.is_some() && !blew_up(mark));
    let (mut least, mut least_positive, mut most) = ([f64::NAN; 2], [f64::NAN; 2], [f64::NAN; 2]);
    for point in marks.iter().flat_map(|mark| framed(mark, some_run_settled)) {
        for (i, &value) in point.iter().enumerate().filter(|(_, value)| value.is_finite()) {
            (least[i], most[i]) = (least[i].min(value), most[i].max(value));
            least_positive[i] = least_positive[i].min(if value > 0.0 { value } else { f64::NAN });
        }
    }
    vec![least, least_positive, most]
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
