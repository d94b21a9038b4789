//! The product on any processor's f32 vectors. It widens the bf16 weights as it reads them, so
//! they take half the memory and bandwidth that an f32 library would need.

use fearless_simd::prelude::*;

use super::matrix::{Bf16, MatRef, PANEL, Pairs, widened};
use super::output::{Output, tiles};
use super::panel::Panel;

/// With six rows, this many vectors of sums each fill the sixteen registers of AVX2.
const VECTORS: usize = 2;
const MOST_LANES: usize = 16;

#[inline(always)]
pub(super) fn multiply<S: Simd>(simd: S, left: MatRef<Bf16>, panels: &[Panel], mut out: Output) {
    let depth = 2 * panels[0].pairs();
    let mut wide = vec![0.0; left.rows * depth];
    for (row, wide) in wide.chunks_exact_mut(depth).enumerate() {
        wide.iter_mut().zip(left.row(row)).for_each(|(wide, &bits)| *wide = widened(bits));
    }
    for (panel, column) in panels.iter().map(Panel::bf16).zip((0..).step_by(PANEL)) {
        for rows in tiles(left.rows) {
            let (left, mut out) = (&wide[rows.start * depth..], out.below(rows.start));
            let out = out.right_of(column);
            match rows.len() {
                1 => tile::<S, 1>(simd, left, panel, out),
                2 => tile::<S, 2>(simd, left, panel, out),
                3 => tile::<S, 3>(simd, left, panel, out),
                4 => tile::<S, 4>(simd, left, panel, out),
                5 => tile::<S, 5>(simd, left, panel, out),
                _ => tile::<S, 6>(simd, left, panel, out),
            }
        }
    }
}

#[inline(always)]
fn tile<S: Simd, const ROWS: usize>(simd: S, left: &[f32], panel: &[Pairs], mut out: Output) {
    let lanes = S::f32s::LEN;
    let rows: [&[[f32; 2]]; ROWS] =
        std::array::from_fn(|row| &left.as_chunks().0[row * panel.len()..][..panel.len()]);
    for first in (0..PANEL.min(out.columns)).step_by(VECTORS * lanes) {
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
                    let left = S::f32s::splat(simd, rows[row][place][half]);
                    for vector in 0..VECTORS {
                        sums[row][vector] = left.mul_add(right[vector], sums[row][vector]);
                    }
                }
            }
        }
        for (row, sums) in sums.iter().enumerate() {
            let mut values = [0.0; VECTORS * MOST_LANES];
            for (vector, sum) in sums.iter().enumerate() {
                sum.store_slice(&mut values[vector * lanes..][..lanes]);
            }
            out.store(row, first, &values[..VECTORS * lanes]);
        }
    }
}
