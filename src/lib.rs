//! Phonara finds signs of Parkinson's disease and cognitive impairment in speech. It is a research
//! tool, and does not diagnose.
//!
//! This crate gathers the others under one name, and adds [`run_study`], which writes a study's
//! files and its report together, and [`Extras`], which draws measured recordings.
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

pub use extras::Extras;
pub use phonara_acoustics as acoustics;
pub use phonara_audio as audio;
pub use phonara_evaluate as evaluate;
pub use phonara_learn as learn;
#[cfg(feature = "neural")]
pub use phonara_neural as neural;
pub use phonara_report as report;
pub use phonara_study as study;
pub use phonara_transcript as transcript;
use study::{OutputFolder, Progress, Settings, Study};

/// The report's name in a study's folder.
pub const REPORT_FILE: &str = "report.html";
const FIGURES: &str = "figures";

/// Why a study or a picture was not written.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// It could not be run or saved.
    #[error(transparent)]
    Study(#[from] study::StudyError),
    /// A report or picture could not be drawn.
    #[error(transparent)]
    Report(#[from] report::ReportError),
}

/// Runs a study and writes every output into `out`. If it fails, earlier outputs stay as they were.
pub fn run_study(settings: &Settings, out: &Path, progress: &dyn Progress) -> Result<Study, Error> {
    let names = [Study::FILES.as_slice(), &[REPORT_FILE]].concat();
    let inputs = Vec::from_iter(
        [&settings.input].into_iter().chain(&settings.test).map(|path| path.as_path()),
    );
    let folder = OutputFolder::open(out, &names, &inputs)?;
    let study = Study::run(settings, Some(&folder.keep()), progress)?;
    let (mut files, report) = (study.files()?, report::render(&study)?);
    files.extend(
        report
            .figures
            .into_iter()
            .map(|(name, svg)| (format!("{FIGURES}/{name}.svg"), svg.into_bytes())),
    );
    files.push((REPORT_FILE.into(), report.html.into_bytes()));
    let earlier = Vec::from_iter(Study::FILES.map(String::from).into_iter().chain(figures_in(out)));
    folder.publish(&files, &earlier)?;
    Ok(study)
}

/// The figures that an earlier study left. The user's own files may lie beside them.
fn figures_in(out: &Path) -> impl Iterator<Item = String> {
    let is_ours = |path: &Path| {
        path.extension().is_some_and(|ending| ending == "svg")
            && std::fs::read_to_string(path).is_ok_and(|svg| svg.starts_with(report::FIGURE_MARK))
    };
    let entries = out.join(FIGURES).read_dir().into_iter().flatten().flatten();
    entries
        .filter(move |entry| is_ours(&entry.path()))
        .map(|entry| format!("{FIGURES}/{}", entry.file_name().display()))
}
