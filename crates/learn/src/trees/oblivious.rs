//! Chooses the tests of an oblivious tree, one per level (Prokhorenkova et al. 2018).
//!
//! A test's score is the cosine between the rows' gradients and the values that the tree would
//! give them, plus noise that keeps early trees from all being alike.

use std::ops::Range;

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, f32x16, i32x16};
use rand::RngExt;
use rand_distr::StandardNormal;

use super::gradients::Packed;
use super::grower::partition;
use super::histogram::{
    Bin, Block, CachedHistogram, LANES, Workspace, for_each_block, lanes_of, total_of,
};
use super::rounds::BinnedMatrix;
use crate::Rng;

/// Noise is read from a table at a random place, since drawing it would cost more than the search.
const NOISE_PLACES: usize = 1 << 12;

/// A column, and the last of its bins on the left.
pub(super) type BinTest = (usize, u8);

/// Rows whose gradients, packed with their weights, judge a test.
pub(super) struct ScoringSet<'a> {
    pub packed: &'a [Packed],
    /// The rows that set the leaves' values.
    pub body: Vec<u32>,
    /// The rows that those values are scored on, where they are not the body's own.
    pub tail: Option<Vec<u32>>,
    /// The L2 penalty, in the packed weights' unit.
    pub l2: f32,
    /// Turns a packed gradient, squared and divided by a packed weight, into true units.
    pub unit: f32,
}

/// Rows grouped by leaf.
struct Leaves {
    rows: Vec<u32>,
    ranges: Vec<Range<usize>>,
}

impl Leaves {
    fn new(rows: Vec<u32>) -> Self {
        Self { ranges: vec![0..rows.len(), 0..0], rows }
    }

    fn pair(&self, pair: usize) -> [&[u32]; 2] {
        [0, 1].map(|side| &self.rows[self.ranges[2 * pair + side].clone()])
    }

    /// Splits every leaf, and says whether any had rows on both sides.
    fn split(&mut self, bins: &[u8], last_left: u8, spare: &mut [u32], leaves: usize) -> bool {
        let mut halves = Vec::with_capacity(2 * leaves);
        for range in &self.ranges[..leaves] {
            let goes_right = |row: u32| bins[row as usize] > last_left;
            let middle = range.start + partition(&mut self.rows[range.clone()], spare, goes_right);
            halves.extend([range.start..middle, middle..range.end]);
        }
        self.ranges = halves;
        self.ranges.chunks(2).any(|pair| !pair[0].is_empty() && !pair[1].is_empty())
    }
}

#[derive(Default)]
struct BlockState {
    /// For each leaf of the last level, where there is one scoring set and it has no tail.
    kept: Vec<CachedHistogram<1>>,
    noise_place: usize,
    /// Each lane's best bin under noise, and that bin's score without it.
    best: [(u8, f32); LANES],
}

pub(super) struct LevelSearch {
    noise: Vec<f32>,
    workspaces: Vec<Workspace<1>>,
    spare: Vec<u32>,
}

/// For each bin and lane, the cosine's numerator and its squared denominator.
type Cosines<S> = [[f32x16<S>; 2]];

impl LevelSearch {
    pub fn new(rows: usize, rng: &mut Rng) -> Self {
        let noise = (0..NOISE_PLACES + 256 * LANES).map(|_| rng.sample(StandardNormal)).collect();
        Self { noise, workspaces: Vec::new(), spare: vec![0; rows] }
    }

    pub fn choose_tests(
        &mut self,
        matrix: &BinnedMatrix,
        mut scoring_set: Vec<ScoringSet>,
        depth: usize,
        noise_level: f32,
        rng: &mut Rng,
    ) -> Vec<BinTest> {
        let mut groups: Vec<(Leaves, Option<Leaves>)> = scoring_set
            .iter_mut()
            .map(|e| (Leaves::new(std::mem::take(&mut e.body)), e.tail.take().map(Leaves::new)))
            .collect();
        let rows = groups.iter().map(|(body, _)| body.rows.len()).sum();
        let mut states: Vec<BlockState> =
            matrix.blocks.iter().map(|_| BlockState::default()).collect();
        let mut tests: Vec<BinTest> = Vec::new();
        while tests.len() < depth {
            states
                .iter_mut()
                .for_each(|state| state.noise_place = rng.random_range(0..NOISE_PLACES));
            let (noise, leaves, is_last) =
                (&self.noise, 1 << tests.len(), tests.len() + 1 == depth);
            let search = |workspace: &mut Workspace<1>, block: &Block, state: &mut BlockState| {
                dispatch!(Level::new(), simd => {
                    let mut cosines = vec![[f32x16::splat(simd, 0.0); 2]; block.bins];
                    for (scoring_set, (body, tail)) in scoring_set.iter().zip(&groups) {
                        match tail {
                            Some(tail) => add_held_out(&mut cosines, workspace, block, scoring_set, [body, tail]),
                            None => add_in_sample(&mut cosines, workspace, block, scoring_set, body, state, is_last),
                        }
                    }
                    let noise = noise[state.noise_place..].as_chunks().0;
                    state.best = best_bins(&cosines, block, matrix, noise, noise_level);
                });
            };
            for_each_block(&matrix.blocks, &mut states, &mut self.workspaces, rows, leaves, search);

            // Fresh noise between columns, so that one with many bins has no edge.
            let place = rng.random_range(0..NOISE_PLACES);
            let lanes =
                matrix.blocks.iter().zip(&states).flat_map(|(b, s)| b.columns.iter().zip(s.best));
            let noisy = lanes.zip(self.noise.iter().cycle().skip(place));
            let scored = noisy.map(|((&column, (bin, score)), noise)| {
                ((column, bin), score + noise_level * noise)
            });
            let best =
                scored.filter(|(_, score)| score.is_finite()).min_by(|a, b| b.1.total_cmp(&a.1));
            let Some(((column, bin), _)) = best else { break };

            let all_leaves =
                groups.iter_mut().flat_map(|(body, tail)| [Some(body), tail.as_mut()]).flatten();
            let bins = &matrix.columns[column].bins;
            // After the last level the rows' order is not needed.
            let divides = is_last
                || all_leaves
                    .fold(false, |any, rows| rows.split(bins, bin, &mut self.spare, leaves) | any);
            if !divides {
                break;
            }
            tests.push((column, bin));
        }
        tests
    }
}

/// Plain boosting: each leaf's value is scored on the rows that set it.
#[inline(always)]
fn add_in_sample<S: Simd>(
    cosines: &mut Cosines<S>,
    workspace: &mut Workspace<1>,
    block: &Block,
    scoring_set: &ScoringSet,
    leaves: &Leaves,
    state: &mut BlockState,
    is_last_level: bool,
) {
    let mut parents = std::mem::take(&mut state.kept).into_iter();
    for pair in 0..leaves.ranges.len() / 2 {
        let rows = leaves.pair(pair);
        let kept = workspace.siblings(
            block,
            scoring_set.packed,
            rows,
            rows.map(|rows| !rows.is_empty()),
            parents.next().flatten(),
            #[inline(always)]
            |_, histogram| add_leaf(cosines, &histogram.0, None, scoring_set),
        );
        if is_last_level {
            kept.into_iter().flatten().for_each(|histogram| workspace.give_back(histogram));
        } else {
            state.kept.extend(kept);
        }
    }
}

/// Ordered boosting: each leaf's value is scored on rows that had no part in it.
#[inline(always)]
fn add_held_out<S: Simd>(
    cosines: &mut Cosines<S>,
    workspace: &mut Workspace<1>,
    block: &Block,
    scoring_set: &ScoringSet,
    [body, tail]: [&Leaves; 2],
) {
    let (mut setting, mut scoring) = (workspace.take(), workspace.take());
    for (in_body, in_tail) in body.ranges.iter().zip(&tail.ranges) {
        if !in_body.is_empty() && !in_tail.is_empty() {
            setting.fill(block, &body.rows[in_body.clone()], scoring_set.packed);
            scoring.fill(block, &tail.rows[in_tail.clone()], scoring_set.packed);
            add_leaf(cosines, &setting.0, Some(&scoring.0), scoring_set);
        }
    }
    workspace.give_back(setting);
    workspace.give_back(scoring);
}

/// A leaf's gradients and weights on each side of a threshold that moves up through the bins.
struct Sides<S: Simd> {
    left: [i32x16<S>; 2],
    whole: [i32x16<S>; 2],
}

impl<S: Simd> Sides<S> {
    #[inline(always)]
    fn new(simd: S, bins: &[Bin<1>]) -> Self {
        let (gradient, weight) = total_of(simd, bins);
        Self {
            left: [i32x16::splat(simd, 0); 2],
            whole: [i32x16::splat(simd, gradient), i32x16::splat(simd, weight)],
        }
    }

    /// Moves a bin to the left, and gives each side's gradient and weight.
    #[inline(always)]
    fn pass(&mut self, bin: &Bin<1>) -> [[f32x16<S>; 2]; 2] {
        let [gradient, weight, _] = lanes_of(self.left[0].simd, bin);
        self.left = [self.left[0] + gradient, self.left[1] + weight];
        let right = [self.whole[0] - self.left[0], self.whole[1] - self.left[1]];
        [
            [self.left[0].to_float(), self.left[1].to_float()],
            [right[0].to_float(), right[1].to_float()],
        ]
    }
}

/// Adds what one leaf's two halves contribute to the cosine of every test. Their values come from
/// `setting`, and are scored on `scoring` or else on the same rows.
#[inline(always)]
fn add_leaf<S: Simd>(
    cosines: &mut Cosines<S>,
    setting: &[Bin<1>; 256],
    scoring: Option<&[Bin<1>; 256]>,
    scoring_set: &ScoringSet,
) {
    let (simd, bins) = (cosines[0][0].simd, cosines.len());
    let (l2, unit) = (scoring_set.l2.clamp(1.0, 1e18), scoring_set.unit);
    let mut setting_sides = Sides::new(simd, &setting[..bins]);
    let mut scoring_sides = Sides::new(simd, scoring.map_or(&[], |scoring| &scoring[..bins]));
    for (bin, cosine) in cosines.iter_mut().take(256).enumerate() {
        let set = setting_sides.pass(&setting[bin]);
        let [left, right] = match scoring {
            Some(scoring) => scoring_sides.pass(&scoring[bin]),
            None => set,
        };
        // One division serves both sides.
        let weights = [set[0][1] + l2, set[1][1] + l2];
        let inverse = (weights[0] * weights[1]).recip();
        let values = [set[0][0] * weights[1] * inverse, set[1][0] * weights[0] * inverse];
        cosine[0] += (values[0] * left[0] + values[1] * right[0]) * unit;
        cosine[1] += (values[0] * values[0] * left[1] + values[1] * values[1] * right[1]) * unit;
    }
}

#[inline(always)]
fn best_bins<S: Simd>(
    cosines: &Cosines<S>,
    block: &Block,
    matrix: &BinnedMatrix,
    noise: &[[f32; LANES]],
    noise_level: f32,
) -> [(u8, f32); LANES] {
    let simd = cosines[0][0].simd;
    let last_bin =
        |lane: usize| block.columns.get(lane).map_or(0, |&c| matrix.columns[c].count() as i32 - 1);
    let last_bins = i32x16::from_fn(simd, last_bin);
    let mut highest = f32x16::splat(simd, f32::NEG_INFINITY);
    let (mut scores, mut bins) = (highest, i32x16::splat(simd, 0));
    for ((bin, cosine), noise) in (0..).zip(cosines).zip(noise) {
        let score = cosine[0] / (cosine[1] + 1e-30).sqrt();
        let noisy = score + f32x16::from_slice(simd, noise) * noise_level;
        let is_better = noisy.simd_gt(highest) & last_bins.simd_gt(bin);
        highest = is_better.select(noisy, highest);
        scores = is_better.select(score, scores);
        bins = is_better.select(i32x16::splat(simd, bin), bins);
    }
    std::array::from_fn(|lane| (bins[lane] as u8, scores[lane]))
}
