use std::fs::File;
use std::io::ErrorKind;
use std::path::Path;

use symphonia::core::codecs::audio::AudioDecoder;
use symphonia::core::errors::Error;
use symphonia::core::formats::probe::Hint;
use symphonia::core::formats::{FormatReader, TrackType};
use symphonia::core::io::MediaSourceStream;

use crate::sound::variance;
use crate::{AudioError, SampleRate, Sound};

pub(crate) const MAX_CHANNELS: usize = 32;
pub(crate) const MAX_HOURS: f64 = 4.0;
/// Times typed into a table are rounded, so a cut may end this far past the recording.
const CUT_SLACK_SECONDS: f64 = 0.5;

/// File endings taken for audio when a folder is searched. Formats that cannot be decoded are
/// here too, so that such a file is refused by name instead of being passed over.
pub const EXTENSIONS: &[&str] = &[
    "wav", "wave", "flac", "mp3", "ogg", "oga", "m4a", "mp4", "aac", "aif", "aiff", "caf", "opus",
    "webm", "mka", "amr", "sph", "wma", "3gp",
];

/// Whether a file's name ends in one of [`EXTENSIONS`], in any letter case.
pub fn is_audio_path(path: &Path) -> bool {
    path.extension().is_some_and(|ending| EXTENSIONS.iter().any(|e| ending.eq_ignore_ascii_case(e)))
}

/// The part of a file to read, in seconds. The default is all of it.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Cut {
    /// Where the part begins.
    pub start: f64,
    /// Where it ends, if before the file does.
    pub end: Option<f64>,
}

/// A file's chosen channel, and how it was stored.
#[derive(Clone, Debug)]
pub struct Decoded {
    /// The channel with the most power.
    pub sound: Sound,
    /// The codec's short name, such as `flac` or `mp3`.
    pub codec: &'static str,
}

/// Decodes a file, whatever its name ends in, and keeps the channel with the most power.
pub fn read(path: &Path, cut: Cut) -> Result<Decoded, AudioError> {
    let mut stream = Stream::open(path)?;
    let mut channels: Vec<Vec<f32>> = Vec::new();
    while let Some(rate) = stream.advance()? {
        let first = stream.position - stream.block[0].len();
        let within = |time: f64| rate.samples_in(time).clamp(first, stream.position) - first;
        let end = within(cut.end.unwrap_or(f64::INFINITY));
        channels.resize(stream.block.len(), Vec::new());
        for (channel, block) in channels.iter_mut().zip(&stream.block) {
            channel.extend_from_slice(&block[within(cut.start).min(end)..end]);
        }
        if channels[0].len() as f64 > MAX_HOURS * 3600.0 * rate.hz() {
            return Err(AudioError::TooLong);
        }
        if cut.end.is_some_and(|end| stream.seconds() >= end) {
            break;
        }
    }
    let (rate, _) = stream.layout.ok_or(AudioError::Empty)?;
    let available = stream.seconds();
    let late_end = cut.end.filter(|&end| end > available + CUT_SLACK_SECONDS);
    if let Some(asked) = late_end.or((cut.start >= available).then_some(cut.start)) {
        return Err(AudioError::CutOutside { asked, available });
    }
    let sound = Sound::new(strongest(channels), rate);
    Ok(Decoded { sound, codec: stream.decoder.codec_info().short_name })
}

/// A file's sample rate, from its first block alone.
pub fn sample_rate_of(path: &Path) -> Result<SampleRate, AudioError> {
    Stream::open(path)?.advance()?.ok_or(AudioError::Empty)
}

/// Averaging would cancel the voice where one channel is inverted, so one channel is chosen.
fn strongest(mut channels: Vec<Vec<f32>>) -> Vec<f32> {
    if channels.len() == 1 {
        return channels.swap_remove(0);
    }
    let by_power = channels.into_iter().map(|channel| (variance(&channel), channel));
    by_power.min_by(|a, b| b.0.total_cmp(&a.0)).map(|(_, channel)| channel).unwrap_or_default()
}

struct Stream {
    container: Box<dyn FormatReader>,
    decoder: Box<dyn AudioDecoder>,
    track: u32,
    /// The rate and channel count of the first block, which later ones must share.
    layout: Option<(SampleRate, usize)>,
    block: Vec<Vec<f32>>,
    /// Samples per channel decoded so far, the current block included.
    position: usize,
}

impl Stream {
    fn open(path: &Path) -> Result<Self, AudioError> {
        let file = File::open(path)?;
        if file.metadata()?.len() == 0 {
            return Err(AudioError::Empty);
        }
        let source = MediaSourceStream::new(Box::new(file), Default::default());
        let container = symphonia::default::get_probe()
            .probe(&Hint::new(), source, Default::default(), Default::default())
            .map_err(|error| explain(error, 0.0))?;
        let (track, parameters) = container
            .default_track(TrackType::Audio)
            .and_then(|track| Some((track.id, track.codec_params.as_ref()?.audio()?)))
            .ok_or_else(|| AudioError::Unsupported("no audio track".into()))?;
        let decoder = symphonia::default::get_codecs()
            .make_audio_decoder(parameters, &Default::default())
            .map_err(|error| explain(error, 0.0))?;
        Ok(Self { container, decoder, track, layout: None, block: Vec::new(), position: 0 })
    }

    fn seconds(&self) -> f64 {
        self.layout.map_or(0.0, |(rate, _)| self.position as f64 / rate.hz())
    }

    /// Decodes the next block and gives its rate, or `None` at the end.
    fn advance(&mut self) -> Result<Option<SampleRate>, AudioError> {
        let seconds = self.seconds();
        let malformed = |detail: &str| AudioError::Malformed { seconds, detail: detail.into() };
        let mut skipped = None;
        loop {
            let packet = match self.container.next_packet() {
                Ok(Some(packet)) if packet.track_id != self.track => continue,
                Ok(Some(packet)) => packet,
                Ok(None) => return Ok(None),
                // Recorders that write to a pipe leave a length in the header that is too long.
                Err(Error::IoError(e)) if e.kind() == ErrorKind::UnexpectedEof => return Ok(None),
                Err(error) => return Err(explain(error, seconds)),
            };
            let block = match self.decoder.decode(&packet) {
                Ok(block) if block.is_empty() => continue,
                Ok(block) => block,
                Err(error @ (Error::DecodeError(_) | Error::IoError(_))) => {
                    skipped = Some(error);
                    continue;
                }
                Err(error) => return Err(explain(error, seconds)),
            };
            // A bad packet at either end loses nothing that is measured. One in the middle
            // would splice two cycles together, which reads as jitter.
            if let Some(error) = skipped.filter(|_| self.position > 0) {
                return Err(malformed(&error.to_string()));
            }
            let layout = (SampleRate::try_from(block.spec().rate())?, block.num_planes());
            if !(1..=MAX_CHANNELS).contains(&layout.1) {
                return Err(AudioError::TooManyChannels(layout.1));
            }
            if *self.layout.get_or_insert(layout) != layout {
                return Err(malformed("the sample rate or channel count changes"));
            }
            block.copy_to_vecs_planar(&mut self.block);
            if !self.block.iter().flatten().fold(true, |finite, s| finite & s.is_finite()) {
                return Err(malformed("a sample is not a number"));
            }
            self.position += block.frames();
            return Ok(Some(layout.0));
        }
    }
}

fn explain(error: Error, seconds: f64) -> AudioError {
    match error {
        Error::IoError(error) if error.kind() != ErrorKind::UnexpectedEof => AudioError::Io(error),
        Error::Unsupported(what) => AudioError::Unsupported(what.into()),
        other => AudioError::Malformed { seconds, detail: other.to_string() },
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn stereo_file(frames: impl Iterator<Item = [f32; 2]>) -> tempfile::NamedTempFile {
        let file = tempfile::NamedTempFile::new().unwrap();
        let sample_format = hound::SampleFormat::Float;
        let spec =
            hound::WavSpec { channels: 2, sample_rate: 8_000, bits_per_sample: 32, sample_format };
        let mut writer = hound::WavWriter::create(file.path(), spec).unwrap();
        frames.flatten().for_each(|sample| writer.write_sample(sample).unwrap());
        writer.finalize().unwrap();
        file
    }

    fn wave() -> impl Iterator<Item = f32> {
        (0..16_000).map(|i| 0.1 * (i as f32 * 0.1).sin())
    }

    #[test]
    fn an_inverted_or_dead_channel_leaves_the_voice_whole() {
        let expected: Vec<f32> = wave().collect();
        for file in [stereo_file(wave().map(|s| [s, -s])), stereo_file(wave().map(|s| [0.5, s]))] {
            assert_eq!(read(file.path(), Cut::default()).unwrap().sound.samples(), expected);
        }
    }

    #[test]
    fn a_cut_gives_exactly_its_samples_and_must_lie_inside() {
        let file = stereo_file(wave().map(|s| [s, s]));
        let part = read(file.path(), Cut { start: 0.5, end: Some(1.25) }).unwrap();
        assert_eq!(part.sound.samples(), wave().skip(4_000).take(6_000).collect::<Vec<_>>());
        let outside = read(file.path(), Cut { start: 1.0, end: Some(9.0) });
        assert!(matches!(outside, Err(AudioError::CutOutside { .. })));
    }

    #[test]
    fn samples_that_are_not_numbers_are_refused() {
        let file = stereo_file(wave().map(|s| [s, s]).chain([[f32::NAN, 0.0]]));
        assert!(matches!(read(file.path(), Cut::default()), Err(AudioError::Malformed { .. })));
    }
}
