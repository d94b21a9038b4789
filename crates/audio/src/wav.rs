//! WAV files in memory.

use std::io::Cursor;

use hound::{Sample, SampleFormat, WavSpec, WavWriter};

use crate::{SampleRate, Sound};

impl Sound {
    /// The bytes of a 16-bit WAV file of this sound.
    pub fn to_wav(&self) -> Vec<u8> {
        let samples = self.samples().iter().map(|sample| (sample * 32768.0).round() as i16);
        encoded(samples, SampleFormat::Int, 1, self.rate()).expect("writing to memory cannot fail")
    }
}

/// `samples` have their channels interleaved, and are of a type that `sample_format` takes.
pub(crate) fn encoded<T: Sample>(
    mut samples: impl ExactSizeIterator<Item = T>,
    sample_format: SampleFormat,
    channels: u16,
    rate: SampleRate,
) -> hound::Result<Vec<u8>> {
    let (sample_rate, bits_per_sample) = (rate.hz() as u32, 8 * size_of::<T>() as u16);
    let mut bytes = Cursor::new(Vec::with_capacity(samples.len() * size_of::<T>() + 128));
    let spec = WavSpec { channels, sample_rate, bits_per_sample, sample_format };
    let mut writer = WavWriter::new(&mut bytes, spec)?;
    samples.try_for_each(|sample| writer.write_sample(sample))?;
    writer.finalize()?;
    Ok(bytes.into_inner())
}
