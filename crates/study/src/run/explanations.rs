//! Which inputs the saved model leans on. This describes the model, and validates nothing.

use phonara_learn::{Explanation, Matrix, Target};

use super::description::People;
use super::procedure::FoldOutcome;
use crate::cohort::Cohort;
use crate::features::mean;
use crate::input::Labels;
use crate::networks::TrainedTeam;
use crate::recipe::Fitted;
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

/// Up to `most` of these, evenly spread.
pub(super) fn spread(all: &[usize], most: usize) -> Vec<usize> {
    let count = all.len().min(most);
    (0..count).map(|place| all[place * all.len() / count]).collect()
}

/// The inputs that add anything, each with the mean size of what it adds, from the largest down.
pub(super) fn by_size(columns: &[Explanation]) -> Vec<(usize, f64)> {
    let size = |input| {
        mean(
            columns
                .iter()
                .flat_map(|column| column.contributions.column(input))
                .map(|added| added.abs()),
        )
    };
    let inputs = 0..columns.first().map_or(0, |column| column.contributions.width());
    let mut sizes: Vec<_> =
        inputs.map(|input| (input, size(input))).filter(|pair| pair.1 > 0.0).collect();
    sizes.sort_by(|a, b| b.1.total_cmp(&a.1));
    sizes
}

impl Explained {
    pub(super) fn new(cohort: &Cohort, fitted: &Fitted<TrainedTeam>) -> Option<Self> {
        let most = MOST_CASES.min(MOST_CELLS / cohort.measures.width()).max(1);
        let cases = spread(&Vec::from_iter(0..cohort.cases.len()), most);
        let x = cohort.measures.take_rows(&cases);
        let columns = fitted.explain(x.clone())?;
        Some(Self {
            cases,
            predictions: fitted.predict(x, |_| unreachable!("networks are not explained")),
            columns,
        })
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
            Influence {
                input: names[input].clone(),
                mean_contribution,
                effect,
                effect_class,
                stability,
            }
        };
        by_size(&self.columns).into_iter().take(MOST_LISTED).map(influence).collect()
    }
}
