//! The report's tables, as text ready to be laid out.

use phonara_evaluate::{Estimate, Metric};
use phonara_study::{Influence, Results, figure};

/// A table whose first column names its rows.
pub(crate) struct Table {
    pub caption: String,
    pub headings: Vec<String>,
    pub rows: Vec<Vec<Cell>>,
}

#[derive(Default)]
pub(crate) struct Cell {
    pub text: String,
    /// Shown smaller, after the text.
    pub aside: String,
    /// How strongly the cell is tinted, from 0 to 100.
    pub shade: u8,
}

impl Cell {
    pub fn text(text: impl ToString) -> Self {
        Self { text: text.to_string(), ..Self::default() }
    }

    pub fn estimate(estimate: Option<&Estimate>) -> Self {
        estimate.map_or_else(
            || Self::text("–"),
            |e| Self {
                aside: format!("{} to {}", figure(e.low), figure(e.high)),
                ..Self::text(figure(e.value))
            },
        )
    }

    pub fn share(share: f64) -> Self {
        Self { shade: (100.0 * share) as u8, ..Self::text(format!("{:.0}%", 100.0 * share)) }
    }
}

pub(crate) fn performance(results: &Results) -> Table {
    let mut headings = vec![String::new(), "Model".into()];
    headings.extend(results.baselines.values().map(|baseline| format!("Only {}", baseline.knows)));
    let row = |(metric, estimate): (&Metric, &Estimate)| {
        let baselines =
            results.baselines.values().map(|b| Cell::estimate(b.performance.get(metric)));
        [Cell::text(metric.title()), Cell::estimate(Some(estimate))]
            .into_iter()
            .chain(baselines)
            .collect()
    };
    let mut rows: Vec<Vec<Cell>> = results.performance.iter().map(row).collect();
    if !results.baselines.is_empty() {
        let title = format!("Model's {} less this", results.headline_metric().title());
        let differences = results.baselines.values().map(|b| Cell::estimate(b.difference.as_ref()));
        rows.push([Cell::text(title), Cell::default()].into_iter().chain(differences).collect());
    }
    let caption =
        format!("Held-out figures from {}, with 95% intervals.", results.split_description());
    Table { caption, headings, rows }
}

pub(crate) fn confusion(results: &Results) -> Option<Table> {
    let classes = || results.label.classes.iter().map(|class| results.label.describe(class));
    let row = |(class, counts): (String, &Vec<f64>)| {
        let total: f64 = counts.iter().sum();
        let cell = |count: &f64| {
            let share = Cell::share(count / total);
            Cell {
                text: ((count * 10.0).round() / 10.0).to_string(),
                aside: share.text,
                shade: share.shade,
            }
        };
        std::iter::once(Cell::text(format!("Is {class}"))).chain(counts.iter().map(cell)).collect()
    };
    let averaged = if results.repeats > 1 { ", averaged over the repeats" } else { "" };
    (!results.label.is_numeric()).then(|| Table {
        caption: format!(
            "Confusion matrix: held-out cases by their true class and the model's call{averaged}."
        ),
        headings: std::iter::once(String::new())
            .chain(classes().map(|class| format!("Called {class}")))
            .collect(),
        rows: classes().zip(&results.confusion).map(row).collect(),
    })
}

pub(crate) fn influence(results: &Results) -> Option<Table> {
    let most = results.influential.first()?.score_change;
    let row = |found: &Influence| {
        let shade = (100.0 * found.score_change / most) as u8;
        let change = Cell { shade, ..Cell::text(figure(found.score_change)) };
        vec![
            Cell::text(&found.input),
            change,
            Cell::text(found.correlation.map_or("–".into(), |r| format!("{r:+.2}"))),
        ]
    };
    Some(Table {
        caption: "How far the saved model's scores move when an input is swapped between training cases. This describes the model, and is no evidence that the input matters in anyone else.".into(),
        headings: ["Input", "Change in score", "Correlation with the label"].map(String::from).into(),
        rows: results.influential.iter().take(10).map(row).collect(),
    })
}
