//! The Acoustic Voice Quality Index, version 03.01 (Barsties and Maryn 2016).

use std::ops::Range;

use phonara_audio::Sound;

use crate::analysis::Analysis;
use crate::cycles::pulse_times;
use crate::families::{cepstrum, noise, perturbation};
use crate::family::{Outcome, finite_or};
use crate::filter::sharply_resampled;
use crate::pitch::{PitchSearch, PitchTrack};
use crate::spectrum::RealFft;
use crate::stats::{line, mean};

const LOW_BAND_HZ: Range<usize> = 0..1_000;
const TOP_HZ: usize = 10_000;
pub(super) const TOO_LITTLE_VOICE: &str = "combined: too little voice";

/// The joined sound, and what both indices take from it.
pub(super) struct JoinedSound {
    pub sound: Sound,
    pub cpps: Outcome,
}

impl JoinedSound {
    pub fn of(sound: Sound) -> Self {
        let cpps = cepstrum::cpps(&Analysis::plain(sharply_resampled(&sound, cepstrum::RATE)));
        Self { sound, cpps }
    }

    pub fn pulses(&self, floor_hz: f64, ceiling_hz: f64) -> Vec<f64> {
        let search =
            PitchSearch { floor_hz, ceiling_hz, step: 0.75 / floor_hz, ..PitchSearch::USUAL };
        pulse_times(&self.sound, &PitchTrack::of(&self.sound, search))
    }
}

pub(super) fn index(joined: &JoinedSound) -> Outcome {
    let sound = &joined.sound;
    let [shimmer_pct, shimmer_db, ..] = perturbation::shimmer(sound, &joined.pulses(50.0, 400.0));
    let (hnr, [slope, tilt]) = (noise::hnr_of_voiced_frames(sound), slope_and_tilt(sound));
    let sum = 4.152 - 0.177 * joined.cpps? - 0.006 * hnr - 0.037 * shimmer_pct
        + 0.941 * shimmer_db
        + 0.01 * slope
        + 0.093 * tilt;
    finite_or(2.8902 * sum, TOO_LITTLE_VOICE)
}

/// Of the spectrum of the whole sound in bins of 1 Hz. Short frames would fill the valleys between
/// harmonics, which moves a line through decibels.
fn slope_and_tilt(sound: &Sound) -> [f64; 2] {
    let mut transform = RealFft::holding(sound.samples().len().next_power_of_two());
    transform.forward(sound.samples());
    let bins_a_hertz = transform.size() as f64 / sound.rate().hz();
    let top = TOP_HZ.min(sound.rate().hz() as usize / 2);
    let power_at = |hz: usize| {
        let [low, high] = [hz, hz + 1].map(|hz| (hz as f64 * bins_a_hertz).round() as usize);
        mean(transform.bins[low..high.max(low + 1)].iter().map(|bin| f64::from(bin.norm_sqr())))
    };
    let power = Vec::from_iter((0..top).map(power_at));
    let (intercept, slope) = line((1..top).map(|hz| (hz as f64, power[hz].max(1e-30).ln())));
    let ratio = |power: &dyn Fn(usize) -> f64| {
        10.0 * (mean((LOW_BAND_HZ.end..top).map(power)) / mean(LOW_BAND_HZ.map(power))).log10()
    };
    [ratio(&|hz| power[hz]), ratio(&|hz| (intercept + slope * hz as f64).exp())]
}
