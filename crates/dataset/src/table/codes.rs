//! Numbers that stand for a missing value, as clinics and SPSS write them.

use std::collections::HashSet;

/// With fewer other values than this, a column may be one of categories, such as -1, 0 and 1.
const FEWEST_VALUES_OF_A_SCALE: usize = 7;

/// How far past the other values a number must lie to be a code.
#[derive(Clone, Copy, PartialEq)]
enum Code {
    /// Such as 999 and -99, which are seldom real.
    Long,
    /// Such as 99, which is often real.
    Short,
    /// From -1 to -9, as in ADNI.
    SmallNegative,
}

fn code_of(value: f64) -> Option<Code> {
    const LONG: [f64; 14] = [
        999.0, 998.0, 997.0, 888.0, 777.0, 9999.0, 9998.0, 8888.0, 7777.0, 99999.0, 999999.0,
        99.99, 999.9, 999.99,
    ];
    const SHORT: [f64; 6] = [99.0, 98.0, 97.0, 88.0, 77.0, 66.0];
    match value.abs() {
        size if LONG.contains(&size) || value < 0.0 && SHORT.contains(&size) => Some(Code::Long),
        size if SHORT[..5].contains(&size) => Some(Code::Short),
        size => (value < 0.0 && size <= 9.0 && size.fract() == 0.0).then_some(Code::SmallNegative),
    }
}

/// Whether a number is ever used as a code.
pub(crate) fn could_be_code(value: f64) -> bool {
    code_of(value).is_some()
}

/// Whether a number is a code in a column whose real values span this range.
pub fn is_code_beside(value: f64, (low, high): (f64, f64)) -> bool {
    let (gap, range) = ((low - value).max(value - high), high - low);
    match code_of(value) {
        Some(Code::Long) => gap > range || value < 0.0 && low >= 0.0,
        Some(Code::Short) => value > high && gap > 2.0 * range && value > 2.0 * high,
        Some(Code::SmallNegative) => low >= 0.0 && gap >= 4.0,
        None => false,
    }
}

/// The codes among a column's numbers: those of a usual form that lie far from all the others.
pub(super) fn codes_in(values: impl Iterator<Item = f64> + Clone) -> Vec<f64> {
    let mut codes = Vec::from_iter(values.clone().filter(|&value| could_be_code(value)));
    codes.sort_by(f64::total_cmp);
    codes.dedup();
    let others = || values.clone().filter(|&value| !could_be_code(value));
    let ends = || others().reduce(f64::min).zip(others().reduce(f64::max));
    let Some(range) = codes.first().and_then(|_| ends()).filter(|(low, high)| low < high) else {
        return Vec::new();
    };
    let is_scale =
        others().map(f64::to_bits).collect::<HashSet<_>>().len() >= FEWEST_VALUES_OF_A_SCALE;
    // Among measured fractions, a whole 999 beyond them all is no chance.
    let are_fractions = 10 * others().filter(|x| x.fract() == 0.0).count() < others().count();
    codes.retain(|&value| match code_of(value) {
        Some(Code::Long) if are_fractions && value.fract() == 0.0 => {
            value < range.0 || value > range.1
        }
        Some(Code::SmallNegative) if !is_scale => false,
        _ => is_code_beside(value, range),
    });
    codes
}

#[cfg(test)]
mod tests {
    use super::*;

    fn codes(others: impl Iterator<Item = f64> + Clone, added: &[f64]) -> Vec<f64> {
        codes_in(others.chain(added.iter().copied()))
    }

    #[test]
    fn codes_are_told_from_real_values_by_the_rest_of_their_column() {
        let whole = |range: std::ops::Range<i32>| range.map(f64::from);
        assert_eq!(codes(whole(10..31), &[99.0, 999.0, -4.0, -99.0]), [-99.0, -4.0, 99.0, 999.0]);
        assert_eq!(codes(whole(0..2), &[999.0, -1.0]), [999.0]);
        assert_eq!(codes(whole(80..700).map(|hz| hz + 0.37), &[999.0]), [999.0]);
        for (others, real) in
            [(60..75, 99.0), (700..1400, 999.0), (-150..20, -99.0), (0..12, -1.0), (5..60, 88.0)]
        {
            assert!(codes(whole(others), &[real]).is_empty(), "{real}");
        }
    }
}
