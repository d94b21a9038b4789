//! Phonara finds signs of Parkinson's disease and cognitive impairment in speech. It is a research
//! tool, and does not diagnose.
//!
//! This crate gathers the others under one name, and adds [`run_study`] and [`run_screening`], which write
//! results and their pages together, and [`Extras`], which draws measured recordings.
//!
//! ```no_run
//! use phonara::study::{Settings, Silent};
//!
//! let settings = Settings { input: "study.csv".into(), ..Settings::default() };
//! let study = phonara::run_study(&settings, "results".as_ref(), &Silent)?;
//! println!("{}", study.results.verdict.join(" "));
//! # Ok::<(), phonara::Error>(())
//! ```

mod extras;

use std::path::Path;

use dataset::{Input, Progress, StudyError};
pub use extras::Extras;
use model::{Model, ScreenOptions, Screening};
pub use phonara_acoustics as acoustics;
pub use phonara_audio as audio;
pub use phonara_dataset as dataset;
pub use phonara_evaluate as evaluate;
pub use phonara_extract as extract;
pub use phonara_learn as learn;
pub use phonara_model as model;
#[cfg(feature = "neural")]
pub use phonara_networks as networks;
#[cfg(feature = "neural")]
pub use phonara_recognition as recognition;
pub use phonara_report as report;
pub use phonara_study as study;
#[cfg(feature = "neural")]
pub use phonara_tensor as tensor;
pub use phonara_transcript as transcript;
pub use phonara_web as web;
pub use phonara_workers as workers;
use study::{OutputFolder, Settings, Study};

/// The report's name in a study's folder.
pub const REPORT_FILE: &str = "report.html";
const FIGURES: &str = "figures";

/// Why a study or a picture was not written.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// It could not be run or saved.
    #[error(transparent)]
    Study(#[from] StudyError),
    /// A report or picture could not be drawn.
    #[error(transparent)]
    Report(#[from] report::ReportError),
}

/// Runs a study and writes every output into `out`. If it fails, earlier outputs stay as they were.
pub fn run_study(settings: &Settings, out: &Path, progress: &dyn Progress) -> Result<Study, Error> {
    let names = [Study::FILES.as_slice(), &[REPORT_FILE]].concat();
    let inputs =
        Vec::from_iter([&settings.input].into_iter().chain(&settings.test).map(Input::location));
    let folder = OutputFolder::open(out, &names, &inputs)?;
    // Whether there will be other outputs is only known, and checked, at the end.
    let is_certain = |name: &&&str| {
        **name != "excluded.csv" && (**name != "test_predictions.csv" || settings.test.is_some())
    };
    names.iter().filter(is_certain).try_for_each(|name| folder.require_free(name))?;
    let study = Study::run(settings, Some(&folder.work_folders()), progress)?;
    let (mut files, report) = (study.files(out)?, report::render(&study)?);
    files.extend(
        report
            .figures
            .into_iter()
            .map(|(name, svg)| (format!("{FIGURES}/{name}.svg"), svg.into_bytes())),
    );
    files.push((REPORT_FILE.into(), report.html.into_bytes()));
    folder.publish(&files)?;
    Ok(study)
}

/// Screens the inputs, and writes the results as a page if one is named.
pub fn run_screening(
    model: &Model,
    inputs: &[Input],
    options: &ScreenOptions,
    page: Option<&Path>,
    progress: &dyn Progress,
) -> Result<Vec<Screening>, Error> {
    // A page given in place of an input, as by a slip with a wildcard, must not replace a recording.
    let is_page = |path: &Path| {
        path.extension().is_some_and(|ending| {
            ["html", "htm"].iter().any(|html| ending.eq_ignore_ascii_case(html))
        })
    };
    if let Some(path) = page.filter(|path| path.is_file() && !is_page(path)) {
        let problem = format!(
            "--report would write a page over {}; give a name that ends in .html",
            path.display()
        );
        return Err(StudyError::Usage(problem).into());
    }
    let is_report = |content: &[u8]| {
        String::from_utf8_lossy(content).contains("<title>Phonara screening</title>")
    };
    page.map(|path| dataset::require_replaceable(path, is_report)).transpose()?;
    let screenings = model.screen(inputs, options, progress)?;
    if let Some(path) = page {
        dataset::write_atomically(path, report::render_screening(model, &screenings)?.as_bytes())?;
    }
    Ok(screenings)
}
