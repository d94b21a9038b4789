//! Inner loops, compiled for several instruction sets and chosen at run time.
//!
//! Sums run in a fixed number of lanes, so every instruction set gives the same result.

const LANES: usize = 8;

/// Runs `work` with the widest vectors this processor has. Only inlined code benefits.
#[inline(always)]
pub(crate) fn vectorised<T>(work: impl FnOnce() -> T) -> T {
    fearless_simd::dispatch!(fearless_simd::Level::new(), _ => work())
}

/// The sums of `N` terms over pairs of values.
#[inline(always)]
pub(crate) fn sums<const N: usize>(
    a: &[f64],
    b: &[f64],
    terms: impl Fn(f64, f64) -> [f64; N],
) -> [f64; N] {
    let ((a_lanes, a_rest), (b_lanes, b_rest)) = (a.as_chunks::<LANES>(), b.as_chunks::<LANES>());
    let mut totals = [0.0; N];
    if !a_lanes.is_empty() {
        let mut lanes = [[0.0; LANES]; N];
        for (a, b) in a_lanes.iter().zip(b_lanes) {
            for lane in 0..LANES {
                let terms = terms(a[lane], b[lane]);
                (0..N).for_each(|term| lanes[term][lane] += terms[term]);
            }
        }
        totals = lanes.map(|lanes| lanes.iter().sum());
    }
    for (&a, &b) in a_rest.iter().zip(b_rest) {
        totals.iter_mut().zip(terms(a, b)).for_each(|(total, term)| *total += term);
    }
    totals
}

#[inline(always)]
pub(crate) fn dot(a: &[f64], b: &[f64]) -> f64 {
    sums(a, b, |a, b| [a * b])[0]
}

#[inline(always)]
pub(crate) fn add_scaled(to: &mut [f64], scale: f64, from: &[f64]) {
    to.iter_mut().zip(from).for_each(|(to, from)| *to += scale * from);
}

/// 1 / n!, from n = 10 down to 0.
const TAYLOR: [f64; 11] = {
    let (mut coefficients, mut n) = ([1.0; 11], 1);
    while n <= 10 {
        coefficients[10 - n] = coefficients[11 - n] / n as f64;
        n += 1;
    }
    coefficients
};

/// e^x to about 1e-13, in operations that vectorise, and the same on every platform. It
/// saturates outside ±60, where a probability is 0 or 1 for every purpose.
#[inline(always)]
pub(crate) fn exp(x: f64) -> f64 {
    // Adding 1.5 * 2^52 rounds to a whole number and leaves it in the low bits.
    const ROUNDER: f64 = 6_755_399_441_055_744.0;
    let x = x.clamp(-60.0, 60.0);
    let shifted = x * std::f64::consts::LOG2_E + ROUNDER;
    let r = x - (shifted - ROUNDER) * std::f64::consts::LN_2;
    let series = TAYLOR.iter().fold(0.0, |sum, coefficient| sum * r + coefficient);
    series * f64::from_bits(shifted.to_bits().wrapping_add(1023) << 52)
}

#[cfg(test)]
mod tests {
    #[test]
    fn exp_agrees_with_the_standard_library() {
        for x in (-600..600).map(|tenths| f64::from(tenths) / 10.0) {
            assert!((super::exp(x) / x.exp() - 1.0).abs() < 1e-12, "at {x}");
        }
    }
}
