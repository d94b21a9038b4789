//! Changing the sample rate of a whole sound, or of samples as they arrive.

use std::cell::RefCell;
use std::collections::HashMap;

use rubato::audioadapter_buffers::direct::InterleavedSlice;
use rubato::{Fft, FixedSync, Resampler, WindowFunction};

use crate::{SampleRate, Sound};

/// Whole seconds fall on samples at both rates. Each piece is filtered with a second more on each side.
const PIECE_SECONDS: f64 = 30.0;
const MOST_RESAMPLERS: usize = 32;
const SAMPLES_AT_A_TIME: usize = 1 << 16;

thread_local! {
    // Designing a filter costs more than running it over a vowel, and a study needs only a few.
    static RESAMPLERS: RefCell<HashMap<(SampleRate, SampleRate), Fft<f32>>> = RefCell::default();
}

impl Sound {
    /// The sound at another rate, low-pass filtered so that nothing aliases.
    pub fn resampled(&self, rate: SampleRate) -> Self {
        if rate == self.rate() || self.samples().is_empty() {
            return Self::new(self.samples().to_vec(), rate);
        }
        let design = || {
            // The filter is as long as a chunk, and this keeps its roll-off within about 30 Hz.
            let chunk = self.rate().samples_in(0.24);
            let (from, to) = (self.rate().hz() as usize, rate.hz() as usize);
            Fft::new_custom(from, to, chunk, 1, 1, WindowFunction::BlackmanHarris2, FixedSync::Both)
                .expect("sample rates are positive")
        };
        let length = self.samples().len();
        let input = InterleavedSlice::new(self.samples(), 1, length).expect("one whole channel");
        let output = RESAMPLERS.with_borrow_mut(|resamplers| {
            if resamplers.len() > MOST_RESAMPLERS {
                resamplers.clear();
            }
            resamplers
                .entry((self.rate(), rate))
                .or_insert_with(design)
                .process_all(&input, length, None)
        });
        Self::new(output.expect("sized by the resampler").take_data(), rate)
    }

    /// The sound at a rate no higher than its own, in the same memory, so that a long recording is
    /// never held twice.
    pub fn limited_to(self, rate: SampleRate) -> Self {
        if rate >= self.rate() {
            return self;
        }
        let mut downsampler = Downsampler::new(self.rate(), rate, 0);
        let (mut samples, mut written) = (self.into_samples(), 0);
        for start in (0..samples.len()).step_by(SAMPLES_AT_A_TIME) {
            downsampler.push(&samples[start..samples.len().min(start + SAMPLES_AT_A_TIME)]);
            // Fewer samples come out than went in, so they land on ones that have been read.
            samples[written..][..downsampler.ready.len()].copy_from_slice(&downsampler.ready);
            written += std::mem::take(&mut downsampler.ready).len();
        }
        samples.truncate(written);
        samples.extend(downsampler.finish().into_samples());
        Self::new(samples, rate)
    }

    /// The sound at another rate, without a copy unless that is a higher one.
    pub fn into_rate(self, rate: SampleRate) -> Self {
        if rate > self.rate() { self.resampled(rate) } else { self.limited_to(rate) }
    }
}

pub(crate) struct Downsampler {
    from: SampleRate,
    to: SampleRate,
    waiting: Vec<f32>,
    /// The seconds at the start of `waiting` that have been given out already.
    margin: f64,
    ready: Vec<f32>,
}

impl Downsampler {
    /// Makes room for `expected` samples at the first rate.
    pub fn new(from: SampleRate, most: SampleRate, expected: usize) -> Self {
        let to = from.min(most);
        let ready = Vec::with_capacity(to.samples_in(expected as f64 / from.hz()) + 1);
        Self { from, to, waiting: Vec::new(), margin: 0.0, ready }
    }

    pub fn push(&mut self, samples: &[f32]) {
        if self.from == self.to {
            return self.ready.extend_from_slice(samples);
        }
        self.waiting.extend_from_slice(samples);
        while let Some(piece) =
            self.waiting.get(..self.from.samples_in(self.margin + PIECE_SECONDS + 1.0))
        {
            let piece = Sound::new(piece.to_vec(), self.from).resampled(self.to);
            self.ready.extend(piece.into_part(self.margin..self.margin + PIECE_SECONDS).samples());
            self.waiting.drain(..self.from.samples_in(self.margin + PIECE_SECONDS - 1.0));
            self.margin = 1.0;
        }
    }

    /// What is ready, and then the rest.
    pub fn finish(mut self) -> Sound {
        let rest = Sound::new(self.waiting, self.from).resampled(self.to);
        self.ready.extend(rest.into_part(self.margin..f64::MAX).samples());
        Sound::new(self.ready, self.to)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::sound::variance;

    fn sine(hz: f64, rate: SampleRate) -> Sound {
        let sample = |i| (std::f64::consts::TAU * hz * i as f64 / rate.hz()).sin() as f32;
        Sound::new((0..rate.samples_in(1.0)).map(sample).collect(), rate)
    }

    #[test]
    fn resampling_in_place_equals_resampling_a_copy() {
        let sound = Sound::new(
            (0..800_123).map(|i| (i as f32 * 0.01).sin()).collect(),
            SampleRate::of(11_025),
        );
        let rate = SampleRate::of(8_000);
        let (copy, in_place) = (sound.resampled(rate), sound.limited_to(rate));
        assert_eq!(in_place.samples().len(), copy.samples().len());
        assert!(in_place.samples().iter().zip(copy.samples()).all(|(a, b)| (a - b).abs() < 1e-4));
    }

    #[test]
    fn resampling_keeps_the_passband_and_removes_what_would_alias() {
        let (high, low) = (SampleRate::of(44_100), SampleRate::of(8_000));
        let power = |hz| variance(sine(hz, high).resampled(low).part(0.2..0.8).samples());
        assert!((power(3_500.0) - 0.5).abs() < 1e-3);
        assert!(power(4_200.0) < 1e-9);
        assert_eq!(sine(100.0, high).resampled(low).samples().len(), 8_000);
    }
}
