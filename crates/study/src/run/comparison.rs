//! Each recipe's own results, from the folds that chose among them.

use indexmap::IndexMap;
use phonara_evaluate::{HeldOut, Plan, Scorer, paired_difference};

use super::procedure::{FoldOutcome, Procedure, Trial};
use crate::results::{Contrast, RecipeResult};

pub(super) fn compare(
    procedure: &Procedure,
    outcomes: &[FoldOutcome],
    inputs: &[String],
) -> Vec<RecipeResult> {
    let Plan { split, seed, .. } = procedure.plan;
    let performance =
        |scores: Vec<&HeldOut>| Scorer::new(procedure.design, scores, split).performance(seed);
    let result = |place: usize| {
        let trials: Result<Vec<&Trial>, &String> =
            outcomes.iter().map(|fold| fold.trials[place].as_ref()).collect();
        let fitted = trials.as_deref().unwrap_or_default();
        let mut tasks: IndexMap<&String, Vec<&HeldOut>> = IndexMap::new();
        let of_tasks = fitted.iter().flat_map(|trial| &trial.tasks);
        for (task, scores) in of_tasks.filter(|task| !task.1.cases.is_empty()) {
            tasks.entry(task).or_default().push(scores);
        }
        let all =
            trials.is_ok().then(|| performance(fitted.iter().map(|trial| &trial.scores).collect()));
        let tasks = tasks.into_iter().map(|(task, scores)| (task.clone(), performance(scores)));
        RecipeResult {
            name: procedure.recipes[place].name.clone(),
            performance: all.unwrap_or_default(),
            wins: outcomes.iter().filter(|fold| fold.winner == place).count(),
            selected: selection_shares(fitted, inputs),
            modality: procedure.recipes[place].modality(),
            tasks: tasks.collect(),
            losses: fitted.iter().flat_map(|trial| trial.losses.clone()).collect(),
            problem: trials.err().cloned(),
        }
    };
    (0..procedure.recipes.len()).map(result).collect()
}

pub(super) fn text_against_speech(
    procedure: &Procedure,
    outcomes: &[FoldOutcome],
) -> Option<Contrast> {
    let folds: Vec<&[HeldOut; 2]> =
        outcomes.iter().map(|fold| fold.text_and_speech.as_ref()).collect::<Option<_>>()?;
    let (split, seed) = (procedure.plan.split, procedure.plan.seed);
    let [text, speech] = [0, 1]
        .map(|side| Scorer::new(procedure.design, folds.iter().map(|both| &both[side]), split));
    let difference = paired_difference(&text, &speech, seed);
    Some(Contrast { text: text.performance(seed), speech: speech.performance(seed), difference })
}

fn selection_shares(trials: &[&Trial], inputs: &[String]) -> IndexMap<String, f64> {
    let mut counts = vec![0_u32; inputs.len()];
    for &input in trials.iter().flat_map(|trial| trial.selected.iter().flatten()) {
        counts[input] += 1;
    }
    let kept = inputs.iter().zip(counts).filter(|(_, count)| *count > 0);
    let mut shares: IndexMap<String, f64> =
        kept.map(|(name, count)| (name.clone(), f64::from(count) / trials.len() as f64)).collect();
    shares.sort_by(|_, a, _, b| b.total_cmp(a));
    shares
}
