use askama::Template;
use phonara_study::{Results, Study};

use crate::plots::{self, Plot};
use crate::tables::{self, Table};
use crate::{ReportError, comparison, networks};

#[derive(Template)]
#[template(path = "report.html")]
struct Page<'a> {
    results: &'a Results,
    performance: Table,
    plots: Vec<Plot>,
    confusion: Option<Table>,
    comparison: Option<(Plot, Vec<Table>)>,
    by_task: Vec<Table>,
    losses: Vec<Plot>,
    influence: Option<Table>,
    selection: Option<Table>,
}

/// The study's report.
pub fn render(study: &Study) -> Result<String, ReportError> {
    let results = &study.results;
    let plots = match results.label.is_numeric() {
        true => vec![plots::predicted_against_true(study)?],
        false => vec![plots::roc(&study.curves)?, plots::scores_by_class(study)?],
    };
    let comparison = match results.recipes.len() {
        1 => None,
        _ => Some((plots::recipes(results)?, comparison::tables(results))),
    };
    let (performance, confusion) = (tables::performance(results), tables::confusion(results));
    let page = Page {
        results,
        performance,
        plots,
        confusion,
        comparison,
        by_task: networks::by_task(results),
        losses: networks::losses(results)?,
        influence: tables::influence(results),
        selection: comparison::selection(results),
    };
    Ok(page.render()?)
}
