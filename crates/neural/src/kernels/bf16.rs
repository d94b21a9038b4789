//! The product on AVX-512's bf16 dot product, which is twice as fast as f32 and in no library.
#![allow(unsafe_code)]

use std::arch::x86_64::{__m512, __m512bh, _mm512_dpbf16_ps, _mm512_set1_epi32, _mm512_setzero_ps};
use std::mem::transmute;

use super::packed::{PANEL, Pairs};

const VECTORS: usize = PANEL / 16;

/// Proof that the processor has the instructions.
#[derive(Clone, Copy)]
pub(super) struct Supported(());

impl Supported {
    pub fn detect() -> Option<Self> {
        (is_x86_feature_detected!("avx512f") && is_x86_feature_detected!("avx512bf16"))
            .then_some(Self(()))
    }

    pub fn tile<const ROWS: usize>(
        self,
        rows: [&[u32]; ROWS],
        panel: &[Pairs],
        out: &mut [f32],
        stride: usize,
    ) {
        // SAFETY: `self` exists only where both features were detected.
        unsafe { tile(rows, panel, out, stride) }
    }
}

#[target_feature(enable = "avx512f,avx512bf16")]
fn tile<const ROWS: usize>(rows: [&[u32]; ROWS], panel: &[Pairs], out: &mut [f32], stride: usize) {
    assert!(rows.iter().all(|row| row.len() == panel.len()));
    let mut sums = [[_mm512_setzero_ps(); VECTORS]; ROWS];
    for (place, pairs) in panel.iter().enumerate() {
        // SAFETY: both types are 256 bytes of plain bits.
        let right = unsafe { transmute::<[u32; PANEL], [__m512bh; VECTORS]>(pairs.0) };
        for row in 0..ROWS {
            // SAFETY: each row is as long as the panel, and both vector types are 64 plain bytes.
            let left: __m512bh =
                unsafe { transmute(_mm512_set1_epi32(*rows[row].get_unchecked(place) as i32)) };
            for vector in 0..VECTORS {
                sums[row][vector] = _mm512_dpbf16_ps(sums[row][vector], left, right[vector]);
            }
        }
    }
    for (row, sums) in sums.into_iter().enumerate() {
        // SAFETY: both types are 256 bytes of plain bits.
        out[row * stride..][..PANEL]
            .copy_from_slice(&unsafe { transmute::<[__m512; VECTORS], [f32; PANEL]>(sums) });
    }
}
