//! Recordings that are left out, and why.

use serde::{Deserialize, Serialize};

/// A recording that was left out.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Exclusion {
    /// Its path or its row.
    pub input: String,
    /// Why.
    pub reason: String,
    /// The kind of reason.
    #[serde(default)]
    pub cause: Cause,
}

impl Exclusion {
    /// One that could not be read, measured or scored.
    pub fn unusable(input: String, reason: String) -> Self {
        Self { input, reason, cause: Cause::Unusable }
    }
}

/// Why a recording was left out, in terms that name nobody.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Cause {
    /// It could not be read, measured or scored.
    #[default]
    Unusable,
    /// It has no label.
    NoLabel,
    /// Its row is empty.
    NoMeasures,
    /// It sounds like a task that few others do.
    OtherTask,
    /// Its subject is another one under a second id.
    Duplicate,
    /// It is in the test cohort, and its subject is in the study.
    SharedSubject,
}

impl Cause {
    /// It in words.
    pub fn description(self) -> &'static str {
        match self {
            Self::Unusable => "could not be read or measured",
            Self::NoLabel => "no label",
            Self::NoMeasures => "no measures",
            Self::OtherTask => "sounds like another task",
            Self::Duplicate => "the subject is enrolled under another id",
            Self::SharedSubject => "the subject is also in the study",
        }
    }
}
