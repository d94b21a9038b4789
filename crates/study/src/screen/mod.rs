//! A saved model applied to the next person. It is a research result, and never a diagnosis.

mod judging;

use std::path::PathBuf;

use phonara_acoustics::TaskKind;
use serde::Serialize;

use crate::error::{Result, StudyError};
use crate::features::{self, tasks_of};
use crate::input::{Manifest, Recording, Wanted};
use crate::measuring::Method;
use crate::model::Model;
use crate::networks::Reading;
use crate::progress::{Notes, Progress};
use crate::recognition::Transcriber;
use crate::results::Exclusion;
use crate::settings::{CaseUnit, Columns};
use crate::table::Table;
use crate::wording::{folded, listed, quoted};
use crate::words::{checked_language, read_protocol};

/// How to screen.
#[derive(Clone, Debug, Default)]
pub struct ScreenOptions {
    /// Where to find each role in a table. Its task, speaker and protocol also apply to loose files.
    pub columns: Columns,
    /// The share of patients among the people screened, which turns a score into a risk.
    pub prevalence: Option<f64>,
    /// What runs the networks, by the name that `--device` takes.
    pub device: Option<String>,
    /// The folder that keeps the transcripts which are made. Default: none is kept.
    pub transcripts: Option<PathBuf>,
}

/// What a screening says.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Answer {
    /// It was scored, but is too unlike the study's cases for the score to mean much.
    Inconclusive,
    /// It could not be scored.
    Refused,
    /// The likeliest class, or the predicted number.
    #[serde(untagged)]
    Label(String),
}

/// One case's result.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Screening {
    /// The file, or the subject or row of a table.
    pub input: String,
    /// The answer.
    pub result: Answer,
    /// The probability of the patient class under the model's prior, or the predicted number.
    pub score: Option<f64>,
    /// That probability at the prevalence given.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub risk: Option<f64>,
    /// Why it was refused or is inconclusive, and which of its recordings were not used.
    pub reasons: Vec<String>,
    /// Whether the model learned from simulated people.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub simulated: bool,
    /// Whether any of its recordings was refused.
    #[serde(skip)]
    pub has_refusals: bool,
}

impl Model {
    /// Screens audio files and transcripts, folders of them, and tables. Each file is a case of its own; a table's
    /// rows are gathered into cases as the study's were.
    pub fn screen(
        &self,
        inputs: &[PathBuf],
        options: &ScreenOptions,
        progress: &dyn Progress,
    ) -> Result<Vec<Screening>> {
        self.check(options)?;
        let (mut screenings, method) = (Vec::new(), self.method_with(&options.columns)?);
        let wanted = match &method {
            None => Wanted::Columns,
            Some(method) if method.has_words() => Wanted::Both,
            Some(_) => Wanted::Named,
        };
        for manifest in
            Manifest::unlabelled(inputs, &options.columns, wanted, &mut Notes::new(progress))?
        {
            match (manifest, self.why_audio_is_not_enough()) {
                (Err(Exclusion { input, reason }), _) => {
                    screenings.push(self.refusal(input, vec![reason]))
                }
                (Ok(files), Some(reason)) if files.table.columns.is_empty() => {
                    let refuse = |input| self.refusal(input, vec![reason.clone()]);
                    screenings.extend(files.subject_names.into_iter().map(refuse));
                }
                (Ok(manifest), _) => screenings.extend(self.screen_manifest(
                    manifest,
                    method.as_ref(),
                    options,
                    progress,
                )?),
            }
        }
        Ok(screenings)
    }

    /// The study's method, with any protocol or language that was given in place of its own.
    fn method_with(&self, columns: &Columns) -> Result<Option<Method>> {
        let (protocol, language) = (
            read_protocol(columns.protocol.as_deref())?,
            checked_language(columns.language.as_deref())?,
        );
        Ok(self.method.clone().map(|own| Method {
            protocol: protocol.or(own.protocol),
            language: language.or(own.language),
            ..own
        }))
    }

    fn check(&self, options: &ScreenOptions) -> Result<()> {
        match options.prevalence {
            Some(_) if self.label.classes.len() != 2 => {
                Err(StudyError::Usage("--prevalence needs a model of two classes".into()))
            }
            Some(share) if !(share > 0.0 && share < 1.0) => Err(StudyError::Usage(format!(
                "--prevalence is a share between 0 and 1, such as 0.02 for 2%, not {share}"
            ))),
            _ => Ok(()),
        }
    }

    fn columns(&self) -> Vec<&str> {
        let columns: indexmap::IndexSet<&str> =
            self.features.iter().filter_map(|f| f.source.column()).collect();
        columns.into_iter().collect()
    }

    fn why_audio_is_not_enough(&self) -> Option<String> {
        let columns = listed(self.columns().into_iter().map(quoted), 3);
        match self.method {
            None => Some(format!(
                "this model learned from a table of measures, and Phonara's measures are not interchangeable with those; screen table rows with the columns {columns}"
            )),
            Some(_) if self.columns().is_empty() => None,
            Some(_) => Some(format!(
                "this model also needs {columns}; screen a table with that and a column of files"
            )),
        }
    }

    fn require_columns(&self, table: &Table) -> Result<()> {
        let absent: Vec<&str> = self
            .columns()
            .into_iter()
            .filter(|name| matches!(table.find(name), Ok(None)))
            .collect();
        if !absent.is_empty() {
            let problem = format!(
                "the model needs columns that the table lacks: {}",
                listed(absent.into_iter().map(quoted), 6)
            );
            return Err(table.error(problem, "screen a table laid out as the study's was"));
        }
        Ok(())
    }

    fn screen_manifest(
        &self,
        mut manifest: Manifest,
        method: Option<&Method>,
        options: &ScreenOptions,
        progress: &dyn Progress,
    ) -> Result<Vec<Screening>> {
        self.require_columns(&manifest.table)?;
        self.give_words(&mut manifest.recordings, method, options, progress)?;
        let refusals = self.prepare(&mut manifest.recordings, method, progress);
        let cases = manifest.cases(self.case);
        let usable = |case: &Vec<usize>| {
            case.iter().copied().filter(|&index| refusals[index].is_none()).collect()
        };
        let usable: Vec<Vec<usize>> = cases.iter().map(usable).collect();
        let x = features::matrix(&self.features, &manifest, &usable)?;
        let (recordings, device) = (&manifest.recordings, options.device.as_deref());
        let reading = Reading { recordings, cases: &usable, method, device, cache: None, progress };
        let screened = self.fitted.networks().map(|team| team.screen(reading));
        let (scores, lacks): (Vec<_>, Vec<_>) = screened.collect::<Result<_>>()?;
        let mut scores = scores.into_iter();
        let predictions =
            self.fitted.predict(&x, |_| scores.next().expect("there is one for each team"));

        let screen = |(row, case): (usize, &Vec<usize>)| {
            let recordings = |case: &[usize]| {
                case.iter().map(|&index| &manifest.recordings[index]).collect::<Vec<_>>()
            };
            let name = |index: usize| {
                if case.len() > 1 {
                    format!("{}: ", manifest.recordings[index].name)
                } else {
                    String::new()
                }
            };
            let reasons = case
                .iter()
                .filter_map(|&index| Some(name(index) + refusals[index].as_ref()?))
                .collect();
            let mut refusal = self.refusal(self.case_name(&manifest, recordings(case)[0]), reasons);
            if usable[row].is_empty() {
                return refusal;
            }
            if let Some(lack) = lacks.iter().find_map(|of_team| of_team[row].clone()) {
                refusal.reasons.push(lack);
                return refusal;
            }
            let (values, predictions): (Vec<f64>, Vec<f64>) =
                (x.row(row).collect(), predictions.row(row).collect());
            self.judge(refusal, &recordings(&usable[row]), &values, &predictions, options)
        };
        Ok(cases.iter().enumerate().map(screen).collect())
    }

    /// Spells each task as the model does. A recording with none gets the model's, if it has just one.
    fn name_tasks(&self, recordings: &mut [Recording]) {
        let tasks = tasks_of(&self.features);
        for recording in recordings {
            let own = |given: &String| tasks.iter().find(|task| folded(task) == folded(given));
            let known =
                recording.task.as_ref().map_or(tasks.first().filter(|_| tasks.len() == 1), own);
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
        recordings: &mut [Recording],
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
            if let Some(measured) = recording.measured.as_ref().filter(|_| recording.task.is_none())
            {
                let alike: Vec<_> =
                    tasks.iter().filter(|task| TaskKind::of_name(task) == measured.task).collect();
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

    fn case_name(&self, manifest: &Manifest, recording: &Recording) -> String {
        match (self.case, &recording.visit) {
            (CaseUnit::Recording, _) => {
                match manifest
                    .roles
                    .subject
                    .filter(|_| recording.audio.is_none() && recording.transcript.is_none())
                {
                    Some(column) => format!(
                        "{} ({})",
                        manifest.table.columns[column].cell(recording.row),
                        recording.name
                    ),
                    None => recording.name.clone(),
                }
            }
            (CaseUnit::Subject, Some(visit)) => {
                format!("{}, visit {visit}", manifest.subject_names[recording.subject.0])
            }
            (CaseUnit::Subject, None) => manifest.subject_names[recording.subject.0].clone(),
        }
    }
}
