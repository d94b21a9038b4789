use serde::{Deserialize, Serialize};

/// A table of numbers, stored column by column. NaN is a missing value.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Matrix {
    rows: usize,
    values: Vec<f64>,
}

impl Matrix {
    /// A matrix of `rows` rows from its values, one whole column after another.
    ///
    /// # Panics
    /// If the values do not make whole columns.
    pub fn new(rows: usize, values: Vec<f64>) -> Self {
        assert!(values.len().is_multiple_of(rows), "{} values in {rows} rows", values.len());
        Self { rows, values }
    }

    /// A matrix from columns of `rows` values each.
    pub fn from_columns<C>(rows: usize, columns: impl IntoIterator<Item = C>) -> Self
    where
        C: IntoIterator<Item = f64>,
    {
        let mut values = Vec::new();
        columns.into_iter().for_each(|column| values.extend(column));
        Self::new(rows, values)
    }

    /// From rows, which are each this long.
    pub fn from_rows(rows: &[Vec<f64>], width: usize) -> Self {
        let column = |column: usize| rows.iter().map(move |row| row[column]);
        Self::from_columns(rows.len(), (0..width).map(column))
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.rows
    }

    /// The number of columns.
    pub fn width(&self) -> usize {
        self.values.len().checked_div(self.rows).unwrap_or(0)
    }

    /// One value.
    pub fn get(&self, row: usize, column: usize) -> f64 {
        self.values[column * self.rows + row]
    }

    /// One column.
    pub fn column(&self, column: usize) -> &[f64] {
        &self.values[column * self.rows..][..self.rows]
    }

    /// Every column.
    pub fn columns(&self) -> impl ExactSizeIterator<Item = &[f64]> {
        self.values.chunks_exact(self.rows.max(1))
    }

    /// One row.
    pub fn row(&self, row: usize) -> impl Iterator<Item = f64> {
        self.columns().map(move |column| column[row])
    }

    /// A copy with these rows, in this order.
    pub fn take_rows(&self, rows: &[usize]) -> Self {
        Self::from_columns(rows.len(), self.columns().map(|c| rows.iter().map(move |&row| c[row])))
    }

    /// A copy with these columns, in this order.
    pub fn take_columns(&self, columns: &[usize]) -> Self {
        Self::from_columns(self.rows, columns.iter().map(|&c| self.column(c).iter().copied()))
    }

    /// A copy with each value replaced by `change(its column's parameter, value)`.
    pub(crate) fn map_with<P>(&self, parameters: &[P], change: impl Fn(&P, f64) -> f64) -> Self {
        let change = &change;
        let columns = self.columns().zip(parameters);
        Self::from_columns(self.rows, columns.map(|(c, p)| c.iter().map(move |&v| change(p, v))))
    }

    pub(crate) fn values(&self) -> &[f64] {
        &self.values
    }

    pub(crate) fn values_mut(&mut self) -> &mut [f64] {
        &mut self.values
    }

    pub(crate) fn column_mut(&mut self, column: usize) -> &mut [f64] {
        &mut self.values[column * self.rows..][..self.rows]
    }

    /// A matrix in which every row is `row`.
    pub(crate) fn repeating(row: &[f64], rows: usize) -> Self {
        Self::from_columns(rows, row.iter().map(|&value| std::iter::repeat_n(value, rows)))
    }
}
