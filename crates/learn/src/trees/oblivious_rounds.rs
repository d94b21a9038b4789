//! One round of boosting with an oblivious tree, plain or ordered (Prokhorenkova et al. 2018).

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, f64x8};
use rand::seq::SliceRandom;

use super::booster::{Round, Task};
use super::gradients::{FULL_SCALE, Gradients, Packed, pack};
use super::oblivious::{BinTest, LevelSearch, ScoringSet};
use super::rounds::BinnedMatrix;
use super::sampling::Sample;
use super::tree::{Test, Tree};
use crate::kernels::{dot, exp, vectorised};
use crate::loss::Loss;
use crate::{Matrix, Rng};

/// How many damped Newton steps set a leaf under the logistic loss. Other losses take one.
const NEWTON_STEPS: usize = 10;

/// A model trained on only the first rows of a random order, so that its gradients on the next
/// ones are those of unseen rows. Each such model has twice the rows of the last.
struct SupportingModel {
    /// Its body, then its tail.
    rows: Vec<u32>,
    body: usize,
    /// Raw outputs for every training row; only those of `rows` are kept up.
    raw: Matrix,
    /// The expected values at the start of this round.
    expected: Matrix,
    gradients: Gradients,
    packed: Vec<Packed>,
}

pub(super) struct ObliviousRounds<'a> {
    task: &'a Task<'a>,
    matrix: BinnedMatrix,
    search: LevelSearch,
    randomness: f64,
    /// The L2 penalty, grown with the weights so that their unit does not matter.
    l2: f64,
    supports: Vec<SupportingModel>,
    /// Keeps rows with no gradient in the sample: the size of the last tree's steps.
    gradient_floor: Option<f64>,
    packed: Vec<Packed>,
}

impl<'a> ObliviousRounds<'a> {
    pub fn new(
        task: &'a Task<'a>,
        start: &[f64],
        randomness: f64,
        ordered: bool,
        rng: &mut Rng,
    ) -> Self {
        let rows = task.eligible.len();
        let mut supports = Vec::new();
        if ordered {
            let mut order = task.eligible.to_vec();
            order.shuffle(rng);
            let first_body = if rows > 500 { (rows / 50).min(100) } else { 1 };
            let bodies = std::iter::successors(Some(first_body), |body| Some(2 * body));
            let raw = Matrix::repeating(start, task.x.rows());
            supports.extend(bodies.take_while(|&body| body < rows).map(|body| SupportingModel {
                rows: order[..rows.min(2 * body)].to_vec(),
                body,
                raw: raw.clone(),
                expected: raw.clone(),
                gradients: Gradients::default(),
                packed: Vec::new(),
            }));
        }
        Self {
            task,
            matrix: BinnedMatrix::new(task),
            search: LevelSearch::new(task.x.rows(), rng),
            randomness,
            l2: task.booster.l2 * task.weights.iter().sum::<f64>() / rows as f64,
            supports,
            gradient_floor: None,
            packed: Vec::new(),
        }
    }

    pub fn add_tree(&mut self, mut round: Round) -> Tree {
        let task = self.task;
        self.matrix.select(round.columns);
        let tests = self.choose_tests(&mut round);

        let mut leaf_of = vec![0_u16; task.x.rows()];
        vectorised(
            #[inline(always)]
            || {
                for &(column, last_left) in &tests {
                    for (leaf, &bin) in leaf_of.iter_mut().zip(&self.matrix.columns[column].bins) {
                        *leaf = *leaf << 1 | u16::from(bin > last_left);
                    }
                }
            },
        );
        let leaves = LeafFit { task, leaf_of: &leaf_of, count: 1 << tests.len(), l2: self.l2 };
        for SupportingModel { rows, body, raw, gradients, .. } in &mut self.supports {
            let raw = raw.column_mut(round.output);
            let (values, _) = leaves.values(&rows[..*body], raw, gradients);
            rows.iter()
                .for_each(|&row| raw[row as usize] += values[usize::from(leaf_of[row as usize])]);
        }
        let (values, rows) = leaves.values(task.eligible, round.raw, round.gradients);
        for (raw, &leaf) in round.raw.iter_mut().zip(&leaf_of) {
            *raw += values[usize::from(leaf)];
        }
        self.gradient_floor =
            Some(values.iter().map(|value| value.abs()).sum::<f64>() / values.len() as f64);

        let test = |&(column, bin): &BinTest| {
            let threshold = self.matrix.columns[column].threshold(bin.into());
            Test { column: column as u32, threshold, missing_left: true }
        };
        Tree::Oblivious { tests: tests.iter().map(test).collect(), values, rows }
    }

    fn choose_tests(&mut self, round: &mut Round) -> Vec<BinTest> {
        let (task, first) = (self.task, &round.gradients.first);
        let rows = task.eligible.len() as f64;
        let floor = self
            .gradient_floor
            .unwrap_or_else(|| first.iter().map(|g| g.abs()).sum::<f64>() / rows);
        let sizes = || {
            vectorised(
                #[inline(always)]
                || first.iter().map(|g| (g * g + floor * floor).sqrt()).collect(),
            )
        };
        let sample = task.booster.row_sampling.draw(task.eligible, sizes, round.rng);

        // Scores are in units of the gradients' size, which keeps them within single precision.
        let gradient_size = (dot(first, first) / rows).sqrt().max(1e-100);
        let scoring_set = |gradients: &[f64], packed: &mut Vec<Packed>| {
            let boosted = |values: &[f64]| -> Vec<f64> {
                values.iter().zip(&sample.multipliers).map(|(value, boost)| value * boost).collect()
            };
            let scales = match sample.multipliers.is_empty() {
                true => pack(gradients, task.weights, packed),
                false => pack(&boosted(gradients), &boosted(task.weights), packed),
            };
            let (gradient, weight) =
                (scales.signed / gradient_size / FULL_SCALE, scales.positive / FULL_SCALE);
            ((self.l2 / weight) as f32, (gradient * gradient / weight) as f32)
        };
        let all: Vec<ScoringSet> = if self.supports.is_empty() {
            let (l2, unit) = scoring_set(first, &mut self.packed);
            vec![ScoringSet { packed: &self.packed, body: sample.rows, tail: None, l2, unit }]
        } else {
            let supports = self.supports.iter_mut().map(|support| {
                support.differentiate(task, round.output);
                let (l2, unit) = scoring_set(&support.gradients.first, &mut support.packed);
                let (body, tail) = support.sampled(&sample);
                ScoringSet { packed: &support.packed, body, tail: Some(tail), l2, unit }
            });
            supports.collect()
        };
        // The noise fades once the steps taken add up to about the logarithm of the row count.
        let remaining = rows * exp(-task.learning_rate * round.number as f64);
        let noise_level = (self.randomness * remaining / (1.0 + remaining)) as f32;
        let depth = task.booster.shape.depth;
        self.search.choose_tests(&self.matrix, all, depth, noise_level, round.rng)
    }
}

impl SupportingModel {
    fn differentiate(&mut self, task: &Task, output: usize) {
        if output == 0 {
            self.expected = task.loss.expected(self.raw.clone());
        }
        let (expected, truth) = (self.expected.column(output), task.truth.column(output));
        task.differentiate(expected, truth, &mut self.gradients);
    }

    fn sampled(&self, sample: &Sample) -> (Vec<u32>, Vec<u32>) {
        let is_drawn =
            |row: &u32| sample.multipliers.get(*row as usize).is_none_or(|&boost| boost > 0.0);
        let drawn = |rows: &[u32]| rows.iter().copied().filter(is_drawn).collect();
        (drawn(&self.rows[..self.body]), drawn(&self.rows[self.body..]))
    }
}

/// Sets the values of one tree's leaves.
struct LeafFit<'a> {
    task: &'a Task<'a>,
    leaf_of: &'a [u16],
    count: usize,
    l2: f64,
}

impl LeafFit<'_> {
    /// Each leaf's value from these rows, and how many of them it has.
    fn values(&self, rows: &[u32], raw: &[f64], gradients: &Gradients) -> (Vec<f64>, Vec<u32>) {
        let leaf = |row: u32| usize::from(self.leaf_of[row as usize]);
        let mut counts = vec![0_u32; self.count];
        rows.iter().for_each(|&row| counts[leaf(row)] += 1);
        let steps: Vec<f64> = if self.task.loss == Loss::Logistic {
            self.logistic_steps(rows, raw, &counts)
        } else {
            let mut totals = vec![(0.0, self.l2); self.count];
            for &row in rows {
                totals[leaf(row)].0 += gradients.first[row as usize];
                totals[leaf(row)].1 += gradients.second[row as usize];
            }
            totals.iter().map(|(gradient, hessian)| -gradient / hessian.max(1e-150)).collect()
        };
        (steps.iter().map(|step| self.task.learning_rate * step).collect(), counts)
    }

    fn logistic_steps(&self, rows: &[u32], raw: &[f64], counts: &[u32]) -> Vec<f64> {
        let (truth, weights) = (self.task.truth.column(0), self.task.weights);
        // Rows are laid out leaf by leaf in whole vectors, padded with weightless ones. A step
        // multiplies a leaf's odds by one factor, so it takes no further exponentials of rows.
        let (mut spans, mut length) = (Vec::with_capacity(self.count), 0);
        for &count in counts {
            spans.push(length..length);
            length += (count as usize).next_multiple_of(8);
        }
        let (mut odds, mut row_weights) = (vec![0.0; length], vec![0.0; length]);
        let mut positives = vec![0.0; self.count];
        for &row in rows {
            let (row, leaf) = (row as usize, usize::from(self.leaf_of[row as usize]));
            (odds[spans[leaf].end], row_weights[spans[leaf].end]) = (raw[row], weights[row]);
            positives[leaf] += weights[row] * truth[row];
            spans[leaf].end += 1;
        }
        let (mut steps, mut factors) = (vec![0.0; self.count], vec![1.0; self.count]);
        dispatch!(Level::new(), simd => {
            for value in &mut odds {
                *value = exp(*value);
            }
            for _ in 0..NEWTON_STEPS {
                for (leaf, span) in spans.iter().enumerate().filter(|(_, span)| !span.is_empty()) {
                    let (mut expected, mut hessian) = (f64x8::splat(simd, 0.0), f64x8::splat(simd, 0.0));
                    for start in span.clone().step_by(8) {
                        let odds = f64x8::from_slice(simd, &odds[start..][..8]) * factors[leaf];
                        let against = f64x8::splat(simd, 1.0) / (odds + 1.0);
                        let chance = f64x8::from_slice(simd, &row_weights[start..][..8]) * odds * against;
                        (expected, hessian) = (expected + chance, hessian + chance * against);
                    }
                    let bend = (hessian.reduce_sum() + self.l2).max(1e-150);
                    // Far from the optimum the hessian is small, and a whole step overshoots.
                    steps[leaf] += ((positives[leaf] - expected.reduce_sum()) / bend).clamp(-2.0, 2.0);
                }
                for (factor, &step) in factors.iter_mut().zip(&steps) {
                    *factor = exp(step);
                }
            }
        });
        steps
    }
}
