//! The figures, put into plain words: how good the model is, and whether to believe it.

use phonara_dataset::{figure, listed, with_interval};
use phonara_evaluate::{Estimate, Metric, Performance};
use phonara_model::{Finding, FindingCode};

use super::audit::External;
use super::baselines::Baseline;
use super::evaluation::Evaluation;

pub(crate) const SIGNIFICANT: f64 = 0.05;
/// Real patients and controls overlap more than this AUC, or this share of variance, allows.
const NEARLY_PERFECT_AUC: f64 = 0.95;
const NEARLY_PERFECT_R2: f64 = 0.9;

const LEAK: &str = "This split puts the same people in training and test, so these figures overstate how the model does on anyone new.";

/// Gives a message for each thing that it finds.
type Check = fn(&Evaluation) -> Vec<String>;

/// The audit's checks of the figures, in the order of their findings.
const CHECKS: &[(FindingCode, Check)] = &[
    (FindingCode::LeakingSplit, |results| {
        Vec::from_iter(results.design.leaking.then(|| LEAK.into()))
    }),
    (FindingCode::AtChance, at_chance),
    (FindingCode::FailsOnTest, fails_on_test),
    (FindingCode::Confounded, confounded),
];

pub(super) fn findings(results: &Evaluation) -> impl Iterator<Item = Finding> {
    CHECKS.iter().flat_map(|&(code, check)| {
        check(results).into_iter().map(move |message| Finding { code, message })
    })
}

fn at_chance(results: &Evaluation) -> Vec<String> {
    let (beats_chance, text) = against_chance(results);
    Vec::from_iter((!beats_chance).then_some(text))
}

fn fails_on_test(results: &Evaluation) -> Vec<String> {
    let outcome = results.external.as_ref().map(|external| on_another_cohort(results, external));
    let Some((false, text)) = outcome else { return Vec::new() };
    vec![format!("The model is not shown to hold elsewhere: {text}.")]
}

fn confounded(results: &Evaluation) -> Vec<String> {
    let of_test = results.external.iter().flat_map(|external| external.baselines.values());
    let of_study = results.audit.baselines.values().map(|baseline| (baseline, ""));
    let all = of_study.chain(of_test.map(|baseline| (baseline, " on the test cohort")));
    all.filter(|(baseline, _)| baseline.could_explain)
        .map(|(baseline, whom)| confounding(results, baseline, whom))
        .collect()
}

pub(super) fn sentences(results: &Evaluation) -> Vec<String> {
    let belief = if results.design.leaking { LEAK.into() } else { belief(results) };
    let mut how_good = how_good(results);
    if let Some(external) = &results.external {
        let (_, text) = on_another_cohort(results, external);
        how_good = format!("{}; {text}.", how_good.trim_end_matches('.'));
    }
    let mut verdict = vec![how_good, against_chance(results).1, belief];
    let of_test = results.external.iter().flat_map(|test| test.baselines.values());
    let rivals = Vec::from_iter(of_test.filter(|rival| rival.could_explain));
    if !rivals.is_empty() {
        verdict.push(format!(
            "The test cohort does not settle it: {} could explain the result there.",
            suspects(&rivals)
        ));
    }
    let is_suspicious = is_nearly_perfect(&results.held_out.performance)
        || results.external.as_ref().is_some_and(|test| is_nearly_perfect(&test.performance));
    if is_suspicious && !results.design.leaking {
        verdict.push("A result this close to perfect is rare in real patients: rule out that the groups were recorded in other rooms, on other days, with other devices or instructions, or transcribed by other people, and that an input was made from the label.".into());
    }
    if !results.audit.unchecked.is_empty() {
        verdict.push(format!("Not checked: {}.", results.audit.unchecked.join("; ")));
    }
    verdict
}

fn is_nearly_perfect(performance: &Performance) -> bool {
    let reaches =
        |metric, least| performance.get(&metric).is_some_and(|score| score.value >= least);
    reaches(Metric::Auc, NEARLY_PERFECT_AUC) || reaches(Metric::R2, NEARLY_PERFECT_R2)
}

fn suspects(baselines: &[&Baseline]) -> String {
    listed(baselines.iter().flat_map(|rival| rival.suspects()).map(|suspect| &suspect.name), 6)
}

fn confounding(results: &Evaluation, baseline: &Baseline, whom: &str) -> String {
    let doubt = match baseline.tests {
        Some(tests) if tests.beyond_p > SIGNIFICANT => {
            "the voice is not shown to predict beyond that"
        }
        _ => "the model is not far enough ahead to rule that out",
    };
    format!(
        "The result{whom} could come from {}, and not from the voice: {} (p = {}), and {doubt}.",
        suspects(&[baseline]),
        alone(results, baseline),
        figure(baseline.permutation_p.unwrap_or(1.0))
    )
}

/// What the conditions say of the result.
fn belief(results: &Evaluation) -> String {
    let those =
        |are: fn(&&Baseline) -> bool| Vec::from_iter(results.audit.baselines.values().filter(are));
    let figures = |all: &[&Baseline]| listed(all.iter().map(|rival| alone(results, rival)), 2);
    let rivals = those(|rival| rival.could_explain);
    let passed = those(|rival| rival.is_associated);
    let idle = those(|rival| !rival.conditions.is_empty());
    if !rivals.is_empty() && !results.design.adjusted.is_empty() {
        format!(
            "Take care: {} could explain the result, since {}, and adjusting for {} removes only linear effects.",
            suspects(&rivals),
            figures(&rivals),
            listed(&results.design.adjusted, 4)
        )
    } else if !rivals.is_empty() {
        format!(
            "Do not take this as a sign of disease in the voice: {} could explain it, since {}.",
            suspects(&rivals),
            figures(&rivals)
        )
    } else if !passed.is_empty() {
        format!(
            "The label goes with {}, but the voice clearly predicts beyond that: {}.",
            suspects(&passed),
            figures(&passed)
        )
    } else if !idle.is_empty() {
        format!("No condition that was checked is shown to go with the label: {}.", figures(&idle))
    } else {
        "No known condition varies here, so nothing is known of whether one explains the result."
            .into()
    }
}

/// Whether the model holds on the test cohort, and its figure there.
fn on_another_cohort(results: &Evaluation, external: &External) -> (bool, String) {
    let metric = results.headline_metric();
    let whom = format!("on {} people of another cohort", external.subjects);
    let Some(estimate) = external.performance.get(&metric) else {
        return (false, format!("{whom} it could not be scored"));
    };
    let text = format!("{whom} its {} is {}", metric.title(), with_interval(estimate));
    let Some(mean) = external.mae_of_mean else { return (estimate.low > 0.5, text) };
    (estimate.high < mean.value, format!("{text}, against {} for the mean", figure(mean.value)))
}

fn headline(results: &Evaluation) -> Option<Estimate> {
    results.held_out.performance.get(&results.headline_metric()).copied()
}

fn headline_figure(results: &Evaluation, baseline: &Baseline) -> String {
    let estimate = baseline.performance.get(&results.headline_metric());
    estimate.map_or("unknown".into(), |estimate| figure(estimate.value))
}

fn alone(results: &Evaluation, baseline: &Baseline) -> String {
    let (metric, value) = (results.headline_metric().title(), headline_figure(results, baseline));
    format!("a model of {} alone has {metric} {value}", baseline.knows)
}

fn how_good(results: &Evaluation) -> String {
    let Some(Estimate { value, low, high }) = headline(results) else {
        return "The model could not be scored.".into();
    };
    let whom = match (results.design.leaking, results.cohort.simulated) {
        (true, true) => "On other recordings of the simulated people it was trained on",
        (true, false) => "On other recordings of the people it was trained on",
        (false, true) => "On simulated people it was not trained on",
        (false, false) => "On people it was not trained on",
    };
    let (label, value) = (&results.cohort.label, figure(value));
    let interval = format!("95% confidence interval {} to {}", figure(low), figure(high));
    let classes: Vec<String> = label.classes.iter().map(|class| label.describe(class)).collect();
    let task = match &classes[..] {
        [] => {
            let column = &label.column;
            return format!(
                "{whom}, the model misses {column} by {value} on average ({interval})."
            );
        }
        [control, patient] => format!("tells {patient} from {control}"),
        all => format!("tells {} apart", listed(all, 5)),
    };
    format!(
        "{whom}, the model {task} with an AUC of {value} ({interval}), where 0.5 is chance and 1 is perfect."
    )
}

/// The permutation test decides where there is one, since it also allows for the luck of training.
pub(crate) fn is_above_chance(performance: &Performance, permutation_p: Option<f64>) -> bool {
    let of_classes = performance.get(&Metric::Auc).map(|auc| (auc, 0.5));
    let of_number = performance.get(&Metric::R2).map(|r2| (r2, 0.0));
    of_classes.or(of_number).is_some_and(|(estimate, chance)| match permutation_p {
        Some(p) => p <= SIGNIFICANT && estimate.value > chance,
        None => estimate.low > chance,
    })
}

fn against_chance(results: &Evaluation) -> (bool, String) {
    let better = |beats| if beats { "better" } else { "no better" };
    if let Some(mean) = results.audit.baselines.get("mean") {
        let beats = mean.difference.is_some_and(|d| d.high < 0.0)
            && results.held_out.permutation_p.is_none_or(|p| p <= SIGNIFICANT);
        let (better, miss) = (better(beats), headline_figure(results, mean));
        let text = format!(
            "The model is {better} than the mean: always answering the training mean misses by {miss}."
        );
        return (beats, text);
    }
    let beats = is_above_chance(&results.held_out.performance, results.held_out.permutation_p);
    let evidence = match results.held_out.permutation_p {
        Some(p) => format!("permutation p = {}", figure(p)),
        None if beats => "the confidence interval lies above 0.5".into(),
        None => "the confidence interval reaches 0.5 or below".into(),
    };
    (beats, format!("The model is {} than chance ({evidence}).", better(beats)))
}
