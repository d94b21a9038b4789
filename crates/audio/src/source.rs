//! Where audio is: in a file, or in memory.

use std::fs::File;
use std::io::{self, Cursor};
use std::path::{Path, PathBuf};

use bytes::Bytes;
use symphonia::core::io::MediaSource;

use crate::error::MAX_CHANNELS;
use crate::{AudioError, SampleRate};

/// An audio file, or the content of one that is not on disk.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Source {
    /// Where the file is, or what the content is called.
    pub path: PathBuf,
    /// The content, where it is in memory.
    pub content: Option<Bytes>,
}

impl Source {
    /// A file's content under a name.
    pub fn held(name: impl Into<PathBuf>, content: impl Into<Bytes>) -> Self {
        Self { path: name.into(), content: Some(content.into()) }
    }

    /// Samples where 1 is full scale, with their channels interleaved. They are then read as a file's are.
    pub fn of_samples(
        name: impl Into<PathBuf>,
        samples: &[f32],
        channels: usize,
        rate: SampleRate,
    ) -> Result<Self, AudioError> {
        if !(1..=MAX_CHANNELS).contains(&channels) {
            return Err(AudioError::TooManyChannels(channels));
        }
        // A WAV header counts its bytes in 32 bits.
        if size_of_val(samples) > (u32::MAX - 1024) as usize {
            return Err(AudioError::Unsupported("over 4 GiB of samples".into()));
        }
        let samples = samples.iter().copied();
        let bytes = crate::wav::encoded(samples, hound::SampleFormat::Float, channels as u16, rate);
        Ok(Self::held(name, bytes.map_err(io::Error::other)?))
    }

    pub(crate) fn open(&self) -> io::Result<Box<dyn MediaSource>> {
        Ok(match &self.content {
            Some(content) => Box::new(Cursor::new(content.clone())),
            None => Box::new(File::open(&self.path)?),
        })
    }
}

impl<P: AsRef<Path>> From<P> for Source {
    fn from(path: P) -> Self {
        Self { path: path.as_ref().into(), content: None }
    }
}
