//! Radial basis functions: two Gaussian bumps for each input, with which a linear model can follow a curve.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{Step, Transform};
use crate::kernels::add_scaled;
use crate::options::{Options, Parsed};
use crate::stats::{column_mean, deviation, present};
use crate::{LearnError, Matrix, Training};

/// Each bump's distance from the mean, and its width, in standard deviations.
const REACH: f64 = 0.6;

struct Rbf;

pub(crate) fn parse(_: &mut Options) -> Parsed<Arc<dyn Step>> {
    Ok(Arc::new(Rbf))
}

/// A column that follows the inputs themselves.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Bump {
    pub column: usize,
    centre: f64,
    width: f64,
}

pub(super) fn apply(bumps: &[Bump], x: &Matrix) -> Matrix {
    let heights = |&Bump { column, centre, width }: &Bump| {
        let height = |value: &f64| (-0.5 * ((value - centre) / width).powi(2)).exp();
        x.column(column).iter().map(height).collect()
    };
    let inputs = x.columns().map(<[f64]>::to_vec);
    Matrix::from_columns(x.rows(), inputs.chain(bumps.iter().map(heights)))
}

/// Each input gets what it and its bumps add.
pub(super) fn attribute_to_inputs(bumps: &[Bump], inputs: usize, added: &Matrix) -> Matrix {
    let mut totals = added.take_columns(&Vec::from_iter(0..inputs));
    for (bump, added) in bumps.iter().zip(added.columns().skip(inputs)) {
        add_scaled(totals.column_mut(bump.column), 1.0, added);
    }
    totals
}

impl Step for Rbf {
    fn fit(&self, training: &Training) -> Result<Transform, LearnError> {
        let mut bumps = Vec::new();
        for (column, values) in training.x.columns().enumerate() {
            let [low, high] = [f64::min, f64::max].map(|end| present(values).reduce(end));
            let (middle, width) = (column_mean(values), REACH * deviation(values));
            // A line already passes through any two values.
            if width.is_normal() && present(values).any(|value| ![low, high].contains(&Some(value)))
            {
                let centres = [middle - width, middle + width];
                bumps.extend(centres.map(|centre| Bump { column, centre, width }));
            }
        }
        Ok(Transform::Expand(bumps))
    }
}
