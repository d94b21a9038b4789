//! What a study found. `results.json` is [`Results`].

mod audit;
mod baselines;
mod methods;
mod shareable;

use std::fmt;

pub use audit::{
    Characteristic, External, Inflation, Influence, Learned, Matched, Shift, Subgroup, Summary,
};
pub use baselines::{Baseline, ConditionResult, WithVoice};
use indexmap::IndexMap;
use phonara_evaluate::{Benefit, Bin, Estimate, Metric, Performance, Split};
use serde::{Deserialize, Serialize};
pub(crate) use shareable::without_folders;

use crate::input::Labels;
use crate::settings::CaseUnit;
use crate::wording::figure;

/// The outcome of a study.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Results {
    /// The version of this layout.
    pub format: u32,
    /// The version of Phonara.
    pub phonara: &'static str,
    /// Whether the data were simulated.
    pub simulated: bool,
    /// How good the model is and whether to believe it, in a few sentences.
    pub verdict: Vec<String>,
    /// How many people were studied.
    pub subjects: usize,
    /// How many recordings of them were used.
    pub recordings: usize,
    /// How many cases those made.
    pub cases: usize,
    /// What a case is.
    pub case: CaseUnit,
    /// What was predicted.
    pub label: Labels,
    /// How many subjects each class has.
    pub subjects_per_class: Vec<usize>,
    /// The cohort table.
    pub cohort: Vec<Characteristic>,
    /// The share of the cases' measures that are missing.
    pub missing_share: f64,
    /// How cases were divided.
    pub split: Split,
    /// Whether the split put people on both sides.
    pub leaking: bool,
    /// The folds in each repeat.
    pub folds: usize,
    /// How often the cases were divided afresh.
    pub repeats: usize,
    /// The seed of every random choice.
    pub seed: u64,
    /// The rate that audio was measured at, in hertz.
    pub sample_rate_hz: Option<f64>,
    /// The covariates that were taken out of the measures.
    pub adjusted: Vec<String>,
    /// The held-out performance of the whole procedure, the choice of recipe included.
    pub performance: Performance,
    /// For each true class, how many cases were called each class, averaged over repeats.
    pub confusion: Vec<Vec<f64>>,
    /// For two classes, the score from which the saved model calls a case a patient.
    pub threshold: Option<f64>,
    /// The share of held-out cases that a screening would find too close to call.
    pub inconclusive_share: Option<f64>,
    /// For the patient class, each of several classes, or the number: predictions against what was true.
    pub calibration: Vec<Vec<Bin>>,
    /// For the same classes: the net benefit of acting on the risk.
    pub decision: Vec<Vec<Benefit>>,
    /// The share of shuffled labellings on which the procedure did as well, if that was tested.
    pub permutation_p: Option<f64>,
    /// How it was tested.
    pub permutation_method: Option<PermutationMethod>,
    /// The recipe of the saved model.
    pub winner: String,
    /// Every recipe by itself: on the validation cases where the split has them.
    pub recipes: Vec<RecipeResult>,
    /// Where there were networks of both kinds.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub text_against_speech: Option<Contrast>,
    /// Models that hear no voice, on the same folds: `demographics`, `recording` and `mean`.
    pub baselines: IndexMap<&'static str, Baseline>,
    /// What the audit could not look at, and why.
    pub unchecked: Vec<String>,
    /// The result on subjects who match in age and sex.
    pub matched: Option<Matched>,
    /// What a split over recordings would have claimed, where people have several.
    pub inflation: Option<Inflation>,
    /// The results by sex, age band, site and task.
    pub subgroups: Vec<Subgroup>,
    /// The saved recipe, trained on more and more subjects.
    pub learning_curve: Vec<Learned>,
    /// The saved model on the test cohort.
    pub external: Option<External>,
    /// The inputs that the saved model leans on most, in order.
    pub influential: Vec<Influence>,
    /// The model's inputs.
    pub inputs: Vec<String>,
    /// The table's other columns.
    pub not_inputs: Vec<NotInput>,
    /// The recordings that were left out.
    pub excluded: Vec<Exclusion>,
    /// Reasons for doubt.
    pub findings: Vec<Finding>,
    /// What was decided on the user's behalf.
    pub notes: Vec<String>,
    #[serde(skip)]
    pub(crate) shareable_notes: Vec<String>,
    /// The methods, as a paragraph for a paper.
    pub methods: String,
}

impl Results {
    /// The metric that the study is judged by: AUC, or MAE for a number.
    pub fn headline_metric(&self) -> Metric {
        if self.label.is_numeric() { Metric::Mae } else { Metric::Auc }
    }

    /// The split, in words.
    pub fn split_description(&self) -> String {
        let times = if self.repeats == 1 {
            String::new()
        } else {
            format!(", repeated {} times", self.repeats)
        };
        match self.split {
            Split::Cv => format!("{} folds over subjects{times}", self.folds),
            Split::Loso => "each subject left out in turn".into(),
            Split::Holdout => format!("a 60/20/20 split of subjects{times}"),
            Split::Recordings => format!("a leaking 60/20/20 split of recordings{times}"),
        }
    }

    /// Text against speech, in words.
    pub fn contrast_description(&self) -> Option<String> {
        let (Contrast { text, speech, difference }, metric) =
            (self.text_against_speech.as_ref()?, self.headline_metric());
        let [text, speech] =
            [text.get(&metric)?, speech.get(&metric)?].map(|estimate| figure(estimate.value));
        let Estimate { value, low, high } = (*difference)?;
        let is_text_ahead = (value > 0.0) != self.label.is_numeric();
        let meaning = match (low > 0.0 || high < 0.0, is_text_ahead) {
            (false, _) => "neither is shown to do better",
            (true, true) => "text does better",
            (true, false) => "speech does better",
        };
        let [value, low, high] = [value, low, high].map(figure);
        Some(format!(
            "On the same test cases, text has {} {text} and speech {speech}. The difference is {value} (95% interval {low} to {high}), so {meaning}.",
            metric.title()
        ))
    }

    /// Who was studied, in words.
    pub fn cohort_description(&self) -> String {
        let classes = self.label.classes.iter().zip(&self.subjects_per_class);
        let classes: Vec<String> = classes
            .map(|(class, count)| format!("{count} {}", self.label.describe(class)))
            .collect();
        let classes =
            if classes.is_empty() { String::new() } else { format!(" ({})", classes.join(", ")) };
        let simulated = if self.simulated { " simulated" } else { "" };
        format!(
            "{}{simulated} subjects{classes}, {} recordings, {} cases",
            self.subjects, self.recordings, self.cases
        )
    }
}

/// One recipe's own performance. The best of several is flattered by having been picked.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct RecipeResult {
    /// The recipe.
    pub name: String,
    /// Empty where it could not be fitted.
    pub performance: Performance,
    /// In how many folds it was chosen.
    pub wins: usize,
    /// Why it could not be fitted.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub problem: Option<String>,
    /// For a recipe that selects: the share of folds that kept each input, highest first.
    #[serde(skip_serializing_if = "IndexMap::is_empty")]
    pub selected: IndexMap<String, f64>,
    /// For networks that all attend to one thing.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub modality: Option<Modality>,
    /// For a network of each task: its performance on that task alone.
    #[serde(skip_serializing_if = "IndexMap::is_empty")]
    pub tasks: IndexMap<String, Performance>,
    /// The training of each of its networks in each fold.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub losses: Vec<LossCurve>,
}

/// What a network attends to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Modality {
    /// The words.
    Text,
    /// The sound.
    Speech,
}

/// How one network's loss fell, epoch by epoch.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct LossCurve {
    /// Its part of the recipe.
    pub network: String,
    /// The task that it is for alone.
    pub task: Option<String>,
    /// On the cases that it learned from, with dropout on.
    pub training: Vec<f64>,
    /// On the training subjects that were held out; empty where none could be.
    pub held_out: Vec<f64>,
    /// The epoch whose weights were kept, from 1.
    pub kept_epoch: usize,
}

/// The text networks against the speech networks. In each fold one of each is chosen, as the
/// study's winner is, and both score the same test cases.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Contrast {
    /// The chosen text networks' performance.
    pub text: Performance,
    /// The chosen speech networks'.
    pub speech: Performance,
    /// The headline metric of text less that of speech.
    pub difference: Option<Estimate>,
}

/// How chance was tested.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum PermutationMethod {
    /// The whole procedure was run again on each shuffled labelling.
    Refitted,
    /// Labels were shuffled within folds that were each scored by a model of the earlier ones.
    Sequential,
}

/// A column that the model was not given.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct NotInput {
    /// Its name.
    pub column: String,
    /// Why not.
    pub reason: String,
}

/// A recording that was left out.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Exclusion {
    /// Its path or its row.
    pub input: String,
    /// Why.
    pub reason: String,
    /// The kind of reason.
    #[serde(default)]
    pub cause: Cause,
}

impl Exclusion {
    pub(crate) fn unusable(input: String, reason: String) -> Self {
        Self { input, reason, cause: Cause::Unusable }
    }
}

/// Why a recording was left out, in terms that name nobody.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Cause {
    /// It could not be read, measured or scored.
    #[default]
    Unusable,
    /// It has no label.
    NoLabel,
    /// Its row is empty.
    NoMeasures,
    /// It sounds like a task that few others do.
    OtherTask,
    /// Its subject is another one under a second id.
    Duplicate,
    /// It is in the test cohort, and its subject is in the study.
    SharedSubject,
}

impl Cause {
    /// It in words.
    pub fn description(self) -> &'static str {
        match self {
            Self::Unusable => "could not be read or measured",
            Self::NoLabel => "no label",
            Self::NoMeasures => "no measures",
            Self::OtherTask => "sounds like another task",
            Self::Duplicate => "the subject is enrolled under another id",
            Self::SharedSubject => "the subject is also in the study",
        }
    }
}

/// A reason for doubt. It names no person or file, since it is saved in the model.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Finding {
    /// Its kind.
    pub code: FindingCode,
    /// What was found.
    pub message: String,
}

/// The kinds of [`Finding`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum FindingCode {
    /// Conditions could explain the model's result.
    Confounded,
    /// The model does not beat chance, or the mean.
    AtChance,
    /// The split put people on both sides.
    LeakingSplit,
    /// A column gave the label away.
    LabelLeak,
    /// One person was enrolled under two ids.
    Duplicates,
    /// The test cohort had some of the study's own subjects.
    SharedSubjects,
    /// The model is not shown to beat chance, or the mean, on the test cohort.
    FailsOnTest,
}

impl fmt::Display for FindingCode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}
