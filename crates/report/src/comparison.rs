//! Several recipes side by side.

use indexmap::{IndexMap, IndexSet};
use phonara_evaluate::Metric;
use phonara_study::{RecipeResult, Results};

use crate::tables::{Cell, Table};

const MOST_SELECTED_ROWS: usize = 60;

/// A recipe's steps, and its model.
fn parts(recipe: &RecipeResult) -> (&str, &str) {
    let is_one_pipeline = !recipe.name.contains('+') && recipe.modality.is_none();
    recipe.name.rsplit_once(',').filter(|_| is_one_pipeline).unwrap_or(("", &recipe.name))
}

/// A table for each way of preparing the inputs, with a row for each model.
pub(crate) fn tables(results: &Results) -> Vec<Table> {
    use Metric::*;
    let metrics: &[Metric] = if results.cohort.label.is_numeric() {
        &[Mae, Rmse, R2]
    } else {
        &[Accuracy, Sensitivity, Specificity, BalancedAccuracy, Auc, F1]
    };
    let mut groups: IndexMap<&str, Vec<Vec<Cell>>> = IndexMap::new();
    for recipe in &results.comparison.recipes {
        let (steps, model) = parts(recipe);
        let name = Cell {
            aside: if recipe.name == results.comparison.winner {
                "saved".into()
            } else {
                String::new()
            },
            ..Cell::text(model)
        };
        let figures = metrics.iter().map(|metric| match recipe.performance.get(metric) {
            Some(estimate) => Cell::text(format!("{:.3}", estimate.value)),
            None => Cell::text("–"),
        });
        groups
            .entry(steps)
            .or_default()
            .push([name].into_iter().chain(figures).chain([Cell::text(recipe.wins)]).collect());
    }
    let headings = || {
        ["Model"]
            .into_iter()
            .chain(metrics.iter().map(|metric| metric.title()))
            .chain(["Times chosen"])
    };
    let leaking = if results.design.leaking { " (leaking split)" } else { "" };
    let table = |(steps, rows): (&str, _)| Table {
        caption: if steps.is_empty() {
            format!("With no steps{leaking}")
        } else {
            format!("After {}{leaking}", steps.replace(',', ", "))
        },
        headings: headings().map(String::from).collect(),
        rows,
    };
    groups.into_iter().map(table).collect()
}

/// How often each input was kept, with a column for each list of steps that selects.
pub(crate) fn selection(results: &Results) -> Option<Table> {
    let selecting = results.comparison.recipes.iter().filter(|recipe| !recipe.selected.is_empty());
    let by_steps: IndexMap<&str, &IndexMap<String, f64>> =
        selecting.map(|r| (parts(r).0, &r.selected)).collect();
    let shares = |input: &String| {
        by_steps.values().map(|kept| kept.get(input).copied().unwrap_or(0.0)).collect::<Vec<_>>()
    };
    let mut inputs: IndexSet<&String> = by_steps.values().flat_map(|kept| kept.keys()).collect();
    let ever_kept = inputs.len();
    inputs.extend(&results.inputs.names);
    let mut rows: Vec<(&String, Vec<f64>)> =
        inputs.into_iter().map(|input| (input, shares(input))).collect();
    rows.sort_by(|a, b| b.1.iter().sum::<f64>().total_cmp(&a.1.iter().sum()));
    let mut caption = "The share of folds in which each input was selected.".to_owned();
    if rows.len() > MOST_SELECTED_ROWS {
        rows.truncate(MOST_SELECTED_ROWS.min(ever_kept));
        caption += &format!(
            " These are the first {} of the {ever_kept} ever selected; results.json has them all.",
            rows.len()
        );
    }
    let row = |(input, shares): (&String, Vec<f64>)| {
        [Cell::text(input)].into_iter().chain(shares.into_iter().map(Cell::share)).collect()
    };
    (!by_steps.is_empty()).then(|| Table {
        caption,
        headings: ["Input"]
            .iter()
            .chain(by_steps.keys())
            .map(|steps| steps.replace(',', ", "))
            .collect(),
        rows: rows.into_iter().map(row).collect(),
    })
}
