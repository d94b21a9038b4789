//! Inputs from Python, and tables for it.

use std::path::PathBuf;

use numpy::{PyArray1, PyReadonlyArray2, PyUntypedArrayMethods};
use phonara::audio::{SampleRate, Source};
use phonara::dataset::{Cell, Cells, Input, Sheet};
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyFloat, PyString};
use serde::de::DeserializeOwned;

use crate::error;

/// What a call works on: a `phonara._inputs.Job`.
#[derive(FromPyObject)]
pub struct Job<'py> {
    inputs: Vec<Given<'py>>,
    /// The caller's working folder, which a cluster's workers do not share.
    pub root: PathBuf,
    options: String,
}

#[derive(FromPyObject)]
enum Given<'py> {
    Path(PathBuf),
    Audio(Samples<'py>),
    Frame(Vec<(String, Vec<Bound<'py, PyAny>>)>),
}

#[derive(FromPyObject)]
struct Samples<'py> {
    /// A row for each moment, and a column for each channel.
    samples: PyReadonlyArray2<'py, f32>,
    rate: u32,
}

impl Samples<'_> {
    fn source(&self, count: &mut usize) -> PyResult<Source> {
        *count += 1;
        let name = format!("array {count}");
        let (samples, channels) = (self.samples.as_slice()?, self.samples.shape()[1]);
        let source = SampleRate::try_from(self.rate)
            .and_then(|rate| Source::of_samples(&name, samples, channels, rate));
        source.map_err(|problem| error::plain(format!("{name}: {problem}")))
    }
}

fn cell(value: &Bound<PyAny>, arrays: &mut usize) -> PyResult<Cell> {
    Ok(Cell::Text(match value.cast::<PyFloat>().map(|number| number.value()) {
        Ok(number) if number.is_nan() => String::new(),
        Ok(number) => number.to_string(),
        Err(_) if value.is_none() => String::new(),
        Err(_) if !value.is_instance_of::<PyString>() && value.hasattr("samples")? => {
            return Ok(Cell::Audio(value.extract::<Samples>()?.source(arrays)?.into()));
        }
        Err(_) => value.str()?.to_cow()?.into(),
    }))
}

impl Job<'_> {
    pub fn inputs(&self) -> PyResult<Vec<Input>> {
        let mut arrays = 0;
        let input = |given: &Given| {
            let input = match given {
                Given::Path(path) => path.into(),
                Given::Audio(samples) => Input::audio(samples.source(&mut arrays)?),
                Given::Frame(columns) => {
                    let mut frame = Vec::new();
                    for (name, values) in columns {
                        let cells = values.iter().map(|value| cell(value, &mut arrays));
                        frame.push((name.clone(), cells.collect::<PyResult<_>>()?));
                    }
                    Input::frame("the frame", frame)
                }
            };
            Ok(input.under(&self.root))
        };
        self.inputs.iter().map(input).collect()
    }

    pub fn options<T: DeserializeOwned>(&self) -> PyResult<T> {
        // By way of a value, so that an error names no place in a text that the user never saw.
        serde_json::from_str(&self.options).and_then(serde_json::from_value).map_err(error::plain)
    }
}

/// Each column by name: a list of texts, or an array with NaN for what is missing.
pub fn columns<'py>(py: Python<'py>, sheet: &Sheet) -> PyResult<Bound<'py, PyDict>> {
    let all = PyDict::new(py);
    for (name, cells) in sheet.columns() {
        match cells {
            Cells::Text(texts) => all.set_item(name, texts)?,
            Cells::Numbers(numbers) => all.set_item(name, PyArray1::from_slice(py, numbers))?,
        }
    }
    Ok(all)
}
