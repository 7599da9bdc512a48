//! The code of each text in a column of categories.

use std::sync::LazyLock;

use foldhash::HashMap;

use super::{Column, Encoding};
use crate::cell::number::is_code;
use crate::cell::text::{key, level};
use crate::cell::{Kind, Meaning, is_marker};
use crate::error::Result;
use crate::table::Cells;

impl Column {
    /// In a column of categories, gives each text the index of its level. Returns the unknown ones.
    pub fn encode_levels(&self, cells: &mut Cells) -> Result<Vec<String>> {
        let Encoding::Categories { ref levels, as_written } = self.encoding else {
            return Ok(Vec::new());
        };
        let gap = if self.has_indicator() { levels.len() as f64 } else { f64::NAN };
        cells.check_flat()?;
        cells.list_all()?;
        cells.check_utf8()?;
        let coded = Vec::from_iter(levels.iter().cloned().zip((0u32..).map(f64::from)));
        let by_name: HashMap<_, _> =
            coded.iter().map(|(name, code)| (key(&level(name)), *code)).collect();
        // Another program may spell a number differently: `0.50` as `0.5` or `0,5`.
        let values = move |name: &str| match Meaning::of(name) {
            Meaning::Value(Kind::Number, both) if !(as_written && is_code(name.as_bytes())) => {
                Vec::from_iter(both.into_iter().filter(|x| !x.is_nan()).map(f64::to_bits))
            }
            _ => Vec::new(),
        };
        let first_value = move |(name, code): (String, f64)| Some((*values(&name).first()?, code));
        let by_value =
            LazyLock::new(move || HashMap::from_iter(coded.into_iter().filter_map(first_value)));
        let is_gap = |name: &str, meaning: &Meaning| {
            *meaning == Meaning::Missing || (*meaning == Meaning::Placeholder && is_marker(name))
        };
        cells.encode(move |spelling, meaning| {
            let name = level(spelling);
            let known = by_name.get(&key(&name));
            match known.or_else(|| values(&name).iter().find_map(|x| by_value.get(x))) {
                Some(&code) if *meaning != Meaning::Missing => code,
                _ if is_gap(&name, meaning) => gap,
                _ => f64::NAN,
            }
        });
        let unknown = cells.encoded().filter(|(_, _, code)| code.is_nan());
        let names = unknown.map(|(text, meaning, _)| (level(&cells.spelling(text)), meaning));
        Ok(names.filter(|(name, meaning)| !is_gap(name, meaning)).map(|(name, _)| name).collect())
    }
}
