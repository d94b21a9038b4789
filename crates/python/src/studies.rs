//! Studies, and their models.

use std::path::PathBuf;

use phonara::model::ScreenOptions;
use phonara::study::{Settings, Study, WorkFolders, measure_shard};
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::convert::{Job, columns};
use crate::error::{of_library, plain};
use crate::running::Running;

/// The job's inputs are the study's, and any test cohort.
fn settings(job: &Job) -> PyResult<Settings> {
    let mut inputs = job.inputs()?.into_iter();
    let input = inputs.next().ok_or_else(|| plain("a study needs an input"))?;
    let mut given = Settings { input, test: inputs.next(), ..job.options()? };
    given.columns.place_under(&job.root);
    given.completed().map_err(of_library)
}

/// The results as JSON, the report, the tables by name, and the model.
type Outputs<'py> = (String, String, Bound<'py, PyDict>, Model);

#[pyfunction]
pub fn study<'py>(
    py: Python<'py>,
    job: Job,
    out: Option<PathBuf>,
    running: Running,
) -> PyResult<Outputs<'py>> {
    let settings = settings(&job)?;
    let (results, report, sheets, model) = running.run(py, |progress| {
        let (study, report) = match &out {
            Some(out) => {
                let study = phonara::run_study(&settings, out, progress).map_err(of_library)?;
                (study, std::fs::read_to_string(out.join(phonara::REPORT_FILE))?)
            }
            None => {
                let study = Study::run(&settings, None, progress).map_err(of_library)?;
                let report = phonara::report::render(&study).map_err(of_library)?;
                (study, report.html)
            }
        };
        let sheets = [
            ("predictions", Some(study.predictions())),
            ("measures", Some(study.measures().map_err(of_library)?)),
            ("explanations", study.explanations()),
            ("test_predictions", study.test_predictions),
        ];
        Ok((serde_json::to_string(&study.results).map_err(plain)?, report, sheets, study.model))
    })?;
    let tables = PyDict::new(py);
    for (name, sheet) in sheets {
        tables.set_item(name, sheet.map(|sheet| columns(py, &sheet)).transpose()?)?;
    }
    Ok((results, report, tables, Model(model)))
}

/// Says whether the shards should all run once more.
#[pyfunction]
pub fn study_shard(
    py: Python,
    job: Job,
    shard: &str,
    running: Running,
    out: PathBuf,
) -> PyResult<bool> {
    let (settings, shard) = (settings(&job)?, shard.parse().map_err(plain)?);
    let outcome = running.run(py, |progress| {
        measure_shard(&settings, &WorkFolders::within(&out), shard, progress).map_err(of_library)
    });
    Ok(outcome?.needs_second_round)
}

#[pyclass(frozen, module = "phonara._core")]
pub struct Model(phonara::model::Model);

#[pymethods]
impl Model {
    #[new]
    fn new(py: Python, content: &[u8]) -> PyResult<Self> {
        py.detach(|| phonara::model::Model::from_bytes(content)).map(Self).map_err(of_library)
    }

    fn __getnewargs__(&self, py: Python) -> PyResult<(Vec<u8>,)> {
        Ok((py.detach(|| self.0.to_bytes()).map_err(of_library)?,))
    }

    #[staticmethod]
    fn load(py: Python, path: PathBuf) -> PyResult<Self> {
        py.detach(|| phonara::model::Model::load(&path)).map(Self).map_err(of_library)
    }

    fn save(&self, py: Python, path: PathBuf) -> PyResult<()> {
        py.detach(|| self.0.save(&path)).map_err(of_library)
    }

    /// What it is, as JSON.
    fn facts(&self) -> String {
        let phonara::model::Model { recipe, label, validation, simulated, .. } = &self.0;
        let (tasks, caveats) = (self.0.tasks(), self.0.caveats());
        let facts = serde_json::json!({
            "recipe": recipe, "label": label, "validation": validation, "simulated": simulated, "tasks": tasks, "caveats": caveats,
        });
        facts.to_string()
    }

    /// The screenings, as JSON.
    fn screen(
        &self,
        py: Python,
        job: Job,
        report: Option<PathBuf>,
        running: Running,
    ) -> PyResult<String> {
        let (inputs, mut options) = (job.inputs()?, job.options::<ScreenOptions>()?);
        options.columns.place_under(&job.root);
        running.run(py, |progress| {
            let screenings =
                phonara::run_screening(&self.0, &inputs, &options, report.as_deref(), progress);
            serde_json::to_string(&screenings.map_err(of_library)?).map_err(plain)
        })
    }
}
