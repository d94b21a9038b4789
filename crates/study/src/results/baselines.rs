//! Models that hear no voice, and whether what they know could explain a result.

use phonara_evaluate::{ConfounderTests, Estimate, Performance};
use serde::Serialize;

/// A model that hears no voice.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Baseline {
    /// Its held-out performance.
    #[serde(flatten)]
    pub performance: Performance,
    /// What it knows, in words.
    pub knows: String,
    /// The study's headline metric less this baseline's, on the same cases.
    pub difference: Option<Estimate>,
    /// What the voice adds to it.
    pub with_voice: Option<WithVoice>,
    /// The share of shuffled labellings that went as closely with any of its conditions, or with them all.
    pub permutation_p: Option<f64>,
    /// The model's scores, set against its own.
    #[serde(flatten)]
    pub tests: Option<ConfounderTests>,
    /// Whether its conditions are taken to go with the label.
    pub is_associated: bool,
    /// Whether they could explain the model's result.
    pub could_explain: bool,
    /// Each of them, those that predict the label best first.
    pub conditions: Vec<ConditionResult>,
}

impl Baseline {
    /// The conditions to name: those that could each explain the result, or else those that go with the
    /// label, or else all, which then only do so together.
    pub fn suspects(&self) -> Vec<&ConditionResult> {
        let kinds: [fn(&&ConditionResult) -> bool; 3] =
            [|result| result.could_explain, |result| result.alone.is_some(), |_| true];
        let mut found =
            kinds.into_iter().map(|kind| Vec::from_iter(self.conditions.iter().filter(kind)));
        found.find(|all| !all.is_empty()).unwrap_or_default()
    }
}

/// One of a baseline's conditions.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct ConditionResult {
    /// What it is.
    pub name: String,
    /// The p-value of its link with the label, which allows for the baseline's other conditions having been tried.
    pub permutation_p: f64,
    /// The headline metric of a baseline of it alone, where it goes with the label.
    pub alone: Option<Estimate>,
    /// Whether it alone could explain the model's result.
    pub could_explain: bool,
}

/// A baseline and the model, stacked on inner folds.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct WithVoice {
    /// The headline metric of the two together.
    pub together: Estimate,
    /// That less the baseline's own, on the same cases: what the voice adds.
    pub gain: Estimate,
}
