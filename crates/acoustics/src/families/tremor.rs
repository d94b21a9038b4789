use std::f64::consts::PI;

use crate::analysis::Analysis;
use crate::correlation::Autocorrelation;
use crate::family::{CLIPPED, Family, Outcome, declare};
use crate::frames::hann;
use crate::levels::LEVEL_WINDOW_SECONDS;
use crate::spectrum::RealFft;
use crate::stats::{line, mean, vertex};
use crate::task::TaskKind;

/// Both contours have a value every 10 ms.
const CONTOUR_HZ: f64 = 100.0;
const TREMOR_HZ: std::ops::RangeInclusive<f64> = 2.0..=15.0;
/// Tremor wanders, so the power this far either side of its peak is counted.
const WANDER_HZ: f64 = 1.5;
const FEWEST_VALUES: usize = 80;
const SEGMENT_VALUES: usize = 300;

pub(super) static FAMILY: Family = Family {
    name: "tremor",
    version: 1,
    method: "The contours of F0 and of amplitude are detrended, and the highest peak of each one's \
        spectrum between 2 and 15 Hz is found. Depth is the swing each way of a sine with the power \
        within 1.5 Hz of that peak, corrected for the smoothing by the analysis window. A steady \
        voice also has a highest peak, so read a rate only beside its depth.",
    measures: &[
        declare("tremor_rate_hz", "Hz", "Rate of the tremor in F0"),
        declare("tremor_depth_pct", "%", "Its depth, as a share of the mean F0"),
        declare("amplitude_tremor_rate_hz", "Hz", "Rate of the tremor in amplitude"),
        declare("amplitude_tremor_depth_pct", "%", "Its depth, as a share of the mean amplitude"),
    ],
    only_for: Some(TaskKind::Vowel),
    compute: Some(compute),
};

fn compute(analysis: &Analysis) -> Vec<Outcome> {
    // The standard deviations in time of the two analyses' windows, as shares of their lengths.
    let pitch_blur = 0.141 * Autocorrelation::window_seconds(analysis.search.floor_hz);
    let in_pitch = tremor(&analysis.pitch().bridged_hz(), pitch_blur);
    let amplitudes: Vec<f64> =
        analysis.levels().db.iter().map(|db| 10_f64.powf(db / 20.0)).collect();
    let in_amplitude = if analysis.clipped {
        [Err(CLIPPED); 2]
    } else {
        tremor(&amplitudes, 0.181 * LEVEL_WINDOW_SECONDS)
    };
    [in_pitch, in_amplitude].concat()
}

fn tremor(contour: &[f64], blur_seconds: f64) -> [Outcome; 2] {
    if contour.len() < FEWEST_VALUES {
        return [Err("tremor needs about a second of voice"); 2];
    }
    let window = hann(contour.len().min(SEGMENT_VALUES));
    let mut transform = RealFft::holding(2_048);
    let bin_hz = CONTOUR_HZ / transform.size() as f64;
    let mut power = vec![0.0; transform.bins.len()];
    let segments = contour.windows(window.len()).step_by(window.len() / 4);
    // Scaled so that the bins of a sine add up to its squared amplitude.
    let scale = 4.0
        / (segments.len() * transform.size()) as f64
        / window.iter().map(|&w| f64::from(w * w)).sum::<f64>();
    for segment in segments {
        let (intercept, slope) = line(segment.iter().enumerate().map(|(i, &v)| (i as f64, v)));
        let level = mean(segment.iter().copied());
        let swing = |(i, (value, weight)): (usize, (&f64, &f32))| {
            ((value - intercept - slope * i as f64) / level) as f32 * weight
        };
        transform.forward(&segment.iter().zip(&window).enumerate().map(swing).collect::<Vec<_>>());
        for (sum, bin) in power.iter_mut().zip(&transform.bins) {
            *sum += scale * f64::from(bin.norm_sqr());
        }
    }
    let is_peak = |&bin: &usize| {
        TREMOR_HZ.contains(&(bin as f64 * bin_hz))
            && power[bin] > power[bin - 1]
            && power[bin] >= power[bin + 1]
    };
    let Some(top) =
        (1..power.len() - 1).filter(is_peak).max_by(|&a, &b| power[a].total_cmp(&power[b]))
    else {
        return [Err("tremor: the contour has no peak from 2 to 15 Hz"); 2];
    };
    let hz = (top as f64 + vertex(power[top - 1], power[top], power[top + 1]).0) * bin_hz;
    let reach = (WANDER_HZ / bin_hz) as usize;
    let kept_by_window = (-2.0 * (PI * hz * blur_seconds).powi(2)).exp();
    let depth = 100.0 * power[top - reach..=top + reach].iter().sum::<f64>().sqrt();
    [Ok(hz), Ok(depth / kept_by_window)]
}
