//! Maxima of a correlation function, located between its samples.
//!
//! A harmonics-to-noise ratio of 30 dB is a correlation of 0.999, so heights must be exact to
//! about one part in 100,000. A parabola through three samples is not; sinc interpolation is.

use std::f64::consts::PI;
use std::ops::Range;

use crate::kernels::{LANES, dot};
use crate::stats::vertex;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Peak {
    pub lag: f64,
    pub height: f64,
}

/// The curve is interpolated at this many places from each sample to the next, so that the weights
/// can be kept. A parabola through three of those is exact enough.
const PHASES: usize = 16;

/// An even function of lag, stored so that interpolation can run through lag 0.
pub(crate) struct SincInterpolator {
    /// Lags from `-depth` to `last`.
    values: Vec<f32>,
    last: usize,
    /// The most samples used on each side.
    depth: usize,
    /// The weights for each depth and phase that has been met.
    weights: Vec<Vec<f32>>,
}

impl SincInterpolator {
    pub fn new(lags: usize, depth: usize) -> Self {
        let depth = depth.min(lags - 1);
        let weights = vec![Vec::new(); (depth + 1) * PHASES];
        Self { values: vec![0.0; depth + lags + LANES], last: lags - 1, depth, weights }
    }

    #[inline(always)]
    pub fn load(&mut self, by_lag: &[f32]) {
        let (negative, positive) = self.values.split_at_mut(self.depth);
        positive[..by_lag.len()].copy_from_slice(by_lag);
        negative.iter_mut().rev().zip(&by_lag[1..]).for_each(|(out, value)| *out = *value);
    }

    /// The true maximum near a rough one.
    #[inline(always)]
    pub fn refine(&mut self, rough: Peak) -> Peak {
        let mut place = (rough.lag * PHASES as f64 + 0.5) as usize;
        let mut near = [self.at(place - 1), self.at(place), self.at(place + 1)];
        for _ in 0..PHASES / 2 {
            if near[2] > near[1] {
                place += 1;
                near = [near[1], near[2], self.at(place + 1)];
            } else if near[0] > near[1] {
                place -= 1;
                near = [self.at(place - 1), near[0], near[1]];
            } else {
                break;
            }
        }
        let is_top = near[1] >= near[0].max(near[2]);
        let (offset, height) =
            if is_top { vertex(near[0], near[1], near[2]) } else { (0.0, near[1]) };
        // Dividing by the window's correlation can overshoot; such a peak is no better than 1.
        let height = if height > 1.0 { 1.0 / height } else { height };
        Peak { lag: (place as f64 + offset) / PHASES as f64, height }
    }

    fn sample(&self, lag: usize) -> f64 {
        self.values[self.depth + lag].into()
    }

    /// The value at a lag of `place / PHASES`.
    #[inline(always)]
    fn at(&mut self, place: usize) -> f64 {
        let (below, phase) = ((place / PHASES).min(self.last), place % PHASES);
        let fraction = phase as f64 / PHASES as f64;
        let depth = self.depth.min(self.last - below);
        if depth == 0 || phase == 0 {
            return self.sample(below);
        }
        if depth == 1 {
            return self.sample(below) * (1.0 - fraction) + self.sample(below + 1) * fraction;
        }
        if depth == 2 {
            // Four taps of a sinc overshoot, and a Catmull-Rom cubic does not.
            let [a, b, c, d] =
                [below.abs_diff(1), below, below + 1, below + 2].map(|lag| self.sample(lag));
            let terms =
                [0.5 * (d - a) + 1.5 * (b - c), a - 2.5 * b + 2.0 * c - 0.5 * d, 0.5 * (c - a), b];
            return terms.iter().fold(0.0, |sum, term| sum * fraction + term);
        }
        let weights = &mut self.weights[depth * PHASES + phase];
        if weights.is_empty() {
            *weights = sinc_weights(depth, fraction);
        }
        dot(&self.values[self.depth + below + 1 - depth..], weights).into()
    }
}

/// A sinc under a raised cosine that ends where the samples do, padded to whole vectors.
#[inline(always)]
fn sinc_weights(depth: usize, fraction: f64) -> Vec<f32> {
    let sine = ((PI * fraction).sin() / PI) as f32;
    let fraction = fraction as f32;
    let reach = [1.0 / (depth as f32 + fraction), 1.0 / (depth as f32 + 1.0 - fraction)];
    let mut weights = vec![0.0; (2 * depth).next_multiple_of(LANES)];
    for (weight, tap) in weights[..2 * depth].iter_mut().zip(0_i32..) {
        let steps = depth as i32 - 1 - tap;
        let distance = steps as f32 + fraction;
        let share = distance * if steps >= 0 { reach[0] } else { reach[1] };
        *weight = if steps % 2 == 0 { sine } else { -sine } * raised_cosine(share) / distance;
    }
    weights
}

/// cos²(πx/2) for |x| ≤ 1, by its Taylor series, which vectorises where `cos` does not.
#[inline(always)]
pub(crate) fn raised_cosine(x: f32) -> f32 {
    let y = x * x;
    let cosine = 1.0
        + y * (-1.233_700_6
            + y * (0.253_669_5 + y * (-0.020_863_48 + y * (9.192_603e-4 - y * 2.520_204e-5))));
    cosine * cosine
}

/// The local maxima above `threshold` among `lags`, placed by a parabola.
#[inline(always)]
pub(crate) fn rough_peaks(by_lag: &[f32], lags: Range<usize>, threshold: f32, out: &mut Vec<Peak>) {
    out.clear();
    let end = lags.end.min(by_lag.len() - 1);
    let start = lags.start.clamp(2, end);
    for first in (start..end).step_by(32) {
        let near = &by_lag[first - 1..=end.min(first + 32)];
        // A bit for each lag, so that the comparisons vectorise and only peaks cost a branch.
        let mut found = 0_u32;
        for (((before, at), after), bit) in
            near.iter().zip(&near[1..]).zip(&near[2..]).zip(0_u32..32)
        {
            found |= u32::from((*at > threshold) & (at > before) & (at >= after)) << bit;
        }
        while found != 0 {
            let bit = found.trailing_zeros() as usize;
            let (offset, height) =
                vertex(near[bit].into(), near[bit + 1].into(), near[bit + 2].into());
            out.push(Peak { lag: (first + bit) as f64 + offset, height });
            found &= found - 1;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_coarsely_sampled_peak_is_recovered() {
        let period = 40.37;
        let value = |lag: f64| {
            (1..=12).map(|k| 0.08 * (2.0 * PI * f64::from(k) * lag / period).cos()).sum::<f64>()
        };
        let by_lag: Vec<f32> = (0..200).map(|lag| value(f64::from(lag)) as f32).collect();
        let (mut curve, mut peaks) = (SincInterpolator::new(200, 70), Vec::new());
        curve.load(&by_lag);
        rough_peaks(&by_lag, 2..60, 0.5, &mut peaks);
        let peak = curve.refine(peaks[0]);
        assert!((peak.lag - period).abs() < 1e-3 && (peak.height - 0.96).abs() < 2e-5, "{peak:?}");
    }
}
