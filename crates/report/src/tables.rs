//! The report's tables, as text ready to be laid out.

use phonara_dataset::figure;
use phonara_evaluate::{Estimate, Metric};
use phonara_study::{Influence, Results};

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
    headings.extend(
        results.audit.baselines.values().map(|baseline| format!("Only {}", baseline.knows)),
    );
    let row = |(metric, estimate): (&Metric, &Estimate)| {
        let baselines =
            results.audit.baselines.values().map(|b| Cell::estimate(b.performance.get(metric)));
        [Cell::text(metric.title()), Cell::estimate(Some(estimate))]
            .into_iter()
            .chain(baselines)
            .collect()
    };
    let rows = results.held_out.performance.iter().map(row).collect();
    let caption = format!(
        "Held-out figures from {}, with 95% confidence intervals.",
        results.split_description()
    );
    Table { caption, headings, rows }
}

pub(crate) fn confusion(results: &Results) -> Option<Table> {
    let classes =
        || results.cohort.label.classes.iter().map(|class| results.cohort.label.describe(class));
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
    let averaged = if results.design.repeats > 1 { ", averaged over the repeats" } else { "" };
    (!results.cohort.label.is_numeric()).then(|| Table {
        caption: format!(
            "Confusion matrix: held-out cases by their true class and the model's call{averaged}."
        ),
        headings: std::iter::once(String::new())
            .chain(classes().map(|class| format!("Called {class}")))
            .collect(),
        rows: classes().zip(&results.held_out.confusion).map(row).collect(),
    })
}

pub(crate) fn influence(results: &Results) -> Option<Table> {
    let row = |found: &Influence| {
        let class = found.effect_class.as_ref().filter(|_| results.cohort.label.classes.len() > 2);
        vec![
            Cell {
                aside: class.map_or(String::new(), |class| results.cohort.label.describe(class)),
                ..Cell::text(&found.input)
            },
            Cell::text(figure(found.mean_contribution)),
            Cell::estimate(found.effect.as_ref()),
            Cell::share(found.stability),
        ]
    };
    let (effect, meaning) = match results.cohort.label.classes.len() {
        0 => ("Correlation", "with the label"),
        2 => ("Hedges' g", "of patients against controls"),
        _ => ("Hedges' g", "of the class named against the others"),
    };
    (!results.inputs.influential.is_empty()).then(|| Table {
        caption: format!("{effect} {meaning} is over subjects, with a 95% confidence interval that does not allow for having picked these inputs. Stability is the share of folds with the input among their ten leading ones."),
        headings: ["Input", "Contribution", effect, "Stability"].map(String::from).into(),
        rows: results.inputs.influential.iter().take(12).map(row).collect(),
    })
}
