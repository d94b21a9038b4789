//! Matrices as the kernels read them: borrowed rows of f32 or bf16, and owned rows of bf16.

use std::ops::Range;

/// The bits of a bf16.
pub(crate) type Half = u16;

/// A number that a kernel can take as a bf16.
pub(crate) trait Halve: Copy + Sync {
    fn half(self) -> Half;
}

impl Halve for f32 {
    #[inline(always)]
    fn half(self) -> Half {
        let bits = self.to_bits();
        (bits.wrapping_add(0x7fff + (bits >> 16 & 1)) >> 16) as Half
    }
}

impl Halve for Half {
    #[inline(always)]
    fn half(self) -> Half {
        self
    }
}

#[inline(always)]
pub(crate) fn widened(half: Half) -> f32 {
    f32::from_bits(u32::from(half) << 16)
}

#[inline(always)]
pub(crate) fn halve_into<T: Halve>(values: &[T], halves: &mut [Half]) {
    halves.iter_mut().zip(values).for_each(|(half, value)| *half = value.half());
}

/// Each row starts `stride` values after the one before, so rows may have gaps or overlap.
#[derive(Clone, Copy)]
pub(crate) struct Grid<'a, T> {
    pub values: &'a [T],
    pub rows: usize,
    pub width: usize,
    pub stride: usize,
}

impl<'a, T: Copy> Grid<'a, T> {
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
pub(crate) struct Halves {
    values: Vec<Half>,
    width: usize,
}

impl Halves {
    /// Takes a new shape, and lends each row to be written. A row's odd end is already zero.
    #[inline(always)]
    pub fn reshaped(&mut self, rows: usize, width: usize) -> std::slice::ChunksExactMut<'_, Half> {
        self.width = width.next_multiple_of(2);
        self.values.resize(rows * self.width, 0);
        if width < self.width {
            self.values.iter_mut().skip(width).step_by(self.width).for_each(|end| *end = 0);
        }
        self.values.chunks_exact_mut(self.width)
    }

    #[inline(always)]
    pub fn fill<T: Halve>(&mut self, from: Grid<T>) -> Grid<'_, Half> {
        for (row, halves) in self.reshaped(from.rows, from.width).enumerate() {
            halve_into(from.row(row), halves);
        }
        self.grid()
    }

    pub fn grid(&self) -> Grid<'_, Half> {
        Grid::new(&self.values, self.width)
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
