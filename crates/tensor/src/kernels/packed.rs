//! A matrix laid out for the right-hand side of a product.

use fearless_simd::prelude::*;
use fearless_simd::u32x16;
use rayon::prelude::*;

use super::Kernels;
use super::grid::{Grid, Half, Halve, Halves, PANEL, Pairs, both, halve_into};
use super::panel::Panel;

/// Words are transposed in squares of this side.
const SQUARE: usize = 16;
/// A thread packs at least this many values.
const LEAST_SHARE: usize = 1 << 16;
const ZEROS: Pairs = Pairs([0; PANEL]);

/// Until it is settled it can grow by a row or a column, as the keys and values of a decoder do.
#[derive(Clone)]
pub(crate) struct Packed {
    pub panels: Vec<Panel>,
    pub depth: usize,
    pub columns: usize,
}

type Square = [[u32; SQUARE]; SQUARE];

#[inline(always)]
fn transposed<S: Simd>(simd: S, square: &Square) -> Square {
    let mut rows = [u32x16::splat(simd, 0); SQUARE];
    for (row, words) in rows.iter_mut().zip(square) {
        *row = u32x16::from_slice(simd, words);
    }
    for _ in 0..SQUARE.ilog2() {
        let before = rows;
        for row in 0..SQUARE / 2 {
            (rows[2 * row], rows[2 * row + 1]) = before[row].interleave(before[row + SQUARE / 2]);
        }
    }
    let mut square = [[0; SQUARE]; SQUARE];
    for (row, words) in rows.iter().zip(&mut square) {
        row.store_slice(words);
    }
    square
}

impl Kernels {
    /// `grid`'s transpose in bf16, kept in `halves`.
    pub(crate) fn transposed<'a>(self, grid: Grid<Half>, halves: &'a mut Halves) -> Grid<'a, Half> {
        let mut packed = Packed::empty(0, grid.width);
        packed.push_rows(self, grid);
        fearless_simd::dispatch!(self.level, simd => packed.write_transposed(simd, halves));
        halves.grid()
    }
}

impl Packed {
    /// A matrix with no rows, or no columns.
    pub fn empty(depth: usize, columns: usize) -> Self {
        Self { panels: vec![Panel::Halves(Vec::new()); columns.div_ceil(PANEL)], depth, columns }
    }

    /// The transpose of `grid`: each of its rows becomes a column.
    pub fn of_columns<T: Halve>(kernels: Kernels, grid: Grid<T>) -> Self {
        Self::in_parts(kernels, [grid.width, grid.rows], 1, |columns| {
            let mut part = Self::empty(grid.width, 0);
            part.push_columns(kernels, grid.rows(columns));
            part
        })
    }

    pub fn of_rows<T: Halve>(kernels: Kernels, grid: Grid<T>) -> Self {
        // Narrower parts would read too little of each row for the processor to fetch ahead.
        Self::in_parts(kernels, [grid.rows, grid.width], 6, |columns| {
            let grid = grid.columns(columns);
            let mut part = Self::empty(0, grid.width);
            part.push_rows(kernels, grid);
            part
        })
    }

    fn in_parts(
        kernels: Kernels,
        [depth, columns]: [usize; 2],
        fewest_panels: usize,
        pack: impl Fn(std::ops::Range<usize>) -> Self + Sync,
    ) -> Self {
        let pack = |columns| {
            let mut part = pack(columns);
            part.settle(kernels);
            part
        };
        let each = PANEL * fewest_panels.max(LEAST_SHARE / (depth * PANEL));
        if columns <= each {
            return pack(0..columns);
        }
        let firsts = (0..columns).into_par_iter().step_by(each);
        let panels = firsts.flat_map_iter(|first| pack(first..first + each).panels).collect();
        Self { panels, depth, columns }
    }

    /// Takes the form that these kernels multiply fastest.
    pub fn settle(&mut self, kernels: Kernels) {
        self.panels.iter_mut().for_each(|panel| kernels.settle(panel));
    }

    /// Adds a column for each row of `grid`.
    pub fn push_columns<T: Halve>(&mut self, kernels: Kernels, grid: Grid<T>) {
        let zeros = || Panel::Halves(vec![ZEROS; self.depth.div_ceil(2)]);
        self.panels.resize_with((self.columns + grid.rows).div_ceil(PANEL), zeros);
        fearless_simd::dispatch!(kernels.level, simd => self.write_columns(simd, grid));
    }

    #[inline(always)]
    fn write_columns<S: Simd, T: Halve>(&mut self, simd: S, grid: Grid<T>) {
        let (mut done, mut halves) = (0, Halves::default());
        while done < grid.rows {
            let (panel, place) =
                (self.panels[self.columns / PANEL].growing(), self.columns % PANEL);
            let count = if place % SQUARE == 0 { SQUARE.min(grid.rows - done) } else { 1 };
            let columns = halves.fill(grid.rows(done..done + count));
            if count == 1 {
                for (pairs, &pair) in panel.iter_mut().zip(columns.row(0).as_chunks::<2>().0) {
                    pairs.0[place] = bytemuck::cast(pair);
                }
            } else {
                for (pairs, first) in panel.chunks_mut(SQUARE).zip((0..).step_by(2 * SQUARE)) {
                    let mut square = [[0; SQUARE]; SQUARE];
                    for (column, words) in square.iter_mut().enumerate().take(count) {
                        let rest = &columns.row(column)[first..];
                        match rest.first_chunk::<{ 2 * SQUARE }>() {
                            Some(&whole) => *words = bytemuck::cast(whole),
                            None => halve_into(rest, bytemuck::cast_slice_mut(words)),
                        }
                    }
                    for (pairs, words) in pairs.iter_mut().zip(&transposed(simd, &square)) {
                        pairs.0[place..place + SQUARE].copy_from_slice(words);
                    }
                }
            }
            (done, self.columns) = (done + count, self.columns + count);
        }
    }

    pub fn push_rows<T: Halve>(&mut self, kernels: Kernels, grid: Grid<T>) {
        let word = |upper: Half, lower: Half| u32::from(upper) | u32::from(lower) << 16;
        let pairs = (self.depth + grid.rows).div_ceil(2);
        let mut panels: Vec<_> = self.panels.iter_mut().map(Panel::growing).collect();
        panels.iter_mut().for_each(|panel| panel.reserve(pairs - panel.len()));
        kernels.vectorised(
            #[inline(always)]
            || {
                let mut done = 0;
                while done < grid.rows {
                    let is_pair = self.depth.is_multiple_of(2) && done + 1 < grid.rows;
                    let (upper, lower) = (grid.row(done), grid.row(done + usize::from(is_pair)));
                    let parts = upper.chunks(PANEL).zip(lower.chunks(PANEL));
                    for (panel, (upper, lower)) in panels.iter_mut().zip(parts) {
                        if let (true, Some(upper), Some(lower)) =
                            (is_pair, upper.as_array::<PANEL>(), lower.as_array::<PANEL>())
                        {
                            let mut pairs = ZEROS;
                            for (place, both) in pairs.0.iter_mut().enumerate() {
                                *both = word(upper[place].half(), lower[place].half());
                            }
                            panel.push(pairs);
                            continue;
                        }
                        panel.resize(self.depth / 2 + 1, ZEROS);
                        let words = panel[self.depth / 2].0.iter_mut().zip(upper.iter().zip(lower));
                        for (both, (upper, lower)) in words {
                            *both |= match is_pair {
                                true => word(upper.half(), lower.half()),
                                false => word(upper.half(), 0) << (16 * (self.depth % 2)),
                            };
                        }
                    }
                    let count = 1 + usize::from(is_pair);
                    (done, self.depth) = (done + count, self.depth + count);
                }
            },
        );
    }

    #[inline(always)]
    fn write_transposed<S: Simd>(&self, simd: S, into: &mut Halves) {
        let width = self.depth.next_multiple_of(2 * SQUARE);
        let mut rows: Vec<&mut [Half]> = into.reshaped(self.columns, width).collect();
        for (rows, column) in rows.chunks_mut(SQUARE).zip((0..).step_by(SQUARE)) {
            let panel = self.panels[column / PANEL].halves();
            for (pairs, first) in panel.chunks(SQUARE).zip((0..).step_by(2 * SQUARE)) {
                let mut square = [[0; SQUARE]; SQUARE];
                for (words, pairs) in square.iter_mut().zip(pairs) {
                    words.copy_from_slice(&pairs.0[column % PANEL..][..SQUARE]);
                }
                for (row, words) in rows.iter_mut().zip(&transposed(simd, &square)) {
                    row[first..][..2 * SQUARE].copy_from_slice(bytemuck::cast_slice(words));
                }
            }
        }
    }

    pub fn column(&self, column: usize) -> impl Iterator<Item = f32> {
        let (panel, column) = (&self.panels[column / PANEL], column % PANEL);
        let pair = move |place: usize| match panel {
            Panel::Halves(pairs) => both(pairs[place].0[column]),
            #[cfg(target_arch = "x86_64")]
            Panel::Whole(whole) => whole.pair(place, column),
        };
        (0..panel.pairs()).flat_map(pair).take(self.depth)
    }
}
