//! The procedure that is evaluated: choose among the recipes, then fit the choice.
//!
//! The choice is part of what is learned, so it is made again inside every fold.

use phonara_evaluate::{Design, Fold, HeldOut, Plan, Scorer, Split};
use phonara_learn::Matrix;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::cohort::Cases;
use crate::recipe::{FittedRecipe, Recipe};

pub(super) const INNER_FOLDS: usize = 5;

/// Why no recipe could be fitted.
pub(super) type Failure = String;

#[derive(Clone, Copy)]
pub(super) struct Procedure<'a> {
    pub recipes: &'a [Recipe],
    pub measures: &'a Matrix,
    pub design: &'a Design,
    pub plan: Plan,
}

/// One recipe in one fold.
#[derive(Serialize, Deserialize)]
pub(super) struct Trial {
    /// On the fold's validation cases if it has any, and else on its test cases.
    pub scores: HeldOut,
    pub selected: Option<Vec<usize>>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct FoldOutcome {
    pub winner: usize,
    /// The winner's scores on the test cases.
    pub test: HeldOut,
    pub trials: Vec<Result<Trial, Failure>>,
}

impl<'a> Procedure<'a> {
    fn cases(&self, members: &'a [usize]) -> Cases<'a> {
        Cases { everyone: self.design, measures: self.measures, members }
    }

    fn fit(&self, recipes: &[Recipe], members: &[usize]) -> Vec<Result<FittedRecipe, Failure>> {
        let fitted = Recipe::fit_all(recipes, self.cases(members), self.plan.seed).into_iter();
        fitted.map(|result| result.map_err(|error| error.to_string())).collect()
    }

    fn score(&self, fitted: &FittedRecipe, fold: &Fold, members: &[usize]) -> HeldOut {
        HeldOut {
            repeat: fold.repeat,
            fold: fold.number,
            cases: members.to_vec(),
            scores: fitted.predict(self.cases(members)),
            assumed_prior: fitted.prior.clone(),
            training_prior: self.design.take(&fold.train).class_shares(),
        }
    }

    pub fn run_fold(&self, fold: &Fold) -> Result<FoldOutcome, Failure> {
        let has_validation = self.plan.split.has_validation();
        let compared_on = if has_validation { &fold.validation } else { &fold.test };
        let fitted = self.fit(self.recipes, &fold.train);
        let trial = |fitted: &FittedRecipe| Trial {
            scores: self.score(fitted, fold, compared_on),
            selected: fitted.pipeline.selected(),
        };
        let trials: Vec<Result<Trial, Failure>> =
            fitted.iter().map(|f| f.as_ref().map(trial).map_err(Clone::clone)).collect();
        let merits = if has_validation {
            trials
                .iter()
                .map(|trial| self.merit_of([trial.as_ref().ok().map(|t| &t.scores)]))
                .collect()
        } else {
            self.inner_merits(&fold.train)
        };
        let winner = best_first(&merits).find(|&recipe| fitted[recipe].is_ok()).unwrap_or(0);
        let test = self.score(fitted[winner].as_ref().map_err(Clone::clone)?, fold, &fold.test);
        Ok(FoldOutcome { winner, test, trials })
    }

    /// Each fold's test scores.
    pub fn held_out(&self, folds: &[Fold]) -> Result<Vec<HeldOut>, Failure> {
        let outcomes: Vec<_> =
            folds.par_iter().with_max_len(1).map(|fold| Ok(self.run_fold(fold)?.test)).collect();
        outcomes.into_iter().collect()
    }

    /// How well the whole procedure does, from the dealing of folds on; higher is better.
    pub fn merit(&self) -> Option<f64> {
        let held_out = self.held_out(&self.plan.folds(self.design).ok()?).ok()?;
        Some(Scorer::new(self.design, &held_out, self.plan.split).merit())
    }

    /// Chooses on folds over subjects, whatever the study's split, and fits the choice to everyone.
    pub fn fit_on_everyone(&self) -> Result<(usize, FittedRecipe), Failure> {
        let everyone: Vec<usize> = (0..self.measures.rows()).collect();
        let mut first_failure = None;
        for recipe in best_first(&self.inner_merits(&everyone)) {
            match self.fit(&self.recipes[recipe..=recipe], &everyone).remove(0) {
                Ok(fitted) => return Ok((recipe, fitted)),
                Err(failure) => first_failure = first_failure.or(Some(failure)),
            }
        }
        Err(first_failure.unwrap_or_default())
    }

    /// Each recipe's merit on folds within `members`.
    fn inner_merits(&self, members: &[usize]) -> Vec<f64> {
        if self.recipes.len() == 1 {
            return vec![0.0];
        }
        let design = self.design.take(members);
        let folds = Plan::single_cv(&design, INNER_FOLDS, self.plan.seed)
            .folds(&design)
            .unwrap_or_default();
        let outer = |cases: &[usize]| cases.iter().map(|&case| members[case]).collect();
        let run = |inner: &Fold| -> Vec<Option<HeldOut>> {
            let fold =
                Fold { train: outer(&inner.train), test: outer(&inner.test), ..inner.clone() };
            let fitted = self.fit(self.recipes, &fold.train).into_iter();
            fitted.map(|fitted| Some(self.score(&fitted.ok()?, &fold, &fold.test))).collect()
        };
        let scores: Vec<_> = folds.par_iter().with_max_len(1).map(run).collect();
        (0..self.recipes.len())
            .map(|recipe| self.merit_of(scores.iter().map(|fold| fold[recipe].as_ref())))
            .collect()
    }

    /// The lowest possible for a recipe that failed in any fold.
    fn merit_of<'h>(&self, folds: impl IntoIterator<Item = Option<&'h HeldOut>>) -> f64 {
        let folds: Option<Vec<&HeldOut>> = folds.into_iter().collect();
        let merit = folds.map(|folds| Scorer::new(self.design, folds, Split::Cv).merit());
        merit.filter(|merit| !merit.is_nan()).unwrap_or(f64::NEG_INFINITY)
    }

    /// Roughly the additions that one evaluation takes. It is the same on every machine, so what
    /// is decided from it is too.
    pub fn work(&self, folds: usize) -> f64 {
        // What a pass costs beyond its cells, as a number of cells.
        const OVERHEAD: f64 = 1_500.0;
        let fits = if self.recipes.len() > 1 && !self.plan.split.has_validation() {
            INNER_FOLDS + 1
        } else {
            1
        };
        let cells = (self.measures.rows() * (self.measures.width() + 8)) as f64 + OVERHEAD;
        let classes = self.design.class_shares().len();
        let outputs = if classes > 2 { classes } else { 1 };
        (folds * fits * outputs) as f64 * cells * self.recipes.iter().map(Recipe::cost).sum::<f64>()
    }
}

/// Places by falling merit; equal ones stay in the order that they were given in.
fn best_first(merits: &[f64]) -> impl Iterator<Item = usize> + use<> {
    let mut places: Vec<usize> = (0..merits.len()).collect();
    places.sort_by(|&a, &b| merits[b].total_cmp(&merits[a]));
    places.into_iter()
}
