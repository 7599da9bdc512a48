//! The notes and errors of reading, with the options that would undo or mend them.

use gd_io::{Note, Setting, TargetKind};

/// What a file is read for. It decides which options there are.
#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    Fit,
    Curve,
    Test,
    Predict,
}

impl Purpose {
    pub fn notes(self, notes: &[Note]) -> Vec<String> {
        let advised = |note: &Note| match self.advice(note.remedies()) {
            advice if advice.is_empty() => note.to_string(),
            advice => format!("{note} {advice}."),
        };
        notes.iter().map(advised).collect()
    }

    pub fn error(self, error: gd_io::Error) -> anyhow::Error {
        match self.advice(error.cause.remedies()) {
            advice if advice.is_empty() => error.into(),
            advice => anyhow::anyhow!("{}. {advice}.", error.to_string().trim_end_matches('.')),
        }
    }

    fn advice(self, settings: &[Setting]) -> String {
        Vec::from_iter(settings.iter().filter_map(|&setting| self.option(setting))).join("; ")
    }

    fn option(self, setting: Setting) -> Option<&'static str> {
        Some(match setting {
            Setting::Decimal => "--decimal point or --decimal comma settles it",
            Setting::DateOrder => "--date-order dmy, mdy or ymd settles it",
            Setting::Header => "--header yes, no or LINE says where the names are",
            Setting::Missing => "--missing lists the cells that are missing",
            Setting::Encoding => "--encoding names another, such as Excel's windows-1252",
            Setting::Target if self == Self::Test => "--test-target names it",
            Setting::Impute if self == Self::Predict => {
                "A model fitted with --impute fills gaps in"
            }
            Setting::Impute if self == Self::Curve => return None,
            Setting::Impute => "--impute keeps incomplete rows",
            _ if self != Self::Fit => return None,
            Setting::Target => "--target names the column to predict",
            Setting::TargetKind(TargetKind::Numbers) => "--model linear would fit them as numbers",
            Setting::TargetKind(_) => "--model logistic would fit them as classes",
            Setting::Features => "--features can ask for any column",
            Setting::Exclude => "--exclude leaves a column out",
            Setting::Categorical => "--categorical reads a column as categories",
            Setting::Numeric => "--numeric reads a column as numbers",
        })
    }
}
