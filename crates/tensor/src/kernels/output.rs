use std::ops::Range;

use super::math;

/// The most rows whose sums a kernel holds in registers.
pub(crate) const TILE: usize = 6;

/// Where a product goes.
pub(crate) struct Output<'a> {
    pub(super) values: &'a mut [f32],
    pub(super) stride: usize,
    /// Columns past these are not stored.
    pub(super) columns: usize,
    pub(super) adds: bool,
}

impl<'a> Output<'a> {
    /// Rows of this width, which are written over.
    pub fn set(values: &'a mut [f32], width: usize) -> Self {
        Self { values, stride: width, columns: width, adds: false }
    }

    /// Rows of this width, which are added to.
    pub fn add(values: &'a mut [f32], width: usize) -> Self {
        Self { adds: true, ..Self::set(values, width) }
    }

    #[inline(always)]
    pub(super) fn below(&mut self, row: usize) -> Output<'_> {
        Output { values: &mut self.values[row * self.stride..], ..*self }
    }

    #[inline(always)]
    pub(super) fn right_of(&mut self, column: usize) -> Output<'_> {
        Output { values: &mut self.values[column..], columns: self.columns - column, ..*self }
    }

    #[inline(always)]
    pub(super) fn store(&mut self, row: usize, column: usize, sums: &[f32]) {
        let (values, adds) = (&mut self.values[row * self.stride + column..], self.adds);
        let mut store = {
            #[inline(always)]
            |count: usize| match adds {
                true => math::add(&sums[..count], &mut values[..count]),
                false => values[..count].copy_from_slice(&sums[..count]),
            }
        };
        // The first count is known at compile time, which keeps the sums in registers.
        match self.columns - column {
            left if left >= sums.len() => store(sums.len()),
            left => store(left),
        }
    }
}

/// Rows in groups of up to [`TILE`]. A last group of one or two would leave the processor waiting.
#[inline(always)]
pub(super) fn tiles(rows: usize) -> impl Iterator<Item = Range<usize>> {
    let mut reached = 0;
    std::iter::from_fn(move || {
        let (first, left) = (reached, rows - reached);
        reached += if (TILE + 1..TILE + 3).contains(&left) { TILE - 2 } else { left.min(TILE) };
        (left > 0).then_some(first..reached)
    })
}
