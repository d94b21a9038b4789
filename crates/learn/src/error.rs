/// Why a pipeline could not be read or fitted.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum LearnError {
    /// The text of a pipeline is wrong. The message says what would be right.
    #[error("{0}")]
    Syntax(String),
    /// No tree found a split, so the model would give everyone the same answer.
    #[error(
        "{learner} found no split in {rows} training rows, and would give everyone the same score \
         ({limit}); lower that setting, or use logistic or ridge"
    )]
    CannotSplit {
        /// The learner's name.
        learner: &'static str,
        /// How many rows it had.
        rows: usize,
        /// The setting that stands in the way.
        limit: String,
    },
    /// The rows do not suit the step or model.
    #[error("{0}")]
    Unsuitable(String),
}
