use std::cell::RefCell;
use std::collections::HashMap;
use std::fmt;
use std::ops::Range;

use rubato::audioadapter_buffers::direct::InterleavedSlice;
use rubato::{Fft, FixedSync, Resampler, WindowFunction};
use serde::{Deserialize, Serialize};

use crate::AudioError;
use crate::limiter::Limiter;

const MOST_RESAMPLERS: usize = 32;
const SAMPLES_AT_A_TIME: usize = 1 << 16;

thread_local! {
    // Designing a filter costs more than running it over a vowel, and a study needs only a few.
    static RESAMPLERS: RefCell<HashMap<(SampleRate, SampleRate), Fft<f32>>> = RefCell::default();
}

/// Samples per second, within the range that speech is recorded at.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(try_from = "u32")]
pub struct SampleRate(u32);

impl SampleRate {
    /// The lowest rate read.
    pub const MIN: Self = Self(4_000);
    /// The highest rate read.
    pub const MAX: Self = Self(384_000);

    /// A rate known when the program is written.
    ///
    /// # Panics
    /// Outside [`MIN`](Self::MIN) to [`MAX`](Self::MAX). Use `try_from` for a rate from a file.
    pub const fn of(hz: u32) -> Self {
        assert!(hz >= Self::MIN.0 && hz <= Self::MAX.0);
        Self(hz)
    }

    /// The rate in hertz.
    pub fn hz(self) -> f64 {
        f64::from(self.0)
    }

    /// The whole number of samples nearest to a duration.
    pub fn samples_in(self, seconds: f64) -> usize {
        (seconds * self.hz()).round() as usize
    }
}

impl TryFrom<u32> for SampleRate {
    type Error = AudioError;

    fn try_from(hz: u32) -> Result<Self, AudioError> {
        let allowed = Self::MIN.0..=Self::MAX.0;
        if allowed.contains(&hz) { Ok(Self(hz)) } else { Err(AudioError::SampleRate(hz)) }
    }
}

impl fmt::Display for SampleRate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} Hz", self.0)
    }
}

/// One channel of samples, where 1 is full scale, and their rate.
#[derive(Clone, Debug, PartialEq)]
pub struct Sound {
    samples: Vec<f32>,
    rate: SampleRate,
}

impl Sound {
    /// Joins samples to their rate.
    pub fn new(samples: Vec<f32>, rate: SampleRate) -> Self {
        Self { samples, rate }
    }

    /// The samples.
    pub fn samples(&self) -> &[f32] {
        &self.samples
    }

    /// The samples, without a copy.
    pub fn into_samples(self) -> Vec<f32> {
        self.samples
    }

    /// The sample rate.
    pub fn rate(&self) -> SampleRate {
        self.rate
    }

    /// The length in seconds.
    pub fn seconds(&self) -> f64 {
        self.samples.len() as f64 / self.rate.hz()
    }

    /// The samples between two times, clamped to the sound.
    fn indices(&self, seconds: Range<f64>) -> Range<usize> {
        let index = |time: f64| self.rate.samples_in(time).min(self.samples.len());
        index(seconds.start).min(index(seconds.end))..index(seconds.end)
    }

    /// A copy of the part between two times.
    pub fn part(&self, seconds: Range<f64>) -> Self {
        Self::new(self.samples[self.indices(seconds)].to_vec(), self.rate)
    }

    /// The part between two times, in the same memory.
    pub fn into_part(mut self, seconds: Range<f64>) -> Self {
        let kept = self.indices(seconds);
        self.samples.truncate(kept.end);
        self.samples.drain(..kept.start);
        self
    }

    /// The sound closed up over these spans, which are in order, in the same memory.
    pub fn without(mut self, spans: impl IntoIterator<Item = Range<f64>>) -> Self {
        let (mut written, mut read, end) = (0, 0, self.seconds());
        for span in spans.into_iter().chain([end..end]) {
            let gone = self.indices(span);
            let kept = read..gone.start.max(read);
            if written < kept.start {
                self.samples.copy_within(kept.clone(), written);
            }
            (written, read) = (written + kept.len(), gone.end.max(read));
        }
        self.samples.truncate(written);
        self
    }

    /// The mean of the samples.
    pub fn offset(&self) -> f32 {
        mean_of(&self.samples, |sample| sample) as f32
    }

    /// The sound with its constant offset removed.
    pub fn centred(mut self) -> Self {
        let offset = self.offset();
        self.samples.iter_mut().for_each(|sample| *sample -= offset);
        self
    }

    /// The sound at another rate, low-pass filtered so that nothing aliases.
    pub fn resampled(&self, rate: SampleRate) -> Self {
        if rate == self.rate || self.samples.is_empty() {
            return Self::new(self.samples.clone(), rate);
        }
        let design = || {
            // The filter is as long as a chunk, and this keeps its roll-off within about 30 Hz.
            let chunk = self.rate.samples_in(0.24);
            let (from, to) = (self.rate.0 as usize, rate.0 as usize);
            Fft::new_custom(from, to, chunk, 1, 1, WindowFunction::BlackmanHarris2, FixedSync::Both)
                .expect("sample rates are positive")
        };
        let length = self.samples.len();
        let input = InterleavedSlice::new(&self.samples, 1, length).expect("one whole channel");
        let output = RESAMPLERS.with_borrow_mut(|resamplers| {
            if resamplers.len() > MOST_RESAMPLERS {
                resamplers.clear();
            }
            resamplers
                .entry((self.rate, rate))
                .or_insert_with(design)
                .process_all(&input, length, None)
        });
        Self::new(output.expect("sized by the resampler").take_data(), rate)
    }

    /// The sound at a rate no higher than its own, in the same memory, so that a long recording is
    /// never held twice.
    pub fn limited_to(mut self, rate: SampleRate) -> Self {
        if rate >= self.rate {
            return self;
        }
        let (mut limiter, mut written) = (Limiter::new(self.rate, rate, 0), 0);
        for start in (0..self.samples.len()).step_by(SAMPLES_AT_A_TIME) {
            limiter.push(&self.samples[start..self.samples.len().min(start + SAMPLES_AT_A_TIME)]);
            // Fewer samples come out than went in, so they land on ones that have been read.
            self.samples[written..][..limiter.ready.len()].copy_from_slice(&limiter.ready);
            written += std::mem::take(&mut limiter.ready).len();
        }
        self.samples.truncate(written);
        self.samples.extend(limiter.finish().samples);
        Self::new(self.samples, rate)
    }

    /// The sound at another rate, without a copy unless that is a higher one.
    pub fn into_rate(self, rate: SampleRate) -> Self {
        if rate > self.rate { self.resampled(rate) } else { self.limited_to(rate) }
    }

    /// The bytes of a 16-bit WAV file of this sound.
    pub fn to_wav(&self) -> Vec<u8> {
        let samples = self.samples.iter().map(|sample| (sample * 32768.0).round() as i16);
        crate::wav::encoded(samples, hound::SampleFormat::Int, 1, self.rate)
            .expect("writing to memory cannot fail")
    }
}

/// The mean of a function of the samples, summed in lanes so that it vectorises.
fn mean_of(samples: &[f32], term: impl Fn(f64) -> f64) -> f64 {
    let (chunks, rest) = samples.as_chunks::<8>();
    let mut sums = [0.0; 8];
    for chunk in chunks {
        sums.iter_mut().zip(chunk).for_each(|(sum, &sample)| *sum += term(sample.into()));
    }
    let total: f64 = sums.into_iter().chain(rest.iter().map(|&sample| term(sample.into()))).sum();
    total / samples.len().max(1) as f64
}

/// Mean power about the mean, so that a constant offset does not count as sound.
pub(crate) fn variance(samples: &[f32]) -> f64 {
    let centre = mean_of(samples, |sample| sample);
    mean_of(samples, |sample| (sample - centre) * (sample - centre))
}

#[cfg(test)]
mod tests {
    use super::*;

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
