//! Finds all the cells of a line without quotes at once, so that reading one need not wait for
//! the end of the one before.

use fearless_simd::{Level, dispatch, prelude::*, u8x64};

/// Puts where each cell of the first line ends into `ends`, and says whether that line has just so
/// many cells and no quote. The last bytes of a text are never taken for such a line.
#[inline]
pub(super) fn cell_ends(text: &[u8], separator: u8, ends: &mut [usize]) -> bool {
    dispatch!(Level::new(), simd => with(simd, text, separator, ends))
}

#[inline(always)]
fn with<S: Simd>(simd: S, text: &[u8], separator: u8, ends: &mut [usize]) -> bool {
    let mut count = 0;
    for (start, chunk) in (0..).step_by(64).zip(text.as_chunks().0) {
        let bytes = u8x64::load_array_ref(simd, chunk);
        let stops =
            (bytes.simd_eq(b'\n') | bytes.simd_eq(b'\r') | bytes.simd_eq(b'"')).to_bitmask();
        // The bits below the first stop.
        let mut separators = bytes.simd_eq(separator).to_bitmask() & stops.wrapping_sub(1) & !stops;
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
