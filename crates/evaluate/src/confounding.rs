//! Whether a model's scores owe their link with the label to what a baseline knows.
//!
//! The two questions are Spisak's (2022). Each is tested by the generalised covariance measure (Shah and
//! Peters 2020): the mean product of two residuals, with its standard error taken over subjects.

use serde::Serialize;
use statrs::distribution::{ContinuousCDF, StudentsT};

use crate::interval::NORMAL_95;
use crate::least_squares::{basis, centred, dot, residual};
use crate::{Design, Estimate, HeldOut, log_odds};

/// With fewer, a standard error means nothing.
const FEWEST_SUBJECTS: usize = 10;

/// A model's held-out scores, set against a baseline's.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct ConfounderTests {
    /// Small where the scores predict the label among cases that the baseline finds alike.
    pub beyond_p: f64,
    /// Small where the scores follow the baseline's among cases of one label.
    pub dependence_p: f64,
    /// The slope of the scores on the label with the baseline held fixed, as a share of that without.
    /// `None` where either has none.
    pub retained: Option<Estimate>,
}

type Columns = Vec<Vec<f64>>;

impl ConfounderTests {
    /// Both are scores of the same cases. `None` where those are too few.
    pub fn of(design: &Design, model: &[HeldOut], baseline: &[HeldOut]) -> Option<Self> {
        let mut cases = Vec::from_iter(model.iter().flat_map(|part| part.cases.iter().copied()));
        cases.sort_unstable();
        cases.dedup();
        let [scores, known] = [model, baseline].map(|parts| mean_evidence(design, parts, &cases));
        let design = design.take(&cases);
        let subjects = design.cases_by_subject();
        if subjects.len() < FEWEST_SUBJECTS {
            return None;
        }
        let labels = Vec::from_iter(design.labels().as_outputs().columns().map(centred));
        // A class is linear in its probability, as scores tend to be in its log odds.
        let probabilities = known.iter().filter(|_| !design.class_shares().is_empty());
        let probabilities =
            probabilities.map(|odds| Vec::from_iter(odds.iter().map(|odds| odds.tanh())));
        let given_baseline =
            basis(known.iter().cloned().chain(probabilities).map(|column| centred(&column)));
        let given_label = basis(labels.clone());
        let left = |columns: &Columns, given: &Columns| -> Columns {
            columns.iter().map(|column| residual(centred(column), given)).collect()
        };
        let p_value = |a: &Columns, b: &Columns, spent: usize| {
            let (total, error) = covariance(&subjects, a, b, spent);
            let freedom = subjects.len().saturating_sub(spent + 2).max(1) as f64;
            let t = Some(total / error).filter(|t| t.is_finite());
            t.zip(StudentsT::new(0.0, 1.0, freedom).ok()).map_or(1.0, |(t, law)| law.sf(t))
        };
        let [net_scores, net_labels] =
            [&scores, &labels].map(|columns| left(columns, &given_baseline));
        let slope = |scores: &Columns, labels: &Columns| {
            let variance = covariance(&subjects, labels, labels, 0).0;
            (covariance(&subjects, scores, labels, 0).0 / variance, variance)
        };
        let ((crude, whole), (adjusted, variance)) =
            (slope(&scores, &labels), slope(&net_scores, &net_labels));
        let misses = |(scores, labels): (&Vec<f64>, &Vec<f64>)| {
            scores.iter().zip(labels).map(|(score, label)| score - adjusted * label).collect()
        };
        let misses = net_scores.iter().zip(&net_labels).map(misses).collect();
        let error = covariance(&subjects, &misses, &net_labels, given_baseline.len()).1 / variance;
        let [value, low, high] =
            [0.0, -NORMAL_95, NORMAL_95].map(|reach| (adjusted + reach * error) / crude);
        // Nothing but rounding is left of a label that the baseline fixes.
        let is_free = variance > 1e-6 * whole;
        let spent = given_baseline.len();
        let [scores, known] = [&scores, &known].map(|columns| left(columns, &given_label));
        let retained = Estimate { value, low, high };
        Some(Self {
            beyond_p: if is_free { p_value(&net_scores, &net_labels, spent) } else { 1.0 },
            dependence_p: p_value(&scores, &known, given_label.len()),
            retained: (is_free && crude > 0.0 && low < high).then_some(retained),
        })
    }
}

/// For each focal class, or the number: each of these cases' mean log odds or prediction.
fn mean_evidence(design: &Design, held_out: &[HeldOut], cases: &[usize]) -> Columns {
    let columns = design.focal_columns();
    let mut sums = vec![(vec![0.0; columns.end], 0.0); design.subjects().len()];
    for part in held_out {
        for (row, &case) in part.cases.iter().enumerate() {
            let evidence = match part.assumed_prior.is_empty() {
                true => part.row(row),
                false => log_odds(part.scores.row(row), &part.assumed_prior),
            };
            sums[case].0.iter_mut().zip(evidence).for_each(|(sum, term)| *sum += term);
            sums[case].1 += 1.0;
        }
    }
    let column = |place: usize| cases.iter().map(|&c| sums[c].0[place] / sums[c].1).collect();
    columns.map(column).collect()
}

/// The sum of the columns' products, and its standard error once `spent` terms have been fitted.
fn covariance(subjects: &[Vec<usize>], a: &Columns, b: &Columns, spent: usize) -> (f64, f64) {
    let product = |&case: &usize| a.iter().zip(b).map(|(a, b)| a[case] * b[case]).sum::<f64>();
    let sums = Vec::from_iter(subjects.iter().map(|cases| cases.iter().map(product).sum::<f64>()));
    let (about_mean, count) = (centred(&sums), sums.len() as f64);
    let correction = count / (count - 2.0 - spent as f64).max(1.0);
    (sums.iter().sum(), (correction * dot(&about_mean, &about_mean)).sqrt())
}

#[cfg(test)]
mod tests {
    use phonara_learn::{Matrix, Target};
    use rand::RngExt;

    use super::*;
    use crate::{SubjectId, softmax, stream};

    /// The label follows a condition, and the scores take this much from each.
    fn tested(seed: usize, of_condition: f64, of_label: f64) -> ConfounderTests {
        let mut rng = stream(3, 0, seed);
        let odds = Vec::from_iter((0..400).map(|_| rng.random_range(-3.0..3.0)));
        let is_patient = |&odds: &f64| usize::from(rng.random_bool(softmax(&[0.0, odds])[1]));
        let labels = Vec::from_iter(odds.iter().map(is_patient));
        let score = |(odds, &label): (&f64, &usize)| {
            of_condition * odds + of_label * label as f64 + rng.random_range(-1.0..1.0)
        };
        let scores = Vec::from_iter(odds.iter().zip(&labels).map(score));
        let [model, baseline] = [scores, odds].map(|all| {
            let rows = Vec::from_iter(all.iter().map(|&odds| softmax(&[0.0, odds])));
            HeldOut::uncalibrated((0..400).collect(), Matrix::from_rows(&rows, 2), vec![0.5; 2])
        });
        let design =
            Design::new((0..400).map(SubjectId).collect(), Target::Classes { labels, count: 2 });
        ConfounderTests::of(&design, &[model], &[baseline]).unwrap()
    }

    #[test]
    fn scores_that_follow_the_condition_are_told_from_those_that_follow_the_label() {
        let all = |effects: [f64; 2]| {
            Vec::from_iter((0..100).map(|seed| tested(seed, effects[0], effects[1])))
        };
        let (confounded, honest) = (all([1.0, 0.0]), all([0.0, 1.0]));
        assert!(
            confounded
                .iter()
                .all(|tests| tests.dependence_p < 0.001 && tests.retained.unwrap().high < 0.3)
        );
        assert!(
            honest.iter().all(|tests| tests.beyond_p < 0.001 && tests.retained.unwrap().low > 0.6)
        );
        assert!(confounded.iter().filter(|tests| tests.beyond_p <= 0.05).count() <= 10);
        assert!(honest.iter().filter(|tests| tests.dependence_p <= 0.05).count() <= 10);
    }
}
