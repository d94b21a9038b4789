//! A file's audio track, decoded block by block.

use std::io::{ErrorKind, Read, Seek};
use std::panic::{AssertUnwindSafe, catch_unwind};

use symphonia::core::errors::Error;
use symphonia::core::formats::probe::Hint;
use symphonia::core::formats::{FormatReader, TrackType};
use symphonia::core::io::MediaSourceStream;

use crate::codec::Codec;
use crate::decoder::MAX_CHANNELS;
use crate::{AudioError, SampleRate, Source};

/// Formats met in this field that no kept library reads, by their first bytes.
const UNREAD_FORMATS: &[(&[u8], &str)] = &[
    (b"#!AMR", "it is AMR"),
    (b"NIST_1A", "it is NIST SPHERE"),
    (b"\x30\x26\xb2\x75", "it is Windows Media"),
];

/// More than these in a row, at either end, are a part of the recording that is lost.
const MOST_BAD_PACKETS: usize = 16;

const MOST_MISSING_SECONDS: f64 = 0.25;
const MOST_STRAY_BYTES: u64 = 16 << 10;
/// A header that promises about 2 GiB or more was written before the length was known.
const UNKNOWN_BYTES: f64 = 2.1e9;

pub(crate) struct Stream {
    container: Box<dyn FormatReader>,
    pub codec: Codec,
    track: u32,
    /// The rate and channel count of the first block, which later ones must share.
    pub layout: Option<(SampleRate, usize)>,
    pub block: Vec<Vec<f32>>,
    /// Samples per channel decoded so far, the current block included.
    pub position: usize,
    /// The samples per channel that the header promises, in the formats where that is exact.
    stated: Option<u64>,
}

impl Stream {
    pub fn open(source: &Source) -> Result<Self, AudioError> {
        contained(0.0, || Self::probe(source))
    }

    fn probe(source: &Source) -> Result<Self, AudioError> {
        let (mut file, mut start) = (source.open()?, Vec::new());
        (&mut file).take(8).read_to_end(&mut start)?;
        if start.is_empty() {
            return Err(AudioError::Empty);
        }
        if let Some((_, name)) = UNREAD_FORMATS.iter().find(|(magic, _)| start.starts_with(magic)) {
            return Err(AudioError::Unsupported((*name).into()));
        }
        file.rewind()?;
        let source = MediaSourceStream::new(file, Default::default());
        let container = symphonia::default::get_probe()
            .probe(&Hint::new(), source, Default::default(), Default::default())
            .map_err(|error| explain(error, 0.0))?;
        let (track, parameters) = container
            .default_track(TrackType::Audio)
            .and_then(|track| Some((track, track.codec_params.as_ref()?.audio()?)))
            .ok_or_else(|| AudioError::Unsupported("no audio track".into()))?;
        let codec = Codec::new(parameters).map_err(|error| explain(error, 0.0))?;
        let format = container.format_info().short_name;
        // An MP3's length is a guess, unless its encoder wrote a tag, which also has its delay.
        let is_exact = ["wave", "aiff", "caf", "flac"].contains(&format)
            || format == "mp3" && track.delay.is_some();
        let (track, stated) = (track.id, track.num_frames.filter(|_| is_exact));
        Ok(Self { container, codec, track, layout: None, block: Vec::new(), position: 0, stated })
    }

    /// The usual ending of a file in this container.
    pub fn ending(&self) -> &'static str {
        match self.container.format_info().short_name {
            "wave" => "wav",
            "isomp4" => "m4a",
            "matroska" => "webm",
            name => crate::EXTENSIONS.iter().find(|&&known| known == name).unwrap_or(&"mp3"),
        }
    }

    pub fn seconds(&self) -> f64 {
        self.layout.map_or(0.0, |(rate, _)| self.position as f64 / rate.hz())
    }

    pub fn stated_seconds(&self) -> Option<f64> {
        Some(self.stated? as f64 / self.layout?.0.hz())
    }

    /// At the end, checks that the header told the truth. Measuring a part as the whole would make a long vowel
    /// short, and lose pauses and words.
    pub fn finish(self) -> Result<(), AudioError> {
        let found = self.seconds();
        if let Some(stated) =
            self.stated_seconds().filter(|stated| stated - found > MOST_MISSING_SECONDS)
        {
            return Err(AudioError::CutShort { found, stated });
        }
        if self.ending() != "wav" {
            return Ok(());
        }
        let mut rest = Vec::new();
        self.container.into_inner().take(MOST_STRAY_BYTES).read_to_end(&mut rest)?;
        let is_chunk = |name: &[u8]| {
            name.iter().take(3).all(|byte| byte.is_ascii_alphanumeric() || *byte == b'_')
        };
        let is_sound = rest.len() as u64 == MOST_STRAY_BYTES
            && !rest.windows(3).take(2).any(is_chunk)
            && rest.iter().any(|&byte| byte != 0);
        if is_sound { Err(AudioError::RunsOn(found)) } else { Ok(()) }
    }

    /// Decodes the next block and gives its rate, or `None` at the end.
    pub fn advance(&mut self) -> Result<Option<SampleRate>, AudioError> {
        phonara_workers::stop_if_asked();
        contained(self.seconds(), || self.decode_next())
    }

    fn decode_next(&mut self) -> Result<Option<SampleRate>, AudioError> {
        let seconds = self.seconds();
        let malformed = |detail: &str| AudioError::Malformed { seconds, detail: detail.into() };
        let (mut skipped, mut bad) = (None, 0);
        loop {
            let packet = match self.container.next_packet() {
                Ok(Some(packet)) if packet.track_id != self.track => continue,
                Ok(Some(packet)) => packet,
                Ok(None) => return Ok(None),
                Err(Error::IoError(e)) if e.kind() == ErrorKind::UnexpectedEof => return Ok(None),
                Err(error) => return Err(explain(error, seconds)),
            };
            let hz = match self.codec.decode(&packet, &mut self.block) {
                Ok(_) if self.block.first().is_none_or(Vec::is_empty) => continue,
                Ok(hz) => hz,
                Err(error @ (Error::DecodeError(_) | Error::IoError(_)))
                    if bad < MOST_BAD_PACKETS =>
                {
                    (skipped, bad) = (Some(error), bad + 1);
                    continue;
                }
                Err(error) => return Err(explain(error, seconds)),
            };
            // A bad packet at either end loses nothing that is measured. One in the middle
            // would splice two cycles together, which reads as jitter.
            if let Some(error) = skipped.filter(|_| self.position > 0) {
                return Err(malformed(&error.to_string()));
            }
            let layout = (SampleRate::try_from(hz)?, self.block.len());
            if !(1..=MAX_CHANNELS).contains(&layout.1) {
                return Err(AudioError::TooManyChannels(layout.1));
            }
            if *self.layout.get_or_insert(layout) != layout {
                return Err(malformed("the sample rate or channel count changes"));
            }
            if !self.block.iter().flatten().fold(true, |finite, s| finite & s.is_finite()) {
                return Err(malformed("a sample is not a number"));
            }
            if self.position == 0 && self.codec.name() != "flac" {
                let bytes_each = packet.data.len() as f64 / self.block[0].len() as f64;
                self.stated.take_if(|stated| *stated as f64 * bytes_each >= UNKNOWN_BYTES);
            }
            self.position += self.block[0].len();
            return Ok(Some(layout.0));
        }
    }
}

/// A decoder that panics on one damaged file must not end the batch.
fn contained<T>(
    seconds: f64,
    work: impl FnOnce() -> Result<T, AudioError>,
) -> Result<T, AudioError> {
    let failed = |_| AudioError::Malformed { seconds, detail: "the decoder failed on it".into() };
    catch_unwind(AssertUnwindSafe(work)).map_err(failed)?
}

fn explain(error: Error, seconds: f64) -> AudioError {
    match error {
        Error::IoError(error) if error.kind() != ErrorKind::UnexpectedEof => AudioError::Io(error),
        Error::Unsupported(what) => AudioError::Unsupported(what.into()),
        other => AudioError::Malformed { seconds, detail: other.to_string() },
    }
}
