//! `phonara._core`: Python values in, library calls, Python values out. The package in `python/` wraps it.
//!
//! Options arrive as JSON, and are read by the same declarations as `study.toml` is.

mod batches;
mod convert;
mod error;
mod estimators;
mod running;
mod studies;

// Studies allocate from many threads at once, in small pieces.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

#[pyo3::pymodule]
mod _core {
    #[pymodule_export]
    use crate::batches::{measure, measure_shard, measures_of, transcribe_shard, words_of};
    #[pymodule_export]
    use crate::error::{CannotSplit, Error};
    #[pymodule_export]
    use crate::estimators::{Fitted, fit, select};
    #[pymodule_export]
    use crate::studies::{Model, study, study_shard};

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}
