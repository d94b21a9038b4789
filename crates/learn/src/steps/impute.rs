//! Missing values become the training median.

use std::sync::Arc;

use super::{Scaling, Step, Transform};
use crate::options::{Options, Parsed};
use crate::stats::sorted;
use crate::{LearnError, Training};

pub(crate) struct Impute;

pub(crate) fn parse(_: &mut Options) -> Parsed<Arc<dyn Step>> {
    Ok(Arc::new(Impute))
}

impl Step for Impute {
    fn fit(&self, training: &Training) -> Result<Transform, LearnError> {
        let median = |column| match sorted(column) {
            values if values.is_empty() => 0.0,
            values => values[(values.len() - 1) / 2].midpoint(values[values.len() / 2]),
        };
        Ok(Transform::Fill(training.x.columns().map(median).collect()))
    }

    fn scaling(&self) -> Scaling {
        Scaling::PassesThrough
    }
}
