//! Measuring and transcribing: whole, or as shards whose results are then put together.

use phonara::dataset::Shard;
use phonara::extract::{
    MeasureOptions, MeasuredInput, TranscribeOptions, Transcribed, measure_inputs, measures_sheet,
    transcribe_inputs, words_sheet,
};
use pyo3::prelude::*;
use pyo3::types::PyDict;
use serde::de::DeserializeOwned;

use crate::convert::{Job, columns};
use crate::error::{of_library, plain};
use crate::running::Running;

fn measured(
    py: Python,
    job: &Job,
    shard: Shard,
    running: &Running,
) -> PyResult<Vec<MeasuredInput>> {
    let (inputs, mut options) = (job.inputs()?, MeasureOptions { shard, ..job.options()? });
    options.columns.place_under(&job.root);
    running.run(py, |progress| measure_inputs(&inputs, &options, progress).map_err(of_library))
}

fn table<'py>(py: Python<'py>, job: &Job, rows: &[MeasuredInput]) -> PyResult<Bound<'py, PyDict>> {
    let request = job.options::<MeasureOptions>()?.request().map_err(of_library)?;
    columns(py, &measures_sheet(&request.families, rows))
}

fn gathered<T: DeserializeOwned, K: Ord>(
    parts: &[String],
    place: impl Fn(&T) -> K,
) -> PyResult<Vec<T>> {
    let mut rows = Vec::new();
    for part in parts {
        rows.extend(serde_json::from_str::<Vec<T>>(part).map_err(plain)?);
    }
    rows.sort_by_key(place);
    Ok(rows)
}

#[pyfunction]
pub fn measure<'py>(py: Python<'py>, job: Job, running: Running) -> PyResult<Bound<'py, PyDict>> {
    table(py, &job, &measured(py, &job, Shard::default(), &running)?)
}

#[pyfunction]
pub fn measure_shard(py: Python, job: Job, shard: &str, running: Running) -> PyResult<String> {
    serde_json::to_string(&measured(py, &job, shard.parse().map_err(plain)?, &running)?)
        .map_err(plain)
}

#[pyfunction]
pub fn measures_of<'py>(
    py: Python<'py>,
    job: Job,
    parts: Vec<String>,
) -> PyResult<Bound<'py, PyDict>> {
    table(py, &job, &py.detach(|| gathered(&parts, |row: &MeasuredInput| row.place))?)
}

#[pyfunction]
pub fn transcribe_shard(py: Python, job: Job, shard: &str, running: Running) -> PyResult<String> {
    let (inputs, shard) = (job.inputs()?, shard.parse().map_err(plain)?);
    let mut options = TranscribeOptions { shard, ..job.options()? };
    options.columns.place_under(&job.root);
    let rows = running
        .run(py, |progress| transcribe_inputs(&inputs, &options, progress).map_err(of_library))?;
    serde_json::to_string(&rows).map_err(plain)
}

#[pyfunction]
pub fn words_of(py: Python<'_>, parts: Vec<String>) -> PyResult<Bound<'_, PyDict>> {
    let words = || gathered(&parts, |row: &Transcribed| row.place).map(|rows| words_sheet(&rows));
    columns(py, &py.detach(words)?)
}
