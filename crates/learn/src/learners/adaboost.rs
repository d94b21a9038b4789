//! AdaBoost: small trees in turn, each on rows reweighted towards the last one's mistakes. Classes
//! use SAMME (Zhu et al. 2009), and numbers AdaBoost.R2 (Drucker 1997).

use std::sync::Arc;

use rand::RngExt;
use rand::distr::weighted::WeightedIndex;
use serde::{Deserialize, Serialize};

use super::{Learner, Model};
use crate::explanation::{Explanation, Term, rescaled};
use crate::loss::Loss;
use crate::options::{Options, Parsed};
use crate::trees::{Exact, Ranks, Responses, Tree, TreeShape, grow, shapley_values};
use crate::{LearnError, Matrix, Rng, Target, Training};

struct AdaBoost {
    trees: usize,
    learning_rate: f64,
    depth: Option<usize>,
}

pub(crate) fn parse(options: &mut Options) -> Parsed<Arc<dyn Learner>> {
    Ok(Arc::new(AdaBoost {
        trees: options.value("trees", 50, 1..=100_000)?,
        learning_rate: options.value("rate", 1.0, 1e-6..=10.0)?,
        depth: options.optional("depth", 1..=64)?,
    }))
}

/// Trees that each give a class or a number, with the weight of their vote.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct AdaBoostModel {
    /// `None` for numbers.
    classes: Option<usize>,
    members: Vec<(f64, Tree)>,
}

impl Learner for AdaBoost {
    fn fit(&self, training: &Training) -> Result<Model, LearnError> {
        let Training { x, y, .. } = *training;
        let classes = if let Target::Classes { count, .. } = y { Some(*count) } else { None };
        let (ranks, mut rng) = (Ranks::of(x), training.rng());
        let mut weights = training.row_weights().into_owned();
        let mut members: Vec<(f64, Tree)> = Vec::new();
        for _ in 0..self.trees {
            phonara_workers::stop_if_asked();
            let total: f64 = weights.iter().sum();
            weights.iter_mut().for_each(|weight| *weight = (*weight / total).max(f64::EPSILON));
            let tree = self.weak_learner(training, &ranks, &weights, &mut rng);
            let misses = misses(&tree, training);
            let error = crate::stats::weighted_mean(&misses, &weights);
            let rivals = classes.map_or(1.0, |count| (count - 1) as f64);
            let alpha = self.learning_rate * ((1.0 - error) / error * rivals).ln();
            if !(alpha.is_finite() && alpha > 0.0) {
                // A perfect tree ends the work; one no better than chance is kept only if alone.
                if error == 0.0 || members.is_empty() {
                    members.push((1.0, tree));
                }
                break;
            }
            weights.iter_mut().zip(misses).for_each(|(w, miss)| *w *= (alpha * (miss - 1.0)).exp());
            members.push((alpha, tree));
        }
        if members.iter().all(|(_, tree)| tree.is_constant()) {
            let limit = "no input separates any of them".into();
            return Err(LearnError::CannotSplit { learner: "adaboost", rows: x.rows(), limit });
        }
        Ok(Model::AdaBoost(AdaBoostModel { classes, members }))
    }

    fn ignores_scale(&self) -> bool {
        true
    }

    fn cost(&self) -> f64 {
        3.0 * self.trees as f64
    }
}

impl AdaBoost {
    fn weak_learner(
        &self,
        training: &Training,
        ranks: &Ranks,
        weights: &[f64],
        rng: &mut Rng,
    ) -> Tree {
        let Training { x, y, .. } = *training;
        let (weights, usual_depth) = match y {
            Target::Classes { .. } => (weights.to_vec(), 1),
            Target::Numbers(_) => {
                let by_weight = WeightedIndex::new(weights).expect("weights are positive");
                let mut draws = vec![0.0; x.rows()];
                (0..x.rows()).for_each(|_| draws[rng.sample(&by_weight)] += 1.0);
                (draws, 3)
            }
        };
        let mut rows: Vec<u32> =
            (0..x.rows() as u32).filter(|&r| weights[r as usize] > 0.0).collect();
        let columns: Vec<usize> = (0..x.width()).collect();
        let responses = Responses::of_target(y, &weights);
        let shape =
            TreeShape { depth: self.depth.unwrap_or(usual_depth), leaves: usize::MAX, min_rows: 1 };
        let grown = grow(&mut Exact::new(x, ranks, &responses, &columns, 1, rng), shape, &mut rows);
        grown.with_values(&rows, |rows| {
            let rows = || rows.iter().map(|&row| (row as usize, weights[row as usize]));
            match y {
                Target::Numbers(values) => {
                    let total: f64 = rows().map(|(_, weight)| weight).sum();
                    rows().map(|(row, weight)| weight * values[row]).sum::<f64>() / total
                }
                Target::Classes { labels, count } => {
                    let mut votes = vec![0.0; *count];
                    rows().for_each(|(row, weight)| votes[labels[row]] += weight);
                    (0..*count).min_by(|&a, &b| votes[b].total_cmp(&votes[a])).unwrap_or(0) as f64
                }
            }
        })
    }
}

/// How wrong the tree is on each row, from 0 to 1.
fn misses(tree: &Tree, training: &Training) -> Vec<f64> {
    let answers = (0..training.x.rows()).map(|row| tree.predict(training.x, row));
    match training.y {
        Target::Classes { labels, .. } => {
            answers.zip(labels).map(|(answer, &label)| f64::from(answer != label as f64)).collect()
        }
        Target::Numbers(values) => {
            let errors: Vec<f64> =
                answers.zip(values).map(|(a, value)| (a - value).abs()).collect();
            let worst = errors.iter().copied().fold(f64::MIN_POSITIVE, f64::max);
            errors.iter().map(|error| error / worst).collect()
        }
    }
}

impl AdaBoostModel {
    pub fn trees_mut(&mut self) -> impl Iterator<Item = &mut Tree> {
        self.members.iter_mut().map(|(_, tree)| tree)
    }

    pub fn predict(&self, x: &Matrix) -> Matrix {
        let total: f64 = self.members.iter().map(|(alpha, _)| alpha).sum();
        let answers =
            |row| self.members.iter().map(move |(alpha, tree)| (tree.predict(x, row), *alpha));
        let Some(classes) = self.classes else {
            let weighted_median = |row| {
                let mut answers: Vec<(f64, f64)> = answers(row).collect();
                answers.sort_by(|a, b| a.0.total_cmp(&b.0));
                let mut so_far = 0.0;
                let median = answers.iter().find(|(_, alpha)| {
                    so_far += alpha;
                    so_far >= 0.5 * total
                });
                median.map_or(f64::NAN, |(value, _)| *value)
            };
            return Matrix::new(x.rows(), (0..x.rows()).map(weighted_median).collect());
        };
        let scale = self.vote_scale(classes);
        let mut votes = Matrix::repeating(&vec![0.0; classes], x.rows());
        for row in 0..x.rows() {
            for (class, alpha) in answers(row) {
                votes.column_mut((class as usize).min(classes - 1))[row] += scale * alpha;
            }
        }
        Loss::Softmax.predictions(votes)
    }

    /// A vote adds 1 to its class and takes 1 / (K - 1) from the others; SAMME's probabilities are the
    /// softmax of the mean vote over K - 1.
    fn vote_scale(&self, classes: usize) -> f64 {
        classes as f64
            / ((classes - 1) as f64).powi(2)
            / self.members.iter().map(|(alpha, _)| alpha).sum::<f64>()
    }

    /// `None` for a number, whose median is no sum.
    pub fn explain(&self, x: &Matrix) -> Option<Term> {
        let (classes, scale) = (self.classes?, self.vote_scale(self.classes?));
        let of_class = |class: usize| {
            let worth = |alpha: f64| {
                move |vote: f64| if vote as usize == class { scale * alpha } else { 0.0 }
            };
            let (baseline, contributions) =
                shapley_values(self.members.iter().map(|(alpha, tree)| (tree, worth(*alpha))), x);
            Explanation { baseline, contributions }
        };
        let raw = (0..classes).map(of_class).collect();
        Some(Term { columns: rescaled(Loss::Softmax, raw), is_linear: false })
    }

    pub fn prediction_width(&self, width: usize) -> Option<usize> {
        let fits = self.members.iter().all(|(_, tree)| tree.fits(width));
        let outputs = self.classes.map_or(Some(1), |count| Loss::Softmax.prediction_width(count));
        outputs.filter(|_| fits)
    }
}
