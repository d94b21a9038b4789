//! 95% intervals, from resampling subjects within their class and keeping each one's scores.

use std::collections::BTreeMap;

use indexmap::IndexMap;
use rand::seq::IndexedRandom;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::{Design, Metric, Scorer, stream};

const RESAMPLES: usize = 1000;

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
            Some((metric, estimate(value, draws.iter().map(|draw| draw[place].1))?))
        };
        observed.filter_map(with_interval).collect()
    }
}

/// One scorer's headline metric less another's on the same cases. Both see the same resamples,
/// so what the subjects have in common cancels.
pub fn paired_difference(first: &Scorer, second: &Scorer, seed: u64) -> Option<Estimate> {
    let difference = |weights: &[f64]| first.metrics(weights)[0].1 - second.metrics(weights)[0].1;
    estimate(difference(&first.even_weights()), resample(first.design, seed, difference))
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

fn estimate(value: f64, draws: impl IntoIterator<Item = f64>) -> Option<Estimate> {
    let mut draws: Vec<f64> = draws.into_iter().filter(|draw| draw.is_finite()).collect();
    draws.sort_by(f64::total_cmp);
    let last = draws.len().checked_sub(1).filter(|_| value.is_finite())?;
    let tail = draws.len() / 40;
    Some(Estimate { value, low: draws[tail].min(value), high: draws[last - tail].max(value) })
}

#[cfg(test)]
mod tests {
    use phonara_learn::{Matrix, Target};

    use super::*;
    use crate::{HeldOut, Split, SubjectId};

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
        };
        Scorer::new(&design, [&part], Split::Cv).performance(0)[&Metric::Mae]
    }

    #[test]
    fn the_interval_has_the_textbook_width_however_often_subjects_are_recorded() {
        let once = mae_with(1);
        let standard_error = (9999.0_f64 / 12.0 / 100.0).sqrt();
        assert!(((once.high - once.low) / (2.0 * 1.96 * standard_error) - 1.0).abs() < 0.1);
        assert_eq!(mae_with(8), once);
    }
}
