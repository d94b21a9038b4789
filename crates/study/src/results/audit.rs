//! The parts of a study's results that test the headline.

use indexmap::IndexMap;
use phonara_dataset::Exclusion;
use phonara_evaluate::{Estimate, Performance};
use serde::Serialize;

use super::baselines::Baseline;

/// One row of the cohort table.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Characteristic {
    /// The column's or the recording condition's name.
    pub name: String,
    /// The category, whose share the means then are.
    pub level: Option<String>,
    /// For each class, or for everyone where the label is a number.
    pub groups: Vec<Summary>,
}

/// One thing over a group of subjects.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Summary {
    /// How many it is known of.
    pub known: usize,
    /// How many it is not.
    pub missing: usize,
    /// Its mean.
    pub mean: f64,
    /// Its standard deviation.
    pub sd: f64,
}

/// The held-out result on subjects who match in age and sex.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Matched {
    /// What they match in, in words.
    pub on: String,
    /// How many each class has.
    pub subjects_per_class: usize,
    /// Each class's mean age, where ages are known.
    pub ages: Vec<f64>,
    /// The model's; empty where too few match.
    pub performance: Performance,
    /// The headline metric of the demographics alone on the same subjects, which should be near chance.
    pub demographics: Option<Estimate>,
}

/// One recipe on single recordings, under a split that keeps people apart and under one that does not.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Inflation {
    /// The recipe.
    pub recipe: String,
    /// With folds over subjects.
    pub over_subjects: Performance,
    /// With folds over recordings, which leak.
    pub over_recordings: Performance,
}

/// The result for a part of the cohort.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Subgroup {
    /// What divides the cohort.
    pub by: String,
    /// The part.
    pub group: String,
    /// How many subjects it has.
    pub subjects: usize,
    /// The model's.
    pub performance: Performance,
    /// For a number, the error of answering the training mean.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mae_of_mean: Option<Estimate>,
}

/// A point of the learning curve.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct LearningPoint {
    /// The mean number of subjects that were trained on.
    pub subjects: f64,
    /// The headline metric on others.
    pub estimate: Estimate,
}

/// The saved model on another cohort, with nothing learned from that.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct External {
    /// How many of its people were scored.
    pub subjects: usize,
    /// How many of those each class has.
    pub subjects_per_class: Vec<usize>,
    /// The model's.
    pub performance: Performance,
    /// For a number, the error of answering the study's mean.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mae_of_mean: Option<Estimate>,
    /// Models of its own conditions, cross-validated within it.
    pub baselines: IndexMap<&'static str, Baseline>,
    /// What its audit could not look at, and why.
    pub unchecked: Vec<String>,
    /// How its label, its people and its recordings differ from the study's; then its most shifted inputs.
    pub differences: Vec<Shift>,
    /// The share of inputs whose mean is over half a standard deviation from the study's.
    pub shifted_inputs: f64,
    /// Its recordings that were left out.
    pub excluded: Vec<Exclusion>,
}

/// How one thing differs between the study and another cohort.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Shift {
    /// What it is.
    pub name: String,
    /// Its mean or share in the study.
    pub study: f64,
    /// The same in the other cohort.
    pub test: f64,
    /// The difference in pooled standard deviations; `None` where it is constant within each.
    pub standardised: Option<f64>,
}

/// How much the saved model leans on one input, and how that input goes with the label.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Influence {
    /// The input's name.
    pub input: String,
    /// The mean size of what it adds to a training case's score.
    pub mean_contribution: f64,
    /// Over subjects: Hedges' g of a class against the others, or the correlation with a number.
    pub effect: Option<Estimate>,
    /// That class: the patients', or among several the one that differs most.
    pub effect_class: Option<String>,
    /// The share of folds whose model had it among its leading inputs, on held-out cases.
    pub stability: f64,
}
