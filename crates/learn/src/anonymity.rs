//! Numbers that stand in for training values, so that a fitted pipeline can be shared.
//!
//! They lie on grids of powers of two, which measured values almost never do.

use crate::stats::sorted;

/// A rounded summary is known to within one of this many parts of its column's spread.
const STEPS_IN_SPREAD: f64 = 32.0;

/// The spacing of a grid.
#[derive(Clone, Copy)]
pub struct Grid(f64);

impl Grid {
    /// The coarsest whose spacing is at most this.
    pub fn within(spacing: f64) -> Self {
        Self(spacing.log2().floor().exp2())
    }

    /// That for a column's summaries, from its interquartile range or, if most of it is tied, its range.
    pub fn of_column(column: &[f64]) -> Self {
        let values = sorted(column);
        let spread = |skipped: usize| Some(values.iter().nth_back(skipped)? - values[skipped]);
        let spread = spread(values.len() / 4).filter(|&range| range > 0.0).or(spread(0));
        Self::within(spread.unwrap_or(0.0) / STEPS_IN_SPREAD)
    }

    /// The nearest point.
    pub fn round(self, value: f64) -> f64 {
        self.snap(value, f64::round)
    }

    /// The nearest range that holds this one.
    pub fn widen(self, (low, high): (f64, f64)) -> (f64, f64) {
        (self.snap(low, f64::floor), self.snap(high, f64::ceil))
    }

    /// Equal values have no spacing. They are everyone's, and stay as they are.
    fn snap(self, value: f64, way: fn(f64) -> f64) -> f64 {
        Some(way(value / self.0) * self.0).filter(|snapped| snapped.is_finite()).unwrap_or(value)
    }
}

/// A round threshold that divides the sorted values as this one does, and lies clear of them.
pub(crate) fn round_threshold(threshold: f64, sorted: &[f64]) -> f64 {
    let above = sorted.partition_point(|&value| value <= threshold);
    let (Some(&low), Some(&high)) = (sorted.get(above.wrapping_sub(1)), sorted.get(above)) else {
        return threshold;
    };
    let margin = (high - low) / 4.0;
    let round = Grid::within(margin).round(threshold.max(low + margin).min(high - margin));
    if (low..high).contains(&round) { round } else { threshold }
}
