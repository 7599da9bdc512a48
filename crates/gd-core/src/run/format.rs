//! The versions of saved formats, and how a checkpoint of an earlier one is read.

use crate::verdict::Verdict;
use crate::{Status, Trouble};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// The version of a saved format. It is written as the number `CURRENT`, and reading any other is
/// an error that says so.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(into = "u64", try_from = "u64")]
pub struct FormatVersion<const CURRENT: u64>;

impl<const CURRENT: u64> From<FormatVersion<CURRENT>> for u64 {
    fn from(_: FormatVersion<CURRENT>) -> u64 {
        CURRENT
    }
}

impl<const CURRENT: u64> TryFrom<u64> for FormatVersion<CURRENT> {
    type Error = String;

    fn try_from(found: u64) -> Result<Self, String> {
        let advice = if found > CURRENT { "; it needs a newer release" } else { "" };
        (found == CURRENT).then_some(Self).ok_or_else(|| {
            format!(
                "this has format version {found}, but this release writes version {CURRENT}{advice}"
            )
        })
    }
}

/// A checkpoint's version. Version 1 lacks the last part of version 2, which starts afresh.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(into = "u64", try_from = "u64")]
pub(super) struct Version(u64);

impl Version {
    pub const FIRST: Self = Self(1);
    pub const CURRENT: Self = Self(2);
}

impl From<Version> for u64 {
    fn from(version: Version) -> u64 {
        version.0
    }
}

impl TryFrom<u64> for Version {
    type Error = String;

    fn try_from(found: u64) -> Result<Self, String> {
        if found != Self::FIRST.0 {
            FormatVersion::<{ Self::CURRENT.0 }>::try_from(found)?;
        }
        Ok(Self(found))
    }
}

/// Reads the last part of a checkpoint. A format without field names can only tell that it is
/// missing by failing.
pub(super) fn or_default<'de, T: Deserialize<'de> + Default, D: Deserializer<'de>>(
    deserializer: D,
) -> Result<T, D::Error> {
    let is_strict = deserializer.is_human_readable();
    T::deserialize(deserializer)
        .or_else(|error| if is_strict { Err(error) } else { Ok(T::default()) })
}

/// How a checkpoint spells the causes that end a run between steps. None of those has figures.
pub(super) mod verdict {
    use super::*;

    /// The first two only keep the others at their places in version 1.
    #[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
    #[serde(rename_all = "snake_case")]
    enum Name {
        RateTooLarge,
        WrongGradient,
        Unbounded,
        NotFinite,
        NoDescent,
        Plateau,
        Saddle,
    }

    const NAMES: [(Name, Trouble); 5] = [
        (Name::Unbounded, Trouble::Unbounded),
        (Name::NotFinite, Trouble::NotFinite),
        (Name::NoDescent, Trouble::NoDescent),
        (Name::Plateau, Trouble::Plateau),
        (Name::Saddle, Trouble::Saddle),
    ];

    pub fn serialize<S: Serializer>(verdict: &Option<Verdict>, to: S) -> Result<S::Ok, S::Error> {
        let name = |cause| NAMES.iter().find(|pair| Some(pair.1) == cause).map(|pair| pair.0);
        verdict.map(|(status, cause)| (status, name(cause))).serialize(to)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(from: D) -> Result<Option<Verdict>, D::Error> {
        let cause = |name| NAMES.iter().find(|pair| Some(pair.0) == name).map(|pair| pair.1);
        let saved = Option::<(Status, Option<Name>)>::deserialize(from)?;
        Ok(saved.map(|(status, name)| (status, cause(name))))
    }
}
