//! The stages of a study after measuring: cross-validation, the audit, and the test cohort.

mod assembly;
mod baselines;
mod checkpoints;
mod comparison;
mod condition_plots;
mod confounding;
mod description;
mod explanations;
mod external;
mod importance;
mod matching;
mod permutation;
mod procedure;
mod refits;
mod subgroups;
mod training;
mod unchecked;

pub(crate) use self::assembly::CrossValidation;
pub use self::assembly::Curve;
pub(crate) use self::condition_plots::case_scores;
pub use self::condition_plots::{CaseScore, ConditionPlot};
pub(crate) use self::explanations::Explained;
pub(crate) use self::external::TestCohort;
pub(crate) use self::procedure::Procedure;
