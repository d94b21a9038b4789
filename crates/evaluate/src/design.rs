use std::collections::BTreeMap;

use phonara_learn::{Target, focal_classes};
use rand::seq::SliceRandom;

use crate::Rng;

/// A person. Equal ids are the same person.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize)]
pub struct SubjectId(pub usize);

/// Whose each case is, and its label.
#[derive(Clone, Debug, PartialEq, serde::Serialize)]
pub struct Design {
    subjects: Vec<SubjectId>,
    labels: Target,
    /// Each case's group, to be spread evenly over folds within its class; or none.
    groups: Vec<usize>,
}

impl Design {
    /// Joins each case's subject to its label.
    ///
    /// # Panics
    /// If there are not as many subjects as labels.
    pub fn new(subjects: Vec<SubjectId>, labels: Target) -> Self {
        assert_eq!(subjects.len(), labels.rows(), "every case has a subject and a label");
        Self { subjects, labels, groups: Vec::new() }
    }

    /// Has folds also spread these groups evenly, such as the sexes. Where the classes were matched in
    /// them, a fold's surplus is its training cases' shortfall, and a model that notices scores below chance.
    ///
    /// # Panics
    /// If there are not as many as cases.
    pub fn spreading(self, groups: Vec<usize>) -> Self {
        assert_eq!(groups.len(), self.subjects.len(), "every case has a group");
        Self { groups, ..self }
    }

    pub(crate) fn group(&self, case: usize) -> Option<usize> {
        self.groups.get(case).copied()
    }

    /// Each case's subject.
    pub fn subjects(&self) -> &[SubjectId] {
        &self.subjects
    }

    /// Each case's label.
    pub fn labels(&self) -> &Target {
        &self.labels
    }

    /// The columns of scores that are judged: those of the focal classes, or the number's.
    pub(crate) fn focal_columns(&self) -> std::ops::Range<usize> {
        match self.labels {
            Target::Classes { count, .. } => focal_classes(count),
            Target::Numbers(_) => 0..1,
        }
    }

    /// The design of these cases alone.
    pub fn take(&self, cases: &[usize]) -> Self {
        Self {
            subjects: cases.iter().map(|&case| self.subjects[case]).collect(),
            labels: self.labels.take_rows(cases),
            groups: cases.iter().filter_map(|&case| self.group(case)).collect(),
        }
    }

    /// Each subject's cases.
    pub fn cases_by_subject(&self) -> Vec<Vec<usize>> {
        let mut groups: BTreeMap<SubjectId, Vec<usize>> = BTreeMap::new();
        for (case, &subject) in self.subjects.iter().enumerate() {
            groups.entry(subject).or_default().push(case);
        }
        groups.into_values().collect()
    }

    /// How many subjects have a case of each class; empty for numbers.
    pub fn subjects_per_class(&self) -> Vec<usize> {
        let Target::Classes { count, .. } = self.labels else { return Vec::new() };
        let mut subjects = vec![0; count];
        for cases in self.cases_by_subject() {
            self.stratum(&cases).into_iter().for_each(|class| subjects[class] += 1);
        }
        subjects
    }

    /// The share of cases in each class; empty for numbers.
    pub fn class_shares(&self) -> Vec<f64> {
        let Target::Classes { labels, count } = &self.labels else { return Vec::new() };
        let share =
            |class| labels.iter().filter(|&&l| l == class).count() as f64 / labels.len() as f64;
        (0..*count).map(share).collect()
    }

    /// Weights, averaging 1, under which subjects count equally within a class, however many
    /// cases they have, and classes count equally.
    pub fn balanced_weights(&self) -> Vec<f64> {
        let (classes, count) = match &self.labels {
            Target::Classes { labels, count } => (labels.clone(), *count),
            Target::Numbers(values) => (vec![0; values.len()], 1),
        };
        let (mut weights, mut totals) = (vec![0.0; classes.len()], vec![0.0; count]);
        for cases in self.cases_by_subject() {
            for &case in &cases {
                weights[case] = 1.0 / cases.len() as f64;
                totals[classes[case]] += weights[case];
            }
        }
        let per_class = classes.len() as f64 / count as f64;
        let scaled = |(weight, &class): (&f64, &usize)| weight * per_class / totals[class];
        weights.iter().zip(&classes).map(scaled).collect()
    }

    /// The classes among one subject's cases, in order; empty for numbers.
    pub(crate) fn stratum(&self, cases: &[usize]) -> Vec<usize> {
        let Target::Classes { labels, .. } = &self.labels else { return Vec::new() };
        let mut classes: Vec<usize> = cases.iter().map(|&case| labels[case]).collect();
        classes.sort_unstable();
        classes.dedup();
        classes
    }

    /// The same cases with labels that can have nothing to do with them, and that keep the
    /// structure of the real ones.
    pub(crate) fn permuted(&self, rng: &mut Rng) -> Self {
        let subjects = self.cases_by_subject();
        let mut source: Vec<usize> = (0..self.subjects.len()).collect();
        let (varying, constant): (Vec<_>, Vec<_>) =
            subjects.iter().partition(|cases| self.stratum(cases).len() > 1);
        for cases in varying {
            let mut shuffled = cases.clone();
            shuffled.shuffle(rng);
            cases.iter().zip(shuffled).for_each(|(&case, from)| source[case] = from);
        }
        let mut donors = constant.clone();
        donors.shuffle(rng);
        for (cases, donor) in constant.into_iter().zip(donors) {
            // A trajectory is stretched to the number of cases of the subject who receives it.
            for (step, &case) in cases.iter().enumerate() {
                source[case] = donor[(2 * step + 1) * donor.len() / (2 * cases.len())];
            }
        }
        Self { labels: self.labels.take_rows(&source), ..self.clone() }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn design(subjects: &[usize], labels: Target) -> Design {
        Design::new(subjects.iter().map(|&id| SubjectId(id)).collect(), labels)
    }

    #[test]
    fn balanced_weights_equalise_subjects_then_classes() {
        let labels = Target::Classes { labels: vec![0, 0, 0, 0, 1, 1], count: 2 };
        let weights = design(&[0, 0, 0, 1, 2, 2], labels).balanced_weights();
        assert_eq!(weights, [0.5, 0.5, 0.5, 1.5, 1.5, 1.5]);
    }

    #[test]
    fn permutation_moves_whole_trajectories() {
        let values = Target::Numbers(vec![1.0, 2.0, 11.0, 12.0, 21.0, 22.0]);
        let original = design(&[0, 0, 1, 1, 2, 2], values);
        let all: Vec<_> = (0..20).map(|i| original.permuted(&mut crate::stream(0, 0, i))).collect();
        for permuted in &all {
            let Target::Numbers(values) = permuted.labels() else { unreachable!() };
            assert!(values.chunks(2).all(|pair| pair[1] == pair[0] + 1.0));
            assert_eq!(values.iter().sum::<f64>(), 69.0);
        }
        assert!(all.iter().any(|permuted| *permuted != original));
    }

    #[test]
    fn classes_that_vary_within_subjects_are_shuffled_within_them() {
        let labels = Target::Classes { labels: vec![0, 1, 1, 0, 0, 1], count: 2 };
        let original = design(&[0, 0, 0, 1, 1, 1], labels);
        for index in 0..20 {
            let permuted = original.permuted(&mut crate::stream(0, 0, index));
            let Target::Classes { labels, .. } = permuted.labels() else { unreachable!() };
            assert_eq!([&labels[..3], &labels[3..]].map(|part| part.iter().sum::<usize>()), [2, 1]);
        }
    }
}
