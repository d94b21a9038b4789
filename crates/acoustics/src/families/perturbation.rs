use std::ops::RangeInclusive;

use phonara_audio::Sound;

use crate::analysis::Analysis;
use crate::family::{CLIPPED, Family, Outcome, declare, finite_or};
use crate::frames::{clamped, position};
use crate::kernels::{dot, vectorised};
use crate::peaks::raised_cosine;
use crate::stats::mean;
use crate::task::TaskKind;

/// Neighbours that differ by more than these factors are a break or a missed cycle.
const MAX_PERIOD_FACTOR: f64 = 1.3;
const MAX_AMPLITUDE_FACTOR: f64 = 1.6;
const PERIOD_SECONDS: RangeInclusive<f64> = 0.0001..=0.02;
/// A cycle's amplitude is taken over this share of a period on each side of its pulse.
const AMPLITUDE_REACH: f64 = 0.2;

pub(super) static FAMILY: Family = Family {
    name: "perturbation",
    version: 1,
    method: "Glottal cycles are found by matching each period's waveform with the next. Jitter \
        compares the lengths of neighbouring cycles and shimmer their amplitudes, by the \
        definitions of Praat's manual. Neighbours that differ by a factor over 1.3 in length or \
        1.6 in amplitude are left out. These values are not interchangeable with MDVP's.",
    measures: &[
        declare("jitter_local_pct", "%", "Mean change in period between cycles"),
        declare("jitter_abs_us", "µs", "The same change, not divided by the mean period"),
        declare("jitter_rap_pct", "%", "Mean distance of a period from its 3-cycle average"),
        declare("jitter_ppq5_pct", "%", "Mean distance of a period from its 5-cycle average"),
        declare("jitter_ddp_pct", "%", "Mean change in the change of period"),
        declare("shimmer_local_pct", "%", "Mean change in amplitude between cycles"),
        declare("shimmer_db", "dB", "The same change, in decibels"),
        declare("shimmer_apq3_pct", "%", "Mean distance of an amplitude from its 3-cycle average"),
        declare("shimmer_apq5_pct", "%", "Mean distance of an amplitude from its 5-cycle average"),
        declare(
            "shimmer_apq11_pct",
            "%",
            "Mean distance of an amplitude from its 11-cycle average",
        ),
        declare("shimmer_dda_pct", "%", "Mean change in the change of amplitude"),
    ],
    only_for: Some(TaskKind::Vowel),
    compute: Some(compute),
};

fn compute(analysis: &Analysis) -> Vec<Outcome> {
    let jitter =
        jitter(analysis.pulses()).map(|value| finite_or(value, "jitter: too few regular cycles"));
    [jitter.as_slice(), &shimmers(analysis)].concat()
}

fn shimmers(analysis: &Analysis) -> [Outcome; 6] {
    if analysis.clipped {
        return [Err(CLIPPED); 6];
    }
    shimmer(&analysis.sound, analysis.pulses())
        .map(|value| finite_or(value, "shimmer: too few regular cycles"))
}

fn within_factor(a: f64, b: f64, factor: f64) -> bool {
    a <= b * factor && b <= a * factor
}

fn are_neighbouring_periods(a: f64, b: f64) -> bool {
    PERIOD_SECONDS.contains(&a)
        && PERIOD_SECONDS.contains(&b)
        && within_factor(a, b, MAX_PERIOD_FACTOR)
}

/// One value per cycle, in stretches of cycles that may be compared with each other.
struct Stretches(Vec<Vec<f64>>);

impl Stretches {
    fn mean_over(&self, cycles: usize, term: impl Fn(&[f64]) -> f64) -> f64 {
        mean(self.0.iter().flat_map(|stretch| stretch.windows(cycles)).map(term))
    }

    fn change(&self) -> f64 {
        self.mean_over(2, |pair| (pair[1] - pair[0]).abs())
    }

    fn distance_from_average(&self, cycles: usize) -> f64 {
        self.mean_over(cycles, |near| (near[cycles / 2] - mean(near.iter().copied())).abs())
    }
}

/// The periods between pulses, in stretches of neighbours that may be compared.
pub(crate) fn regular_periods(pulses: &[f64]) -> Vec<Vec<f64>> {
    let periods: Vec<f64> = pulses.array_windows().map(|[a, b]| b - a).collect();
    let regular = periods.chunk_by(|&a, &b| are_neighbouring_periods(a, b));
    regular.filter(|run| run.len() > 1).map(<[f64]>::to_vec).collect()
}

pub(crate) fn jitter(pulses: &[f64]) -> [f64; 5] {
    let stretches = Stretches(regular_periods(pulses));
    let percent = 100.0 / mean(stretches.0.iter().flatten().copied());
    let (change, rap) = (stretches.change(), stretches.distance_from_average(3) * percent);
    [change * percent, change * 1e6, rap, stretches.distance_from_average(5) * percent, 3.0 * rap]
}

pub(crate) fn shimmer(sound: &Sound, pulses: &[f64]) -> [f64; 6] {
    let mut weights = Vec::new();
    let mut amplitude = |near: &[f64]| {
        vectorised(
            #[inline(always)]
            || amplitude(sound, near, &mut weights),
        )
    };
    let cycles: Vec<(f64, f64)> = pulses
        .windows(3)
        .filter(|near| are_neighbouring_periods(near[1] - near[0], near[2] - near[1]))
        .map(|near| (near[1], amplitude(near)))
        .filter(|&(_, amplitude)| amplitude > 0.0)
        .collect();
    let regular = cycles.chunk_by(|a, b| {
        PERIOD_SECONDS.contains(&(b.0 - a.0)) && within_factor(a.1, b.1, MAX_AMPLITUDE_FACTOR)
    });
    let stretches = Stretches(regular.map(|run| run.iter().map(|c| c.1).collect()).collect());
    let percent = 100.0 / mean(cycles.iter().map(|cycle| cycle.1));
    let decibels = stretches.mean_over(2, |pair| 20.0 * (pair[1] / pair[0]).log10().abs());
    let [apq3, apq5, apq11] = [3, 5, 11].map(|n| stretches.distance_from_average(n) * percent);
    [stretches.change() * percent, decibels, apq3, apq5, apq11, 3.0 * apq3]
}

/// The Hann-weighted root mean square around the middle one of three pulses.
#[inline(always)]
fn amplitude(sound: &Sound, pulses: &[f64], weights: &mut Vec<f32>) -> f64 {
    let [before, centre, after] = [0, 1, 2].map(|index| position(sound, pulses[index]));
    let (left, right) = (AMPLITUDE_REACH * (centre - before), AMPLITUDE_REACH * (after - centre));
    let start = (centre - left).ceil().max(0.0);
    let samples = clamped(sound, start as isize, (centre + right).floor() as isize + 1);
    if samples.len() < 3 {
        return f64::NAN;
    }
    let (first, scales) =
        ((start - centre) as f32, [left, right].map(|reach| (1.0 / reach) as f32));
    weights.resize(samples.len(), 0.0);
    for (weight, index) in weights.iter_mut().zip(0_i32..) {
        let offset = first + index as f32;
        *weight = raised_cosine(offset * if offset < 0.0 { scales[0] } else { scales[1] });
    }
    let total = dot(weights, weights);
    for (weight, sample) in weights.iter_mut().zip(samples) {
        *weight *= sample;
    }
    f64::from(dot(weights, weights) / total).sqrt()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn alternating_periods_give_the_jitters_of_their_definitions() {
        // Periods of 9.9 and 10.1 ms in turn, then a gap that must not count as a period.
        let time = |cycle: i32| 0.01 * f64::from(cycle) + 0.0001 * f64::from(cycle % 2);
        let pulses: Vec<f64> = (0..=100).chain(200..=300).map(time).collect();
        let expected = [2.0, 200.0, 4.0 / 3.0, 0.8, 4.0];
        for (value, expected) in jitter(&pulses).into_iter().zip(expected) {
            assert!((value - expected).abs() < 1e-6, "{value} is not {expected}");
        }
    }
}
