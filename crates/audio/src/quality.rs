use serde::{Deserialize, Serialize};

use crate::sound::{Sound, variance};

/// A share of samples at the extremes above which the waveform's peaks count as cut off. An
/// undistorted voice comes that close to its extreme only at the top of a few cycles.
const CLIPPED_SHARE: f64 = 0.002;
/// Stands for digital silence, which has no level in decibels.
const QUIETEST_DB: f64 = -120.0;
/// Anything nearer to the mean level than this may be the voice itself.
const LEAST_SILENCE_DB: f64 = 15.0;

/// How a sound was recorded, as far as its samples tell.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Quality {
    /// Mean power, in decibels relative to full scale.
    pub level_db: f64,
    /// The same of its quietest tenth of a second; `None` where that is no silence.
    #[serde(deserialize_with = "Option::deserialize")]
    pub noise_floor_db: Option<f64>,
    /// Whether the waveform's peaks are cut off flat, at full scale or below it.
    pub clipped: bool,
}

impl Quality {
    /// Judges a sound. Call it before resampling, which rounds flat peaks off.
    pub fn of(sound: &Sound) -> Self {
        let samples = sound.samples();
        let level = |samples: &[f32]| (10.0 * variance(samples).log10()).max(QUIETEST_DB);
        let level_db = level(samples);
        let quietest =
            samples.chunks_exact(sound.rate().samples_in(0.1).max(2)).map(level).reduce(f64::min);
        let noise_floor_db = quietest.filter(|floor| level_db - floor >= LEAST_SILENCE_DB);
        let (low, high) = extremes(samples);
        let margin = (high - low) * 1e-5;
        // Three in a row, since two samples can straddle a smooth peak at the same height.
        let flat_at = |extreme: f32| {
            let is_near = |sample: &f32| (sample - extreme).abs() <= margin;
            let threes = samples.iter().zip(samples.iter().skip(1)).zip(samples.iter().skip(2));
            threes
                .map(|((a, b), c)| usize::from(is_near(a) & is_near(b) & is_near(c)))
                .sum::<usize>()
        };
        let flat = (flat_at(low) + flat_at(high)) as f64;
        Self {
            level_db,
            noise_floor_db,
            clipped: high > low && flat > CLIPPED_SHARE * samples.len() as f64,
        }
    }
}

fn extremes(samples: &[f32]) -> (f32, f32) {
    let (mut lows, mut highs) = ([f32::MAX; 16], [f32::MIN; 16]);
    for chunk in samples.chunks(16) {
        for ((low, high), &sample) in lows.iter_mut().zip(&mut highs).zip(chunk) {
            *low = if sample < *low { sample } else { *low };
            *high = if sample > *high { sample } else { *high };
        }
    }
    (lows.into_iter().fold(f32::MAX, f32::min), highs.into_iter().fold(f32::MIN, f32::max))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::SampleRate;

    #[test]
    fn clipping_is_found_at_any_gain() {
        let limited = |limit: f32| {
            let sample = |i| 0.3 * (i as f32 * 0.0713).sin().clamp(-limit, limit);
            Quality::of(&Sound::new((0..16_000).map(sample).collect(), SampleRate::of(16_000)))
        };
        assert!(limited(0.7).clipped);
        assert!(!limited(1.0).clipped);
        assert!((limited(1.0).level_db - 10.0 * 0.045_f64.log10()).abs() < 0.05);
    }
}
