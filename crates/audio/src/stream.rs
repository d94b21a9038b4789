//! A file's audio track, decoded block by block.

use std::io::ErrorKind;
use std::panic::{AssertUnwindSafe, catch_unwind};

use symphonia::core::errors::Error;
use symphonia::core::formats::probe::Hint;
use symphonia::core::formats::{FormatReader, TrackType};
use symphonia::core::io::MediaSourceStream;
use symphonia::core::packet::Packet;

use crate::codec::Codec;
use crate::error::MAX_CHANNELS;
use crate::movie::Movie;
use crate::timeline::{Edit, Timeline};
use crate::{AudioError, SampleRate, Source, container};

/// More than these in a row, at either end, are a part of the recording that is lost.
const MOST_BAD_PACKETS: usize = 16;

const MOST_MISSING_SECONDS: f64 = 0.25;
/// A header that promises about 2 GiB or more was written before the length was known.
const UNKNOWN_BYTES: f64 = 2.1e9;

pub(crate) struct Stream {
    container: Box<dyn FormatReader>,
    pub codec: Codec,
    track: u32,
    timeline: Timeline,
    /// When the first packet of any track is played, in seconds.
    origin: Option<f64>,
    /// The rate and channel count of the first block, which later ones must share.
    pub layout: Option<(SampleRate, usize)>,
    pub block: Vec<Vec<f32>>,
    /// Samples per channel played so far, the current block included.
    pub position: usize,
    /// The samples per channel that the header promises, in the formats where that is exact.
    stated: Option<u64>,
    /// Whether its last block is incomplete.
    is_cut_short: bool,
}

impl Stream {
    pub fn open(source: &Source) -> Result<Self, AudioError> {
        catching_panics(0.0, || Self::probe(source))
    }

    fn probe(source: &Source) -> Result<Self, AudioError> {
        let bytes = MediaSourceStream::new(container::open(source)?, Default::default());
        let container = symphonia::default::get_probe()
            .probe(&Hint::new(), bytes, Default::default(), Default::default())
            .map_err(|error| explain(error, 0.0))?;
        let (track, parameters) = container
            .default_track(TrackType::Audio)
            .and_then(|track| Some((track, track.codec_params.as_ref()?.audio()?)))
            .ok_or_else(|| AudioError::Unsupported("no audio track".into()))?;
        let format = container.format_info().short_name;
        let movie =
            if format == "isomp4" { Movie::read(source.open()?)? } else { Movie::default() };
        let codec = Codec::new(parameters, movie.is_big_endian(track.id))
            .map_err(|error| explain(error, 0.0))?;
        // An MP3's length is a guess, unless its encoder wrote a tag, which also has its delay.
        let is_exact = ["wave", "aiff", "caf", "flac"].contains(&format)
            || format == "mp3" && track.delay.is_some();
        let (track, stated) = (track.id, track.num_frames.filter(|_| is_exact));
        let mut edits = movie.edits(track)?;
        if !edits.iter().any(|edit| matches!(edit, Edit::Play(_))) {
            edits.push(Edit::Play(codec.delay_seconds()..f64::INFINITY));
        }
        Ok(Self {
            container,
            codec,
            track,
            timeline: Timeline::new(edits)?,
            origin: None,
            layout: None,
            block: Vec::new(),
            position: 0,
            stated,
            is_cut_short: movie.is_cut_short
                || format == "ogg" && container::ends_inside_an_ogg_page(source)?,
        })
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
        // An edit list can end before the part that is lost.
        match self.is_cut_short && !self.timeline.has_ended() {
            true => Err(AudioError::EndsInsideABlock(found)),
            false => Ok(()),
        }
    }

    /// Decodes the next block and gives its rate, or `None` at the end.
    pub fn advance(&mut self) -> Result<Option<SampleRate>, AudioError> {
        phonara_workers::stop_if_asked();
        loop {
            if let Some((rate, _)) = self.layout
                && self.timeline.pull(&mut self.block, rate)
            {
                self.position += self.block[0].len();
                return Ok(Some(rate));
            }
            if self.timeline.has_ended() || !catching_panics(self.seconds(), || self.decode_next())?
            {
                return Ok(None);
            }
        }
    }

    /// In Matroska, a track that starts after another says so by the time of its first packet.
    fn note_start(&mut self, packet: &Packet) -> Result<(), AudioError> {
        let track = self.container.tracks().iter().find(|track| track.id == packet.track_id);
        let Some(time) = track.and_then(|track| track.time_base?.calc_time(packet.pts)) else {
            return Ok(());
        };
        let late = time.as_secs_f64() - *self.origin.get_or_insert(time.as_secs_f64());
        if packet.track_id == self.track {
            // Packets that decode to nothing must not delay it again.
            self.origin = Some(f64::INFINITY);
            self.timeline.delay_by(late.max(0.0))?;
        }
        Ok(())
    }

    /// Gives the timeline the next packet's samples. False at the end.
    fn decode_next(&mut self) -> Result<bool, AudioError> {
        let seconds = self.seconds();
        let malformed = |detail: &str| AudioError::Malformed { seconds, detail: detail.into() };
        let (mut skipped, mut bad) = (None, 0);
        loop {
            let packet = match self.container.next_packet() {
                Ok(Some(packet)) => packet,
                Ok(None) => return Ok(false),
                Err(Error::IoError(error)) if error.kind() == ErrorKind::UnexpectedEof => {
                    return Ok(false);
                }
                Err(error) => return Err(explain(error, seconds)),
            };
            if !self.timeline.has_begun() && self.ending() == "webm" {
                self.note_start(&packet)?;
            }
            if packet.track_id != self.track {
                continue;
            }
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
            if let Some(error) = skipped.filter(|_| self.timeline.has_begun()) {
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
            if !self.timeline.has_begun() && self.codec.name() != "flac" {
                let bytes_each = packet.data.len() as f64 / self.block[0].len() as f64;
                self.stated.take_if(|stated| *stated as f64 * bytes_each >= UNKNOWN_BYTES);
            }
            self.timeline.push(&mut self.block);
            return Ok(true);
        }
    }
}

/// A decoder that panics on one damaged file must not end the batch.
fn catching_panics<T>(
    seconds: f64,
    work: impl FnOnce() -> Result<T, AudioError>,
) -> Result<T, AudioError> {
    let failed = |_| AudioError::Malformed { seconds, detail: "the decoder failed on it".into() };
    catch_unwind(AssertUnwindSafe(work)).map_err(failed)?
}

fn explain(error: Error, seconds: f64) -> AudioError {
    match error {
        Error::IoError(error) if error.kind() != ErrorKind::UnexpectedEof => AudioError::Io(error),
        // Symphonia says this of a Matroska file that is shorter than its header states.
        Error::Unsupported("mkv: missing segment element") => AudioError::Malformed {
            seconds,
            detail: "it is cut short, or its header is lost".into(),
        },
        Error::Unsupported(what) => AudioError::Unsupported(what.into()),
        other => AudioError::Malformed { seconds, detail: other.to_string() },
    }
}
