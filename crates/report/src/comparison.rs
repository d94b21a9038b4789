//! Several recipes side by side.

use indexmap::{IndexMap, IndexSet};
use phonara_evaluate::Metric;
use phonara_study::{RecipeResult, Results};

use crate::tables::{Cell, Table, named_row};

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
        let aside = if recipe.name == results.comparison.winner { "saved" } else { "" };
        let name = Cell { aside: aside.into(), ..Cell::text(model) };
        let figures = metrics.iter().map(|metric| match recipe.performance.get(metric) {
            Some(estimate) => Cell::text(format!("{:.3}", estimate.value)),
            None => Cell::text("–"),
        });
        let row = [name].into_iter().chain(figures).chain([Cell::text(recipe.wins)]);
        groups.entry(steps).or_default().push(row.collect());
    }
    let titles = metrics.iter().map(|metric| metric.title());
    let headings = ["Model"].into_iter().chain(titles).chain(["Times chosen"]);
    let leaking = if results.design.leaking { " (leaking split)" } else { "" };
    let table = |(steps, rows): (&str, Vec<_>)| {
        let caption = match steps {
            "" => format!("With no steps{leaking}"),
            _ => format!("After {}{leaking}", steps.replace(',', ", ")),
        };
        Table::new(&caption, headings.clone(), rows)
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
    let rows = rows
        .into_iter()
        .map(|(input, shares)| named_row(input, shares.into_iter().map(Cell::share)));
    let headings = ["Input"].iter().chain(by_steps.keys()).map(|steps| steps.replace(',', ", "));
    (!by_steps.is_empty()).then(|| Table::new(&caption, headings, rows))
}
