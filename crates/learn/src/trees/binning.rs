//! Columns cut into at most 256 bins, by the rule of each booster.

use std::collections::BinaryHeap;

use rayon::prelude::*;

use crate::Matrix;
use crate::stats::sorted;

const VALUES_PER_TASK: usize = 20_000;
/// Greedy binning merges bins until each has this many rows.
const FEWEST_ROWS_PER_BIN: usize = 3;
/// Greedy binning takes values within this of zero for zero.
const ZERO: f64 = 1e-35;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Binning {
    /// Edges at even quantiles, or between all values where there are few (scikit-learn).
    Quantiles,
    /// Edges just under training values at even ranks (XGBoost).
    Sketch,
    /// Bins filled in turn to an even share, with frequent values and zero apart (LightGBM).
    Greedy,
    /// The fullest bin is halved, again and again (CatBoost's GreedyLogSum).
    Halving,
}

pub(super) struct BinnedColumn {
    /// A value's bin is the number of edges under it, plus one where bin 0 is for missing values.
    edges: Vec<f64>,
    pub has_missing: bool,
    pub bins: Vec<u8>,
}

impl BinnedColumn {
    pub fn count(&self) -> usize {
        self.edges.len() + 1 + usize::from(self.has_missing)
    }

    /// The greatest value in bins up to `bin`.
    pub fn threshold(&self, bin: usize) -> f64 {
        match bin.checked_sub(usize::from(self.has_missing)) {
            None => f64::MIN,
            Some(edge) => self.edges.get(edge).copied().unwrap_or(f64::MAX),
        }
    }
}

impl Binning {
    pub(super) fn apply(self, x: &Matrix, most_bins: usize) -> Vec<BinnedColumn> {
        let bin_column = |column: usize| {
            let column = x.column(column);
            let values = sorted(column);
            let has_missing = values.len() < column.len();
            let edges = self.edges(&values, most_bins.min(256 - usize::from(has_missing)));
            BinnedColumn { bins: bins_of(column, &edges, has_missing), edges, has_missing }
        };
        let columns = (0..x.width()).into_par_iter();
        columns.with_min_len(VALUES_PER_TASK.div_ceil(x.rows())).map(bin_column).collect()
    }

    fn edges(self, sorted: &[f64], bins: usize) -> Vec<f64> {
        let steps = || sorted.windows(2).filter(|pair| pair[0] < pair[1]);
        let are_few = steps().nth(bins - 1).is_none();
        let rows = sorted.len();
        let mut edges: Vec<f64> = match self {
            Self::Quantiles | Self::Halving if are_few => {
                steps().map(|p| between(p[0], p[1])).collect()
            }
            Self::Sketch if are_few => steps().map(|pair| pair[1].next_down()).collect(),
            Self::Quantiles => (1..bins)
                .map(|k| between(sorted[(k * rows).div_ceil(bins) - 1], sorted[k * rows / bins]))
                .collect(),
            Self::Sketch => {
                let first = sorted.partition_point(|&value| value == sorted[0]);
                let last = sorted.partition_point(|&value| value < sorted[rows - 1]);
                (1..bins).map(|k| sorted[first + k * (last - first) / bins].next_down()).collect()
            }
            Self::Greedy => greedy_about_zero(sorted, bins),
            Self::Halving => halving(sorted, bins),
        };
        edges.dedup();
        edges.truncate(bins - 1);
        edges
    }
}

/// A binary search of fixed length, for several values at once so that their loads overlap.
fn bins_of(column: &[f64], edges: &[f64], has_missing: bool) -> Vec<u8> {
    let mut padded = [f64::INFINITY; 256];
    padded[..edges.len()].copy_from_slice(edges);
    let mut bins = vec![0_u8; column.len()];
    for (bins, values) in bins.chunks_mut(64).zip(column.chunks(64)) {
        for step in (0..=edges.len().max(1).ilog2()).rev().map(|bit| 1_u8 << bit) {
            for (bin, &value) in bins.iter_mut().zip(values) {
                *bin |= step * u8::from(padded[usize::from(*bin | (step - 1))] < value);
            }
        }
        if has_missing {
            bins.iter_mut().zip(values).for_each(|(bin, value)| *bin += u8::from(!value.is_nan()));
        }
    }
    bins
}

/// A threshold that `low` is at or under and `high` is over, even where they are adjacent floats.
pub(super) fn between(low: f64, high: f64) -> f64 {
    let middle = low.midpoint(high);
    if middle < high { middle } else { low }
}

fn greedy_about_zero(sorted: &[f64], bins: usize) -> Vec<f64> {
    let negative = &sorted[..sorted.partition_point(|&value| value <= -ZERO)];
    let positive = &sorted[sorted.partition_point(|&value| value <= ZERO)..];
    let mut edges = Vec::new();
    if !negative.is_empty() {
        let share = negative.len() * (bins - 1) / (negative.len() + positive.len());
        edges = greedy(negative, share.max(1));
        edges.push(-ZERO);
    }
    if !positive.is_empty() && edges.len() < bins - 1 {
        let rest = greedy(positive, bins - 1 - edges.len());
        edges.push(ZERO);
        edges.extend(rest);
    }
    edges
}

fn greedy(sorted: &[f64], bins: usize) -> Vec<f64> {
    let runs: Vec<&[f64]> = sorted.chunk_by(|a, b| a == b).collect();
    let are_few = runs.len() <= bins;
    let bins = if are_few { bins } else { bins.min(sorted.len() / FEWEST_ROWS_PER_BIN).max(1) };
    let is_frequent = |run: &[f64]| !are_few && run.len() * bins >= sorted.len();
    let mut bins_left = bins - runs.iter().filter(|run| is_frequent(run)).count();
    let mut rows_left: usize = runs.iter().filter(|r| !is_frequent(r)).map(|run| run.len()).sum();
    let share = |rows: usize, bins: usize| match are_few {
        true => FEWEST_ROWS_PER_BIN as f64,
        false => rows as f64 / bins as f64,
    };
    let (mut edges, mut filled, mut wanted) = (Vec::new(), 0.0, share(rows_left, bins_left));
    for pair in runs.windows(2) {
        let (run, next) = (pair[0], pair[1]);
        filled += run.len() as f64;
        rows_left -= if is_frequent(run) { 0 } else { run.len() };
        let is_full = filled >= if is_frequent(next) { (0.5 * wanted).max(1.0) } else { wanted };
        if (is_frequent(run) || is_full) && edges.len() + 1 < bins {
            edges.push(between(run[0], next[0]));
            filled = 0.0;
            if !is_frequent(run) {
                bins_left = bins_left.saturating_sub(1);
                wanted = share(rows_left, bins_left);
            }
        }
    }
    edges
}

/// Maximises the sum of the logarithms of the bins' sizes, one cut at a time.
fn halving(sorted: &[f64], bins: usize) -> Vec<f64> {
    // A cut multiplies the product of sizes by left * right / whole. Its bits order as it does.
    let best_cut = |start: usize, end: usize| {
        let (part, median) = (&sorted[start..end], sorted[start.midpoint(end)]);
        let cuts = [part.partition_point(|&v| v <= median), part.partition_point(|&v| v < median)];
        let merit = |cut: usize| cut * (part.len() - cut);
        let cut = cuts.into_iter().max_by_key(|&cut| merit(cut)).filter(|&cut| merit(cut) > 0)?;
        Some(((merit(cut) as f64 / part.len() as f64).to_bits(), [start, start + cut, end]))
    };
    let mut open: BinaryHeap<_> = best_cut(0, sorted.len()).into_iter().collect();
    let mut edges = Vec::new();
    while let Some((_, [start, cut, end])) = open.pop().filter(|_| edges.len() + 1 < bins) {
        edges.push(between(sorted[cut - 1], sorted[cut]));
        open.extend(best_cut(start, cut).into_iter().chain(best_cut(cut, end)));
    }
    edges.sort_by(f64::total_cmp);
    edges
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng};

    use super::*;

    #[test]
    fn bins_agree_with_their_thresholds_and_stay_within_the_limit() {
        let mut rng = crate::Rng::seed_from_u64(1);
        for _ in 0..200 {
            let (rows, levels) = (rng.random_range(1..900), rng.random_range(1..700));
            let (limit, gaps) = (rng.random_range(2..=256), rng.random_range(0..3));
            let mut value = |_| match rng.random_range(0..10) {
                draw if draw < gaps => f64::NAN,
                9 => 0.0,
                _ => f64::from(rng.random_range(0..levels) - levels / 3),
            };
            let x = Matrix::new(rows, (0..rows).map(&mut value).collect());
            for rule in [Binning::Quantiles, Binning::Sketch, Binning::Greedy, Binning::Halving] {
                let column = rule.apply(&x, limit).remove(0);
                assert!(column.count() <= (limit + usize::from(column.has_missing)).min(256));
                for (&value, &bin) in x.column(0).iter().zip(&column.bins) {
                    let bin = usize::from(bin);
                    let above_last = bin == 0 || value > column.threshold(bin - 1);
                    let inside = above_last && value <= column.threshold(bin);
                    assert!(if value.is_nan() { bin == 0 } else { inside }, "{rule:?}");
                }
            }
        }
    }
}
