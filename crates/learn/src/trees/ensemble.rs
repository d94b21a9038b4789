use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::shapley::shapley_values;
use super::tree::Tree;
use crate::Matrix;
use crate::explanation::{Explanation, Term, rescaled};
use crate::loss::Loss;

/// Rows predicted together, few enough that their inputs stay in cache from tree to tree.
const ROWS_PER_TASK: usize = 512;

/// A booster's result: for each output, a starting value plus a sum of trees.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Ensemble {
    pub loss: Loss,
    pub start: Vec<f64>,
    /// Round by round, with a tree for each output in every round.
    pub trees: Vec<Tree>,
}

impl Ensemble {
    pub fn predict(&self, x: &Matrix) -> Matrix {
        let mut raw = Matrix::repeating(&self.start, x.rows());
        for output in 0..self.start.len() {
            let chunks = raw.column_mut(output).par_chunks_mut(ROWS_PER_TASK).enumerate();
            chunks.for_each(|(chunk, sums)| {
                for tree in self.trees.iter().skip(output).step_by(self.start.len()) {
                    for (row, sum) in (chunk * ROWS_PER_TASK..).zip(sums.iter_mut()) {
                        *sum += tree.predict(x, row);
                    }
                }
            });
        }
        self.loss.predictions(raw)
    }

    pub fn explain(&self, x: &Matrix) -> Term {
        let of_output = |(output, start): (usize, &f64)| {
            let trees = self.trees.iter().skip(output).step_by(self.start.len());
            let (mean, contributions) = shapley_values(trees.map(|tree| (tree, |value| value)), x);
            Explanation { baseline: start + mean, contributions }
        };
        let raw = self.start.iter().enumerate().map(of_output).collect();
        Term { columns: rescaled(self.loss, raw), is_linear: false }
    }

    pub fn prediction_width(&self, width: usize) -> Option<usize> {
        let fits = self.trees.iter().all(|tree| tree.fits(width));
        self.loss.prediction_width(self.start.len()).filter(|_| fits)
    }
}
