//! Regressions on a few columns, by Gram-Schmidt orthogonalisation.

pub(crate) fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

/// The column less its mean, with 0 where it is missing.
pub(crate) fn centred(column: &[f64]) -> Vec<f64> {
    let known = || column.iter().filter(|value| !value.is_nan());
    let mean = known().sum::<f64>() / known().count() as f64;
    column.iter().map(|value| if value.is_nan() { 0.0 } else { value - mean }).collect()
}

/// What is left of a column once its part along an orthonormal basis is taken out.
pub(crate) fn residual(mut column: Vec<f64>, basis: &[Vec<f64>]) -> Vec<f64> {
    for direction in basis {
        let along = dot(&column, direction);
        column.iter_mut().zip(direction).for_each(|(value, unit)| *value -= along * unit);
    }
    column
}

/// An orthonormal basis of the columns. One that the earlier ones fix adds nothing.
pub(crate) fn basis(columns: impl IntoIterator<Item = Vec<f64>>) -> Vec<Vec<f64>> {
    let mut basis = Vec::new();
    for column in columns {
        let whole = dot(&column, &column).sqrt();
        let left = residual(column, &basis);
        let length = dot(&left, &left).sqrt();
        if length > 1e-7 * whole {
            basis.push(left.into_iter().map(|value| value / length).collect());
        }
    }
    basis
}

/// Vectors whose outer products sum to the hat matrix of a ridge regression on the columns.
pub(crate) fn ridge_basis(
    columns: impl ExactSizeIterator<Item = Vec<f64>>,
    penalty: f64,
) -> Vec<Vec<f64>> {
    // The penalty is least squares on one more row for each column.
    let width = columns.len();
    let mut basis = basis(columns.enumerate().map(|(place, mut column)| {
        column.extend((0..width).map(|row| if row == place { penalty.sqrt() } else { 0.0 }));
        column
    }));
    basis.iter_mut().for_each(|column| column.truncate(column.len() - width));
    basis
}
