//! How much training a procedure asks of each ensemble of networks.

use indexmap::IndexMap;
use phonara_evaluate::Fold;
use phonara_model::{Estimator, inner_folds};

use super::procedure::Procedure;

/// Has the time estimated, and the progress shown from then on.
pub(super) fn announce(procedure: &Procedure, folds: &[Fold]) {
    let Some(trainer) = procedure.trainer else { return };
    let everyone = Vec::from_iter(0..procedure.inputs.measures.rows());
    let outer =
        folds.iter().map(|fold| fold.train.len()).sum::<usize>() as f64 / everyone.len() as f64;
    // Each case is trained on in all of the inner folds but one.
    let inner = (inner_folds(procedure.recipes) - 1) as f64;
    let chooses = f64::from(procedure.chooses_on_inner_folds());
    let mut planned: IndexMap<String, (&dyn Estimator, f64)> = IndexMap::new();
    for recipe in procedure.recipes {
        let stacks = f64::from(recipe.is_stacked());
        let in_a_fold = 1.0 + inner * chooses.max(stacks) + inner * inner * chooses * stacks;
        let at_the_end = (1.0 + inner * stacks) / procedure.recipes.len() as f64;
        for part in recipe.parts() {
            let times = &mut planned.entry(part.name()).or_insert((part, 0.0)).1;
            *times = times.max(outer * in_a_fold + at_the_end);
        }
    }
    let planned = Vec::from_iter(planned.into_values());
    trainer.announce(&planned, &procedure.training_set(&everyone), procedure.plan.seed);
}
