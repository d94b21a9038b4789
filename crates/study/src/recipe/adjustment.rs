//! Covariates taken out of the measures. It never sees the labels, so it takes out all that goes with a
//! covariate, and with that any sign of disease that does.

use phonara_learn::Matrix;
use serde::{Deserialize, Serialize};

use crate::features::mean;

/// For each covariate from the last back: its mean, and the slope on it of every column before it. Taking
/// them out one after another is least squares on them all.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Adjustment(Vec<(f64, Vec<f64>)>);

/// A missing covariate counts as its mean.
fn take_out(columns: &mut [Vec<f64>], covariate: &[f64], (centre, slopes): &(f64, Vec<f64>)) {
    for (column, slope) in columns.iter_mut().zip(slopes) {
        let known = column.iter_mut().zip(covariate).filter(|(_, covariate)| !covariate.is_nan());
        known.for_each(|(value, covariate)| *value -= slope * (covariate - centre));
    }
}

fn slope(column: &[f64], covariate: &[f64]) -> f64 {
    let pairs = || column.iter().zip(covariate).filter(|(a, b)| !(a.is_nan() || b.is_nan()));
    let (level, centre) = (mean(pairs().map(|pair| *pair.0)), mean(pairs().map(|pair| *pair.1)));
    let variance = mean(pairs().map(|(_, b)| (b - centre).powi(2)));
    // Nothing but rounding is left of a covariate that the others fix.
    if variance > 1e-16 {
        mean(pairs().map(|(a, b)| (a - level) * (b - centre))) / variance
    } else {
        0.0
    }
}

impl Adjustment {
    /// The last `covariates` columns of `x` are the covariates.
    pub fn fit(x: &Matrix, covariates: usize) -> Self {
        let mut columns: Vec<Vec<f64>> =
            x.columns().filter(|_| covariates > 0).map(<[f64]>::to_vec).collect();
        let step = |_| {
            let covariate = columns.pop()?;
            let centre = Some(mean(covariate.iter().copied())).filter(|centre| centre.is_finite());
            let step = (
                centre.unwrap_or(0.0),
                columns.iter().map(|column| slope(column, &covariate)).collect(),
            );
            take_out(&mut columns, &covariate, &step);
            Some(step)
        };
        Self((0..covariates).filter_map(step).collect())
    }

    /// The measures without the covariates' columns or effects.
    pub fn apply(&self, x: Matrix) -> Matrix {
        if self.0.is_empty() {
            return x;
        }
        let mut columns: Vec<Vec<f64>> = x.columns().map(<[f64]>::to_vec).collect();
        for step in &self.0 {
            let covariate = columns.pop().unwrap_or_default();
            take_out(&mut columns, &covariate, step);
        }
        Matrix::from_columns(x.rows(), columns)
    }

    /// How many measures are left of this many columns; `None` where it is not for those.
    pub fn width_after(&self, width: usize) -> Option<usize> {
        self.0.iter().try_fold(width, |width, (_, slopes)| {
            (slopes.len() + 1 == width).then_some(slopes.len())
        })
    }
}
