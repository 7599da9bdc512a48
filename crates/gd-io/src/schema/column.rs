//! What a schema keeps of one column.

use foldhash::HashSet;
use serde::{Deserialize, Deserializer, Serialize};

use crate::cell::{Kind, text::key};
use crate::options::{DateOrder, Decimal};

/// The level, or the indicator, of a column's gaps.
const MISSING: &str = "(missing)";

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Column {
    pub name: String,
    #[serde(flatten)]
    pub encoding: Encoding,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub imputed: Option<Imputed>,
}

/// The fields that have defaults are those that models of format 1 lack.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub(crate) enum Encoding {
    Number {
        #[serde(default, skip_serializing_if = "String::is_empty")]
        unit: String,
        #[serde(default)]
        decimal: Option<Decimal>,
        /// Whether the other mark separated thousands.
        #[serde(default)]
        grouped: bool,
    },
    Date {
        #[serde(alias = "day_first", deserialize_with = "order_or_day_first")]
        order: Option<DateOrder>,
    },
    Time,
    Categories {
        /// The first is the reference.
        levels: Vec<String>,
        /// Whether codes such as `007` kept their spelling. In format 1 they stand for their value.
        #[serde(default)]
        as_written: bool,
    },
}

/// What stands in for a column's gaps.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Imputed {
    /// Whether the fit had gaps, so that they have an indicator.
    pub has_indicator: bool,
    /// The mean of a number, or of each indicator of a category.
    pub means: Vec<f64>,
}

impl Encoding {
    pub const NUMBER: Self = Self::Number { unit: String::new(), decimal: None, grouped: false };

    pub fn categories(levels: Vec<String>) -> Self {
        Self::Categories { levels, as_written: true }
    }

    /// With its format still open.
    pub fn of_kind(kind: Kind) -> Self {
        match kind {
            Kind::Number => Self::NUMBER,
            Kind::Measure(unit) => {
                Self::Number { unit: unit.into(), decimal: None, grouped: false }
            }
            Kind::Date => Self::Date { order: None },
            Kind::Time => Self::Time,
        }
    }
}

impl Column {
    pub fn new(name: String, encoding: Encoding) -> Self {
        Self { name, encoding, imputed: None }
    }

    pub fn levels(&self) -> Option<&[String]> {
        if let Encoding::Categories { levels, .. } = &self.encoding { Some(levels) } else { None }
    }

    /// `None` for categories.
    pub fn kind(&self) -> Option<Kind> {
        match &self.encoding {
            Encoding::Number { unit, .. } => Some(Kind::with_unit(unit)),
            Encoding::Date { .. } => Some(Kind::Date),
            Encoding::Time => Some(Kind::Time),
            Encoding::Categories { .. } => None,
        }
    }

    pub fn has_indicator(&self) -> bool {
        self.imputed.as_ref().is_some_and(|imputed| imputed.has_indicator)
    }

    /// How many features the column turns into.
    pub fn width(&self) -> usize {
        self.levels().map_or(1, |levels| levels.len() - 1) + usize::from(self.has_indicator())
    }

    pub fn features(&self) -> impl Iterator<Item = String> {
        let levels = self.levels().into_iter().flatten().skip(1).map(String::as_str);
        let indicators = levels.chain(self.has_indicator().then_some(MISSING));
        let value = self.levels().is_none().then(|| self.name.clone());
        value.into_iter().chain(indicators.map(|level| format!("{}={level}", self.name)))
    }

    pub(super) fn is_sound(&self) -> bool {
        let means = |count| self.imputed.as_ref().is_none_or(|it| it.means.len() == count);
        let Some(levels) = self.levels() else { return means(1) };
        let keys: HashSet<_> = levels.iter().map(|level| key(level)).collect();
        !levels.is_empty() && keys.len() == levels.len() && means(self.width())
    }
}

/// Format 1 has `true` for the day first, and `false` for the month.
fn order_or_day_first<'de, D: Deserializer<'de>>(from: D) -> Result<Option<DateOrder>, D::Error> {
    #[derive(Deserialize)]
    #[serde(untagged)]
    enum Saved {
        Order(Option<DateOrder>),
        DayFirst(bool),
    }
    Ok(match Saved::deserialize(from)? {
        Saved::Order(order) => order,
        Saved::DayFirst(true) => Some(DateOrder::DayFirst),
        Saved::DayFirst(false) => Some(DateOrder::MonthFirst),
    })
}
