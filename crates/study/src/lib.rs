//! A study from its settings to its results and its model: cross-validation, the audit, and the outputs.
//!
//! Data flows one way: files, recordings, measures, cases, folds, scores. [`Study::run`] resolves its
//! [`Settings`] once, and takes each stage's part through all of that.

mod cohort;
mod export;
mod leaks;
mod output;
mod results;
mod run;
mod settings;
mod shard;
mod simulate;
mod study;

pub use phonara_dataset::{Progress, Silent};

pub use output::{OutputFolder, WorkFolders};
pub use results::{
    AuditResults, Baseline, Characteristic, CohortSummary, Comparison, ConditionResult, Contrast,
    Evaluation, External, HeldOutResults, Inflation, Influence, InputSummary, LearningPoint,
    Matched, NotInput, PermutationMethod, RecipeResult, Results, Shift, StudyDesign, Subgroup,
    Summary, WithVoice,
};
pub use run::{CaseScore, ConditionPlot, Curve};
pub use settings::Settings;
pub use shard::measure_shard;
pub use simulate::SimulatedCohort;
pub use study::Study;
