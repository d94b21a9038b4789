//! The metrics' definitions, on weighted cases.

use phonara_learn::focal_classes;
use serde::{Deserialize, Serialize};

/// A figure of merit. With more than two classes, each class is set against the rest and the
/// results are averaged.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Metric {
    /// The chance that a patient scores higher than a control of the same fold.
    Auc,
    /// The share of cases called rightly.
    Accuracy,
    /// The mean of each class's share called rightly.
    BalancedAccuracy,
    /// The share of patients called patients.
    Sensitivity,
    /// The share of controls called controls.
    Specificity,
    /// The harmonic mean of precision and sensitivity.
    F1,
    /// The mean squared error of the risk.
    Brier,
    /// The mean absolute error.
    Mae,
    /// The root mean squared error.
    Rmse,
    /// The share of variance explained.
    R2,
}

impl Metric {
    /// Its name in prose.
    pub fn title(self) -> &'static str {
        match self {
            Self::Auc => "AUC",
            Self::Accuracy => "Accuracy",
            Self::BalancedAccuracy => "Balanced accuracy",
            Self::Sensitivity => "Sensitivity",
            Self::Specificity => "Specificity",
            Self::F1 => "F1",
            Self::Brier => "Brier score",
            Self::Mae => "MAE",
            Self::Rmse => "RMSE",
            Self::R2 => "R²",
        }
    }
}

/// Metrics of a confusion matrix, whose rows are true classes and columns are calls.
pub(crate) fn of_confusion(confusion: &[Vec<f64>]) -> [(Metric, f64); 5] {
    let classes = confusion.len();
    let actual = |class: usize| confusion[class].iter().sum::<f64>();
    let called = |class: usize| confusion.iter().map(|row| row[class]).sum::<f64>();
    let right = |class: usize| confusion[class][class];
    let total: f64 = (0..classes).map(actual).sum();
    let average = |range: std::ops::Range<usize>, term: &dyn Fn(usize) -> f64| {
        range.clone().map(term).sum::<f64>() / range.len() as f64
    };
    let focal = |term: &dyn Fn(usize) -> f64| average(focal_classes(classes), term);
    [
        (Metric::Accuracy, (0..classes).map(right).sum::<f64>() / total),
        (Metric::BalancedAccuracy, average(0..classes, &|c| right(c) / actual(c))),
        (Metric::Sensitivity, focal(&|c| right(c) / actual(c))),
        (Metric::Specificity, focal(&|c| 1.0 - (called(c) - right(c)) / (total - actual(c)))),
        (Metric::F1, focal(&|c| 2.0 * right(c) / (actual(c) + called(c)))),
    ]
}

/// Metrics of `(weight, truth, prediction)` triples.
pub(crate) fn of_numbers(
    cases: impl Iterator<Item = (f64, f64, f64)> + Clone,
) -> [(Metric, f64); 3] {
    // One pass, since every bootstrap resample makes one. Sums are about one of the values, which keeps a
    // large mean from swamping a small spread.
    let origin = cases.clone().next().map_or(0.0, |(_, truth, _)| truth);
    let sums = cases.fold([0.0; 5], |sums, (weight, truth, said)| {
        let (miss, offset) = (said - truth, truth - origin);
        let terms = [1.0, miss.abs(), miss * miss, offset, offset * offset];
        std::array::from_fn(|place| sums[place] + weight * terms[place])
    });
    let [_, absolute, squared, offset, squared_offset] = sums.map(|sum| sum / sums[0]);
    let variance = squared_offset - offset * offset;
    let r2 = if variance > 1e-12 * squared_offset { 1.0 - squared / variance } else { f64::NAN };
    [(Metric::Mae, absolute), (Metric::Rmse, squared.sqrt()), (Metric::R2, r2)]
}
