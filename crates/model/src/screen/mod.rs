//! A saved model applied to the next person. It is a research result, and never a diagnosis.

mod judging;
mod scoring;
mod wording;

use std::path::PathBuf;

use phonara_dataset::{
    Columns, Exclusion, Input, Manifest, Notes, OLDEST, Progress, Result, StudyError, Wanted,
    checked_language, listed, quoted, read_protocol, tasks_of,
};
use phonara_evaluate::SubjectId;
use phonara_extract::Method;
use serde::{Deserialize, Serialize};

pub use self::scoring::Scored;
use self::scoring::columns_of;
pub use self::wording::NOT_A_DIAGNOSIS;
use crate::model::Model;
use crate::training_range::ReferenceRange;

/// How to screen.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ScreenOptions {
    /// Where to find each role in a table. Its task, speaker and protocol also apply to loose files.
    pub columns: Columns,
    /// The share of patients among the people screened, which turns a score into a risk.
    pub prevalence: Option<f64>,
    /// Whether loose files are takes of one person, and a table's rows of one subject and visit are pooled
    /// even for a model of single recordings.
    pub pool: bool,
    /// The age of whoever has none in a table.
    pub age: Option<f64>,
    /// What runs the networks, such as `cpu`.
    pub device: Option<String>,
    /// The folder that keeps the transcripts which are made. Default: none is kept.
    pub transcripts: Option<PathBuf>,
}

/// What a screening says.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Answer {
    /// It was scored, but lies too near the threshold, or is too unlike the study's cases, for the score to mean much.
    Inconclusive,
    /// It could not be scored.
    Refused,
    /// The likeliest class, or the predicted number.
    #[serde(untagged)]
    Label(String),
}

/// One input's part in a score.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Driver {
    /// Its name.
    pub input: String,
    /// The case's own value.
    pub value: Option<f64>,
    /// What it adds to the score.
    pub contribution: f64,
    /// The study's controls' values, or everyone's where the label has no two classes.
    pub usual: Option<ReferenceRange>,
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
    /// For two classes, the score from which a case is called a patient.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub threshold: Option<f64>,
    /// The calibrated probability at the prevalence given.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub risk: Option<f64>,
    /// That prevalence.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub prevalence: Option<f64>,
    /// Why it was refused or is inconclusive, and which of its recordings were not used.
    pub reasons: Vec<String>,
    /// The inputs that moved the score most, in order.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub drivers: Vec<Driver>,
    /// Whose it is, where a table says.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub subject: Option<String>,
    /// Its visit, where a table says.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub visit: Option<String>,
    /// That it is not a diagnosis.
    pub notice: &'static str,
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
        inputs: &[Input],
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
        let notes = &mut Notes::new(progress);
        for manifest in Manifest::unlabelled(inputs, &options.columns, wanted, notes)? {
            match (manifest, self.why_audio_is_not_enough()) {
                (Err(Exclusion { input, reason, .. }), _) => {
                    screenings.push(self.refusal(input, vec![reason]))
                }
                (Ok(files), Some(reason)) if files.table.columns.is_empty() => {
                    let refuse = |input| self.refusal(input, vec![reason.clone()]);
                    screenings.extend(files.subject_names.into_iter().map(refuse));
                }
                (Ok(mut manifest), _) => {
                    if options.pool && manifest.roles.subject.is_none() {
                        manifest.subject_names = vec![listed(&manifest.subject_names, 2)];
                        manifest.recordings.iter_mut().for_each(|take| take.subject = SubjectId(0));
                    }
                    let scored = self.score(&mut manifest, method.as_ref(), options, progress)?;
                    screenings.extend(self.judge_all(&manifest, &scored, options, progress)?);
                }
            }
        }
        Ok(screenings)
    }

    /// The study's method, with any protocol or language that was given in place of its own.
    fn method_with(&self, columns: &Columns) -> Result<Option<Method>> {
        let protocol = read_protocol(columns.protocol.as_deref())?;
        let language = checked_language(columns.language.as_deref())?;
        Ok(self.method.clone().map(|method| Method {
            protocol: protocol.or(method.protocol),
            language: language.or(method.language),
            ..method
        }))
    }

    /// Refuses options that are wrong whatever is screened.
    pub fn check(&self, options: &ScreenOptions) -> Result<()> {
        if let Some(age) = options.age.filter(|age| !(0.0..=OLDEST.into()).contains(age)) {
            let problem = format!("`age=` is in years, from 0 to {OLDEST}, not {age}");
            return Err(StudyError::Usage(problem));
        }
        match options.prevalence {
            Some(_) if self.label.classes.len() != 2 => {
                Err(StudyError::Usage("`prevalence=` needs a model of two classes".into()))
            }
            Some(share) if !(share > 0.0 && share < 1.0) => Err(StudyError::Usage(format!(
                "`prevalence=` is a share between 0 and 1, such as 0.02 for 2%, not {share}"
            ))),
            _ => Ok(()),
        }
    }

    /// The tasks that it reads.
    pub fn tasks(&self) -> Vec<&str> {
        tasks_of(&self.features)
    }

    /// The columns of a table that it needs.
    pub fn columns(&self) -> Vec<&str> {
        columns_of(&self.features)
    }

    /// Its study's protocol.
    pub fn protocol(&self) -> Option<&phonara_transcript::Protocol> {
        self.method.as_ref()?.protocol.as_ref()
    }

    /// The rate that its study measured audio at.
    pub fn rate(&self) -> Option<phonara_audio::SampleRate> {
        self.method.as_ref()?.rate
    }

    /// Why it cannot screen recordings that come with no table, if it cannot.
    pub fn why_audio_is_not_enough(&self) -> Option<String> {
        let columns = listed(columns_of(&self.features).into_iter().map(quoted), 3);
        match self.method {
            None => Some(format!(
                "this model learned from a table of measures, and Phonara's measures are not interchangeable with those; screen table rows with the columns {columns}"
            )),
            Some(_) if columns_of(&self.features).is_empty() => None,
            Some(_) => Some(format!(
                "this model also needs {columns}; screen a table with that and a column of files"
            )),
        }
    }
}
