//! How much of each case there is: its takes, its tasks and its values.

use indexmap::{IndexMap, IndexSet};
use phonara_learn::Matrix;

use super::{Access, CaseGroups, Condition, Values, varies};
use crate::features::{Feature, names_of, running_mean};
use crate::input::Covariate;

/// Of the ways in which values are missing, those of the most inputs are audited, up to this many.
const MOST_PATTERNS: usize = 10;

pub(super) fn conditions(
    gather: &CaseGroups,
    features: &[Feature],
    measures: &Matrix,
) -> impl Iterator<Item = Condition> + use<> {
    let recordings = |case: usize| gather.cases[case].iter().map(|&at| &gather.recordings[at]);
    let (cases, mut takes, mut given) = (0..gather.cases.len(), Vec::new(), Vec::new());
    for task in IndexSet::<_>::from_iter(gather.recordings.iter().map(|take| &take.task)) {
        let count = |case| recordings(case).filter(|take| take.task == *task).count() as f64;
        let (name, counts) = (task.as_deref().unwrap_or("takes"), cases.clone().map(count));
        let known = counts.clone().map(|count| if count > 0.0 { count } else { f64::NAN });
        takes.push((name.to_owned(), known.collect()));
        given.push((format!("has {name}"), counts.map(|count| count.min(1.0)).collect()));
    }

    // A value of a task that was not given is counted with the tasks.
    let gaps = |(feature, column): (&Feature, &[f64])| {
        let is_expected = |case| recordings(case).any(|recording| feature.is_from(recording));
        Vec::from_iter(cases.clone().map(|case| is_expected(case).then(|| column[case].is_nan())))
    };
    let mut patterns: IndexMap<Vec<Option<bool>>, (String, usize)> = IndexMap::new();
    for (gaps, name) in features.iter().zip(measures.columns()).map(gaps).zip(names_of(features)) {
        patterns.entry(gaps).or_insert((name, 0)).1 += 1;
    }
    let number = |gap: &Option<bool>| gap.map_or(f64::NAN, f64::from);
    let share = |case: usize| running_mean(patterns.keys().map(|gaps| number(&gaps[case])));
    let mut missing = vec![("share missing".to_owned(), cases.clone().map(share).collect())];
    let count = |gaps: &[Option<bool>], gap| gaps.iter().filter(|&&cell| cell == Some(gap)).count();
    patterns.sort_by_cached_key(|gaps, (_, inputs)| {
        std::cmp::Reverse(*inputs * count(gaps, true).min(count(gaps, false)))
    });
    let columns = patterns.iter().map(|(gaps, (name, _))| {
        (format!("lacks {name}"), Vec::from_iter(gaps.iter().map(number)))
    });
    missing.extend(columns.filter(|column| varies(&column.1)).take(MOST_PATTERNS));

    // Takes and tasks are levelled too, but groups that differ in them followed different protocols.
    [
        ("number of takes", Access::Exact, takes),
        ("tasks given", Access::Exact, given),
        ("missing values", Access::Levelled, missing),
    ]
    .into_iter()
    .map(|(name, access, parts)| Condition {
        name: name.into(),
        kind: Covariate::Setting,
        access,
        values: Values::Profile(parts),
    })
}
