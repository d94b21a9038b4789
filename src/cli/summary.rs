//! Results as text for a terminal.

use std::path::Path;

use phonara::dataset::{figure, listed, with_interval};
use phonara::evaluate::{Metric, Performance};
use phonara::model::{Model, Screening};
use phonara::study::{RecipeResult, Results};

const WIDTH: usize = 96;
const MOST_LISTED: usize = 10;
const DRIVERS_SHOWN: usize = 3;

pub fn paragraph(text: &str, indent: &str) -> String {
    let options = textwrap::Options::new(WIDTH).subsequent_indent(indent).break_words(false);
    textwrap::fill(text, options.word_splitter(textwrap::WordSplitter::NoHyphenation)) + "\n"
}

fn estimate(performance: &Performance, metric: Metric) -> String {
    performance.get(&metric).map_or("-".into(), with_interval)
}

/// Rows of cells, with each column as wide as its widest.
pub fn aligned(rows: &[Vec<String>]) -> String {
    let width =
        |column: usize| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0);
    let widths: Vec<usize> = (0..rows.first().map_or(0, Vec::len)).map(width).collect();
    let line = |row: &Vec<String>| {
        let cells =
            row.iter().enumerate().map(|(column, cell)| format!("  {cell:0$}", widths[column]));
        cells.collect::<String>().trim_end().to_owned() + "\n"
    };
    rows.iter().map(line).collect()
}

pub fn of_study(results: &Results, out: &Path) -> String {
    let mut text = format!("{}; {}.\n", results.cohort_description(), results.split_description());
    text += &paragraph(
        &format!("Inputs ({}): {}.", results.inputs.names.len(), listed(&results.inputs.names, 24)),
        "  ",
    );
    if !results.inputs.not_inputs.is_empty() {
        text += &paragraph(
            &format!(
                "Not inputs: {}.",
                listed(results.inputs.not_inputs.iter().map(|c| &c.column), 24)
            ),
            "  ",
        );
    }
    for exclusion in results.excluded.iter().take(MOST_LISTED) {
        text += &format!("Left out {}: {}\n", exclusion.input, exclusion.reason);
    }
    if results.excluded.len() > MOST_LISTED {
        text += &format!(
            "Left out {} more, which excluded.csv lists.\n",
            results.excluded.len() - MOST_LISTED
        );
    }
    if let Some(first) = results.external.iter().flat_map(|test| &test.excluded).next() {
        text += &format!(
            "Left out of the test cohort, among any that excluded.csv lists, {}: {}\n",
            first.input, first.reason
        );
    }
    if results.comparison.recipes.len() > 1 {
        text += &of_recipes(results);
    }
    text += &by_task(results);
    text.extend(
        results.contrast_description().map(|contrast| format!("\n{}", paragraph(&contrast, "  "))),
    );
    text += &format!("\n{}\n", performance_table(results));
    if !results.inputs.influential.is_empty() {
        let leading = results.inputs.influential.iter().take(5).map(|found| &found.input);
        text +=
            &(paragraph(&format!("The saved model leans most on {}.", listed(leading, 5)), "  ")
                + "\n");
    }
    text.extend(results.verdict.iter().map(|sentence| paragraph(sentence, "  ")));
    if !results.findings.is_empty() {
        text += "\nFindings\n";
        text.extend(
            results
                .findings
                .iter()
                .map(|f| paragraph(&format!("  {}: {}", f.code, f.message), "    ")),
        );
    }
    text + &format!("\nReport: {}\n", out.join(phonara::REPORT_FILE).display())
}

fn performance_table(results: &Results) -> String {
    let metrics = match results.cohort.label.is_numeric() {
        true => [Metric::Mae, Metric::Rmse, Metric::R2],
        false => [Metric::Auc, Metric::Sensitivity, Metric::Specificity],
    };
    let row = |name: String, performance: &Performance| {
        [name].into_iter().chain(metrics.map(|m| estimate(performance, m))).collect()
    };
    let heading =
        [String::new()].into_iter().chain(metrics.map(|metric| metric.title().into())).collect();
    let mut rows = vec![
        heading,
        row(
            if results.design.leaking { "Model (leaking)" } else { "Model" }.into(),
            &results.held_out.performance,
        ),
    ];
    rows.extend(
        results
            .audit
            .baselines
            .values()
            .map(|baseline| row(format!("Only {}", baseline.knows), &baseline.performance)),
    );
    let matched = results.audit.matched.iter().filter(|matched| !matched.performance.is_empty());
    rows.extend(matched.map(|matched| {
        row(
            format!("Model, on {} matched in each class", matched.subjects_per_class),
            &matched.performance,
        )
    }));
    rows.extend(
        results
            .external
            .iter()
            .map(|test| row("Model, on the test cohort".into(), &test.performance)),
    );
    aligned(&rows)
}

/// A row for each recipe that has a network for each of several tasks.
fn by_task(results: &Results) -> String {
    let (metric, mut tasks) = (results.headline_metric(), Vec::new());
    for task in results.comparison.recipes.iter().flat_map(|recipe| recipe.tasks.keys()) {
        tasks.extend((!tasks.contains(task)).then(|| task.clone()));
    }
    let row = |recipe: &RecipeResult| {
        let figures =
            tasks.iter().map(|task| recipe.tasks.get(task)).chain([Some(&recipe.performance)]);
        let cell = |performance: Option<&Performance>| {
            performance.and_then(|all| all.get(&metric)).map_or("-".into(), |e| figure(e.value))
        };
        [recipe.name.clone()].into_iter().chain(figures.map(cell)).collect()
    };
    let mut rows =
        vec![[&[format!("{} by task", metric.title())], &tasks[..], &["Ensemble".into()]].concat()];
    rows.extend(
        results.comparison.recipes.iter().filter(|recipe| !recipe.tasks.is_empty()).map(row),
    );
    if tasks.len() > 1 { format!("\n{}", aligned(&rows)) } else { String::new() }
}

fn of_recipes(results: &Results) -> String {
    let metric = results.headline_metric();
    let sign = if results.cohort.label.is_numeric() { 1.0 } else { -1.0 };
    let rank = |recipe: &RecipeResult| {
        recipe.performance.get(&metric).map_or(f64::MAX, |e| sign * e.value)
    };
    let (mut fitted, failed): (Vec<_>, Vec<_>) =
        results.comparison.recipes.iter().partition(|recipe| recipe.problem.is_none());
    fitted.sort_by(|a, b| rank(a).total_cmp(&rank(b)));
    let row = |r: &&RecipeResult| {
        vec![r.name.clone(), estimate(&r.performance, metric), r.wins.to_string()]
    };
    let title = format!(
        "Best of {} recipes{}",
        results.comparison.recipes.len(),
        if results.design.leaking { " (leaking)" } else { "" }
    );
    let mut rows = vec![vec![title, metric.title().into(), "Times chosen".into()]];
    rows.extend(fitted.iter().take(5).map(row));
    let mut text = format!("\n{}", aligned(&rows));
    let problem = |r: &&RecipeResult| {
        paragraph(
            &format!("Could not fit {}: {}", r.name, r.problem.as_deref().unwrap_or_default()),
            "  ",
        )
    };
    text.extend(failed.iter().take(MOST_LISTED).map(problem));
    text + &format!(
        "The saved model is {}. The figures below allow for choosing among recipes.\n",
        results.comparison.winner
    )
}

pub fn of_screenings(model: &Model, screenings: &[Screening]) -> String {
    let mut text = String::new();
    for screening in screenings {
        text += &format!("{}: {}\n", screening.input, model.describe(screening));
        text.extend(screening.reasons.iter().map(|reason| paragraph(&format!("  {reason}"), "  ")));
        let drivers = screening.drivers.iter().take(DRIVERS_SHOWN);
        text.extend(
            drivers
                .map(|driver| paragraph(&format!("  {}", model.describe_driver(driver)), "    ")),
        );
    }
    if screenings.iter().any(|screening| screening.score.is_some()) {
        text += "\n";
        text.extend(model.caveats().iter().map(|caveat| paragraph(caveat, "  ")));
    }
    text
}
