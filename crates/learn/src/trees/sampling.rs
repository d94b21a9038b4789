//! Which rows and columns one tree is grown on.

use rand::RngExt;

use crate::Rng;
use crate::kernels::{sums, vectorised};

/// With fewer rows, minimal variance sampling is off unless a share is given.
const FEWEST_ROWS_TO_SAMPLE: usize = 100;
const USUAL_SHARE: f64 = 0.8;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum RowSampling {
    All,
    /// This share of the rows, without replacement.
    Uniform(f64),
    /// The `top` share by gradient, and an `other` share of all rows drawn from the rest and
    /// weighted up to stand for them (Ke et al. 2017).
    OneSide {
        top: f64,
        other: f64,
    },
    /// Each row with a chance in proportion to its gradient, weighted by the inverse of that
    /// chance (Ibragimov and Gusev 2019).
    MinimalVariance(Option<f64>),
}

#[derive(Default)]
pub(super) struct Sample {
    /// In rising order.
    pub rows: Vec<u32>,
    /// A multiplier for every row's weight; empty where all are 1.
    pub multipliers: Vec<f64>,
}

impl RowSampling {
    /// Draws from `eligible`. `sizes` says how much each row's gradient matters.
    pub(super) fn draw(
        self,
        eligible: &[u32],
        sizes: impl Fn() -> Vec<f64>,
        rng: &mut Rng,
    ) -> Sample {
        let count = |share: f64| ((share * eligible.len() as f64) as usize).max(1);
        match self {
            Self::Uniform(share) => {
                let rows = choose(eligible.len(), count(share), rng)
                    .into_iter()
                    .map(|place| eligible[place]);
                Sample { rows: rows.collect(), multipliers: Vec::new() }
            }
            Self::OneSide { top, other } => {
                one_side(eligible, &sizes(), count(top), count(other), rng)
            }
            Self::MinimalVariance(share)
                if share.is_some() || eligible.len() >= FEWEST_ROWS_TO_SAMPLE =>
            {
                minimal_variance(eligible, sizes(), share.unwrap_or(USUAL_SHARE), rng)
            }
            Self::All | Self::MinimalVariance(_) => {
                Sample { rows: eligible.to_vec(), multipliers: Vec::new() }
            }
        }
    }
}

/// `count` of the numbers under `total`, in rising order (Knuth's selection sampling).
pub(super) fn choose(total: usize, count: usize, rng: &mut Rng) -> Vec<usize> {
    let (mut chosen, mut taken) = (vec![0; count.min(total) + 1], 0);
    for place in 0..total {
        chosen[taken] = place;
        let draw = (u64::from(rng.random::<u32>()) * (total - place) as u64) >> 32;
        taken += usize::from((draw as usize) < count - taken);
    }
    chosen.truncate(taken);
    chosen
}

fn one_side(eligible: &[u32], sizes: &[f64], top: usize, other: usize, rng: &mut Rng) -> Sample {
    let mut by_size = eligible.to_vec();
    by_size
        .select_nth_unstable_by(top - 1, |&a, &b| sizes[b as usize].total_cmp(&sizes[a as usize]));
    let (largest, rest) = by_size.split_at(top);
    let mut sample = Sample { rows: largest.to_vec(), multipliers: vec![1.0; sizes.len()] };
    for place in choose(rest.len(), other, rng) {
        sample.rows.push(rest[place]);
        sample.multipliers[rest[place] as usize] = (rest.len() as f64 / other as f64).max(1.0);
    }
    sample.rows.sort_unstable();
    sample
}

fn minimal_variance(eligible: &[u32], mut sizes: Vec<f64>, share: f64, rng: &mut Rng) -> Sample {
    let wanted = share * sizes.len() as f64;
    // Rows at or over the threshold are certain, and the rest share the remaining places. Each
    // pass lowers the threshold towards the one at which the chances add up to `wanted`.
    let mut threshold = f64::INFINITY;
    for _ in 0..20 {
        let [certain, rest] = vectorised(
            #[inline(always)]
            || {
                sums(
                    &sizes,
                    &sizes,
                    |size, _| if size >= threshold { [1.0, 0.0] } else { [0.0, size] },
                )
            },
        );
        let expected = certain + rest / threshold;
        if expected >= 0.995 * wanted || rest <= 0.0 {
            break;
        }
        threshold = rest / (wanted - certain);
    }
    if !threshold.is_finite() {
        return Sample { rows: eligible.to_vec(), multipliers: Vec::new() };
    }
    let (mut rows, mut taken) = (eligible.to_vec(), 0);
    for &row in eligible {
        rows[taken] = row;
        taken += usize::from(rng.random::<f64>() * threshold < sizes[row as usize]);
    }
    rows.truncate(taken);
    // Rows left out get no weight, so that their huge inverses do not set the fixed-point scale.
    let mut multipliers = vec![0.0; sizes.len()];
    sizes.iter_mut().for_each(|size| *size = (threshold / *size).max(1.0));
    rows.iter().for_each(|&row| multipliers[row as usize] = sizes[row as usize]);
    Sample { rows, multipliers }
}

#[cfg(test)]
mod tests {
    use rand::SeedableRng;

    use super::*;

    #[test]
    fn weighted_samples_are_unbiased() {
        let eligible: Vec<u32> = (0..500).collect();
        let sizes = || eligible.iter().map(|&row| f64::from(row + 1).powi(2)).collect::<Vec<_>>();
        let (truth, mut rng) = (sizes(), Rng::seed_from_u64(3));
        for sampling in
            [RowSampling::OneSide { top: 0.2, other: 0.1 }, RowSampling::MinimalVariance(Some(0.3))]
        {
            let (mut total, mut rows) = (0.0, 0);
            for _ in 0..200 {
                let sample = sampling.draw(&eligible, sizes, &mut rng);
                total += sample
                    .rows
                    .iter()
                    .map(|&r| truth[r as usize] * sample.multipliers[r as usize])
                    .sum::<f64>();
                rows += sample.rows.len();
            }
            assert!((total / 200.0 / truth.iter().sum::<f64>() - 1.0).abs() < 0.02, "{sampling:?}");
            assert!((rows / 200).abs_diff(150) <= 3, "{sampling:?}");
        }
    }
}
