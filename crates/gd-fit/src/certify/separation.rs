//! Proof that there is no optimum: a direction in which no row's lead falls and some rise.

use super::dependence::Dependence;
use crate::precondition::Geometry;
use crate::rows::{Hessian, Layout, Rows};
use crate::task::{Point, Task};
use crate::vectors::{largest, scaled};
use std::ops::{Range, RangeInclusive};

/// Leads above some depth are set aside as the ones that may grow for ever. Below this range a row still
/// matters to the loss, and above it a row is too near to rounding to prove anything.
const DEPTHS: RangeInclusive<f64> = 1.0..=15.0;
/// How often rows that a direction moves backwards are taken back in.
const ATTEMPTS: usize = 8;
/// In a direction whose largest standard weight is 1, less than this is the noise of its computation.
const NOISE: f64 = 1e-13;
/// A row that falls back by less than this, and by a small share of the highest lead, is a tie.
const TIE: f64 = 1e-10;
const TIE_SHARE: f64 = 1e-6;

/// What separates. The index past the last column stands for the first factor's dropped level, and so on.
pub(crate) struct Separation {
    pub columns: Vec<usize>,
    /// Whether they are needed together, or each is enough.
    pub together: bool,
    /// Whether the weights put every row on its own side.
    pub wholly: bool,
}

impl Separation {
    /// Tries the weights themselves and single columns. Given a layout, and the Newton step unless nothing
    /// is left to gain, it also looks for a combination of columns that separates in part.
    pub fn find(
        task: &Task<'_>,
        point: &Point,
        (layout, step): (Option<&Layout>, Option<&[f64]>),
        factors: &[Range<usize>],
    ) -> Option<Self> {
        let (rows, leads) = (&task.rows, task.rows.leads(&point.weights));
        // The rows that are set aside hold all the loss that is left to gain.
        let left = step.map_or(0.0, |step| task.predicted_fall(point, step)) * rows.count() as f64;
        let depth = (-(10.0 * left).ln()).clamp(*DEPTHS.start(), *DEPTHS.end());
        let wholly = *leads.start() > 0.0;
        if layout.is_some() && *leads.end() <= depth && !wholly {
            return None;
        }
        let columns = single_columns(rows, factors);
        if !columns.is_empty() {
            return Some(Self { columns, together: false, wholly });
        }
        let mut direction = match wholly {
            true => point.weights.clone(),
            false => in_part(task, &point.weights, step, layout?, depth)?,
        };
        // Columns that merely depend on each other are not to blame.
        if let Some(layout) = layout.filter(|_| wholly && rows.width() < rows.count()) {
            Dependence::of_columns(task, layout).remove_from(&mut direction);
        }
        Some(Self { columns: involved(rows, direction, factors), together: true, wholly })
    }
}

/// Whether leads in this range, under a direction whose largest weight is `size`, show a separation.
fn separates((lowest, highest): (f64, f64), size: f64) -> bool {
    highest > NOISE * size && -lowest <= (TIE * size).min(TIE_SHARE * highest)
}

/// Along a separation the weights have grown, the Newton step goes on, and the rows that it moves have
/// sunk. So the direction is the part of either that moves none of the other rows. A far outlier has sunk
/// as well, but leaves no such part.
fn in_part(
    task: &Task<'_>,
    weights: &[f64],
    step: Option<&[f64]>,
    layout: &Layout,
    depth: f64,
) -> Option<Vec<f64>> {
    let (mut aside, mut dependence) = (scaled(depth.recip(), weights), None);
    for _ in 0..ATTEMPTS {
        let others = Geometry::measure(
            task,
            Hessian::even(task.rows.clone(), &aside),
            layout.clone(),
            weights,
        );
        let nullity = Some(others.nullity()).filter(|&nullity| nullity != Some(0))?;
        let dependence = dependence.get_or_insert_with(|| Dependence::of_columns(task, layout));
        let independent_outputs = (task.rows.outputs() - 1).max(1);
        if nullity.is_some()
            && nullity == dependence.nullity().map(|each| each * independent_outputs)
        {
            return None;
        }
        let mut best = None;
        for seed in step.into_iter().chain([weights]) {
            // The errors of a part that is small beside its seed are not small beside itself, so it is done twice.
            let mut direction = seed.to_vec();
            for _ in 0..2 {
                direction = others.flat_part(task, direction, 0.0);
                dependence.remove_from(&mut direction);
                task.rows.centre_classes(&mut direction, task.rows.width());
            }
            let size = largest(&direction);
            direction.iter_mut().filter(|x| x.abs() < NOISE * size).for_each(|x| *x = 0.0);
            let (lowest, highest) = task.rows.leads(&direction).into_inner();
            if separates((lowest, highest), size) {
                return Some(direction);
            } else if separates(task.rows.leads(&scaled(-1.0, &direction)).into_inner(), size) {
                return Some(scaled(-1.0, &direction));
            } else if size > NOISE * largest(seed) && highest > NOISE * size {
                best.get_or_insert(scaled((TIE_SHARE * highest).recip(), &direction));
            }
        }
        aside.extend(best?);
    }
    None
}

/// The columns and dropped levels that set one class apart from all others on their own, ties at the
/// border allowed. A level that some class lacks is one.
pub(crate) fn single_columns(rows: &Rows<'_>, factors: &[Range<usize>]) -> Vec<usize> {
    let (first, columns) = (rows.intercept(), rows.source.shape.columns);
    let ranges = rows.ranges_by_class(&factors[..first * factors.len()]);
    let separates = |&j: &usize| {
        // With no intercept the border lies at 0. So it does for a level, or the others would be to blame.
        let at_zero =
            first == 0 || j >= columns || factors.iter().any(|levels| levels.contains(&j));
        let border = if at_zero { (0.0, 0.0) } else { (f64::INFINITY, f64::NEG_INFINITY) };
        let hull = |(low, high): (f64, f64), range: &RangeInclusive<f64>| {
            (low.min(*range.start()), high.max(*range.end()))
        };
        let (low, high) = ranges[j].iter().fold(border, hull);
        low < high
            && (0..ranges[j].len()).any(|class| {
                let own = hull(border, &ranges[j][class]);
                let others =
                    ranges[j][..class].iter().chain(&ranges[j][class + 1..]).fold(border, hull);
                own.1 <= others.0 || others.1 <= own.0
            })
    };
    (0..ranges.len())
        .filter(|&j| rows.columns.offset_place != Some(first + j))
        .filter(separates)
        .collect()
}

/// The columns and dropped levels that a separating `direction` cannot do without.
fn involved(rows: &Rows<'_>, direction: Vec<f64>, factors: &[Range<usize>]) -> Vec<usize> {
    let size =
        |place: usize| rows.coordinates(place).fold(0.0, |size, i| direction[i].abs().max(size));
    let mut places =
        Vec::from_iter((rows.intercept()..rows.width()).filter(|&place| size(place) > 0.0));
    places.sort_by(|&a, &b| size(a).total_cmp(&size(b)));
    let without = |count: usize| {
        let mut direction = direction.clone();
        places[..count]
            .iter()
            .flat_map(|&place| rows.coordinates(place))
            .for_each(|i| direction[i] = 0.0);
        direction
    };
    let still_separates =
        |direction: &[f64]| separates(rows.leads(direction).into_inner(), largest(direction));
    let (mut spare, mut needed) = (0, places.len());
    while spare + 1 < needed {
        let middle = spare.midpoint(needed);
        *(if still_separates(&without(middle)) { &mut spare } else { &mut needed }) = middle;
    }

    // The dropped level moves alone if the intercept moves, and all other levels make up for it.
    let (raw, columns) = (rows.columns.to_raw(&without(spare)), rows.source.shape.columns);
    let mut named = vec![false; columns + factors.len()];
    for output in raw.chunks(rows.width()) {
        let mut moves = [&output[rows.intercept()..], &vec![0.0; factors.len()]].concat();
        for (factor, levels) in factors.iter().enumerate().filter(|_| rows.intercept() == 1) {
            let levels = || levels.clone().chain([columns + factor]);
            let mut sorted = Vec::from_iter(levels().map(|j| moves[j]));
            sorted.sort_by(f64::total_cmp);
            let usual = sorted[sorted.len() / 2];
            let is_usual = |x: f64| (x - usual).abs() <= TIE_SHARE * usual.abs();
            if 2 * sorted.iter().filter(|&&x| is_usual(x)).count() > sorted.len() {
                levels().for_each(|j| moves[j] = f64::from(!is_usual(moves[j])));
            }
        }
        named.iter_mut().zip(moves).for_each(|(named, moved)| *named |= moved != 0.0);
    }
    (0..named.len()).filter(|&j| named[j]).collect()
}
