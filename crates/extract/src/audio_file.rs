//! The audio that a recording stands for.

use phonara_audio::{AudioError, Cut, Decoded, Source};
use phonara_dataset::{Part, Recording};
use phonara_transcript::Span;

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
    /// The participant's audio, unless there is none or it cannot be told from others'.
    pub fn of(recording: &Recording) -> Option<Self> {
        let source = recording.audio.clone()?;
        let cut = match recording.part {
            Part::Whole => Cut::default(),
            Part::Seconds(cut) => cut,
            Part::Words(_) | Part::NotFound => return None,
        };
        let left_out = match recording.words() {
            Some(words) => {
                words.transcript.time_of_others(words.speaker, recording.may_be_speech())?
            }
            None => Vec::new(),
        };
        Some(Self { source, cut, left_out })
    }

    /// Decodes the part, and closes it up over other people's time.
    pub fn read(&self) -> Result<Decoded, AudioError> {
        let Decoded { sound, codec } = phonara_audio::read(&self.source, self.cut)?;
        let within = |span: &Span| span.start - self.cut.start..span.end - self.cut.start;
        Ok(Decoded { sound: sound.without(self.left_out.iter().map(within)), codec })
    }
}
