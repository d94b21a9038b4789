//! Butterworth filters run forwards and backwards, so that no cycle is moved or skewed.

use std::f64::consts::{PI, SQRT_2};

use phonara_audio::Sound;

/// Keeps the state out of the subnormal range, where arithmetic is slow, in digital silence.
const BIAS: f64 = 1e-25;

pub(crate) fn high_passed(sound: Sound, hz: f64) -> Sound {
    filtered(sound, hz, |_| [1.0, -2.0, 1.0])
}

pub(crate) fn low_passed(sound: Sound, hz: f64) -> Sound {
    filtered(sound, hz, |k| [k * k, 2.0 * k * k, k * k])
}

fn filtered(sound: Sound, hz: f64, numerator: fn(f64) -> [f64; 3]) -> Sound {
    let rate = sound.rate();
    let k = (PI * hz / rate.hz()).tan();
    let norm = 1.0 / (1.0 + SQRT_2 * k + k * k);
    let b = numerator(k).map(|b| b * norm);
    let a = [2.0 * (k * k - 1.0) * norm, (1.0 - SQRT_2 * k + k * k) * norm];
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
