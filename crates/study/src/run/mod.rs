//! A study from its settings to its results and model.

mod assembly;
mod baselines;
mod checkpoints;
mod comparison;
mod description;
mod explanations;
mod external;
mod matching;
mod permutation;
mod procedure;
mod refits;
mod subgroups;
mod training;
mod verdict;

use std::path::Path;

use phonara_evaluate::{Fold, HeldOut};
use phonara_learn::Target;

use self::assembly::Evaluation;
use self::checkpoints::Checkpoints;
use self::explanations::Explained;
use self::external::TestCohort;
use self::procedure::{FoldOutcome, Procedure};
use crate::cohort::Cohort;
use crate::error::Result;
use crate::export::{Format, Sheet, copy_of};
use crate::features::mean;
use crate::model::Model;
use crate::networks::{Library, Reading, Shelf};
use crate::output::Keep;
use crate::progress::{Notes, Progress, Silent};
use crate::recipe::{Failure, inner_folds};
use crate::results::Results;
use crate::settings::{Checked, Settings};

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
    pub(crate) explained: Option<Explained>,
    /// A row for each case of any test cohort.
    pub test_predictions: Option<Sheet>,
    settings_toml: String,
    /// The input and the test cohort, where they were in memory.
    copies: [Option<Sheet>; 2],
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
        let test = settings
            .test
            .as_ref()
            .map(|path| TestCohort::read(path, settings, &cohort, &mut notes))
            .transpose()?;
        let tables = [
            (Some(&settings.input), Some(&cohort.manifest)),
            (settings.test.as_ref(), test.as_ref().map(|own| &own.manifest)),
        ];
        let copies = tables.map(|(input, manifest)| copy_of(input?, manifest?));
        let baselines = baselines::run_all(&cohort, plan, &folds)?;

        let reading = Reading {
            recordings: &cohort.manifest.recordings,
            cases: &cohort.cases,
            method: cohort.method.as_ref(),
            device,
            cache: settings.cache_in(keep),
            loaded: None,
            progress,
        };
        let library =
            shelf.map(|shelf| Library::new(shelf, reading, scratch, &mut notes)).transpose()?;
        let procedure = Procedure {
            library: library.as_ref(),
            adjusted: cohort.adjusted,
            is_thorough: true,
            ..Procedure::plain(&recipes, &cohort.measures, design, plan)
        };
        let unfitted = |failure: Failure| {
            table.error(failure, "no recipe could be fitted; change --recipe, or leave it out")
        };
        let outcomes = evaluate(&procedure, &folds, scratch, progress).map_err(unfitted)?;
        let (winner, fitted) = procedure.fit_on_everyone(&outcomes).map_err(unfitted)?;
        let trials = outcomes.iter().flat_map(|fold| &fold.trials[winner]);
        let calibration = procedure.calibration(trials.map(|trial| &trial.scores));
        let held_out: Vec<HeldOut> = outcomes.iter().map(|outcome| outcome.test.clone()).collect();
        let evaluation = Evaluation {
            cohort: &cohort,
            procedure,
            outcomes: &outcomes,
            held_out: &held_out,
            baselines: &baselines,
            winner: &recipes[winner],
        };
        let p_value = permutation::p_value(
            &procedure,
            folds.len(),
            evaluation.scorer().merit(),
            settings.permutations,
            progress,
        );
        let explained = Explained::new(&cohort, &fitted);
        let (mut results, curves) =
            (evaluation.results(explained.as_ref(), p_value)?, evaluation.curves());

        let (mut model, mut test_predictions) =
            (Model::new(&cohort, &results, fitted, calibration), None);
        if let Some(test) = test {
            let (external, predictions, finding) =
                test.validate(&cohort, &model, settings, progress)?;
            (results.external, test_predictions) = (Some(external), Some(predictions));
            results.findings.extend(finding);
        }
        (results.threshold, results.notes) = (model.thresholds().map(|own| own[1]), notes.all);
        results.methods = results.describe_methods(cohort.method.as_ref(), inner_folds(&recipes));
        verdict::conclude(&mut results);
        model.take_up(&results);
        let settings_toml = settings.to_toml(plan)?;
        Ok(Self {
            results,
            model,
            curves,
            cohort,
            held_out,
            explained,
            test_predictions,
            settings_toml,
            copies,
        })
    }

    /// The names of the results' files, in order.
    pub const FILES: [&str; 7] = [
        "results.json",
        "predictions.csv",
        "measures.csv",
        "model.phonara",
        "study.toml",
        "explanations.csv",
        "test_predictions.csv",
    ];

    /// Each output's name and content, but for the report. A table that was given in memory is among them.
    pub fn files(&self) -> Result<Vec<(String, Vec<u8>)>> {
        let results =
            serde_json::to_string_pretty(&self.results).expect("results are plain data") + "\n";
        let csv = |sheet: &Sheet| sheet.to_bytes(Format::Csv);
        let contents = [
            Some(results.into_bytes()),
            Some(csv(&self.predictions())),
            Some(csv(&self.measures()?)),
            Some(self.model.to_bytes()?),
            Some(self.settings_toml.clone().into_bytes()),
            self.explanations().as_ref().map(csv),
            self.test_predictions.as_ref().map(csv),
        ];
        let copies = self.copies.iter().map(|copy| copy.as_ref().map(csv));
        Ok(Self::FILES
            .into_iter()
            .zip(contents)
            .chain(Settings::COPIES.into_iter().zip(copies))
            .filter_map(|(name, content)| Some((name.into(), content?)))
            .collect())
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
