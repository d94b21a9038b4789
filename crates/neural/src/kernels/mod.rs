//! The processor's matrix product, with its instructions chosen at run time.
//!
//! The right-hand matrix is always [`Packed`] in bf16, and sums are in f32. Each row of a product
//! is summed in one order, so no result depends on threads or on what it was batched with.

#[cfg(target_arch = "x86_64")]
mod bf16;
pub(crate) mod math;
mod packed;
mod portable;

use fearless_simd::Level;
use packed::Pairs;
pub(crate) use packed::{PANEL, Packed};

/// The most rows whose sums a kernel holds in registers.
pub(crate) const TILE: usize = 6;

#[derive(Clone, Copy)]
pub(crate) struct Kernels {
    level: Level,
    #[cfg(target_arch = "x86_64")]
    bf16: Option<bf16::Supported>,
}

/// The left-hand matrix, as its kernel reads it: bf16 pairs, or the bits of f32.
#[derive(Default)]
pub(crate) struct Left {
    words: Vec<u32>,
    stride: usize,
}

impl Kernels {
    pub fn best() -> Self {
        Self {
            level: Level::new(),
            #[cfg(target_arch = "x86_64")]
            bf16: bf16::Supported::detect(),
        }
    }

    pub fn portable() -> Self {
        #[cfg(target_arch = "x86_64")]
        return Self {
            level: Level::new().as_avx2().map_or(Level::new(), Level::Avx2),
            bf16: None,
        };
        #[cfg(not(target_arch = "x86_64"))]
        Self::best()
    }

    /// Runs `work` with these vectors. Only inlined code benefits.
    #[inline(always)]
    pub fn vectorised<T>(self, work: impl FnOnce() -> T) -> T {
        fearless_simd::dispatch!(self.level, _ => work())
    }

    fn has_bf16(self) -> bool {
        #[cfg(target_arch = "x86_64")]
        return self.bf16.is_some();
        #[cfg(not(target_arch = "x86_64"))]
        false
    }

    /// Fills `left` with these rows, which are all `depth` long.
    pub fn prepare<'a>(
        self,
        left: &mut Left,
        depth: usize,
        rows: impl ExactSizeIterator<Item = &'a [f32]>,
    ) {
        left.stride = depth.div_ceil(2) * if self.has_bf16() { 1 } else { 2 };
        left.words.resize(rows.len() * left.stride, 0);
        self.vectorised(
            #[inline(always)]
            || {
                for (words, row) in left.words.chunks_exact_mut(left.stride).zip(rows) {
                    words[left.stride - 1] = 0;
                    match self.has_bf16() {
                        true => packed::pair_up(row, words),
                        false => words[..depth].copy_from_slice(bytemuck::cast_slice(row)),
                    }
                }
            },
        );
    }

    /// Multiplies by one panel, and writes [`PANEL`] values at the start of each `stride` of `out`.
    pub fn multiply(self, left: &Left, panel: &[Pairs], out: &mut [f32], stride: usize) {
        for (rows, out) in left.words.chunks(TILE * left.stride).zip(out.chunks_mut(TILE * stride))
        {
            let tile = match rows.len() / left.stride {
                1 => Self::tile::<1>,
                2 => Self::tile::<2>,
                3 => Self::tile::<3>,
                4 => Self::tile::<4>,
                5 => Self::tile::<5>,
                _ => Self::tile::<TILE>,
            };
            tile(self, rows, panel, out, stride);
        }
    }

    fn tile<const ROWS: usize>(
        self,
        rows: &[u32],
        panel: &[Pairs],
        out: &mut [f32],
        stride: usize,
    ) {
        let length = rows.len() / ROWS;
        let rows: [&[u32]; ROWS] = std::array::from_fn(|row| &rows[row * length..][..length]);
        #[cfg(target_arch = "x86_64")]
        if let Some(supported) = self.bf16 {
            return supported.tile(rows, panel, out, stride);
        }
        fearless_simd::dispatch!(self.level, simd => portable::tile(simd, rows, panel, out, stride));
    }
}
