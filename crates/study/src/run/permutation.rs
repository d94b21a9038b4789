//! The test against chance: the whole procedure on shuffled labels where that is quick, and else a cheaper one.

use phonara_dataset::Progress;
use phonara_evaluate::{Design, PermutationTest, Plan, sequential_folds, sequential_p_value};

use super::procedure::Procedure;
use crate::results::PermutationMethod;

/// By default labels are shuffled up to 200 times, and only until ten have done as well.
const USUAL_TEST: PermutationTest =
    PermutationTest { permutations: 200, enough_as_good: Some(10), one_at_a_time: false, seed: 0 };
/// The most [`Procedure::work`] spent on a test that was not asked for: some seconds.
const BUDGET: f64 = 8e9;
const SEQUENTIAL_FOLDS: usize = 5;
/// The sequential test of up to this many subjects depends more on how they are dealt, and is repeated more.
const SMALL: usize = 100;

pub(super) fn p_value(
    procedure: &Procedure,
    folds: usize,
    observed: f64,
    asked: Option<usize>,
    progress: &dyn Progress,
) -> Option<(f64, PermutationMethod)> {
    let Plan { seed, split, .. } = procedure.plan;
    let is_quick = procedure.work(folds) * USUAL_TEST.permutations as f64 <= BUDGET;
    let test = match asked {
        Some(permutations @ 1..) => PermutationTest {
            permutations,
            enough_as_good: None,
            one_at_a_time: procedure.is_large(),
            seed,
        },
        // Even four more trainings of a network can take hours.
        None if split.leaks() || procedure.trainer.is_some() => return None,
        None if is_quick => PermutationTest { seed, ..USUAL_TEST },
        None => return Some((sequential(procedure)?, PermutationMethod::Sequential)),
        Some(0) => return None,
    };
    progress.begin("Shuffling labels", test.permutations);
    let rerun = |design: &Design| {
        phonara_workers::stop_if_asked();
        let merit = Procedure { design, is_thorough: false, ..*procedure }.merit();
        progress.advance();
        merit
    };
    Some((test.p_value(procedure.design, observed, rerun), PermutationMethod::Refitted))
}

fn sequential(procedure: &Procedure) -> Option<f64> {
    let (design, Plan { seed, repeats, .. }) = (procedure.design, procedure.plan);
    let repeats = repeats.min(if design.cases_by_subject().len() <= SMALL { 5 } else { 2 });
    let plan = Plan { repeats, ..Plan::single_cv(design, SEQUENTIAL_FOLDS, seed) };
    let procedure = Procedure { plan, is_thorough: false, ..*procedure };
    let folds = sequential_folds(&plan.folds(design).ok()?);
    // An early fold can have too few cases to learn from. That owes nothing to its own labels.
    let outcomes = procedure.each_fold(&folds, |fold| procedure.run_fold(fold));
    let held_out = Vec::from_iter(outcomes.into_iter().flatten().map(|outcome| outcome.test));
    sequential_p_value(design, &held_out, seed)
}
