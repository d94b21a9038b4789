//! Gradient boosting (Friedman 2001): the loop over rounds, with early stopping.

use super::booster::{Booster, Growth, Round, Stopping, Task};
use super::ensemble::Ensemble;
use super::gradients::Gradients;
use super::oblivious_rounds::ObliviousRounds;
use super::rounds::NodeRounds;
use super::sampling::choose;
use super::tree::Tree;
use crate::loss::Loss;
use crate::{LearnError, Matrix, Rng, Training};

/// [`Stopping::WhenLarge`] applies above this many rows, with this patience.
const LARGE: (usize, usize) = (10_000, 10);

impl Booster {
    pub fn boost(&self, training: &Training) -> Result<Ensemble, LearnError> {
        let (x, loss, truth) = (training.x, Loss::suited_to(training.y), training.y.as_outputs());
        let mut weights = training.row_weights().into_owned();
        let early_stopping = EarlyStopping::new(self.stopping, training, &mut weights);
        let eligible: Vec<u32> =
            (0..x.rows() as u32).filter(|&r| weights[r as usize] > 0.0).collect();
        let learning_rate = self
            .learning_rate
            .unwrap_or_else(|| automatic_learning_rate(loss, eligible.len(), self.trees));
        let (truth, weights, eligible) = (&truth, &weights[..], &eligible[..]);
        let task = Task { booster: self, x, truth, weights, eligible, loss, learning_rate };

        let mut rng = training.rng();
        let mut start = loss.best_constant(truth, weights);
        let trees = match self.growth {
            Growth::Oblivious { randomness, ordered } => {
                if loss != Loss::Squared {
                    start.fill(0.0);
                }
                let mut rounds = ObliviousRounds::new(&task, &start, randomness, ordered, &mut rng);
                task.run(&start, early_stopping, &mut rng, |round| rounds.add_tree(round))
            }
            _ => {
                let mut rounds = NodeRounds::new(&task);
                task.run(&start, early_stopping, &mut rng, |round| rounds.add_tree(round))
            }
        };
        if trees.iter().all(Tree::is_constant) {
            let (learner, limit) = (self.name, self.limit());
            return Err(LearnError::CannotSplit { learner, rows: x.rows(), limit });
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

/// CatBoost's learning rate for a data size and number of rounds: a power law, capped at 0.5.
fn automatic_learning_rate(loss: Loss, rows: usize, rounds: usize) -> f64 {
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
        mut early_stopping: Option<EarlyStopping>,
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
                let truth = self.truth.column(output);
                self.differentiate(expected.column(output), truth, &mut gradients);
                if booster.column_share < 1.0 {
                    let count = (booster.column_share * width as f64).round().max(1.0);
                    columns = choose(width, count as usize, rng);
                }
                let (gradients, columns, raw) = (&mut gradients, &columns, raw.column_mut(output));
                trees.push(add_tree(Round { number, output, gradients, columns, raw, rng }));
            }
            if early_stopping.as_mut().is_some_and(|rule| rule.should_stop(self, &raw)) {
                break;
            }
        }
        trees
    }
}

/// Follows the loss on the validation rows.
struct EarlyStopping {
    rows: Vec<(usize, f64)>,
    patience: usize,
    least_loss: f64,
    rounds_since: usize,
}

impl EarlyStopping {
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

    fn should_stop(&mut self, task: &Task, raw: &Matrix) -> bool {
        let losses = self.rows.iter().map(|&(row, w)| w * task.loss.of_row(raw, task.truth, row));
        let loss: f64 = losses.sum();
        self.rounds_since = if loss < self.least_loss { 0 } else { self.rounds_since + 1 };
        self.least_loss = self.least_loss.min(loss);
        self.rounds_since >= self.patience
    }
}
