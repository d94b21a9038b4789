//! A recording as it is given to a network, and as the network reads it.

use std::ops::Range;

use phonara_audio::Sound;
use phonara_transcript::Word;
use serde::{Deserialize, Serialize};

const SHORTEST_SECONDS: f64 = 0.1;

/// Why a recording gives an encoder nothing to read.
pub(crate) type Unreadable = &'static str;

/// What there is of one recording.
#[derive(Clone, Copy, Default)]
pub struct RawInput<'a> {
    /// The participant's audio, at [`RATE`](phonara_recognition::RATE) or lower.
    pub sound: Option<&'a Sound>,
    /// Their words, each with the seconds until the next.
    pub words: &'a [(&'a Word, f64)],
    /// The time on the words' clock at which the sound begins.
    pub start: f64,
}

impl<'a> RawInput<'a> {
    pub(crate) fn audio(self) -> Result<&'a Sound, Unreadable> {
        let sound = self.sound.ok_or("it has no audio of the participant")?;
        if sound.seconds() < SHORTEST_SECONDS { Err("its audio is too short") } else { Ok(sound) }
    }
}

pub(crate) fn require_times(words: &[(&Word, f64)]) -> Result<(), Unreadable> {
    let are_timed = words.is_empty() || words.iter().any(|(word, _)| word.span.is_some());
    are_timed.ok_or("its words have no times of their own, which transcribe `align=` gives")
}

/// As much of a recording as an encoder reads at once.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Piece {
    /// Its tokens, for a text encoder.
    pub tokens: Vec<u32>,
    /// Its frames, one after another, for any other.
    pub frames: Vec<f32>,
    /// Where the frames are those of words: how many each has, and the seconds until the next word.
    pub words: Vec<(usize, f32)>,
    /// How many tokens or frames it has.
    pub rows: usize,
}

/// A whole recording, in one piece or more.
pub type Input = Vec<Piece>;

impl Piece {
    /// Adds all of its content to a hash.
    pub fn hash_into(&self, hasher: &mut blake3::Hasher) {
        hasher.update(bytemuck::cast_slice(&self.tokens));
        hasher.update(bytemuck::cast_slice(&self.frames));
        hasher.update(format!("{} {:?}", self.rows, self.words).as_bytes());
    }

    pub(crate) fn of_frames(frames: Vec<f32>, width: usize) -> Self {
        Self { rows: frames.len() / width, frames, ..Self::default() }
    }
}

/// The fewest equal parts of at most `most`, so that no last scrap is read without its context.
pub(crate) fn windows(length: usize, most: usize) -> impl Iterator<Item = Range<usize>> {
    let count = length.div_ceil(most.max(1));
    (0..count).map(move |place| place * length / count..(place + 1) * length / count)
}

/// Brings each value of a frame to mean 0 and deviation 1 over the training cases.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Scaling {
    pub means: Vec<f32>,
    pub gains: Vec<f32>,
}

impl Scaling {
    pub fn of<'a>(width: usize, pieces: impl Iterator<Item = &'a Piece>) -> Self {
        let (mut sums, mut count) = (vec![(0.0, 0.0); width], 0.0_f64);
        for frame in pieces.flat_map(|piece| piece.frames.chunks_exact(width)) {
            for ((sum, squares), &value) in sums.iter_mut().zip(frame) {
                *sum += f64::from(value);
                *squares += f64::from(value) * f64::from(value);
            }
            count += 1.0;
        }
        let of_column = |(sum, squares): (f64, f64)| {
            let mean = sum / count.max(1.0);
            let variance = squares / count.max(1.0) - mean * mean;
            (mean as f32, if variance > 1e-10 { variance.sqrt().recip() as f32 } else { 0.0 })
        };
        let (means, gains) = sums.into_iter().map(of_column).unzip();
        Self { means, gains }
    }

    pub fn apply(&self, frames: &mut [f32]) {
        for frame in frames.chunks_exact_mut(self.means.len()) {
            for (value, (mean, gain)) in frame.iter_mut().zip(self.means.iter().zip(&self.gains)) {
                *value = (*value - mean) * gain;
            }
        }
    }
}
