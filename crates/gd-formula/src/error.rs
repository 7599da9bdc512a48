/// Why a formula cannot be read, with a caret under the place.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}\n  {excerpt}\n  {caret:>width$}", caret = "^", width = column + 1)]
pub struct ParseError {
    message: String,
    excerpt: String,
    column: usize,
    place: usize,
}

impl ParseError {
    /// An error at the byte `place` of `text`. Of a long text only the surroundings are shown.
    pub(crate) fn new(text: &str, place: usize, message: impl Into<String>) -> Self {
        const REACH: usize = 36;
        let place = text[..place].chars().count();
        let skipped = place.saturating_sub(REACH);
        let printable = |c: char| if c.is_control() { ' ' } else { c };
        let mut rest = text.chars().skip(skipped).map(printable);
        let shown: String = rest.by_ref().take(2 * REACH).collect();
        let [before, after] =
            [skipped > 0, rest.next().is_some()].map(|cut| if cut { "…" } else { "" });
        let column = place - skipped + before.chars().count();
        Self { message: message.into(), excerpt: format!("{before}{shown}{after}"), column, place }
    }

    /// What is wrong, without the excerpt.
    pub fn message(&self) -> &str {
        &self.message
    }

    /// How many characters of the text come before the mistake.
    pub fn place(&self) -> usize {
        self.place
    }
}
