use std::fmt;

use phonara_learn::Target;
use rand::seq::SliceRandom;
use serde::{Deserialize, Serialize};

use crate::{Design, Rng, stream};

/// A 60/20/20 split is three, one and one of five equal parts.
const HOLDOUT_PARTS: usize = 5;

/// How cases are divided between training and scoring.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Split {
    /// Repeated stratified k-fold cross-validation, grouped by subject.
    #[default]
    Cv,
    /// Leave-one-subject-out cross-validation.
    Loso,
    /// 60% of subjects for training, 20% for validation and 20% for the test.
    Holdout,
    /// The same shares of rows, whoever they belong to. It leaks, and exists to reproduce
    /// published work.
    Recordings,
}

impl Split {
    /// Whether one person can be on both sides.
    pub fn leaks(self) -> bool {
        self == Self::Recordings
    }

    /// Whether folds have validation cases, on which recipes are compared.
    pub fn has_validation(self) -> bool {
        matches!(self, Self::Holdout | Self::Recordings)
    }
}

impl fmt::Display for Split {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// Too few subjects for the split asked for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the split needs {needed} subjects of each class, and there are {available}")]
pub struct SplitError {
    /// The class that is short, or `None` for a numeric label.
    pub class: Option<usize>,
    /// How many the split needs.
    pub needed: usize,
    /// How many there are.
    pub available: usize,
}

/// A split with its settings.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
pub struct Plan {
    /// The kind of split.
    pub split: Split,
    /// The number of folds, at least 2. Only [`Split::Cv`] reads it.
    pub folds: usize,
    /// How often the subjects are split afresh. [`Split::Loso`] has one way to split, and runs once.
    pub repeats: usize,
    /// Decides who is in which fold.
    pub seed: u64,
}

/// One division of the cases. Each list is in rising order.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fold {
    /// Which repeat this belongs to, from 0.
    pub repeat: usize,
    /// Its place in that repeat, from 0.
    pub number: usize,
    /// The cases to learn from.
    pub train: Vec<usize>,
    /// The cases to compare recipes on, where the split [has them](Split::has_validation).
    pub validation: Vec<usize>,
    /// The cases to score.
    pub test: Vec<usize>,
}

impl Plan {
    /// One round of up to `folds` folds: as many as the smallest class has subjects for.
    pub fn single_cv(design: &Design, folds: usize, seed: u64) -> Self {
        let fewest = design.subjects_per_class().into_iter().min();
        let folds = folds.min(fewest.unwrap_or_else(|| design.cases_by_subject().len())).max(2);
        Self { split: Split::Cv, folds, repeats: 1, seed }
    }

    /// Divides the cases.
    pub fn folds(&self, design: &Design) -> Result<Vec<Fold>, SplitError> {
        let cases = design.subjects().len();
        let units = match self.split {
            Split::Recordings => (0..cases).map(|case| vec![case]).collect(),
            _ => design.cases_by_subject(),
        };
        let (parts, needed, repeats) = match self.split {
            Split::Cv => (self.folds.max(2), self.folds.max(2), self.repeats),
            Split::Loso => (units.len(), 2, 1),
            Split::Holdout | Split::Recordings => (HOLDOUT_PARTS, HOLDOUT_PARTS, self.repeats),
        };
        require_enough(design, &units, needed)?;

        let mut folds = Vec::new();
        for repeat in 0..repeats {
            let part_of =
                stratified_parts(design, &units, parts, &mut stream(self.seed, b's', repeat));
            let cases_where = |keep: &dyn Fn(usize) -> bool| -> Vec<usize> {
                (0..cases).filter(|&case| keep(part_of[case])).collect()
            };
            for number in 0..if self.split.has_validation() { 1 } else { parts } {
                let validates = |part| self.split.has_validation() && part == 1;
                folds.push(Fold {
                    repeat,
                    number,
                    train: cases_where(&|part| part != number && !validates(part)),
                    validation: cases_where(&validates),
                    test: cases_where(&|part| part == number),
                });
            }
        }
        Ok(folds)
    }
}

fn require_enough(design: &Design, units: &[Vec<usize>], needed: usize) -> Result<(), SplitError> {
    let (class, available) = match design.labels() {
        Target::Numbers(_) => (None, units.len()),
        Target::Classes { labels, count } => {
            let having =
                |class| units.iter().filter(|u| u.iter().any(|&c| labels[c] == class)).count();
            let counts = (0..*count).map(|class| (Some(class), having(class)));
            counts.min_by_key(|&(_, units)| units).unwrap_or((None, 0))
        }
    };
    if available < needed { Err(SplitError { class, needed, available }) } else { Ok(()) }
}

/// Gives every case a part. Units are lined up so that alike ones are neighbours, and dealt
/// round like cards, which spreads classes, or the range of a number, evenly.
fn stratified_parts(
    design: &Design,
    units: &[Vec<usize>],
    parts: usize,
    rng: &mut Rng,
) -> Vec<usize> {
    let mut line: Vec<&Vec<usize>> = units.iter().collect();
    line.shuffle(rng);
    match design.labels() {
        Target::Classes { .. } => {
            line.sort_by_cached_key(|cases| (design.stratum(cases), design.group(cases[0])))
        }
        Target::Numbers(values) => {
            let mean = |cases: &[usize]| {
                cases.iter().map(|&c| values[c]).sum::<f64>() / cases.len() as f64
            };
            line.sort_by(|a, b| mean(a).total_cmp(&mean(b)));
            line.chunks_mut(parts).for_each(|alike| alike.shuffle(rng));
        }
    }
    let mut part_of = vec![0; design.subjects().len()];
    for (place, cases) in line.into_iter().enumerate() {
        cases.iter().for_each(|&case| part_of[case] = place % parts);
    }
    part_of
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use rand::RngExt;

    use super::*;
    use crate::SubjectId;

    fn random_design(seed: usize) -> Design {
        let mut rng = stream(1, 0, seed);
        let mut ids: Vec<usize> = (0..rng.random_range(18..60))
            .flat_map(|id| std::iter::repeat_n(id, rng.random_range(1..5)))
            .collect();
        ids.shuffle(&mut rng);
        let labels = match seed % 3 {
            0 => Target::Classes { labels: ids.iter().map(|id| id % 3).collect(), count: 3 },
            1 => {
                Target::Classes { labels: (0..ids.len()).map(|case| case % 2).collect(), count: 2 }
            }
            _ => Target::Numbers(ids.iter().map(|_| rng.random()).collect()),
        };
        Design::new(ids.into_iter().map(SubjectId).collect(), labels)
    }

    #[test]
    fn no_subject_is_on_two_sides_and_every_case_is_on_one() {
        for (seed, split) in
            (0..90).zip([Split::Cv, Split::Loso, Split::Holdout, Split::Cv].iter().cycle())
        {
            let design = random_design(seed);
            let plan = Plan { split: *split, folds: 2 + seed % 4, repeats: 2, seed: seed as u64 };
            let folds = plan.folds(&design).unwrap();
            for fold in &folds {
                let sides = [&fold.train, &fold.validation, &fold.test];
                let people = |cases: &Vec<usize>| {
                    cases.iter().map(|&c| design.subjects()[c]).collect::<BTreeSet<_>>().len()
                };
                assert_eq!(
                    sides.map(people).iter().sum::<usize>(),
                    design.cases_by_subject().len()
                );
                assert_eq!(sides.map(Vec::len).iter().sum::<usize>(), design.subjects().len());
            }
            if !split.has_validation() {
                let mut tested: Vec<usize> =
                    folds.iter().filter(|f| f.repeat == 0).flat_map(|f| f.test.clone()).collect();
                tested.sort_unstable();
                assert!(tested.into_iter().eq(0..design.subjects().len()));
            }
        }
    }

    #[test]
    fn classes_are_spread_evenly_and_repeats_differ() {
        let design = random_design(0);
        let folds =
            Plan { split: Split::Cv, folds: 5, repeats: 2, seed: 0 }.folds(&design).unwrap();
        for class in 0..3 {
            let counts =
                || folds.iter().map(|fold| design.take(&fold.test).subjects_per_class()[class]);
            assert!(counts().max().unwrap() - counts().min().unwrap() <= 1);
        }
        assert_ne!(folds[0].test, folds[5].test);
    }

    #[test]
    fn a_class_with_fewer_subjects_than_folds_is_named() {
        let labels = Target::Classes { labels: vec![0, 0, 0, 1, 1, 1], count: 2 };
        let design = Design::new([0, 1, 2, 3, 3, 4].map(SubjectId).to_vec(), labels);
        let error = Plan { split: Split::Cv, folds: 3, repeats: 1, seed: 0 }.folds(&design);
        assert_eq!(error, Err(SplitError { class: Some(1), needed: 3, available: 2 }));
    }
}
