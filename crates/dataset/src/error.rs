use std::io;
use std::path::{Path, PathBuf};

/// Why a study or a screening could not be done. Like every message, it names a setting as `name=` or
/// `name=value`, between backticks, which the command shows as its flag.
#[derive(Debug, thiserror::Error)]
pub enum StudyError {
    /// The settings are wrong, whatever the input.
    #[error("{0}")]
    Usage(String),
    /// Something in an input is wrong or ambiguous.
    #[error("{place}: {problem}")]
    Input {
        /// The file, and the row where there is one.
        place: String,
        /// What is wrong, and on following lines what to do about it.
        problem: String,
    },
    /// A file could not be read or written.
    #[error("{}: cannot {action}: {source}", path.display())]
    Io {
        /// The file or folder.
        path: PathBuf,
        /// What was being done to it.
        action: &'static str,
        /// What the system said.
        source: io::Error,
    },
}

/// What can fail with a [`StudyError`], unless another error is named.
pub type Result<T, E = StudyError> = std::result::Result<T, E>;

impl StudyError {
    /// A fault in an input, with what to do about it on a line of its own.
    pub fn at(place: impl ToString, problem: impl ToString, remedy: impl AsRef<str>) -> Self {
        let problem = format!("{}\n  {}", problem.to_string(), remedy.as_ref());
        Self::Input { place: place.to_string(), problem }
    }

    /// The message, for a table's cell or a list of reasons.
    pub(crate) fn in_one_line(&self) -> String {
        self.to_string().replace("\n  ", "; ")
    }

    /// For `map_err`, where a path is read.
    pub fn reading(path: &Path) -> impl Fn(io::Error) -> Self {
        move |source| Self::Io { path: path.into(), action: "read it", source }
    }

    /// For `map_err`, where a path is written.
    pub fn writing(path: &Path) -> impl Fn(io::Error) -> Self {
        move |source| Self::Io { path: path.into(), action: "write there", source }
    }
}
