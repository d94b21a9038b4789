//! The conditions that could explain a result, drawn and listed.

use phonara_dataset::{Labels, figure, shortened};
use phonara_study::{Baseline, CaseScore, ConditionPlot, Results};
use plotters::prelude::*;

use crate::ReportError;
use crate::plots::{Axes, MOST_POINTS, Plot, SQUARE, colour, draw, jitter, padded};
use crate::tables::{Cell, Table, class_names, named_row};

const LONGEST_TITLE: usize = 40;

/// A dot for each case: the condition against the model's score, or against a numeric label.
pub(crate) fn plot(
    number: usize,
    condition: &ConditionPlot,
    label: &Labels,
) -> Result<Plot, ReportError> {
    let ConditionPlot { name, categories, points } = condition;
    let across = |case: &CaseScore| if label.is_numeric() { case.truth } else { case.score };
    let title = match label.classes.len() {
        0 => shortened(&label.column, LONGEST_TITLE),
        2 => "The model's score".into(),
        _ => "Score for the true class".into(),
    };
    let x = if label.is_numeric() {
        padded(points.iter().map(|point| across(&point.1)))
    } else {
        -0.02..1.02
    };
    // A profile's part has its unit, and the caption has its whole name.
    let part = shortened(name.rsplit(": ").next().unwrap_or(name), LONGEST_TITLE);
    let y = match categories.len() {
        0 => (padded(points.iter().map(|point| point.0)), part.as_str()),
        count => (0.0..count as f64, ""),
    };
    let rows = Vec::from_iter(categories.iter().map(|name| shortened(name, 16)));
    let svg = draw(Axes { size: SQUARE, x: (x, &title), y, rows }, |chart| {
        let dot = |(index, (value, case)): (usize, &(f64, CaseScore))| {
            let height = if categories.is_empty() { *value } else { value + jitter(index) };
            let class = if label.is_numeric() { 0 } else { case.truth as usize };
            Circle::new((across(case), height), 4, colour(class).mix(0.6).filled())
        };
        // An odd step, or a table of matched pairs would show only one class.
        let shown = points.iter().step_by(points.len().div_ceil(MOST_POINTS) | 1);
        chart.draw_series(shown.enumerate().map(dot)).map(drop)
    })?;
    let caption = format!(
        "The condition {name}, with a dot for each case. It goes with the label, so a model can score by it."
    );
    Ok(Plot::new(&format!("condition-{number}"), svg, &caption).with_legend(class_names(label)))
}

pub(crate) fn table<'a>(
    results: &Results,
    baselines: impl Iterator<Item = &'a Baseline>,
) -> Option<Table> {
    let row = |result: &phonara_study::ConditionResult| {
        let answer = Cell {
            shade: 100 * u8::from(result.could_explain),
            ..Cell::text(if result.could_explain { "yes" } else { "no" })
        };
        let p = Cell::text(figure(result.permutation_p));
        named_row(&result.name, [p, Cell::estimate(result.alone.as_ref()), answer])
    };
    let rows = Vec::from_iter(baselines.flat_map(|baseline| &baseline.conditions).map(row));
    let alone = format!("{} alone", results.headline_metric().title());
    let caption = "Each condition that varies. The p-value of its link with the label allows for the others having been tried, and the strongest links get a model of their own.";
    let headings = ["Condition", "p", &alone, "Could explain the result"];
    (!rows.is_empty()).then(|| Table::new(caption, headings, rows))
}
