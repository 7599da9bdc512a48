//! Reads the number at the start of a text, correctly rounded.
//!
//! A general parser branches on each number's sign and length, which a processor cannot predict.
//! The usual spellings are read here without such branches, and fast-float takes the rest.

use crate::cell::number::is_code;

/// The finite number that starts `text`, and its length. With a decimal `mark` other than the
/// point, only the usual spellings are read beyond the mark. `007` is read only if `padded`.
#[inline(always)]
pub(crate) fn leading(text: &[u8], mark: u8, padded: bool) -> Option<(f64, usize)> {
    let mut end;
    let window = match text.first_chunk() {
        Some(window) => window,
        None => {
            end = [0; WINDOW];
            end[..text.len()].copy_from_slice(text);
            &end
        }
    };
    if let Some(number) = usual(window, mark) {
        return Some(number);
    }
    let (value, length) = fast_float2::parse_partial::<f64, _>(text).ok()?;
    let is_refused = (mark != b'.' && text[..length].contains(&b'.'))
        || (!padded && text[0] == b'0' && is_code(&text[..length]));
    (value.is_finite() && !is_refused).then_some((value, length))
}

/// The first `length` bytes of `text`, if they are up to 8 digits, perhaps after a minus, and no code.
#[inline(always)]
pub(crate) fn whole(text: &[u8], length: usize) -> Option<f64> {
    const EACH: u64 = u64::MAX / 0xff;
    let text: &[u8; 9] = text.first_chunk()?;
    let negative = text[0] == b'-';
    let (text, count) =
        (&text[usize::from(negative)..], length.wrapping_sub(usize::from(negative)));
    if !(1..=8).contains(&count) {
        return None;
    }
    let word = (u64::from_le_bytes(*text.first_chunk()?) ^ (0x30 * EACH)) << (64 - 8 * count);
    let others = (word.wrapping_add(0x76 * EACH) | word) & (0x80 * EACH);
    if (others != 0) | ((text[0] == b'0') & (count > 1)) {
        return None;
    }
    let value = digits(text, count)? as i64 as f64;
    Some(f64::from_bits(value.to_bits() | (u64::from(negative) << 63)))
}

/// The bytes that `usual` may look at.
const WINDOW: usize = 48;
const POWERS: [u64; 9] = [1, 10, 100, 1_000, 10_000, 100_000, 1_000_000, 10_000_000, 100_000_000];

/// `-12345678.123456789012345678901234e-05`, or any shorter form, if its digits fit a `u64`.
#[inline(always)]
fn usual(text: &[u8; WINDOW], mark: u8) -> Option<(f64, usize)> {
    let negative = text[0] == b'-';
    let others = non_digits(text)? ^ (u128::from(negative) << 7);
    let (start, point) = (usize::from(negative), others.trailing_zeros() as usize / 8);
    if !(1..=8).contains(&(point - start)) {
        return None;
    }
    let (mut mantissa, mut places, mut end) = (digits(&text[start..], point - start)?, 0, point);
    if text[point] == mark {
        end = (others & (others - 1)).trailing_zeros() as usize / 8;
        if end == 16 {
            end += non_digits(&text[16..])?.trailing_zeros() as usize / 8;
        }
        places = end - point - 1;
        let mut take = |from: usize| {
            let count = places.saturating_sub(from).min(8);
            let more = digits(&text[point + 1 + from..], count)?;
            mantissa = mantissa.checked_mul(POWERS[count])?.checked_add(more)?;
            Some(())
        };
        take(0)?;
        if places > 8 {
            take(8).and_then(|()| take(16)).filter(|()| places <= 24 && end < 32)?;
        }
    } else if (text[0] == b'0') & (point > 1) {
        return None;
    }
    if text[end] | 0x20 == b'e' {
        let [sign @ (b'+' | b'-'), b'0', digit @ b'0'..=b'9', ..b'0' | b':'.., ..] =
            text[end + 1..]
        else {
            return None;
        };
        // The comma lies between the two signs, so this is 1 for a minus and -1 for a plus.
        let direction = isize::from(sign) - isize::from(b',');
        places = places.checked_add_signed(direction * isize::from(digit - b'0'))?;
        end += 4;
    }
    let value = quotient(mantissa, places)?;
    Some((f64::from_bits(value.to_bits() | (u64::from(negative) << 63)), end))
}

/// The top bit of each of the first 16 bytes that is no digit. A byte after one that is not ASCII
/// may be wrong, but that one has ended the number.
#[inline(always)]
fn non_digits(text: &[u8]) -> Option<u128> {
    const EACH: u128 = u128::MAX / 0xff;
    let word = u128::from_le_bytes(*text.first_chunk()?) ^ (0x30 * EACH);
    Some((word.wrapping_add(0x76 * EACH) | word) & (0x80 * EACH))
}

/// The value of up to 8 digits. Neighbours are combined into pairs, then fours, then all eight.
#[inline(always)]
fn digits(text: &[u8], count: usize) -> Option<u64> {
    let word = u64::from_le_bytes(*text.first_chunk()?).unbounded_shl(64 - 8 * count as u32);
    let word = (word & 0x0f0f_0f0f_0f0f_0f0f).wrapping_mul((10 << 8) + 1) >> 8;
    let word = (word & 0x00ff_00ff_00ff_00ff).wrapping_mul((100 << 16) + 1) >> 16;
    Some((word & 0x0000_ffff_0000_ffff).wrapping_mul((10_000 << 32) + 1) >> 32)
}

/// For each k, the 64 leading bits r of 10⁻ᵏ, rounded down, and the s with 10⁻ᵏ ≈ r / 2ˢ.
const RECIPROCALS: [(u64, u32); 28] = {
    let (mut table, mut k) = ([(0, 0); 28], 0);
    while k < 28 {
        let five = 5u128.pow(k);
        let shift = 63 + five.next_power_of_two().ilog2();
        table[k as usize] = (((1 << shift) / five) as u64, shift + k);
        k += 1;
    }
    table
};

/// `mantissa / 10^places`, unless it is too close to halfway between two floats to tell.
#[inline(always)]
fn quotient(mantissa: u64, places: usize) -> Option<f64> {
    if places <= 8 && mantissa < 1 << 53 {
        // Both sides are exact, so the quotient is rounded once.
        return Some(mantissa as i64 as f64 / POWERS[places] as f64);
    }
    let (reciprocal, shift) = *RECIPROCALS.get(places)?;
    let zeros = mantissa.leading_zeros();
    let product = u128::from(mantissa.checked_shl(zeros)?) * u128::from(reciprocal);
    // The true product, in these units, lies between `low` and `low + 2`.
    let low = (product >> 66) as i64;
    let scale = f64::from_bits(u64::from(1023 + 66 - shift - zeros) << 52);
    (low as f64 == (low + 2) as f64).then_some(low as f64 * scale)
}
