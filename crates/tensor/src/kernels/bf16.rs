//! The product on AVX-512's bf16 dot product, which is twice as fast as f32 and in no library.
#![allow(unsafe_code)]

use std::arch::x86_64::{
    __m512, __m512bh, _MM_HINT_T1, _mm_prefetch, _mm512_dpbf16_ps, _mm512_set1_epi32,
    _mm512_setzero_ps,
};
use std::mem::transmute;

use super::matrix::{Bf16, MatRef, PANEL, Pairs};
use super::output::{Output, tiles};

const VECTORS: usize = PANEL / 16;

/// Proof that the processor has the instructions.
#[derive(Clone, Copy)]
pub(super) struct Supported(());

impl Supported {
    pub fn detect() -> Option<Self> {
        (is_x86_feature_detected!("avx512f") && is_x86_feature_detected!("avx512bf16"))
            .then_some(Self(()))
    }

    /// Meanwhile fetches `next`, the panel to come, from the shared cache.
    pub fn multiply(self, left: MatRef<Bf16>, panel: &[Pairs], next: &[Pairs], out: Output) {
        // SAFETY: `self` exists only where both features were detected.
        unsafe { multiply(left, panel, next, out) }
    }
}

#[target_feature(enable = "avx512f,avx512bf16")]
fn multiply(left: MatRef<Bf16>, panel: &[Pairs], next: &[Pairs], mut out: Output) {
    // A tile fetches one cache line for each pair, so four tiles fetch a panel.
    let mut quarters = (0..VECTORS).map(|part| {
        next.as_ptr().cast::<i8>().wrapping_add(part * next.len() * size_of::<Pairs>() / VECTORS)
    });
    for rows in tiles(left.rows) {
        let ahead = quarters.next().unwrap_or(panel.as_ptr().cast());
        let (left, out) = (left.rows(rows.clone()), out.below(rows.start));
        match rows.len() {
            1 => tile::<1>(left, panel, ahead, out),
            2 => tile::<2>(left, panel, ahead, out),
            3 => tile::<3>(left, panel, ahead, out),
            4 => tile::<4>(left, panel, ahead, out),
            5 => tile::<5>(left, panel, ahead, out),
            _ => tile::<6>(left, panel, ahead, out),
        }
    }
}

#[inline]
#[target_feature(enable = "avx512f,avx512bf16")]
fn tile<const ROWS: usize>(left: MatRef<Bf16>, panel: &[Pairs], ahead: *const i8, mut out: Output) {
    let mut rows: [&[[Bf16; 2]]; ROWS] = [&[]; ROWS];
    for (place, row) in rows.iter_mut().enumerate() {
        *row = &left.row(place).as_chunks().0[..panel.len()];
    }
    let mut sums = [[_mm512_setzero_ps(); VECTORS]; ROWS];
    for (place, pairs) in panel.iter().enumerate() {
        _mm_prefetch::<_MM_HINT_T1>(ahead.wrapping_add(64 * place));
        // SAFETY: both types are 256 bytes of plain bits.
        let right = unsafe { transmute::<[u32; PANEL], [__m512bh; VECTORS]>(pairs.0) };
        for row in 0..ROWS {
            // SAFETY: each row is as long as the panel, and the types are plain bits of one size.
            let left: __m512bh = unsafe {
                let pair = rows[row].as_ptr().add(place).cast::<i32>().read_unaligned();
                transmute(_mm512_set1_epi32(pair))
            };
            for vector in 0..VECTORS {
                sums[row][vector] = _mm512_dpbf16_ps(sums[row][vector], left, right[vector]);
            }
        }
    }
    for (row, sums) in sums.into_iter().enumerate() {
        // SAFETY: both types are 256 bytes of plain bits.
        out.store(row, 0, &unsafe { transmute::<[__m512; VECTORS], [f32; PANEL]>(sums) });
    }
}
