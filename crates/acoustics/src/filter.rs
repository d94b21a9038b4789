//! Filters that prepare a sound for an analysis.

use std::f64::consts::{PI, SQRT_2};

use phonara_audio::{SampleRate, Sound};

use crate::kernels::{dot, vectorised};
use crate::spectrum::RealFft;

/// Keeps the state out of the subnormal range, where arithmetic is slow, in digital silence.
const BIAS: f64 = 1e-25;
/// Wide enough for the drift of the mains, and to settle within a tenth of a second.
const NOTCH_HZ: f64 = 5.0;
const PRE_EMPHASIS_HZ: f64 = 50.0;
/// Samples on each side in [`interpolated`].
const SINC_DEPTH: usize = 50;

pub(crate) fn high_passed(sound: Sound, hz: f64) -> Sound {
    filtered(sound, hz, |_| [1.0, -2.0, 1.0])
}

pub(crate) fn low_passed(sound: Sound, hz: f64) -> Sound {
    filtered(sound, hz, |k| [k * k, 2.0 * k * k, k * k])
}

/// Removes one steady tone, and little of a voice that passes through its frequency.
pub(crate) fn notched(sound: Sound, hz: f64) -> Sound {
    let rate = sound.rate();
    let (radius, cosine) = (1.0 - PI * NOTCH_HZ / rate.hz(), (2.0 * PI * hz / rate.hz()).cos());
    let gain = 0.5 * (1.0 + radius * radius);
    zero_phase(sound, [gain, -2.0 * gain * cosine, gain], [-2.0 * gain * cosine, radius * radius])
}

/// A Butterworth section.
fn filtered(sound: Sound, hz: f64, numerator: fn(f64) -> [f64; 3]) -> Sound {
    let k = (PI * hz / sound.rate().hz()).tan();
    let norm = 1.0 / (1.0 + SQRT_2 * k + k * k);
    let a = [2.0 * (k * k - 1.0) * norm, (1.0 - SQRT_2 * k + k * k) * norm];
    zero_phase(sound, numerator(k).map(|b| b * norm), a)
}

/// A second-order section run forwards and backwards, so that no cycle is moved or skewed.
fn zero_phase(sound: Sound, b: [f64; 3], a: [f64; 2]) -> Sound {
    let rate = sound.rate();
    let section = || {
        let mut state = [0.0; 2];
        move |sample: &mut f32| {
            let x = f64::from(*sample) + BIAS;
            let y = b[0] * x + state[0];
            state = [(b[1] * x + state[1]) - a[0] * y, b[2] * x - a[1] * y];
            *sample = if y.abs() < 1e-12 { 0.0 } else { y as f32 };
        }
    };
    let mut samples = sound.into_samples();
    samples.iter_mut().for_each(section());
    samples.iter_mut().rev().for_each(section());
    Sound::new(samples, rate)
}

/// Raises the spectrum by 6 dB an octave, which offsets the fall of the glottal source.
pub(crate) fn pre_emphasised(sound: Sound) -> Sound {
    let rate = sound.rate();
    let (share, mut previous) = ((-2.0 * PI * PRE_EMPHASIS_HZ / rate.hz()).exp() as f32, 0.0);
    let mut samples = sound.into_samples();
    samples
        .iter_mut()
        .for_each(|sample| *sample -= share * std::mem::replace(&mut previous, *sample));
    Sound::new(samples, rate)
}

/// A lower rate whose band is flat to its very edge, as Praat's is. A resampler's roll-off there lowers
/// the cepstral peak by about 0.2 dB.
pub(crate) fn sharply_resampled(sound: &Sound, rate: SampleRate) -> Sound {
    let (length, padding) = (sound.samples().len(), sound.rate().samples_in(0.1));
    let mut transform = RealFft::holding(length + padding);
    transform.forward(sound.samples());
    let size = transform.size();
    let edge = (0.5 * rate.hz() / sound.rate().hz() * size as f64) as usize;
    transform.bins[edge..].fill(Default::default());
    let samples = transform.inverse()[..length].iter().map(|sample| sample / size as f32).collect();
    interpolated(&Sound::new(samples, sound.rate()), rate)
}

/// Another rate by a short windowed sinc. Unlike a good resampler it lets a faint mirror image
/// into the new band, and Praat's cepstra of telephone audio depend on that image.
pub(crate) fn interpolated(sound: &Sound, rate: SampleRate) -> Sound {
    let padded = [&[0.0; SINC_DEPTH + 1], sound.samples(), &[0.0; SINC_DEPTH + 1]].concat();
    let count = rate.samples_in(sound.seconds());
    let ratio = sound.rate().hz() / rate.hz();
    let first = 0.5 * ((sound.samples().len() - 1) as f64 - (count - 1) as f64 * ratio) + 1.0;
    let kernel = |fraction: f64| -> Vec<f32> {
        let weight = |tap: usize| {
            let distance = fraction + (SINC_DEPTH - 1) as f64 - tap as f64;
            let reach = SINC_DEPTH as f64 + if distance > 0.0 { fraction } else { 1.0 - fraction };
            let sinc = if distance == 0.0 { 1.0 } else { (PI * distance).sin() / (PI * distance) };
            (sinc * (0.5 + 0.5 * (PI * distance / reach).cos())) as f32
        };
        (0..2 * SINC_DEPTH).map(weight).collect()
    };
    // The fractions come round again after this many samples.
    let cycle =
        (1..=count).find(|&n| (n as f64 * sound.rate().hz()) % rate.hz() == 0.0).unwrap_or(count);
    let place = |index: usize| first + index as f64 * ratio;
    let kernels: Vec<(usize, Vec<f32>)> =
        (0..cycle).map(|i| (place(i) as usize, kernel(place(i).fract()))).collect();
    let stride = (cycle as f64 * ratio).round() as usize;
    let mut samples = vec![0.0; count];
    vectorised(
        #[inline(always)]
        || {
            for (round, samples) in samples.chunks_mut(cycle).enumerate() {
                for (sample, (start, kernel)) in samples.iter_mut().zip(&kernels) {
                    *sample = dot(&padded[round * stride + start + 1..], kernel);
                }
            }
        },
    );
    Sound::new(samples, rate)
}
