//! What a study found. `results.json` is [`Results`].

mod audit;
mod baselines;
mod evaluation;
mod methods;
mod shareable;
mod verdict;

use phonara_dataset::Notes;
use phonara_evaluate::{Metric, Split};
use phonara_model::{Finding, Validation};
use serde::Serialize;

pub use self::audit::{
    Characteristic, External, Inflation, Influence, LearningPoint, Matched, Shift, Subgroup,
    Summary,
};
pub use self::baselines::{Baseline, ConditionResult, WithVoice};
pub use self::evaluation::{
    AuditResults, CohortSummary, Comparison, Contrast, Evaluation, HeldOutResults, InputSummary,
    NotInput, PermutationMethod, RecipeResult, StudyDesign,
};
pub(crate) use self::shareable::without_folders;
pub(crate) use self::verdict::{SIGNIFICANT, is_above_chance};

const FORMAT: u32 = 1;

/// The outcome of a study. It can be read as its [`Evaluation`].
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Results {
    /// The version of this layout.
    pub format: u32,
    /// The version of Phonara.
    pub phonara: &'static str,
    /// How good the model is and whether to believe it, in a few sentences.
    pub verdict: Vec<String>,
    /// The figures.
    #[serde(flatten)]
    pub evaluation: Evaluation,
    /// Reasons for doubt.
    pub findings: Vec<Finding>,
    /// What was decided on the user's behalf.
    pub notes: Vec<String>,
    #[serde(skip)]
    pub(crate) shareable_notes: Vec<String>,
    /// The methods, as a paragraph for a paper.
    pub methods: String,
}

impl std::ops::Deref for Results {
    type Target = Evaluation;

    fn deref(&self) -> &Evaluation {
        &self.evaluation
    }
}

impl Results {
    /// `found` are the findings that were made on the way, which follow those of the figures.
    pub(crate) fn conclude(
        evaluation: Evaluation,
        found: impl Iterator<Item = Finding>,
        notes: Notes,
        methods: String,
    ) -> Self {
        Self {
            format: FORMAT,
            phonara: env!("CARGO_PKG_VERSION"),
            verdict: verdict::sentences(&evaluation),
            findings: verdict::findings(&evaluation).chain(found).collect(),
            evaluation,
            notes: notes.all,
            shareable_notes: notes.shareable,
            methods,
        }
    }

    /// What the model keeps of its cross-validation, and of its test cohort.
    pub(crate) fn validations(&self) -> (Option<Validation>, Option<Validation>) {
        let mean =
            self.audit.baselines.get("mean").and_then(|mean| mean.performance.get(&Metric::Mae));
        let internal = (!self.design.leaking).then(|| Validation {
            split: self.design.split,
            subjects: self.cohort.subjects,
            performance: self.held_out.performance.clone(),
            mae_of_mean: mean.map(|mae| mae.value),
        });
        let external = self.external.as_ref().map(|external| Validation {
            split: Split::Holdout,
            subjects: external.subjects,
            performance: external.performance.clone(),
            mae_of_mean: external.mae_of_mean.map(|mae| mae.value),
        });
        (internal, external)
    }
}
