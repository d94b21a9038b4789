//! The band that a recording really holds. A telephone call saved at 44.1 kHz still ends at 4 kHz.

use std::f32::consts::PI;

use realfft::RealFftPlanner;

use crate::{SampleRate, Sound};

const USUAL_RATES: [u32; 8] = [4_000, 6_000, 8_000, 11_025, 16_000, 22_050, 32_000, 44_100];
/// Frames spread through the sound; more would tell nothing new.
const MOST_FRAMES: usize = 100;
/// The band under an edge, and the gap left over it for a filter's roll-off, as shares of the edge.
const UNDER: std::ops::Range<f64> = 0.7..0.85;
const OVER: f64 = 1.08;
/// A voice's spectrum never falls this far so quickly, and stays down. A filter's does.
const CLIFF_DB: f32 = 30.0;
/// Under the telephone's band, a soft vowel can fall as far above its second formant. There the
/// cliff must be higher, or what lies over it must be this far under the spectrum's peak.
const TELEPHONE_HZ: u32 = 8_000;
const LOW_CLIFF_DB: f32 = 40.0;
const FILLED_DB: f32 = 20.0;
const EMPTY_DB: f32 = 62.0;

/// The lowest usual sample rate that holds all of the sound: its own, unless it was band-limited.
pub fn usable_rate(sound: &Sound) -> SampleRate {
    let hz = sound.rate().hz();
    let mut lower = USUAL_RATES.into_iter().filter(|&usual| 1.2 * f64::from(usual) < hz).peekable();
    if lower.peek().is_none() {
        return sound.rate();
    }
    let power = mean_spectrum(sound);
    let bin = |frequency: f64| (frequency / hz * 2.0 * (power.len() - 1) as f64) as usize;
    let mean = |bins: &[f32]| bins.iter().sum::<f32>() / bins.len() as f32;
    let peak = power[bin(90.0)..].iter().copied().fold(0.0, f32::max);
    let has_cliff = |&usual: &u32| {
        let edge = f64::from(usual) / 2.0;
        let under = mean(&power[bin(UNDER.start * edge)..bin(UNDER.end * edge)]);
        let over = power[bin(OVER * edge)..].chunks(8).map(mean).fold(0.0, f32::max);
        let inside = &power[bin(0.3 * edge)..bin(0.6 * edge)];
        let is_over_by = |level: f32, db: f32| level > over * 10_f32.powf(db / 10.0);
        match usual {
            TELEPHONE_HZ.. => is_over_by(under, CLIFF_DB),
            // A few test tones are narrow, but no filter made them so.
            _ if !inside.iter().all(|&power| is_over_by(power, FILLED_DB)) => false,
            _ => {
                is_over_by(under, LOW_CLIFF_DB)
                    || is_over_by(under, FILLED_DB) && is_over_by(peak, EMPTY_DB)
            }
        }
    };
    lower.find(has_cliff).map_or(sound.rate(), SampleRate::of)
}

fn mean_spectrum(sound: &Sound) -> Vec<f32> {
    let size = sound.rate().samples_in(0.02).next_power_of_two();
    let transform = RealFftPlanner::new().plan_fft_forward(size);
    // A squared Hann window, whose leakage is far under any recording's noise.
    let window: Vec<f32> = (0..size).map(|i| (PI * i as f32 / size as f32).sin().powi(4)).collect();
    let (mut frame, mut bins) = (transform.make_input_vec(), transform.make_output_vec());
    let mut power = vec![0.0; bins.len()];
    let frames = sound.samples().chunks_exact(size);
    let stride = frames.len().div_ceil(MOST_FRAMES).max(1);
    for samples in frames.step_by(stride) {
        for ((out, sample), weight) in frame.iter_mut().zip(samples).zip(&window) {
            *out = sample * weight;
        }
        transform.process(&mut frame, &mut bins).expect("buffers are sized by the plan");
        power.iter_mut().zip(&bins).for_each(|(sum, bin)| *sum += bin.norm_sqr());
    }
    power
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_narrow_band_is_found_under_a_high_rate() {
        let scramble = |i: u32| {
            (i.wrapping_mul(i).wrapping_mul(2_654_435_761) >> 8) as f32 / (1 << 24) as f32 - 0.5
        };
        let wide = Sound::new((0..48_000).map(scramble).collect(), SampleRate::of(48_000));
        assert_eq!(usable_rate(&wide), wide.rate());
        for narrow in [4_000, 6_000, 8_000, 16_000].map(SampleRate::of) {
            assert_eq!(usable_rate(&wide.resampled(narrow).resampled(wide.rate())), narrow);
        }
    }
}
