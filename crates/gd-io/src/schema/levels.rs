//! The code of each text in a column of categories.

use std::cell::LazyCell;

use foldhash::HashMap;

use super::{Column, Encoding};
use crate::cell::number::is_code;
use crate::cell::text::{key, level};
use crate::cell::{Kind, Meaning, is_marker};
use crate::error::Result;
use crate::formats::{Cells, Text};

impl Column {
    /// In a column of categories, gives each text the index of its level. Returns the unknown ones.
    pub fn encode_levels(&self, cells: &mut Cells) -> Result<Vec<String>> {
        let Encoding::Categories { ref levels, as_written } = self.encoding else {
            return Ok(Vec::new());
        };
        let gap = if self.has_indicator() { levels.len() as f64 } else { f64::NAN };
        cells.spell_numbers()?;
        cells.check_utf8()?;
        let coded = || levels.iter().zip((0u32..).map(f64::from));
        let by_name: HashMap<_, _> =
            coded().map(|(name, code)| (key(&level(name)), code)).collect();
        // Another program may spell a number differently: `0.50` as `0.5` or `0,5`.
        let values = |name: &str| match Meaning::of(name) {
            Meaning::Value(Kind::Number, both) if !(as_written && is_code(name.as_bytes())) => {
                Vec::from_iter(both.into_iter().filter(|x| !x.is_nan()).map(f64::to_bits))
            }
            _ => Vec::new(),
        };
        let first_value = |(name, code): (&String, f64)| Some((*values(name).first()?, code));
        let by_value = LazyCell::new(|| HashMap::from_iter(coded().filter_map(first_value)));
        let mut unseen = Vec::new();
        let code = |(text, meaning): (&Text, &Meaning)| {
            let name = level(&cells.spelling(text));
            let known = by_name.get(&key(&name));
            match (meaning, known.or_else(|| values(&name).iter().find_map(|x| by_value.get(x)))) {
                (Meaning::Missing, _) => gap,
                (_, Some(&code)) => code,
                (Meaning::Placeholder, None) if is_marker(&name) => gap,
                _ => {
                    unseen.push(name);
                    f64::NAN
                }
            }
        };
        let codes = cells.texts().map(code).collect();
        cells.encode(codes);
        Ok(unseen)
    }
}
