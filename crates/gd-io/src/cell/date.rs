//! Dates in their usual spellings, as days since 1970-01-01, and times as fractions of a day.

use jiff::SignedDuration;
use jiff::civil::{Date, DateTime, Time};
use jiff::fmt::{strtime::BrokenDownTime, temporal::Pieces};

use super::Readings;

const CLOCKS: [&str; 4] = ["%H:%M", "%I:%M %p", "%H:%M:%S%.f", "%I:%M:%S%.f %p"];

/// The date read month first, day first and year first. A time of day is the fraction.
pub(super) fn days(text: &str) -> Option<Readings> {
    if !(6..=48).contains(&text.len()) || !text.is_ascii() {
        return None;
    }
    if text.as_bytes()[4] == b'-'
        && let Ok(iso) = Pieces::parse(text)
    {
        let ahead = iso.to_numeric_offset().map_or(0, |offset| offset.seconds());
        return Some(
            [since_1970(iso.date()) + fraction(iso.time().unwrap_or(Time::MIN), ahead); 3],
        );
    }
    let (date, time) = match text.find(':') {
        Some(colon) => {
            let date = text[..colon].trim_end_matches(|c: char| c.is_ascii_digit());
            (date.trim_end_matches(['T', ' ', ',']), time_of_day(&text[date.len()..])?)
        }
        None => (text, 0.0),
    };
    let runs = date.as_bytes().chunk_by(|a, b| {
        (a.is_ascii_digit() && b.is_ascii_digit())
            || (a.is_ascii_alphabetic() && b.is_ascii_alphabetic())
    });
    // The separators, and the endings of `1st` to `4th`.
    let is_filler = |run: &[u8]| {
        matches!(run, b"-" | b"/" | b"." | b"," | b" " | b"st" | b"nd" | b"rd" | b"th")
    };
    let mut fields = runs.filter(|run| !is_filler(run));
    let fields: [_; 4] = std::array::from_fn(|_| fields.next().unwrap_or_default());
    let is_name = |field: &[u8]| field.first().is_some_and(u8::is_ascii_alphabetic);
    let only = |mark: u8| date.bytes().filter(|b| !b.is_ascii_digit()).eq([mark; 2]);
    let read = |y, m, d| civil(y, m, d).map_or(f64::NAN, |date| since_1970(date) + time);
    let readings = match fields {
        [y, m, [], _] if y.len() == 4 && m.len() == 2 && date.contains('-') => {
            [read(y, m, b"1"); 3]
        }
        [m, y, [], _] if is_name(m) && (y.len() == 4 || date.contains('-')) => {
            [read(y, m, b"1"); 3]
        }
        [y, m, d, []] if y.len() == 4 && !is_name(y) && !date.contains(',') => [read(y, m, d); 3],
        [m, d, y, []] | [d, m, y, []] if is_name(m) => [read(y, m, d); 3],
        // With a short day and year, `1.2.10` is a version and `1-2-10` a score.
        _ if date.len() < 8 && !only(b'/') => return None,
        [d, m, y, []] if only(b'.') => [read(y, m, d), read(y, m, d), read(d, m, y)],
        [a, b, y, []] if only(b'/') || only(b'-') => [read(y, a, b), read(y, b, a), read(a, b, y)],
        _ => return None,
    };
    readings.iter().any(|days| !days.is_nan()).then_some(readings)
}

fn civil(year: &[u8], month: &[u8], day: &[u8]) -> Option<Date> {
    let parse = |format, field| BrokenDownTime::parse(format, field).ok();
    let day = number(day)?.try_into().ok()?;
    let year = if year.len() == 4 {
        number(year)?
    } else {
        parse("%y", year).filter(|_| year.len() == 2)?.year()?
    };
    let name = if month.eq_ignore_ascii_case(b"sept") { &month[..3] } else { month };
    let named = || parse("%b", name).or_else(|| parse("%B", name))?.month();
    Date::new(year, number(month).map_or_else(named, |month| month.try_into().ok())?, day).ok()
}

/// The value of a field, which is all digits if it starts with one.
fn number(field: &[u8]) -> Option<i16> {
    let append = |n: i16, digit: &u8| n.checked_mul(10)?.checked_add((digit - b'0').into());
    field.first().filter(|first| first.is_ascii_digit())?;
    field.iter().try_fold(0, append)
}

/// `9:30`, `09:30:15.5`, `9:30 PM`, and these with a zone, which is taken off.
pub(super) fn time_of_day(text: &str) -> Option<f64> {
    // With one digit after the colon, it is a score or a ratio.
    let minutes = text.split_once(':')?.1.as_bytes();
    minutes.get(1).filter(|second| second.is_ascii_digit())?;
    CLOCKS[if minutes.get(2) == Some(&b':') { 2.. } else { 0.. }].iter().find_map(|format| {
        let (clock, length) = BrokenDownTime::parse_prefix(format, text).ok()?;
        Some(fraction(clock.to_time().ok()?, seconds_ahead(text[length..].trim())?))
    })
}

/// `Z`, `UTC`, `+01:00`, `-0330`, `GMT+5:30`, or nothing.
fn seconds_ahead(zone: &str) -> Option<i32> {
    let offset = zone.trim_start_matches(char::is_alphabetic);
    let name = &zone[..zone.len() - offset.len()];
    ["", "Z", "UTC", "GMT"].iter().find(|utc| utc.eq_ignore_ascii_case(name))?;
    let Some((sign, digits)) = offset.split_at_checked(1) else {
        return offset.is_empty().then_some(0);
    };
    // jiff wants two digits for the hours.
    let zero = "0".repeat(digits.split(':').next()?.len() % 2);
    let parse = |format| BrokenDownTime::parse(format, [sign, &zero, digits].concat()).ok();
    Some(parse("%:::z").or_else(|| parse("%z"))?.offset()?.seconds())
}

/// Days since 1970-01-01 as in ISO 8601, to the microsecond.
pub(crate) fn spelled(days: f64) -> Option<String> {
    let moment = moment(days)?;
    Some(if days.fract() == 0.0 { moment.date().to_string() } else { moment.to_string() })
}

/// The same for a fraction of a day.
pub(crate) fn spelled_time(fraction: f64) -> Option<String> {
    Some(moment(fraction)?.time().to_string())
}

fn moment(days: f64) -> Option<DateTime> {
    let since = SignedDuration::from_micros((days * 86_400e6).round() as i64);
    Date::constant(1970, 1, 1).to_datetime(Time::MIN).checked_add(since).ok()
}

fn since_1970(date: Date) -> f64 {
    (date.duration_since(Date::constant(1970, 1, 1)).as_hours() / 24) as f64
}

fn fraction(time: Time, seconds_ahead: i32) -> f64 {
    (time.duration_since(Time::MIN).as_secs_f64() - f64::from(seconds_ahead)) / 86_400.0
}
