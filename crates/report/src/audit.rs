//! The tables that say who was studied, and that test the headline.

use phonara_dataset::{Exclusion, figure, listed, with_interval};
use phonara_evaluate::{Metric, Performance};
use phonara_study::{Baseline, Characteristic, External, Results, Shift, Subgroup, Summary};

use crate::conditions;
use crate::tables::{Cell, Table};

fn headings<'a>(all: impl IntoIterator<Item = &'a str>) -> Vec<String> {
    all.into_iter().map(String::from).collect()
}

fn main_metrics(results: &Results) -> &'static [Metric] {
    if results.cohort.label.is_numeric() {
        &[Metric::Mae]
    } else {
        &[Metric::Auc, Metric::Sensitivity, Metric::Specificity]
    }
}

fn figures<'a>(performance: &'a Performance, metrics: &'a [Metric]) -> impl Iterator<Item = Cell> {
    metrics.iter().map(|metric| Cell::estimate(performance.get(metric)))
}

pub(crate) fn cohort(results: &Results) -> Table {
    let (mut groups, mut sizes) = (
        Vec::from_iter(
            results.cohort.label.classes.iter().map(|class| results.cohort.label.describe(class)),
        ),
        results.cohort.subjects_per_class.clone(),
    );
    if groups.is_empty() {
        (groups, sizes) = (vec!["Everyone".into()], vec![results.cohort.subjects]);
    }
    let row = |Characteristic { name, level, groups }: &Characteristic| {
        let cell = |&Summary { known, missing, mean, sd }: &Summary| {
            let text = match level {
                _ if known == 0 => "–".into(),
                Some(_) => format!("{:.0} ({:.0}%)", mean * known as f64, 100.0 * mean),
                None if sd.is_nan() => figure(mean),
                None => format!("{} ({})", figure(mean), figure(sd)),
            };
            Cell {
                aside: if missing > 0 { format!("{missing} unknown") } else { String::new() },
                ..Cell::text(text)
            }
        };
        let title = level.as_ref().map_or(name.clone(), |level| format!("{name}: {level}"));
        [Cell::text(title)].into_iter().chain(groups.iter().map(cell)).collect()
    };
    let sizes =
        [Cell::text("Subjects")].into_iter().chain(sizes.into_iter().map(Cell::text)).collect();
    Table {
        caption: "The cohort: mean (standard deviation), or number (share), over subjects.".into(),
        headings: headings([""].into_iter().chain(groups.iter().map(String::as_str))),
        rows: [sizes].into_iter().chain(results.cohort.characteristics.iter().map(row)).collect(),
    }
}

/// One cohort's baselines against the model's `performance` there, and then each of their conditions.
pub(crate) fn confounding<'a>(
    results: &Results,
    baselines: impl Iterator<Item = &'a Baseline> + Clone,
    performance: &Performance,
) -> Vec<Table> {
    let (metric, rivals) = (results.headline_metric(), || baselines.clone());
    let row = |title: &str, cell: &dyn Fn(&Baseline) -> Cell| {
        [Cell::text(title)].into_iter().chain(rivals().map(cell)).collect()
    };
    let p = |value: Option<f64>| {
        Cell::text(
            value.map_or("–".into(), |p| if p < 0.001 { "< 0.001".into() } else { figure(p) }),
        )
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
    for (whose, unchecked) in [("", &results.audit.unchecked)]
        .into_iter()
        .chain(of_test)
        .filter(|pair| !pair.1.is_empty())
    {
        checks.push(format!("Not checked{whose}: {}.", unchecked.join("; ")));
    }
    checks.extend(results.audit.matched.as_ref().map(|matched| {
        let ages = (!matched.ages.is_empty()).then(|| {
            format!(
                " (mean ages {})",
                listed(matched.ages.iter().map(|age| format!("{age:.1}")), 6)
            )
        });
        let who = format!(
            "Matched on {}, each class has {} subjects{}",
            matched.on,
            matched.subjects_per_class,
            ages.unwrap_or_default()
        );
        match (headline(&matched.performance), matched.demographics) {
            (Some(model), Some(rival)) => format!(
                "{who}. On them the model's AUC is {model}, and that of the demographics alone {}.",
                with_interval(&rival)
            ),
            _ => format!("{who}, which is too few to compare."),
        }
    }));
    checks.extend((!results.design.adjusted.is_empty()).then(|| {
        format!(
            "The linear effect of {} was taken out of every measure, inside each fold.",
            listed(&results.design.adjusted, 9)
        )
    }));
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
    let (metrics, mean) =
        (main_metrics(results), results.cohort.label.is_numeric().then_some("MAE of the mean"));
    let row = |subgroup: &Subgroup| {
        let name = [
            Cell::text(format!("{}: {}", subgroup.by, subgroup.group)),
            Cell::text(subgroup.subjects),
        ];
        name.into_iter()
            .chain(figures(&subgroup.performance, metrics))
            .chain(mean.map(|_| Cell::estimate(subgroup.mae_of_mean.as_ref())))
            .collect()
    };
    (!results.audit.subgroups.is_empty()).then(|| Table {
        caption: "Held-out figures for parts of the cohort, with 95% confidence intervals. Small parts differ by chance alone.".into(),
        headings: headings(["Part", "Subjects"].into_iter().chain(metrics.iter().map(|metric| metric.title())).chain(mean)),
        rows: results.audit.subgroups.iter().map(row).collect(),
    })
}

/// The saved model's figures on the test cohort, and how that cohort differs.
pub(crate) fn external(results: &Results, external: &External) -> [Table; 2] {
    let mut rows: Vec<Vec<Cell>> = (results.held_out.performance.iter())
        .map(|(metric, estimate)| {
            vec![
                Cell::text(metric.title()),
                Cell::estimate(Some(estimate)),
                Cell::estimate(external.performance.get(metric)),
            ]
        })
        .collect();
    rows.extend(results.audit.baselines.get("mean").map(|mean| {
        vec![
            Cell::text("MAE of the mean"),
            Cell::estimate(mean.performance.get(&Metric::Mae)),
            Cell::estimate(external.mae_of_mean.as_ref()),
        ]
    }));
    let shift = |shift: &Shift| {
        let size = shift.standardised.map_or(1.0, f64::abs).min(1.0);
        let difference = Cell {
            shade: (100.0 * size) as u8,
            ..Cell::text(shift.standardised.map_or("complete".into(), |d| format!("{d:+.2}")))
        };
        vec![
            Cell::text(&shift.name),
            Cell::text(figure(shift.study)),
            Cell::text(figure(shift.test)),
            difference,
        ]
    };
    [
        Table {
            caption: format!(
                "The saved model, frozen, on {} subjects of the test cohort, with 95% confidence intervals.",
                external.subjects
            ),
            headings: headings(["", "Study", "Test cohort"]),
            rows,
        },
        Table {
            caption: format!(
                "How the test cohort differs, ending with the inputs that differ most. Of all inputs, {:.0}% are over half a standard deviation off.",
                100.0 * external.shifted_inputs
            ),
            headings: headings([
                "Mean or share",
                "Study",
                "Test cohort",
                "Standardised difference",
            ]),
            rows: external.differences.iter().map(shift).collect(),
        },
    ]
}
