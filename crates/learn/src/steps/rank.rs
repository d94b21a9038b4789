//! Rank normalisation: a value becomes the normal quantile of its rank among the training values.
//! Voice measures are skewed and have outliers, which this tames for a linear model.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use statrs::distribution::{ContinuousCDF, Normal};

use super::{Step, Transform};
use crate::options::{Options, Parsed};
use crate::stats::{column_mean, sorted};
use crate::{Grid, LearnError, Training};

/// More knots than this follow only noise, and make the saved model large.
const MOST_KNOTS: usize = 256;

/// A saved model's knots each stand for at least this many rows, and are at most this many.
const FEWEST_ROWS_A_KNOT: usize = 5;
const MOST_SAVED_KNOTS: usize = 64;

pub(crate) struct Rank;

pub(crate) fn parse(_: &mut Options) -> Parsed<Arc<dyn Step>> {
    Ok(Arc::new(Rank))
}

/// Rising values with their normal scores. Scores are interpolated between, and held beyond.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Knots(Vec<(f64, f64)>);

impl Knots {
    pub fn score(&self, value: f64) -> f64 {
        let above = self.0.partition_point(|knot| knot.0 <= value);
        match (self.0.get(above.wrapping_sub(1)), self.0.get(above)) {
            _ if value.is_nan() => value,
            (Some(low), Some(high)) => {
                low.1 + (high.1 - low.1) * (value - low.0) / (high.0 - low.0)
            }
            (Some(only), None) | (None, Some(only)) => only.1,
            (None, None) => 0.0,
        }
    }

    /// Microaggregation: a knot for each run of a few training values, at their rounded mean.
    pub fn aggregated(&self, column: &[f64]) -> Self {
        let values = sorted(column);
        let Some(last) = values.len().checked_sub(1).filter(|&last| last >= 3) else {
            return Self(Vec::new());
        };
        let count = (values.len() / FEWEST_ROWS_A_KNOT).clamp(2, MOST_SAVED_KNOTS);
        let knot = |place: usize| {
            let run = &values[place * values.len() / count..(place + 1) * values.len() / count];
            let centre = column_mean(run);
            let room = (centre - run[0]).min(run[run.len() - 1] - centre);
            let scores = Vec::from_iter(run.iter().map(|&value| self.score(value)));
            (Grid::within(room / 2.0).round(centre), column_mean(&scores))
        };
        let mut knots = Vec::from_iter((0..count).map(knot));
        knots.dedup_by_key(|knot| knot.0);
        // The outer runs' slopes go on to the extreme scores, or the tails would be flat.
        let beyond = |outer: (f64, f64), inner: (f64, f64), score: f64| {
            let reach = (score - outer.1) * (outer.0 - inner.0) / (outer.1 - inner.1);
            let value = Grid::within(reach.abs() / 8.0).round(outer.0 + reach);
            (value.is_finite() && value != outer.0).then_some((value, score))
        };
        if let (Some(&[first, second]), Some(&[before, end])) =
            (knots.first_chunk(), knots.last_chunk())
        {
            knots.splice(0..0, beyond(first, second, self.score(values[0])));
            knots.extend(beyond(end, before, self.score(values[last])));
        }
        Self(knots)
    }
}

impl Step for Rank {
    fn fit(&self, training: &Training) -> Result<Transform, LearnError> {
        // Indexed by twice the mid-rank. Complete columns share it, since quantiles are slow.
        let quantile = |twice: usize, count: usize| {
            Normal::standard().inverse_cdf(twice as f64 / (2 * count) as f64)
        };
        let rows = training.x.rows();
        let complete = Vec::from_iter((0..2 * rows).map(|twice| quantile(twice, rows)));
        let knots = |column: &[f64]| {
            let values = sorted(column);
            let score = |twice| {
                if values.len() == rows { complete[twice] } else { quantile(twice, values.len()) }
            };
            let spacing = values.len().div_ceil(MOST_KNOTS).max(1);
            let (mut knots, mut start) = (Vec::new(), 0_usize);
            for ties in values.chunk_by(|a, b| a == b) {
                let end = start + ties.len();
                if start.next_multiple_of(spacing) < end || end == values.len() {
                    knots.push((ties[0], score(start + end)));
                }
                start = end;
            }
            Knots(knots)
        };
        Ok(Transform::Rank(training.x.columns().map(knots).collect()))
    }
}
