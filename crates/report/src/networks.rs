//! Networks by task, text against speech, and how training went.

use indexmap::IndexSet;
use phonara_dataset::figure;
use phonara_evaluate::{Metric, Performance};
use phonara_model::Modality;
use phonara_study::{RecipeResult, Results};

use crate::ReportError;
use crate::plots::{self, Plot};
use crate::tables::{Cell, Table, named_row};

const MOST_PLOTS: usize = 24;

/// For text and for speech: a row for each network, a column for each task, and then all tasks together.
pub(crate) fn by_task(results: &Results) -> Vec<Table> {
    let (first, second) = if results.cohort.label.is_numeric() {
        (Metric::Mae, Metric::R2)
    } else {
        (Metric::Accuracy, Metric::Auc)
    };
    let cell = |performance: Option<&Performance>| {
        let [first, second] =
            [first, second].map(|metric| Some(figure(performance?.get(&metric)?.value)));
        Cell { aside: second.unwrap_or_default(), ..Cell::text(first.unwrap_or("–".into())) }
    };
    let table = |(modality, name): (Modality, &str)| {
        let is_of_modality = |recipe: &&RecipeResult| recipe.modality == Some(modality);
        let recipes = || results.comparison.recipes.iter().filter(is_of_modality);
        let tasks: IndexSet<&String> = recipes().flat_map(|recipe| recipe.tasks.keys()).collect();
        let row = |recipe: &RecipeResult| {
            let figures =
                tasks.iter().map(|&task| recipe.tasks.get(task)).chain([Some(&recipe.performance)]);
            named_row(&recipe.name, figures.map(cell))
        };
        let cases = if results.design.split.has_validation() { "validation" } else { "held-out" };
        let (first, second) = (first.title(), second.title());
        let caption =
            format!("{name} networks: {first}, and in small type {second}, on the {cases} cases.");
        let names = tasks.iter().map(|task| task.as_str());
        let headings = ["Network"].into_iter().chain(names).chain(["Ensemble"]);
        (tasks.len() > 1).then(|| Table::new(&caption, headings, recipes().map(row)))
    };
    [(Modality::Text, "Text"), (Modality::Speech, "Speech")].into_iter().filter_map(table).collect()
}

pub(crate) fn losses(results: &Results) -> Result<Vec<Plot>, ReportError> {
    let mut networks = IndexSet::new();
    let mut plots = Vec::new();
    for recipe in &results.comparison.recipes {
        for name in recipe.losses.iter().map(|curve| &curve.network) {
            if networks.len() < MOST_PLOTS && networks.insert(name) {
                let curves =
                    Vec::from_iter(recipe.losses.iter().filter(|curve| curve.network == *name));
                plots.push(plots::losses(networks.len(), name, &curves)?);
            }
        }
    }
    Ok(plots)
}
