//! The glottal-to-noise excitation ratio (Michaelis et al. 1997). A glottal pulse excites every band
//! at once, so their envelopes agree; breath noise does not.

use phonara_audio::{SampleRate, Sound};
use realfft::num_complex::Complex32;

use crate::frames::{Frames, around, hann};
use crate::kernels::{dot, sum};
use crate::lpc::{burg, residual};
use crate::spectrum::RealFft;

const RATE: SampleRate = SampleRate::of(10_000);
const ORDER: usize = 13;
const WINDOW_SECONDS: f64 = 0.03;
const STEP_SECONDS: f64 = 0.01;
const BAND_HZ: f64 = 1_000.0;
const BAND_STEP_HZ: f64 = 80.0;
const BANDS: usize = 51;
/// The nearest bands whose centres are half a band apart. Further ones agree less.
const BANDS_APART: usize = 7;

pub(super) fn glottal_to_noise_excitation(sound: &Sound) -> f64 {
    let source = inverse_filtered(&sound.resampled(RATE));
    let mut whole = RealFft::holding(source.len().next_power_of_two());
    whole.forward(&source);
    let bin_hz = RATE.hz() / whole.size() as f64;
    // Moved down to 0 Hz, a band needs only a quarter of the samples.
    let (mut narrow, weights) =
        (RealFft::holding(whole.size() / 4), hann((BAND_HZ / bin_hz) as usize));
    let envelope = |band: usize| {
        let bins = &whole.bins[(band as f64 * BAND_STEP_HZ / bin_hz) as usize..];
        let [real, imaginary] = [Complex32::ONE, Complex32::I].map(|phase| {
            narrow.bins.fill(Complex32::ZERO);
            for ((out, bin), weight) in narrow.bins.iter_mut().zip(bins).zip(&weights) {
                *out = bin * phase * weight;
            }
            narrow.inverse()[..source.len() / 4].to_vec()
        });
        let mut envelope =
            Vec::from_iter(real.iter().zip(imaginary).map(|(re, im)| (re * re + im * im).sqrt()));
        let centre = sum(&envelope) / envelope.len() as f32;
        envelope.iter_mut().for_each(|value| *value -= centre);
        envelope
    };
    let envelopes = Vec::from_iter((0..BANDS).map(envelope));
    let correlation = |(a, b): (&Vec<f32>, &Vec<f32>)| {
        f64::from(dot(a, b)) / (f64::from(dot(a, a)) * f64::from(dot(b, b))).sqrt()
    };
    envelopes.iter().zip(&envelopes[BANDS_APART..]).map(correlation).fold(f64::NAN, f64::max)
}

fn inverse_filtered(sound: &Sound) -> Vec<f32> {
    let (window, step) = (hann(RATE.samples_in(WINDOW_SECONDS)), RATE.samples_in(STEP_SECONDS));
    let of_frame = |time: f64| {
        let samples = around(sound, time, window.len());
        let windowed =
            Vec::from_iter(samples.iter().zip(&window).map(|(sample, weight)| sample * weight));
        let middle = &samples[(samples.len() - step) / 2 - ORDER..][..ORDER + step];
        residual(middle, &burg(&windowed, ORDER))
    };
    Frames::within(sound, WINDOW_SECONDS, STEP_SECONDS).times().flat_map(of_frame).collect()
}
