//! Networks by task, text against speech, and how training went.

use indexmap::IndexSet;
use phonara_dataset::figure;
use phonara_evaluate::{Metric, Performance};
use phonara_model::Modality;
use phonara_study::{RecipeResult, Results};

use crate::ReportError;
use crate::plots::{self, Plot};
use crate::tables::{Cell, Table};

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
        let recipes = || {
            results
                .comparison
                .recipes
                .iter()
                .filter(move |recipe| recipe.modality == Some(modality))
        };
        let tasks: IndexSet<&String> = recipes().flat_map(|recipe| recipe.tasks.keys()).collect();
        let row = |recipe: &RecipeResult| {
            let figures =
                tasks.iter().map(|&task| recipe.tasks.get(task)).chain([Some(&recipe.performance)]);
            [Cell::text(&recipe.name)].into_iter().chain(figures.map(cell)).collect()
        };
        let cases = if results.design.split.has_validation() { "validation" } else { "held-out" };
        (tasks.len() > 1).then(|| Table {
            caption: format!(
                "{name} networks: {}, and in small type {}, on the {cases} cases.",
                first.title(),
                second.title()
            ),
            headings: ["Network"]
                .into_iter()
                .chain(tasks.iter().map(|task| task.as_str()))
                .chain(["Ensemble"])
                .map(String::from)
                .collect(),
            rows: recipes().map(row).collect(),
        })
    };
    [(Modality::Text, "Text"), (Modality::Speech, "Speech")].into_iter().filter_map(table).collect()
}

pub(crate) fn losses(results: &Results) -> Result<Vec<Plot>, ReportError> {
    let mut networks = IndexSet::new();
    let mut plots = Vec::new();
    for recipe in &results.comparison.recipes {
        for name in IndexSet::<&String>::from_iter(recipe.losses.iter().map(|curve| &curve.network))
        {
            if networks.len() < MOST_PLOTS && networks.insert(name) {
                let curves =
                    Vec::from_iter(recipe.losses.iter().filter(|curve| curve.network == *name));
                plots.push(plots::losses(networks.len(), name, &curves)?);
            }
        }
    }
    Ok(plots)
}
