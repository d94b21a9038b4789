//! Mel-frequency cepstral coefficients per frame (Davis and Mermelstein 1980).

use std::f64::consts::PI;

use phonara_audio::Sound;

use crate::frames::{Frames, around, hann};
use crate::kernels::{dot, sum, vectorised};
use crate::spectrum::Transform;

pub(crate) const COEFFICIENTS: usize = 13;
pub(crate) const BANDS: usize = 26;
const WINDOW_SECONDS: f64 = 0.025;
const STEP_SECONDS: f64 = 0.01;
const LOWEST_HZ: f64 = 50.0;
const HIGHEST_HZ: f64 = 8_000.0;
/// Recorders and resamplers roll off differently just under half the sample rate.
const USABLE_SHARE_OF_RATE: f64 = 0.45;
/// Bands are floored 80 dB under a frame's power, so that an empty band does not set the shape.
const BAND_FLOOR: f32 = 1e-8;

pub(crate) struct MelFrame {
    /// The frame's centre, in seconds.
    pub time: f64,
    /// The frame's power in decibels, on an arbitrary scale.
    pub level_db: f64,
    /// The orthonormal cosine transform of the band powers in decibels.
    pub cepstrum: [f32; COEFFICIENTS],
}

/// A triangular filter: its first bin and its weights.
type Band = (usize, Vec<f32>);

pub(crate) fn mel_frames(sound: &Sound) -> Vec<MelFrame> {
    let rate = sound.rate();
    let window = hann(rate.samples_in(WINDOW_SECONDS));
    let mut transform = Transform::holding(window.len());
    let top_hz = HIGHEST_HZ.min(USABLE_SHARE_OF_RATE * rate.hz());
    let bands = bands(top_hz, rate.hz() / transform.size() as f64);
    let cosines = cosines();
    let (mut frame, mut power) = (vec![0.0; window.len()], vec![0.0; transform.bins.len()]);
    let frames = Frames::within(sound, WINDOW_SECONDS, STEP_SECONDS);
    let mut all = Vec::with_capacity(frames.count);
    vectorised(
        #[inline(always)]
        || {
            for time in frames.times() {
                let samples = around(sound, time, window.len());
                for ((out, sample), weight) in frame.iter_mut().zip(samples).zip(&window) {
                    *out = sample * weight;
                }
                transform.forward(&frame[..samples.len()]);
                power.iter_mut().zip(&transform.bins).for_each(|(out, bin)| *out = bin.norm_sqr());
                let mut energies = [0.0; BANDS];
                for (energy, (first, weights)) in energies.iter_mut().zip(&bands) {
                    *energy = dot(&power[*first..], weights);
                }
                let level = sum(&energies).max(1e-20);
                let decibels = energies.map(|e| 10.0 * e.max(level * BAND_FLOOR).log10());
                let cepstrum = cosines.each_ref().map(|row| dot(row, &decibels));
                all.push(MelFrame { time, level_db: 10.0 * f64::from(level).log10(), cepstrum });
            }
        },
    );
    all
}

fn bands(top_hz: f64, bin_hz: f64) -> Vec<Band> {
    let mel = |hz: f64| (1.0 + hz / 700.0).ln();
    let step = (mel(top_hz) - mel(LOWEST_HZ)) / (BANDS + 1) as f64;
    let edge = |index: usize| 700.0 * ((mel(LOWEST_HZ) + index as f64 * step).exp() - 1.0) / bin_hz;
    let band = |index: usize| {
        let (low, centre, high) = (edge(index), edge(index + 1), edge(index + 2));
        let weight = |bin: f64| ((bin - low) / (centre - low)).min((high - bin) / (high - centre));
        let first = low.ceil() as usize;
        (first, (first..=high as usize).map(|bin| weight(bin as f64) as f32).collect())
    };
    (0..BANDS).map(band).collect()
}

fn cosines() -> [[f32; BANDS]; COEFFICIENTS] {
    std::array::from_fn(|order| {
        let scale = (if order == 0 { 1.0 } else { 2.0 } / BANDS as f64).sqrt();
        let angle = PI * order as f64 / BANDS as f64;
        std::array::from_fn(|band| (scale * (angle * (band as f64 + 0.5)).cos()) as f32)
    })
}
