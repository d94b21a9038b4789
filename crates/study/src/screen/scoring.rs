//! A manifest's recordings through a model, as its study's went. A screening and a test cohort both come through here.

use phonara_learn::Matrix;

use super::ScreenOptions;
use crate::error::Result;
use crate::features::{self, Feature, tasks_of};
use crate::input::{Manifest, Recording};
use crate::measuring::Method;
use crate::model::Model;
use crate::networks::Reading;
use crate::progress::{Notes, Progress};
use crate::recognition::Transcriber;
use crate::table::Table;
use crate::wording::{folded, listed, quoted};

pub(crate) struct Scored {
    /// Each case's recordings.
    pub cases: Vec<Vec<usize>>,
    /// Those of them that were not refused.
    pub usable: Vec<Vec<usize>>,
    /// For each recording, why it was refused.
    pub refusals: Vec<Option<String>>,
    /// A row for each case.
    pub x: Matrix,
    pub predictions: Matrix,
    /// For each team of networks and each case, why it could read nothing.
    lacks: Vec<Vec<Option<String>>>,
}

/// The table's columns that features come from.
pub(super) fn columns_of(features: &[Feature]) -> Vec<&str> {
    let columns: indexmap::IndexSet<&str> =
        features.iter().filter_map(|f| f.source.column()).collect();
    columns.into_iter().collect()
}

impl Model {
    pub(crate) fn require_columns(features: &[Feature], table: &Table) -> Result<()> {
        let absent: Vec<&str> = columns_of(features)
            .into_iter()
            .filter(|name| matches!(table.find(name), Ok(None)))
            .collect();
        if !absent.is_empty() {
            let problem = format!(
                "the model needs columns that the table lacks: {}",
                listed(absent.into_iter().map(quoted), 6)
            );
            return Err(table.error(problem, "give a table laid out as the study's was"));
        }
        Ok(())
    }

    pub(crate) fn score(
        &self,
        manifest: &mut Manifest,
        method: Option<&Method>,
        options: &ScreenOptions,
        progress: &dyn Progress,
    ) -> Result<Scored> {
        Self::require_columns(&self.features, &manifest.table)?;
        self.give_words(&mut manifest.recordings, method, options, progress)?;
        let refusals = self.prepare(&mut manifest.recordings, method, progress);
        let cases = manifest.cases(self.case);
        let usable = |case: &Vec<usize>| {
            case.iter().copied().filter(|&index| refusals[index].is_none()).collect()
        };
        let usable: Vec<Vec<usize>> = cases.iter().map(usable).collect();
        let x = features::matrix(&self.features, manifest, &usable)?;
        let x = self.familiar.without_codes(&x, &self.features);
        let (recordings, device) = (&manifest.recordings, options.device.as_deref());
        let reading = Reading {
            recordings,
            cases: &usable,
            method,
            device,
            cache: None,
            loaded: Some(&self.loaded),
            progress,
        };
        let screened = self.fitted.networks().map(|team| team.screen(reading));
        let (scores, lacks): (Vec<_>, Vec<_>) = screened.collect::<Result<_>>()?;
        let mut scores = scores.into_iter();
        let predictions =
            self.fitted.predict(x.clone(), |_| scores.next().expect("there is one for each team"));
        Ok(Scored { cases, usable, refusals, x, predictions, lacks })
    }

    /// Why a case's predictions mean nothing, if they do.
    pub(crate) fn why_unscored(
        &self,
        scored: &Scored,
        manifest: &Manifest,
        row: usize,
    ) -> Option<String> {
        let is_given = |feature: &&Feature| {
            scored.usable[row].iter().any(|&take| feature.is_from(&manifest.recordings[take]))
        };
        let (expected, present) = (
            self.features.iter().filter(is_given).count(),
            scored.x.row(row).filter(|value| !value.is_nan()).count(),
        );
        let has_too_few = self.fitted.uses_measures() && (present == 0 || 2 * present < expected);
        let is_unusable = scored.usable[row].is_empty()
            || has_too_few
            || scored.predictions.row(row).any(|value| !value.is_finite());
        let lack = scored.lacks.iter().find_map(|of_team| of_team[row].clone());
        lack.or(is_unusable.then(|| {
            format!("only {present} of the model's {expected} inputs have a usable value")
        }))
    }

    /// Spells each task as the model does. A recording with none gets the model's, if it has just one.
    fn name_tasks(&self, recordings: &mut [Recording]) {
        let tasks = tasks_of(&self.features);
        for recording in recordings {
            let known_task =
                |given: &String| tasks.iter().find(|task| folded(task) == folded(given));
            let known = recording
                .task
                .as_ref()
                .map_or(tasks.first().filter(|_| tasks.len() == 1), known_task);
            recording.kind = known.and_then(|task| self.kind_of(task)).or(recording.kind);
            recording.task = known.map(|task| task.to_string()).or(recording.task.take());
        }
    }

    /// Transcribes, reads and cuts the recordings as the study's were.
    fn give_words(
        &self,
        recordings: &mut Vec<Recording>,
        method: Option<&Method>,
        options: &ScreenOptions,
        progress: &dyn Progress,
    ) -> Result<()> {
        let Some(method) = method else { return Ok(()) };
        if !method.was_cut && options.columns.protocol.is_none() {
            self.name_tasks(recordings);
        }
        let transcriber = Transcriber {
            recognition: &method.recognition.clone().unwrap_or_default(),
            language: method.language.as_deref(),
            device: options.device.as_deref(),
            folder: options.transcripts.as_deref(),
            loaded: &self.loaded,
        };
        let (reader, notes) = (method.reader(), &mut Notes::new(progress));
        transcriber.fill(
            recordings,
            |recording| method.has_words() || reader.needs_words(recording),
            notes,
        )?;
        reader.read(recordings, notes);
        Ok(())
    }

    /// Gives each recording one of the model's tasks, and its measures; or says why not.
    fn prepare(
        &self,
        recordings: &mut Vec<Recording>,
        method: Option<&Method>,
        progress: &dyn Progress,
    ) -> Vec<Option<String>> {
        let tasks = tasks_of(&self.features);
        self.name_tasks(recordings);
        let refusals =
            method.map(|method| method.measurer(None, progress).measure_people(recordings));
        let mut refusals = refusals.into_iter().flatten();
        let prepare = |recording: &mut Recording| {
            if let Some(refusal) = refusals.next().flatten() {
                return Some(refusal.reason);
            }
            let is_spelt = |task: &String| tasks.iter().any(|known| known == task);
            let is_heard = match &recording.task {
                None => true,
                // Of the vowels that are cut out, only an /a/ can stand for any vowel.
                Some(task) => recording.is_cut_by_sound && !is_spelt(task) && task != "vowel_i",
            };
            if let Some(measured) = recording.measured.as_ref().filter(|_| is_heard) {
                let alike = Vec::from_iter(
                    tasks.iter().filter(|task| self.kind_of(task) == Some(measured.task)),
                );
                recording.task =
                    alike.first().filter(|_| alike.len() == 1).map(|task| task.to_string());
            }
            let is_known = tasks.is_empty()
                || recording.task.as_deref().is_some_and(|task| tasks.contains(&task));
            (!is_known).then(|| {
                format!(
                    "the model knows the tasks {}; say which this is with --task or a task column",
                    listed(&tasks, 8)
                )
            })
        };
        recordings.iter_mut().map(prepare).collect()
    }
}
