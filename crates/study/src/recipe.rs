//! Recipes: everything that is learned from data, fitted on training cases alone.

use phonara_evaluate::{Design, Plan};
use phonara_learn::{FittedPipeline, LearnError, Matrix, Pipeline, Training, fit_all};
use serde::{Deserialize, Serialize};

use crate::cohort::Cases;
use crate::error::StudyError;
use crate::wording::{listed, quoted};

/// A booster that stops early watches one of this many parts of the training subjects.
const VALIDATION_PARTS: usize = 10;

/// A named list of recipes.
pub struct Grid {
    /// The name that selects it.
    pub name: &'static str,
    /// Whether its source scores each recording, and not each subject.
    scores_rows: bool,
    recipes: fn() -> Vec<String>,
}

/// Every grid.
pub static GRIDS: &[Grid] = &[Grid { name: "boosting", scores_rows: true, recipes: boosting_grid }];

/// The comparison of Maddipatla and Athavale, in the order of their tables.
fn boosting_grid() -> Vec<String> {
    let mut recipes = Vec::new();
    for scaler in ["minmax", "standard"] {
        for reduction in ["", ",pca:20", ",mrmr:20"] {
            let boosters = ["xgboost", "histgb", "gb", "lightgbm", "catboost"];
            recipes.extend(boosters.map(|booster| format!("{scaler}{reduction},{booster}")));
        }
    }
    recipes
}

#[derive(Clone, Debug)]
pub(crate) struct Recipe {
    pub name: String,
    pipeline: Pipeline,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct FittedRecipe {
    pub pipeline: FittedPipeline,
    /// The class shares that its scores assume.
    pub prior: Vec<f64>,
}

impl Recipe {
    pub fn parse(text: &str) -> Result<Self, StudyError> {
        let pipeline: Pipeline = text
            .parse()
            .map_err(|error| StudyError::Usage(format!("recipe {}: {error}", quoted(text))))?;
        Ok(Self { name: pipeline.to_string(), pipeline })
    }

    /// The recipes named and those of the grids, each once, and whether a grid scores rows.
    pub fn all_of(named: &[String], grids: &[String]) -> Result<(Vec<Self>, bool), StudyError> {
        let (mut texts, mut scores_rows) = (named.to_vec(), false);
        for name in grids {
            let unknown = || {
                StudyError::Usage(format!(
                    "no grid is named {}; there is {}",
                    quoted(name),
                    listed(GRIDS.iter().map(|g| g.name), 10)
                ))
            };
            let grid = GRIDS
                .iter()
                .find(|grid| grid.name.eq_ignore_ascii_case(name.trim()))
                .ok_or_else(unknown)?;
            texts.extend((grid.recipes)());
            scores_rows |= grid.scores_rows;
        }
        if texts.is_empty() {
            texts.push("default".into());
        }
        let mut recipes: Vec<Self> = Vec::new();
        for text in texts {
            let recipe = Self::parse(&text)?;
            if recipes.iter().all(|earlier| earlier.name != recipe.name) {
                recipes.push(recipe);
            }
        }
        Ok((recipes, scores_rows))
    }

    /// Roughly how many passes over the training cases one fit makes.
    pub fn cost(&self) -> f64 {
        self.pipeline.cost()
    }

    /// Fits every recipe to the same cases, doing once whatever they share.
    pub fn fit_all(
        recipes: &[Self],
        cases: Cases,
        seed: u64,
    ) -> Vec<Result<FittedRecipe, LearnError>> {
        let (design, x) = (cases.design(), cases.measures());
        let validation = validation_marks(&design, seed);
        let mut fitted = Vec::new();
        for balanced in [false, true] {
            let places: Vec<usize> = (0..recipes.len())
                .filter(|&r| recipes[r].pipeline.is_balanced() == balanced)
                .collect();
            if places.is_empty() {
                continue;
            }
            let mut prior = design.class_shares();
            let weights = balanced.then(|| design.balanced_weights());
            if balanced {
                let even = 1.0 / prior.len() as f64;
                prior.fill(even);
            }
            let training = Training {
                x: &x,
                y: design.labels(),
                weights: weights.as_deref(),
                validation: validation.as_deref(),
                seed,
            };
            let pipelines: Vec<&Pipeline> =
                places.iter().map(|&place| &recipes[place].pipeline).collect();
            let with_prior = |result: Result<_, _>| {
                result.map(|pipeline| FittedRecipe { pipeline, prior: prior.clone() })
            };
            fitted.extend(
                places.into_iter().zip(fit_all(&pipelines, &training).into_iter().map(with_prior)),
            );
        }
        fitted.sort_by_key(|(place, _)| *place);
        fitted.into_iter().map(|(_, result)| result).collect()
    }
}

/// Whole subjects, so that stopping early is not judged on voices already learned.
fn validation_marks(design: &Design, seed: u64) -> Option<Vec<bool>> {
    let folds = Plan::single_cv(design, VALIDATION_PARTS, seed).folds(design).ok()?;
    let mut marks = vec![false; design.subjects().len()];
    folds.first()?.test.iter().for_each(|&case| marks[case] = true);
    Some(marks)
}

impl FittedRecipe {
    pub fn predict(&self, cases: Cases) -> Matrix {
        self.pipeline.predict(&cases.measures())
    }
}
