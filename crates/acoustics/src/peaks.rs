//! Maxima of a correlation function, located between its samples.
//!
//! A harmonics-to-noise ratio of 30 dB is a correlation of 0.999, so heights must be exact to
//! about one part in 100,000. A parabola through three samples is not; sinc interpolation is.

use std::f64::consts::PI;
use std::ops::Range;

use crate::kernels::{LANES, total};
use crate::stats::vertex;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Peak {
    pub lag: f64,
    pub height: f64,
}

/// An even function of lag, stored so that interpolation can run through lag 0.
pub(crate) struct Curve {
    /// Lags from `-last` to `last`, each multiplied by (-1)^lag: the sinc's alternating sign.
    signed: Vec<f32>,
    last: usize,
    /// The most samples used on each side.
    depth: usize,
}

impl Curve {
    pub fn new(lags: usize, depth: usize) -> Self {
        Self { signed: vec![0.0; 2 * lags + LANES], last: lags - 1, depth }
    }

    #[inline(always)]
    pub fn load(&mut self, by_lag: &[f32]) {
        let (negative, positive) = self.signed.split_at_mut(self.last);
        for (lag, (out, value)) in positive.iter_mut().zip(by_lag).enumerate() {
            *out = if lag % 2 == 0 { *value } else { -value };
        }
        negative.iter_mut().rev().zip(&positive[1..]).for_each(|(out, value)| *out = *value);
    }

    /// The true maximum near a rough one.
    #[inline(always)]
    pub fn refine(&self, rough: Peak) -> Peak {
        let mut peak = rough;
        for step in [0.2, 0.05] {
            let (before, at) = (self.at(peak.lag - step), self.at(peak.lag));
            let after = self.at(peak.lag + step);
            let (offset, height) = vertex(before, at, after);
            let is_top = 2.0 * at > before + after && offset.abs() <= 2.0;
            peak = if is_top {
                Peak { lag: peak.lag + offset * step, height }
            } else {
                Peak { lag: peak.lag + step.copysign(after - before), height: after.max(before) }
            };
        }
        // Dividing by the window's correlation can overshoot; such a peak is no better than 1.
        Peak { height: if peak.height > 1.0 { 1.0 / peak.height } else { peak.height }, ..peak }
    }

    fn sample(&self, lag: usize) -> f64 {
        let value = f64::from(self.signed[self.last + lag]);
        if lag.is_multiple_of(2) { value } else { -value }
    }

    /// Interpolates with a sinc under a raised cosine that ends where the samples do.
    #[inline(always)]
    fn at(&self, lag: f64) -> f64 {
        let below = (lag as usize).min(self.last);
        let fraction = lag - below as f64;
        let depth = self.depth.min(self.last - below);
        if depth == 0 || fraction < 1e-6 {
            return self.sample(below);
        }
        if depth == 1 || fraction > 1.0 - 1e-6 {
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
        let fraction = fraction as f32;
        let reach = [1.0 / (depth as f32 + fraction), 1.0 / (depth as f32 + 1.0 - fraction)];
        let first = self.last + below + 1 - depth;
        let taps = &self.signed[first..first + (2 * depth).next_multiple_of(LANES)];
        let mut steps: [f32; LANES] = std::array::from_fn(|lane| depth as f32 - 1.0 - lane as f32);
        let mut sums = [0.0; LANES];
        for taps in taps.as_chunks::<LANES>().0 {
            for lane in 0..LANES {
                let distance = steps[lane] + fraction;
                let share = distance * if distance > 0.0 { reach[0] } else { reach[1] };
                let weight = if share > -1.0 { raised_cosine(share) } else { 0.0 };
                sums[lane] += taps[lane] * weight / distance;
                steps[lane] -= LANES as f32;
            }
        }
        let sign = if below.is_multiple_of(2) { 1.0 } else { -1.0 };
        sign * (PI * f64::from(fraction)).sin() / PI * f64::from(total(sums))
    }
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
    for (lag, near) in (start..).zip(by_lag[start - 1..=end].windows(3)) {
        if (near[1] > threshold) & (near[1] > near[0]) & (near[1] >= near[2]) {
            let (offset, height) = vertex(near[0].into(), near[1].into(), near[2].into());
            out.push(Peak { lag: lag as f64 + offset, height });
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
        let (mut curve, mut peaks) = (Curve::new(200, 70), Vec::new());
        curve.load(&by_lag);
        rough_peaks(&by_lag, 2..60, 0.5, &mut peaks);
        let peak = curve.refine(peaks[0]);
        assert!((peak.lag - period).abs() < 1e-3 && (peak.height - 0.96).abs() < 2e-5, "{peak:?}");
    }
}
