//! Numbers as people write them.

const CURRENCIES: [char; 5] = ['$', '€', '£', '¥', '₹'];
/// Whole numbers of more digits may differ and still round to one `f64`.
pub(crate) const EXACT_DIGITS: usize = 15;

/// The number with a decimal point and with a decimal comma, NaN where it cannot be, and its unit.
pub(super) fn read(text: &str) -> Option<([f64; 2], &str)> {
    let Ok(value) = fast_float2::parse::<f64, _>(text) else { return formatted(text) };
    // Only a point before three digits can also separate thousands.
    let comma = if text.contains('.') { signed(text, ',') } else { Some(value) };
    (!value.is_nan()).then_some(([value, comma.unwrap_or(f64::NAN)], ""))
}

/// Whether this is a whole number that its value would not spell again: `007`, or a very long one.
pub(crate) fn is_code(text: &[u8]) -> bool {
    (matches!(text, [b'0', _, ..]) || text.len() > EXACT_DIGITS)
        && text.iter().all(u8::is_ascii_digit)
}

/// The one spelling of a number as a label: `+1` and `1.0` are both `1`.
pub(crate) fn label(value: f64) -> String {
    (value + 0.0).to_string()
}

/// A number as a spreadsheet shows it: `$1,200.50`, `(17)`, `1 234,5 kg`, `12%`.
fn formatted(text: &str) -> Option<([f64; 2], &str)> {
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
    readings.iter().any(|value| !value.is_nan()).then_some((readings, unit))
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
