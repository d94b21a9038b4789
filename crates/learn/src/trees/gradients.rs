//! Derivatives of the loss for each row, and their fixed-point form for histograms.

use crate::kernels::{sums, vectorised};

/// A column's total, in fixed point. Half the range of 32 bits is left for rounding up.
pub(super) const FULL_SCALE: f64 = (1 << 30) as f64;

/// The weighted first and second derivatives of one output, for every row.
#[derive(Clone, Default)]
pub(super) struct Gradients {
    pub first: Vec<f64>,
    pub second: Vec<f64>,
}

/// A row's two numbers in one word, so that a histogram adds both in one instruction: a signed
/// one in the high half, and a positive one in the low half. Integer sums are exact in any order,
/// so equal splits tie exactly, and one child's histogram is exactly its parent's less the other's.
pub(super) type Packed = i64;

#[inline(always)]
pub(super) fn unpack(word: Packed) -> (i32, i32) {
    ((word >> 32) as i32, word as i32)
}

/// What [`FULL_SCALE`] stands for in each half of a [`Packed`].
#[derive(Clone, Copy)]
pub(super) struct Scales {
    pub signed: f64,
    pub positive: f64,
}

/// Packs a pair for each row into `out`, scaled so that no sum of rows can overflow.
pub(super) fn pack(signed: &[f64], positive: &[f64], out: &mut Vec<Packed>) -> Scales {
    // Adding 1.5 * 2^52 rounds to a whole number and leaves it in the low bits.
    const ROUNDER: f64 = 6_755_399_441_055_744.0;
    out.resize(signed.len(), 0);
    vectorised(
        #[inline(always)]
        || {
            let totals = sums(signed, positive, |a, b| [a.abs(), b]).map(|total| total.max(1e-100));
            let [up_signed, up_positive] = totals.map(|total| FULL_SCALE / total);
            for ((out, a), b) in out.iter_mut().zip(signed).zip(positive) {
                // At least 1, so that a sum of 0 always means no rows.
                let low = ((b * up_positive).max(1.0) + ROUNDER).to_bits() & 0xffff_ffff;
                *out = ((a * up_signed + ROUNDER).to_bits() << 32 | low) as Packed;
            }
            Scales { signed: totals[0], positive: totals[1] }
        },
    )
}
