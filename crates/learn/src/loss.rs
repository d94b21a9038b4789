//! What linear models and boosters minimise. A model's raw outputs have one column per output.

use serde::{Deserialize, Serialize};

use crate::kernels::{exp, vectorised};
use crate::stats::weighted_mean;
use crate::{Matrix, Target};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Loss {
    /// Half the squared error of a number.
    Squared,
    /// The log loss of two classes, from one output: the log odds of the second.
    Logistic,
    /// The log loss of more classes, from an output each.
    Softmax,
}

impl Loss {
    pub fn suited_to(target: &Target) -> Self {
        match target {
            Target::Numbers(_) => Self::Squared,
            Target::Classes { count: 2, .. } => Self::Logistic,
            Target::Classes { .. } => Self::Softmax,
        }
    }

    /// The constant outputs with the least loss.
    pub fn best_constant(self, truth: &Matrix, weights: &[f64]) -> Vec<f64> {
        let link = |mean: f64| match self {
            Self::Squared => mean,
            Self::Logistic => (mean / (1.0 - mean)).ln().clamp(-30.0, 30.0),
            Self::Softmax => mean.ln().max(-30.0),
        };
        truth.columns().map(|column| link(weighted_mean(column, weights))).collect()
    }

    /// Turns raw outputs into expected values of the truth's columns.
    pub fn expected(self, mut raw: Matrix) -> Matrix {
        match self {
            Self::Squared => {}
            Self::Logistic => vectorised(
                #[inline(always)]
                || {
                    raw.values_mut()
                        .iter_mut()
                        .for_each(|value| *value = 1.0 / (1.0 + exp(-*value)))
                },
            ),
            Self::Softmax => {
                let rows = raw.rows();
                for row in 0..rows {
                    let top = raw.row(row).fold(f64::MIN, f64::max);
                    let total: f64 = raw.row(row).map(|value| exp(value - top)).sum();
                    let values = raw.values_mut()[row..].iter_mut().step_by(rows);
                    values.for_each(|value| *value = exp(*value - top) / total);
                }
            }
        }
        raw
    }

    /// The second derivative of the loss in one output, from that output's expected value.
    #[inline(always)]
    pub fn curvature(self, expected: f64) -> f64 {
        if self == Self::Squared { 1.0 } else { (expected * (1.0 - expected)).max(1e-16) }
    }

    /// The loss of one row.
    pub fn of_row(self, raw: &Matrix, truth: &Matrix, row: usize) -> f64 {
        let (value, wanted) = (raw.get(row, 0), truth.get(row, 0));
        match self {
            Self::Squared => 0.5 * (value - wanted).powi(2),
            Self::Logistic => value.max(0.0) + exp(-value.abs()).ln_1p() - wanted * value,
            Self::Softmax => {
                let top = raw.row(row).fold(f64::MIN, f64::max);
                let total: f64 = raw.row(row).map(|value| exp(value - top)).sum();
                top + total.ln() - raw.row(row).zip(truth.row(row)).map(|(v, t)| v * t).sum::<f64>()
            }
        }
    }

    /// Turns raw outputs into a number, or a probability for every class.
    pub fn predictions(self, raw: Matrix) -> Matrix {
        let expected = self.expected(raw);
        if self != Self::Logistic {
            return expected;
        }
        let second = expected.values();
        Matrix::new(second.len(), second.iter().map(|p| 1.0 - p).chain(second.to_vec()).collect())
    }

    /// How many columns `predictions` gives for this many outputs, if the loss can have them.
    pub fn prediction_width(self, outputs: usize) -> Option<usize> {
        match (self, outputs) {
            (Self::Squared, 1) => Some(1),
            (Self::Logistic, 1) => Some(2),
            (Self::Softmax, 2..) => Some(outputs),
            _ => None,
        }
    }
}
