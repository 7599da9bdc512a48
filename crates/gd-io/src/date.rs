//! Dates in their usual spellings, as days since 1970-01-01.

use jiff::civil::{Date, Time};

use crate::cell::Readings;

const MONTHS: [&str; 12] = [
    "january",
    "february",
    "march",
    "april",
    "may",
    "june",
    "july",
    "august",
    "september",
    "october",
    "november",
    "december",
];

/// The date read month first and day first. A time of day is the fraction.
pub(crate) fn days(text: &str) -> Option<Readings> {
    if text.len() > 48 {
        return None;
    }
    if let Some(days) = iso(text) {
        return Some([days; 2]);
    }
    let (date, time) = match text.find(':') {
        Some(colon) => {
            let date = text[..colon].trim_end_matches(|c: char| c.is_ascii_digit());
            (date.trim_end_matches(['T', ' ', ',']), fraction_of_day(&text[date.len()..])?)
        }
        None => (text, 0.0),
    };
    let mut fields = date.split(['-', '/', '.', ',', ' ']).filter(|field| !field.is_empty());
    let fields: [_; 4] = std::array::from_fn(|_| fields.next().unwrap_or(""));
    let is_name = |field: &str| field.starts_with(char::is_alphabetic);
    let only = |mark: char| date.matches(mark).count() == 2 && !date.contains(' ');
    let orders = match fields {
        [y, m, "", _] if y.len() == 4 && m.len() == 2 && date.contains('-') => [[y, m, "1"]; 2],
        [m, y, "", _] if is_name(m) && y.len() == 4 => [[y, m, "1"]; 2],
        [y, m, d, ""] if y.len() == 4 && !is_name(y) && !date.contains(',') => [[y, m, d]; 2],
        [m, d, y, ""] if is_name(m) => [[y, m, d]; 2],
        [d, m, y, ""] if is_name(m) => [[y, m, d]; 2],
        // With a short day and year, `1.2.10` is a version and `1-2-10` a score.
        _ if date.len() < 8 && !only('/') => return None,
        [d, m, y, ""] if only('.') => [[y, m, d]; 2],
        [a, b, y, ""] if only('/') || only('-') => [[y, a, b], [y, b, a]],
        _ => return None,
    };
    let readings = orders.map(|fields| since_1970(fields).map_or(f64::NAN, |days| days + time));
    readings.iter().any(|days| !days.is_nan()).then_some(readings)
}

/// A short cut for `2024-01-31` and `2024-01-31T09:30:15`, as programs write them by the million.
fn iso(text: &str) -> Option<f64> {
    let time = match text.as_bytes() {
        [_, _, _, _, b'-', _, _, b'-', _, _] => 0.0,
        [_, _, _, _, b'-', _, _, b'-', _, _, b'T' | b' ', _, _, b':', ..] => {
            fraction_of_day(&text[11..])?
        }
        _ => return None,
    };
    Some(since_1970([&text[..4], &text[5..7], &text[8..10]])? + time)
}

fn since_1970([year, month, day]: [&str; 3]) -> Option<f64> {
    let year = match (year.len(), year.parse().ok()?) {
        (4, year) => year,
        (2, year @ 69..) => 1900 + year,
        (2, year) => 2000 + year,
        _ => return None,
    };
    let named = |name: &&str| {
        month.len() >= 3 && name.get(..month.len()).is_some_and(|n| n.eq_ignore_ascii_case(month))
    };
    let month = month.parse().ok().or_else(|| Some(MONTHS.iter().position(named)? as i8 + 1))?;
    let day = day.trim_end_matches(['s', 't', 'n', 'd', 'r', 'h']).parse().ok()?;
    let since = Date::new(year, month, day).ok()?.duration_since(Date::constant(1970, 1, 1));
    Some((since.as_hours() / 24) as f64)
}

/// `9:30`, `09:30:15.5`, `9:30 PM`, and these with `Z`, `UTC` or an offset, which is taken off.
fn fraction_of_day(text: &str) -> Option<f64> {
    let length = text.bytes().position(|byte| !matches!(byte, b'0'..=b'9' | b':' | b'.'));
    let (clock, suffix) = text.split_at(length.unwrap_or(text.len()));
    let time: Time = match clock.as_bytes() {
        [_, b':', ..] => format!("0{clock}").parse().ok()?,
        _ => clock.parse().ok()?,
    };
    let hours_ahead = match suffix.trim().to_ascii_uppercase().as_str() {
        "AM" if time.hour() == 12 => 12.0,
        "PM" if time.hour() < 12 => -12.0,
        "" | "Z" | "UTC" | "GMT" | "AM" | "PM" => 0.0,
        offset if offset.starts_with(['+', '-']) => {
            let digits = format!("{:0<5}", offset.replace(':', "")).parse::<i16>().ok()?;
            f64::from(digits / 100) + f64::from(digits % 100) / 60.0
        }
        _ => return None,
    };
    Some((time.duration_since(Time::MIN).as_secs_f64() - hours_ahead * 3600.0) / 86_400.0)
}
