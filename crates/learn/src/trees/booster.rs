//! A booster's settings, and what each of its rounds is given.

use super::binning::Binning;
use super::gradients::Gradients;
use super::grower::TreeShape;
use super::sampling::RowSampling;
use crate::kernels::vectorised;
use crate::loss::Loss;
use crate::{Matrix, Rng};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Growth {
    /// Node by node, trying every threshold.
    Exact,
    /// Node by node, between bins.
    Binned(Counting),
    /// One test for a whole level.
    Oblivious {
        /// How much noise is added to the tests' scores in early rounds.
        randomness: f64,
        /// Whether each row is scored by a model of the rows before it in a random order.
        ordered: bool,
    },
}

/// How a split knows the number of rows on each side.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Counting {
    /// It does not: only the hessian limits a leaf (XGBoost).
    None,
    /// Each bin's count is estimated from its share of the hessian, scanning downwards (LightGBM).
    FromHessian,
    /// Histograms count rows (scikit-learn).
    Exact,
}

/// When early stopping applies. It takes validation rows from the caller.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Stopping {
    Never,
    WhenLarge,
    /// After this many rounds that did not lower the validation loss.
    After(usize),
}

/// With several classes, each tree's Newton step ignores that the others move too. The libraries
/// allow for that differently.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum SoftmaxStep {
    Full,
    /// (K - 1) / K of it.
    Friedman,
    Halved,
}

#[derive(Clone, Debug)]
pub(crate) struct Booster {
    pub name: &'static str,
    /// Rounds; each grows a tree for every output.
    pub trees: usize,
    /// The share of each tree's step that is taken (shrinkage). `None` sets it from the data's size.
    pub learning_rate: Option<f64>,
    pub shape: TreeShape,
    pub growth: Growth,
    pub binning: Binning,
    pub bins: usize,
    /// The least summed hessian in a leaf.
    pub min_hessian: f64,
    /// The least gain of a split, as twice the fall in loss.
    pub min_gain: f64,
    pub l1: f64,
    pub l2: f64,
    pub row_sampling: RowSampling,
    /// The share of columns that each tree may use.
    pub column_share: f64,
    pub stopping: Stopping,
    pub softmax_step: SoftmaxStep,
}

/// What stays the same through the rounds of one fit.
pub(super) struct Task<'a> {
    pub booster: &'a Booster,
    pub x: &'a Matrix,
    pub truth: &'a Matrix,
    /// Zero for validation rows.
    pub weights: &'a [f64],
    /// The rows that are not for validation.
    pub eligible: &'a [u32],
    pub loss: Loss,
    pub learning_rate: f64,
}

/// One output's part in one round.
pub(super) struct Round<'a> {
    pub number: usize,
    pub output: usize,
    pub gradients: &'a mut Gradients,
    pub columns: &'a [usize],
    /// The output's raw values, to which the new tree is added.
    pub raw: &'a mut [f64],
    pub rng: &'a mut Rng,
}

impl Booster {
    /// Best-first histogram boosting with the usual defaults, which the variants start from.
    pub const PLAIN: Self = Self {
        name: "boosting",
        trees: 100,
        learning_rate: Some(0.1),
        shape: TreeShape { depth: super::tree::MOST_DEPTH, leaves: 31, min_rows: 20 },
        growth: Growth::Binned(Counting::Exact),
        binning: Binning::Quantiles,
        bins: 255,
        min_hessian: 1e-3,
        min_gain: 0.0,
        l1: 0.0,
        l2: 0.0,
        row_sampling: RowSampling::All,
        column_share: 1.0,
        stopping: Stopping::Never,
        softmax_step: SoftmaxStep::Full,
    };
}

impl Task<'_> {
    pub fn differentiate(&self, expected: &[f64], truth: &[f64], out: &mut Gradients) {
        let classes = self.truth.width() as f64;
        let damping = match (self.loss, self.booster.softmax_step) {
            (Loss::Softmax, SoftmaxStep::Friedman) => classes / (classes - 1.0),
            (Loss::Softmax, SoftmaxStep::Halved) => 2.0,
            _ => 1.0,
        };
        out.first.resize(expected.len(), 0.0);
        out.second.resize(expected.len(), 0.0);
        let (loss, weights) = (self.loss, self.weights);
        vectorised(
            #[inline(always)]
            || {
                let inputs = expected.iter().zip(truth).zip(weights);
                for ((first, second), ((&e, t), w)) in
                    out.first.iter_mut().zip(&mut out.second).zip(inputs)
                {
                    (*first, *second) = (w * (e - t), w * damping * loss.curvature(e));
                }
            },
        );
    }
}
