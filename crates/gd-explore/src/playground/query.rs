//! The named values of an address or a request.

use std::{collections::HashMap, fmt::Display, ops::RangeInclusive, str::FromStr};

use crate::Error;

/// The most runs on the page, which is as many as one picture shows clearly.
pub const RUNS: usize = 6;

pub struct Query(HashMap<String, String>);

impl Query {
    pub fn new(text: &str) -> Self {
        Self(form_urlencoded::parse(text.as_bytes()).into_owned().collect())
    }

    /// Takes from `defaults` the values that this query does not name.
    pub fn or(self, defaults: &str) -> Self {
        let mut all = Self::new(defaults);
        all.0.extend(self.0);
        all
    }

    pub fn names(&self, name: &str) -> bool {
        self.0.contains_key(name)
    }

    /// An empty value stands for none, also where there is a default.
    pub fn text(&self, name: &str) -> Option<&str> {
        self.0.get(name).map(|value| value.trim()).filter(|value| !value.is_empty())
    }

    pub fn value<T: FromStr<Err: Display>>(&self, name: &'static str) -> Result<Option<T>, Error> {
        self.text(name).map(|text| parse(name, text)).transpose()
    }

    pub fn within<T: FromStr<Err: Display> + PartialOrd + Display>(
        &self,
        name: &'static str,
        limits: RangeInclusive<T>,
    ) -> Result<Option<T>, Error> {
        self.text(name).map(|text| within(name, text, &limits)).transpose()
    }

    /// A setting that the runs share, or of which each has its own, with semicolons between them.
    pub fn each<T>(
        &self,
        name: &'static str,
        read: impl Fn(&str) -> Result<T, Error>,
    ) -> Result<Vec<T>, Error> {
        let values = self.text(name).unwrap_or_default().split(';').map(str::trim);
        Error::unless(
            values.clone().count() <= RUNS,
            name,
            format!("the page shows at most {RUNS} runs"),
        )?;
        values.map(read).collect()
    }
}

pub fn parse<T: FromStr<Err: Display>>(name: &'static str, text: &str) -> Result<T, Error> {
    text.parse()
        .map_err(|cause| Error::of(name, format!("cannot read `{text}` as the {name}: {cause}")))
}

pub fn within<T: FromStr + PartialOrd + Display>(
    name: &'static str,
    text: &str,
    limits: &RangeInclusive<T>,
) -> Result<T, Error> {
    let (low, high) = (limits.start(), limits.end());
    let outside =
        || Error::of(name, format!("the {name} must be from {low} to {high}, not `{text}`"));
    text.parse().ok().filter(|value| limits.contains(value)).ok_or_else(outside)
}

/// An address of these names and values. Signs that are safe in one stay as they are, to be read.
pub fn address(pairs: &[(&str, String)]) -> String {
    let encoded = form_urlencoded::Serializer::new(String::new()).extend_pairs(pairs).finish();
    encoded.replace("%2C", ",").replace("%3B", ";")
}
