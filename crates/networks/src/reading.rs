//! Recordings to what an encoder reads. Nothing here learns from any other recording.

use phonara_acoustics::{COEFFICIENTS, mfcc_frames, stats};
use phonara_audio::Sound;
use phonara_recognition::{LogMel, RATE};
use phonara_tensor::{Device, Downloads, Result};

use crate::blueprint::{Blueprint, Design};
use crate::encoders::{BANDS, PauseEncoding};
use crate::frozen::Embedder;
use crate::input::{Input, Lack, Material, Piece, require_times, windows};
use crate::tokens::Tokens;

const WORDS_TOGETHER: usize = 500;
/// A longer pause counts as this long, so that one interruption does not swamp a recording.
const LONGEST_PAUSE: f64 = 5.0;
/// A frame hears this far on each side of its centre.
const HALF_FRAME: f64 = 0.0125;
/// Levels are taken against this quantile of a recording's, which removes the recorder's gain.
const LOUD: f64 = 0.9;
/// A spectrogram reaches this many tenfold steps of power under its loudest.
const RANGE: f32 = 8.0;

enum Way {
    Text(Box<Tokens>),
    Frames(usize),
    Words { with_pauses: bool },
    Spectrogram(usize),
    Frozen(Embedder),
}

/// Reads recordings for every encoder with one [`Blueprint::reading_key`].
pub struct Reader(Way);

impl Reader {
    /// Loads whatever reading takes: a tokenizer, or a frozen model.
    pub fn new(blueprint: &Blueprint, device: Device, downloads: Downloads) -> Result<Self> {
        Ok(Self(match &blueprint.design {
            Design::Text { config, tokenizer, wording } => {
                Way::Text(Box::new(Tokens::new(tokenizer, config, *wording)?))
            }
            Design::Frames { window, .. } => Way::Frames(*window),
            Design::Words(pauses) => Way::Words { with_pauses: *pauses == PauseEncoding::Context },
            Design::Spectrogram { window } => Way::Spectrogram(*window),
            Design::Frozen(pretrained) => Way::Frozen(pretrained.load(device, downloads)?),
        }))
    }

    /// The whole recording, or what it lacks. What is longer than a window is divided, and never cut off.
    pub fn read(&self, material: Material) -> Result<Input, &'static str> {
        let input = match &self.0 {
            Way::Text(tokens) => tokens.read(material.words)?,
            &Way::Frames(window) => {
                let frames = mfcc_frames(material.audio()?).into_iter().flat_map(|frame| frame.1);
                divided(&without_gain(frames.collect()), COEFFICIENTS, window)
            }
            &Way::Words { with_pauses } => words(material, with_pauses)?,
            &Way::Spectrogram(window) => divided(&spectrogram(material.audio()?), BANDS, window),
            Way::Frozen(embed) => {
                let rows = embed(material)?;
                // The windows are of equal length, so each counts alike.
                let of_column = |column: usize| {
                    rows.iter().map(|row| row[column]).sum::<f32>() / rows.len() as f32
                };
                let mean: Vec<f32> = (0..rows.first().map_or(0, Vec::len)).map(of_column).collect();
                divided(&mean, mean.len().max(1), 1)
            }
        };
        if input.is_empty() { Err("it has no words") } else { Ok(input) }
    }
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
    let mut values = LogMel::of(sound.resampled(RATE).samples(), BANDS).0.into_values();
    let floor = values.iter().fold(LogMel::SILENCE, |top, &value| top.max(value)) - RANGE;
    let floored: Vec<f64> = values.iter().map(|value| value.max(floor).into()).collect();
    let (mean, deviation) =
        (stats::mean(floored.iter().copied()), stats::deviation(&floored).max(1e-3));
    values
        .iter_mut()
        .zip(floored)
        .for_each(|(out, value)| *out = ((value - mean) / deviation) as f32);
    values
}

/// Each timed word's frames, and if asked, those of the pauses on both sides of it.
fn words(material: Material, with_pauses: bool) -> Result<Input, Lack> {
    require_times(material.words)?;
    let all = mfcc_frames(material.audio()?);
    let (mut frames, mut words, mut before) = (Vec::new(), Vec::new(), 0.0);
    for (span, gap) in material.words.iter().filter_map(|(word, gap)| Some((word.span?, gap))) {
        let after = gap.min(LONGEST_PAUSE);
        // A frame that reached past the word would tell whether a pause is there.
        let reach = if with_pauses { [before, after] } else { [-HALF_FRAME; 2] };
        let place = |time: f64| all.partition_point(|frame| frame.0 < time - material.start);
        let (first, middle) = (place(span.start - reach[0]), place(span.middle()));
        let own = match first..place(span.end + reach[1]) {
            own if own.is_empty() => middle..middle + 1,
            own => own,
        };
        if let Some(own) = all.get(own) {
            frames.extend(own.iter().flat_map(|frame| frame.1));
            words.push((own.len(), after as f32));
        }
        if frames.len() > 4 * COEFFICIENTS * (all.len() + material.words.len()) {
            return Err("its words' times overlap");
        }
        before = after;
    }
    if 2 * words.len() < material.words.len() {
        return Err("most of its words have no times, or lie past the end of its audio");
    }
    let frames = without_gain(frames);
    let mut rest = frames.as_slice();
    let piece = |window: std::ops::Range<usize>| {
        let (words, own) = (words[window].to_vec(), rest);
        let length = COEFFICIENTS * words.iter().map(|word| word.0).sum::<usize>();
        rest = &own[length..];
        Piece { words, ..Piece::of_frames(own[..length].to_vec(), COEFFICIENTS) }
    };
    Ok(windows(words.len(), WORDS_TOGETHER).map(piece).collect())
}
