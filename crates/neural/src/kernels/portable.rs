//! The product on any processor's f32 vectors. It widens the bf16 weights as it reads them, so
//! they take half the memory and bandwidth that an f32 library would need.

use fearless_simd::prelude::*;

use super::packed::{PANEL, Pairs};

/// With six rows, this many vectors of sums each fill the sixteen registers of AVX2.
const VECTORS: usize = 2;

#[inline(always)]
pub(super) fn tile<S: Simd, const ROWS: usize>(
    simd: S,
    rows: [&[u32]; ROWS],
    panel: &[Pairs],
    out: &mut [f32],
    stride: usize,
) {
    let lanes = S::f32s::LEN;
    let rows = rows.map(|row| &row.as_chunks::<2>().0[..panel.len()]);
    for first in (0..PANEL).step_by(VECTORS * lanes) {
        let mut sums = [[S::f32s::splat(simd, 0.0); VECTORS]; ROWS];
        for (place, pairs) in panel.iter().enumerate() {
            let strip = &pairs.0[first..first + VECTORS * lanes];
            for half in [0, 1] {
                let mut right = [S::f32s::splat(simd, 0.0); VECTORS];
                for (vector, right) in right.iter_mut().enumerate() {
                    let words = S::u32s::from_slice(simd, &strip[vector * lanes..][..lanes]);
                    *right = if half == 0 { words << 16 } else { (words >> 16) << 16 }.bitcast();
                }
                for row in 0..ROWS {
                    let left = S::f32s::splat(simd, f32::from_bits(rows[row][place][half]));
                    for vector in 0..VECTORS {
                        sums[row][vector] = left.mul_add(right[vector], sums[row][vector]);
                    }
                }
            }
        }
        for (row, sums) in sums.iter().enumerate() {
            for (vector, sum) in sums.iter().enumerate() {
                sum.store_slice(&mut out[row * stride + first + vector * lanes..][..lanes]);
            }
        }
    }
}
