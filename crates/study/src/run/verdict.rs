//! The figures, put into plain words: how good the model is, and whether to believe it.

use phonara_evaluate::Estimate;

use crate::results::{Baseline, External, Finding, FindingCode, Results};
use crate::wording::{figure, listed, with_interval};

const SIGNIFICANT: f64 = 0.05;
const CONFOUNDED: f64 = 0.01;

/// Adds the findings that follow from the figures, and the verdict.
pub(super) fn conclude(results: &mut Results) {
    let (beats_chance, against_chance) = against_chance(results);
    let mut findings = Vec::new();
    let mut find = |code, message: String| findings.push(Finding { code, message });
    let leak = "This split puts the same people in training and test, so these figures overstate how the model does on anyone new.";
    if results.leaking {
        find(FindingCode::LeakingSplit, leak.into());
    }
    if !beats_chance {
        find(FindingCode::AtChance, against_chance.clone());
    }
    let external = results.external.as_ref().map(|own| on_another_cohort(results, own));
    if let Some((false, text)) = &external {
        find(
            FindingCode::FailsOnTest,
            format!("The model is not shown to hold elsewhere: {text}."),
        );
    }
    let is_confounder =
        |baseline: &&Baseline| baseline.permutation_p.is_some_and(|p| p < CONFOUNDED);
    let confounders: Vec<&Baseline> = results.baselines.values().filter(is_confounder).collect();
    for baseline in &confounders {
        let p = figure(baseline.permutation_p.unwrap_or(1.0));
        let message = format!(
            "The label can be predicted without the voice: {} (p = {p}), so the model may be hearing that.",
            alone(results, baseline)
        );
        find(FindingCode::Confounded, message);
    }

    let advantage = |baseline: &Baseline| {
        baseline
            .difference
            .map_or(0.0, |d| if results.label.is_numeric() { -d.high } else { d.low })
    };
    let belief = match confounders.into_iter().min_by(|a, b| advantage(a).total_cmp(&advantage(b))) {
        _ if results.leaking => leak.into(),
        Some(rival) if !results.adjusted.is_empty() && advantage(rival) <= 0.0 => format!("Take care: {}, and though the measures were adjusted for {}, that removes only linear effects.", alone(results, rival), listed(&results.adjusted, 4)),
        Some(rival) if advantage(rival) > 0.0 => {
            format!("Take care: {}, and though the model does better, part of its result may come from that.", alone(results, rival))
        }
        Some(rival) => format!("Do not take this as a sign of disease in the voice: {}, and the model is not shown to do better.", alone(results, rival)),
        None => match results.baselines.get("demographics") {
            Some(baseline) => format!("For comparison, {}.", alone(results, baseline)),
            None => "No differing ages or sexes were given, so it is not known whether they explain the result.".into(),
        },
    };
    let mut how_good = how_good(results);
    if let Some((_, text)) = external {
        how_good = format!("{}; {text}.", how_good.trim_end_matches('.'));
    }
    results.verdict = vec![how_good, against_chance, belief];
    results.findings.splice(0..0, findings);
}

/// Whether the model holds on the test cohort, and its figure there.
fn on_another_cohort(results: &Results, external: &External) -> (bool, String) {
    let (metric, whom) =
        (results.headline_metric(), format!("on {} people of another cohort", external.subjects));
    let Some(own) = external.performance.get(&metric) else {
        return (false, format!("{whom} it could not be scored"));
    };
    let text = format!("{whom} its {} is {}", metric.title(), with_interval(own));
    match external.mae_of_mean {
        Some(mean) => {
            (own.high < mean.value, format!("{text}, against {} for the mean", figure(mean.value)))
        }
        None => (own.low > 0.5, text),
    }
}

fn headline(results: &Results) -> Option<Estimate> {
    results.performance.get(&results.headline_metric()).copied()
}

fn alone(results: &Results, baseline: &Baseline) -> String {
    let metric = results.headline_metric();
    let value = baseline
        .performance
        .get(&metric)
        .map_or("unknown".into(), |estimate| figure(estimate.value));
    format!("a model of {} alone has {} {value}", baseline.knows, metric.title())
}

fn how_good(results: &Results) -> String {
    let Some(Estimate { value, low, high }) = headline(results) else {
        return "The model could not be scored.".into();
    };
    let whom = match (results.leaking, results.simulated) {
        (true, true) => "On other recordings of the simulated people it was trained on",
        (true, false) => "On other recordings of the people it was trained on",
        (false, true) => "On simulated people it was not trained on",
        (false, false) => "On people it was not trained on",
    };
    let (label, interval) =
        (&results.label, format!("95% interval {} to {}", figure(low), figure(high)));
    let classes: Vec<String> = label.classes.iter().map(|class| label.describe(class)).collect();
    let task = match &classes[..] {
        [] => {
            return format!(
                "{whom}, the model misses {} by {} on average ({interval}).",
                label.column,
                figure(value)
            );
        }
        [control, patient] => format!("tells {patient} from {control}"),
        all => format!("tells {} apart", listed(all, 5)),
    };
    format!(
        "{whom}, the model {task} with an AUC of {} ({interval}), where 0.5 is chance and 1 is perfect.",
        figure(value)
    )
}

/// The permutation test decides where there is one, since it also allows for the luck of training.
fn against_chance(results: &Results) -> (bool, String) {
    let tested =
        results.permutation_p.map(|p| (p <= SIGNIFICANT, format!("permutation p = {}", figure(p))));
    if let Some(mean) = results.baselines.get("mean") {
        let beats = mean.difference.is_some_and(|d| d.high < 0.0)
            && tested.is_none_or(|(is_real, _)| is_real);
        let miss = mean
            .performance
            .get(&results.headline_metric())
            .map_or("unknown".into(), |mae| figure(mae.value));
        let better = if beats { "better" } else { "no better" };
        return (
            beats,
            format!(
                "The model is {better} than the mean: always answering the training mean misses by {miss}."
            ),
        );
    }
    let (beats, evidence) =
        tested.unwrap_or_else(|| match headline(results).is_some_and(|auc| auc.low > 0.5) {
            true => (true, "the interval lies above 0.5".into()),
            false => (false, "the interval reaches 0.5 or below".into()),
        });
    (
        beats,
        format!(
            "The model is {} than chance ({evidence}).",
            if beats { "better" } else { "no better" }
        ),
    )
}
