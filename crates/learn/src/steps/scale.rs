//! Min-max scaling and standardisation. A constant column is shifted and not stretched.

use std::sync::Arc;

use super::{Scaling, Step, Transform};
use crate::options::{Options, Parsed};
use crate::stats::{column_mean, deviation, present};
use crate::{LearnError, Training};

/// Gives a column's shift and span.
struct Scaler(fn(&[f64]) -> (f64, f64));

pub(crate) fn minmax(_: &mut Options) -> Parsed<Arc<dyn Step>> {
    Ok(Arc::new(Scaler(|column| {
        let low = present(column).reduce(f64::min).unwrap_or(0.0);
        (low, present(column).fold(low, f64::max) - low)
    })))
}

pub(crate) fn standard(_: &mut Options) -> Parsed<Arc<dyn Step>> {
    Ok(Arc::new(Scaler(|column| (column_mean(column), deviation(column)))))
}

impl Step for Scaler {
    fn fit(&self, training: &Training) -> Result<Transform, LearnError> {
        let usable = |(shift, span): (f64, f64)| (shift, if span.is_normal() { span } else { 1.0 });
        Ok(Transform::Scale(training.x.columns().map(self.0).map(usable).collect()))
    }

    fn scaling(&self) -> Scaling {
        Scaling::IsAllItDoes
    }
}
