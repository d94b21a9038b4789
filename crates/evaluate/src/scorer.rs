//! Held-out scores to metrics.
//!
//! Scores from different folds come from different models, and pooling them biases the AUC. So
//! pairs are compared within a fold. Leaving one subject out leaves no pairs there; its scores
//! are pooled, once each fold's training prior has been taken out of them.

use phonara_learn::{Target, focal_classes};

use crate::metrics::{Metric, of_confusion, of_numbers};
use crate::{Design, HeldOut, Split};

/// A case's score for one class, and whether it is of that class.
#[derive(Clone, Copy)]
struct Ranked {
    score: f64,
    case: usize,
    is_member: bool,
}

struct Call {
    case: usize,
    class: usize,
    squared_error: f64,
}

/// Held-out scores, prepared so that metrics under many weightings of the cases are cheap.
pub struct Scorer<'a> {
    pub(crate) design: &'a Design,
    pub(crate) held_out: Vec<&'a HeldOut>,
    /// Whether the scores are those of the very model that is to be judged.
    pub(crate) is_frozen: bool,
    calls: Vec<Call>,
    /// For each focal class, the sets of comparable scores, each in rising order.
    rankings: Vec<Vec<Vec<Ranked>>>,
}

impl<'a> Scorer<'a> {
    /// Prepares the scores of every fold of a split.
    pub fn new(
        design: &'a Design,
        held_out: impl IntoIterator<Item = &'a HeldOut>,
        split: Split,
    ) -> Self {
        let held_out: Vec<&HeldOut> = held_out.into_iter().collect();
        let mut scorer =
            Self { design, held_out, is_frozen: false, calls: Vec::new(), rankings: Vec::new() };
        let Target::Classes { labels, count } = design.labels() else { return scorer };
        let pooled = split == Split::Loso;
        let sets = if pooled { 1 } else { scorer.held_out.len() };
        scorer.rankings = vec![vec![Vec::new(); sets]; focal_classes(*count).len()];
        for (fold, part) in scorer.held_out.iter().enumerate() {
            for (row, &case) in part.cases.iter().enumerate() {
                let risks = part.risks(row);
                let error =
                    |class: usize| (risks[class] - f64::from(labels[case] == class)).powi(2);
                let squared_error = focal_classes(*count).map(error).sum();
                let mut scores = part.row(row);
                let class = part.decision_rule().call(&scores);
                scorer.calls.push(Call { case, class, squared_error });

                if pooled {
                    let equal = vec![1.0; *count];
                    let even = HeldOut::reweighted(scores.into_iter(), &part.assumed_prior, &equal);
                    // Rounding, so that scores which held nothing but the prior tie exactly.
                    scores = even.iter().map(|score| (score * 1e12).round()).collect();
                }
                for (sets, class) in scorer.rankings.iter_mut().zip(focal_classes(*count)) {
                    let ranked =
                        Ranked { score: scores[class], case, is_member: labels[case] == class };
                    sets[if pooled { 0 } else { fold }].push(ranked);
                }
            }
        }
        for set in scorer.rankings.iter_mut().flatten() {
            set.sort_by(|a, b| a.score.total_cmp(&b.score));
        }
        scorer
    }

    /// Prepares one finished model's scores for another cohort. Its intervals need no room for the luck of training.
    pub fn frozen(design: &'a Design, scores: &'a HeldOut) -> Self {
        Self { is_frozen: true, ..Self::new(design, [scores], Split::Holdout) }
    }

    /// The metric that recipes are chosen and judged by: AUC, or MAE for a number.
    pub fn headline_metric(&self) -> Metric {
        if self.rankings.is_empty() { Metric::Mae } else { Metric::Auc }
    }

    /// The headline metric, signed so that higher is better.
    pub fn merit(&self) -> f64 {
        let value = self.headline_under(&self.even_weights());
        if self.headline_metric() == Metric::Mae { -value } else { value }
    }

    pub(crate) fn even_weights(&self) -> Vec<f64> {
        vec![1.0; self.design.subjects().len()]
    }

    pub(crate) fn headline_under(&self, weights: &[f64]) -> f64 {
        match self.rankings.len() {
            0 => self.metrics(weights)[0].1,
            count => {
                self.rankings.iter().map(|sets| auc(sets, weights)).sum::<f64>() / count as f64
            }
        }
    }

    /// Every metric, the headline first, with a weight for each case. NaN where undefined.
    pub(crate) fn metrics(&self, weights: &[f64]) -> Vec<(Metric, f64)> {
        if let Target::Numbers(truth) = self.design.labels() {
            let said =
                self.held_out.iter().flat_map(|part| part.cases.iter().zip(part.scores.column(0)));
            return of_numbers(said.map(|(&case, &said)| (weights[case], truth[case], said)))
                .to_vec();
        }
        let total: f64 = self.calls.iter().map(|call| weights[call.case]).sum();
        let errors = self.calls.iter().map(|call| weights[call.case] * call.squared_error);
        let mut metrics = vec![(Metric::Auc, self.headline_under(weights))];
        metrics.extend(of_confusion(&self.weighted_confusion(weights)));
        metrics.push((Metric::Brier, errors.sum::<f64>() / total));
        metrics
    }

    fn weighted_confusion(&self, weights: &[f64]) -> Vec<Vec<f64>> {
        let Target::Classes { labels, count } = self.design.labels() else { return Vec::new() };
        let mut confusion = vec![vec![0.0; *count]; *count];
        self.calls
            .iter()
            .for_each(|call| confusion[labels[call.case]][call.class] += weights[call.case]);
        confusion
    }

    /// For each true class, how many cases were called each class, averaged over repeats.
    pub fn confusion(&self) -> Vec<Vec<f64>> {
        let repeats = self.held_out.iter().map(|part| part.repeat + 1).max().unwrap_or(1);
        self.weighted_confusion(&vec![1.0 / repeats as f64; self.design.subjects().len()])
    }

    /// For the second of two classes, or each of more: sensitivity at `steps + 1` even steps of
    /// the false positive rate. It is the mean of the folds' curves, so its area is the AUC.
    pub fn roc_curves(&self, steps: usize) -> Vec<Vec<f64>> {
        let curve = |sets: &Vec<Vec<Ranked>>| {
            let (mut sums, mut pairs) = (vec![0.0; steps + 1], 0.0);
            for set in sets {
                let ties =
                    || set.chunk_by(|a, b| a.score == b.score).map(|tie| tally(tie, |_| 1.0));
                let (members, others) = tally(set, |_| 1.0);
                pairs += members * others;
                for (step, sum) in sums.iter_mut().enumerate() {
                    let mut allowed = others * step as f64 / steps as f64;
                    for (tied_members, tied_others) in ties().rev() {
                        *sum += others
                            * tied_members
                            * if tied_others > allowed { allowed / tied_others } else { 1.0 };
                        allowed -= tied_others;
                        if allowed < 0.0 {
                            break;
                        }
                    }
                }
            }
            sums.iter().map(|sum| sum / pairs).collect()
        };
        self.rankings.iter().map(curve).collect()
    }
}

/// The weight of the class's members, and of the others.
fn tally(cases: &[Ranked], weight: impl Fn(usize) -> f64) -> (f64, f64) {
    cases.iter().fold((0.0, 0.0), |(members, others), ranked| {
        let (weight, share) = (weight(ranked.case), f64::from(ranked.is_member));
        (members + share * weight, others + (1.0 - share) * weight)
    })
}

/// The share of pairs in which the member scores higher, with a tie as half.
fn auc(sets: &[Vec<Ranked>], weights: &[f64]) -> f64 {
    let (mut won, mut pairs) = (0.0, 0.0);
    for set in sets {
        let (mut all_members, mut others_below) = (0.0, 0.0);
        for tie in set.chunk_by(|a, b| a.score == b.score) {
            let (members, others) = tally(tie, |case| weights[case]);
            won += members * (others_below + 0.5 * others);
            (all_members, others_below) = (all_members + members, others_below + others);
        }
        pairs += all_members * others_below;
    }
    won / pairs
}

#[cfg(test)]
mod tests {
    use phonara_learn::Matrix;

    use super::*;
    use crate::{Plan, SubjectId};

    fn two_classes(labels: &[usize]) -> Design {
        let target = Target::Classes { labels: labels.to_vec(), count: 2 };
        Design::new((0..labels.len()).map(SubjectId).collect(), target)
    }

    fn held_out(cases: Vec<usize>, scores: &[f64], prior: Vec<f64>) -> HeldOut {
        let columns = [scores.iter().map(|p| 1.0 - p).collect(), scores.to_vec()];
        let scores = Matrix::from_columns(scores.len(), columns);
        HeldOut::uncalibrated(cases, scores, prior)
    }

    #[test]
    fn metrics_match_a_worked_example() {
        let design = two_classes(&[0, 0, 0, 1, 1]);
        let part = held_out((0..5).collect(), &[0.1, 0.4, 0.7, 0.4, 0.9], vec![0.5; 2]);
        let scorer = Scorer::new(&design, [&part], Split::Cv);
        let expected = [0.75, 0.6, 7.0 / 12.0, 0.5, 2.0 / 3.0, 0.5, 1.03 / 5.0];
        for ((metric, value), expected) in scorer.metrics(&[1.0; 5]).into_iter().zip(expected) {
            assert!((value - expected).abs() < 1e-12, "{metric:?} is {value}");
        }
        let curve = &scorer.roc_curves(3000)[0];
        assert!((curve.iter().sum::<f64>() / 3001.0 - 0.75).abs() < 1e-3);
    }

    #[test]
    fn a_model_that_knows_only_its_training_prior_is_at_chance() {
        let design = two_classes(&[0, 0, 0, 0, 0, 0, 0, 1, 1, 1, 1]);
        for split in [Split::Loso, Split::Cv] {
            let folds = Plan { split, folds: 3, repeats: 2, seed: 0 }.folds(&design).unwrap();
            let prior_only = |fold: &crate::Fold| {
                let prior = design.take(&fold.train).class_shares();
                held_out(fold.test.clone(), &vec![prior[1]; fold.test.len()], prior)
            };
            let parts: Vec<HeldOut> = folds.iter().map(prior_only).collect();
            assert_eq!(Scorer::new(&design, &parts, split).merit(), 0.5, "{split}");
        }
    }

    #[test]
    fn brier_corrects_a_balanced_score_for_the_real_prior() {
        let design = two_classes(&[0, 0, 0, 1]);
        let balanced = held_out((0..4).collect(), &[0.5; 4], vec![0.5; 2]);
        let part = HeldOut { training_prior: vec![0.75, 0.25], calibration: None, ..balanced };
        let metrics = Scorer::new(&design, [&part], Split::Cv).metrics(&[1.0; 4]);
        assert_eq!(metrics.last(), Some(&(Metric::Brier, 0.1875)));
    }
}
