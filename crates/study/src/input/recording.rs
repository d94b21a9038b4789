//! One recording: whose it is, where its audio and words are, and what has been made of them.

use std::ops::Range;
use std::path::PathBuf;

use phonara_acoustics::TaskKind;
use phonara_audio::{Cut, Source};
use phonara_evaluate::SubjectId;

use crate::measuring::{AudioFile, Measured};
use crate::results::{Cause, Exclusion};
use crate::settings::CaseUnit;
use crate::words::Words;

/// Where a recording's words are written.
#[derive(Clone, Debug, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
pub enum Written {
    /// In a file.
    File(PathBuf),
    /// In memory, such as in a table's own cell.
    Text(String),
}

/// The part of its files that a recording is.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) enum Part {
    #[default]
    Whole,
    Seconds(Cut),
    /// The places of its words, for a transcript with no times.
    Words(Range<usize>),
    /// A task whose prompt was not found, and for which nobody has given times since.
    NotFound,
}

/// One row, or one task cut from a row: audio, words, ready-made measures, or several of these.
#[derive(Clone)]
pub(crate) struct Recording {
    pub row: usize,
    /// Its path as written, or its row.
    pub name: String,
    pub subject: SubjectId,
    pub visit: Option<String>,
    pub task: Option<String>,
    /// The kind of its task, where a protocol, a model or the task's other recordings have given that.
    pub kind: Option<TaskKind>,
    /// Whether it is a vowel or the speech that was heard in a file with no task.
    pub is_cut_by_sound: bool,
    pub audio: Option<Source>,
    pub transcript: Option<Written>,
    pub part: Part,
    /// The speaker whom the user, or an earlier cut, named as the participant.
    pub speaker: Option<String>,
    /// Its transcript once that has been read, or why it cannot be used.
    pub words: Option<Result<Words, String>>,
    pub measured: Option<Measured>,
}

impl Recording {
    pub fn new(row: usize, name: String, subject: SubjectId) -> Self {
        Self {
            row,
            name,
            subject,
            visit: None,
            task: None,
            kind: None,
            is_cut_by_sound: false,
            audio: None,
            transcript: None,
            part: Part::Whole,
            speaker: None,
            words: None,
            measured: None,
        }
    }

    pub fn words(&self) -> Option<&Words> {
        self.words.as_ref()?.as_ref().ok()
    }

    /// Whether its task is connected speech, or is not known to be anything else.
    pub fn may_be_speech(&self) -> bool {
        self.likely_kind().is_none_or(|kind| kind == TaskKind::Speech)
    }

    pub fn stated_kind(&self) -> Option<TaskKind> {
        self.kind.or_else(|| TaskKind::stated_by(self.task.as_deref()?))
    }

    /// The same, or else what its task's name suggests.
    pub fn likely_kind(&self) -> Option<TaskKind> {
        self.kind.or(self.task.as_deref().map(TaskKind::of_name))
    }

    /// The participant's audio, unless there is none or it cannot be told from others'.
    pub fn speaker_audio(&self) -> Option<AudioFile> {
        let source = self.audio.clone()?;
        let cut = match self.part {
            Part::Whole => Cut::default(),
            Part::Seconds(cut) => cut,
            Part::Words(_) | Part::NotFound => return None,
        };
        let left_out = match self.words() {
            Some(words) => words.transcript.time_of_others(words.speaker, self.may_be_speech())?,
            None => Vec::new(),
        };
        Some(AudioFile { source, cut, left_out })
    }
}

/// Moves each recording for which `judge` gives a reason to `excluded`.
pub(crate) fn exclude(
    recordings: &mut Vec<Recording>,
    excluded: &mut Vec<Exclusion>,
    cause: Cause,
    mut judge: impl FnMut(&mut Recording) -> Option<String>,
) {
    recordings.retain_mut(|recording| {
        let Some(reason) = judge(recording) else { return true };
        excluded.push(Exclusion { input: recording.name.clone(), reason, cause });
        false
    });
}

/// Groups recordings into cases, in order of first appearance.
pub(crate) fn cases_of(recordings: &[Recording], unit: CaseUnit) -> Vec<Vec<usize>> {
    let mut cases: indexmap::IndexMap<_, Vec<usize>> = indexmap::IndexMap::new();
    for (index, recording) in recordings.iter().enumerate() {
        let alone = (unit == CaseUnit::Recording).then_some(index);
        cases.entry((recording.subject, &recording.visit, alone)).or_default().push(index);
    }
    cases.into_values().collect()
}
