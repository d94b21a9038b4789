//! Logistic and ridge regression with an unpenalised intercept, as scikit-learn defines them.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::newton::{Problem, outputs_of};
use super::{Learner, Model};
use crate::explanation::{Explanation, Term, rescaled};
use crate::loss::Loss;
use crate::options::{Options, Parsed};
use crate::stats::column_mean;
use crate::steps::pca::centred;
use crate::{LearnError, Matrix, Target, Training};

pub(crate) enum Linear {
    /// Minimises `c` times the log loss, plus half the squared coefficients.
    Logistic { c: f64 },
    /// Minimises the squared error, plus `alpha` times the squared coefficients.
    Ridge { alpha: f64 },
}

pub(crate) fn logistic(options: &mut Options) -> Parsed<Arc<dyn Learner>> {
    Ok(Arc::new(Linear::Logistic { c: options.value("c", 1.0, 1e-9..=1e9)? }))
}

pub(crate) fn ridge(options: &mut Options) -> Parsed<Arc<dyn Learner>> {
    Ok(Arc::new(Linear::Ridge { alpha: options.value("alpha", 1.0, 1e-9..=1e9)? }))
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct LinearModel {
    loss: Loss,
    /// Subtracted from each input. A missing input is taken to be its mean.
    means: Vec<f64>,
    /// A column per output: a coefficient for each input, then the intercept.
    coefficients: Matrix,
}

impl Linear {
    pub fn solve(&self, training: &Training) -> Result<LinearModel, LearnError> {
        let loss = Loss::suited_to(training.y);
        let mut truth = training.y.as_outputs();
        let (fitted_loss, penalty) = match (self, training.y) {
            (Self::Logistic { c }, Target::Classes { .. }) => (loss, 1.0 / c),
            (Self::Logistic { .. }, Target::Numbers(_)) => {
                let problem = "logistic predicts classes, and the label is a number; use ridge";
                return Err(LearnError::Unsuitable(problem.into()));
            }
            (Self::Ridge { alpha }, _) => (Loss::Squared, *alpha),
        };
        if fitted_loss != loss {
            // Classes are fitted as -1 and 1. Doubled, that is the log odds whose probability
            // follows the fitted line near the boundary and never leaves 0 to 1.
            let reach = if loss == Loss::Logistic { 2.0 } else { 1.0 };
            truth.values_mut().iter_mut().for_each(|value| *value = reach * (2.0 * *value - 1.0));
        }
        let means: Vec<f64> = training.x.columns().map(column_mean).collect();
        let (x, weights) = (centred(training.x, &means), training.row_weights());
        let problem =
            Problem { x: &x, truth: &truth, weights: &weights, loss: fitted_loss, penalty };
        let coefficients = problem.minimise();
        if !coefficients.values().iter().chain(&means).all(|value| value.is_finite()) {
            let problem = "the inputs are too large for a linear model; put rank or standard first";
            return Err(LearnError::Unsuitable(problem.into()));
        }
        Ok(LinearModel { loss, means, coefficients })
    }
}

impl Learner for Linear {
    fn fit(&self, training: &Training) -> Result<Model, LearnError> {
        self.solve(training).map(Model::Linear)
    }

    fn ignores_scale(&self) -> bool {
        false
    }

    fn cost(&self) -> f64 {
        20.0
    }
}

impl LinearModel {
    pub fn predict(&self, x: &Matrix) -> Matrix {
        self.loss.predictions(outputs_of(&centred(x, &self.means), &self.coefficients))
    }

    pub fn explain(&self, x: &Matrix) -> Term {
        let x = centred(x, &self.means);
        let of_output = |weights: &[f64]| {
            let contributions = x.map_with(&weights[..x.width()], |weight, value| weight * value);
            Explanation { baseline: weights[x.width()], contributions }
        };
        let raw = self.coefficients.columns().map(of_output).collect();
        Term { columns: rescaled(self.loss, raw), is_linear: true }
    }

    pub fn prediction_width(&self, width: usize) -> Option<usize> {
        let fits = self.means.len() == width && self.coefficients.rows() == width + 1;
        self.loss.prediction_width(self.coefficients.width()).filter(|_| fits)
    }
}
