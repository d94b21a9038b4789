//! Whisper's log-mel spectrogram, which also serves voice activity detection and diarization.

use phonara_tensor::math;
use rayon::prelude::*;
use realfft::RealFftPlanner;

use crate::frames::RATE;

const WINDOW: usize = 400;
const HOP: usize = 160;
const FRAMES_TOGETHER: usize = 256;
/// Hum and rumble lie in the bins under this one, at 120 Hz, and are no part of the level.
const FIRST_SPEECH_BIN: usize = 3;

/// The common logarithm of each band's power, frame after frame.
pub struct LogMel {
    values: Vec<f32>,
    pub(crate) bands: usize,
}

impl LogMel {
    /// The least that a value can be.
    pub const SILENCE: f32 = -10.0;

    /// Also gives each frame's level in decibels.
    pub fn of(samples: &[f32], bands: usize) -> (Self, Vec<f32>) {
        let (frames, filters) = (samples.len() / HOP, filters(bands));
        let transform = RealFftPlanner::<f32>::new().plan_fft_forward(WINDOW);
        let window: Vec<f32> = (0..WINDOW)
            .map(|i| (std::f32::consts::PI * i as f32 / WINDOW as f32).sin().powi(2))
            .collect();
        let (mut values, mut levels) = (vec![0.0; frames * bands], vec![0.0; frames]);
        let blocks = values
            .par_chunks_mut(FRAMES_TOGETHER * bands)
            .zip(levels.par_chunks_mut(FRAMES_TOGETHER));
        blocks.enumerate().for_each(|(block, (values, levels))| {
            let (mut input, mut spectrum) =
                (transform.make_input_vec(), transform.make_output_vec());
            let mut scratch = transform.make_scratch_vec();
            let mut power = vec![0.0; spectrum.len()];
            for ((values, level), frame) in
                values.chunks_exact_mut(bands).zip(levels).zip(block * FRAMES_TOGETHER..)
            {
                fill(&mut input, samples, frame * HOP);
                input.iter_mut().zip(&window).for_each(|(sample, weight)| *sample *= weight);
                transform
                    .process_with_scratch(&mut input, &mut spectrum, &mut scratch)
                    .expect("sized by the transform");
                power.iter_mut().zip(&spectrum).for_each(|(power, bin)| *power = bin.norm_sqr());
                for (value, (first, weights)) in values.iter_mut().zip(&filters) {
                    let bins = weights.iter().zip(&power[*first..]);
                    let total: f32 = bins.map(|(weight, power)| weight * power).sum();
                    *value = total.log10().max(Self::SILENCE);
                }
                let speech = math::sum(&power[FIRST_SPEECH_BIN..], |power| power);
                *level = 10.0 * speech.log10().max(Self::SILENCE);
            }
        });
        (Self { values, bands }, levels)
    }

    /// Every value, frame after frame.
    pub fn into_values(self) -> Vec<f32> {
        self.values
    }

    pub(crate) fn frame(&self, frame: usize) -> &[f32] {
        &self.values[frame * self.bands..][..self.bands]
    }
}

/// The samples around `centre`, mirrored at the ends of the sound.
fn fill(input: &mut [f32], samples: &[f32], centre: usize) {
    if let Some(inside) =
        centre.checked_sub(WINDOW / 2).and_then(|first| samples.get(first..first + WINDOW))
    {
        return input.copy_from_slice(inside);
    }
    let last = samples.len() - 1;
    for (offset, sample) in input.iter_mut().enumerate() {
        let place = (centre + offset).abs_diff(WINDOW / 2);
        *sample = samples[last.saturating_sub(last.abs_diff(place))];
    }
}

/// Triangles of equal area on Slaney's mel scale: each one's first bin, and its weights.
fn filters(bands: usize) -> Vec<(usize, Vec<f32>)> {
    // The scale is linear up to 1 kHz, which is 15 mels, and logarithmic above.
    let step = 6.4_f64.ln() / 27.0;
    let hz = |mel: f64| {
        if mel < 15.0 { mel * 200.0 / 3.0 } else { 1000.0 * ((mel - 15.0) * step).exp() }
    };
    let (top, bin_hz) = (15.0 + (RATE.hz() / 2000.0).ln() / step, RATE.hz() / WINDOW as f64);
    let filter = |band: usize| {
        let [low, peak, high] =
            [0, 1, 2].map(|edge| hz(top * (band + edge) as f64 / (bands + 1) as f64));
        let weight = |bin: usize| {
            let at = bin as f64 * bin_hz;
            (((at - low) / (peak - low)).min((high - at) / (high - peak)).max(0.0) * 2.0
                / (high - low)) as f32
        };
        let first = (low / bin_hz) as usize;
        (first, (first..=(high / bin_hz) as usize).map(weight).collect())
    };
    (0..bands).map(filter).collect()
}
