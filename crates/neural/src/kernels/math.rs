//! Functions of many values, written so that the compiler vectorises them.

const LANES: usize = 16;

/// e to the power of `x`, within a few parts in a million.
#[inline(always)]
pub(crate) fn exp(x: f32) -> f32 {
    // Adding this leaves the nearest whole number in the low bits.
    const ROUNDER: f32 = 12_582_912.0;
    let power = if x < -86.0 { -86.0 } else { x } * std::f32::consts::LOG2_E;
    let rounded = power + ROUNDER;
    let rest = power - (rounded - ROUNDER);
    let series = [0.009_676_03, 0.055_503_4, 0.240_221_07, std::f32::consts::LN_2, 1.0];
    let fraction = series.into_iter().fold(0.001_340_04, |sum, term| sum * rest + term);
    f32::from_bits(fraction.to_bits().wrapping_add(rounded.to_bits() << 23))
}

/// `x` times the normal distribution's integral up to it, within 0.0001.
#[inline(always)]
pub(crate) fn gelu(x: f32) -> f32 {
    let near = x.clamp(-8.0, 8.0);
    let square = near * near;
    x / (1.0 + exp(near * (-1.595_015_8 + square * (-0.074_011_29 + square * 0.000_703_03))))
}

#[inline(always)]
fn reduce(
    values: &[f32],
    start: f32,
    term: impl Fn(f32) -> f32,
    join: impl Fn(f32, f32) -> f32,
) -> f32 {
    let (chunks, rest) = values.as_chunks::<{ 4 * LANES }>();
    let mut lanes = [start; 4 * LANES];
    for chunk in chunks {
        lanes.iter_mut().zip(chunk).for_each(|(lane, &value)| *lane = join(*lane, term(value)));
    }
    let mut fewer = [start; LANES];
    for chunk in lanes.as_chunks::<LANES>().0 {
        fewer.iter_mut().zip(chunk).for_each(|(lane, &value)| *lane = join(*lane, value));
    }
    fewer.into_iter().chain(rest.iter().map(|&value| term(value))).fold(start, &join)
}

#[inline(always)]
pub(crate) fn sum(values: &[f32], term: impl Fn(f32) -> f32) -> f32 {
    reduce(values, 0.0, term, |a, b| a + b)
}

#[inline(always)]
pub(crate) fn greatest(values: &[f32]) -> f32 {
    reduce(values, f32::MIN, |value| value, |a, b| if b > a { b } else { a })
}

/// The logarithm of the sum of the exponentials, which turns logits into log-probabilities.
#[inline(always)]
pub(crate) fn log_total(logits: &[f32]) -> f32 {
    let top = greatest(logits);
    top + sum(logits, |logit| exp(logit - top)).ln()
}
