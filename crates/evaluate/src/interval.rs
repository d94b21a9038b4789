//! 95% intervals, from resampling subjects within their class and keeping each one's scores.
//!
//! By itself that is too narrow twice over. Each subject also trained the other folds' models, so the
//! folds' errors go together (Bates et al. 2024), and the interval is stretched for that. And a perfect
//! score resamples to itself, so a share's interval is at least Wilson's, or Newcombe's for the AUC.

use std::collections::{BTreeMap, BTreeSet};

use indexmap::IndexMap;
use phonara_learn::Target;
use rand::seq::IndexedRandom;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::{Design, Metric, Scorer, stream};

const RESAMPLES: usize = 1000;
const NORMAL_95: f64 = 1.96;
/// The variance that training adds, as a share of that of the test cases. It is 0 for a model that does not
/// depend on its training cases, and 1 for one that learns only noise.
const TRAINING_VARIANCE: f64 = 0.5;

/// A figure with its 95% interval.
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
    /// Every metric with its interval.
    pub fn performance(&self, seed: u64) -> Performance {
        let draws = resample(self.design, seed, |weights| self.metrics(weights));
        let observed = self.metrics(&self.even_weights()).into_iter().enumerate();
        let with_interval = |(place, (metric, value)): (usize, (Metric, f64))| {
            Some((metric, self.interval(metric, value, draws.iter().map(|draw| draw[place].1))?))
        };
        observed.filter_map(with_interval).collect()
    }

    /// The headline metric alone.
    pub fn headline(&self, seed: u64) -> Option<Estimate> {
        let draws = resample(self.design, seed, |weights| self.headline_under(weights));
        self.interval(self.headline_metric(), self.headline_under(&self.even_weights()), draws)
    }

    fn stretch(&self) -> f64 {
        if self.is_frozen { 1.0 } else { (1.0 + TRAINING_VARIANCE).sqrt() }
    }

    /// How many controls and patients were scored, where there are two classes. It counts people, whose
    /// recordings are no independent trials.
    fn counts(&self) -> Option<[f64; 2]> {
        let Target::Classes { labels, count: 2 } = self.design.labels() else { return None };
        let cases: BTreeSet<usize> =
            self.held_out.iter().flat_map(|part| part.cases.iter().copied()).collect();
        Some([0, 1].map(|class| {
            let own = cases.iter().filter(|&&case| labels[case] == class);
            BTreeSet::from_iter(own.map(|&case| self.design.subjects()[case])).len() as f64
        }))
    }

    fn interval(
        &self,
        metric: Metric,
        value: f64,
        draws: impl IntoIterator<Item = f64>,
    ) -> Option<Estimate> {
        let Estimate { mut low, mut high, .. } = estimate(value, draws, self.stretch())?;
        if let Some([controls, patients]) = self.counts() {
            let is_near = |truth: f64| {
                let spread = match metric {
                    Metric::Auc => {
                        let shared = (1.0 - truth) / (2.0 - truth) + truth / (1.0 + truth);
                        (1.0 + (controls.midpoint(patients) - 1.0) * shared) / (controls * patients)
                    }
                    Metric::Accuracy => 1.0 / (controls + patients),
                    Metric::BalancedAccuracy => (1.0 / controls + 1.0 / patients) / 4.0,
                    Metric::Sensitivity => 1.0 / patients,
                    Metric::Specificity => 1.0 / controls,
                    _ => 0.0,
                };
                (truth - value).abs()
                    <= NORMAL_95 * self.stretch() * (truth * (1.0 - truth) * spread).sqrt()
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
        let (floor, ceiling) = match metric {
            Metric::R2 => (f64::MIN, 1.0),
            Metric::Mae | Metric::Rmse | Metric::Brier => (0.0, f64::MAX),
            _ => (0.0, 1.0),
        };
        Some(Estimate { value, low: low.max(floor), high: high.min(ceiling) })
    }
}

/// One scorer's headline metric less another's on the same cases. Both see the same resamples,
/// so what the subjects have in common cancels.
pub fn paired_difference(first: &Scorer, second: &Scorer, seed: u64) -> Option<Estimate> {
    let difference =
        |weights: &[f64]| first.headline_under(weights) - second.headline_under(weights);
    let draws = resample(first.design, seed, difference);
    let found = estimate(difference(&first.even_weights()), draws, first.stretch())?;
    let most = if first.headline_metric() == Metric::Auc { 1.0 } else { f64::MAX };
    Some(Estimate { low: found.low.max(-most), high: found.high.min(most), ..found })
}

fn resample<T: Send>(design: &Design, seed: u64, statistic: impl Fn(&[f64]) -> T + Sync) -> Vec<T> {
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
        let part = HeldOut {
            repeat: 0,
            fold: 0,
            cases,
            scores,
            assumed_prior: vec![],
            training_prior: vec![],
            calibration: None,
        };
        Scorer::frozen(&design, &part).performance(0)[&Metric::Mae]
    }

    #[test]
    fn the_interval_has_the_textbook_width_however_often_subjects_are_recorded() {
        let once = mae_with(1);
        let standard_error = (9999.0_f64 / 12.0 / 100.0).sqrt();
        assert!(((once.high - once.low) / (2.0 * 1.96 * standard_error) - 1.0).abs() < 0.1);
        assert_eq!(mae_with(8), once);
    }
}
