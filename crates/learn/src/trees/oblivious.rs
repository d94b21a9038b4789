//! Chooses the tests of an oblivious tree, one per level (Prokhorenkova et al. 2018).
//!
//! A test's score is the cosine between the rows' gradients and the values that the tree would
//! give them, plus noise that keeps early trees from all being alike.

use std::ops::Range;

use rand::RngExt;
use rand_distr::StandardNormal;

use super::gradients::{Packed, unpack};
use super::grower::partition;
use super::histogram::{Block, Histogram, Kept, LANES, Workspace, for_each_block};
use super::rounds::BinnedMatrix;
use crate::Rng;
use crate::kernels::vectorised;

/// Noise is read from a table at a random place, since drawing it would cost more than the search.
const NOISE_PLACES: usize = 1 << 12;

/// A column, and the last of its bins on the left.
pub(super) type BinTest = (usize, u8);

/// Rows whose gradients, packed with their weights, judge a test.
pub(super) struct Evidence<'a> {
    pub packed: &'a [Packed],
    /// The rows that set the leaves' values.
    pub body: Vec<u32>,
    /// The rows that those values are scored on, where they are not the body's own.
    pub tail: Option<Vec<u32>>,
    /// The L2 penalty, in the packed weights' unit.
    pub l2: f32,
    /// Turn packed units into true ones, for the cosine's numerator and its denominator.
    pub units: [f32; 2],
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
    /// For each leaf of the last level, where there is one piece of evidence and it has no tail.
    kept: Vec<Kept<1>>,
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
type Cosines = [[[f32; LANES]; 2]; 256];

impl LevelSearch {
    pub fn new(rows: usize, rng: &mut Rng) -> Self {
        let noise = (0..NOISE_PLACES + 256 * LANES).map(|_| rng.sample(StandardNormal)).collect();
        Self { noise, workspaces: Vec::new(), spare: vec![0; rows] }
    }

    pub fn choose_tests(
        &mut self,
        matrix: &BinnedMatrix,
        mut evidence: Vec<Evidence>,
        depth: usize,
        noise_level: f32,
        rng: &mut Rng,
    ) -> Vec<BinTest> {
        let mut groups: Vec<(Leaves, Option<Leaves>)> = evidence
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
                vectorised(
                    #[inline(always)]
                    || {
                        let mut cosines: Cosines = [[[0.0; LANES]; 2]; 256];
                        for (evidence, (body, tail)) in evidence.iter().zip(&groups) {
                            match tail {
                                Some(tail) => add_held_out(
                                    &mut cosines,
                                    workspace,
                                    block,
                                    evidence,
                                    [body, tail],
                                ),
                                None => add_own(
                                    &mut cosines,
                                    workspace,
                                    block,
                                    evidence,
                                    body,
                                    state,
                                    is_last,
                                ),
                            }
                        }
                        let noise = noise[state.noise_place..].as_chunks().0;
                        state.best = best_bins(&cosines, block, matrix, noise, noise_level);
                    },
                );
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
fn add_own(
    cosines: &mut Cosines,
    workspace: &mut Workspace<1>,
    block: &Block,
    evidence: &Evidence,
    leaves: &Leaves,
    state: &mut BlockState,
    is_last_level: bool,
) {
    let mut parents = std::mem::take(&mut state.kept).into_iter();
    for pair in 0..leaves.ranges.len() / 2 {
        let rows = leaves.pair(pair);
        let kept = workspace.siblings(
            block,
            evidence.packed,
            rows,
            rows.map(|rows| !rows.is_empty()),
            parents.next().flatten(),
            #[inline(always)]
            |_, histogram| add_leaf(cosines, block, histogram, histogram, evidence),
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
fn add_held_out(
    cosines: &mut Cosines,
    workspace: &mut Workspace<1>,
    block: &Block,
    evidence: &Evidence,
    [body, tail]: [&Leaves; 2],
) {
    let (mut setting, mut scoring) = (workspace.take(), workspace.take());
    for (in_body, in_tail) in body.ranges.iter().zip(&tail.ranges) {
        if !in_body.is_empty() && !in_tail.is_empty() {
            setting.fill(block, &body.rows[in_body.clone()], evidence.packed);
            scoring.fill(block, &tail.rows[in_tail.clone()], evidence.packed);
            add_leaf(cosines, block, &setting, &scoring, evidence);
        }
    }
    workspace.give_back(setting);
    workspace.give_back(scoring);
}

/// Adds what one leaf's two halves contribute to the cosine of every test.
#[inline(always)]
fn add_leaf(
    cosines: &mut Cosines,
    block: &Block,
    setting: &Histogram<1>,
    scoring: &Histogram<1>,
    evidence: &Evidence,
) {
    let (setting, scoring) = (&setting.0[..block.bins], &scoring.0[..block.bins]);
    let total = |bins: &[super::histogram::Bin<1>]| {
        unpack(bins.iter().fold(0, |sum: Packed, bin| sum.wrapping_add(bin[0][0])))
    };
    let totals = [total(setting), total(scoring)];
    let (l2, units) = (evidence.l2.max(1.0), evidence.units);
    let mut left = [([0_i32; LANES], [0_i32; LANES]); 2];
    for ((cosine, setting), scoring) in cosines.iter_mut().zip(setting).zip(scoring) {
        for lane in 0..LANES {
            let mut halves = [[(0.0, 0.0); 2]; 2];
            for (part, cell) in [setting[lane][0], scoring[lane][0]].into_iter().enumerate() {
                let ((gradient, weight), (gradients, weights)) = (unpack(cell), &mut left[part]);
                gradients[lane] = gradients[lane].wrapping_add(gradient);
                weights[lane] = weights[lane].wrapping_add(weight);
                halves[0][part] = (gradients[lane] as f32, weights[lane] as f32);
                halves[1][part] = (
                    totals[part].0.wrapping_sub(gradients[lane]) as f32,
                    totals[part].1.wrapping_sub(weights[lane]) as f32,
                );
            }
            let (mut numerator, mut denominator) = (0.0, 0.0);
            for [set, scored] in halves {
                let value = set.0 / (set.1 + l2);
                numerator += value * scored.0;
                denominator += value * value * scored.1;
            }
            cosine[0][lane] += numerator * units[0];
            cosine[1][lane] += denominator * units[1];
        }
    }
}

#[inline(always)]
fn best_bins(
    cosines: &Cosines,
    block: &Block,
    matrix: &BinnedMatrix,
    noise: &[[f32; LANES]],
    noise_level: f32,
) -> [(u8, f32); LANES] {
    let mut last_bins = [0; LANES];
    for (last, &column) in last_bins.iter_mut().zip(&block.columns) {
        *last = matrix.columns[column].count() as i32 - 1;
    }
    let (mut highest, mut scores) = ([f32::NEG_INFINITY; LANES], [f32::NEG_INFINITY; LANES]);
    let mut bins = [0_i32; LANES];
    for ((bin, cosine), noise) in (0..).zip(&cosines[..block.bins]).zip(noise) {
        for lane in 0..LANES {
            let score = cosine[0][lane] / (cosine[1][lane] + 1e-30).sqrt();
            let noisy = score + noise_level * noise[lane];
            let is_better = (noisy > highest[lane]) & (bin < last_bins[lane]);
            highest[lane] = if is_better { noisy } else { highest[lane] };
            scores[lane] = if is_better { score } else { scores[lane] };
            bins[lane] = if is_better { bin } else { bins[lane] };
        }
    }
    std::array::from_fn(|lane| (bins[lane] as u8, scores[lane]))
}
