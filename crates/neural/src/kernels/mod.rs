//! The processor's matrix product, with its instructions chosen at run time.
//!
//! Both sides are bf16, the right-hand one [`Packed`], and results are in f32. Each row of a product
//! is summed in one order, so no result depends on threads or on what it was batched with.

#[cfg(target_arch = "x86_64")]
mod bf16;
mod grid;
pub(crate) mod math;
mod packed;
mod portable;
#[cfg(test)]
mod tests;
mod unwritten;
#[cfg(target_arch = "x86_64")]
mod whole;

use std::ops::Range;

use fearless_simd::Level;
pub(crate) use grid::{Grid, Half, Halve, Halves, halve_into, widened};
use packed::Panel;
pub(crate) use packed::{PANEL, Packed};
pub(crate) use unwritten::Unwritten;

/// The most rows whose sums a kernel holds in registers.
pub(crate) const TILE: usize = 6;

#[derive(Clone, Copy)]
pub(crate) struct Kernels {
    level: Level,
    #[cfg(target_arch = "x86_64")]
    bf16: Option<bf16::Supported>,
    #[cfg(target_arch = "x86_64")]
    whole: Option<whole::Supported>,
}

/// Where a product goes.
pub(crate) struct Out<'a> {
    values: &'a mut [f32],
    stride: usize,
    /// Columns past these are not stored.
    columns: usize,
    adds: bool,
}

impl<'a> Out<'a> {
    /// Rows of this width, which are written over.
    pub fn over(values: &'a mut [f32], width: usize) -> Self {
        Self { values, stride: width, columns: width, adds: false }
    }

    /// Rows of this width, which are added to.
    pub fn onto(values: &'a mut [f32], width: usize) -> Self {
        Self { adds: true, ..Self::over(values, width) }
    }

    #[inline(always)]
    fn below(&mut self, row: usize) -> Out<'_> {
        Out { values: &mut self.values[row * self.stride..], ..*self }
    }

    #[inline(always)]
    fn right_of(&mut self, column: usize) -> Out<'_> {
        Out { values: &mut self.values[column..], columns: self.columns - column, ..*self }
    }

    #[inline(always)]
    fn store(&mut self, row: usize, column: usize, sums: &[f32]) {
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
fn tiles(rows: usize) -> impl Iterator<Item = Range<usize>> {
    let mut reached = 0;
    std::iter::from_fn(move || {
        let (first, left) = (reached, rows - reached);
        reached += if (TILE + 1..TILE + 3).contains(&left) { TILE - 2 } else { left.min(TILE) };
        (left > 0).then_some(first..reached)
    })
}

impl Kernels {
    pub fn best() -> Self {
        Self {
            level: Level::new(),
            #[cfg(target_arch = "x86_64")]
            bf16: bf16::Supported::detect(),
            // AVX-512's f32 vectors are as fast.
            #[cfg(target_arch = "x86_64")]
            whole: whole::Supported::detect().filter(|_| !is_x86_feature_detected!("avx512f")),
        }
    }

    pub fn portable() -> Self {
        #[cfg(target_arch = "x86_64")]
        return Self {
            level: Level::new().as_avx2().map_or(Level::new(), Level::Avx2),
            bf16: None,
            whole: whole::Supported::detect(),
        };
        #[cfg(not(target_arch = "x86_64"))]
        Self::best()
    }

    /// Runs `work` with these vectors. Only inlined code benefits.
    #[inline(always)]
    pub fn vectorised<T>(self, work: impl FnOnce() -> T) -> T {
        fearless_simd::dispatch!(self.level, _ => work())
    }

    /// `grid` in bf16, kept in `halves`.
    pub fn halved<'a, T: Halve>(self, grid: Grid<T>, halves: &'a mut Halves) -> Grid<'a, Half> {
        self.vectorised(
            #[inline(always)]
            || halves.fill(grid).rows,
        );
        halves.grid()
    }

    /// `grid`'s transpose in bf16, kept in `halves`.
    pub fn transposed<'a>(self, grid: Grid<Half>, halves: &'a mut Halves) -> Grid<'a, Half> {
        let mut packed = Packed::empty(0, grid.width);
        packed.push_rows(self, grid);
        fearless_simd::dispatch!(self.level, simd => packed.write_transposed(simd, halves));
        halves.grid()
    }

    #[cfg_attr(not(target_arch = "x86_64"), expect(unused_variables))]
    fn settle(self, panel: &mut Panel) {
        #[cfg(target_arch = "x86_64")]
        if let Some(supported) = self.whole {
            *panel = Panel::Whole(supported.convert(panel.halves()));
        }
    }

    /// Any of `left`'s columns past the panels' depth are ignored, if they are finite.
    pub fn multiply(self, left: Grid<Half>, panels: &[Panel], out: Out) {
        if left.width < 2 * panels[0].pairs() {
            assert_eq!(left.width + 1, 2 * panels[0].pairs());
            return self.multiply(self.halved(left, &mut Halves::default()), panels, out);
        }
        #[cfg(target_arch = "x86_64")]
        if let Panel::Whole(first) = &panels[0] {
            let wholes = panels.iter().map(|panel| match panel {
                Panel::Whole(whole) => whole,
                Panel::Halves(_) => unreachable!("a matrix's panels are settled together"),
            });
            return first.multiply(left, wholes, out);
        } else if let Some(supported) = self.bf16 {
            let mut out = out;
            for (place, panel) in panels.iter().enumerate() {
                let next = panels[(place + 1) % panels.len()].halves();
                supported.multiply(left, panel.halves(), next, out.right_of(place * PANEL));
            }
            return;
        }
        fearless_simd::dispatch!(self.level, simd => portable::multiply(simd, left, panels, out));
    }
}
