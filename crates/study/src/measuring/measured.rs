//! What measuring takes, and what it gives.

use phonara_acoustics::{Family, Measurement, TaskKind, Values};
use phonara_audio::{AudioError, Cut, Decoded, SampleRate, Source};
use phonara_transcript::Span;
use serde::{Deserialize, Serialize};

/// Every family of measures, of audio and then of words.
pub fn all_families() -> impl Iterator<Item = &'static Family> {
    phonara_acoustics::all_families().chain(phonara_transcript::FAMILIES.iter().copied())
}

/// One person's audio in a file.
#[derive(Clone, Debug, PartialEq)]
pub struct AudioFile {
    /// Where it is.
    pub source: Source,
    /// The part to measure.
    pub cut: Cut,
    /// Other people's time, in order.
    pub left_out: Vec<Span>,
}

impl AudioFile {
    /// Decodes the part, and closes it up over other people's time.
    pub fn read(&self) -> Result<Decoded, AudioError> {
        let Decoded { sound, codec } = phonara_audio::read(&self.source, self.cut)?;
        let within = |span: &Span| span.start - self.cut.start..span.end - self.cut.start;
        Ok(Decoded { sound: sound.without(self.left_out.iter().map(within)), codec })
    }
}

/// A recording's measures, and what they were taken from.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Measured {
    /// The kind of task, as given or as heard.
    pub task: TaskKind,
    /// The measures of its audio and its words.
    pub values: Values,
    /// Its audio, if that was measured.
    pub audio: Option<MeasuredAudio>,
    /// Its transcript, if it has one.
    pub words: Option<MeasuredWords>,
}

/// How measured audio was recorded and stored.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct MeasuredAudio {
    /// Its span and quality. Its values have moved to [`Measured::values`].
    pub measurement: Measurement,
    /// The file's own sample rate.
    pub recorded_at: SampleRate,
    /// The codec's short name.
    pub codec: String,
}

/// How measured words were written down.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct MeasuredWords {
    /// The speaker who was measured; empty where speakers are not told apart.
    pub speaker: String,
    /// `verbatim`, or what recognised them.
    pub source: String,
    /// Whether they have times of their own.
    pub are_timed: bool,
    /// What could not be read, or could not be done with the audio.
    pub problems: Vec<String>,
}
