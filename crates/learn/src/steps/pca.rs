//! Principal components, by the singular value decomposition of the centred training rows.

use std::sync::Arc;

use faer::MatRef;
use serde::{Deserialize, Serialize};

use super::{Step, Transform, require_available};
use crate::kernels::add_scaled;
use crate::options::{Options, Parsed};
use crate::stats::column_mean;
use crate::{LearnError, Matrix, Training};

struct Pca {
    components: usize,
}

pub(crate) fn parse(options: &mut Options) -> Parsed<Arc<dyn Step>> {
    Ok(Arc::new(Pca { components: options.count()? }))
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Projection {
    means: Vec<f64>,
    /// One unit vector per component, by falling variance.
    axes: Vec<Vec<f64>>,
}

/// Each value less its column's mean. A missing value is taken to be that mean.
pub(crate) fn centred(x: &Matrix, means: &[f64]) -> Matrix {
    x.map_with(means, |mean, value| if value.is_nan() { 0.0 } else { value - mean })
}

impl Projection {
    pub fn apply(&self, x: &Matrix) -> Matrix {
        let centred = centred(x, &self.means);
        let component = |axis: &Vec<f64>| {
            let mut sum = vec![0.0; x.rows()];
            centred.columns().zip(axis).for_each(|(c, &loading)| add_scaled(&mut sum, loading, c));
            sum
        };
        Matrix::from_columns(x.rows(), self.axes.iter().map(component))
    }

    /// Each input gets its share of each component, which is exact for a linear model. Under any other, terms
    /// that cancel would get huge shares, so there they are shared out by size.
    pub fn attribute_to_inputs(&self, x: &Matrix, added: &Matrix, is_linear: bool) -> Matrix {
        let centred = centred(x, &self.means);
        let of_row = |row: usize| {
            let mut shares = vec![0.0; x.width()];
            for (axis, added) in self.axes.iter().zip(added.row(row)) {
                let term = |(value, loading): (f64, &f64)| {
                    if is_linear { value * loading } else { (value * loading).abs() }
                };
                let mut terms: Vec<f64> = centred.row(row).zip(axis).map(term).collect();
                if terms.iter().sum::<f64>() == 0.0 {
                    terms.fill(1.0);
                }
                add_scaled(&mut shares, added / terms.iter().sum::<f64>(), &terms);
            }
            shares
        };
        Matrix::from_rows(&Vec::from_iter((0..x.rows()).map(of_row)), x.width())
    }

    pub fn width_after(&self, width: usize) -> Option<usize> {
        let fits = self.axes.iter().chain([&self.means]).all(|vector| vector.len() == width);
        fits.then_some(self.axes.len())
    }
}

impl Step for Pca {
    fn fit(&self, training: &Training) -> Result<Transform, LearnError> {
        let x = training.x;
        require_available("pca", self.components, x.width().min(x.rows() - 1))?;
        let means: Vec<f64> = x.columns().map(column_mean).collect();
        let centred = centred(x, &means);
        let svd = MatRef::from_column_major_slice(centred.values(), x.rows(), x.width())
            .thin_svd()
            .map_err(|_| {
                LearnError::Unsuitable("pca did not converge; put a scaler first".into())
            })?;
        let axis = |component| {
            let loadings: Vec<f64> = svd.V().col(component).iter().copied().collect();
            // An axis's sign is arbitrary, so its largest loading is made positive.
            let largest = loadings.iter().max_by(|a, b| a.abs().total_cmp(&b.abs()));
            let sign = largest.map_or(1.0, |loading| loading.signum());
            loadings.iter().map(|loading| sign * loading).collect()
        };
        Ok(Transform::Project(Projection { axes: (0..self.components).map(axis).collect(), means }))
    }

    fn cost(&self) -> f64 {
        200.0
    }
}
