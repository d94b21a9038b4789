//! The held-out results by sex, age band, site and task.

use std::collections::BTreeSet;

use phonara_dataset::{CaseUnit, Condition, Covariate, Values};
use phonara_evaluate::{HeldOut, Plan, Scorer};

use crate::cohort::Cohort;
use crate::results::Subgroup;

const MOST_GROUPS: usize = 12;

/// Thirds of the cohort, cut at whole years, with a key that puts them in order.
fn age_bands(ages: &[f64]) -> Vec<Option<(usize, String)>> {
    let mut known: Vec<f64> = ages.iter().copied().filter(|age| !age.is_nan()).collect();
    known.sort_by(f64::total_cmp);
    let [middle, old] = [1, 2].map(|thirds| known[thirds * known.len() / 3].round());
    let band = |&age: &f64| match age {
        _ if age < middle => Some((0, format!("under {middle}"))),
        _ if age < old => Some((1, format!("{middle} to {}", old - 1.0))),
        _ => (age >= old).then(|| (2, format!("{old} and over"))),
    };
    ages.iter().map(band).collect()
}

/// `means` are the scores of answering the training mean, for a number.
pub(super) fn subgroups(
    cohort: &Cohort,
    plan: Plan,
    model: &[HeldOut],
    means: Option<&[HeldOut]>,
) -> Vec<Subgroup> {
    let plain =
        |all: &[Option<String>]| Vec::from_iter(all.iter().map(|level| Some((0, level.clone()?))));
    let mut divisions = Vec::new();
    for Condition { name, kind, values, .. } in &cohort.conditions {
        let groups = match (kind, values) {
            _ if !values.varies() || !values.can_be_listed(&cohort.design) => continue,
            (Covariate::Age, Values::Numbers(ages)) => age_bands(ages),
            (Covariate::Sex | Covariate::Setting, Values::Levels(all)) => plain(all),
            _ => continue,
        };
        divisions.push((name.as_str(), groups));
    }
    if cohort.unit == CaseUnit::Recording {
        let tasks =
            cohort.cases.iter().map(|case| cohort.manifest.recordings[case[0]].task.clone());
        divisions.push(("task", plain(&Vec::from_iter(tasks))));
    }
    let mut subgroups = Vec::new();
    for (by, groups) in &divisions {
        let distinct: BTreeSet<_> = groups.iter().flatten().collect();
        for &group in distinct.iter().filter(|_| (2..=MOST_GROUPS).contains(&distinct.len())) {
            let is_member = |case: usize| groups[case].as_ref() == Some(group);
            let among =
                |all: &[HeldOut]| Vec::from_iter(all.iter().map(|part| part.among(is_member)));
            let (scores, design) = (among(model), &cohort.design);
            let cases = scores.iter().flat_map(|part| &part.cases);
            let subjects = BTreeSet::from_iter(cases.map(|&case| design.subjects()[case]));
            subgroups.push(Subgroup {
                by: by.to_string(),
                group: group.1.clone(),
                subjects: subjects.len(),
                performance: Scorer::new(design, &scores, plan.split).performance(plan.seed),
                mae_of_mean: means.and_then(|all| {
                    Scorer::new(design, &among(all), plan.split).headline(plan.seed)
                }),
            });
        }
    }
    subgroups
}
