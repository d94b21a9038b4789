//! The Acoustic Breathiness Index (Barsties von Latoszek et al. 2017).

use std::ops::Range;

use phonara_audio::Sound;
use realfft::num_complex::Complex32;

use super::excitation::glottal_to_noise_excitation;
use super::quality::{JoinedSound, TOO_LITTLE_VOICE};
use crate::families::perturbation;
use crate::family::{Outcome, finite_or};
use crate::spectrum::RealFft;
use crate::stats::{deviation, mean};

const FRAME_SECONDS: f64 = 0.1;
const NOISE_BAND_HZ: Range<f64> = 6_000.0..10_000.0;
/// Where Dejonckere and Lebacq (1996) compare harmonics with the valleys between them.
const HARMONICS_HZ: Range<f64> = 500.0..1_500.0;
const PITCH_HZ: Range<f64> = 60.0..400.0;
const HARMONIC_REACH_HZ: f64 = 20.0;

pub(super) fn index(joined: &JoinedSound) -> Outcome {
    let (sound, pulses) = (&joined.sound, joined.pulses(70.0, 600.0));
    let [jitter_pct, ..] = perturbation::jitter(&pulses);
    let [shimmer_pct, shimmer_db, ..] = perturbation::shimmer(sound, &pulses);
    let period_sd = deviation(&perturbation::regular_periods(&pulses).concat());
    let [high_noise, emergence, h1_h2] = spectral_terms(sound);
    let sum = 5.044_774_091_5
        - 0.172 * joined.cpps?
        - 0.193 * jitter_pct
        - 1.283 * glottal_to_noise_excitation(sound)
        - 0.396 * high_noise
        + 0.01 * emergence
        + 0.017 * h1_h2
        + 1.473 * shimmer_db
        - 0.088 * shimmer_pct
        - 68.295 * period_sd;
    finite_or(2.925_740_039_4 * sum, TOO_LITTLE_VOICE)
}

/// The means over frames of Hfno-6000, Dejonckere's harmonics-to-noise ratio, and H1-H2.
fn spectral_terms(sound: &Sound) -> [f64; 3] {
    let (rate, length) = (sound.rate().hz(), sound.rate().samples_in(FRAME_SECONDS));
    let mut transform = RealFft::holding(length.next_power_of_two());
    let bin_hz = rate / transform.size() as f64;
    let terms = |frame: &[f32]| {
        transform.forward(frame);
        let power =
            Vec::from_iter(transform.bins.iter().map(|bin| f64::from(bin.norm_sqr()) + 1e-20));
        for (bin, power) in transform.bins.iter_mut().zip(&power) {
            *bin = Complex32::new(power.ln() as f32, 0.0);
        }
        let cepstrum = transform.inverse();
        let periods = (rate / PITCH_HZ.end) as usize..(rate / PITCH_HZ.start) as usize;
        let period = periods.max_by(|&a, &b| cepstrum[a].total_cmp(&cepstrum[b])).unwrap_or(1);

        let bins = |band: Range<f64>| {
            (band.start / bin_hz) as usize..((band.end / bin_hz) as usize + 1).min(power.len())
        };
        let strongest = |hz: f64| {
            let near = bins(hz - HARMONIC_REACH_HZ..hz + HARMONIC_REACH_HZ);
            near.max_by(|&a, &b| power[a].total_cmp(&power[b])).unwrap_or(0)
        };
        let db = |power: f64| 10.0 * power.log10();
        let lowest = |band| db(power[bins(band)].iter().copied().fold(f64::MAX, f64::min));
        let level = |band| db(mean(power[bins(band)].iter().copied()));
        let floor = lowest(0.0..rate / 2.0);
        let high_noise = (level(0.0..NOISE_BAND_HZ.start) - floor) / (level(NOISE_BAND_HZ) - floor);

        let f0 = rate / period as f64;
        let peak = |number: f64| db(power[strongest(number * f0)]);
        let numbers = (HARMONICS_HZ.start / f0).ceil() as u32..=(HARMONICS_HZ.end / f0) as u32;
        let emergence = mean(numbers.map(f64::from).map(|number| {
            peak(number)
                - lowest(number * f0 + HARMONIC_REACH_HZ..(number + 1.0) * f0 - HARMONIC_REACH_HZ)
        }));
        [high_noise, emergence, peak(1.0) - peak(2.0)]
    };
    let frames = Vec::from_iter(sound.samples().chunks_exact(length).map(terms));
    std::array::from_fn(|term| {
        mean(frames.iter().map(|frame| frame[term]).filter(|value| value.is_finite()))
    })
}
