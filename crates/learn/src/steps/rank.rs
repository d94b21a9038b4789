//! Rank normalisation: a value becomes the normal quantile of its rank among the training values.
//! Voice measures are skewed and have outliers, which this tames for a linear model.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use statrs::distribution::{ContinuousCDF, Normal};

use super::{Scaling, Step, Transform};
use crate::options::{Options, Parsed};
use crate::stats::sorted;
use crate::{LearnError, Training};

/// More knots than this follow only noise, and make the saved model large.
const MOST_KNOTS: usize = 256;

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

    fn scaling(&self) -> Scaling {
        Scaling::Matters
    }
}
