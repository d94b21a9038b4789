//! What a sound tells of where it was recorded. The audit uses this, and no model is given it.

use phonara_audio::Sound;
use serde::{Deserialize, Serialize};

use crate::frames::hann;
use crate::spectrum::RealFft;
use crate::stats::{mean, quantile};

const STEP_SECONDS: f64 = 0.01;
/// The background's frames, and the falls in level, are this many steps long.
const FRAME_STEPS: usize = 3;
/// Anything nearer than this to the loud frames may be the voice, and to the quiet ones the background.
const MARGIN_DB: f64 = 15.0;
/// Only the very quietest frames are taken, so that how much a person pauses does not change the result.
const BACKGROUND_FRAMES: std::ops::RangeInclusive<usize> = 5..=20;
const BACKGROUND_SPREAD_DB: f64 = 6.0;
/// Stands for digital silence, which has no spectrum.
const QUIETEST_DB: f64 = -120.0;
const LEAST_FALL_DB: f64 = 3.0;
const FEWEST_FALLS: usize = 10;
const SILENCE_DB: f64 = 25.0;

/// A recording's background, reverberation and length.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Environment {
    /// The level of the quietest frames in each of the [bands](Self::BAND_EDGES_HZ) that the rate holds, in
    /// decibels about their mean. Empty where the sound has no silence.
    pub background_db: Vec<f64>,
    /// How fast the level falls, in decibels a second, as each of [`DECAYS`](Self::DECAYS). Reverberation sets
    /// the limit to that. Empty where it seldom falls.
    pub decay_db_per_s: Vec<f64>,
    /// The length in seconds without the silences, which are a sign of disease.
    pub sounding_seconds: f64,
}

impl Environment {
    /// The edges of the background's bands.
    pub const BAND_EDGES_HZ: [f64; 11] =
        [50.0, 200.0, 400.0, 800.0, 1200.0, 1800.0, 2600.0, 3600.0, 5200.0, 7600.0, 14000.0];
    /// What each rate of decay is.
    pub const DECAYS: [&str; 3] =
        ["75th percentile", "90th percentile", "90th percentile of the treble"];

    pub(crate) fn of(sound: &Sound) -> Self {
        let step = sound.rate().samples_in(STEP_SECONDS).max(2);
        let powers = |power: fn(&[f32]) -> f32| {
            let steps = sound.samples().chunks_exact(step);
            Vec::from_iter(steps.map(|samples| f64::from(power(samples)) / step as f64))
        };
        let whole = powers(|samples| samples.iter().map(|sample| sample * sample).sum());
        let treble = powers(|samples| samples.array_windows().map(|[a, b]| (b - a).powi(2)).sum());
        let levels = smoothed_db(&whole, FRAME_STEPS);
        let (quiet, loud) = extremes(&levels);
        let silence = (quiet + 5.0).min(loud - MARGIN_DB).max(loud - SILENCE_DB);
        let sounding = levels.iter().filter(|&&level| level > silence).count();
        let (whole, treble) = (falls(&whole), falls(&treble));
        let decays = [(&whole, 0.75), (&whole, 0.9), (&treble, 0.9)];
        let has_falls = whole.len().min(treble.len()) >= FEWEST_FALLS;
        Self {
            background_db: background(sound, step, &levels, loud),
            decay_db_per_s: (decays.into_iter().filter(|_| has_falls))
                .map(|(falls, share)| quantile(falls, share))
                .collect(),
            sounding_seconds: sounding as f64 * STEP_SECONDS,
        }
    }
}

fn decibels(power: f64) -> f64 {
    (10.0 * power.log10()).max(QUIETEST_DB)
}

fn smoothed_db(powers: &[f64], steps: usize) -> Vec<f64> {
    powers.windows(steps).map(|window| decibels(mean(window.iter().copied()))).collect()
}

/// The levels of the quiet frames and of the loud ones.
fn extremes(levels: &[f64]) -> (f64, f64) {
    (quantile(levels, 0.02), quantile(levels, 0.95))
}

/// The rate of each fall that stays above the background. One that reaches it may be an editor's cut.
fn falls(powers: &[f64]) -> Vec<f64> {
    let levels = smoothed_db(powers, 2);
    let quiet = extremes(&levels).0;
    let frames = levels.windows(FRAME_STEPS + 1).filter(|frame| {
        frame[0] > quiet + MARGIN_DB && frame[FRAME_STEPS] > quiet + BACKGROUND_SPREAD_DB
    });
    let falls = frames.map(|frame| frame[0] - frame[FRAME_STEPS]);
    let seconds = FRAME_STEPS as f64 * STEP_SECONDS;
    falls.filter(|&fall| fall > LEAST_FALL_DB).map(|fall| fall / seconds).collect()
}

fn background(sound: &Sound, step: usize, levels: &[f64], loud: f64) -> Vec<f64> {
    // An editor's padding is passed over, with the frames that it reaches into.
    let is_padding = |frame: usize| {
        let near = frame.saturating_sub(FRAME_STEPS)..levels.len().min(frame + FRAME_STEPS + 1);
        levels[near].contains(&QUIETEST_DB)
    };
    let is_silent = |&frame: &usize| levels[frame] < loud - MARGIN_DB && !is_padding(frame);
    let mut frames = Vec::from_iter((0..levels.len()).filter(is_silent));
    frames.sort_by(|&a, &b| levels[a].total_cmp(&levels[b]));
    frames.truncate(*BACKGROUND_FRAMES.end());
    let highest = frames.first().map_or(0.0, |&frame| levels[frame] + BACKGROUND_SPREAD_DB);
    frames.retain(|&frame| levels[frame] < highest);
    if !BACKGROUND_FRAMES.contains(&frames.len()) {
        return Vec::new();
    }
    let window = hann(FRAME_STEPS * step);
    let mut transform = RealFft::holding(window.len());
    let mut spectrum = vec![0.0; transform.bins.len()];
    for frame in frames {
        transform.forward_windowed(&sound.samples()[frame * step..][..window.len()], 0.0, &window);
        for (power, bin) in spectrum.iter_mut().zip(&transform.bins) {
            *power += f64::from(bin.norm_sqr());
        }
    }
    let rate = sound.rate().hz();
    let bin = |hz: f64| (hz / rate * transform.size() as f64).ceil() as usize;
    let bands = Environment::BAND_EDGES_HZ.array_windows().filter(|[_, high]| *high < rate / 2.0);
    let bands = Vec::from_iter(
        bands.map(|&[low, high]| decibels(mean(spectrum[bin(low)..bin(high)].iter().copied()))),
    );
    let centre = mean(bands.iter().copied());
    bands.into_iter().map(|level| level - centre).collect()
}

#[cfg(test)]
mod tests {
    use phonara_audio::SampleRate;
    use rand::rngs::Xoshiro256PlusPlus;
    use rand::{RngExt, SeedableRng};

    use super::*;

    /// Ten bursts of noise, 0.2 s each, that die away at this rate over a background of this dullness.
    fn bursts(decay_db_per_s: f32, dullness: f32) -> Environment {
        let (mut rng, mut background) = (Xoshiro256PlusPlus::seed_from_u64(0), 0.0);
        let sample = |index: usize| {
            let after = ((index % 9_600) as f32 / 16_000.0 - 0.2).max(0.0);
            background = dullness * background + rng.random_range(-1e-4..1e-4);
            background + rng.random_range(-0.3..0.3) * 10_f32.powf(-decay_db_per_s * after / 20.0)
        };
        Environment::of(&Sound::new((0..96_000).map(sample).collect(), SampleRate::of(16_000)))
    }

    #[test]
    fn a_known_decay_background_and_length_are_recovered() {
        let (live, dry) = (bursts(250.0, 0.0), bursts(600.0, 0.9));
        assert!(live.decay_db_per_s.iter().all(|rate| (rate / 250.0 - 1.0).abs() < 0.15));
        assert!((dry.decay_db_per_s[1] / 600.0 - 1.0).abs() < 0.15);
        assert!(live.background_db.iter().all(|level| level.abs() < 2.0));
        assert!(dry.background_db[0] - dry.background_db[8] > 20.0);
        assert!((dry.sounding_seconds - 2.5).abs() < 0.3);
    }

    #[test]
    fn a_sound_with_no_silence_tells_nothing_of_its_room() {
        let steady = bursts(0.0, 0.0);
        assert!(steady.background_db.is_empty() && steady.decay_db_per_s.is_empty());
    }
}
