//! Models that hear no voice, on the same folds as the model that they are set against.

use phonara_dataset::running_mean;
use phonara_evaluate::{Design, Fold, HeldOut, Plan, Scorer, paired_difference};
use phonara_learn::{Matrix, Target};
use phonara_model::{Evidence, Recipe, Stacking};
use rayon::prelude::*;

use super::procedure::Procedure;
use crate::results::WithVoice;

/// A model's scores in each fold.
pub(super) struct FoldScores {
    /// For the fold's test cases.
    pub test: Vec<HeldOut>,
    /// For its other cases, from models that did not learn from them.
    pub inner: Vec<Vec<HeldOut>>,
}

/// An additive model, which follows a curve in each condition.
pub(super) fn recipe(design: &Design) -> &'static str {
    match design.labels() {
        Target::Numbers(_) => "rank,rbf,ridge:alpha=4:balanced",
        Target::Classes { .. } => "rank,rbf,logistic:balanced",
    }
}

/// A baseline's scores. One that `is_thorough` is calibrated as the model is, and has inner scores.
pub(super) fn fit(
    known: &Matrix,
    design: &Design,
    plan: Plan,
    folds: &[Fold],
    is_thorough: bool,
) -> Option<FoldScores> {
    let recipes = [Recipe::parse(recipe(design)).ok()?];
    let procedure = Procedure { is_thorough, ..Procedure::plain(&recipes, known, design, plan) };
    let run =
        |fold: &Fold| procedure.run_fold(fold).ok().map(|outcome| (outcome.test, outcome.inner));
    let (test, inner) = procedure.each_fold(folds, run).into_iter().collect::<Option<_>>()?;
    Some(FoldScores { test, inner })
}

/// For a number: each fold's training mean, as the answer for its test cases.
pub(super) fn of_the_mean(design: &Design, folds: &[Fold]) -> Option<Vec<HeldOut>> {
    let Target::Numbers(truth) = design.labels() else { return None };
    let of_fold = |fold: &Fold| {
        let centre = running_mean(fold.train.iter().map(|&case| truth[case]));
        HeldOut { repeat: fold.repeat, fold: fold.number, ..answering(centre, fold.test.clone()) }
    };
    Some(folds.iter().map(of_fold).collect())
}

/// One number for every case.
pub(super) fn answering(number: f64, cases: Vec<usize>) -> HeldOut {
    let (scores, none) = (Matrix::new(cases.len(), vec![number; cases.len()]), Vec::new);
    HeldOut {
        repeat: 0,
        fold: 0,
        cases,
        scores,
        assumed_prior: none(),
        training_prior: none(),
        calibration: None,
    }
}

/// The baseline stacked with the model, against the baseline put through the same stacking alone.
pub(super) fn with_voice(
    design: &Design,
    plan: Plan,
    baseline: &FoldScores,
    model: &FoldScores,
) -> Option<WithVoice> {
    let of_fold = |fold: usize| {
        let sides = [baseline, model].map(|side| (&side.test[fold], &side.inner[fold][..]));
        Some((stacked(design, &sides, 1)?, stacked(design, &sides, 2)?))
    };
    let (alone, both): (Vec<_>, Vec<_>) =
        (0..model.test.len()).into_par_iter().map(of_fold).collect::<Option<_>>()?;
    let [alone, both] = [&alone, &both].map(|scores| Scorer::new(design, scores, plan.split));
    Some(WithVoice {
        together: both.headline(plan.seed)?,
        gain: paired_difference(&both, &alone, plan.seed)?,
    })
}

/// The test scores of the first `count` sides, weighted on the cases that every side has inner scores for.
fn stacked(design: &Design, sides: &[(&HeldOut, &[HeldOut]); 2], count: usize) -> Option<HeldOut> {
    let evidence = |part: &HeldOut| Stacking::evidence(&part.scores, &part.assumed_prior);
    let by_case = sides.map(|(_, inner)| {
        let mut all = vec![None; design.subjects().len()];
        for part in inner {
            for (&case, value) in part.cases.iter().zip(evidence(part)) {
                all[case] = Some(value);
            }
        }
        all
    });
    let is_scored = |&case: &usize| by_case.iter().all(|side| side[case].is_some());
    let cases = Vec::from_iter((0..design.subjects().len()).filter(is_scored));
    let inner = |side: &Vec<Option<Vec<f64>>>| -> Evidence {
        cases.iter().filter_map(|&case| side[case].clone()).collect()
    };
    let inner = Vec::from_iter(by_case[..count].iter().map(inner));
    let stacking = (!cases.is_empty()).then(|| Stacking::fit(&inner, &design.take(&cases)))?;
    let scores =
        stacking.apply(&Vec::from_iter(sides[..count].iter().map(|side| evidence(side.0))));
    Some(HeldOut { scores, calibration: None, ..sides[0].0.clone() })
}
