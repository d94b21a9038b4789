//! Transcripts made on this machine: for their own sake, and for a study or screening that needs words.

#[cfg(feature = "neural")]
mod batch;
#[cfg(feature = "neural")]
mod recognising;
#[cfg(feature = "neural")]
mod stored;

use std::path::Path;

use phonara_dataset::{Notes, Recording, Result};
use serde::{Deserialize, Serialize};

#[cfg(feature = "neural")]
pub use self::batch::{TranscribeOptions, Transcribed, transcribe_inputs, words_sheet};
use crate::model_cache::ModelCache;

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
    pub fn over(self, saved: Self) -> Self {
        Self {
            model: self.model.or(saved.model),
            beam: self.beam.or(saved.beam),
            speakers: self.speakers.or(saved.speakers),
        }
    }
}

/// Gives words to the recordings that need them and have none.
pub struct Transcriber<'a> {
    /// The model and its search.
    pub recognition: &'a Recognition,
    /// The language's code. Default: told from the sound.
    pub language: Option<&'a str>,
    /// The name of what runs the network. Default: the processor.
    pub device: Option<&'a str>,
    /// The folder that keeps each transcript, so that it can be corrected and is not made again.
    pub folder: Option<&'a Path>,
    /// Where the model stays loaded.
    pub loaded: &'a ModelCache,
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
        Err(phonara_dataset::StudyError::at(
            &lacking[0].name,
            "it needs words, and this Phonara was built without speech recognition",
            "give it a transcript, or build Phonara with its default features",
        ))
    }
}
