//! The library's errors as exceptions.

use phonara::dataset::StudyError;
use phonara::learn::LearnError;
use pyo3::exceptions::PyValueError;
use pyo3::{PyErr, create_exception};

create_exception!(
    phonara._core,
    Error,
    PyValueError,
    "The input or the options are wrong. The message says how."
);
create_exception!(phonara._core, CannotSplit, Error, "No tree found a split.");

pub fn plain(error: impl ToString) -> PyErr {
    Error::new_err(error.to_string())
}

pub fn of_library(error: impl Into<phonara::Error>) -> PyErr {
    match &error.into() {
        error @ phonara::Error::Study(StudyError::Io { source, .. }) => {
            std::io::Error::new(source.kind(), error.to_string()).into()
        }
        error => plain(error),
    }
}

pub fn of_learning(error: LearnError) -> PyErr {
    match error {
        LearnError::CannotSplit { .. } => CannotSplit::new_err(error.to_string()),
        error => plain(error),
    }
}
