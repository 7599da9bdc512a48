//! Proof that there is no optimum: a direction in which no row's lead falls and some rise.

use crate::precondition::Geometry;
use crate::rows::{Hessian, Layout, Rows};
use crate::task::{Point, Task};
use crate::vectors::{add_scaled, largest, scaled};
use std::ops::{Range, RangeInclusive};

/// Leads above some depth are set aside as the ones that may grow for ever. Below this range a row still
/// matters to the loss, and above it a row is too near to rounding to prove anything.
const DEPTHS: RangeInclusive<f64> = 3.0..=15.0;
/// How often rows that a direction moves backwards are taken back in.
const ATTEMPTS: usize = 6;
/// In a direction whose largest standard weight is 1, less than this is the noise of its computation.
const NOISE: f64 = 1e-13;
/// A row that falls back by less than this, and by a small share of the highest lead, is a tie.
const TIE: f64 = 1e-9;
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
    /// Tries the weights themselves and single columns. Given a layout, and the fall of the objective
    /// that is left, it also looks for a combination of columns that separates in part.
    pub fn find(
        task: &Task<'_>,
        point: &Point,
        search: Option<(&Layout, f64)>,
        factors: &[Range<usize>],
    ) -> Option<Self> {
        let (rows, leads) = (&task.rows, task.rows.leads(&point.weights));
        // The rows that are set aside hold all the loss that is left to gain.
        let depth = search.map_or(0.0, |(_, left)| {
            (-(10.0 * left * rows.count() as f64).ln()).clamp(*DEPTHS.start(), *DEPTHS.end())
        });
        let wholly = *leads.start() > 0.0;
        if *leads.end() <= depth && !wholly {
            return None;
        }
        let columns = single_columns(rows, factors);
        if !columns.is_empty() {
            return Some(Self { columns, together: false, wholly });
        }
        let direction = match wholly {
            true => point.weights.clone(),
            false => in_part(task, &point.weights, search?.0, depth)?,
        };
        Some(Self { columns: involved(rows, direction, factors), together: true, wholly })
    }
}

fn separates(rows: &Rows<'_>, direction: &[f64]) -> bool {
    let (leads, size) = (rows.leads(direction), largest(direction));
    *leads.end() > NOISE * size && -leads.start() <= (TIE * size).min(TIE_SHARE * leads.end())
}

/// Along a separation the weights have grown, and the rows that it moves have sunk. So the direction
/// is the part of the weights that moves none of the other rows. A far outlier has sunk as well, but
/// leaves no such part.
fn in_part(task: &Task<'_>, weights: &[f64], layout: &Layout, depth: f64) -> Option<Vec<f64>> {
    let of = |aside: &[f64]| {
        Geometry::measure(task, Hessian::even(task.rows.clone(), aside), layout.clone(), weights)
    };
    let (mut aside, mut all) = (scaled(depth.recip(), weights), None);
    for _ in 0..ATTEMPTS {
        let others = Some(of(&aside)).filter(|others| !others.is_plain())?;
        let mut direction = others.flat_part(task, &others.hessian, weights.to_vec());
        // Columns that merely depend on each other are not to blame.
        let all = all.get_or_insert_with(|| of(&[]));
        let idle = all.flat_part(task, &all.hessian, direction.clone());
        add_scaled(&mut direction, -1.0, &idle);
        let size = Some(largest(&direction)).filter(|&size| size > TIE * largest(weights))?;
        direction.iter_mut().filter(|x| x.abs() < NOISE * size).for_each(|x| *x = 0.0);
        if separates(&task.rows, &direction) {
            return Some(direction);
        }
        let highest =
            Some(*task.rows.leads(&direction).end()).filter(|&lead| lead > NOISE * size)?;
        aside.extend(scaled((TIE_SHARE * highest).recip(), &direction));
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
    (0..ranges.len()).filter(separates).collect()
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
    let (mut spare, mut needed) = (0, places.len());
    while spare + 1 < needed {
        let middle = spare.midpoint(needed);
        *(if separates(rows, &without(middle)) { &mut spare } else { &mut needed }) = middle;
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
