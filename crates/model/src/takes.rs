//! Training cases levelled in their numbers of takes.
//!
//! A mean of many takes varies less than one take does, and a value that was filled in not at all, so trees can
//! read off how much of a case there is. Where that goes with the label, training cases lose their last takes,
//! down to none, until every class has the same spread of counts. Cases that are scored keep all of theirs.

use indexmap::IndexMap;
use phonara_dataset::{Feature, Manifest, Result, Takes, running_mean};
use phonara_evaluate::Design;
use phonara_learn::{Matrix, Target, correlation};
use rand::SeedableRng;
use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::SliceRandom;

/// Counts that follow a class by fewer standard errors than this teach nothing, and are left alone.
const NOTICEABLE: f64 = 1.64;
/// A numeric label is cut into this many classes.
const BANDS: usize = 3;

/// Inputs of which each case has the same count of values.
struct Group {
    /// Where each case's values begin, and then where the last one's end.
    starts: Vec<usize>,
    /// Whether each case should have them.
    is_expected: Vec<bool>,
    /// Each input's place, and its values case by case.
    inputs: Vec<(usize, Vec<f64>)>,
}

/// The takes of every input of which some cases have more than others.
pub struct UnevenTakes(Vec<Group>);

impl UnevenTakes {
    /// Keeps each case's values of the features whose counts differ.
    pub fn of(features: &[Feature], manifest: &Manifest, cases: &[Vec<usize>]) -> Result<Self> {
        let (takes, mut groups) = (Takes::read(features, manifest)?, IndexMap::<_, Vec<_>>::new());
        // Where each case is one recording whose task was told from its sound, no task was skipped.
        let is_heard = manifest.roles.task.is_none() && cases.iter().all(|case| case.len() == 1);
        for (place, feature) in features.iter().enumerate() {
            let (mut starts, mut values) = (vec![0], Vec::new());
            for of_case in takes.of(feature, cases) {
                values.extend(of_case);
                starts.push(values.len());
            }
            if starts.array_windows().any(|[start, end]| end - start != starts[1]) {
                let expects =
                    |case: &Vec<usize>| !is_heard || feature.is_from(&manifest.recordings[case[0]]);
                let is_expected = Vec::from_iter(cases.iter().map(expects));
                groups.entry((starts, is_expected)).or_default().push((place, values));
            }
        }
        let group = |((starts, is_expected), inputs)| Group { starts, is_expected, inputs };
        Ok(Self(groups.into_iter().map(group).collect()))
    }

    /// `x` and `design` are those of the training cases, which are `members`.
    pub fn level(&self, x: Matrix, members: &[usize], design: &Design, seed: u64) -> Matrix {
        if self.0.is_empty() {
            return x;
        }
        // One order for all inputs, so that those of a task go missing together.
        let (mut classes, group_seed) = (classes_of(design), members.iter().sum::<usize>() as u64);
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(seed.rotate_left(32) ^ group_seed);
        classes.iter_mut().for_each(|rows| rows.shuffle(&mut rng));
        let mut columns = Vec::from_iter(x.columns().map(<[f64]>::to_vec));
        for Group { starts, is_expected, inputs } in &self.0 {
            let mut classes = classes.clone();
            classes.iter_mut().for_each(|rows| rows.retain(|&row| is_expected[members[row]]));
            classes.retain(|rows| !rows.is_empty());
            let counts = Vec::from_iter(members.iter().map(|&at| starts[at + 1] - starts[at]));
            if !go_with_classes(&counts, &classes) {
                continue;
            }
            for (row, kept) in levelled(&counts, &classes).filter(|&(row, kept)| kept < counts[row])
            {
                for (place, values) in inputs {
                    columns[*place][row] =
                        running_mean(values[starts[members[row]]..][..kept].iter().copied());
                }
            }
        }
        Matrix::from_columns(x.rows(), columns)
    }
}

/// The rows of each class that has any.
fn classes_of(design: &Design) -> Vec<Vec<usize>> {
    let mut rows = Vec::from_iter(0..design.subjects().len());
    match design.labels() {
        Target::Classes { labels, .. } => {
            rows.sort_by_key(|&row| labels[row]);
            rows.chunk_by(|&a, &b| labels[a] == labels[b]).map(<[usize]>::to_vec).collect()
        }
        Target::Numbers(values) => {
            rows.sort_by(|&a, &b| values[a].total_cmp(&values[b]));
            rows.chunks(rows.len().div_ceil(BANDS).max(1)).map(<[usize]>::to_vec).collect()
        }
    }
}

fn go_with_classes(counts: &[usize], classes: &[Vec<usize>]) -> bool {
    let counts = || classes.iter().flatten().map(|&row| counts[row]);
    let variance = |count: usize| if count > 0 { 1.0 / count as f64 } else { f64::NAN };
    let signs: [Vec<f64>; 2] =
        [counts().map(|count| f64::from(count == 0)).collect(), counts().map(variance).collect()];
    (0..classes.len()).any(|class| {
        let marks =
            |(label, rows): (usize, &Vec<usize>)| vec![f64::from(label == class); rows.len()];
        let is_member = Vec::from_iter(classes.iter().enumerate().flat_map(marks));
        let evidence = |sign| correlation(sign, &is_member).abs() * (is_member.len() as f64).sqrt();
        signs.iter().any(|sign| evidence(sign) > NOTICEABLE)
    })
}

/// Each row, and the least count that any class has at the quantile which the row holds in its own.
fn levelled(counts: &[usize], classes: &[Vec<usize>]) -> impl Iterator<Item = (usize, usize)> {
    let mut classes = classes.to_vec();
    classes.iter_mut().for_each(|rows| rows.sort_by_key(|&row| counts[row]));
    let mut levelled = Vec::with_capacity(counts.len());
    for rows in &classes {
        for (rank, &row) in rows.iter().enumerate() {
            let alike = |other: &Vec<usize>| other[(2 * rank + 1) * other.len() / (2 * rows.len())];
            let kept = classes.iter().map(|other| counts[alike(other)]).min();
            levelled.push((row, kept.unwrap_or(counts[row])));
        }
    }
    levelled.into_iter()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn classes_end_with_the_same_counts_and_nobody_gains() {
        let (counts, classes) = ([3, 3, 3, 1, 0, 2, 2, 3], [vec![0, 1, 2, 3], vec![4, 5, 6, 7]]);
        let mut kept = Vec::from_iter(levelled(&counts, &classes));
        kept.sort_unstable();
        assert_eq!(Vec::from_iter(kept.iter().map(|pair| pair.1)), [2, 2, 3, 0, 0, 2, 2, 3]);
    }
}
