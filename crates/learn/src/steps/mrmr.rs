//! Minimum redundancy, maximum relevance: columns are picked one at a time, each for how much it
//! says about the target against how much it repeats those picked (Ding and Peng 2005).

use std::sync::Arc;

use super::fisher::f_statistic;
use super::{Scaling, Step, Transform, require_available};
use crate::options::{Options, Parsed};
use crate::stats::{column_mean, correlation, deviation};
use crate::{LearnError, Target, Training};

/// Keeps a quotient finite for a column unrelated to those picked.
const LEAST_REDUNDANCY: f64 = 0.001;
/// Low, middle, high and missing.
const STATES: usize = 4;

#[derive(Clone, Copy, PartialEq)]
enum Form {
    /// The F statistic over the mean absolute correlation.
    CorrelationQuotient,
    /// Mutual information with the target, less the mean with those picked.
    InformationDifference,
    /// The same, as a quotient.
    InformationQuotient,
}

struct Mrmr {
    keep: usize,
    form: Form,
}

pub(crate) fn parse(options: &mut Options) -> Parsed<Arc<dyn Step>> {
    let keep = options.count()?;
    let form = match (options.flag("mid"), options.flag("miq")) {
        (false, false) => Form::CorrelationQuotient,
        (true, false) => Form::InformationDifference,
        (false, true) => Form::InformationQuotient,
        (true, true) => return Err(LearnError::Syntax("mrmr takes mid or miq, not both".into())),
    };
    Ok(Arc::new(Mrmr { keep, form }))
}

impl Step for Mrmr {
    fn fit(&self, training: &Training) -> Result<Transform, LearnError> {
        let Training { x, y, .. } = *training;
        require_available("mrmr", self.keep, x.width())?;
        let picked = if self.form == Form::CorrelationQuotient {
            let relevance: Vec<f64> = x.columns().map(|column| f_statistic(column, y)).collect();
            self.pick(&relevance, |a, b| correlation(x.column(a), x.column(b)).abs())
        } else {
            let states: Vec<Vec<usize>> = x.columns().map(discretised).collect();
            let (target, classes) = match y {
                Target::Classes { labels, count } => (labels.clone(), *count),
                Target::Numbers(values) => (discretised(values), STATES),
            };
            let relevance: Vec<f64> =
                states.iter().map(|s| information(s, &target, classes)).collect();
            self.pick(&relevance, |a, b| information(&states[a], &states[b], STATES))
        };
        if picked.is_empty() {
            return Err(LearnError::Unsuitable("mrmr: no input varies with the label".into()));
        }
        Ok(Transform::Select(picked))
    }

    fn scaling(&self) -> Scaling {
        Scaling::PassesThrough
    }

    fn cost(&self) -> f64 {
        3.0 * self.keep as f64
    }
}

impl Mrmr {
    fn pick(&self, relevance: &[f64], redundancy: impl Fn(usize, usize) -> f64) -> Vec<usize> {
        // Each column still to be had, with its summed redundancy.
        let mut open: Vec<(usize, f64)> =
            (0..relevance.len()).filter(|&c| relevance[c] > 0.0).map(|c| (c, 0.0)).collect();
        let mut picked: Vec<usize> = Vec::new();
        while picked.len() < self.keep && !open.is_empty() {
            phonara_workers::stop_if_asked();
            if let Some(&last) = picked.last() {
                open.iter_mut()
                    .for_each(|(c, sum)| *sum += redundancy(*c, last).max(LEAST_REDUNDANCY));
            }
            let merit = |&(column, sum): &(usize, f64)| match (picked.len() as f64, self.form) {
                (0.0, _) => relevance[column],
                (count, Form::InformationDifference) => relevance[column] - sum / count,
                // A copy of the only column picked adds nothing, however relevant it is.
                (count, Form::CorrelationQuotient) if sum / count > 1.0 - 1e-14 => 0.0,
                (count, _) => relevance[column] / (sum / count),
            };
            let best = (0..open.len()).min_by(|&a, &b| merit(&open[b]).total_cmp(&merit(&open[a])));
            picked.push(open.remove(best.unwrap_or(0)).0);
        }
        picked
    }
}

/// Three states, cut half a standard deviation either side of the mean, and one for missing.
fn discretised(column: &[f64]) -> Vec<usize> {
    let (centre, reach) = (column_mean(column), 0.5 * deviation(column));
    let state = |&value: &f64| match value {
        _ if value.is_nan() => STATES - 1,
        _ => usize::from(value >= centre - reach) + usize::from(value > centre + reach),
    };
    column.iter().map(state).collect()
}

/// The mutual information, in nats, of a discretised column and `other`, which has `kinds` states.
fn information(states: &[usize], other: &[usize], kinds: usize) -> f64 {
    let mut joint = vec![[0.0_f64; STATES]; kinds];
    states.iter().zip(other).for_each(|(&state, &kind)| joint[kind][state] += 1.0);
    let rows = states.len() as f64;
    let by_state: [f64; STATES] = std::array::from_fn(|s| joint.iter().map(|kind| kind[s]).sum());
    let of_kind = |counts: &[f64; STATES]| -> f64 {
        let total: f64 = counts.iter().sum();
        let seen = counts.iter().zip(by_state).filter(|(count, _)| **count > 0.0);
        seen.map(|(count, state)| count / rows * (count * rows / (total * state)).ln()).sum()
    };
    joint.iter().map(of_kind).sum()
}
