//! Held-out scores, and their calibration: to probabilities that come true, and to calls.

use phonara_learn::{Matrix, Target};
use serde::{Deserialize, Serialize};

use crate::Design;
use crate::search::{log_odds, minimise, softmax};

/// The logarithm of the slope, and each shift, lie in this range.
const RANGE: (f64, f64) = (-4.0, 4.0);
/// A call is too close to make where the next class is more than this share as likely.
const CLOSE: f64 = 2.0 / 3.0;

/// Platt's scaling, for any number of classes: each class's log odds are shifted, and all are stretched.
/// The likeliest class at equal priors is called, which is the threshold of the best balanced accuracy.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Calibration {
    slope: f64,
    /// For each class but the first.
    shifts: Vec<f64>,
}

impl Calibration {
    /// Learns from scores of cases that their models were not trained on. A pull towards changing
    /// nothing, worth about one subject, keeps it steady in a small cohort. `None` for a number.
    pub fn fit<'a>(
        design: &Design,
        held_out: impl IntoIterator<Item = &'a HeldOut>,
    ) -> Option<Self> {
        let (mut cases, mut odds) = (Vec::new(), Vec::new());
        for part in held_out {
            cases.extend(&part.cases);
            for row in 0..part.cases.len() {
                odds.extend(log_odds(part.scores.row(row), &part.assumed_prior));
            }
        }
        let design = design.take(&cases);
        let Target::Classes { labels, count } = design.labels() else { return None };
        if design.subjects_per_class().contains(&0) {
            return None;
        }
        let weights = design.balanced_weights();
        let worth = design.cases_by_subject().len() as f64 / cases.len() as f64;
        let of = |values: &[f64]| Self { slope: values[0].exp(), shifts: values[1..].to_vec() };
        let loss = |values: &[f64]| {
            let tried = of(values);
            let of_case = |((odds, &label), weight): ((&[f64], &usize), &f64)| {
                let right = tried.logit(odds, label);
                let against = |class| (tried.logit(odds, class) - right).min(50.0).exp();
                weight * (0..*count).map(against).sum::<f64>().ln()
            };
            let cases = odds.chunks_exact(*count).zip(labels).zip(&weights);
            worth * cases.map(of_case).sum::<f64>()
                + 0.5 * values.iter().map(|value| value * value).sum::<f64>()
        };
        Some(of(&minimise(vec![0.0; *count], RANGE, loss)))
    }

    fn logit(&self, odds: &[f64], class: usize) -> f64 {
        self.slope * (odds[class] + class.checked_sub(1).map_or(0.0, |place| self.shifts[place]))
    }

    /// How many classes it is for.
    pub fn classes(&self) -> usize {
        self.shifts.len() + 1
    }
}

/// One fold's predictions for cases that it did not learn from.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct HeldOut {
    /// The repeat of cross-validation that the fold belongs to.
    pub repeat: usize,
    /// The fold's place in it.
    pub fold: usize,
    /// The cases scored.
    pub cases: Vec<usize>,
    /// A row per case: each class's probability, or the predicted number.
    pub scores: Matrix,
    /// The class shares that the scores assume: equal ones for a balanced recipe.
    pub assumed_prior: Vec<f64>,
    /// The class shares among the training cases.
    pub training_prior: Vec<f64>,
    /// Learned from the training cases. With none, the scores are taken at their word.
    pub calibration: Option<Calibration>,
}

impl HeldOut {
    /// One row's probabilities for a population with the training cases' class shares.
    pub fn risks(&self, row: usize) -> Vec<f64> {
        self.decision_rule().risks(&self.row(row), &self.training_prior)
    }

    /// One row's scores.
    pub fn row(&self, row: usize) -> Vec<f64> {
        self.scores.row(row).collect()
    }

    /// How its scores become calls and risks.
    pub fn decision_rule(&self) -> DecisionRule<'_> {
        DecisionRule { prior: &self.assumed_prior, calibration: self.calibration.as_ref() }
    }

    /// These rows alone.
    pub fn take(&self, rows: &[usize]) -> Self {
        Self {
            cases: rows.iter().map(|&row| self.cases[row]).collect(),
            scores: self.scores.take_rows(rows),
            assumed_prior: self.assumed_prior.clone(),
            training_prior: self.training_prior.clone(),
            calibration: self.calibration.clone(),
            ..*self
        }
    }

    /// The cases that are wanted alone.
    pub fn among(&self, is_wanted: impl Fn(usize) -> bool) -> Self {
        self.take(&Vec::from_iter((0..self.cases.len()).filter(|&row| is_wanted(self.cases[row]))))
    }

    /// Probabilities that assume one set of class shares, carried over to another by Bayes' rule.
    pub fn reweighted(scores: impl Iterator<Item = f64>, from: &[f64], to: &[f64]) -> Vec<f64> {
        let moved: Vec<f64> =
            scores.zip(from).zip(to).map(|((p, from), to)| p * to / from).collect();
        let total: f64 = moved.iter().sum();
        moved.iter().map(|p| p / total).collect()
    }

    /// The class with the highest probability; of equal ones, the last.
    pub fn likeliest(scores: impl Iterator<Item = f64>) -> usize {
        scores.enumerate().max_by(|a, b| a.1.total_cmp(&b.1)).map_or(0, |(class, _)| class)
    }
}

/// How one model's scores become risks and calls.
#[derive(Clone, Copy)]
pub struct DecisionRule<'a> {
    /// The class shares that the scores assume.
    pub prior: &'a [f64],
    /// With none, the scores are taken at their word.
    pub calibration: Option<&'a Calibration>,
}

impl DecisionRule<'_> {
    /// The probabilities that calls are made on, and the class shares that those assume.
    fn chances(self, scores: &[f64]) -> (Vec<f64>, Vec<f64>) {
        let Some(calibration) = self.calibration else {
            return (scores.to_vec(), self.prior.to_vec());
        };
        let odds = log_odds(scores.iter().copied(), self.prior);
        let logits: Vec<f64> =
            (0..odds.len()).map(|class| calibration.logit(&odds, class)).collect();
        (softmax(&logits), vec![1.0; odds.len()])
    }

    /// Each class's probability in a population with these shares.
    pub fn risks(self, scores: &[f64], shares: &[f64]) -> Vec<f64> {
        let (chances, assumed) = self.chances(scores);
        HeldOut::reweighted(chances.into_iter(), &assumed, shares)
    }

    /// The class that is called.
    pub fn call(self, scores: &[f64]) -> usize {
        HeldOut::likeliest(self.chances(scores).0.into_iter())
    }

    /// Whether another class is nearly as likely as that.
    pub fn is_close(self, scores: &[f64]) -> bool {
        let mut chances = self.chances(scores).0;
        chances.sort_by(|a, b| b.total_cmp(a));
        chances.get(1).is_some_and(|next| *next > CLOSE * chances[0])
    }

    /// For two classes: the score under which a call is too close, that from which a case is called a
    /// patient, and that over which the call is clear again.
    pub fn thresholds(self) -> Option<[f64; 3]> {
        let &[control, patient] = self.prior else { return None };
        Some([CLOSE.ln(), 0.0, -CLOSE.ln()].map(|logit| {
            let undone = |Calibration { slope, shifts }: &Calibration| {
                logit / slope - shifts[0] + (patient / control).ln()
            };
            softmax(&[0.0, self.calibration.map_or(logit, undone)])[1]
        }))
    }
}

#[cfg(test)]
impl HeldOut {
    pub(crate) fn uncalibrated(cases: Vec<usize>, scores: Matrix, prior: Vec<f64>) -> Self {
        let (assumed_prior, training_prior) = (prior.clone(), prior);
        Self { repeat: 0, fold: 0, cases, scores, assumed_prior, training_prior, calibration: None }
    }
}

#[cfg(test)]
mod tests {
    use rand::RngExt;

    use super::*;
    use crate::SubjectId;

    #[test]
    fn scores_that_are_too_bold_and_too_high_are_put_right() {
        let mut rng = crate::stream(0, 0, 0);
        let logits: Vec<f64> = (0..6_000).map(|_| rng.random_range(-3.0..3.0)).collect();
        let labels = logits
            .iter()
            .map(|&logit| usize::from(rng.random_bool(softmax(&[0.0, logit])[1])))
            .collect();
        let design =
            Design::new((0..6_000).map(SubjectId).collect(), Target::Classes { labels, count: 2 });
        let said = |logit: f64| softmax(&[0.0, 3.0 * logit + 1.0]);
        let scores = Matrix::from_columns(
            6_000,
            [0, 1].map(|class| logits.iter().map(move |&logit| said(logit)[class])),
        );
        let prior = vec![0.5; 2];
        let part = HeldOut::uncalibrated((0..6_000).collect(), scores, prior.clone());
        let calibration = Calibration::fit(&design, [&part]);
        let rule = DecisionRule { prior: &prior, calibration: calibration.as_ref() };
        assert!((rule.risks(&said(1.0), &prior)[1] - softmax(&[0.0, 1.0])[1]).abs() < 0.03);
        let [low, threshold, high] = rule.thresholds().unwrap();
        assert!((threshold - said(0.0)[1]).abs() < 0.05);
        for (score, call, is_close) in [
            (low - 0.001, 0, false),
            (threshold - 0.001, 0, true),
            (threshold + 0.001, 1, true),
            (high + 0.001, 1, false),
        ] {
            assert_eq!(
                (rule.call(&[1.0 - score, score]), rule.is_close(&[1.0 - score, score])),
                (call, is_close)
            );
        }
    }
}
