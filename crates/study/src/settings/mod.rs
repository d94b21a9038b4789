//! What the user asked for.

mod columns;
mod places;
mod saved;

use std::path::{Path, PathBuf};

pub use columns::Columns;
use phonara_audio::SampleRate;
use phonara_evaluate::{Plan, Split};
use serde::{Deserialize, Serialize};

use crate::error::{Result, StudyError};
use crate::input::Input;
use crate::output::Keep;
use crate::recipe::{Grid, Recipe};
use crate::recognition::Recognition;

const MOST_REPEATS: usize = 1_000;
const MOST_PERMUTATIONS: usize = 100_000;

/// What is trained on, predicted and scored.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum CaseUnit {
    /// A subject's visit, or the subject where there are no visits. Its rows are averaged.
    Subject,
    /// Each row.
    Recording,
}

/// How a label made of numbers is read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum LabelKind {
    /// Each distinct value is a class.
    Classes,
    /// The value is a quantity to predict.
    Number,
}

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
    /// What runs the networks, by the name that `--device` takes. It is not saved, since it belongs to
    /// the machine.
    #[serde(skip_serializing)]
    pub device: Option<String>,
    /// With this, all speech that has no transcript is transcribed. Without, only what a protocol needs.
    pub transcribe: Option<Recognition>,
    /// Where to find the other roles.
    pub columns: Columns,
}

/// Settings that have been checked, with their defaults filled in.
pub(crate) struct Checked {
    pub recipes: Vec<Recipe>,
    pub plan: Plan,
    pub min_pause: f64,
    /// `None` leaves the choice to the labels.
    pub case: Option<CaseUnit>,
}

/// The shortest pause asked for, or the usual one.
pub(crate) fn checked_min_pause(seconds: Option<f64>) -> Result<f64> {
    match seconds.unwrap_or(phonara_acoustics::Request::USUAL_MIN_PAUSE) {
        seconds @ 0.05..=5.0 => Ok(seconds),
        seconds => Err(StudyError::Usage(format!(
            "--min-pause must be from 0.05 to 5 seconds, not {seconds}"
        ))),
    }
}

pub(crate) fn checked_rate(rate: Option<SampleRate>) -> Result<Option<SampleRate>> {
    const TOP: SampleRate = phonara_acoustics::Request::TOP_RATE;
    match rate {
        Some(rate) if rate > TOP => {
            Err(StudyError::Usage(format!("--measure-at must be at most {TOP}, not {rate}")))
        }
        rate => Ok(rate),
    }
}

impl Settings {
    pub(crate) fn cache_in<'a>(&'a self, keep: Option<&'a Keep>) -> Option<&'a Path> {
        self.cache.as_deref().or(keep.map(|keep| keep.measures.as_path()))
    }

    pub(crate) fn check(&self) -> Result<Checked> {
        checked_rate(self.measure_at)?;
        let grids = self.grids.iter().map(|name| Grid::named(name)).collect::<Result<Vec<_>>>()?;
        let recipes = Recipe::all_of(&self.recipes, &grids)?;
        let split = self.split.or(grids.iter().find_map(|grid| grid.split)).unwrap_or_default();
        let is_quick = split == Split::Cv && !recipes.iter().any(Recipe::has_networks);
        let repeats = match self.repeats {
            Some(asked) if split != Split::Loso => asked,
            _ => {
                if is_quick {
                    5
                } else {
                    1
                }
            }
        };
        let plan = Plan {
            split,
            folds: self.folds.unwrap_or(5),
            repeats,
            seed: self.seed.unwrap_or(0).into(),
        };
        let problem = if plan.folds < 2 {
            format!("--folds must be at least 2, not {}", plan.folds)
        } else if !(1..=MOST_REPEATS).contains(&repeats) {
            format!("--repeats must be from 1 to {MOST_REPEATS}, not {repeats}")
        } else if let Some(asked) = self.permutations.filter(|&asked| asked > MOST_PERMUTATIONS) {
            format!("--permutations must be at most {MOST_PERMUTATIONS}, not {asked}")
        } else if split.leaks() && self.case == Some(CaseUnit::Subject) {
            "--split recordings divides rows, so it cannot score subjects; leave out --case".into()
        } else if !self.adjust.is_empty() && recipes.iter().any(Recipe::has_networks) {
            "--adjust works on measures, and cannot take a covariate out of what a network reads; go by the matched result".into()
        } else if !self.used.is_empty() && !recipes.iter().any(Recipe::uses_measures) {
            "a network reads no columns; to give --use an effect, fuse it with a recipe of measures, as in bert+default".into()
        } else {
            let implied = grids
                .iter()
                .find_map(|grid| grid.case)
                .or(split.leaks().then_some(CaseUnit::Recording));
            return Ok(Checked {
                recipes,
                plan,
                min_pause: checked_min_pause(self.min_pause)?,
                case: self.case.or(implied),
            });
        };
        Err(StudyError::Usage(problem))
    }
}
