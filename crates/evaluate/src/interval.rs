//! 95% confidence intervals, by a stratified bootstrap of subjects that keeps each one's scores.
//!
//! By itself that is too narrow twice over. Each subject also trained the other folds' models, so the
//! folds' errors go together (Bates et al. 2024), and the interval is stretched for that. And a perfect
//! score resamples to itself, so a share's interval is at least Wilson's, or Newcombe's for the AUC.
//! Any other figure that resamples to itself gets the rule of three.

use std::collections::{BTreeMap, BTreeSet};

use indexmap::IndexMap;
use phonara_learn::{Target, focal_classes};
use rand::seq::IndexedRandom;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::least_squares::{centred, dot};
use crate::{Design, Metric, Scorer, stream};

const RESAMPLES: usize = 1000;
pub(crate) const NORMAL_95: f64 = 1.96;
/// The variance that training adds, as a share of that of the test cases. It is 0 for a model that does not
/// depend on its training cases, and 1 for one that learns only noise.
const TRAINING_VARIANCE: f64 = 0.5;

/// A figure with its 95% confidence interval.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Estimate {
    /// The figure.
    pub value: f64,
    /// The interval's lower end.
    pub low: f64,
    /// Its upper end.
    pub high: f64,
}

/// Every metric that is defined, the headline first.
pub type Performance = IndexMap<Metric, Estimate>;

impl Scorer<'_> {
    /// Every metric with its confidence interval.
    pub fn performance(&self, seed: u64) -> Performance {
        let draws = bootstrap(self.design, seed, |weights| self.metrics(weights));
        let observed = self.metrics(&self.even_weights()).into_iter().enumerate();
        let with_interval = |(place, (metric, value)): (usize, (Metric, f64))| {
            Some((metric, self.interval(metric, value, draws.iter().map(|draw| draw[place].1))?))
        };
        observed.filter_map(with_interval).collect()
    }

    /// The headline metric alone.
    pub fn headline(&self, seed: u64) -> Option<Estimate> {
        let draws = bootstrap(self.design, seed, |weights| self.headline_under(weights));
        self.interval(self.headline_metric(), self.headline_under(&self.even_weights()), draws)
    }

    fn stretch(&self) -> f64 {
        if self.is_frozen { 1.0 } else { (1.0 + TRAINING_VARIANCE).sqrt() }
    }

    /// How many people of each class were scored, or of all for a number. Their recordings are no
    /// independent trials.
    fn counts(&self) -> Vec<f64> {
        let cases = BTreeSet::from_iter(self.held_out.iter().flat_map(|part| &part.cases));
        let design = self.design.take(&Vec::from_iter(cases.into_iter().copied()));
        let counts = match design.labels() {
            Target::Classes { .. } => design.subjects_per_class(),
            Target::Numbers(_) => vec![design.cases_by_subject().len()],
        };
        counts.into_iter().map(|count| count as f64).collect()
    }

    /// Three in every so many people can be unlike all who were seen, and off by the metric's whole scale.
    fn with_width(&self, metric: Metric, estimate: Estimate) -> Estimate {
        if estimate.high - estimate.low > 1e-9 * estimate.value.abs().max(1e-3) {
            return estimate;
        }
        let scale = match (metric, self.design.labels()) {
            (Metric::Mae | Metric::Rmse, Target::Numbers(truth)) => {
                let about_mean = centred(truth);
                (dot(&about_mean, &about_mean) / truth.len() as f64).sqrt()
            }
            _ => 1.0,
        };
        let reach = scale * (3.0 / self.counts().iter().sum::<f64>()).min(1.0);
        Estimate { low: estimate.value - reach, high: estimate.value + reach, ..estimate }
    }

    fn interval(
        &self,
        metric: Metric,
        value: f64,
        draws: impl IntoIterator<Item = f64>,
    ) -> Option<Estimate> {
        let Estimate { mut low, mut high, .. } = estimate(value, draws, self.stretch())?;
        let counts = self.counts();
        if counts.len() > 1 {
            let is_near = |truth: f64| {
                let variance = truth * (1.0 - truth) * inverse_trials(metric, truth, &counts);
                (truth - value).abs() <= NORMAL_95 * self.stretch() * variance.sqrt()
            };
            let [least, most] = [0.0, 1.0].map(|end: f64| {
                let halve = |(near, far): (f64, f64), _| match near.midpoint(far) {
                    middle if is_near(middle) => (middle, far),
                    middle => (near, middle),
                };
                (0..40).fold((value, end), halve).0
            });
            (low, high) = (low.min(least), high.max(most));
        }
        let Estimate { low, high, .. } = self.with_width(metric, Estimate { value, low, high });
        let (floor, ceiling) = match metric {
            Metric::R2 => (f64::MIN, 1.0),
            Metric::Mae | Metric::Rmse | Metric::Brier => (0.0, f64::MAX),
            _ => (0.0, 1.0),
        };
        Some(Estimate { value, low: low.max(floor), high: high.min(ceiling) })
    }
}

/// A share's variance over that of one trial, where classes have these counts; 0 for what is no share.
fn inverse_trials(metric: Metric, truth: f64, counts: &[f64]) -> f64 {
    let everyone: f64 = counts.iter().sum();
    let of_mean = |classes: &[f64], term: &dyn Fn(f64, f64) -> f64| {
        let terms = classes.iter().map(|&members| term(members, everyone - members));
        terms.sum::<f64>() / (classes.len() as f64).powi(2)
    };
    let focal = &counts[focal_classes(counts.len())];
    let shared = (1.0 - truth) / (2.0 - truth) + truth / (1.0 + truth);
    match metric {
        Metric::Auc => of_mean(focal, &|members, others| {
            (1.0 + (everyone / 2.0 - 1.0) * shared) / (members * others)
        }),
        Metric::Accuracy => 1.0 / everyone,
        Metric::BalancedAccuracy => of_mean(counts, &|members, _| 1.0 / members),
        Metric::Sensitivity => of_mean(focal, &|members, _| 1.0 / members),
        Metric::Specificity => of_mean(focal, &|_, others| 1.0 / others),
        // It counts each true call twice.
        Metric::F1 => of_mean(focal, &|members, _| 0.5 / members),
        _ => 0.0,
    }
}

/// One scorer's headline metric less another's on the same cases. Both see the same bootstrap resamples,
/// so what the subjects have in common cancels.
pub fn paired_difference(first: &Scorer, second: &Scorer, seed: u64) -> Option<Estimate> {
    let difference =
        |weights: &[f64]| first.headline_under(weights) - second.headline_under(weights);
    let draws = bootstrap(first.design, seed, difference);
    let found = estimate(difference(&first.even_weights()), draws, first.stretch())?;
    let found = first.with_width(first.headline_metric(), found);
    let most = if first.headline_metric() == Metric::Auc { 1.0 } else { f64::MAX };
    Some(Estimate { low: found.low.max(-most), high: found.high.min(most), ..found })
}

fn bootstrap<T: Send>(
    design: &Design,
    seed: u64,
    statistic: impl Fn(&[f64]) -> T + Sync,
) -> Vec<T> {
    let mut strata: BTreeMap<Vec<usize>, Vec<Vec<usize>>> = BTreeMap::new();
    for cases in design.cases_by_subject() {
        strata.entry(design.stratum(&cases)).or_default().push(cases);
    }
    let draw = |index: usize| {
        let (mut weights, mut rng) =
            (vec![0.0; design.subjects().len()], stream(seed, b'b', index));
        for subjects in strata.values() {
            let drawn = (0..subjects.len()).filter_map(|_| subjects.choose(&mut rng));
            drawn.flatten().for_each(|&case| weights[case] += 1.0);
        }
        statistic(&weights)
    };
    (0..RESAMPLES).into_par_iter().map(draw).collect()
}

fn estimate(value: f64, draws: impl IntoIterator<Item = f64>, stretch: f64) -> Option<Estimate> {
    let mut draws: Vec<f64> = draws.into_iter().filter(|draw| draw.is_finite()).collect();
    draws.sort_by(f64::total_cmp);
    let last = draws.len().checked_sub(1).filter(|_| value.is_finite())?;
    let tail = draws.len() / 40;
    let [low, high] = [draws[tail].min(value), draws[last - tail].max(value)]
        .map(|end| value + stretch * (end - value));
    Some(Estimate { value, low, high })
}

#[cfg(test)]
mod tests {
    use phonara_learn::Matrix;

    use super::*;
    use crate::{HeldOut, SubjectId};

    fn mae_with(copies: usize) -> Estimate {
        let subjects: Vec<usize> =
            (0..100).flat_map(|id| std::iter::repeat_n(id, copies)).collect();
        let truth = Target::Numbers(subjects.iter().map(|&id| id as f64).collect());
        let design = Design::new(subjects.iter().map(|&id| SubjectId(id)).collect(), truth);
        let (cases, scores) =
            ((0..subjects.len()).collect(), Matrix::new(subjects.len(), vec![0.0; subjects.len()]));
        let part = HeldOut::uncalibrated(cases, scores, vec![]);
        Scorer::frozen(&design, &part).performance(0)[&Metric::Mae]
    }

    #[test]
    fn the_interval_has_the_textbook_width_however_often_subjects_are_recorded() {
        let once = mae_with(1);
        let standard_error = (9999.0_f64 / 12.0 / 100.0).sqrt();
        assert!(((once.high - once.low) / (2.0 * 1.96 * standard_error) - 1.0).abs() < 0.1);
        assert_eq!(mae_with(8), once);
    }

    #[test]
    fn a_perfect_score_and_a_difference_of_none_still_have_a_width() {
        for count in [2, 3] {
            let labels = Vec::from_iter((0..30).map(|case| case % count));
            let row =
                |&label: &usize| Vec::from_iter((0..count).map(|class| f64::from(class == label)));
            let scores = Matrix::from_rows(&Vec::from_iter(labels.iter().map(row)), count);
            let part =
                HeldOut::uncalibrated((0..30).collect(), scores, vec![1.0 / count as f64; count]);
            let design =
                Design::new((0..30).map(SubjectId).collect(), Target::Classes { labels, count });
            let scorer = Scorer::frozen(&design, &part);
            let all =
                scorer.performance(0).into_values().chain(paired_difference(&scorer, &scorer, 0));
            assert_eq!(all.filter(|found| found.high - found.low > 0.03).count(), 8);
        }
    }
}
