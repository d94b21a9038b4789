//! Mains hum and test tones. Both hold their pitch more exactly than a person can, and have next
//! to no power where a vowel's formants are.

use std::cell::LazyCell;
use std::ops::Range;

use phonara_audio::Sound;

use crate::refusal::Refusal;
use crate::spectrum::MeanSpectrum;
use crate::stats::quantile;

struct Hum {
    hz: u32,
    /// How far, as a share, the measured pitch may lie from `hz`.
    tolerance: f64,
    /// At least `low_share` of its power lies under `low_hz`, which no vowel's F1 does.
    low_hz: f64,
    low_share: f64,
}

/// Rectified mains hums at twice its frequency, where voices are common, so the test is stricter.
const HUMS: [Hum; 4] = [
    Hum { hz: 50, tolerance: 0.015, low_hz: 175.0, low_share: 0.6 },
    Hum { hz: 60, tolerance: 0.015, low_hz: 210.0, low_share: 0.6 },
    Hum { hz: 100, tolerance: 0.003, low_hz: 150.0, low_share: 0.8 },
    Hum { hz: 120, tolerance: 0.003, low_hz: 180.0, low_share: 0.8 },
];

/// Refuses hum, and says whether the span, whose frames have these pitches, is a pure tone.
pub(crate) fn check(sound: &Sound, span: &Range<f64>, frames_hz: &[f64]) -> Result<bool, Refusal> {
    let median = quantile(frames_hz, 0.5);
    let spread = (quantile(frames_hz, 0.75) - quantile(frames_hz, 0.25)) / median;
    // A voice is seldom steady enough for its spectrum to be asked for.
    let spectrum = LazyCell::new(|| MeanSpectrum::of(sound, span));
    let share_below = |hz: f64| spectrum.share_below(hz);
    for hum in HUMS {
        let is_near = (median / f64::from(hum.hz) - 1.0).abs() < hum.tolerance;
        if is_near && spread < 3.0 * hum.tolerance && share_below(hum.low_hz) > hum.low_share {
            return Err(Refusal::Hum(hum.hz));
        }
    }
    Ok(spread < 0.001 && share_below(1.2 * median) - share_below(0.8 * median) > 0.98)
}
