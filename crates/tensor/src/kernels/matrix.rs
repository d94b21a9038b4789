//! Matrices as the kernels read them: borrowed rows of f32 or bf16, and owned rows of bf16.

use std::ops::Range;

/// The bits of a bf16.
pub(crate) type Bf16 = u16;

/// A number that a kernel can take as a bf16.
pub(crate) trait ToBf16: Copy + Sync {
    fn to_bf16(self) -> Bf16;
}

impl ToBf16 for f32 {
    /// Rounds as `half` does, but without its test for NaN, since this runs in every inner loop.
    #[inline(always)]
    fn to_bf16(self) -> Bf16 {
        let bits = self.to_bits();
        (bits.wrapping_add(0x7fff + (bits >> 16 & 1)) >> 16) as Bf16
    }
}

impl ToBf16 for Bf16 {
    #[inline(always)]
    fn to_bf16(self) -> Bf16 {
        self
    }
}

#[inline(always)]
pub(crate) fn widened(bits: Bf16) -> f32 {
    f32::from_bits(u32::from(bits) << 16)
}

#[inline(always)]
pub(crate) fn round_into<T: ToBf16>(values: &[T], buffer: &mut [Bf16]) {
    buffer.iter_mut().zip(values).for_each(|(bits, value)| *bits = value.to_bf16());
}

/// Each row starts `stride` values after the one before, so rows may have gaps or overlap.
#[derive(Clone, Copy)]
pub(crate) struct MatRef<'a, T> {
    pub values: &'a [T],
    pub rows: usize,
    pub width: usize,
    pub stride: usize,
}

impl<'a, T: Copy> MatRef<'a, T> {
    pub fn new(values: &'a [T], width: usize) -> Self {
        Self { values, rows: values.len() / width, width, stride: width }
    }

    #[inline(always)]
    pub fn row(self, row: usize) -> &'a [T] {
        &self.values[row * self.stride..][..self.width]
    }

    /// Those of these rows that there are.
    #[inline(always)]
    pub fn rows(self, rows: Range<usize>) -> Self {
        let values = &self.values[rows.start * self.stride..];
        Self { values, rows: rows.end.min(self.rows) - rows.start, ..self }
    }

    /// Those of these columns that there are.
    #[inline(always)]
    pub fn columns(self, columns: Range<usize>) -> Self {
        let width = columns.end.min(self.width) - columns.start;
        Self { values: &self.values[columns.start..], width, ..self }
    }
}

/// A matrix of bf16 whose rows are whole pairs, as the left-hand side of a product must be.
#[derive(Default)]
pub(crate) struct Bf16Matrix {
    values: Vec<Bf16>,
    width: usize,
}

impl Bf16Matrix {
    /// Takes a new shape, and lends each row to be written. A row's odd end is already zero.
    #[inline(always)]
    pub fn reshaped(&mut self, rows: usize, width: usize) -> std::slice::ChunksExactMut<'_, Bf16> {
        self.width = width.next_multiple_of(2);
        self.values.resize(rows * self.width, 0);
        if width < self.width {
            self.values.iter_mut().skip(width).step_by(self.width).for_each(|end| *end = 0);
        }
        self.values.chunks_exact_mut(self.width)
    }

    #[inline(always)]
    pub fn fill<T: ToBf16>(&mut self, from: MatRef<T>) -> MatRef<'_, Bf16> {
        for (row, buffer) in self.reshaped(from.rows, from.width).enumerate() {
            round_into(from.row(row), buffer);
        }
        self.matrix()
    }

    pub fn matrix(&self) -> MatRef<'_, Bf16> {
        MatRef::new(&self.values, self.width)
    }
}

/// The columns that are multiplied together.
pub(crate) const PANEL: usize = 64;

/// Two rows of a panel. Each word holds a column's two bf16 values, the upper row's in its low half.
#[derive(Clone, Copy)]
#[repr(align(64))]
pub(crate) struct Pairs(pub [u32; PANEL]);

/// The upper and lower values of a word of [`Pairs`].
#[inline(always)]
pub(super) fn both(word: u32) -> [f32; 2] {
    [f32::from_bits(word << 16), f32::from_bits(word & 0xffff_0000)]
}
