//! Models that hear no voice, on the study's own folds. Where one of them beats chance, the
//! classes differ in something besides the disease.

use phonara_evaluate::{Design, Fold, HeldOut, PermutationTest, Plan, Scorer, paired_difference};
use phonara_learn::{Matrix, Target};
use rayon::prelude::*;

use super::procedure::{FoldOutcome, Procedure};
use crate::cohort::{Cohort, Trait};
use crate::error::Result;
use crate::features::mean;
use crate::input::Covariate;
use crate::recipe::{Blend, Recipe, inner_folds};
use crate::results::{Baseline, WithVoice};
use crate::wording::listed;

/// Enough for a p-value of 0.002. Five as good put it past 0.01, and end the test.
const TEST: PermutationTest =
    PermutationTest { permutations: 499, enough_as_good: Some(5), one_at_a_time: false, seed: 0 };

pub(super) struct BaselineRun {
    pub name: &'static str,
    pub knows: String,
    pub held_out: Vec<HeldOut>,
    /// Each fold's model's scores for every case. The mean has none.
    everyone: Vec<HeldOut>,
    permutation_p: Option<f64>,
}

/// A category takes a column for each level, but the second of two would only repeat the first.
fn columns_of(known: &Trait) -> impl Iterator<Item = Vec<f64>> {
    let parts = known.values.parts();
    let skipped = usize::from(parts.len() == 2);
    parts.into_iter().skip(skipped).map(|level| known.values.column(level))
}

pub(super) fn run_all(cohort: &Cohort, plan: Plan, folds: &[Fold]) -> Result<Vec<BaselineRun>> {
    let (design, everyone) = (&cohort.design, Vec::from_iter(0..cohort.cases.len()));
    let model = if let Target::Numbers(_) = design.labels() { "ridge" } else { "logistic" };
    let (recipes, mut runs) = ([Recipe::parse(&format!("standard,{model}:balanced"))?], Vec::new());
    for (name, kinds) in [
        ("demographics", &[Covariate::Age, Covariate::Sex][..]),
        ("recording", &[Covariate::Setting]),
    ] {
        let known: Vec<&Trait> = cohort
            .traits
            .iter()
            .filter(|own| kinds.contains(&own.kind) && own.values.varies())
            .collect();
        if known.is_empty() {
            continue;
        }
        let measures =
            Matrix::from_columns(everyone.len(), known.iter().flat_map(|own| columns_of(own)));
        let procedure = Procedure::plain(&recipes, &measures, design, plan);
        let scoring_all = Vec::from_iter(
            folds.iter().map(|fold| Fold { test: everyone.clone(), ..fold.clone() }),
        );
        let everyone = procedure.held_out(&scoring_all).map_err(|failure| {
            let remedy = "check those columns, or drop them with --ignore";
            cohort.manifest.table.error(format!("the {name} baseline failed: {failure}"), remedy)
        })?;
        let held_out = everyone.iter().zip(folds).map(|(all, fold)| all.take(&fold.test)).collect();
        // So simple a model varies little between dealings, and one is enough to test it.
        let once = Procedure {
            plan: Plan::single_cv(design, inner_folds(&recipes), plan.seed),
            ..procedure
        };
        let test = PermutationTest { seed: plan.seed, ..TEST };
        let permutation_p = once.merit().map(|merit| {
            test.p_value(design, merit, |design| Procedure { design, ..once }.merit())
        });
        let knows = listed(known.iter().map(|own| &own.name), 6);
        runs.push(BaselineRun { name, knows, held_out, everyone, permutation_p });
    }
    if let Some(held_out) = of_the_mean(design, folds) {
        runs.push(BaselineRun {
            name: "mean",
            knows: "the training mean".into(),
            held_out,
            everyone: Vec::new(),
            permutation_p: None,
        });
    }
    Ok(runs)
}

/// For a number: each fold's training mean, as the answer for its test cases.
pub(super) fn of_the_mean(design: &Design, folds: &[Fold]) -> Option<Vec<HeldOut>> {
    let Target::Numbers(truth) = design.labels() else { return None };
    let of_fold = |fold: &Fold| {
        let centre = mean(fold.train.iter().map(|&case| truth[case]));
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

impl BaselineRun {
    /// It beside the study's model, whose scores are `model`.
    pub fn summary(
        &self,
        procedure: &Procedure,
        model: &Scorer,
        outcomes: &[FoldOutcome],
    ) -> Baseline {
        let (design, Plan { split, seed, .. }) = (procedure.design, procedure.plan);
        let own = Scorer::new(design, &self.held_out, split);
        let with_voice = || {
            let stacked = self
                .everyone
                .par_iter()
                .zip(outcomes)
                .map(|(own, outcome)| stacked(procedure, own, outcome));
            let stacked: Vec<HeldOut> =
                stacked.collect::<Option<Vec<_>>>().filter(|_| !self.everyone.is_empty())?;
            let both = Scorer::new(design, &stacked, split);
            Some(WithVoice {
                together: both.headline(seed)?,
                gain: paired_difference(&both, &own, seed)?,
            })
        };
        Baseline {
            performance: own.performance(seed),
            knows: self.knows.clone(),
            difference: paired_difference(model, &own, seed),
            with_voice: with_voice(),
            permutation_p: self.permutation_p,
        }
    }
}

/// The fold's test scores from both, weighted by the model's held-out scores of training subjects.
fn stacked(procedure: &Procedure, baseline: &HeldOut, outcome: &FoldOutcome) -> Option<HeldOut> {
    let evidence = |parts: &[HeldOut]| {
        let cases: Vec<usize> = parts.iter().flat_map(|part| part.cases.iter().copied()).collect();
        let of = |part: &HeldOut| Blend::evidence(&part.scores, &part.assumed_prior);
        ([of(&baseline.take(&cases)), parts.iter().flat_map(of).collect()], cases)
    };
    let (inner, cases) = evidence(&outcome.inner);
    let blend =
        Blend::fit(&inner, &procedure.design.take(Some(&cases).filter(|cases| !cases.is_empty())?));
    let scores = blend.apply(&evidence(std::slice::from_ref(&outcome.test)).0);
    Some(HeldOut {
        scores,
        assumed_prior: baseline.assumed_prior.clone(),
        calibration: None,
        ..outcome.test.clone()
    })
}
