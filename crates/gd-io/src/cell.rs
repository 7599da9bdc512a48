//! What the text of one cell can mean.

use unicode_normalization::UnicodeNormalization;

use crate::date;

const MISSING: [&str; 13] =
    ["", "na", "n/a", "n.a.", "#n/a", "#na", "<na>", "nan", "nat", "null", "?", ".", "\\n"];
const MISSING_AMONG_NUMBERS: [&str; 8] = ["-", "--", "–", "—", "none", "nil", "missing", "unknown"];
const CURRENCIES: [char; 5] = ['$', '€', '£', '¥', '₹'];

/// A value as two conventions read it, NaN where one cannot: with a decimal point and with a
/// decimal comma, or month first and day first. The whole column decides between them.
pub(crate) type Readings = [f64; 2];

pub(crate) enum Meaning {
    Missing,
    /// Missing among numbers and dates, but a category among words, as `none` and `-` are.
    Placeholder,
    /// With its unit or currency sign, if any.
    Number(Readings, Box<str>),
    Date(Readings),
    Word,
}

impl Meaning {
    pub fn of(cell: &str) -> Self {
        let text = trimmed(cell);
        let among = |markers: &[&str]| markers.iter().any(|m| m.eq_ignore_ascii_case(text));
        if among(&MISSING) {
            Self::Missing
        } else if among(&MISSING_AMONG_NUMBERS) {
            Self::Placeholder
        } else if let Ok(value) = fast_float2::parse::<f64, _>(text) {
            // Only a point before three digits can also separate thousands.
            let comma = if text.contains('.') { signed(text, ',') } else { Some(value) };
            match value.is_nan() {
                true => Self::Missing,
                false => Self::Number([value, comma.unwrap_or(f64::NAN)], "".into()),
            }
        } else {
            date::days(text).map(Self::Date).or_else(|| formatted(text)).unwrap_or(Self::Word)
        }
    }

    pub fn is_value(&self) -> bool {
        matches!(self, Self::Number(..) | Self::Date(_))
    }
}

/// A finite number with no grouping or unit.
pub(crate) fn plain_number(cell: &[u8], decimal_comma: bool) -> Option<f64> {
    let mut cell = cell.trim_ascii();
    let mut buffer = [0; 40];
    if decimal_comma {
        let swapped = buffer.get_mut(..cell.len())?;
        for (to, &from) in swapped.iter_mut().zip(cell) {
            *to = match from {
                b',' => b'.',
                b'.' => b',',
                other => other,
            };
        }
        cell = swapped;
    }
    fast_float2::parse::<f64, _>(cell).ok().filter(|value| value.is_finite())
}

/// A number as a spreadsheet shows it: `$1,200.50`, `(17)`, `1 234,5 kg`, `12%`.
fn formatted(text: &str) -> Option<Meaning> {
    if text.len() > 64 || !text.bytes().any(|byte| byte.is_ascii_digit()) {
        return None;
    }
    let in_unit = |c: char| c.is_alphabetic() || matches!(c, '%' | '°' | '/' | '²' | '³');
    let (number, unit) = match text.matches(CURRENCIES).next() {
        Some(sign) => (text.replacen(sign, "", 1), sign),
        None => {
            let (number, unit) = text.split_at(text.trim_end_matches(in_unit).len());
            // `4G` and `2nd` are names, not measurements.
            let name = (unit.len() == 1 && unit != "%") || ["st", "nd", "rd", "th"].contains(&unit);
            if unit.len() > 12 || (name && !number.ends_with(char::is_whitespace)) {
                return None;
            }
            // `1 year` and `2 years` have one unit.
            (number.to_owned(), unit.strip_suffix('s').filter(|one| one.len() > 2).unwrap_or(unit))
        }
    };
    let readings = ['.', ','].map(|mark| signed(number.trim(), mark).unwrap_or(f64::NAN));
    readings.iter().any(|value| !value.is_nan()).then(|| Meaning::Number(readings, unit.into()))
}

fn signed(text: &str, mark: char) -> Option<f64> {
    let negative =
        (text.strip_prefix(['-', '−', '–'])).or_else(|| text.strip_prefix('(')?.strip_suffix(')'));
    match negative {
        Some(digits) => grouped(digits.trim(), mark).map(|value| -value),
        None => grouped(text.strip_prefix('+').unwrap_or(text), mark),
    }
}

/// Digits with the decimal `mark`, and perhaps separators between the thousands.
fn grouped(text: &str, mark: char) -> Option<f64> {
    let (whole, fraction) = match text.split_once(mark) {
        Some((_, "")) => return None,
        Some(parts) => parts,
        None => (text, ""),
    };
    let mut digits = whole.to_owned();
    if let Some(separator) = whole.chars().find(|c| !c.is_ascii_digit()) {
        let mut groups = whole.split(separator);
        let first = groups.next()?;
        let regular = ".,'’ \u{a0}\u{202f}".contains(separator)
            && (1..=3).contains(&first.len())
            && !first.starts_with('0')
            && groups.all(|group| group.len() == 3 && group.bytes().all(|b| b.is_ascii_digit()));
        digits = regular.then(|| whole.replace(separator, ""))?;
    }
    fast_float2::parse(format!("{digits}.{fraction}")).ok()
}

/// A cell without the spaces or single quotes around it.
pub(crate) fn trimmed(cell: &str) -> &str {
    let padding = |c: char| c.is_whitespace() || matches!(c, '\0' | '\u{feff}' | '\u{200b}');
    let text = cell.trim_matches(padding);
    let unquoted = text.strip_prefix('\'').and_then(|text| text.strip_suffix('\''));
    unquoted.map_or(text, |text| text.trim_matches(padding))
}

/// A name or level as it is shown: one kind of space, and accents composed.
pub(crate) fn tidied(cell: &str) -> String {
    let words: Vec<_> = trimmed(cell).split_whitespace().collect();
    let text = words.join(" ").replace("\"\"", "\"");
    if text.is_ascii() { text } else { text.nfc().collect() }
}

/// What names or levels share when they count as the same, as `Yes`, `yes.` and `ｙｅｓ` do.
pub(crate) fn key(cell: &str) -> String {
    let text = tidied(cell);
    let text = if text.is_ascii() { text } else { text.nfkc().collect() };
    text.trim_end_matches('.').to_lowercase()
}

/// Column names also match across spaces and underscores: `Body Mass` finds `body_mass`.
pub(crate) fn name_key(cell: &str) -> String {
    key(cell).replace([' ', '_'], "")
}

/// The one spelling of a number as a label: `+1` and `1.0` are both `1`.
pub(crate) fn label(value: f64) -> String {
    (value + 0.0).to_string()
}
