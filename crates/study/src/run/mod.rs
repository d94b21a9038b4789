//! A study from its settings to its results and model.

mod assembly;
mod baselines;
mod checkpoints;
mod comparison;
mod condition_plots;
mod confounding;
mod description;
mod explanations;
mod external;
mod matching;
mod permutation;
mod procedure;
mod refits;
mod subgroups;
mod training;
mod unchecked;
mod verdict;

use std::path::Path;

use phonara_evaluate::{Fold, HeldOut, Scorer};

use self::assembly::Evaluation;
use self::baselines::FoldScores;
use self::checkpoints::Checkpoints;
pub use self::condition_plots::{CaseScore, ConditionPlot};
use self::confounding::Audit;
use self::explanations::Explained;
use self::external::TestCohort;
use self::procedure::{FoldOutcome, Procedure};
use crate::cohort::Cohort;
use crate::error::Result;
use crate::export::{Format, Sheet, copy_of};
use crate::model::Model;
use crate::networks::{Library, Reading, Shelf};
use crate::output::{Keep, RESULT_FILES};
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
    /// The conditions that could explain its result, and then any that could explain that on the test cohort.
    pub condition_plots: Vec<ConditionPlot>,
    pub(crate) cohort: Cohort,
    pub(crate) held_out: Vec<HeldOut>,
    pub(crate) explained: Option<Explained>,
    /// A row for each case of any test cohort.
    pub test_predictions: Option<Sheet>,
    settings: Settings,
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
            (settings.test.as_ref(), test.as_ref().map(|test| &test.manifest)),
        ];
        let copies = tables.map(|(input, manifest)| copy_of(input?, manifest?));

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
            takes: Some(&cohort.takes),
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
        let (test_scores, inner) =
            outcomes.iter().map(|fold| (fold.test.clone(), fold.inner.clone())).unzip();
        let scores = FoldScores { test: test_scores, inner };
        let scorer = Scorer::new(design, &scores.test, plan.split);
        let (performance, conditions) = (&scorer.performance(plan.seed), &cohort.conditions);
        let permutation = permutation::p_value(
            &procedure,
            folds.len(),
            scorer.merit(),
            settings.permutations,
            progress,
        );
        let permutation_p = permutation.map(|test| test.0);
        let baselines = Audit {
            design,
            conditions,
            plan,
            folds: &folds,
            model: &scores,
            performance,
            permutation_p,
        }
        .baselines();
        let held_out = scores.test;
        let mut condition_plots = condition_plots::of(
            baselines.values().map(|pair| &pair.0),
            conditions,
            design,
            &held_out,
        );
        let evaluation = Evaluation {
            cohort: &cohort,
            procedure,
            outcomes: &outcomes,
            held_out: &held_out,
            performance,
            baselines: &baselines,
            winner: &recipes[winner],
        };
        let explained = Explained::new(&cohort, &fitted);
        let (mut results, curves) =
            (evaluation.results(explained.as_ref(), permutation)?, evaluation.curves());

        let (mut model, mut test_predictions) =
            (Model::new(&cohort, &results, fitted, calibration), None);
        if let Some(test) = test {
            let validated = test.validate(&cohort, &model, settings, progress)?;
            (results.external, test_predictions) =
                (Some(validated.results), Some(validated.predictions));
            results.findings.extend(validated.finding);
            condition_plots.extend(validated.plots);
        }
        results.threshold = model.thresholds().map(|levels| levels[1]);
        (results.notes, results.shareable_notes) = (notes.all, notes.shareable);
        results.methods = results.describe_methods(cohort.method.as_ref(), inner_folds(&recipes));
        verdict::conclude(&mut results);
        model.take_up(&results);
        Ok(Self {
            results,
            model,
            curves,
            condition_plots,
            cohort,
            held_out,
            explained,
            test_predictions,
            settings: settings.settled(plan)?,
            copies,
        })
    }

    /// The names of the results' files, in order.
    pub const FILES: [&str; 8] = RESULT_FILES;

    /// Each output's name and content, but for the report. A table that was given in memory is among them.
    /// `study.toml` is written for lying in `folder`.
    pub fn files(&self, folder: &Path) -> Result<Vec<(String, Vec<u8>)>> {
        let results =
            serde_json::to_string_pretty(&self.results).expect("results are plain data") + "\n";
        let csv = |sheet: &Sheet| sheet.to_bytes(Format::Csv);
        let contents = [
            Some(results.into_bytes()),
            Some(csv(&self.predictions())),
            Some(csv(&self.measures()?)),
            Some(self.model.to_bytes()?),
            Some(self.settings.to_toml(folder)?.into_bytes()),
            self.explanations().as_ref().map(csv),
            self.exclusions().as_ref().map(csv),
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

    /// The label and score of each case that was held out.
    pub fn case_scores(&self) -> Vec<CaseScore> {
        condition_plots::case_scores(&self.cohort.design, &self.held_out)
            .into_iter()
            .flatten()
            .collect()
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
