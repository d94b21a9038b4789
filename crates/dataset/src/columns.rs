//! The settings for reading an input, which every command has.

use std::path::{Path, PathBuf};

use phonara_transcript::Protocol;
use serde::{Deserialize, Serialize};

/// How to read the input, and where to find each role in a table. What is not named is found by its usual names.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Columns {
    /// The workbook's sheet. Default: the first.
    pub sheet: Option<String>,
    /// The column that says whose each row is.
    pub subject: Option<String>,
    /// A regular expression whose first group, or whole match, picks the subject out of each id
    /// or, where there is no such column, out of each audio path.
    pub subject_pattern: Option<String>,
    /// Every row is a different person.
    pub one_per_subject: bool,
    /// The column of audio paths, which are relative to the table.
    pub audio: Option<String>,
    /// The folder that holds the audio, at any depth. Each recording is found in it by its name, or by its
    /// subject's id where there is no column of audio.
    pub audio_dir: Option<PathBuf>,
    /// The column of transcripts: paths relative to the table, or the text itself.
    pub transcript: Option<String>,
    /// The participant's name or role in every transcript, or a column that gives it for each.
    pub speaker: Option<String>,
    /// The language that is spoken. Default: what each transcript states, or plainly is.
    pub language: Option<String>,
    /// A built-in protocol's name, or a protocol file. Recordings with no task are cut by it.
    pub protocol: Option<String>,
    /// The column of tasks, or the name of the task of every row.
    pub task: Option<String>,
    /// The column of visits.
    pub visit: Option<String>,
    /// Columns to drop.
    pub ignore: Vec<String>,
}

impl Columns {
    /// These, with `saved` for whatever is not given.
    pub fn over(self, saved: Self) -> Self {
        let says_who = self.one_per_subject || self.subject_pattern.is_some();
        Self {
            sheet: self.sheet.or(saved.sheet),
            subject: self.subject.or(saved.subject),
            subject_pattern: if says_who { self.subject_pattern } else { saved.subject_pattern },
            one_per_subject: if says_who { self.one_per_subject } else { saved.one_per_subject },
            audio: self.audio.or(saved.audio),
            audio_dir: self.audio_dir.or(saved.audio_dir),
            transcript: self.transcript.or(saved.transcript),
            speaker: self.speaker.or(saved.speaker),
            language: self.language.or(saved.language),
            protocol: self.protocol.or(saved.protocol),
            task: self.task.or(saved.task),
            visit: self.visit.or(saved.visit),
            ignore: [saved.ignore, self.ignore].concat(),
        }
    }

    /// Takes the paths of a protocol file and of the audio as relative to a folder.
    pub fn place_under(&mut self, folder: &Path) {
        self.audio_dir = self.audio_dir.as_ref().map(|dir| folder.join(dir));
        if let Some(file) = self.protocol.as_mut().filter(|name| Protocol::built_in(name).is_none())
        {
            *file = folder.join(&*file).display().to_string();
        }
    }
}
