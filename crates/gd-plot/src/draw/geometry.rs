//! Cutting lines down to what can be seen.

use crate::Point;

/// A rectangle of the page, where y grows downwards.
#[derive(Clone, Copy)]
pub struct Rect {
    pub left: f64,
    pub top: f64,
    pub right: f64,
    pub bottom: f64,
}

/// The axis across an edge, the edge's place on it, and the sign of the way out.
type Edge = (usize, f64, f64);

impl Rect {
    pub fn width(self) -> f64 {
        self.right - self.left
    }

    pub fn height(self) -> f64 {
        self.bottom - self.top
    }

    /// The rectangle less these margins, but never empty.
    pub fn inset(self, left: f64, top: f64, right: f64, bottom: f64) -> Self {
        let (left, top) = (self.left + left, self.top + top);
        let (right, bottom) = (self.right - right, self.bottom - bottom);
        Self { left, top, right: right.max(left + 8.0), bottom: bottom.max(top + 8.0) }
    }

    /// The point at these shares of the width and the height, from the bottom left.
    pub fn at(self, [x, y]: Point) -> Point {
        [self.left + x * self.width(), self.bottom - y * self.height()]
    }

    pub fn corners(self) -> [Point; 4] {
        [[0.0, 0.0], [1.0, 0.0], [1.0, 1.0], [0.0, 1.0]].map(|share| self.at(share))
    }

    pub fn clamp(self, [x, y]: Point) -> Point {
        [x.clamp(self.left, self.right), y.clamp(self.top, self.bottom)]
    }

    pub fn contains(self, point: Point) -> bool {
        distance(self.clamp(point), point) < 0.01
    }

    /// Whether the points all lie beyond one edge.
    fn hides(self, points: [Point; 3]) -> bool {
        let beyond =
            |(axis, edge, outward): Edge| points.iter().all(|p| (p[axis] - edge) * outward > 0.0);
        self.edges().into_iter().any(beyond)
    }

    fn edges(self) -> [Edge; 4] {
        [(0, self.left, -1.0), (0, self.right, 1.0), (1, self.top, -1.0), (1, self.bottom, 1.0)]
    }

    /// The pieces of a line that lie inside. A point that is not finite leaves a gap.
    pub fn clip(self, line: &[Point]) -> Vec<Vec<Point>> {
        let mut pieces: Vec<Vec<Point>> = Vec::new();
        for stretch in line.split(|&point| !is_finite(point)) {
            if let &[alone] = stretch {
                pieces.extend(self.contains(alone).then(|| vec![alone]));
            }
            for [a, b] in stretch.windows(2).filter_map(|ends| self.cut(ends[0], ends[1])) {
                match pieces.last_mut() {
                    Some(piece) if piece.last() == Some(&a) => piece.push(b),
                    _ => pieces.push(vec![a, b]),
                }
            }
        }
        pieces
    }

    fn cut(self, mut a: Point, mut b: Point) -> Option<[Point; 2]> {
        for (axis, edge, outward) in self.edges() {
            let (inside, outside) = match [a, b].map(|end| (end[axis] - edge) * outward > 0.01) {
                [true, true] => return None,
                [false, false] => continue,
                [false, true] => (a, &mut b),
                [true, false] => (b, &mut a),
            };
            // Measuring from the inner end keeps the slope, however far away the other end is.
            let share = (edge - inside[axis]) / (outside[axis] - inside[axis]);
            outside[1 - axis] = inside[1 - axis] + share * (outside[1 - axis] - inside[1 - axis]);
            outside[axis] = edge;
        }
        (is_finite(a) && is_finite(b)).then_some([a, b])
    }
}

pub fn is_finite([x, y]: Point) -> bool {
    x.is_finite() && y.is_finite()
}

/// The larger of the differences in x and in y; NaN if either is.
pub fn distance(a: Point, b: Point) -> f64 {
    let [dx, dy] = [(a[0] - b[0]).abs(), (a[1] - b[1]).abs()];
    if dx > dy || dx.is_nan() { dx } else { dy }
}

/// A smooth line without the points that hardly bend it, which are most of those on a gentle curve.
pub fn straightened(line: &[Point]) -> Vec<Point> {
    /// How far the line may be moved, which is less than the grain of the page.
    const TOLERANCE: f64 = 0.1;
    /// Bounds the work for each point.
    const MOST_SKIPPED: usize = 24;
    let (mut kept, mut from) = (Vec::from_iter(line.first().copied()), 0);
    for next in 2..line.len() {
        let (a, b) = (line[from], line[next]);
        let (dx, dy) = (b[0] - a[0], b[1] - a[1]);
        let square = dx * dx + dy * dy;
        let is_beside = |p: &Point| {
            let (x, y) = (p[0] - a[0], p[1] - a[1]);
            (x * dy - y * dx).powi(2) < TOLERANCE.powi(2) * square
                && (0.0..=square).contains(&(x * dx + y * dy))
        };
        if next - from > MOST_SKIPPED || !line[from + 1..next].iter().all(is_beside) {
            from = next - 1;
            kept.push(line[from]);
        }
    }
    kept.extend(line.iter().skip(1).last());
    kept
}

/// The indices of some thousands of points at most, whose line looks like that of all of them.
pub fn thin(points: &[Point], frame: Rect) -> Vec<usize> {
    let mut apart: Vec<usize> = Vec::new();
    for (i, &point) in points.iter().enumerate() {
        let needless = apart.last().zip(points.get(i + 1)).is_some_and(|(&last, &next)| {
            distance(points[last], point) < 0.5 || frame.hides([points[last], point, next])
        });
        if !needless {
            apart.push(i);
        }
    }
    if apart.len() <= 5000 {
        return apart;
    }
    // Of each stretch keep the extremes, and so every spike, and a gap if it has one.
    // The first stretches are short, because that is where a descent moves fastest.
    let (mut kept, mut start) = (vec![0, points.len() - 1], 0);
    while start < apart.len() {
        let length = (1 + start / 100).min(apart.len() / 1000).min(apart.len() - start);
        let stretch = apart[start..start + length].iter().copied();
        kept.extend(stretch.clone().find(|&i| !is_finite(points[i])));
        let finite = stretch.filter(|&i| is_finite(points[i]));
        let rising = points[apart[start]][0] < points[apart[start + length - 1]][0]
            && finite.clone().is_sorted_by_key(|i| points[i][0]);
        for &axis in if rising { &[1][..] } else { &[0, 1] } {
            let order = |a: &usize, b: &usize| points[*a][axis].total_cmp(&points[*b][axis]);
            kept.extend(finite.clone().min_by(order));
            kept.extend(finite.clone().max_by(order));
        }
        start += length;
    }
    kept.sort_unstable();
    kept.dedup();
    kept
}
