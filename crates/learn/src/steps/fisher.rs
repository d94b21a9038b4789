//! The columns with the highest Fisher score: variance between classes over variance within them
//! (Duda, Hart and Stork 2001).

use std::sync::Arc;

use super::{Scaling, Step, Transform, require_available};
use crate::options::{Options, Parsed};
use crate::stats::{column_mean, correlation, present};
use crate::{LearnError, Target, Training};

struct Fisher {
    keep: usize,
}

pub(crate) fn parse(options: &mut Options) -> Parsed<Arc<dyn Step>> {
    Ok(Arc::new(Fisher { keep: options.count()? }))
}

/// The variance of a column that the target explains, over the variance that it does not.
fn fisher_score(column: &[f64], target: &Target) -> f64 {
    let explained = match target {
        Target::Numbers(values) => correlation(column, values).powi(2),
        Target::Classes { labels, count } => {
            let centre = column_mean(column);
            let (mut classes, mut total) = (vec![(0.0, 0.0_f64); *count], 0.0);
            for (value, &label) in column.iter().zip(labels).filter(|(v, _)| !v.is_nan()) {
                classes[label] = (classes[label].0 + (value - centre), classes[label].1 + 1.0);
                total += (value - centre).powi(2);
            }
            let between: f64 = classes.iter().map(|(sum, rows)| sum * sum / rows.max(1.0)).sum();
            if total > 0.0 { between / total } else { 0.0 }
        }
    };
    explained / (1.0 - explained).max(f64::EPSILON)
}

/// The F statistic of a one-way analysis of variance, or of a regression line.
pub(super) fn f_statistic(column: &[f64], target: &Target) -> f64 {
    let groups = if let Target::Classes { count, .. } = target { *count } else { 2 };
    let spare_rows = present(column).count().saturating_sub(groups);
    fisher_score(column, target) * spare_rows as f64 / (groups - 1) as f64
}

impl Step for Fisher {
    fn fit(&self, training: &Training) -> Result<Transform, LearnError> {
        require_available("fisher", self.keep, training.x.width())?;
        let scores: Vec<f64> = training.x.columns().map(|c| fisher_score(c, training.y)).collect();
        let mut columns: Vec<usize> = (0..scores.len()).collect();
        columns.sort_by(|&a, &b| scores[b].total_cmp(&scores[a]));
        columns.truncate(self.keep);
        Ok(Transform::Select(columns))
    }

    fn scaling(&self) -> Scaling {
        Scaling::PassesThrough
    }
}
