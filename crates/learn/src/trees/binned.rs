//! Splits between bins, chosen by the second-order gain (Chen and Guestrin 2016).

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, f32x16, i32x16};

use super::binning::BinnedColumn;
use super::booster::{Booster, Counting};
use super::gradients::{FULL_SCALE, Packed, Scales, unpack};
use super::grower::{Split, Splitter};
use super::histogram::{
    Bin, Block, CachedHistogram, Histogram, LANES, ROWS_WORTH_KEEPING, Workspace, for_each_block,
    lanes_of, total_of,
};

/// Merits are compared in single precision, so a smaller relative gain is rounding error.
const LEAST_RELATIVE_GAIN: f32 = 1e-6;

/// `N` is 2 for [`Counting::Exact`], and otherwise 1.
pub(super) struct Binned<'a, const N: usize> {
    pub columns: &'a [BinnedColumn],
    pub blocks: &'a [Block],
    pub packed: &'a [Packed],
    pub rules: SplitLimits,
    pub workspaces: &'a mut Vec<Workspace<N>>,
}

/// A booster's limits and penalties, in the fixed-point units of one tree.
#[derive(Clone, Copy)]
pub(super) struct SplitLimits {
    counting: Counting,
    l1: f32,
    l2: f32,
    min_hessian: i32,
    min_rows: i32,
    min_gain: f32,
}

impl SplitLimits {
    pub fn new(booster: &Booster, counting: Counting, scales: Scales, rows: usize) -> Self {
        let (gradient, hessian) = (FULL_SCALE / scales.signed, FULL_SCALE / scales.positive);
        // Rounding must not fail a leaf whose hessian is exactly at the limit.
        let slack = (1e-4 * booster.min_hessian * hessian).min(rows as f64);
        Self {
            counting,
            l1: (booster.l1 * gradient) as f32,
            l2: (booster.l2 * hessian) as f32,
            min_hessian: ((booster.min_hessian * hessian - slack) as i32).max(1),
            min_rows: if counting == Counting::None { 0 } else { booster.shape.min_rows as i32 },
            min_gain: (booster.min_gain * gradient * gradient / hessian) as f32,
        }
    }

    /// Twice the fall in loss from giving these rows their best common value.
    #[inline(always)]
    fn merit<S: Simd>(&self, gradient: i32x16<S>, hessian: i32x16<S>) -> f32x16<S> {
        let shrunk = (gradient.to_float::<f32x16<S>>().abs() - self.l1).max(0.0);
        shrunk * shrunk / (hessian.to_float::<f32x16<S>>() + self.l2)
    }
}

/// A node's sums.
#[derive(Clone, Copy)]
struct Totals {
    gradient: i32,
    hessian: i32,
    rows: i32,
}

#[derive(Clone, Copy, Default)]
struct Cut {
    merit: f32,
    column: usize,
    /// The last bin on the left.
    bin: usize,
    missing_left: bool,
}

pub(super) struct Memo<const N: usize> {
    bin: u8,
    /// One for each block, or none at all.
    histograms: Vec<Box<Histogram<N>>>,
}

#[derive(Default)]
struct BlockState<const N: usize> {
    parent: CachedHistogram<N>,
    kept: [CachedHistogram<N>; 2],
    cuts: [Cut; 2],
}

impl<const N: usize> Splitter for Binned<'_, N> {
    type Memo = Memo<N>;

    fn search(
        &mut self,
        rows: [&[u32]; 2],
        wanted: [bool; 2],
        parent: Option<Memo<N>>,
    ) -> [Option<Split<Memo<N>>>; 2] {
        let (rules, packed) = (self.rules, self.packed);
        let mut parents = parent.into_iter().flat_map(|memo| memo.histograms);
        let state = |_| BlockState { parent: parents.next(), ..BlockState::default() };
        let mut states: Vec<BlockState<N>> = self.blocks.iter().map(state).collect();
        // A small node's totals cost little, and may show that it cannot be split.
        let wanted = [0, 1].map(|side| {
            let hessian = |&row: &u32| i64::from(unpack(packed[row as usize]).1);
            let is_too_light = rows[side].len() < ROWS_WORTH_KEEPING
                && rows[side].iter().map(hessian).sum::<i64>() < 2 * i64::from(rules.min_hessian);
            wanted[side] && !is_too_light
        });
        if wanted == [false; 2] {
            return [None, None];
        }
        let (row_count, level) = (rows[0].len() + rows[1].len(), Level::new());
        for_each_block(
            self.blocks,
            &mut states,
            self.workspaces,
            row_count,
            2,
            |workspace, block, state| {
                let BlockState { parent, kept, cuts } = state;
                *kept = dispatch!(level, simd => workspace.siblings(
                    block,
                    packed,
                    rows,
                    wanted,
                    parent.take(),
                    #[inline(always)]
                    |side, histogram| cuts[side] = best_cut(simd, histogram, block, rows[side].len(), rules),
                ));
            },
        );
        [0, 1].map(|side| {
            let cuts = states.iter().map(|state| state.cuts[side]);
            let cut =
                cuts.reduce(|best, next| if next.merit > best.merit { next } else { best })?;
            let column = &self.columns[cut.column];
            let histograms =
                states.iter_mut().filter_map(|state| state.kept[side].take()).collect();
            (cut.merit > 0.0).then(|| Split {
                column: cut.column,
                threshold: column.threshold(cut.bin),
                missing_left: column.has_missing.then_some(cut.missing_left),
                gain: f64::from(cut.merit),
                memo: Memo { bin: cut.bin as u8, histograms },
            })
        })
    }

    fn side_of(&self, split: &Split<Memo<N>>) -> impl Fn(u32) -> bool + Sync {
        let bins = &self.columns[split.column].bins;
        // Taking one from every bin wraps the missing bin round to the top.
        let shift = u8::from(split.missing_left == Some(false));
        let last_left = split.memo.bin.wrapping_sub(shift);
        move |row| bins[row as usize].wrapping_sub(shift) > last_left
    }
}

/// The block's best cut, with its gain over no split as its merit; 0 where there is none.
#[inline(always)]
fn best_cut<S: Simd, const N: usize>(
    simd: S,
    histogram: &Histogram<N>,
    block: &Block,
    rows: usize,
    rules: SplitLimits,
) -> Cut {
    let bins = &histogram.0[..block.bins];
    let (gradient, hessian) = total_of(simd, bins);
    let totals = Totals { gradient, hessian, rows: rows as i32 };
    let unsplit = rules.merit(i32x16::splat(simd, gradient), i32x16::splat(simd, hessian))[0];
    let mut to_beat = unsplit * (1.0 + LEAST_RELATIVE_GAIN) + rules.min_gain;
    let mut best = Cut::default();
    let mut moved: Bin<N> = [[0; N]; LANES];
    for missing_left in [true, false] {
        let (merits, places) = match rules.counting {
            Counting::FromHessian => scan::<S, N, true>(simd, bins, &moved, totals, rules),
            _ => scan::<S, N, false>(simd, bins, &moved, totals, rules),
        };
        let merit = merits.reduce_max();
        if merit > to_beat {
            let lane = merits.simd_eq(merit).to_bitmask().trailing_zeros() as usize;
            let (column, bin) = (block.columns[lane], places[lane] as usize);
            (to_beat, best) = (merit, Cut { merit: merit - unsplit, column, bin, missing_left });
        }
        if !block.has_missing.contains(&true) {
            break;
        }
        moved = std::array::from_fn(
            |lane| if block.has_missing[lane] { bins[0][lane] } else { [0; N] },
        );
    }
    best
}

/// Each lane's highest merit and its bin. Bin 0 is on the left, but for the sums in `moved`.
#[inline(always)]
fn scan<S: Simd, const N: usize, const DOWNWARDS: bool>(
    simd: S,
    bins: &[Bin<N>],
    moved: &Bin<N>,
    totals: Totals,
    rules: SplitLimits,
) -> (f32x16<S>, i32x16<S>) {
    let whole = |value: i32| i32x16::splat(simd, value);
    let rows_per_hessian = totals.rows as f32 / totals.hessian as f32;
    let read = {
        #[inline(always)]
        |bin: &Bin<N>| {
            let [gradients, hessians, counts] = lanes_of(simd, bin);
            let estimates = hessians.to_float::<f32x16<S>>() * rows_per_hessian + 0.5;
            [gradients, hessians, if DOWNWARDS { estimates.to_int() } else { counts }]
        }
    };
    // The sums of the side that the scan has passed.
    let [mut gradients, mut hessians, mut counts] = read(moved);
    if !DOWNWARDS {
        [gradients, hessians, counts] = [-gradients, -hessians, -counts];
    }
    let (mut merits, mut places) = (f32x16::splat(simd, 0.0), whole(0));
    for step in 0..bins.len() - 1 {
        let added = if DOWNWARDS { bins.len() - 1 - step } else { step };
        let sums = read(&bins[added]);
        [gradients, hessians, counts] = [gradients + sums[0], hessians + sums[1], counts + sums[2]];
        let far_hessians = whole(totals.hessian) - hessians;
        let merit = rules.merit(gradients, hessians)
            + rules.merit(whole(totals.gradient) - gradients, far_hessians);
        let mut is_allowed = hessians.min(far_hessians).simd_ge(rules.min_hessian);
        if DOWNWARDS || N == 2 {
            is_allowed &= counts.min(whole(totals.rows) - counts).simd_ge(rules.min_rows);
        }
        let merit = is_allowed.select(merit, f32x16::splat(simd, 0.0));
        places =
            merit.simd_gt(merits).select(whole((added - usize::from(DOWNWARDS)) as i32), places);
        merits = merits.max(merit);
    }
    (merits, places)
}
