use std::path::PathBuf;

/// Why a model could not be had, or could not do its work.
#[derive(Debug, thiserror::Error)]
pub enum NeuralError {
    /// The model is not on this machine, and could not be fetched.
    #[error(
        "the model {model} is not on this machine, and {cause}\n  check its name, run this once with a connection, or give `model=` a folder that holds it (in a recipe, from=)"
    )]
    Unavailable {
        /// Its id.
        model: String,
        /// Why it was not downloaded.
        cause: String,
    },
    /// One of the model's files is missing, damaged, or of another kind of model.
    #[error("{}: {problem}\n  give a model in the layout of Transformers, with safetensors weights; if it was downloaded, delete its folder to fetch it again", path.display())]
    Model {
        /// The file or folder.
        path: PathBuf,
        /// What is wrong with it.
        problem: String,
    },
    /// A setting cannot be met.
    #[error("{0}")]
    Usage(String),
    /// Training diverged.
    #[error("the loss is no longer a number; give a lower learning rate")]
    Diverged,
}

/// A value, or a [`NeuralError`].
pub type Result<T, E = NeuralError> = std::result::Result<T, E>;

impl NeuralError {
    /// A problem with one of a model's files.
    pub fn in_file(path: impl Into<PathBuf>, problem: impl ToString) -> Self {
        Self::Model { path: path.into(), problem: problem.to_string() }
    }
}
