use phonara_acoustics::TaskKind;
use phonara_audio::SampleRate;
use serde::{Deserialize, Serialize};

/// Why a recording has no measures.
#[derive(Clone, Serialize, Deserialize)]
pub struct Refused {
    /// In words.
    pub reason: String,
    /// The rate at which it would not have been.
    pub needs_rate: Option<SampleRate>,
    /// The kind of task as which it would not have been.
    pub heard_as: Option<TaskKind>,
}

impl<T: ToString> From<T> for Refused {
    fn from(reason: T) -> Self {
        Self { reason: reason.to_string(), needs_rate: None, heard_as: None }
    }
}
