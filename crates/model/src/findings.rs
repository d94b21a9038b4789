//! Reasons to doubt a model.

use std::fmt;

use serde::{Deserialize, Serialize};

/// A reason for doubt. It names no person or file, since it is saved in the model.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Finding {
    /// Its kind.
    pub code: FindingCode,
    /// What was found.
    pub message: String,
}

/// The kinds of [`Finding`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum FindingCode {
    /// Conditions could explain the model's result.
    Confounded,
    /// The model does not beat chance, or the mean.
    AtChance,
    /// The split put people on both sides.
    LeakingSplit,
    /// A column gave the label away.
    LabelLeak,
    /// One person was enrolled under two ids.
    Duplicates,
    /// The test cohort had some of the study's own subjects.
    SharedSubjects,
    /// The model is not shown to beat chance, or the mean, on the test cohort.
    FailsOnTest,
}

impl fmt::Display for FindingCode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}
