//! Which indices of a libsvm file become features.

use crate::error::{Cause, Result};
use crate::note::Note;
use crate::options::Options;
use crate::schema::Indices;
use crate::table::Sheet;

/// Indices that never occur are empty columns, up to this many. More would cost a model time and
/// memory out of all proportion to the file.
const MOST_UNUSED: usize = 1_000_000;

/// The indices of a training file. They start at 1 unless a 0 occurs.
pub(super) fn choose(file: &Sheet, options: &Options, notes: &mut Vec<Note>) -> Result<Indices> {
    let base = u32::from(file.zero.is_none());
    let all = base..file.largest.map_or(base, |largest| largest + 1);
    let find = |name: &String| {
        let index = name.trim().parse().ok().filter(|index| all.contains(index));
        index
            .map(|index: u32| index as usize)
            .ok_or_else(|| Cause::MissingIndex(name.clone(), all.clone()))
    };
    let mut used = vec![options.features.is_none(); all.end as usize];
    if let Some(wanted) = &options.features {
        wanted.iter().try_for_each(|name| find(name).map(|index| used[index] = true))?;
    } else if all.len() > MOST_UNUSED {
        let occurs = occurring(file, used.len())?;
        let unused = all.clone().filter(|&index| !occurs[index as usize]).count();
        if unused > MOST_UNUSED {
            notes.push(Note::UnusedIndices(unused as u32));
            used = occurs;
        }
    }
    options.exclude.iter().try_for_each(|name| find(name).map(|index| used[index] = false))?;
    let chosen: Vec<_> = all.clone().filter(|&index| used[index as usize]).collect();
    if chosen.is_empty() {
        return Err(Cause::NoFeatures(Vec::new()).into());
    }
    Ok(Indices {
        base,
        width: all.end - base,
        chosen: (chosen.len() < all.len()).then_some(chosen),
    })
}

/// Whether each index occurs on any rank.
fn occurring(file: &Sheet, count: usize) -> Result<Vec<bool>> {
    let mut bits = vec![0u8; count.div_ceil(8)];
    file.each(
        |slot| file.load(slot),
        |part| {
            part.entries()
                .indices
                .iter()
                .for_each(|index| bits[*index as usize / 8] |= 1 << (index % 8));
            Ok(())
        },
    )?;
    let all = file.job.gather(bits);
    Ok((0..count)
        .map(|index| all.iter().any(|bits| bits[index / 8] >> (index % 8) & 1 == 1))
        .collect())
}
