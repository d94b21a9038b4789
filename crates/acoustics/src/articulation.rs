//! Whether the mouth is moving. In speech the formants shift from syllable to syllable, and
//! consonants break the sound. Tremor and roughness change a vowel's level and pitch, but leave its
//! formants where they are.

use std::ops::Range;

use phonara_audio::Sound;

use crate::frames::{Frames, around, hann, runs};
use crate::kernels::{dot, vectorised};
use crate::mel::{BANDS, audible, bands};
use crate::spectrum::RealFft;
use crate::stats::{length_at_share_of_time, quantile};

const WINDOW_SECONDS: f64 = 0.025;
const STEP_SECONDS: f64 = 0.02;
const TOP_HZ: f64 = 3_600.0;
/// The lowest bands go on sounding through a consonant.
const FIRST_FORMANT_BAND: usize = 4;
const LOUD_RANGE_DB: f64 = 22.0;
const OVER_NOISE_DB: f64 = 3.0;
/// Spectra are averaged over this many frames, which smooths roughness but not syllables.
const SMOOTHING_FRAMES: usize = 5;
/// A consonant lies this far under the sound within `CONSONANT_REACH` frames on both sides.
const CONSONANT_DIP_DB: f64 = 10.0;
const CONSONANT_REACH: usize = 14;

pub(crate) struct Articulation {
    pub frames: Frames,
    /// Each frame's power in mel bands, raised by 3 dB an octave so that F2 weighs as F1 does.
    spectra: Vec<[f32; BANDS]>,
    centres_hz: [f32; BANDS],
    /// Each frame's level, in decibels on an arbitrary scale.
    pub db: Vec<f64>,
    /// The same of the formants' band, over three frames.
    formant_db: Vec<f64>,
}

/// How a stretch of sound is articulated.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Movement {
    /// The median shift of the spectrum in 0.2 s, as an earth mover's distance in mel bands.
    /// NaN in a very short sound.
    pub formant_shift: f64,
    /// How long the sound usually goes on between consonants or pauses.
    pub unbroken_seconds: f64,
}

impl Movement {
    /// Over 1 for speech. The longer a sound goes unbroken, the more its formants must move.
    pub fn speech_likeness(&self) -> f64 {
        self.formant_shift / (0.95 + 0.65 * self.unbroken_seconds).min(2.0)
    }
}

impl Articulation {
    pub fn of(sound: &Sound) -> Self {
        let window = hann(sound.rate().samples_in(WINDOW_SECONDS));
        let mut transform = RealFft::holding(window.len());
        let bin_hz = sound.rate().hz() / transform.size() as f64;
        let bands = bands(TOP_HZ.min(0.45 * sound.rate().hz()), bin_hz);
        let centres_hz: [f32; BANDS] = std::array::from_fn(|band| {
            (bands[band].0 as f32 + 0.5 * bands[band].1.len() as f32) * bin_hz as f32
        });
        let frames = Frames::within(sound, WINDOW_SECONDS, STEP_SECONDS);
        let mut power = vec![0.0; bands[BANDS - 1].0 + bands[BANDS - 1].1.len()];
        let mut spectra: Vec<[f32; BANDS]> = Vec::with_capacity(frames.count);
        vectorised(
            #[inline(always)]
            || {
                for time in frames.times() {
                    transform.forward_windowed(around(sound, time, window.len()), 0.0, &window);
                    for (power, bin) in power.iter_mut().zip(&transform.bins) {
                        *power = bin.norm_sqr();
                    }
                    let spectrum = spectra.push_mut([0.0; BANDS]);
                    for (sum, (first, weights)) in spectrum.iter_mut().zip(&bands) {
                        *sum = dot(&power[*first..], weights);
                    }
                }
            },
        );
        let level = |frames: &[[f32; BANDS]], first: usize| {
            let power: f32 = frames.iter().flat_map(|bands| &bands[first..]).sum();
            10.0 * (f64::from(power) / frames.len() as f64).max(1e-20).log10()
        };
        let db = spectra.chunks(1).map(|frame| level(frame, 0)).collect();
        let near = |frame: usize| &spectra[frame.saturating_sub(1)..frames.count.min(frame + 2)];
        let formant_db = (0..frames.count).map(|at| level(near(at), FIRST_FORMANT_BAND)).collect();
        for spectrum in &mut spectra {
            spectrum.iter_mut().zip(centres_hz).for_each(|(power, hz)| *power *= hz);
        }
        Self { frames, spectra, centres_hz, db, formant_db }
    }

    /// Those of some frames that are [`audible`].
    pub fn audible(&self, frames: impl Iterator<Item = usize>) -> Vec<usize> {
        audible(frames, |&frame| self.db[frame])
    }

    /// The movement in some audible frames, which are in order.
    pub fn movement(&self, frames: &[usize]) -> Movement {
        let cumulative_shape = |group: &[usize; SMOOTHING_FRAMES]| {
            let mut total = 0.0;
            let shape: [f32; BANDS] = std::array::from_fn(|band| {
                total += group.iter().map(|&frame| self.spectra[frame][band]).sum::<f32>().sqrt();
                total
            });
            shape.map(|sum| sum / total)
        };
        let shapes = Vec::from_iter(frames.as_chunks().0.iter().map(cumulative_shape));
        let shift = |[from, _, to]: &[[f32; BANDS]; 3]| {
            from.iter().zip(to).map(|(a, b)| f64::from((a - b).abs())).sum::<f64>()
        };
        Movement {
            formant_shift: quantile(&Vec::from_iter(shapes.array_windows().map(shift)), 0.5),
            unbroken_seconds: self.unbroken_seconds(frames),
        }
    }

    fn unbroken_seconds(&self, frames: &[usize]) -> f64 {
        let (Some(&first), Some(&last), db) = (frames.first(), frames.last(), &self.formant_db)
        else {
            return 0.0;
        };
        let levels = Vec::from_iter(frames.iter().map(|&frame| db[frame]));
        let loud = quantile(&levels, 0.95);
        // In a noisy room the pauses are not far under the voice.
        let between = (first..last).filter(|frame| frames.binary_search(frame).is_err());
        let between = Vec::from_iter(between.map(|frame| db[frame]));
        let noise = Some(quantile(&between, 0.5) + OVER_NOISE_DB)
            .filter(|&noise| 3 * between.len() > frames.len() && noise < loud - OVER_NOISE_DB);
        let threshold = noise.unwrap_or(f64::MIN).max(loud - LOUD_RANGE_DB);
        let highest = |near: Range<usize>| db[near].iter().copied().fold(f64::MIN, f64::max);
        let is_open = |frame: usize| {
            let before = highest(frame.saturating_sub(CONSONANT_REACH)..frame + 1);
            let after = highest(frame..db.len().min(frame + CONSONANT_REACH + 1));
            db[frame] > threshold && before.min(after) - db[frame] < CONSONANT_DIP_DB
        };
        let lengths = runs((first..=last).map(is_open)).into_iter().map(|run| run.len());
        length_at_share_of_time(lengths, 0.5) * STEP_SECONDS
    }

    /// Whether a vowel is /i/, which has less power where /a/ has F1 and F2 than it has above.
    pub fn is_front_vowel(&self, frames: &[usize]) -> bool {
        let power = |band_hz: Range<f32>| {
            let bands = (0..BANDS).filter(|&band| band_hz.contains(&self.centres_hz[band]));
            bands.flat_map(|band| frames.iter().map(move |&at| self.spectra[at][band])).sum::<f32>()
        };
        power(750.0..1_500.0) < 0.7 * power(1_800.0..3_400.0)
    }
}
