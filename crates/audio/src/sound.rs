use std::fmt;
use std::io::Cursor;
use std::ops::Range;

use rubato::audioadapter_buffers::direct::InterleavedSlice;
use rubato::{Fft, FixedSync, Resampler, WindowFunction};
use serde::{Deserialize, Serialize};

use crate::AudioError;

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

    /// The part between two times, clamped to the sound.
    pub fn part(&self, seconds: Range<f64>) -> Self {
        let index = |time: f64| self.rate.samples_in(time).min(self.samples.len());
        let end = index(seconds.end);
        Self::new(self.samples[index(seconds.start).min(end)..end].to_vec(), self.rate)
    }

    /// The sound with its constant offset removed.
    pub fn centred(mut self) -> Self {
        let offset = mean(&self.samples) as f32;
        self.samples.iter_mut().for_each(|sample| *sample -= offset);
        self
    }

    /// The sound at another rate, low-pass filtered so that nothing aliases.
    pub fn resampled(self, rate: SampleRate) -> Self {
        if rate == self.rate || self.samples.is_empty() {
            return Self::new(self.samples, rate);
        }
        // The filter is as long as a chunk, and 64 ms keeps its roll-off within about 100 Hz.
        let chunk = self.rate.samples_in(0.064);
        let (from, to) = (self.rate.0 as usize, rate.0 as usize);
        let window = WindowFunction::BlackmanHarris2;
        let mut resampler = Fft::<f32>::new_custom(from, to, chunk, 1, 1, window, FixedSync::Both)
            .expect("sample rates are positive");
        let length = self.samples.len();
        let input = InterleavedSlice::new(&self.samples, 1, length).expect("one whole channel");
        let output = resampler.process_all(&input, length, None).expect("sized by the resampler");
        Self::new(output.take_data(), rate)
    }

    /// The bytes of a 16-bit WAV file of this sound.
    pub fn to_wav(&self) -> Vec<u8> {
        let spec = hound::WavSpec {
            channels: 1,
            sample_rate: self.rate.0,
            bits_per_sample: 16,
            sample_format: hound::SampleFormat::Int,
        };
        let mut bytes = Cursor::new(Vec::new());
        let written = hound::WavWriter::new(&mut bytes, spec).and_then(|mut writer| {
            for sample in &self.samples {
                writer.write_sample((sample * 32768.0).round() as i16)?;
            }
            writer.finalize()
        });
        written.expect("writing to memory cannot fail");
        bytes.into_inner()
    }
}

fn mean(samples: &[f32]) -> f64 {
    samples.iter().map(|&sample| f64::from(sample)).sum::<f64>() / samples.len().max(1) as f64
}

/// Mean power about the mean, so that a constant offset does not count as sound.
pub(crate) fn variance(samples: &[f32]) -> f64 {
    let centre = mean(samples);
    let squares = samples.iter().map(|&sample| (f64::from(sample) - centre).powi(2));
    squares.sum::<f64>() / samples.len().max(1) as f64
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sine(hz: f64, rate: SampleRate) -> Sound {
        let sample = |i| (std::f64::consts::TAU * hz * i as f64 / rate.hz()).sin() as f32;
        Sound::new((0..rate.samples_in(1.0)).map(sample).collect(), rate)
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
