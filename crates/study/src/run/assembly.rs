//! A study's evaluation, put together as its results.

use phonara_evaluate::{HeldOut, Performance, Scorer};

use super::confounding::Baselines;
use super::explanations::Explained;
use super::procedure::{FoldOutcome, Procedure};
use super::refits::Refits;
use super::{Curve, comparison, description, matching, subgroups, unchecked};
use crate::cohort::Cohort;
use crate::error::Result;
use crate::features::names_of;
use crate::networks::Library;
use crate::recipe::Recipe;
use crate::results::{PermutationMethod, Results};

const RESULTS_FORMAT: u32 = 1;
const ROC_STEPS: usize = 200;
/// A calibration curve has a point for about this many cases, and from four to ten points.
const CASES_A_BIN: usize = 15;

pub(super) struct Evaluation<'a> {
    pub cohort: &'a Cohort,
    pub procedure: Procedure<'a>,
    pub outcomes: &'a [FoldOutcome],
    /// Each fold's test scores.
    pub held_out: &'a [HeldOut],
    pub performance: &'a Performance,
    pub baselines: &'a Baselines,
    pub winner: &'a Recipe,
}

impl Evaluation<'_> {
    pub fn scorer(&self) -> Scorer<'_> {
        Scorer::new(&self.cohort.design, self.held_out, self.procedure.plan.split)
    }

    fn baseline(&self, name: &str) -> Option<&[HeldOut]> {
        self.baselines.get(name).map(|(_, held_out)| &held_out[..])
    }

    /// All but what needs the saved model or another cohort, and the conclusions.
    pub fn results(
        &self,
        explained: Option<&Explained>,
        permutation: Option<(f64, PermutationMethod)>,
    ) -> Result<Results> {
        let Self { cohort, procedure, outcomes, held_out, winner, .. } = self;
        let (design, plan, scorer, labels) =
            (&cohort.design, procedure.plan, self.scorer(), &cohort.labels.labels);
        let mut inputs = names_of(&cohort.features[..cohort.features.len() - cohort.adjusted]);
        inputs.retain(|_| procedure.recipes.iter().any(Recipe::uses_measures));
        inputs.extend(procedure.library.into_iter().flat_map(Library::inputs));

        let stand_in = Recipe::parse("default")?;
        let refits = Refits {
            cohort,
            recipe: if winner.has_networks() { &stand_in } else { winner },
            seed: plan.seed,
        };
        let winner_refits = (!winner.has_networks()).then_some(refits);
        let mut subgroups = subgroups::subgroups(cohort, plan, held_out, self.baseline("mean"));
        subgroups.extend(winner_refits.iter().flat_map(Refits::by_task));
        let values = || cohort.measures.columns().flatten();
        Ok(Results {
            format: RESULTS_FORMAT,
            phonara: env!("CARGO_PKG_VERSION"),
            simulated: cohort.manifest.is_simulated(),
            verdict: Vec::new(),
            subjects: design.cases_by_subject().len(),
            recordings: cohort.manifest.recordings.len(),
            cases: cohort.cases.len(),
            case: cohort.unit,
            label: labels.clone(),
            subjects_per_class: design.subjects_per_class(),
            cohort: description::characteristics(cohort),
            missing_share: values().filter(|value| value.is_nan()).count() as f64
                / values().count() as f64,
            split: plan.split,
            leaking: plan.split.leaks(),
            folds: outcomes.len() / plan.repeats,
            repeats: plan.repeats,
            seed: plan.seed,
            sample_rate_hz: cohort.method.as_ref().and_then(|method| Some(method.rate?.hz())),
            adjusted: cohort.adjusted_names(),
            performance: self.performance.clone(),
            confusion: scorer.confusion(),
            threshold: None,
            inconclusive_share: (!labels.is_numeric()).then(|| scorer.close_share()),
            calibration: scorer.calibration_curves((cohort.cases.len() / CASES_A_BIN).clamp(4, 10)),
            decision: scorer.decision_curves(),
            permutation_p: permutation.map(|test| test.0),
            permutation_method: permutation.map(|test| test.1),
            winner: winner.name.clone(),
            recipes: comparison::compare(procedure, outcomes, &inputs),
            text_against_speech: comparison::text_against_speech(procedure, outcomes),
            baselines: self
                .baselines
                .iter()
                .map(|(&name, (baseline, _))| (name, baseline.clone()))
                .collect(),
            unchecked: unchecked::of(&cohort.manifest, &cohort.conditions, design),
            matched: self
                .baseline("demographics")
                .and_then(|baseline| matching::matched(cohort, plan, held_out, baseline)),
            inflation: refits.inflation()?,
            subgroups,
            learning_curve: winner_refits.iter().flat_map(Refits::learning_curve).collect(),
            external: None,
            influential: explained
                .map(|explained| explained.influences(cohort, outcomes, &inputs))
                .unwrap_or_default(),
            inputs,
            not_inputs: cohort.not_inputs.clone(),
            excluded: cohort.excluded.clone(),
            findings: cohort.findings.clone(),
            notes: Vec::new(),
            shareable_notes: Vec::new(),
            methods: String::new(),
        })
    }

    /// The model's ROC curves, then for two classes those of the baselines.
    pub fn curves(&self) -> Vec<Curve> {
        let labels = &self.cohort.labels.labels;
        let curve = |(name, sensitivity)| Curve { name, is_baseline: false, sensitivity };
        let mut curves: Vec<Curve> = labels
            .curve_names()
            .into_iter()
            .zip(self.scorer().roc_curves(ROC_STEPS))
            .map(curve)
            .collect();
        for (baseline, held_out) in self.baselines.values().filter(|_| labels.classes.len() == 2) {
            let rocs = Scorer::new(&self.cohort.design, held_out, self.procedure.plan.split)
                .roc_curves(ROC_STEPS);
            curves.extend(rocs.into_iter().map(|sensitivity| Curve {
                name: baseline.knows.clone(),
                is_baseline: true,
                sensitivity,
            }));
        }
        curves
    }
}
