/// Why settings cannot be run or drawn.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The formula cannot be read.
    #[error(transparent)]
    Formula(#[from] gd_formula::ParseError),
    /// A setting cannot be read, or does not go with the others.
    #[error("{message}")]
    Setting {
        /// Its name, as an option and in the playground's address.
        name: &'static str,
        /// What is wrong with it.
        message: String,
    },
    /// A run cannot begin.
    #[error(transparent)]
    Descent(#[from] gd_core::Error),
    /// A figure cannot be drawn.
    #[error(transparent)]
    Figure(#[from] gd_plot::Error),
}

impl Error {
    pub(crate) fn of(name: &'static str, message: impl ToString) -> Self {
        Self::Setting { name, message: message.to_string() }
    }

    pub(crate) fn unless(
        holds: bool,
        name: &'static str,
        message: impl ToString,
    ) -> Result<(), Self> {
        if holds { Ok(()) } else { Err(Self::of(name, message)) }
    }
}
