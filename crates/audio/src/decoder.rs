use crate::resampling::Downsampler;
use crate::stream::Stream;
use crate::{AudioError, SampleRate, Sound, Source};

/// More samples than this are not held while the channel is being chosen; the file is read again.
const MOST_SAMPLES_HELD: usize = 1 << 24;
const MAX_HOURS: f64 = 4.0;
/// Above this rate the limit is on samples, which are what take the memory.
const FULL_LENGTH_HZ: f64 = 48_000.0;
/// Times typed into a table are rounded, so a cut may end this far past the recording.
const CUT_SLACK_SECONDS: f64 = 0.5;

/// The part of a file to read, in seconds. The default is all of it.
#[derive(Clone, Copy, Debug, Default, PartialEq, serde::Serialize, serde::Deserialize)]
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
pub fn read(source: &Source, cut: Cut) -> Result<Decoded, AudioError> {
    read_limited(source, cut, SampleRate::MAX)
}

/// The same at no more than a given rate, without ever holding a long recording at its own.
pub fn read_limited(source: &Source, cut: Cut, most: SampleRate) -> Result<Decoded, AudioError> {
    let (mut channels, mut length): (Vec<Channel>, usize) = (Vec::new(), 0);
    let (rate, codec) = for_each_block(source, cut, |blocks| {
        channels.resize_with(blocks.len(), Channel::default);
        length += blocks[0].len();
        let is_held = length * blocks.len() <= MOST_SAMPLES_HELD;
        for (channel, block) in channels.iter_mut().zip(blocks) {
            if blocks.len() > 1 {
                channel.tally(block);
            }
            if is_held {
                channel.samples.extend_from_slice(block)
            } else {
                channel.samples = Vec::new()
            }
        }
    })?;
    // Averaging would cancel the voice where one channel is inverted, so one channel is chosen.
    let power =
        |place: &usize| channels[*place].squares - channels[*place].sum.powi(2) / length as f64;
    let chosen = (0..channels.len())
        .min_by(|a, b| power(b).total_cmp(&power(a)))
        .ok_or(AudioError::Empty)?;
    let samples = channels.swap_remove(chosen).samples;
    if samples.len() == length {
        return Ok(Decoded { sound: Sound::new(samples, rate).limited_to(most), codec });
    }
    let mut downsampler = Downsampler::new(rate, most, length);
    for_each_block(source, cut, |blocks| downsampler.push(blocks.get(chosen).map_or(&[], |b| b)))?;
    Ok(Decoded { sound: downsampler.finish(), codec })
}

#[derive(Default)]
struct Channel {
    samples: Vec<f32>,
    sum: f64,
    squares: f64,
}

impl Channel {
    fn tally(&mut self, block: &[f32]) {
        for sample in block.iter().copied().map(f64::from) {
            (self.sum, self.squares) = (self.sum + sample, self.squares + sample * sample);
        }
    }
}

/// Shows `visit` each block's channels, as far as they lie in the cut. Gives the rate and codec.
fn for_each_block(
    source: &Source,
    cut: Cut,
    mut visit: impl FnMut(&[&[f32]]),
) -> Result<(SampleRate, &'static str), AudioError> {
    let mut stream = Stream::open(source)?;
    while let Some(rate) = stream.advance()? {
        let first = stream.position - stream.block[0].len();
        let within = |time: f64| rate.samples_in(time).clamp(first, stream.position) - first;
        let end = within(cut.end.unwrap_or(f64::INFINITY));
        let start = within(cut.start).min(end);
        visit(&stream.block.iter().map(|channel| &channel[start..end]).collect::<Vec<_>>());
        if cut.end.is_some_and(|end| stream.seconds() >= end) {
            return Ok((rate, stream.codec.name()));
        }
        let hours = MAX_HOURS * (FULL_LENGTH_HZ / rate.hz()).min(1.0);
        let stated = stream.stated_seconds().unwrap_or(0.0).min(cut.end.unwrap_or(f64::INFINITY));
        if stream.seconds().max(stated) - cut.start > hours * 3600.0 {
            return Err(AudioError::TooLong(hours));
        }
    }
    let (available, codec, layout) = (stream.seconds(), stream.codec.name(), stream.layout);
    stream.finish()?;
    let (rate, _) = layout.ok_or(AudioError::Empty)?;
    let late_end = cut.end.filter(|&end| end > available + CUT_SLACK_SECONDS);
    match late_end.or((cut.start >= available).then_some(cut.start)) {
        Some(asked) => Err(AudioError::CutOutside { asked, available }),
        None => Ok((rate, codec)),
    }
}

/// A file's sample rate, from its first block alone.
pub fn sample_rate_of(source: &Source) -> Result<SampleRate, AudioError> {
    Stream::open(source)?.advance()?.ok_or(AudioError::Empty)
}

/// What a file is, without its samples.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Outline {
    /// Its sample rate.
    pub rate: SampleRate,
    /// Its length, or a little over the most that was asked about.
    pub seconds: f64,
    /// The usual ending of a file in its format.
    pub ending: &'static str,
}

/// Decodes up to `most_seconds` and holds none of it, since a header's length can be false.
pub fn outline(source: &Source, most_seconds: f64) -> Result<Outline, AudioError> {
    let mut stream = Stream::open(source)?;
    while stream.seconds() <= most_seconds && stream.advance()?.is_some() {}
    let (rate, _) = stream.layout.ok_or(AudioError::Empty)?;
    Ok(Outline { rate, seconds: stream.seconds(), ending: stream.ending() })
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
            assert_eq!(
                read(&file.path().into(), Cut::default()).unwrap().sound.samples(),
                expected
            );
        }
    }

    #[test]
    fn a_cut_gives_exactly_its_samples_and_must_lie_inside() {
        let file = stereo_file(wave().map(|s| [s, s]));
        let part = read(&file.path().into(), Cut { start: 0.5, end: Some(1.25) }).unwrap();
        assert_eq!(part.sound.samples(), wave().skip(4_000).take(6_000).collect::<Vec<_>>());
        let outside = read(&file.path().into(), Cut { start: 1.0, end: Some(9.0) });
        assert!(matches!(outside, Err(AudioError::CutOutside { .. })));
    }

    #[test]
    fn a_header_that_is_wrong_about_the_length_loses_nothing_in_silence() {
        let whole = Sound::new(wave().collect(), SampleRate::of(8_000)).to_wav();
        let read = |stated: u32, bytes: &[u8]| {
            let lengths = [stated.saturating_add(36), stated].map(u32::to_le_bytes);
            let file =
                [&bytes[..4], &lengths[0], &bytes[8..40], &lengths[1], &bytes[44..]].concat();
            read(&Source::held("", file), Cut::default()).map(|decoded| decoded.sound.seconds())
        };
        assert!(matches!(
            read(32_000, &whole[..16_044]),
            Err(AudioError::CutShort { found: 1.0, stated: 2.0 })
        ));
        assert!(matches!(read(1_000_000_000, &whole), Err(AudioError::TooLong(_))));
        // A recorder that was cut off leaves these.
        assert!([0, 4_000].iter().all(|&stated| read(stated, &whole).unwrap() == 2.0));
        // These stand for a length that a recorder writing to a pipe could not know.
        assert!([u32::MAX, 0x7fff_f000].iter().all(|&stated| read(stated, &whole).unwrap() == 2.0));
        assert_eq!(read(32_000, &[&whole[..], b"LIST", &[7; 50_000]].concat()).unwrap(), 2.0);
    }

    #[test]
    fn samples_that_are_not_numbers_are_refused() {
        let file = stereo_file(wave().map(|s| [s, s]).chain([[f32::NAN, 0.0]]));
        assert!(matches!(
            read(&file.path().into(), Cut::default()),
            Err(AudioError::Malformed { .. })
        ));
    }
}
