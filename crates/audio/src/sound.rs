use std::fmt;
use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::error::{AudioError, MAX_HZ, MIN_HZ};

/// Samples per second, within the range that speech is recorded at.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(try_from = "u32")]
pub struct SampleRate(u32);

impl SampleRate {
    /// The lowest rate read.
    pub const MIN: Self = Self(MIN_HZ);
    /// The highest rate read.
    pub const MAX: Self = Self(MAX_HZ);

    /// A rate known when the program is written.
    ///
    /// # Panics
    /// Outside [`MIN`](Self::MIN) to [`MAX`](Self::MAX). Use `try_from` for a rate from a file.
    pub const fn of(hz: u32) -> Self {
        assert!(hz >= MIN_HZ && hz <= MAX_HZ);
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
        if (MIN_HZ..=MAX_HZ).contains(&hz) { Ok(Self(hz)) } else { Err(AudioError::SampleRate(hz)) }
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
