//! Numbers as a reader wants them.

/// The least and the greatest of the finite values.
pub fn extent(values: impl IntoIterator<Item = f64>) -> Option<(f64, f64)> {
    let finite = values.into_iter().filter(|value| value.is_finite());
    let (low, high) = finite.fold((f64::MAX, f64::MIN), |(a, b), v| (a.min(v), b.max(v)));
    (low <= high).then_some((low, high))
}

/// The finite values in rising order.
pub fn sorted(values: impl IntoIterator<Item = f64>) -> Vec<f64> {
    let mut values: Vec<_> = values.into_iter().filter(|value| value.is_finite()).collect();
    values.sort_unstable_by(f64::total_cmp);
    values
}

/// The exponent of the leading digit.
pub fn magnitude(value: f64) -> i32 {
    (value.abs().log10() + 1e-14).floor().clamp(-400.0, 400.0) as i32
}

/// `value` with so many decimals, and a true minus sign.
pub fn fixed(value: f64, decimals: i32) -> String {
    format!("{:.*}", decimals.max(0) as usize, value + 0.0).replace('-', "−")
}

/// `value` as in 2.5×10⁻⁷, to at most so many digits.
pub fn scientific(value: f64, digits: i32) -> String {
    let text = format!("{value:.*e}", digits.clamp(1, 17) as usize - 1);
    let Some((mantissa, exponent)) = text.split_once('e').filter(|_| value != 0.0) else {
        return fixed(value, 0);
    };
    let raise = |c: char| c.to_digit(10).and_then(|d| "⁰¹²³⁴⁵⁶⁷⁸⁹".chars().nth(d as usize));
    let exponent: String = exponent.chars().map(|c| raise(c).unwrap_or('⁻')).collect();
    match trim(mantissa) {
        "1" => format!("10{exponent}"),
        mantissa => format!("{}×10{exponent}", mantissa.replace('-', "−")),
    }
}

/// As [`short`], with a plus sign too.
pub fn signed(value: f64, digits: i32) -> String {
    format!("{}{}", if value > 0.0 { "+" } else { "" }, short(value, digits))
}

/// `value` as figures print it: to at most so many digits, with a power of ten only if it is very large or small.
pub fn short(value: f64, digits: i32) -> String {
    match magnitude(value) {
        lead @ -3..=5 => trim(&fixed(value, digits - 1 - lead)).to_owned(),
        _ => scientific(value, digits),
    }
}

fn trim(number: &str) -> &str {
    if number.contains('.') { number.trim_end_matches('0').trim_end_matches('.') } else { number }
}
