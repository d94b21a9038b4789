//! Each recipe's own results, from the folds that chose among them.

use indexmap::IndexMap;
use phonara_evaluate::Scorer;

use super::procedure::{FoldOutcome, Procedure, Trial};
use crate::results::RecipeResult;

pub(super) fn compare(
    procedure: &Procedure,
    outcomes: &[FoldOutcome],
    inputs: &[String],
) -> Vec<RecipeResult> {
    let result = |place: usize| {
        let trials: Result<Vec<&Trial>, &String> =
            outcomes.iter().map(|fold| fold.trials[place].as_ref()).collect();
        let performance = trials.as_ref().ok().map(|trials| {
            let scores = trials.iter().map(|trial| &trial.scores);
            Scorer::new(procedure.design, scores, procedure.plan.split)
                .performance(procedure.plan.seed)
        });
        RecipeResult {
            name: procedure.recipes[place].name.clone(),
            performance: performance.unwrap_or_default(),
            wins: outcomes.iter().filter(|fold| fold.winner == place).count(),
            selected: trials
                .as_deref()
                .map(|trials| selection_shares(trials, inputs))
                .unwrap_or_default(),
            problem: trials.err().cloned(),
        }
    };
    (0..procedure.recipes.len()).map(result).collect()
}

fn selection_shares(trials: &[&Trial], inputs: &[String]) -> IndexMap<String, f64> {
    let mut counts = vec![0_u32; inputs.len()];
    trials
        .iter()
        .flat_map(|trial| trial.selected.iter().flatten())
        .for_each(|&input| counts[input] += 1);
    let kept = inputs.iter().zip(counts).filter(|(_, count)| *count > 0);
    let mut shares: IndexMap<String, f64> =
        kept.map(|(name, count)| (name.clone(), f64::from(count) / trials.len() as f64)).collect();
    shares.sort_by(|_, a, _, b| b.total_cmp(a));
    shares
}
