//! The conditions that could explain a result, as points to be drawn.

use phonara_dataset::{Condition, Values, running_mean};
use phonara_evaluate::{Design, HeldOut};
use phonara_learn::{Target, correlation};

use crate::results::{Baseline, without_folders};

const MOST_PLOTS_A_BASELINE: usize = 3;
/// A rarer category could stand for a person, and is drawn with the others.
const FEWEST_IN_A_CATEGORY: usize = 3;
const MOST_CATEGORIES: usize = 14;

/// A case's label and score.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct CaseScore {
    /// Its class's place, or its number.
    pub truth: f64,
    /// Its mean held-out score. Among several classes, that is the probability of its own.
    pub score: f64,
}

/// One condition against the model's scores.
#[derive(Clone, Debug, PartialEq)]
pub struct ConditionPlot {
    /// The condition, and the part of it that is shown.
    pub name: String,
    /// Its categories; none for a number.
    pub categories: Vec<String>,
    /// Each case's value, or the place of its category.
    pub points: Vec<(f64, CaseScore)>,
}

/// `None` for a case that was never held out.
pub(crate) fn case_scores(design: &Design, held_out: &[HeldOut]) -> Vec<Option<CaseScore>> {
    let mut scores = vec![Vec::new(); design.subjects().len()];
    let truth_and_column = |case: usize| match design.labels() {
        Target::Numbers(values) => (values[case], 0),
        Target::Classes { labels, count } => {
            (labels[case] as f64, if *count == 2 { 1 } else { labels[case] })
        }
    };
    for part in held_out {
        for (row, &case) in part.cases.iter().enumerate() {
            scores[case].push(part.scores.get(row, truth_and_column(case).1));
        }
    }
    let of_case = |(case, scores): (usize, Vec<f64>)| {
        let score = Some(running_mean(scores.into_iter())).filter(|score| !score.is_nan())?;
        Some(CaseScore { truth: truth_and_column(case).0, score })
    };
    scores.into_iter().enumerate().map(of_case).collect()
}

pub(super) fn of<'a>(
    baselines: impl Iterator<Item = &'a Baseline>,
    conditions: &[Condition],
    design: &Design,
    held_out: &[HeldOut],
) -> Vec<ConditionPlot> {
    let scores = case_scores(design, held_out);
    let named = baselines
        .filter(|baseline| baseline.could_explain)
        .flat_map(|baseline| baseline.suspects().into_iter().take(MOST_PLOTS_A_BASELINE));
    let plot = |name: &str| {
        // Days that few people share are better drawn as a trend.
        let mut alike = conditions.iter().filter(|condition| condition.name == name);
        let is_drawable = |condition: &&Condition| {
            !matches!(condition.values, Values::Levels(_))
                || condition.values.shared_levels(design, FEWEST_IN_A_CATEGORY).len() > 1
        };
        let condition = alike.clone().find(is_drawable).or(alike.next())?;
        let (name, categories, values) = axis(condition, design);
        let point = |(value, score): (f64, &Option<CaseScore>)| Some((value, (*score)?));
        let points =
            values.into_iter().zip(&scores).filter_map(point).filter(|point| !point.0.is_nan());
        Some(ConditionPlot { name, categories, points: points.collect() })
    };
    named.filter_map(|suspect| plot(&suspect.name)).collect()
}

/// A profile is drawn by its part that goes most with the label.
fn axis(
    Condition { name, values, .. }: &Condition,
    design: &Design,
) -> (String, Vec<String>, Vec<f64>) {
    match values {
        Values::Numbers(values) => (name.clone(), Vec::new(), values.clone()),
        Values::Profile(parts) => {
            let outputs = design.labels().as_outputs();
            let strength = |values: &[f64]| -> f64 {
                outputs.columns().map(|labels| correlation(values, labels).powi(2)).sum()
            };
            let best = parts.iter().max_by(|a, b| strength(&a.1).total_cmp(&strength(&b.1)));
            let (part, values) = best.cloned().unwrap_or_default();
            (format!("{name}: {part}"), Vec::new(), values)
        }
        Values::Levels(all) => {
            let mut shown = values.shared_levels(design, FEWEST_IN_A_CATEGORY);
            shown.truncate(MOST_CATEGORIES);
            shown.sort();
            let place =
                |value: &String| shown.iter().take_while(|&&level| level != value).count() as f64;
            let places = all.iter().map(|level| level.as_ref().map_or(f64::NAN, place)).collect();
            let others = (shown.len() < values.levels().len()).then(|| "others".to_owned());
            let categories = shown.iter().map(|level| without_folders(level)).chain(others);
            (name.clone(), categories.collect(), places)
        }
    }
}
