//! How a command ended, as an exit status.

use std::io::{self, Write};
use std::process::ExitCode;

use phonara::dataset::StudyError;
use phonara::web::ServeError;

pub enum Outcome {
    Done,
    SomeRefused,
    AllRefused,
}

impl Outcome {
    pub fn of(refused: usize, total: usize) -> Self {
        match refused {
            0 => Self::Done,
            _ if refused < total => Self::SomeRefused,
            _ => Self::AllRefused,
        }
    }

    pub fn exit_code(self) -> ExitCode {
        ExitCode::from(match self {
            Self::Done => 0,
            Self::AllRefused => 1,
            Self::SomeRefused => 3,
        })
    }
}

#[derive(Debug, thiserror::Error)]
pub enum Failure {
    #[error(transparent)]
    Library(#[from] phonara::Error),
    #[error("cannot start threads: {0}")]
    Threads(#[from] phonara::workers::StartError),
    #[error(transparent)]
    Serve(ServeError),
    #[error("cannot print the results: {0}")]
    Print(#[from] io::Error),
}

impl From<StudyError> for Failure {
    fn from(error: StudyError) -> Self {
        Self::Library(error.into())
    }
}

impl From<ServeError> for Failure {
    fn from(error: ServeError) -> Self {
        match error {
            ServeError::Study(error) => error.into(),
            error => Self::Serve(error),
        }
    }
}

impl Failure {
    pub fn report(self) -> ExitCode {
        let status = match &self {
            // The reader, such as `head`, has all that it wants.
            Self::Print(error) if error.kind() == io::ErrorKind::BrokenPipe => {
                return ExitCode::SUCCESS;
            }
            Self::Library(phonara::Error::Study(StudyError::Usage(_))) => 2,
            _ => 1,
        };
        writeln!(io::stderr(), "error: {}", super::terminal::printable(&self.to_string())).ok();
        ExitCode::from(status)
    }
}
