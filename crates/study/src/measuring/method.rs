//! How a study measured.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use phonara_acoustics::{Family, Request};
use phonara_audio::SampleRate;
use phonara_transcript::Protocol;
use serde::{Deserialize, Serialize};

use super::{Measurer, all_families};
use crate::progress::Progress;
use crate::recognition::Recognition;
use crate::words::Reader;

/// How a study measured. Its model keeps this, so that the next person is measured alike.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Method {
    /// Each family's version, by its key. One that is not listed was at its first.
    #[serde(default)]
    pub versions: BTreeMap<String, u32>,
    /// `None` where it measured no audio.
    pub rate: Option<SampleRate>,
    pub min_pause: f64,
    /// Where its transcripts came from, as in [`MeasuredWords::source`](super::MeasuredWords::source).
    pub word_sources: BTreeSet<String>,
    /// Whether the measures that both audio and word times give were taken from the audio.
    pub pauses_from_audio: bool,
    pub protocol: Option<Protocol>,
    /// Whether its recordings were whole visits, which the protocol cut.
    pub was_cut: bool,
    pub language: Option<String>,
    /// How it recognised words; `None` where it was given them all, or used none.
    pub recognition: Option<Recognition>,
}

impl Method {
    pub fn current_versions() -> BTreeMap<String, u32> {
        all_families().map(|family| (family.key(), family.version)).collect()
    }

    /// Whether a family gives other values now than it gave the study.
    pub fn has_changed(&self, family: &Family) -> bool {
        self.versions.get(&family.key()).copied().unwrap_or(1) != family.version
    }

    pub fn has_words(&self) -> bool {
        !self.word_sources.is_empty()
    }

    pub fn reader(&self) -> Reader<'_> {
        Reader { protocol: self.protocol.as_ref(), language: self.language.as_deref() }
    }

    pub fn measurer<'a>(
        &'a self,
        cache: Option<&'a Path>,
        progress: &'a dyn Progress,
    ) -> Measurer<'a> {
        let of_audio = phonara_acoustics::FAMILIES.iter().filter(|_| self.rate.is_some());
        let families = of_audio.chain(phonara_transcript::FAMILIES).copied().collect();
        Measurer {
            request: Request {
                rate: self.rate,
                min_pause: self.min_pause,
                families,
                ..Request::default()
            },
            protocol: self.protocol.as_ref(),
            pauses_from_audio: self.pauses_from_audio,
            cache,
            progress,
        }
    }
}
