//! Which inputs the saved model leans on. This describes the model, and validates nothing.

use phonara_learn::{FittedPipeline, Matrix, Target, correlation};
use rayon::prelude::*;

use crate::cohort::Cohort;
use crate::features::mean;
use crate::results::Influence;

/// Each input that is tried costs a prediction, so only those most related to the label are.
const MOST_TRIED: usize = 150;
const MOST_CASES: usize = 100;
const MOST_LISTED: usize = 20;

/// The inputs whose values, when swapped between cases, move the scores most.
pub(super) fn ranked(cohort: &Cohort, fitted: &FittedPipeline, names: &[String]) -> Vec<Influence> {
    let labels: Vec<Vec<f64>> = match cohort.design.labels() {
        Target::Numbers(values) => vec![values.clone()],
        Target::Classes { labels, count } => {
            let indicator = |class| labels.iter().map(|&label| f64::from(label == class)).collect();
            (usize::from(*count == 2)..*count).map(indicator).collect()
        }
    };
    let relation = |column: &[f64]| {
        let all = labels.iter().map(|label| correlation(column, label)).filter(|r| r.is_finite());
        all.max_by(|a, b| a.abs().total_cmp(&b.abs())).unwrap_or(0.0)
    };
    let mut tried: Vec<(usize, f64)> =
        cohort.measures.columns().map(relation).enumerate().collect();
    tried.sort_by(|a, b| b.1.abs().total_cmp(&a.1.abs()));
    tried.truncate(MOST_TRIED);

    let all = cohort.measures.rows();
    let cases = all.min(MOST_CASES);
    let x =
        cohort.measures.take_rows(&(0..cases).map(|case| case * all / cases).collect::<Vec<_>>());
    let scores = fitted.predict(&x);
    let influence = |&(input, relation): &(usize, f64)| {
        // Each case takes the value half the ranks away, whatever the order of the rows.
        let mut order: Vec<usize> = (0..cases).collect();
        order.sort_by(|&a, &b| x.get(a, input).total_cmp(&x.get(b, input)));
        let mut values: Vec<f64> = x.columns().flatten().copied().collect();
        for (rank, &case) in order.iter().enumerate() {
            values[input * cases + case] = x.get(order[(rank + cases / 2) % cases], input);
        }
        let moved = fitted.predict(&Matrix::new(cases, values));
        let changes =
            moved.columns().flatten().zip(scores.columns().flatten()).map(|(a, b)| (a - b).abs());
        let correlation = (labels.len() == 1).then_some(relation);
        Influence { input: names[input].clone(), score_change: mean(changes), correlation }
    };
    let mut ranked: Vec<Influence> =
        tried.par_iter().map(influence).filter(|found| found.score_change > 0.0).collect();
    ranked.sort_by(|a, b| b.score_change.total_cmp(&a.score_change));
    ranked.truncate(MOST_LISTED);
    ranked
}
