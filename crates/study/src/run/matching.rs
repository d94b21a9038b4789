//! The result on subjects who match in age and sex.

use phonara_dataset::{Covariate, Values, first_of, running_mean};
use phonara_evaluate::{HeldOut, Plan, Scorer};
use phonara_learn::Target;

use crate::cohort::Cohort;
use crate::results::Matched;

/// Matched subjects are at most this many years apart.
const CALIPER: f64 = 3.0;
/// With fewer in each class, the figures would mean nothing.
const FEWEST: usize = 5;

struct Person<'a> {
    cases: Vec<usize>,
    age: f64,
    sex: Option<&'a String>,
}

/// `None` for a number, for labels that vary within subjects, and where neither age nor sex is given.
pub(super) fn matched(
    cohort: &Cohort,
    plan: Plan,
    model: &[HeldOut],
    demographics: &[HeldOut],
) -> Option<Matched> {
    let Target::Classes { labels, count } = cohort.design.labels() else { return None };
    let values = |kind| {
        let values = &first_of(&cohort.conditions, kind)?.values;
        values.varies().then_some(values)
    };
    let years = values(Covariate::Age).or(values(Covariate::Birth));
    let ages = if let Some(Values::Numbers(all)) = years { Some(all) } else { None };
    let sexes =
        if let Some(Values::Levels(all)) = values(Covariate::Sex) { Some(all) } else { None };
    let on = match (ages, sexes) {
        (Some(_), Some(_)) => format!("sex, and age within {CALIPER} years"),
        (Some(_), None) => format!("age within {CALIPER} years"),
        (None, sexes) => sexes.map(|_| "sex".into())?,
    };
    let mut classes: Vec<Vec<Person>> = (0..*count).map(|_| Vec::new()).collect();
    let scored: std::collections::HashSet<&usize> =
        model.iter().flat_map(|part| &part.cases).collect();
    for cases in cohort.design.cases_by_subject() {
        let class = Some(labels[cases[0]])
            .filter(|&class| cases.iter().all(|&case| labels[case] == class))?;
        let age = ages.map_or(0.0, |all| running_mean(cases.iter().map(|&case| all[case])));
        let sex = sexes.and_then(|all| all[cases[0]].as_ref());
        let is_known = !age.is_nan() && sex.is_some() == sexes.is_some();
        if is_known && cases.iter().any(|case| scored.contains(case)) {
            classes[class].push(Person { cases, age, sex });
        }
    }
    let sets = sets_of(&classes);
    let mut is_matched = vec![false; labels.len()];
    for &case in sets.iter().flatten().flat_map(|person| &person.cases) {
        is_matched[case] = true;
    }
    let performance = |all: &[HeldOut]| {
        let among: Vec<HeldOut> =
            all.iter().map(|part| part.among(|case| is_matched[case])).collect();
        (sets.len() >= FEWEST)
            .then(|| Scorer::new(&cohort.design, &among, plan.split).performance(plan.seed))
    };
    let mean_age = |class: usize| running_mean(sets.iter().map(|set| set[class].age));
    let has_ages = ages.and(values(Covariate::Age)).is_some() && !sets.is_empty();
    Some(Matched {
        on,
        subjects_per_class: sets.len(),
        ages: if has_ages { (0..*count).map(mean_age).collect() } else { Vec::new() },
        performance: performance(model).unwrap_or_default(),
        demographics: performance(demographics)
            .and_then(|metrics| metrics.get(&phonara_evaluate::Metric::Auc).copied()),
    })
}

/// Sets of one person from each class. The closest pairs with the smallest class are made first.
fn sets_of<'a, 'b>(classes: &'a [Vec<Person<'b>>]) -> Vec<Vec<&'a Person<'b>>> {
    let anchors = classes.iter().min_by_key(|class| class.len()).map_or(&[][..], Vec::as_slice);
    let mut sets: Vec<Vec<&Person>> = vec![Vec::new(); anchors.len()];
    for (done, class) in classes.iter().enumerate() {
        let all = (0..anchors.len())
            .flat_map(|anchor| (0..class.len()).map(move |other| (anchor, other)));
        let gap =
            |&(anchor, other): &(usize, usize)| (anchors[anchor].age - class[other].age).abs();
        let is_anchor = std::ptr::eq(anchors, class.as_slice());
        let fits = |pair: &(usize, usize)| match is_anchor {
            true => pair.0 == pair.1,
            false => gap(pair) <= CALIPER && anchors[pair.0].sex == class[pair.1].sex,
        };
        let mut pairs = Vec::from_iter(all.filter(fits));
        let mut is_taken = vec![false; class.len()];
        pairs.sort_by(|a, b| gap(a).total_cmp(&gap(b)));
        for (anchor, other) in pairs {
            if sets[anchor].len() == done && !std::mem::replace(&mut is_taken[other], true) {
                sets[anchor].push(&class[other]);
            }
        }
    }
    sets.retain(|set| set.len() == classes.len());
    sets
}
