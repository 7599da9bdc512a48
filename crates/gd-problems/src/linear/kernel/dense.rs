//! The two products of dense rows with one output's weights, a group of eight rows at a time.

use super::{LANES, Lanes, prefetch};
use fearless_simd::{Level, dispatch, f64x8, prelude::*};

/// Where eight rows begin, in bytes from the first value of their matrix.
pub(super) type Starts = [usize; LANES];

/// Rows that are read in whole cache lines. In the matrix itself a row's last line runs into the next
/// row, where it meets weights that are zero.
#[derive(Clone, Copy)]
pub(super) struct DenseRows<'a> {
    values: &'a [f64],
    groups: &'a [Starts],
    /// The lines in a row.
    lines: usize,
}

/// The rows of the next block, which are fetched while this one is multiplied. Memory delivers most when it
/// is asked at an even pace, so each product fetches a line of half of them for each line that it reads.
#[derive(Clone, Copy)]
pub(super) struct Upcoming<'a> {
    pub values: *const u8,
    pub groups: &'a [Starts],
    /// The bytes in eight values.
    pub line: usize,
}

impl Upcoming<'_> {
    /// Fetches a line of every second row of a group, from `lane` on.
    #[inline(always)]
    fn fetch(self, group: Option<&Starts>, lane: usize, line: usize) {
        if let Some(starts) = group {
            let line = self.values.wrapping_add(line * self.line);
            (0..LANES / 2).for_each(|i| prefetch(line.wrapping_add(starts[2 * i + lane])));
        }
    }
}

impl<'a> DenseRows<'a> {
    /// The rows in `groups`, if each begins on one of the `values` and all its `lines` lie within them.
    #[inline(always)]
    pub fn new(values: &'a [f64], groups: &'a [Starts], lines: usize) -> Option<Self> {
        let last = size_of_val(values).checked_sub(lines * size_of::<Lanes>())?;
        // A start that is too large has the highest bit set, in itself or in its distance from the last.
        let bits = groups
            .as_flattened()
            .iter()
            .fold(0, |bits, &start| bits | start | last.wrapping_sub(start));
        (bits.cast_signed() >= 0 && bits % size_of::<f64>() == 0).then_some(Self {
            values,
            groups,
            lines,
        })
    }

    #[inline(always)]
    #[allow(unsafe_code)]
    fn rows(self, group: &Starts) -> [&'a [Lanes]; LANES] {
        let mut rows = [&[][..]; LANES];
        for (row, &start) in rows.iter_mut().zip(group) {
            // SAFETY: `new` has checked all groups at once, which is much quicker for narrow rows.
            *row = unsafe {
                std::slice::from_raw_parts(self.values.as_ptr().byte_add(start).cast(), self.lines)
            };
        }
        rows
    }

    /// Writes each row's margin. If there is `no_gradient`, this product fetches all that is upcoming.
    #[inline(always)]
    pub fn margins(
        self,
        (weights, intercept): (&[Lanes], f64),
        margins: &mut [Lanes],
        upcoming: Upcoming<'_>,
        no_gradient: bool,
    ) {
        dispatch!(Level::new(), simd => {
            let (this, upcoming) = (self, upcoming);
            let weights = &weights[..this.lines];
            for (g, (group, margins)) in this.groups.iter().zip(margins).enumerate() {
                let next = upcoming.groups.get(g);
                dots(simd, this.rows(group), (weights, intercept), margins, #[inline(always)] |line| {
                    upcoming.fetch(next, 0, line);
                    upcoming.fetch(next.filter(|_| no_gradient), 1, line);
                });
            }
        });
    }

    /// Adds each row, times its slope, to `gradient`, and the slopes themselves to its last line.
    #[inline(always)]
    pub fn add_scaled(self, slopes: &[Lanes], gradient: &mut [Lanes], upcoming: Upcoming<'_>) {
        dispatch!(Level::new(), simd => {
            let (this, upcoming) = (self, upcoming);
            let (gradient, intercept) = gradient.split_at_mut(this.lines);
            let mut total = f64x8::load_array(simd, intercept[0]);
            for (g, (group, slopes)) in this.groups.iter().zip(slopes).enumerate() {
                let next = upcoming.groups.get(g);
                add_rows(simd, this.rows(group), slopes, gradient, #[inline(always)] |line| upcoming.fetch(next, 1, line));
                total += f64x8::load_array_ref(simd, slopes);
            }
            intercept[0] = *total;
        });
    }
}

/// Each row has one native vector for its sum, so that all of them stay in registers.
#[inline(always)]
fn dots<S: Simd>(
    simd: S,
    rows: [&[Lanes]; LANES],
    (weights, intercept): (&[Lanes], f64),
    margins: &mut Lanes,
    fetch: impl Fn(usize),
) {
    let (lanes, mut sums) = (S::f64s::LEN, [S::f64s::splat(simd, 0.0); LANES]);
    for line in 0..weights.len() {
        fetch(line);
        for at in (0..LANES).step_by(lanes) {
            let weights = S::f64s::from_slice(simd, &weights[line][at..at + lanes]);
            for (sum, row) in sums.iter_mut().zip(rows) {
                *sum = S::f64s::from_slice(simd, &row[line][at..at + lanes]).mul_add(weights, *sum);
            }
        }
    }
    // Each round adds neighbouring lanes, and packs two vectors into one.
    for round in 1..=lanes.ilog2() {
        for i in 0..LANES >> round {
            sums[i] =
                sums[2 * i].unzip_low(sums[2 * i + 1]) + sums[2 * i].unzip_high(sums[2 * i + 1]);
        }
    }
    for (sum, margins) in sums.into_iter().zip(margins.chunks_exact_mut(lanes)) {
        (sum + intercept).store_slice(margins);
    }
}

#[inline(always)]
fn add_rows<S: Simd>(
    simd: S,
    rows: [&[Lanes]; LANES],
    &slopes: &Lanes,
    gradient: &mut [Lanes],
    fetch: impl Fn(usize),
) {
    let lanes = S::f64s::LEN;
    for line in 0..gradient.len() {
        fetch(line);
        for at in (0..LANES).step_by(lanes) {
            // The gradient is added last, so that this group need not wait for the one before.
            let mut sum = S::f64s::from_slice(simd, &rows[0][line][at..at + lanes]) * slopes[0];
            for i in 1..LANES {
                sum = S::f64s::from_slice(simd, &rows[i][line][at..at + lanes])
                    .mul_add(slopes[i], sum);
            }
            let gradient = &mut gradient[line][at..at + lanes];
            (sum + S::f64s::from_slice(simd, gradient)).store_slice(gradient);
        }
    }
}
