//! What the user asked for.

mod places;
mod resolved;
mod saved;

use std::path::PathBuf;

use phonara_audio::SampleRate;
use phonara_dataset::{CaseUnit, Columns, Input, LabelKind};
use phonara_evaluate::Split;
use phonara_extract::Recognition;
use serde::{Deserialize, Serialize};

pub(crate) use self::resolved::{CohortSettings, Resolved};

/// Everything that decides a study's results. Equal settings and input give equal results.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// A table, or a folder with a sub-folder per label.
    pub input: Input,
    /// The column to predict.
    pub label: Option<String>,
    /// How to read a label made of numbers. Default: classes where there are two values, or up to
    /// six whole ones under a usual name for a class column.
    pub label_kind: Option<LabelKind>,
    /// The patient class, where the labels do not make it plain.
    pub positive: Option<String>,
    /// What is scored. Default: the subject, unless a numeric label differs between its rows.
    pub case: Option<CaseUnit>,
    /// Covariates and other columns to give the model besides the measures.
    #[serde(rename = "use")]
    pub used: Vec<String>,
    /// Covariates whose linear effect is taken out of every measure, inside each fold.
    pub adjust: Vec<String>,
    /// Another cohort, laid out as the input is, to validate the saved model on.
    pub test: Option<Input>,
    /// The recipes to compare. With none here or in `grids`, the default recipe.
    pub recipes: Vec<String>,
    /// Named lists of recipes.
    pub grids: Vec<String>,
    /// Default: [`Split::Cv`], or [`Split::Holdout`] with the grid `text`.
    pub split: Option<Split>,
    /// At least 2. Default 5.
    pub folds: Option<usize>,
    /// From 1 to 1,000. Default: 5 for [`Split::Cv`] with no network, and otherwise 1.
    pub repeats: Option<usize>,
    /// Up to 100,000. Default: up to 200 where that takes seconds, and otherwise a test that refits nothing.
    pub permutations: Option<usize>,
    /// Default 0.
    pub seed: Option<u32>,
    /// The shortest silence that is a pause, from 0.05 to 5 seconds. Default 0.25.
    pub min_pause: Option<f64>,
    /// The rate to measure every recording at; those with a narrower band are left out. Default: the lowest
    /// that holds the narrowest band among them.
    pub measure_at: Option<SampleRate>,
    /// The folder that keeps each recording's measures. It is not saved. Default: `cache` among the outputs.
    #[serde(skip_serializing)]
    pub cache: Option<PathBuf>,
    /// What runs the networks, such as `cpu`. It is not saved, since it belongs to
    /// the machine.
    #[serde(skip_serializing)]
    pub device: Option<String>,
    /// With this, all speech that has no transcript is transcribed. Without, only what a protocol needs.
    pub transcribe: Option<Recognition>,
    /// Where to find the other roles.
    pub columns: Columns,
}
