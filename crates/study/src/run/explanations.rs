//! Which inputs the saved model leans on. This describes the model, and validates nothing.

use phonara_dataset::Labels;
use phonara_learn::{Explanation, Matrix, Target};
use phonara_model::Fitted;

use super::description::People;
use super::importance::{by_size, spread};
use super::procedure::FoldOutcome;
use crate::cohort::Cohort;
use crate::results::Influence;

const MOST_CASES: usize = 2_000;
/// Explaining holds a dozen copies of its matrix.
const MOST_CELLS: usize = 10_000_000;
const MOST_LISTED: usize = 20;

/// The saved model's scores of training cases, taken apart.
pub(crate) struct Explained {
    pub cases: Vec<usize>,
    pub predictions: Matrix,
    /// For each column of the predictions.
    pub columns: Vec<Explanation>,
}

impl Explained {
    pub(crate) fn new(cohort: &Cohort, fitted: &Fitted) -> Option<Self> {
        let most = MOST_CASES.min(MOST_CELLS / cohort.measures.width()).max(1);
        let cases = spread(&Vec::from_iter(0..cohort.cases.len()), most);
        let columns = fitted.explain(cohort.measures.take_rows(&cases))?;
        Some(Self { predictions: fitted.scores(&cohort.measures, &cases), cases, columns })
    }

    /// The explanation of the score that is shown for a row.
    pub fn of_score(&self, labels: &Labels, row: usize) -> &Explanation {
        &self.columns[labels.scored_column(&Vec::from_iter(self.predictions.row(row)))]
    }

    pub(super) fn influences(
        &self,
        cohort: &Cohort,
        outcomes: &[FoldOutcome],
        names: &[String],
    ) -> Vec<Influence> {
        let (people, labels) = (People::of(&cohort.design), &cohort.labels.labels);
        let explained = || outcomes.iter().filter(|fold| !fold.leading.is_empty());
        let influence = |(input, mean_contribution): (usize, f64)| {
            let column = cohort.measures.column(input);
            let (effect, class) = match cohort.design.labels() {
                Target::Numbers(truth) => (people.correlation(column, truth), None),
                Target::Classes { count, .. } => phonara_learn::focal_classes(*count)
                    .filter_map(|class| Some((people.effect(column, class)?, class)))
                    .max_by(|a, b| a.0.value.abs().total_cmp(&b.0.value.abs()))
                    .unzip(),
            };
            let stability = explained().filter(|fold| fold.leading.contains(&input)).count() as f64
                / explained().count().max(1) as f64;
            let effect_class = class.map(|class| labels.classes[class].clone());
            let input = names[input].clone();
            Influence { input, mean_contribution, effect, effect_class, stability }
        };
        by_size(&self.columns).into_iter().take(MOST_LISTED).map(influence).collect()
    }
}
