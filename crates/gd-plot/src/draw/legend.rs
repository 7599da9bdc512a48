//! The legend, which stands above the frame and so never covers data.

use plotters::{prelude::DrawingBackend, style::text_anchor::HPos};

use super::pen::Pen;
use crate::{Color, Mark, Plot, Point, Scale, font::Font, mark::Kind, number};

const ROW: f64 = 26.0;
const MOST_ROWS: usize = 9;
/// The width of an entry's sample, with the space after it.
const SAMPLE: f64 = 34.0;
const GAP: f64 = 20.0;
/// The widths of the step, the loss and the gradient in an animation.
const COLUMNS: [f64; 3] = [98.0, 150.0, 290.0];
/// The radius of the dot that stands for a run.
pub const HEAD: f64 = 9.5;

/// A symbol that means the same in every plot.
#[derive(Clone, Copy, PartialEq)]
pub enum Sign {
    Start,
    Previous,
    Current,
    Minimum,
    /// A value of zero or less on a log axis.
    TooLow,
    NotFinite,
}

impl Sign {
    /// The sign that stands in for a y that cannot be placed.
    pub fn in_place_of(y: f64, scale: Scale) -> Option<Self> {
        if y.is_finite() {
            (scale == Scale::Log && y <= 0.0).then_some(Self::TooLow)
        } else {
            Some(Self::NotFinite)
        }
    }

    pub fn draw<B: DrawingBackend>(self, pen: &Pen<B>, at @ [x, y]: Point, color: Color) {
        let ringed = |outer, radius, inner| {
            pen.dot(at, outer, radius);
            pen.dot(at, inner, radius - 2.0);
        };
        match self {
            Self::Start => ringed(color, 7.0, Color::WHITE),
            Self::Previous => ringed(color, 7.0, color.mix(Color::WHITE, 0.55)),
            Self::Current => ringed(Color::WHITE, HEAD, color),
            Self::Minimum => {
                // The arms are long enough to show around a run that has arrived.
                pen.line(&[[x - 13.0, y], [x + 13.0, y]], color, 1.6, false);
                pen.line(&[[x, y - 13.0], [x, y + 13.0]], color, 1.6, false);
            }
            Self::TooLow => pen.fill([[x - 7.0, y - 6.0], [x + 7.0, y - 6.0], [x, y + 6.0]], color),
            Self::NotFinite => {
                for dy in [-5.0, 5.0] {
                    pen.line(&[[x - 5.0, y - dy], [x + 5.0, y + dy]], color, 2.5, false);
                }
            }
        }
    }
}

enum Sample<'p> {
    Mark(&'p Mark<'p>),
    Sign(Sign),
}

struct Entry<'p> {
    sample: Sample<'p>,
    text: String,
    /// From the legend's top left corner.
    offset: Point,
    /// Where an animation prints the state of the mark's run.
    state: Option<Point>,
}

pub struct Legend<'p> {
    entries: Vec<Entry<'p>>,
    width: f64,
    pub height: f64,
}

impl<'p> Legend<'p> {
    /// Flows the entries of a plot into rows of this width.
    /// An animation prints the runs' states only if all of them then fit.
    pub fn new(plot: &'p Plot<'p>, width: f64, animated: bool) -> Self {
        let (full, rows) = Self::flow(plot, width, animated, animated);
        if rows <= MOST_ROWS { full } else { Self::flow(plot, width, animated, false).0 }
    }

    /// The legend, and the rows that all its entries would take.
    fn flow(plot: &'p Plot<'p>, width: f64, animated: bool, has_states: bool) -> (Self, usize) {
        let named = plot.marks.iter().filter(|mark| !matches!(mark.kind, Kind::Minima));
        let named = named.filter_map(|m| Some((Sample::Mark(m), m.name.as_deref()?)));
        let prints =
            |mark: &Mark| has_states && mark.history.is_some_and(|h| h.gradient_norms.is_some());
        let names = plot.marks.iter().filter(|mark| prints(mark)).filter_map(|m| m.name.as_deref());
        let name_width = names.map(|name| Font::SMALL.width(name)).fold(0.0, f64::max);

        let (mut x, mut rows, mut entries) = (f64::INFINITY, 0, Vec::new());
        // An entry starts a new row unless `wanted` is left in this one.
        let mut reserve = |length: f64, wanted: f64| {
            if x + wanted > width {
                (x, rows) = (0.0, rows + 1);
            }
            x += length + GAP;
            (rows <= MOST_ROWS).then_some([x - length - GAP, (rows as f64 - 0.5) * ROW])
        };
        for (sample, text) in named.chain(signs(plot, animated)) {
            let length = SAMPLE + Font::SMALL.width(text);
            let (offset, state) = match sample {
                Sample::Mark(mark) if prints(mark) => {
                    let (name, state) = (SAMPLE + name_width, COLUMNS.iter().sum::<f64>());
                    (reserve(name, name + GAP + state), reserve(state, state))
                }
                // The signs of a path stay together.
                Sample::Sign(Sign::Start) => {
                    (reserve(length, if animated { 460.0 } else { 300.0 }), None)
                }
                _ => (reserve(length, length), None),
            };
            entries.extend(offset.map(|offset| Entry { sample, text: text.into(), offset, state }));
        }
        (Self { entries, width, height: rows.min(MOST_ROWS) as f64 * ROW }, rows)
    }

    pub fn draw<B: DrawingBackend>(&self, pen: &Pen<B>, [left, top]: Point) {
        for Entry { sample, text, offset, .. } in &self.entries {
            let (x, y) = (left + offset[0], top + offset[1]);
            match sample {
                Sample::Sign(sign) => sign.draw(pen, [x + 16.0, y], Color::LABEL),
                Sample::Mark(mark @ Mark { kind: Kind::Dots | Kind::Polygon, .. }) => {
                    pen.dot([x + 18.0, y], mark.ink(), 6.0);
                }
                Sample::Mark(mark) => {
                    let width = 3.5 * mark.weight.min(1.0);
                    pen.line(&[[x + 2.0, y], [x + 24.0, y]], mark.ink(), width, mark.dashed);
                }
            }
            pen.text(
                text,
                [x + SAMPLE, y],
                HPos::Left,
                Font::SMALL,
                Color::INK,
                self.width - SAMPLE,
            );
        }
    }

    /// Prints where each run stands at a step of an animation.
    pub fn draw_states<B: DrawingBackend>(&self, pen: &Pen<B>, [left, top]: Point, step: u64) {
        let squeeze = (self.width / COLUMNS.iter().sum::<f64>()).min(1.0);
        let font = Font { size: Font::SMALL.size * squeeze, ..Font::SMALL };
        for entry in &self.entries {
            let (Sample::Mark(mark), Some([mut x, y])) = (&entry.sample, entry.state) else {
                continue;
            };
            let Some((run, norms)) = mark.history.and_then(|h| Some((h, h.gradient_norms?))) else {
                continue;
            };
            let i = mark.index_at(step);
            let signed = |value| number::signed(value, 3);
            let texts = [
                format!("step {}", run.steps[i]),
                format!("loss {}", number::short(run.losses[i], 4)),
                match mark.gradient(i).as_deref() {
                    Some(&[slope]) => format!("derivative {}", signed(slope)),
                    Some(&[x, y]) => format!("gradient ({}, {})", signed(x), signed(y)),
                    _ => format!("|gradient| {}", number::short(norms[i], 3)),
                },
            ];
            for (text, column) in texts.iter().zip(COLUMNS.map(|column| column * squeeze)) {
                pen.text(text, [left + x, top + y], HPos::Left, font, Color::LABEL, column - 8.0);
                x += column;
            }
        }
    }
}

/// The signs that a plot uses, with their meanings.
fn signs<'p>(plot: &Plot, animated: bool) -> impl Iterator<Item = (Sample<'p>, &'p str)> {
    let path = plot.marks.iter().any(|mark| matches!(mark.kind, Kind::Path) && mark.name.is_some());
    let minima = plot.marks.iter().find(|mark| matches!(mark.kind, Kind::Minima));
    let has_minima = minima.is_some_and(|mark| !mark.points.is_empty());
    let lines = plot.marks.iter().filter(|mark| matches!(mark.kind, Kind::Line));
    let uses = |sign| {
        let mut points = lines.clone().flat_map(|mark| &mark.points);
        points.any(|point| Sign::in_place_of(point[1], plot.y.scale) == Some(sign))
    };
    let signs = [
        (path, Sign::Start, "start"),
        (path && animated, Sign::Previous, "previous"),
        (path, Sign::Current, if animated { "current" } else { "end" }),
        (path && has_minima, Sign::Minimum, "minimum"),
        (uses(Sign::TooLow), Sign::TooLow, "0 or less, below any log scale"),
        (uses(Sign::NotFinite), Sign::NotFinite, "not finite"),
    ];
    signs.into_iter().filter(|sign| sign.0).map(|(_, sign, text)| (Sample::Sign(sign), text))
}
