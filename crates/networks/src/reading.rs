//! Recordings to what an encoder reads. Nothing here learns from any other recording.

use phonara_acoustics::{COEFFICIENTS, mfcc_frames, stats};
use phonara_audio::Sound;
use phonara_recognition::{LogMel, RATE};
use phonara_tensor::{Device, Downloads, Result};

use crate::encoders::{BANDS, PauseEncoding};
use crate::input::{Input, Piece, RawInput, Unreadable, require_times, windows};
use crate::spec::{EncoderKind, EncoderSpec};
use crate::tokens::TextTokenizer;

const WORDS_TOGETHER: usize = 500;
/// A longer pause counts as this long, so that one interruption does not swamp a recording.
const LONGEST_PAUSE: f64 = 5.0;
/// A frame reaches this far on each side of its centre.
const HALF_FRAME: f64 = 0.0125;
/// Levels are taken against this quantile of a recording's, which removes the recorder's gain.
const LOUD: f64 = 0.9;
/// A spectrogram reaches this many tenfold steps of power under its loudest.
const RANGE: f32 = 8.0;

type Read = dyn Fn(RawInput) -> Result<Input, Unreadable> + Send + Sync;

/// Reads recordings for every encoder with one [`EncoderSpec::reading_key`].
pub struct Reader(Box<Read>);

impl Reader {
    /// Loads whatever reading takes: a tokenizer, or a frozen model.
    pub fn new(spec: &EncoderSpec, device: Device, downloads: Downloads) -> Result<Self> {
        Ok(Self(match &spec.kind {
            EncoderKind::Text { config, tokenizer, options } => {
                let tokenizer = TextTokenizer::new(tokenizer, config, *options)?;
                Box::new(move |raw| tokenizer.read(raw.words))
            }
            &EncoderKind::Frames { window, .. } => Box::new(move |raw| {
                let frames = mfcc_frames(raw.audio()?).into_iter().flat_map(|frame| frame.1);
                Ok(divided(&without_gain(frames.collect()), COEFFICIENTS, window))
            }),
            &EncoderKind::Words(pauses) => {
                Box::new(move |raw| words(raw, pauses == PauseEncoding::Context))
            }
            &EncoderKind::Spectrogram { window } => {
                Box::new(move |raw| Ok(divided(&spectrogram(raw.audio()?), BANDS, window)))
            }
            EncoderKind::Frozen(pretrained) => {
                let embed = pretrained.load(device, downloads)?;
                Box::new(move |raw| Ok(averaged(&embed(raw)?)))
            }
        }))
    }

    /// The whole recording, or what it lacks. What is longer than a window is divided, and never cut off.
    pub fn read(&self, raw: RawInput) -> Result<Input, &'static str> {
        let input = self.0(raw)?;
        if input.is_empty() { Err("it has no words") } else { Ok(input) }
    }
}

/// One frame from the embeddings of windows, which are of equal length and so count alike.
fn averaged(rows: &[Vec<f32>]) -> Input {
    let of_column = |at: usize| rows.iter().map(|row| row[at]).sum::<f32>() / rows.len() as f32;
    let mean: Vec<f32> = (0..rows.first().map_or(0, Vec::len)).map(of_column).collect();
    divided(&mean, mean.len().max(1), 1)
}

fn divided(frames: &[f32], width: usize, window: usize) -> Input {
    let piece = |rows: std::ops::Range<usize>| {
        Piece::of_frames(frames[rows.start * width..rows.end * width].to_vec(), width)
    };
    windows(frames.len() / width, window).map(piece).collect()
}

fn without_gain(mut frames: Vec<f32>) -> Vec<f32> {
    let levels: Vec<f64> = frames.iter().step_by(COEFFICIENTS).map(|&level| level.into()).collect();
    let loud = stats::quantile(&levels, LOUD) as f32;
    frames.iter_mut().step_by(COEFFICIENTS).for_each(|level| *level -= loud);
    frames
}

/// Log-mel frames, with mean 0 and deviation 1 over the whole sound.
pub(crate) fn spectrogram(sound: &Sound) -> Vec<f32> {
    let values = LogMel::of(sound.resampled(RATE).samples(), BANDS).0.into_values();
    let floor = values.iter().fold(LogMel::SILENCE, |top, &value| top.max(value)) - RANGE;
    let floored: Vec<f64> = values.iter().map(|value| value.max(floor).into()).collect();
    let (mean, deviation) =
        (stats::mean(floored.iter().copied()), stats::deviation(&floored).max(1e-3));
    floored.into_iter().map(|value| ((value - mean) / deviation) as f32).collect()
}

/// Each timed word's frames, and if asked, those of the pauses on both sides of it.
fn words(raw: RawInput, with_pauses: bool) -> Result<Input, Unreadable> {
    require_times(raw.words)?;
    let all = mfcc_frames(raw.audio()?);
    let (mut frames, mut words, mut before) = (Vec::new(), Vec::new(), 0.0);
    for (span, gap) in raw.words.iter().filter_map(|(word, gap)| Some((word.span?, gap))) {
        let after = gap.min(LONGEST_PAUSE);
        // A frame that reached past the word would tell whether a pause is there.
        let reach = if with_pauses { [before, after] } else { [-HALF_FRAME; 2] };
        let place = |time: f64| all.partition_point(|frame| frame.0 < time - raw.start);
        let (first, middle) = (place(span.start - reach[0]), place(span.middle()));
        let range = match first..place(span.end + reach[1]) {
            range if range.is_empty() => middle..middle + 1,
            range => range,
        };
        if let Some(spoken) = all.get(range) {
            frames.extend(spoken.iter().flat_map(|frame| frame.1));
            words.push((spoken.len(), after as f32));
        }
        if frames.len() > 4 * COEFFICIENTS * (all.len() + raw.words.len()) {
            return Err("its words' times overlap");
        }
        before = after;
    }
    if 2 * words.len() < raw.words.len() {
        return Err("most of its words have no times, or lie past the end of its audio");
    }
    let frames = without_gain(frames);
    let mut rest = frames.as_slice();
    let piece = |window: std::ops::Range<usize>| {
        let (words, remaining) = (words[window].to_vec(), rest);
        let length = COEFFICIENTS * words.iter().map(|word| word.0).sum::<usize>();
        rest = &remaining[length..];
        Piece { words, ..Piece::of_frames(remaining[..length].to_vec(), COEFFICIENTS) }
    };
    Ok(windows(words.len(), WORDS_TOGETHER).map(piece).collect())
}
