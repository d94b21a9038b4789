//! Protocols: the tasks of a visit, and the prompts that begin them.

mod cutting;
mod matching;
mod wording;

use std::path::PathBuf;

pub use cutting::{Found, Visit};
use phonara_acoustics::TaskKind;
use serde::{Deserialize, Serialize};
pub(crate) use wording::stems;

use crate::error::TranscriptError;

const BUILT_IN: &[(&str, &str)] = &[
    ("three-task", include_str!("../../protocols/three-task.toml")),
    ("picture", include_str!("../../protocols/picture.toml")),
    ("voice", include_str!("../../protocols/voice.toml")),
];

/// The tasks of a visit, in their usual order.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Protocol {
    /// At least one.
    #[serde(rename = "task", alias = "tasks")]
    pub tasks: Vec<Task>,
}

/// One thing that a participant is asked to do.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Task {
    /// Its name in tables.
    pub name: String,
    /// Whether it is a vowel, syllables or speech. Default: told from its name and its recordings.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub kind: Option<TaskKind>,
    /// What the interviewer says.
    pub prompt: String,
    /// Other ways in which they say it.
    #[serde(default)]
    pub also: Vec<String>,
    /// Words or phrases of which any wording has one. Default: the prompt's rarer words.
    #[serde(default)]
    pub keywords: Vec<String>,
    /// The things that an answer could mention, each as wordings divided by `|`.
    #[serde(default)]
    pub units: Vec<String>,
    /// How long the recording page lets it go on, from 1 to 600 seconds. Default: by the kind of task.
    #[serde(default)]
    pub seconds: Option<f64>,
    /// The picture that the recording page shows, relative to the protocol's file. A model does not keep it.
    #[serde(default, skip_serializing)]
    pub picture: Option<PathBuf>,
}

impl Task {
    /// The longest that a task can be recorded for.
    pub const MOST_SECONDS: f64 = 600.0;

    /// Its kind as stated, or else as its name suggests.
    pub fn likely_kind(&self) -> TaskKind {
        self.kind.unwrap_or_else(|| TaskKind::of_name(&self.name))
    }
}

impl Protocol {
    /// The most tasks of a protocol, a study or a visit.
    pub const MOST_TASKS: usize = 100;

    /// The names of the protocols that come with Phonara.
    pub fn built_in_names() -> impl Iterator<Item = &'static str> {
        BUILT_IN.iter().map(|(name, _)| *name)
    }

    /// The protocol of this name that comes with Phonara.
    pub fn built_in(name: &str) -> Option<Self> {
        let (_, text) = BUILT_IN.iter().find(|(known, _)| known.eq_ignore_ascii_case(name))?;
        Some(Self::parse(text).expect("the built-in protocols are valid"))
    }

    /// Reads a protocol's TOML.
    pub fn parse(text: &str) -> Result<Self, TranscriptError> {
        let mut protocol: Self = crate::from_toml(text).map_err(TranscriptError::Protocol)?;
        protocol.tasks.iter_mut().for_each(|task| task.name = task.name.trim().into());
        let count = protocol.tasks.len();
        if !(1..=Self::MOST_TASKS).contains(&count) {
            return Err(TranscriptError::Protocol(format!(
                "it has {count} tasks, and needs from 1 to {}",
                Self::MOST_TASKS
            )));
        }
        let is_out_of_range = |seconds| !(1.0..=Task::MOST_SECONDS).contains(&seconds);
        for (task, number) in protocol.tasks.iter().zip(1..) {
            let problem = match () {
                _ if task.name.is_empty() => "has no name",
                _ if !task.prompt.contains(char::is_alphanumeric) => "has no words in its prompt",
                _ if !protocol.task(&task.name).is_some_and(|first| std::ptr::eq(first, task)) => {
                    "has the name of an earlier one"
                }
                _ if task.seconds.is_some_and(is_out_of_range) => "must last from 1 to 600 seconds",
                _ => continue,
            };
            return Err(TranscriptError::Protocol(format!("task {number} {problem}")));
        }
        Ok(protocol)
    }

    /// The task of this name, in any letter case.
    pub fn task(&self, name: &str) -> Option<&Task> {
        self.tasks.iter().find(|task| task.name.to_lowercase() == name.to_lowercase())
    }
}
