//! Columns of a table that might describe the case, and not its speech.

use std::collections::HashMap;

use phonara_dataset::{
    Covariate, Manifest, RowLabels, folded, is_control_name, is_measure_name, is_role_name, key,
    plain_words,
};
use phonara_evaluate::Design;
use phonara_learn::{Target, correlation};

/// This many columns that differ only in their numbers are one program's output.
const FEWEST_IN_A_SERIES: usize = 3;
/// The chance, over a whole table, that an idle column is taken to predict the label.
const FALSE_ALARM: f64 = 0.01;
/// A correlation of ranks with the label, like an AUC of 0.7 between equal classes.
const STRONG: f64 = 0.35;

/// How far a column can be taken for a measure of speech.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Trust {
    /// Its name says so.
    Named,
    /// It holds fractions, and is one of a numbered series or stands where no name says anything.
    Likely,
    None,
}

pub(super) fn trust<'a>(names: &[String], columns: impl Iterator<Item = &'a [f64]>) -> Vec<Trust> {
    let stem = |name: &String| key(name).replace(|c: char| c.is_ascii_digit(), "");
    let mut sizes: HashMap<String, usize> = HashMap::new();
    names.iter().for_each(|name| *sizes.entry(stem(name)).or_default() += 1);
    let is_in_series = |name: &String| sizes[&stem(name)] >= FEWEST_IN_A_SERIES;
    let are_named = Vec::from_iter(names.iter().map(|name| is_measure_name(name)));
    let is_anonymous = !are_named.contains(&true) && !names.iter().any(is_in_series);
    // Questionnaires and cognitive tests give whole numbers.
    let has_fractions = |values: &[f64]| values.iter().any(|value| value.fract().abs() > 0.0);
    let trust = |((name, is_named), values): ((&String, bool), &[f64])| match is_named {
        true => Trust::Named,
        false if (is_anonymous || is_in_series(name)) && has_fractions(values) => Trust::Likely,
        false => Trust::None,
    };
    names.iter().zip(are_named).zip(columns).map(trust).collect()
}

/// Whether a column predicts the label beyond chance, when it is one of `tried`; and if so, whether strongly.
pub(super) fn predicts_alone(values: &[f64], design: &Design, tried: usize) -> Option<bool> {
    let mut sorted = Vec::from_iter(values.iter().copied().filter(|value| !value.is_nan()));
    sorted.sort_by(f64::total_cmp);
    let rank = |value: &f64| match value.is_nan() {
        true => f64::NAN,
        false => {
            let below = sorted.partition_point(|other| other < value);
            let up_to = sorted.partition_point(|other| other <= value);
            (below + up_to) as f64 / sorted.len() as f64 - 1.0
        }
    };
    // Being far from the middle can predict too.
    let ranks = Vec::from_iter(values.iter().map(rank));
    let shapes = [Vec::from_iter(ranks.iter().map(|rank| rank.abs())), ranks];
    let outputs = design.labels().as_outputs();
    let pairs =
        outputs.columns().flat_map(|labels| shapes.iter().map(move |shape| (shape, labels)));
    let r = pairs.map(|(shape, labels)| correlation(shape, labels).abs()).fold(0.0, f64::max);
    let people = design.cases_by_subject().len().min(sorted.len()) as f64;
    let tests =
        if let Target::Classes { count: count @ 3.., .. } = design.labels() { *count } else { 1 };
    // A bound on the two-sided p-value, which overstates it some threefold.
    let chance = (1.0 - r * r).powf((people - 2.0) / 2.0) / 3.0;
    (chance * (tried * tests) as f64 <= FALSE_ALARM).then_some(r >= STRONG)
}

/// Whether a column that is no input, and no known covariate, is to be audited as a condition.
pub(super) fn is_descriptive(manifest: &Manifest, labels: &RowLabels, column: usize) -> bool {
    let source = &manifest.table.columns[column];
    let words = plain_words(&source.name);
    match Covariate::of_name(&source.name) {
        // Such as `scanner_id`.
        Some(Covariate::Bookkeeping) => {
            words.len() > 1 && words.iter().any(|word| word == "id") && !is_role_name(&source.name)
        }
        Some(_) => false,
        None if source.is_numeric() => {
            let is_sibling =
                words.len() > 1 && plain_words(&labels.labels.column).first() == words.first();
            !is_measure_name(&source.name) && !is_sibling
        }
        None => !restates_label(source.cells(), labels),
    }
}

/// Whether it names the controls outright, or else fixes the label and has a word that could stand for them.
fn restates_label<'a>(cells: impl Iterator<Item = &'a str> + Clone, labels: &RowLabels) -> bool {
    let mut meanings = HashMap::new();
    let names_controls =
        cells.clone().any(|cell| ["control", "controls", "healthy", "hc"].contains(&&*key(cell)));
    let mut labelled = cells.zip(&labels.values).filter(|pair| !pair.1.is_nan());
    let could_be_control =
        |cell: &String| is_control_name(cell) || ["", "none"].contains(&cell.as_str());
    names_controls
        || labelled.all(|(cell, label)| *meanings.entry(folded(cell)).or_insert(label) == label)
            && meanings.keys().any(could_be_control)
}
