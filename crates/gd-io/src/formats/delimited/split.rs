//! Finds all the cells of a line without quotes at once, so that reading one need not wait for
//! the end of the one before.

use wide::u8x16;

/// Puts where each cell of the first line ends into `ends`, and says whether that line has just so
/// many cells and no quote. The last bytes of a text are never taken for such a line.
#[inline]
pub(super) fn cell_ends(text: &[u8], separator: u8, ends: &mut [usize]) -> bool {
    let mut count = 0;
    for (start, chunk) in (0..).step_by(64).zip(text.as_chunks::<64>().0) {
        let (mut separators, mut stops) = (0u64, 0u64);
        for (at, &bytes) in (0..).step_by(16).zip(chunk.as_chunks().0) {
            let find = |byte| u8x16::from(bytes).simd_eq(u8x16::splat(byte));
            separators |= u64::from(find(separator).to_bitmask()) << at;
            stops |= u64::from((find(b'\n') | find(b'\r') | find(b'"')).to_bitmask()) << at;
        }
        // The bits below the first stop.
        separators &= stops.wrapping_sub(1) & !stops;
        while separators != 0 {
            let Some(end) = ends.get_mut(count) else { return false };
            *end = start + separators.trailing_zeros() as usize;
            (separators, count) = (separators & (separators - 1), count + 1);
        }
        if stops != 0 {
            let [last] = &mut ends[count..] else { return false };
            *last = start + stops.trailing_zeros() as usize;
            return text[*last] != b'"';
        }
    }
    false
}
