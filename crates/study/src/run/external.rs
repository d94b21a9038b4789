//! The saved model on another cohort.

use std::collections::{BTreeSet, HashSet};
use std::mem::discriminant;

use indexmap::IndexMap;
use phonara_dataset::{
    CaseUnit, Cause, Condition, Covariate, Exclusion, Input, LabelKind, LabelSettings, Manifest,
    Notes, Progress, Result, RowLabels, Sheet, canonical_id, conditions_in_table, conditions_of,
    exclude, feature_matrix, folded, listed, names_of, quoted, running_mean,
};
use phonara_evaluate::{Design, Fold, HeldOut, Performance, Plan, Scorer};
use phonara_learn::{Matrix, Target, focal_classes};
use phonara_model::{Finding, FindingCode, Model, ScreenOptions};

use super::baselines::{FoldScores, answering};
use super::condition_plots::ConditionPlot;
use super::confounding::Audit;
use super::description::People;
use super::{condition_plots, unchecked};
use crate::cohort::{Cohort, case_unit};
use crate::export::predictions;
use crate::leaks;
use crate::results::{Baseline, External, Shift};
use crate::settings::CohortSettings;

/// The folds and repeats of the test cohort's own baselines.
const FOLDS: usize = 5;
const REPEATS: usize = 5;
const MOST_INPUTS_LISTED: usize = 5;
/// In standard deviations.
const SHIFTED: f64 = 0.5;

/// A cohort that has been read and checked, and not yet measured.
pub(crate) struct TestCohort {
    pub manifest: Manifest,
    /// Each row's label, with classes numbered as the study's are.
    labels: RowLabels,
    excluded: Vec<Exclusion>,
    /// How many of its recordings were the study's own people's.
    shared: usize,
}

/// The default is that of a study with no test cohort.
#[derive(Default)]
pub(crate) struct Validated {
    pub results: Option<External>,
    pub predictions: Option<Sheet>,
    pub plots: Vec<ConditionPlot>,
    /// Where the two cohorts overlap.
    pub finding: Option<Finding>,
}

impl TestCohort {
    pub fn read(
        input: &Input,
        settings: CohortSettings,
        study: &Cohort,
        notes: &mut Notes,
    ) -> Result<Self> {
        let mut manifest =
            Manifest::for_study(input, settings.columns, settings.label.column, notes)?;
        let trained = &study.labels.labels;
        let kind = if trained.is_numeric() { LabelKind::Number } else { LabelKind::Classes };
        let positive = trained.positive.as_deref();
        let alike = LabelSettings { kind: Some(kind), positive, ..settings.label };
        let mut labels = RowLabels::read(&manifest, alike, notes)?;
        let place_of = |class: &String| {
            trained.classes.iter().position(|known| folded(known) == folded(class))
        };
        let places: Option<Vec<usize>> = labels.labels.classes.iter().map(place_of).collect();
        let Some(places) = places.filter(|places| places.len() == trained.classes.len()) else {
            let [theirs, ours] = [&labels.labels, trained]
                .map(|labels| listed(labels.classes.iter().map(quoted), 8));
            let problem = format!("its classes are {theirs}, and the study's are {ours}");
            return Err(manifest.table.error(problem, "give both cohorts the same labels"));
        };
        for value in labels.values.iter_mut().filter(|value| !value.is_nan() && !places.is_empty())
        {
            *value = places[*value as usize] as f64;
        }
        labels.labels = trained.clone();

        // Rows that only stand for a person each have no ids to compare.
        let has_ids = !settings.columns.one_per_subject || manifest.roles.subject.is_some();
        // Two tables can have been through different spreadsheets.
        let identity = |name: &String| canonical_id(name);
        let known: HashSet<String> =
            study.manifest.subject_names.iter().filter(|_| has_ids).map(identity).collect();
        let (mut excluded, names) = (Vec::new(), &manifest.subject_names);
        exclude(&mut manifest.recordings, &mut excluded, Cause::SharedSubject, |recording| {
            let name = &names[recording.subject.0];
            let is_shared = known.contains(&identity(name));
            is_shared.then(|| format!("its subject, {name}, is also in the study"))
        });
        let shared = excluded.len();
        exclude(&mut manifest.recordings, &mut excluded, Cause::NoLabel, |recording| {
            labels.values[recording.row].is_nan().then(|| "it has no label".into())
        });
        if manifest.recordings.is_empty() {
            let remedy = "test on other people; if these are others under the same ids, give them ids of their own";
            let problem = "every labelled subject of `test=` is also in the study";
            return Err(manifest.table.error(problem, remedy));
        }
        case_unit(&manifest, &labels, Some(study.unit), notes)?;
        manifest.require_files()?;
        Model::require_columns(&study.features, &manifest.table)?;
        Model::require_columns(&study.voice, &manifest.table)?;
        conditions_in_table(&manifest, &manifest.cases(study.unit), &[])?;
        Ok(Self { manifest, labels, excluded, shared })
    }

    /// For each recording, whether its subject has one that is a copy of the study's.
    fn copies(&self, study: &Cohort) -> Result<Vec<bool>> {
        let [ours, theirs] = [&study.manifest, &self.manifest].map(|manifest| {
            feature_matrix(&study.voice, manifest, &manifest.cases(CaseUnit::Recording))
        });
        let (ours, theirs) = (ours?, theirs?);
        let columns = ours.columns().zip(theirs.columns()).map(|(a, b)| [a, b].concat());
        let both = Matrix::from_columns(ours.rows() + theirs.rows(), columns);
        let mut owners =
            Vec::from_iter(study.manifest.recordings.iter().map(|one| (0, one.subject)));
        owners.extend(self.manifest.recordings.iter().map(|one| (1, one.subject)));
        let originals = leaks::copies(&both, &owners, &study.voice);
        let is_copy = |row: &usize| originals[*row].is_some_and(|original| original < ours.rows());
        let copied: HashSet<_> =
            (ours.rows()..both.rows()).filter(is_copy).map(|row| owners[row]).collect();
        Ok(owners[ours.rows()..].iter().map(|owner| copied.contains(owner)).collect())
    }

    pub fn validate(
        mut self,
        study: &Cohort,
        model: &Model,
        options: &ScreenOptions,
        seed: u64,
        progress: &dyn Progress,
    ) -> Result<Validated> {
        let scored = model.score(&mut self.manifest, study.method.as_ref(), options, progress)?;
        let (copies, mut rows) = (self.copies(study)?, Vec::new());
        for (row, case) in scored.cases.iter().enumerate() {
            let is_copy = copies[case[0]];
            let copy =
                is_copy.then(|| "its subject has a recording that is also in the study".to_owned());
            let refusal = copy.or_else(|| model.why_unscored(&scored, &self.manifest, row));
            let cause = if is_copy { Cause::SharedSubject } else { Cause::Unusable };
            for &index in case {
                let reason = scored.refusals[index].clone().or(refusal.clone());
                let input = &self.manifest.recordings[index].name;
                self.excluded.extend(reason.map(|reason| Exclusion {
                    input: input.clone(),
                    reason,
                    cause,
                }));
            }
            self.shared += if is_copy { case.len() } else { 0 };
            rows.extend(refusal.is_none().then_some(row));
        }
        if rows.is_empty() {
            let example =
                self.excluded.last().map(|last| format!("{}: {}", last.input, last.reason));
            let problem = "no case of `test=` could be scored";
            return Err(self.manifest.table.error(problem, example.unwrap_or_default()));
        }
        let cases: Vec<Vec<usize>> = rows.iter().map(|&row| scored.usable[row].clone()).collect();
        let design = self.labels.design(&self.manifest, &cases);
        let part = HeldOut {
            scores: scored.predictions.take_rows(&rows),
            assumed_prior: model.decision_rule().prior.to_vec(),
            training_prior: study.design.class_shares(),
            calibration: model.decision_rule().calibration.cloned(),
            ..answering(0.0, (0..rows.len()).collect())
        };
        let mae_of_mean = match study.design.labels() {
            Target::Numbers(truth) => {
                let means = answering(running_mean(truth.iter().copied()), part.cases.clone());
                Scorer::frozen(&design, &means).headline(seed)
            }
            Target::Classes { .. } => None,
        };
        let x = scored.x.take_rows(&rows);
        let inputs = &study.features[..study.features.len() - study.adjusted];
        let conditions =
            conditions_of(&self.manifest, &cases, &study.other_conditions, inputs, &x)?;
        let (differences, shifted_inputs) = differences(study, &design, &conditions, &x);
        let performance = Scorer::frozen(&design, &part).performance(seed);
        let mut unchecked = unchecked::of(&self.manifest, &conditions, &design);
        let baselines = test_baselines(&design, &conditions, &part, &performance, seed)
            .unwrap_or_else(|| {
                unchecked = vec!["any condition (there are too few subjects)".into()];
                IndexMap::new()
            });
        let held_out = std::slice::from_ref(&part);
        let mut plots = condition_plots::of(baselines.values(), &conditions, &design, held_out);
        plots.iter_mut().for_each(|plot| plot.name = format!("test cohort's {}", plot.name));
        let predictions = predictions(&self.manifest, &self.labels, &cases, study.unit, held_out);
        let message = format!(
            "Recordings left out of the test cohort because their subjects are also in the study: {}.",
            self.shared
        );
        let results = External {
            subjects: design.cases_by_subject().len(),
            subjects_per_class: design.subjects_per_class(),
            performance,
            baselines,
            unchecked,
            mae_of_mean,
            differences,
            shifted_inputs,
            excluded: self.excluded,
        };
        let finding =
            (self.shared > 0).then_some(Finding { code: FindingCode::SharedSubjects, message });
        Ok(Validated { results: Some(results), predictions: Some(predictions), plots, finding })
    }
}

/// Baselines of the cohort's own conditions, on folds within it, against the frozen model's `scores`.
fn test_baselines(
    design: &Design,
    conditions: &[Condition],
    scores: &HeldOut,
    performance: &Performance,
    seed: u64,
) -> Option<IndexMap<&'static str, Baseline>> {
    let plan = Plan { repeats: REPEATS, ..Plan::single_cv(design, FOLDS, seed) };
    let folds = &plan.folds(design).ok()?;
    let of_fold = |fold: &Fold| {
        let test = HeldOut { repeat: fold.repeat, fold: fold.number, ..scores.take(&fold.test) };
        (test, vec![scores.take(&fold.train)])
    };
    let (test, inner) = folds.iter().map(of_fold).unzip();
    let model = &FoldScores { test, inner };
    let audit = Audit { design, conditions, plan, folds, model, performance, permutation_p: None };
    // The mean that the model is judged by is the study's.
    let all = audit.baselines().into_iter().filter(|(name, _)| *name != "mean");
    Some(all.map(|(name, (baseline, _))| (name, baseline)).collect())
}

fn differences(
    study: &Cohort,
    design: &Design,
    conditions: &[Condition],
    x: &Matrix,
) -> (Vec<Shift>, f64) {
    let people = [&study.design, design].map(People::of);
    let shift = |name: String, columns: [&[f64]; 2]| {
        let [ours, theirs] = [0, 1].map(|side| people[side].summary(columns[side], |_| true));
        let standardised =
            (theirs.mean - ours.mean) / (ours.sd.powi(2).midpoint(theirs.sd.powi(2))).sqrt();
        let standardised = Some(standardised).filter(|value| value.is_finite());
        let shift = Shift { name, study: ours.mean, test: theirs.mean, standardised };
        (ours.known > 0 && theirs.known > 0).then_some(shift)
    };
    let (labels, mut shifts) = (&study.labels.labels, Vec::new());
    let [ours, theirs] = [&study.design, design].map(|design| design.labels().as_outputs());
    let classes = &labels.classes[focal_classes(labels.classes.len())];
    let names = classes.iter().map(|class| format!("share of {}", labels.describe(class)));
    let columns = ours.columns().zip(theirs.columns());
    for (name, (ours, theirs)) in names.chain([labels.column.clone()]).zip(columns) {
        shifts.extend(shift(name, [ours, theirs]));
    }
    let can_be_listed = |condition: &&Condition| {
        condition.kind != Covariate::Date && condition.values.can_be_listed(&study.design)
    };
    for ours in study.conditions.iter().filter(can_be_listed) {
        let is_same = |other: &&Condition| {
            other.name == ours.name
                || other.kind == ours.kind && matches!(other.kind, Covariate::Age | Covariate::Sex)
        };
        // Years cannot be set against age bands.
        let is_alike = |other: &&Condition| {
            discriminant(&other.values) == discriminant(&ours.values)
                && other.values.can_be_listed(design)
        };
        let Some(theirs) = conditions.iter().filter(is_alike).find(is_same) else { continue };
        for level in BTreeSet::from_iter([ours.values.parts(), theirs.values.parts()].concat()) {
            let name =
                level.map_or(ours.name.clone(), |level| format!("{}: share of {level}", ours.name));
            let found = shift(name, [&ours.values.column(level), &theirs.values.column(level)]);
            shifts.extend(
                found.filter(|shift| shift.standardised.is_some() || shift.study != shift.test),
            );
        }
    }
    let columns =
        study.measures.columns().zip(x.columns()).take(study.features.len() - study.adjusted);
    let named = names_of(&study.features).into_iter().zip(columns);
    let mut inputs = Vec::from_iter(named.filter_map(|(name, (a, b))| shift(name, [a, b])));
    let size = |shift: &Shift| shift.standardised.map_or(0.0, f64::abs);
    inputs.sort_by(|a, b| size(b).total_cmp(&size(a)));
    let share = inputs.iter().filter(|shift| size(shift) > SHIFTED).count() as f64
        / inputs.len().max(1) as f64;
    shifts.extend(inputs.into_iter().take(MOST_INPUTS_LISTED));
    (shifts, share)
}
