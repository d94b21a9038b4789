//! A study from its files to its results, its model, and the screening of the next person.
//!
//! Data flows one way: files, recordings, measures, cases, folds, scores. [`Study::run`] takes
//! [`Settings`] through all of it, and [`Model::screen`] takes new input through the same
//! measuring and predicting code.

mod cohort;
mod error;
mod export;
mod features;
mod input;
mod leaks;
mod measuring;
mod model;
mod output;
mod progress;
mod recipe;
mod results;
mod run;
mod screen;
mod settings;
mod simulate;
mod table;
mod wording;

pub use error::StudyError;
pub use export::measures_csv;
pub use input::{Labels, expand_folders};
pub use measuring::{AudioFile, Measured, measure_files};
pub use model::{Model, Validation};
pub use output::{OutputFolder, write_atomically};
pub use progress::{Progress, Silent};
pub use recipe::{GRIDS, Grid};
pub use results::{Baseline, Exclusion, Finding, FindingCode, NotInput, RecipeResult, Results};
pub use run::{Curve, Study};
pub use screen::{Answer, ScreenOptions, Screening};
pub use settings::{CaseUnit, Columns, LabelKind, Settings};
pub use simulate::SimulatedCohort;
pub use wording::{figure, listed};
