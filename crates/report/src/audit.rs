//! The tables that say who was studied, and that test the headline.

use phonara_dataset::{Exclusion, figure, listed, with_interval};
use phonara_evaluate::{Metric, Performance};
use phonara_study::{Baseline, Characteristic, External, Results, Shift, Subgroup, Summary};

use crate::conditions;
use crate::tables::{Cell, Table, class_names, named_row};

fn main_metrics(results: &Results) -> &'static [Metric] {
    if results.cohort.label.is_numeric() {
        &[Metric::Mae]
    } else {
        &[Metric::Auc, Metric::Sensitivity, Metric::Specificity]
    }
}

pub(crate) fn cohort(results: &Results) -> Table {
    let cohort = &results.cohort;
    let (groups, sizes) = match cohort.label.is_numeric() {
        true => (vec!["Everyone".into()], vec![cohort.subjects]),
        false => (class_names(&cohort.label), cohort.subjects_per_class.clone()),
    };
    let row = |Characteristic { name, level, groups }: &Characteristic| {
        let cell = |&Summary { known, missing, mean, sd }: &Summary| {
            let text = match level {
                _ if known == 0 => "–".into(),
                Some(_) => format!("{:.0} ({:.0}%)", mean * known as f64, 100.0 * mean),
                None if sd.is_nan() => figure(mean),
                None => format!("{} ({})", figure(mean), figure(sd)),
            };
            let aside = if missing > 0 { format!("{missing} unknown") } else { String::new() };
            Cell { aside, ..Cell::text(text) }
        };
        let title = level.as_ref().map_or(name.clone(), |level| format!("{name}: {level}"));
        named_row(title, groups.iter().map(cell))
    };
    let sizes = named_row("Subjects", sizes.into_iter().map(Cell::text));
    Table::new(
        "The cohort: mean (standard deviation), or number (share), over subjects.",
        [String::new()].into_iter().chain(groups),
        [sizes].into_iter().chain(cohort.characteristics.iter().map(row)),
    )
}

/// One cohort's baselines against the model's `performance` there, and then each of their conditions.
pub(crate) fn confounding<'a>(
    results: &Results,
    baselines: impl Iterator<Item = &'a Baseline> + Clone,
    performance: &Performance,
) -> Vec<Table> {
    let (metric, rivals) = (results.headline_metric(), || baselines.clone());
    let row = |title: &str, cell: &dyn Fn(&Baseline) -> Cell| named_row(title, rivals().map(cell));
    let p = |value: Option<f64>| match value {
        None => Cell::text("–"),
        Some(p) if p < 0.001 => Cell::text("< 0.001"),
        Some(p) => Cell::text(figure(p)),
    };
    let name = metric.title();
    let table = rivals().next().map(|_| Table {
        caption: format!("Models that hear no voice, on the same folds, with 95% confidence intervals. The model's own {name} is {}.", performance.get(&metric).map_or("unknown".into(), with_interval)),
        headings: [String::new()].into_iter().chain(rivals().map(|rival| format!("Only {}", rival.knows))).collect(),
        rows: vec![
            row(&format!("Its {name}"), &|rival| Cell::estimate(rival.performance.get(&metric))),
            row("Its conditions go with the label: p", &|rival| p(rival.permutation_p)),
            row(&format!("The model's {name} less this"), &|rival| Cell::estimate(rival.difference.as_ref())),
            row(&format!("Its {name} with the voice added"), &|rival| Cell::estimate(rival.with_voice.map(|both| both.together).as_ref())),
            row(&format!("Change in its {name} from the voice"), &|rival| Cell::estimate(rival.with_voice.map(|both| both.gain).as_ref())),
            row("The voice predicts beyond it: p", &|rival| p(rival.tests.map(|tests| tests.beyond_p))),
            row("The scores follow it, given the label: p", &|rival| p(rival.tests.map(|tests| tests.dependence_p))),
        ],
    });
    table.into_iter().chain(conditions::table(results, rivals())).collect()
}

/// How many recordings were left out for each cause.
pub(crate) fn exclusions(excluded: &[Exclusion]) -> Option<String> {
    let mut causes = Vec::from_iter(excluded.iter().map(|entry| entry.cause.description()));
    causes.sort_unstable();
    let counts =
        causes.chunk_by(|a, b| a == b).map(|alike| format!("{} ({})", alike.len(), alike[0]));
    (!excluded.is_empty()).then(|| listed(counts, 9))
}

/// Matching, adjustment and the checks for leaks, a paragraph each.
pub(crate) fn checks(results: &Results) -> Vec<String> {
    let (metric, mut checks) = (results.headline_metric(), Vec::new());
    let headline = |performance: &Performance| performance.get(&metric).map(with_interval);
    let of_test = results.external.iter().map(|test| (" in the test cohort", &test.unchecked));
    for (whose, unchecked) in [("", &results.audit.unchecked)].into_iter().chain(of_test) {
        if !unchecked.is_empty() {
            checks.push(format!("Not checked{whose}: {}.", unchecked.join("; ")));
        }
    }
    checks.extend(results.audit.matched.as_ref().map(|matched| {
        let (on, size) = (&matched.on, matched.subjects_per_class);
        let mut who = format!("Matched on {on}, each class has {size} subjects");
        if !matched.ages.is_empty() {
            let ages = matched.ages.iter().map(|age| format!("{age:.1}"));
            who += &format!(" (mean ages {})", listed(ages, 6));
        }
        match (headline(&matched.performance), matched.demographics) {
            (Some(model), Some(rival)) => format!(
                "{who}. On them the model's AUC is {model}, and that of the demographics alone {}.",
                with_interval(&rival)
            ),
            _ => format!("{who}, which is too few to compare."),
        }
    }));
    if !results.design.adjusted.is_empty() {
        let adjusted = listed(&results.design.adjusted, 9);
        checks.push(format!(
            "The linear effect of {adjusted} was taken out of every measure, inside each fold."
        ));
    }
    checks.extend(results.audit.inflation.as_ref().and_then(|inflation| {
        let [apart, mixed] = [headline(&inflation.over_subjects)?, figure(inflation.over_recordings.get(&metric)?.value)];
        let accuracy = |performance: &Performance| Some(figure(performance.get(&Metric::Accuracy)?.value));
        let accuracy = accuracy(&inflation.over_subjects).zip(accuracy(&inflation.over_recordings));
        Some(format!(
            "People have several recordings here. On single recordings, the recipe {} has {} {apart} in cross-validation over subjects. Folds over recordings, which leak, would have claimed {mixed}{}.",
            inflation.recipe,
            metric.title(),
            accuracy.map_or(String::new(), |(apart, mixed)| format!(", and an accuracy of {mixed} in place of {apart}"))
        ))
    }));
    let shared =
        if results.external.is_some() { ", for subjects shared with the test cohort" } else { "" };
    checks.push(format!("The data were checked for recordings under two subjects{shared}, and for columns that give the label away. Anything found is among the findings."));
    checks
}

pub(crate) fn subgroups(results: &Results) -> Option<Table> {
    let (metrics, subgroups) = (main_metrics(results), &results.audit.subgroups);
    let mean = results.cohort.label.is_numeric().then_some("MAE of the mean");
    let row = |subgroup: &Subgroup| {
        let name = format!("{}: {}", subgroup.by, subgroup.group);
        let mut row = named_row(name, [Cell::text(subgroup.subjects)]);
        row.extend(metrics.iter().map(|metric| Cell::estimate(subgroup.performance.get(metric))));
        row.extend(mean.map(|_| Cell::estimate(subgroup.mae_of_mean.as_ref())));
        row
    };
    let caption = "Held-out figures for parts of the cohort, with 95% confidence intervals. Small parts differ by chance alone.";
    let titles = metrics.iter().map(|metric| metric.title());
    let headings = ["Part", "Subjects"].into_iter().chain(titles).chain(mean);
    (!subgroups.is_empty()).then(|| Table::new(caption, headings, subgroups.iter().map(row)))
}

/// The saved model's figures on the test cohort, and how that cohort differs.
pub(crate) fn external(results: &Results, external: &External) -> [Table; 2] {
    let of_metrics = results.held_out.performance.iter().map(|(metric, estimate)| {
        let both = [Some(estimate), external.performance.get(metric)];
        named_row(metric.title(), both.map(Cell::estimate))
    });
    let of_mean = results.audit.baselines.get("mean").map(|mean| {
        let both = [mean.performance.get(&Metric::Mae), external.mae_of_mean.as_ref()];
        named_row("MAE of the mean", both.map(Cell::estimate))
    });
    let shift = |shift: &Shift| {
        let size = shift.standardised.map_or(1.0, f64::abs).min(1.0);
        let difference = Cell {
            shade: (100.0 * size) as u8,
            ..Cell::text(shift.standardised.map_or("complete".into(), |d| format!("{d:+.2}")))
        };
        let [study, test] = [shift.study, shift.test].map(figure).map(Cell::text);
        named_row(&shift.name, [study, test, difference])
    };
    let caption = format!(
        "The saved model, frozen, on {} subjects of the test cohort, with 95% confidence intervals.",
        external.subjects
    );
    let figures = Table::new(&caption, ["", "Study", "Test cohort"], of_metrics.chain(of_mean));
    let caption = format!(
        "How the test cohort differs, ending with the inputs that differ most. Of all inputs, {:.0}% are over half a standard deviation off.",
        100.0 * external.shifted_inputs
    );
    let headings = ["Mean or share", "Study", "Test cohort", "Standardised difference"];
    [figures, Table::new(&caption, headings, external.differences.iter().map(shift))]
}
