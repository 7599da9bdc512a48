//! What is worth measuring, by estimates of its time. These choices can make a fit slower or faster.
//! They cannot change what the certificate says of it.
//!
//! Work is counted in units of reading one dense value, about 0.15 ns.

use crate::rows::{Layout, Rows};
use crate::task::{Point, Task};

/// Work below this, a few milliseconds' worth, is not worth saving.
pub(crate) const LITTLE_WORK: f64 = 2e7;
/// The most dense coordinates in a Gram matrix, and the most entries of any of its blocks: 256 MB.
const MOST_DENSE: usize = 4096;
const MOST_ENTRIES: usize = 1 << 25;

/// The work of a stored sparse value, of a row beside its values, and of one in a Gram matrix.
const SPARSE_VALUE: f64 = 4.0;
const ROW: f64 = 16.0;
const GRAM_ROW: f64 = 60.0;
/// What a pass spends on each weight, to change its units and back.
const COORDINATE: f64 = 30.0;
/// The work of an entry of a product of dense matrices, and of sparse rows.
const DENSE_PRODUCT: f64 = 0.07;
const SPARSE_PRODUCT: f64 = 2.5;

/// Passes that the first Gram matrix may cost: where L2 can prove the optimum without one, and elsewhere.
const OPTIONAL: f64 = 5.0;
const NEEDED: f64 = 100.0;
/// The same where conjugate gradients can do without it, and without the rows.
const STORED: f64 = 25.0;
/// Passes that are spent on a sample's Gram matrix, and on one of all rows that ends least squares at once.
const SAMPLED: f64 = 1.5;
const DECISIVE: f64 = 4.0;
/// The same for a sample of least squares, whose Gram matrix holds everywhere and also gives the start.
const SAMPLED_ONCE: f64 = 2.0;
/// A part of the Gram matrix is always worth this many times the work of its diagonal.
const NEARLY_FREE: f64 = 2.0;
/// Passes up to which L1 takes the Gram matrix of all columns, and needs no working set.
const ALL_COLUMNS: f64 = 10.0;
/// Rows for each coordinate in a sample: a Hessian from m rows has a relative error of √(coordinates/m).
const FEWEST_ROWS: usize = 5;
const ROUGH_ROWS: usize = 30;
const MOST_ROWS: usize = 1500;
/// Few coordinates get the rows of this many, which cost little.
const FEW_COORDINATES: usize = 50;
/// Dense rows that are enough for the diagonal.
const DIAGONAL_ROWS: usize = 2000;
/// A large fit starts from that to one row in so many.
const STARTING_SHARE: usize = 8;
/// The columns that join L1's working set at a time are a third as many as are in use, or at least as many as
/// have a Gram matrix with this many entries for each column of the data. That costs less than a pass.
const JOINING: usize = 4;
/// Columns beyond the number of rows add flat directions, which a step must follow one by one. So only the first of
/// these numbers may always join, and more only while the set exceeds the rows by less than the second.
const SURPLUS: (usize, usize) = (25, 100);
/// A column may join once its gradient is this share of what L1 can hold. It often would a round later.
const EAGER: f64 = 0.95;

/// The work of a loss and gradient.
pub(crate) fn pass_work(rows: &Rows<'_>) -> f64 {
    let shape = rows.source.shape;
    let values = shape.values_per_row as f64 * if shape.is_sparse { SPARSE_VALUE } else { 1.0 };
    // Three outputs take hardly longer than one, which waits for memory.
    rows.count() as f64 * (values + ROW) * (rows.outputs() as f64 / 3.0).max(1.0)
        + COORDINATE * rows.dimension() as f64
}

/// Whether going on to the last digits takes little time: a few passes with a complete Gram matrix, and
/// dozens without.
pub(super) fn is_cheap_to_polish(rows: &Rows<'_>, layout: &Layout) -> bool {
    pass_work(rows) * if layout.is_complete() { 4.0 } else { 64.0 } <= LITTLE_WORK
}

/// Where a fit starts.
#[derive(Clone, Copy)]
pub(super) enum Start {
    Null,
    /// At a rough fit to this many rows.
    Rough(usize),
    /// At the least-squares fit to the rows of the first Hessian, which serves both fits.
    Shared(usize),
}

pub(super) fn start(task: &Task<'_>) -> Start {
    let (rows, sample, policy) =
        (&task.rows, task.rows.count() / STARTING_SHARE, Policy::new(task));
    // A rare class leaves the rows little curvature, and a sample little to learn from.
    let is_informative = sample as f64 * task.null.curvature >= (FEWEST_ROWS * rows.width()) as f64;
    if !is_informative || pass_work(rows) <= LITTLE_WORK / STARTING_SHARE as f64 {
        return Start::Null;
    }
    match rows.family().is_quadratic().then(|| policy.complete(task, &rows.places())) {
        Some(plan) if plan.rows == rows.count() => Start::Null,
        Some(plan)
            if plan.rows >= sample && plan.work <= policy.allowance && !task.penalty.has_l1 =>
        {
            Start::Shared(plan.rows)
        }
        _ => Start::Rough(sample),
    }
}

/// A measurement of the curvature.
pub(super) struct Plan {
    pub layout: Layout,
    pub rows: usize,
    pub work: f64,
}

#[derive(Clone, Copy)]
pub(super) struct Policy {
    /// The work that a complete Gram matrix may take.
    pub allowance: f64,
    /// How many times the usual sample is taken.
    growth: usize,
    /// The most rows for each coordinate in the usual sample.
    most_rows: usize,
}

impl Policy {
    pub fn new(task: &Task<'_>) -> Self {
        let (rows, penalty) = (&task.rows, &task.penalty);
        // Sparse columns hardly correlate, so under L1 their diagonal is tried first.
        let is_needed = match penalty.has_l1 {
            true => !rows.source.shape.is_sparse,
            false => !penalty.has_l2 && rows.count() > rows.width(),
        };
        if penalty.has_l1 && rows.columns.is_words {
            return Self { allowance: LITTLE_WORK / 4.0, growth: 1, most_rows: MOST_ROWS };
        }
        let passes = match is_needed {
            _ if rows.can_store() && !penalty.has_l1 => STORED,
            true => NEEDED,
            false => OPTIONAL,
        };
        Self::allowing(rows, passes, 1)
    }

    /// The layout of the whole Gram matrix, unless that is too large.
    pub fn whole(task: &Task<'_>) -> Option<Layout> {
        let plan = Self::new(task).complete(task, &task.rows.places());
        plan.work.is_finite().then_some(plan.layout)
    }

    /// The same, if least squares takes it from all rows on a path of penalties.
    pub fn of_path(task: &Task<'_>) -> Option<Layout> {
        let (rows, policy) = (&task.rows, Self::new(task).thorough(&task.rows));
        let plan = policy.complete(task, &rows.places());
        let is_constant = rows.family().is_quadratic() && !rows.source.shape.is_sparse;
        (is_constant && plan.work <= policy.allowance).then_some(plan.layout)
    }

    /// For a fit that is only the start of another.
    pub fn rough(self) -> Self {
        Self { most_rows: ROUGH_ROWS, ..self }
    }

    /// With a larger sample.
    pub fn grown(self) -> Self {
        Self { growth: self.growth.saturating_mul(4), ..self }
    }

    /// For the last digits: all rows, if that is at all reasonable.
    pub fn thorough(self, rows: &Rows<'_>) -> Self {
        let wanted = Self::allowing(rows, NEEDED, usize::MAX);
        Self { allowance: self.allowance.max(wanted.allowance), ..wanted }
    }

    fn allowing(rows: &Rows<'_>, passes: f64, growth: usize) -> Self {
        Self {
            allowance: (passes * pass_work(rows)).max(2.0 * LITTLE_WORK),
            growth,
            most_rows: MOST_ROWS,
        }
    }

    /// What to do when `plan` has proved too coarse: all of the Gram matrix, or more rows.
    pub fn finer(self, task: &Task<'_>, point: &Point, plan: &Plan) -> Self {
        if plan.layout.is_complete() {
            let finer = Self { allowance: f64::INFINITY, ..self.grown() };
            return Self { allowance: self.allowance.max(finer.plan(task, point).work), ..finer };
        }
        let complete = Self { allowance: f64::INFINITY, ..self }.plan(task, point);
        Self { allowance: self.allowance.max(complete.work), ..self }
    }

    pub fn plan(self, task: &Task<'_>, point: &Point) -> Plan {
        let (rows, places) = (&task.rows, task.rows.places());
        let mut plan = self.complete(task, &places);
        if task.penalty.has_l1 && plan.work > (ALL_COLUMNS * pass_work(rows)).max(LITTLE_WORK) {
            plan = self.complete(task, &working_set(task, point));
        }
        // With more weights than dense rows, L-BFGS would set most of them, and L1 then free them one by one.
        let is_wide = !rows.source.shape.is_sparse && rows.count() < rows.dimension();
        let is_wanted =
            plan.work <= self.allowance || (is_wide && task.penalty.has_l1 && !task.penalty.has_l2);
        if is_wanted && plan.work.is_finite() { plan } else { self.partial(task) }
    }

    fn complete(self, task: &Task<'_>, places: &[usize]) -> Plan {
        let rows = &task.rows;
        let is_level = |place: &usize| rows.outputs() == 1 && rows.columns.levels.contains(place);
        let (levels, dense) = places.iter().copied().partition(is_level);
        self.sampled(task, Layout { dense, levels, loose: vec![], coupled: true })
    }

    /// Each output on its own, with the levels and the columns that most rows store, or else the diagonal.
    pub fn partial(self, task: &Task<'_>) -> Plan {
        let rows = &task.rows;
        let is_common = |place: &usize| rows.columns.density[*place] > 0.5;
        let (levels, others): (Vec<_>, Vec<_>) =
            rows.places().into_iter().partition(|j| rows.columns.levels.contains(j));
        let (dense, loose) = others.into_iter().partition(is_common);
        let plan = self.sampled(task, Layout { dense, levels, loose, coupled: false });
        // Words hardly correlate, so their diagonal is tried first.
        let is_wanted = !rows.columns.is_words || self.growth > 1;
        let diagonal = diagonal(rows);
        let is_affordable =
            plan.work <= self.allowance.max(NEARLY_FREE * diagonal.work) && plan.work.is_finite();
        if is_wanted && is_affordable { plan } else { diagonal }
    }

    fn sampled(self, task: &Task<'_>, layout: Layout) -> Plan {
        let (rows, pass) = (&task.rows, pass_work(&task.rows));
        let (per_row, factoring) = work(rows, &layout);
        let size = layout.dense.len() * if layout.coupled { rows.outputs() } else { 1 };
        let is_decisive =
            rows.family().is_quadratic() && per_row * rows.count() as f64 <= DECISIVE * pass;
        let passes = if rows.family().is_quadratic() { SAMPLED_ONCE } else { SAMPLED };
        let worthwhile = ((passes * pass).max(LITTLE_WORK) / per_row) as usize;
        // Steps under L1 have no L-BFGS to make up for a sample's errors.
        let fewest = FEWEST_ROWS * size * if task.penalty.has_l1 { 4 } else { 1 };
        let wanted = worthwhile
            .min(self.most_rows * (size + FEW_COORDINATES))
            .max(fewest)
            .max(DIAGONAL_ROWS)
            .saturating_mul(self.growth);
        // A sample of sparse rows misses most of the rare columns.
        let takes_all = is_decisive || rows.source.shape.is_sparse || wanted > rows.count() / 2;
        let count = if takes_all { rows.count() } else { wanted };
        Plan { work: count as f64 * per_row + factoring, rows: count, layout }
    }
}

pub(super) fn diagonal(rows: &Rows<'_>) -> Plan {
    let mut dense = rows.places();
    let layout = Layout { loose: dense.split_off(rows.intercept()), dense, ..Layout::default() };
    let count =
        if rows.source.shape.is_sparse { rows.count() } else { DIAGONAL_ROWS.min(rows.count()) };
    Plan { work: count as f64 * work(rows, &layout).0, rows: count, layout }
}

/// The work that a row adds to a Gram matrix, and that of factoring it, which is infinite if it is too large.
fn work(rows: &Rows<'_>, layout: &Layout) -> (f64, f64) {
    let (shape, outputs, dense) = (rows.source.shape, rows.outputs(), layout.dense.len());
    let (parts, size, pairs) = match layout.coupled {
        true => (1, outputs * dense, outputs * (outputs + 1) / 2),
        false => (outputs, dense, outputs),
    };
    let stored: f64 = layout.dense.iter().map(|&place| rows.columns.density[place]).sum();
    let (product, read) = match shape.is_sparse {
        true => (SPARSE_PRODUCT, SPARSE_VALUE * shape.values_per_row as f64),
        false => (DENSE_PRODUCT, 3.0 * (dense + layout.loose.len()) as f64),
    };
    let per_row = (product * stored * stored + read) * pairs as f64 + GRAM_ROW * outputs as f64;
    let entries = parts * size * size.max(layout.levels.len());
    let factoring =
        DENSE_PRODUCT * (parts * size * size) as f64 * (size + layout.levels.len()) as f64;
    (per_row, if size <= MOST_DENSE && entries <= MOST_ENTRIES { factoring } else { f64::INFINITY })
}

/// The places whose weights L1 holds at 0 against a gradient of more than `share` of what it can hold,
/// each with its own share.
pub(super) fn violations(task: &Task<'_>, point: &Point, share: f64) -> Vec<(usize, f64)> {
    let (width, l1, rounding) =
        (task.rows.width(), &task.penalty.l1, task.gradient_rounding(point));
    let pull = |i: usize| point.gradient[i].abs() - rounding[i];
    let is_eager = |&i: &usize| pull(i) > share * l1[i] && !task.penalty.is_free(&point.weights, i);
    (0..l1.len()).filter(is_eager).map(|i| (i % width, pull(i) / l1[i])).collect()
}

/// L1 leaves most weights of a wide table at 0. So only these places are fitted: those in use, the
/// levels, which cost little, and those that are nearest to leaving 0.
fn working_set(task: &Task<'_>, point: &Point) -> Vec<usize> {
    let (rows, mut chosen) = (&task.rows, task.rows.places());
    let is_level = |place: &usize| rows.outputs() == 1 && rows.columns.levels.contains(place);
    chosen.retain(|place| {
        is_level(place) || rows.coordinates(*place).any(|i| task.penalty.is_free(&point.weights, i))
    });
    let mut eager = violations(task, point, EAGER);
    eager.retain(|(place, _)| !is_level(place));
    let room = (chosen.len() / 3).max((JOINING * rows.width()).isqrt());
    let determined = if task.penalty.has_l2 { rows.width() } else { rows.count() };
    let room = room.min((determined + SURPLUS.1).saturating_sub(chosen.len()).max(SURPLUS.0));
    if eager.len() > room {
        eager.select_nth_unstable_by(room, |a, b| b.1.total_cmp(&a.1));
    }
    chosen.extend(eager.iter().take(room).map(|(place, _)| *place));
    chosen.sort_unstable();
    chosen.dedup();
    chosen
}

/// Watches a round's estimates of the gap, to tell when a new measurement would pay.
pub(super) struct Pace {
    /// What the new measurement costs, in passes.
    renewal: f64,
    /// By how much the logarithm of the gap would then fall in each step.
    renewed: f64,
    /// The logarithm of the lowest estimate up to each step.
    lowest: Vec<f64>,
}

impl Pace {
    /// What a Hessian that is all but exact achieves.
    const BEST: f64 = 4.0;

    pub fn new(rows: &Rows<'_>, now: &Plan, next: &Plan) -> Self {
        let size = (next.layout.dense.len() * rows.outputs()) as f64;
        let renewed =
            if next.rows == rows.count() { Self::BEST } else { (next.rows as f64 / size).ln() };
        let renewal =
            if next.layout.is_complete() { next.work / pass_work(rows) } else { f64::INFINITY };
        // The first complete Gram matrix comes before the optimum is near, so there will probably be a second.
        let times = if now.layout.is_complete() { 1.0 } else { 2.0 };
        Self { renewal: times * renewal + 2.0, renewed: renewed.min(Self::BEST), lowest: vec![] }
    }

    pub fn steps(&self) -> usize {
        self.lowest.len()
    }

    /// Whether getting from `estimate` to `goal`, at the recent pace, takes longer than with a new measurement.
    pub fn is_slow(&mut self, estimate: f64, goal: f64) -> bool {
        let steps = self.lowest.len();
        let lowest = self.lowest.last().map_or(estimate.ln(), |last| last.min(estimate.ln()));
        self.lowest.push(lowest);
        let pace = (self.lowest[steps / 2] - lowest) / (steps - steps / 2) as f64;
        let left = lowest - goal.ln();
        // The dearer the measurement, the more evidence it takes.
        steps as f64 >= (self.renewal / 8.0).max(2.0)
            && left > pace * (self.renewal + left / self.renewed)
    }
}
