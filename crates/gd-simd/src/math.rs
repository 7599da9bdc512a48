//! Exponentials and logarithms on vectors, to within a few units in the last place. No library offers them
//! together with a choice of instructions at run time.

use fearless_simd::{f64x8, prelude::*};
use std::f64::consts::{LN_2, LOG2_E, SQRT_2};

/// Adding this to a small number rounds it, and leaves the integer in the lowest bits.
const ROUNDER: f64 = 1.5 * (1u64 << 52) as f64;
/// What `LN_2` lacks of ln 2 once its last 32 bits are cut off, so that multiples of the rest are exact.
const LN_2_HIGH: f64 = f64::from_bits(LN_2.to_bits() >> 32 << 32);
const LN_2_LOW: f64 = (LN_2 - LN_2_HIGH) + 2.319_046_813_846_299_6e-17;

/// Within this, eˣ is a normal number.
const EXP_RANGE: f64 = 708.0;

/// 1/k!
const EXP_SERIES: [f64; 14] = {
    let (mut terms, mut k) = ([1.0; 14], 1);
    while k < terms.len() {
        terms[k] = terms[k - 1] / k as f64;
        k += 1;
    }
    terms
};

/// 2/(2k + 1)
const ATANH_SERIES: [f64; 10] = {
    let (mut terms, mut k) = ([2.0; 10], 1);
    while k < terms.len() {
        terms[k] = 2.0 / (2 * k + 1) as f64;
        k += 1;
    }
    terms
};

/// Sums the even and the odd terms apart, which halves the chain of dependent operations.
#[inline(always)]
fn polynomial<S: Simd>(x: f64x8<S>, coefficients: &[f64]) -> f64x8<S> {
    let (last, pairs) = coefficients.as_chunks::<2>().0.split_last().expect("there are terms");
    let (square, mut even, mut odd) =
        (x * x, f64x8::splat(x.simd, last[0]), f64x8::splat(x.simd, last[1]));
    for pair in pairs.iter().rev() {
        (even, odd) = (even.mul_add(square, pair[0]), odd.mul_add(square, pair[1]));
    }
    odd.mul_add(x, even)
}

/// x as k·ln 2 + r with |r| ≤ ½ ln 2: 2ᵏ and r.
#[inline(always)]
fn reduce<S: Simd>(x: f64x8<S>) -> (f64x8<S>, f64x8<S>) {
    let rounded = x.mul_add(LOG2_E, ROUNDER);
    let k = rounded - ROUNDER;
    let r = k.mul_add(-LN_2_LOW, k.mul_add(-LN_2_HIGH, x));
    (f64x8::from_bits((rounded.to_bits() + 1023) << 52), r)
}

/// eˣ for x ≤ 0. Results that would be subnormal are 0.
#[inline(always)]
pub fn exp_of_negative<S: Simd>(x: f64x8<S>) -> f64x8<S> {
    let (power, r) = reduce(x);
    x.simd_lt(-EXP_RANGE).select(f64x8::splat(x.simd, 0.0), polynomial(r, &EXP_SERIES) * power)
}

/// eˣ for any x, and eˣ − 1 − x with all its digits also near 0.
#[inline(always)]
pub fn exp_and_excess<S: Simd>(x: f64x8<S>) -> (f64x8<S>, f64x8<S>) {
    let (power, r) = reduce(x);
    let excess = r * r * polynomial(r, &EXP_SERIES[2..]);
    let exp = x.simd_lt(-EXP_RANGE).select(f64x8::splat(x.simd, 0.0), (excess + r + 1.0) * power);
    let exp = x.simd_gt(EXP_RANGE).select(f64x8::splat(x.simd, f64::INFINITY), exp);
    (exp, x.abs().simd_lt(LN_2 / 2.0).select(excess, exp - 1.0 - x))
}

/// ln(x + shift) for a normal sum, as k·ln 2 + 2·atanh(s), where the sum is 2ᵏ·(1 + s)/(1 − s) and |s| < 0.172.
#[inline(always)]
fn ln_of_sum<S: Simd>(x: f64x8<S>, shift: f64) -> f64x8<S> {
    let exponent = x.mul_add(SQRT_2, SQRT_2 * shift).to_bits() >> 52;
    let power = f64x8::from_bits(exponent << 52);
    let k = f64x8::from_bits(exponent + ROUNDER.to_bits()) - (ROUNDER + 1023.0);
    let s = (x - (power - shift)) / (x + (power + shift));
    k.mul_add(LN_2, s * polynomial(s * s, &ATANH_SERIES))
}

/// ln(1 + x) for x ≥ 0.
#[inline(always)]
pub fn ln_1p<S: Simd>(x: f64x8<S>) -> f64x8<S> {
    ln_of_sum(x, 1.0)
}

/// ln x for a normal x > 0.
#[inline(always)]
pub fn ln<S: Simd>(x: f64x8<S>) -> f64x8<S> {
    ln_of_sum(x, 0.0)
}
