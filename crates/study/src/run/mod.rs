//! A study from its settings to its results and model.

mod baselines;
mod checkpoints;
mod comparison;
mod influence;
mod procedure;
mod training;
mod verdict;

use std::path::Path;

use phonara_evaluate::{Design, Fold, HeldOut, PermutationTest, Plan, Scorer, paired_difference};
use phonara_learn::Target;

use self::checkpoints::Checkpoints;
use self::procedure::{FoldOutcome, Procedure};
use crate::cohort::Cohort;
use crate::error::Result;
use crate::export::Format;
use crate::features::{mean, names_of};
use crate::model::Model;
use crate::networks::{Library, Reading, Shelf};
use crate::output::Keep;
use crate::progress::{Notes, Progress, Silent};
use crate::recipe::{Failure, Recipe};
use crate::results::{Baseline, Results};
use crate::settings::{Checked, Settings};

const RESULTS_FORMAT: u32 = 1;
/// By default labels are shuffled up to 200 times, and only until ten have done as well.
const USUAL_TEST: PermutationTest =
    PermutationTest { permutations: 200, enough_as_good: Some(10), one_at_a_time: false, seed: 0 };
/// The most [`Procedure::work`] spent on a test that was not asked for: some seconds.
const PERMUTATION_BUDGET: f64 = 8e9;
const ROC_STEPS: usize = 200;

/// A receiver operating characteristic.
#[derive(Clone, Debug, PartialEq)]
pub struct Curve {
    /// Whose it is.
    pub name: String,
    /// Whether it is a baseline's.
    pub is_baseline: bool,
    /// Sensitivity at even steps of the false positive rate, from 0 to 1.
    pub sensitivity: Vec<f64>,
}

/// A finished study.
pub struct Study {
    /// What it found.
    pub results: Results,
    /// The winning recipe, fitted to everyone.
    pub model: Model,
    /// The model's curves, then those of the baselines; none for a numeric label.
    pub curves: Vec<Curve>,
    pub(crate) cohort: Cohort,
    pub(crate) held_out: Vec<HeldOut>,
    settings_toml: String,
}

impl Study {
    /// Runs a study, taking up whatever work an earlier run left in the folders of `keep`.
    pub fn run(settings: &Settings, keep: Option<&Keep>, progress: &dyn Progress) -> Result<Self> {
        let (checked, mut notes) = (settings.check()?, Notes::new(progress));
        let device = settings.device.as_deref();
        let shelf = Shelf::for_recipes(&checked.recipes, device, &mut notes)?;
        let cohort = Cohort::gather(settings, &checked, keep, &mut notes)?;
        let (Checked { recipes, plan, .. }, scratch) =
            (checked, keep.map(|keep| keep.folds.as_path()));
        let (design, table) = (&cohort.design, &cohort.manifest.table);
        let folds = plan.folds(design).map_err(|shortage| table.error(shortage, "add subjects"))?;
        let baselines = baselines::run_all(&cohort, plan, &folds)?;

        let reading = Reading {
            recordings: &cohort.manifest.recordings,
            cases: &cohort.cases,
            method: cohort.method.as_ref(),
            device,
            cache: keep.map(|keep| keep.measures.as_path()),
            progress,
        };
        let library =
            shelf.map(|shelf| Library::new(shelf, reading, scratch, &mut notes)).transpose()?;
        let procedure = Procedure {
            recipes: &recipes,
            library: library.as_ref(),
            measures: &cohort.measures,
            design,
            plan,
        };
        let unfitted = |failure: Failure| {
            table.error(failure, "no recipe could be fitted; change --recipe, or leave it out")
        };
        let outcomes = evaluate(&procedure, &folds, scratch, progress).map_err(unfitted)?;
        let (winner, fitted) = procedure.fit_on_everyone(&outcomes).map_err(unfitted)?;
        let mut inputs = names_of(&cohort.features);
        inputs.retain(|_| recipes.iter().any(Recipe::uses_measures));
        inputs.extend(library.iter().flat_map(Library::inputs));
        let text_against_speech = comparison::text_against_speech(&procedure, &outcomes);
        let compared = comparison::compare(&procedure, &outcomes, &inputs);
        let held_out: Vec<HeldOut> = outcomes.into_iter().map(|outcome| outcome.test).collect();
        let scorer = Scorer::new(design, &held_out, plan.split);
        let permutation_p =
            permutation_p(&procedure, folds.len(), scorer.merit(), settings.permutations, progress);

        let labels = &cohort.labels.labels;
        let mut curves = curves(&scorer, false, |class| match labels.classes.len() {
            2 => "Model".into(),
            _ => labels.describe(&labels.classes[class]),
        });
        let summarise = |run: baselines::BaselineRun| {
            let rival = Scorer::new(design, &run.held_out, plan.split);
            if labels.classes.len() == 2 {
                curves.extend(self::curves(&rival, true, |_| run.knows.clone()));
            }
            let (performance, difference) =
                (rival.performance(plan.seed), paired_difference(&scorer, &rival, plan.seed));
            (
                run.name,
                Baseline {
                    performance,
                    knows: run.knows,
                    difference,
                    permutation_p: run.permutation_p,
                },
            )
        };
        let mut results = Results {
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
            split: plan.split,
            leaking: plan.split.leaks(),
            folds: folds.len() / plan.repeats,
            repeats: plan.repeats,
            seed: plan.seed,
            sample_rate_hz: cohort.method.as_ref().and_then(|method| Some(method.rate?.hz())),
            performance: scorer.performance(plan.seed),
            confusion: scorer.confusion(),
            permutation_p,
            winner: recipes[winner].name.clone(),
            recipes: compared,
            text_against_speech,
            baselines: baselines.into_iter().map(summarise).collect(),
            influential: fitted
                .pipeline()
                .map(|own| influence::ranked(&cohort, own, &inputs))
                .unwrap_or_default(),
            inputs,
            not_inputs: cohort.not_inputs.clone(),
            excluded: cohort.excluded.clone(),
            findings: cohort.findings.clone(),
            notes: notes.all,
        };
        verdict::conclude(&mut results);
        let (model, settings_toml) =
            (Model::new(&cohort, &results, fitted), settings.to_toml(plan)?);
        Ok(Self { results, model, curves, cohort, held_out, settings_toml })
    }

    /// The names of the files that [`files`](Self::files) gives, in order.
    pub const FILES: [&str; 5] =
        ["results.json", "predictions.csv", "measures.csv", "model.phonara", "study.toml"];

    /// Each output's name and content, but for the report.
    pub fn files(&self) -> Result<Vec<(&'static str, Vec<u8>)>> {
        let results =
            serde_json::to_string_pretty(&self.results).expect("results are plain data") + "\n";
        let (model, settings) = (self.model.to_bytes(), self.settings_toml.clone().into_bytes());
        let [predictions, measures] =
            [self.predictions(), self.measures()?].map(|sheet| sheet.to_bytes(Format::Csv));
        let contents = [results.into_bytes(), predictions, measures, model, settings];
        Ok(Self::FILES.into_iter().zip(contents).collect())
    }

    /// For each case that was held out: its class's place or its number, and its mean score.
    /// Among several classes, the score is the probability of its own.
    pub fn case_scores(&self) -> Vec<(f64, f64)> {
        let labels = self.cohort.design.labels();
        let mut scores = vec![Vec::new(); labels.rows()];
        let truth_and_column = |case: usize| match labels {
            Target::Numbers(values) => (values[case], 0),
            Target::Classes { labels, count } => {
                (labels[case] as f64, if *count == 2 { 1 } else { labels[case] })
            }
        };
        for part in &self.held_out {
            for (row, &case) in part.cases.iter().enumerate() {
                scores[case].push(part.scores.get(row, truth_and_column(case).1));
            }
        }
        let scored = scores.into_iter().enumerate().filter(|(_, scores)| !scores.is_empty());
        scored.map(|(case, scores)| (truth_and_column(case).0, mean(scores.into_iter()))).collect()
    }
}

fn evaluate(
    procedure: &Procedure,
    folds: &[Fold],
    scratch: Option<&Path>,
    progress: &dyn Progress,
) -> std::result::Result<Vec<FoldOutcome>, Failure> {
    // Networks show their progress step by step.
    let bar = if procedure.library.is_some() { &Silent } else { progress };
    bar.begin("Fitting folds", folds.len());
    training::announce(procedure, folds);
    let checkpoints = Checkpoints::new(scratch, procedure, folds.len());
    let outcomes = procedure
        .each_fold(folds, |fold| checkpoints.run(procedure, fold).inspect(|_| bar.advance()));
    let (outcomes, were_kept): (Vec<FoldOutcome>, Vec<bool>) =
        outcomes.into_iter().collect::<std::result::Result<_, _>>()?;
    let kept = were_kept.into_iter().filter(|&was_kept| was_kept).count();
    if kept > 0 {
        progress.note(&format!(
            "{kept} of {} folds were taken up from a run that was stopped.",
            folds.len()
        ));
    }
    Ok(outcomes)
}

fn permutation_p(
    procedure: &Procedure,
    folds: usize,
    observed: f64,
    asked: Option<usize>,
    progress: &dyn Progress,
) -> Option<f64> {
    let Plan { seed, split, .. } = procedure.plan;
    let is_quick = procedure.work(folds) * USUAL_TEST.permutations as f64 <= PERMUTATION_BUDGET;
    let test = match asked {
        Some(permutations @ 1..) => PermutationTest {
            permutations,
            enough_as_good: None,
            one_at_a_time: procedure.is_large(),
            seed,
        },
        None if is_quick && !split.leaks() => PermutationTest { seed, ..USUAL_TEST },
        _ => return None,
    };
    progress.begin("Shuffling labels", test.permutations);
    let rerun = |design: &Design| {
        let merit = Procedure { design, ..*procedure }.merit();
        progress.advance();
        merit
    };
    Some(test.p_value(procedure.design, observed, rerun))
}

fn curves(scorer: &Scorer, is_baseline: bool, name: impl Fn(usize) -> String) -> Vec<Curve> {
    let curve = |(class, sensitivity)| Curve { name: name(class), is_baseline, sensitivity };
    scorer.roc_curves(ROC_STEPS).into_iter().enumerate().map(curve).collect()
}
