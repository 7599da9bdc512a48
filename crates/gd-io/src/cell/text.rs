//! When two texts are the same name or level.

use std::borrow::Cow;

use unicode_normalization::UnicodeNormalization;

/// A cell without its double quotes, within which a quote is written `""` or, by R, `\"`.
pub(crate) fn unquoted(raw: &[u8]) -> Cow<'_, str> {
    // The check is faster than the lossy conversion, which is hardly ever needed.
    let text =
        |bytes| str::from_utf8(bytes).map_or_else(|_| String::from_utf8_lossy(bytes), Cow::from);
    let [b'"', inside @ .., b'"'] = raw else { return text(raw) };
    if !inside.contains(&b'"') {
        return text(inside);
    }
    let inside = text(inside);
    let escape = ["\"\"", "\\\""].into_iter().find(|pair| !inside.replace(pair, "").contains('"'));
    escape.map_or(text(raw), |pair| inside.replace(pair, "\"").into())
}

/// A cell without the spaces or single quotes around it.
pub(crate) fn trimmed(cell: &str) -> &str {
    let padding = |c: char| c.is_whitespace() || matches!(c, '\0' | '\u{feff}' | '\u{200b}');
    let text = cell.trim_matches(padding);
    let unquoted = text.strip_prefix('\'').and_then(|text| text.strip_suffix('\''));
    unquoted.map_or(text, |text| text.trim_matches(padding))
}

/// A name as it is shown: one kind of space, and accents composed.
pub(crate) fn tidied(cell: &str) -> String {
    let text = Vec::from_iter(trimmed(cell).split_whitespace()).join(" ");
    if text.is_ascii() { text } else { text.nfc().collect() }
}

/// A level as it is shown. `+1` and `1.0` are `1`, but `01` and `1.10` may be codes, and stay.
pub(crate) fn level(cell: &str) -> String {
    let text = tidied(cell);
    let whole = text.trim_end_matches('0').strip_suffix('.').unwrap_or(&text);
    let whole = whole.strip_prefix('+').unwrap_or(whole);
    if whole.parse::<i64>().is_ok() { whole.to_owned() } else { text }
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
