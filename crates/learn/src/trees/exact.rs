//! Splits that try every threshold, chosen by the fall in weighted variance. That is Friedman's
//! improvement for one response, and the fall in Gini impurity for indicators of classes.

use rand::seq::SliceRandom;
use rayon::prelude::*;

use super::grower::{Split, Splitter};
use super::tree::Test;
use crate::{Matrix, Rng, Target};

/// Below this many values, handing work to other threads costs more than it saves.
const VALUES_PER_TASK: usize = 20_000;

/// Each column's order, found once, so that no node has to sort.
pub(crate) struct Ranks(Vec<ColumnRanks>);

struct ColumnRanks {
    /// Rows by rising value, with missing ones last.
    rows: Vec<u32>,
    rank_of: Vec<u32>,
    /// For each rank, how many smaller distinct values there are.
    level: Vec<u32>,
    present: usize,
}

impl Ranks {
    pub fn of(x: &Matrix) -> Self {
        let of_column = |column: usize| {
            let values = x.column(column);
            let key = |value: f64| if value.is_nan() { f64::INFINITY } else { value };
            let mut keyed: Vec<(f64, u32)> = values.iter().map(|&v| key(v)).zip(0..).collect();
            keyed.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
            let (mut rank_of, mut level) = (vec![0; values.len()], vec![0; values.len()]);
            for (rank, &(value, row)) in keyed.iter().enumerate() {
                rank_of[row as usize] = rank as u32;
                if rank > 0 {
                    level[rank] = level[rank - 1] + u32::from(value > keyed[rank - 1].0);
                }
            }
            let present = keyed.partition_point(|(value, _)| value.is_finite());
            let rows = keyed.iter().map(|(_, row)| *row).collect();
            ColumnRanks { rows, rank_of, level, present }
        };
        let columns =
            (0..x.width()).into_par_iter().with_min_len(VALUES_PER_TASK.div_ceil(x.rows()));
        Self(columns.map(of_column).collect())
    }
}

/// What a tree is fitted to. Each row adds to one of `outputs` sums.
pub(crate) struct Responses {
    /// For each row: its response times its weight, and its weight.
    pub weighted: Vec<[f64; 2]>,
    /// The sum that each row adds to; empty where there is one.
    output_of: Vec<usize>,
    outputs: usize,
}

impl Responses {
    pub fn single(weighted: Vec<[f64; 2]>) -> Self {
        Self { weighted, output_of: Vec::new(), outputs: 1 }
    }

    pub fn of_target(target: &Target, weights: &[f64]) -> Self {
        match target {
            Target::Classes { labels, count: outputs @ 3.. } => {
                let weighted = weights.iter().map(|&weight| [weight; 2]).collect();
                Self { weighted, output_of: labels.clone(), outputs: *outputs }
            }
            _ => {
                let values = target.as_outputs();
                // Centring keeps the sums small, so that their squares lose no precision.
                let centre = crate::stats::column_mean(values.values());
                let rows = values.values().iter().zip(weights);
                Self::single(
                    rows.map(|(value, &weight)| [(value - centre) * weight, weight]).collect(),
                )
            }
        }
    }

    #[inline(always)]
    fn add(&self, row: u32, to: &mut Totals<impl AsMut<[f64]>>) {
        let [value, weight] = self.weighted[row as usize];
        match to.sums.as_mut() {
            [only] => *only += value,
            sums => sums[self.output_of[row as usize]] += value,
        }
        to.weight += weight;
        to.rows += 1;
    }
}

#[derive(Clone)]
struct Totals<Sums> {
    sums: Sums,
    weight: f64,
    rows: usize,
}

pub(crate) struct Exact<'a> {
    x: &'a Matrix,
    ranks: &'a Ranks,
    responses: &'a Responses,
    columns: Vec<usize>,
    min_rows: usize,
    rng: &'a mut Rng,
    /// How many columns, drawn afresh, each node may choose from.
    pub columns_per_node: usize,
}

/// A column's best split: its merit, the ranks on either side, and where missing values go.
type Cut = (f64, [usize; 2], Option<bool>);

impl<'a> Exact<'a> {
    pub fn new(
        x: &'a Matrix,
        ranks: &'a Ranks,
        responses: &'a Responses,
        columns: &[usize],
        min_rows: usize,
        rng: &'a mut Rng,
    ) -> Self {
        let columns_per_node = columns.len();
        Self { x, ranks, responses, columns: columns.to_vec(), min_rows, rng, columns_per_node }
    }

    fn best_split<Sums>(&mut self, rows: &[u32], sums: Sums) -> Option<Split<()>>
    where
        Sums: AsMut<[f64]> + AsRef<[f64]> + Clone + Sync,
    {
        let empty = Totals { sums, weight: 0.0, rows: 0 };
        let mut all = empty.clone();
        rows.iter().for_each(|&row| self.responses.add(row, &mut all));
        let unsplit = all.sums.as_ref().iter().map(|sum| sum * sum).sum::<f64>() / all.weight;
        let squares = rows.iter().map(|&row| self.responses.weighted[row as usize]);
        let most: f64 = squares.map(|[value, weight]| value * value / weight).sum();
        let noise = 1e-12 * most;
        if most - unsplit <= noise {
            return None;
        }
        // A random order breaks ties between columns without favouring the first.
        let drawn = self.columns.partial_shuffle(self.rng, self.columns_per_node).0.to_vec();
        let this = &*self;
        let cuts: Vec<Option<Cut>> = drawn
            .par_iter()
            .with_min_len(VALUES_PER_TASK.div_ceil(rows.len()))
            .map_init(Vec::new, |order, &c| {
                this.best_cut(&this.ranks.0[c], rows, &all, &empty, order)
            })
            .collect();
        let found = drawn.iter().zip(cuts).filter_map(|(&column, cut)| Some((column, cut?)));
        let (column, (merit, sides, missing_left)) =
            found.reduce(|best, next| if next.1.0 > best.1.0 + noise { next } else { best })?;
        let [low, high] =
            sides.map(|rank| self.x.get(self.ranks.0[column].rows[rank] as usize, column));
        let threshold = if high.is_nan() { f64::MAX } else { super::binning::between(low, high) };
        let gain = merit - unsplit;
        (gain > noise).then_some(Split { column, threshold, missing_left, gain, memo: () })
    }

    fn best_cut<Sums>(
        &self,
        ranks: &ColumnRanks,
        rows: &[u32],
        all: &Totals<Sums>,
        empty: &Totals<Sums>,
        order: &mut Vec<u32>,
    ) -> Option<Cut>
    where
        Sums: AsMut<[f64]> + AsRef<[f64]> + Clone,
    {
        ranks.sort_into(rows, order);
        let present = order.partition_point(|&rank| (rank as usize) < ranks.present);
        let mut missing = empty.clone();
        order[present..]
            .iter()
            .for_each(|&r| self.responses.add(ranks.rows[r as usize], &mut missing));
        let right_first = (empty, &order[..order.len().min(present + 1)], false);
        let passes = [right_first, (&missing, &order[..present], true)];

        let has_missing = missing.rows > 0;
        let (mut best_merit, mut best) = (0.0, None);
        for (start, order, missing_left) in passes.into_iter().take(1 + usize::from(has_missing)) {
            let mut left = start.clone();
            for pair in order.windows(2) {
                let [low, high] = [pair[0] as usize, pair[1] as usize];
                self.responses.add(ranks.rows[low], &mut left);
                let (mut left_squares, mut right_squares) = (0.0, 0.0);
                for (left, all) in left.sums.as_ref().iter().zip(all.sums.as_ref()) {
                    left_squares += left * left;
                    right_squares += (all - left) * (all - left);
                }
                let right_weight = all.weight - left.weight;
                // Compared as a product, which spares a division for all but the improvements.
                let numerator = left_squares * right_weight + right_squares * left.weight;
                if numerator > best_merit * (left.weight * right_weight)
                    && ranks.level[high] > ranks.level[low]
                    && left.rows.min(all.rows - left.rows) >= self.min_rows
                    && right_weight > 1e-12 * all.weight
                {
                    best_merit = numerator / (left.weight * right_weight);
                    best = Some((best_merit, [low, high], has_missing.then_some(missing_left)));
                }
            }
        }
        best
    }
}

impl ColumnRanks {
    /// The rows' ranks in rising order, by marking them in a bit set and reading it back.
    fn sort_into(&self, rows: &[u32], order: &mut Vec<u32>) {
        order.clear();
        if rows.len() == self.rows.len() {
            return order.extend(0..rows.len() as u32);
        }
        let mut marks = vec![0_u64; self.rows.len().div_ceil(64)];
        for &row in rows {
            let rank = self.rank_of[row as usize];
            marks[rank as usize / 64] |= 1 << (rank % 64);
        }
        for (first, mut word) in (0..).step_by(64).zip(marks) {
            order.extend((0..word.count_ones()).map(|_| {
                let rank = first + word.trailing_zeros();
                word &= word - 1;
                rank
            }));
        }
    }
}

impl Splitter for Exact<'_> {
    type Memo = ();

    fn search(
        &mut self,
        rows: [&[u32]; 2],
        wanted: [bool; 2],
        _: Option<()>,
    ) -> [Option<Split<()>>; 2] {
        [0, 1].map(|side| match self.responses.outputs {
            _ if !wanted[side] => None,
            1 => self.best_split(rows[side], [0.0]),
            outputs => self.best_split(rows[side], vec![0.0; outputs]),
        })
    }

    fn side_of(&self, split: &Split<()>) -> impl Fn(u32) -> bool + Sync {
        let missing_left = split.missing_left.unwrap_or(false);
        let test = Test { column: split.column as u32, threshold: split.threshold, missing_left };
        let values = self.x.column(split.column);
        move |row| test.sends_right(values[row as usize])
    }
}
