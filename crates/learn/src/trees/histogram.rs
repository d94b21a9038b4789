//! Sums of gradients by bin, for 16 columns at a time.
//!
//! One block's histogram fits in the first-level cache, and a bin's 16 sums lie side by side, so
//! a search over thresholds handles the 16 columns in one vector.

use fearless_simd::prelude::*;
use fearless_simd::{i32x16, i64x8};
use rayon::prelude::*;

use super::binning::BinnedColumn;
use super::gradients::{Packed, unpack};
use crate::prefetch::prefetch;

pub(super) const LANES: usize = 16;
/// A node with fewer rows is summed afresh sooner than a stored histogram is fetched from memory.
pub(super) const ROWS_WORTH_KEEPING: usize = 600;
/// Below this many additions, handing work to other threads costs more than it saves.
const ADDITIONS_WORTH_SHARING: usize = 30_000;

/// A node's rows lie scattered, so each is fetched this many rows before it is needed.
const ROWS_AHEAD: usize = 32;

/// For each lane, the packed sums, and after them the number of rows where `N` is 2.
pub(super) type Bin<const N: usize> = [[Packed; N]; LANES];

/// A bin's sums as vectors: the packed pair's signed and positive halves, and the counts or zeros.
#[inline(always)]
pub(super) fn lanes_of<S: Simd, const N: usize>(simd: S, bin: &Bin<N>) -> [i32x16<S>; 3] {
    let words = bin.as_flattened();
    let halves =
        |part: usize| i64x8::from_slice(simd, &words[8 * part..][..8]).bitcast::<i32x16<S>>();
    let (low, high) = halves(0).deinterleave(halves(1));
    if N == 1 {
        return [high, low, i32x16::splat(simd, 0)];
    }
    let (next_low, next_high) = halves(2).deinterleave(halves(3));
    let (positive, counts) = low.deinterleave(next_low);
    [high.unzip_low(next_high), positive, counts]
}

/// The packed pair summed over all of a node's bins, which is the same in every lane in use.
#[inline(always)]
pub(super) fn total_of<S: Simd, const N: usize>(simd: S, bins: &[Bin<N>]) -> (i32, i32) {
    let mut sums = i64x8::splat(simd, 0);
    for bin in bins {
        sums += i64x8::from_slice(simd, &bin.as_flattened()[..8]);
    }
    unpack(sums[0])
}

#[repr(align(64))]
pub(super) struct Histogram<const N: usize>(pub [Bin<N>; 256]);

/// Up to [`LANES`] columns' bins, row by row.
pub(super) struct Block {
    pub columns: Vec<usize>,
    rows: Vec<[u8; LANES]>,
    /// The most bins that any of its columns has.
    pub bins: usize,
    pub has_missing: [bool; LANES],
}

impl Block {
    pub fn of(binned: &[BinnedColumn], columns: &[usize]) -> Vec<Self> {
        // An even number of equal blocks shares well between threads.
        let count = columns.len().div_ceil(LANES);
        let count = if count > 1 { count.next_multiple_of(2) } else { 1 };
        let block = |columns: &[usize]| {
            let mut rows = vec![[0; LANES]; binned[0].bins.len()];
            let mut has_missing = [false; LANES];
            for (lane, &column) in columns.iter().enumerate() {
                rows.iter_mut().zip(&binned[column].bins).for_each(|(row, &bin)| row[lane] = bin);
                has_missing[lane] = binned[column].has_missing;
            }
            let bins = columns.iter().map(|&column| binned[column].count()).max().unwrap_or(1);
            Self { columns: columns.to_vec(), rows, bins, has_missing }
        };
        columns.chunks(columns.len().div_ceil(count)).map(block).collect()
    }
}

impl<const N: usize> Histogram<N> {
    pub fn empty() -> Box<Self> {
        Box::new(Self([[[0; N]; LANES]; 256]))
    }

    /// Replaces the sums with those of these rows. Unused lanes stay empty.
    #[inline(always)]
    pub fn fill(&mut self, block: &Block, rows: &[u32], packed: &[Packed]) {
        self.0[..block.bins].fill([[0; N]; LANES]);
        macro_rules! unrolled {
            ($($lanes:literal)*) => {
                match block.columns.len() {
                    $($lanes => self.add::<$lanes>(&block.rows, rows, packed),)*
                    _ => self.add::<LANES>(&block.rows, rows, packed),
                }
            };
        }
        unrolled!(1 2 3 4 5 6 7 8 9 10 11 12 13 14 15);
    }

    // Wider vectors would turn this into gathers and scatters, which are slower.
    #[inline(never)]
    fn add<const USED: usize>(&mut self, bins: &[[u8; LANES]], rows: &[u32], packed: &[Packed]) {
        let packed = &packed[..bins.len()];
        for (place, &row) in rows.iter().enumerate() {
            if let Some(&later) = rows.get(place + ROWS_AHEAD) {
                prefetch(bins, later as usize);
                prefetch(packed, later as usize);
            }
            let (bins, word) = (&bins[row as usize], packed[row as usize]);
            let addend: [Packed; N] = std::array::from_fn(|part| if part == 0 { word } else { 1 });
            for (lane, &bin) in bins[..USED].iter().enumerate() {
                let cell = &mut self.0[usize::from(bin)][lane];
                *cell = std::array::from_fn(|part| cell[part].wrapping_add(addend[part]));
            }
        }
    }

    #[inline(always)]
    fn subtract(&mut self, block: &Block, other: &Self) {
        let cells = self.0[..block.bins].as_flattened_mut().as_flattened_mut();
        let others = other.0.as_flattened().as_flattened();
        cells.iter_mut().zip(others).for_each(|(cell, other)| *cell = cell.wrapping_sub(*other));
    }
}

/// A node's stored histogram for one block, if it has enough rows for that to pay.
pub(super) type CachedHistogram<const N: usize> = Option<Box<Histogram<N>>>;

/// One thread's histograms, for reuse.
#[derive(Default)]
pub(super) struct Workspace<const N: usize>(Vec<Box<Histogram<N>>>);

impl<const N: usize> Workspace<N> {
    pub fn take(&mut self) -> Box<Histogram<N>> {
        self.0.pop().unwrap_or_else(Histogram::empty)
    }

    pub fn give_back(&mut self, histogram: Box<Histogram<N>>) {
        self.0.push(histogram);
    }

    /// Shows `visit` the histogram of each wanted sibling, and returns those worth keeping. With
    /// the parent's at hand, only the smaller sibling's rows are read.
    #[inline(always)]
    pub fn siblings(
        &mut self,
        block: &Block,
        packed: &[Packed],
        rows: [&[u32]; 2],
        wanted: [bool; 2],
        mut parent: CachedHistogram<N>,
        mut visit: impl FnMut(usize, &Histogram<N>),
    ) -> [CachedHistogram<N>; 2] {
        let small = usize::from(rows[1].len() < rows[0].len());
        let mut kept = [None, None];
        for side in [small, 1 - small] {
            let is_subtracted = side == small && parent.is_some() && wanted[1 - small];
            if !wanted[side] && !is_subtracted {
                continue;
            }
            let histogram = parent.take_if(|_| side != small).unwrap_or_else(
                #[inline(always)]
                || {
                    let mut histogram = self.take();
                    histogram.fill(block, rows[side], packed);
                    histogram
                },
            );
            if let Some(parent) = parent.as_mut().filter(|_| is_subtracted) {
                parent.subtract(block, &histogram);
            }
            if wanted[side] {
                visit(side, &histogram);
            }
            if wanted[side] && rows[side].len() >= ROWS_WORTH_KEEPING {
                kept[side] = Some(histogram);
            } else {
                self.give_back(histogram);
            }
        }
        kept
    }
}

/// Runs `work` on each block and its state, on several threads where that pays.
pub(super) fn for_each_block<const N: usize, State: Send>(
    blocks: &[Block],
    states: &mut [State],
    workspaces: &mut Vec<Workspace<N>>,
    rows: usize,
    nodes: usize,
    work: impl Fn(&mut Workspace<N>, &Block, &mut State) + Sync,
) {
    let additions = blocks.len() * (rows * LANES + nodes * blocks[0].bins * 4);
    let tasks = if additions < ADDITIONS_WORTH_SHARING { 1 } else { rayon::current_num_threads() };
    workspaces.resize_with(workspaces.len().max(tasks), Workspace::default);
    let run = |((blocks, states), workspace): ((&[Block], &mut [State]), &mut Workspace<N>)| {
        blocks.iter().zip(states).for_each(|(block, state)| work(workspace, block, state));
    };
    let size = blocks.len().div_ceil(tasks);
    if size == blocks.len() {
        run(((blocks, states), &mut workspaces[0]));
    } else {
        blocks.par_chunks(size).zip(states.par_chunks_mut(size)).zip(workspaces).for_each(run);
    }
}
