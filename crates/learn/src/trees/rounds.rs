//! One round of boosting with a tree that is grown node by node.

use super::binned::{Binned, SplitLimits};
use super::binning::BinnedColumn;
use super::booster::{Counting, Growth, Round, Task};
use super::exact::{Exact, Ranks, Responses};
use super::gradients::{Gradients, Packed, pack};
use super::grower::{Grown, grow};
use super::histogram::{Block, Workspace};
use super::sampling::RowSampling;
use super::tree::Tree;

/// The training matrix in bins, with the blocks of the columns last asked for.
pub(super) struct BinnedMatrix {
    pub columns: Vec<BinnedColumn>,
    pub blocks: Vec<Block>,
}

impl BinnedMatrix {
    pub fn new(task: &Task) -> Self {
        Self { columns: task.booster.binning.apply(task.x, task.booster.bins), blocks: Vec::new() }
    }

    pub fn select(&mut self, columns: &[usize]) {
        if !self.blocks.iter().flat_map(|block| &block.columns).eq(columns) {
            self.blocks = Block::of(&self.columns, columns);
        }
    }
}

enum Thresholds {
    Exact(Ranks),
    Binned(BinnedMatrix, Counting),
}

pub(super) struct NodeRounds<'a> {
    task: &'a Task<'a>,
    thresholds: Thresholds,
    packed: Vec<Packed>,
    workspaces: (Vec<Workspace<1>>, Vec<Workspace<2>>),
}

impl<'a> NodeRounds<'a> {
    pub fn new(task: &'a Task<'a>) -> Self {
        let thresholds = match task.booster.growth {
            Growth::Binned(counting) => Thresholds::Binned(BinnedMatrix::new(task), counting),
            _ => Thresholds::Exact(Ranks::of(task.x)),
        };
        Self { task, thresholds, packed: Vec::new(), workspaces: Default::default() }
    }

    pub fn add_tree(&mut self, mut round: Round) -> Tree {
        let Task { booster, x, learning_rate, eligible, .. } = *self.task;
        // Early gradients are all alike, so there is nothing yet for one-side sampling to go by.
        let sampling = match booster.row_sampling {
            RowSampling::OneSide { .. }
                if (round.number as f64) < (1.0 / learning_rate).floor() =>
            {
                RowSampling::All
            }
            sampling => sampling,
        };
        let Gradients { first, second } = &mut *round.gradients;
        let sizes = || first.iter().zip(&*second).map(|(g, h)| (g * h).abs()).collect();
        let mut sample = sampling.draw(eligible, sizes, round.rng);
        for ((first, second), boost) in first.iter_mut().zip(second).zip(&sample.multipliers) {
            (*first, *second) = (*first * boost, *second * boost);
        }
        let mut is_sampled = Vec::new();
        if sample.rows.len() < x.rows() {
            is_sampled.resize(x.rows(), false);
            sample.rows.iter().for_each(|&row| is_sampled[row as usize] = true);
        }

        let grown = self.grow(&mut round, &mut sample.rows);
        let Round { gradients: Gradients { first, second }, raw, .. } = round;
        let tree = grown.with_values(&sample.rows, |rows| {
            let add = |(g, h): (f64, f64), &row: &u32| {
                (g + first[row as usize], h + second[row as usize])
            };
            let (gradient, hessian) = rows.iter().fold((0.0, 0.0), add);
            let shrunk = (gradient.abs() - booster.l1).max(0.0).copysign(gradient);
            let value = -learning_rate * shrunk / (hessian + booster.l2).max(1e-150);
            rows.iter().for_each(|&row| raw[row as usize] += value);
            value
        });
        for row in (0..is_sampled.len()).filter(|&row| !is_sampled[row]) {
            raw[row] += tree.predict(x, row);
        }
        tree
    }

    fn grow(&mut self, round: &mut Round, rows: &mut [u32]) -> Grown {
        let Task { booster, x, weights, .. } = *self.task;
        let (Gradients { first, second }, shape) = (&*round.gradients, booster.shape);
        match &mut self.thresholds {
            Thresholds::Exact(ranks) => {
                let responses =
                    Responses::single(first.iter().zip(weights).map(|(&g, &w)| [g, w]).collect());
                let mut splitter =
                    Exact::new(x, ranks, &responses, round.columns, shape.min_rows, round.rng);
                grow(&mut splitter, shape, rows)
            }
            Thresholds::Binned(matrix, counting) => {
                matrix.select(round.columns);
                let scales = pack(first, second, &mut self.packed);
                let rules = SplitLimits::new(booster, *counting, scales, rows.len());
                let (columns, blocks, packed) = (&*matrix.columns, &*matrix.blocks, &*self.packed);
                if *counting == Counting::Exact {
                    let workspaces = &mut self.workspaces.1;
                    grow(&mut Binned { columns, blocks, packed, rules, workspaces }, shape, rows)
                } else {
                    let workspaces = &mut self.workspaces.0;
                    grow(&mut Binned { columns, blocks, packed, rules, workspaces }, shape, rows)
                }
            }
        }
    }
}
