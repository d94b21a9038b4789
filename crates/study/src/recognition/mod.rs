//! Transcripts made on this machine: for their own sake, and for a study or screening that needs words.

#[cfg(feature = "neural")]
mod batch;
#[cfg(feature = "neural")]
mod kept;
#[cfg(feature = "neural")]
mod listening;

use std::path::Path;

#[cfg(feature = "neural")]
pub use batch::{TranscribeOptions, Transcribed, transcribe_inputs, words_sheet};
#[cfg(feature = "neural")]
pub(crate) use listening::{device_named, downloads};
use serde::{Deserialize, Serialize};

use crate::error::Result;
use crate::input::Recording;
use crate::loaded::Loaded;
use crate::progress::Notes;

/// How speech is recognised. A model keeps this, so that the next person is transcribed alike.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Recognition {
    /// A Whisper size, a Hugging Face id or a folder. Default: `openai/whisper-base`.
    pub model: Option<String>,
    /// How many texts the search keeps, from 1 to 10. Default 1, which is greedy.
    pub beam: Option<usize>,
    /// How many people speak in each recording, 1 or 2. Default: told from the sound.
    pub speakers: Option<usize>,
}

impl Recognition {
    /// This, with `saved` for whatever is not given.
    pub(crate) fn over(self, saved: Self) -> Self {
        Self {
            model: self.model.or(saved.model),
            beam: self.beam.or(saved.beam),
            speakers: self.speakers.or(saved.speakers),
        }
    }
}

/// Gives words to the recordings that need them and have none.
#[cfg_attr(not(feature = "neural"), expect(dead_code, reason = "it can only refuse"))]
pub(crate) struct Transcriber<'a> {
    pub recognition: &'a Recognition,
    pub language: Option<&'a str>,
    /// The name of what runs the network. Default: the processor.
    pub device: Option<&'a str>,
    /// The folder that keeps each transcript, so that it can be corrected and is not made again.
    pub folder: Option<&'a Path>,
    pub loaded: &'a Loaded,
}

impl Transcriber<'_> {
    /// Gives how the words were recognised, or `None` where no recording needed any.
    pub fn fill(
        &self,
        recordings: &mut [Recording],
        needs_words: impl Fn(&Recording) -> bool,
        notes: &mut Notes,
    ) -> Result<Option<Recognition>> {
        let lacks_words = |r: &&mut Recording| {
            r.audio.is_some() && r.transcript.is_none() && r.may_be_speech() && needs_words(r)
        };
        let lacking: Vec<&mut Recording> = recordings.iter_mut().filter(lacks_words).collect();
        if lacking.is_empty() { Ok(None) } else { self.transcribe(lacking, notes).map(Some) }
    }

    #[cfg(not(feature = "neural"))]
    fn transcribe(&self, lacking: Vec<&mut Recording>, _: &mut Notes) -> Result<Recognition> {
        Err(crate::StudyError::at(
            &lacking[0].name,
            "it needs words, and this Phonara was built without speech recognition",
            "give it a transcript, or build Phonara with its default features",
        ))
    }
}
