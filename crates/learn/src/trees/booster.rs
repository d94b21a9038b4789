//! Gradient boosting (Friedman 2001): the settings, and the loop over rounds.

use super::binned::Counting;
use super::binning::Binning;
use super::gradients::Gradients;
use super::grower::Shape;
use super::oblivious_rounds::ObliviousRounds;
use super::rounds::NodeRounds;
use super::sampling::{RowSampling, choose};
use super::tree::{Ensemble, Tree};
use crate::kernels::vectorised;
use crate::loss::Loss;
use crate::{LearnError, Matrix, Rng, Training};

/// [`Stopping::WhenLarge`] applies above this many rows, with this patience.
const LARGE: (usize, usize) = (10_000, 10);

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

/// When to stop before the last round. It takes validation rows from the caller.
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
    Whole,
    /// (K - 1) / K of it.
    Friedman,
    Halved,
}

#[derive(Clone, Debug)]
pub(crate) struct Booster {
    pub name: &'static str,
    /// Rounds; each grows a tree for every output.
    pub trees: usize,
    /// The share of each tree's step that is taken. `None` sets it from the data's size.
    pub rate: Option<f64>,
    pub shape: Shape,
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
    pub rate: f64,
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
        rate: Some(0.1),
        shape: Shape { depth: super::tree::MOST_DEPTH, leaves: 31, min_rows: 20 },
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
        softmax_step: SoftmaxStep::Whole,
    };

    pub fn boost(&self, training: &Training) -> Result<Ensemble, LearnError> {
        let (x, loss, truth) = (training.x, Loss::suited_to(training.y), training.y.as_outputs());
        let mut weights = training.row_weights().into_owned();
        let watch = Watch::new(self.stopping, training, &mut weights);
        let eligible: Vec<u32> =
            (0..x.rows() as u32).filter(|&r| weights[r as usize] > 0.0).collect();
        let rate = self.rate.unwrap_or_else(|| automatic_rate(loss, eligible.len(), self.trees));
        let task = Task {
            booster: self,
            x,
            truth: &truth,
            weights: &weights,
            eligible: &eligible,
            loss,
            rate,
        };

        let mut rng = training.rng();
        let mut start = loss.best_constant(&truth, &weights);
        let trees = match self.growth {
            Growth::Oblivious { randomness, ordered } => {
                if loss != Loss::Squared {
                    start.fill(0.0);
                }
                let mut rounds = ObliviousRounds::new(&task, &start, randomness, ordered, &mut rng);
                task.run(&start, watch, &mut rng, |round| rounds.add_tree(round))
            }
            _ => {
                let mut rounds = NodeRounds::new(&task);
                task.run(&start, watch, &mut rng, |round| rounds.add_tree(round))
            }
        };
        if trees.iter().all(Tree::is_constant) {
            return Err(LearnError::CannotSplit {
                learner: self.name,
                rows: x.rows(),
                limit: self.limit(),
            });
        }
        Ok(Ensemble { loss, start, trees })
    }

    fn limit(&self) -> String {
        match (self.shape.min_rows, self.min_hessian) {
            (rows @ 2.., _) => format!("min_leaf={rows} needs at least {} rows", 2 * rows),
            (_, hessian) if hessian > Self::PLAIN.min_hessian => {
                format!("min_child_weight={hessian}")
            }
            _ => "no input varies, or min_gain is too high".into(),
        }
    }
}

/// CatBoost's rate for a data size and number of rounds: a power law, capped at 0.5.
fn automatic_rate(loss: Loss, rows: usize, rounds: usize) -> f64 {
    let (row_power, log_scale, round_power) = match loss {
        Loss::Logistic => (0.427, -7.525, -0.917),
        Loss::Softmax => (0.051, -2.889, -0.845),
        Loss::Squared => (0.158, -4.287, -0.813),
    };
    let usual = (rows as f64).powf(row_power) * f64::exp(log_scale);
    (usual * (rounds as f64 / 1000.0).powf(round_power)).min(0.5)
}

impl Task<'_> {
    fn run(
        &self,
        start: &[f64],
        mut watch: Option<Watch>,
        rng: &mut Rng,
        mut add_tree: impl FnMut(Round) -> Tree,
    ) -> Vec<Tree> {
        let (booster, width) = (self.booster, self.x.width());
        let mut raw = Matrix::repeating(start, self.x.rows());
        let (mut trees, mut gradients) = (Vec::new(), Gradients::default());
        let mut columns: Vec<usize> = (0..width).collect();
        for number in 0..booster.trees {
            phonara_workers::stop_if_asked();
            let expected = self.loss.expected(raw.clone());
            for output in 0..start.len() {
                self.differentiate(
                    expected.column(output),
                    self.truth.column(output),
                    self.weights,
                    &mut gradients,
                );
                if booster.column_share < 1.0 {
                    let count = (booster.column_share * width as f64).round().max(1.0);
                    columns = choose(width, count as usize, rng);
                }
                let (gradients, raw) = (&mut gradients, raw.column_mut(output));
                trees.push(add_tree(Round {
                    number,
                    output,
                    gradients,
                    columns: &columns,
                    raw,
                    rng,
                }));
            }
            if watch.as_mut().is_some_and(|watch| watch.has_lost_patience(self, &raw)) {
                break;
            }
        }
        trees
    }

    pub fn differentiate(
        &self,
        expected: &[f64],
        truth: &[f64],
        weights: &[f64],
        out: &mut Gradients,
    ) {
        let classes = self.truth.width() as f64;
        let damping = match (self.loss, self.booster.softmax_step) {
            (Loss::Softmax, SoftmaxStep::Friedman) => classes / (classes - 1.0),
            (Loss::Softmax, SoftmaxStep::Halved) => 2.0,
            _ => 1.0,
        };
        out.first.resize(expected.len(), 0.0);
        out.second.resize(expected.len(), 0.0);
        let loss = self.loss;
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

/// Follows the loss on the validation rows.
struct Watch {
    rows: Vec<(usize, f64)>,
    patience: usize,
    least_loss: f64,
    rounds_since: usize,
}

impl Watch {
    /// Moves the validation rows' weights out of `weights`, where stopping applies.
    fn new(stopping: Stopping, training: &Training, weights: &mut [f64]) -> Option<Self> {
        let patience = match stopping {
            Stopping::After(rounds) => rounds,
            Stopping::WhenLarge if weights.len() > LARGE.0 => LARGE.1,
            _ => return None,
        };
        let marks = training.validation.filter(|m| m.contains(&true) && m.contains(&false))?;
        let marked = (0..marks.len()).filter(|&row| marks[row]);
        let rows = marked.map(|row| (row, std::mem::take(&mut weights[row]))).collect();
        Some(Self { rows, patience, least_loss: f64::INFINITY, rounds_since: 0 })
    }

    fn has_lost_patience(&mut self, task: &Task, raw: &Matrix) -> bool {
        let losses = self.rows.iter().map(|&(row, w)| w * task.loss.of_row(raw, task.truth, row));
        let loss: f64 = losses.sum();
        self.rounds_since = if loss < self.least_loss { 0 } else { self.rounds_since + 1 };
        self.least_loss = self.least_loss.min(loss);
        self.rounds_since >= self.patience
    }
}
