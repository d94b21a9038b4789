//! Columns that describe the person, the recording or the table, and not the voice.

use std::collections::HashMap;

use super::{Manifest, roles};
use crate::wording::{folded, key, words};

const CLINICAL_PARTS: &[&str] = &["updrs", "moca", "mmse", "hoehn", "yahr", "levodopa", "ldopa"];
const CLINICAL_WORDS: &[&str] = &[
    "bnt",
    "cdr",
    "hy",
    "led",
    "ledd",
    "dose",
    "dosage",
    "medication",
    "disease",
    "diagnosis",
    "diagnosed",
    "severity",
    "stage",
    "adas",
];
const PERSONAL_WORDS: &[&str] =
    &["education", "educ", "edu", "schooling", "height", "weight", "bmi"];
const DATE_WORDS: &[&str] = &[
    "date",
    "datetime",
    "timestamp",
    "dob",
    "birth",
    "born",
    "year",
    "years",
    "month",
    "months",
    "day",
    "days",
    "week",
    "weeks",
];
/// "Time" is a moment, unless one of these makes it a length of speech.
const SPEECH_TIME_WORDS: &[&str] = &[
    "phonation",
    "pause",
    "pauses",
    "speech",
    "speaking",
    "onset",
    "rise",
    "articulation",
    "voiced",
    "voicing",
    "silence",
    "silent",
    "response",
    "reaction",
    "total",
    "mean",
    "median",
    "std",
    "sd",
];
const COUNTER_WORDS: &[&str] = &[
    "index",
    "idx",
    "level",
    "row",
    "n",
    "no",
    "nr",
    "num",
    "number",
    "take",
    "trial",
    "session",
    "recording",
    "record",
    "sample",
    "rep",
    "repeat",
    "repetition",
    "run",
    "order",
    "fold",
    "split",
    "unnamed",
    "serial",
    "seq",
];
/// Fewer rows than this can count upwards by chance.
const FEWEST_ROWS_TO_COUNT: usize = 8;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Covariate {
    Age,
    Sex,
    /// Where, or with what, the recording was made.
    Setting,
    Personal,
    Clinical,
    Counter,
    Date,
    /// An id, or a second column for a role.
    Bookkeeping,
}

impl Covariate {
    pub fn of_name(name: &str) -> Option<Self> {
        let (key, words) = (key(name), words(name));
        let has = |any: &[&str]| words.iter().any(|word| any.contains(&word.as_str()));
        let is_clinical = has(CLINICAL_WORDS)
            || CLINICAL_PARTS.iter().any(|part| key.contains(part))
            || key == "hy";
        Some(match () {
            // Age at onset exists only for patients, so it is no demographic baseline.
            _ if is_clinical || has(&["age"]) && has(&["onset", "dx"]) => Self::Clinical,
            _ if has(&["age"]) && !has(&["acquisition"]) => Self::Age,
            _ if has(&["sex", "gender"])
                || ["male", "female", "ismale", "isfemale"].contains(&&*key) =>
            {
                Self::Sex
            }
            _ if has(&["site", "device", "microphone", "hospital", "clinic"]) => Self::Setting,
            _ if ["centre", "center", "samplerate", "sampleratehz", "bandwidthhz", "codec"]
                .contains(&&*key) =>
            {
                Self::Setting
            }
            _ if has(PERSONAL_WORDS) => Self::Personal,
            _ if has(DATE_WORDS) || has(&["time"]) && !has(SPEECH_TIME_WORDS) => Self::Date,
            _ if key.is_empty()
                || !words.is_empty()
                    && words.iter().all(|w| COUNTER_WORDS.contains(&w.as_str())) =>
            {
                Self::Counter
            }
            _ if has(&["id"])
                || ["spanstarts", "spanends"].contains(&&*key)
                || roles::is_role_name(name) =>
            {
                Self::Bookkeeping
            }
            _ => return None,
        })
    }

    /// Finds a counter under any name: whole numbers that go up by one, down the table or
    /// through each subject's rows.
    pub fn of_values(values: &[f64], manifest: &Manifest) -> Option<Self> {
        let counts_rows = values.windows(2).all(|pair| pair[1] == pair[0] + 1.0);
        let mut last = HashMap::new();
        let counts_takes = manifest.recordings.iter().all(|recording| {
            let value = values[recording.row];
            last.insert(recording.subject, value)
                .map_or(value == 0.0 || value == 1.0, |last| value == last + 1.0)
        });
        let has_takes = last.len() < manifest.recordings.len();
        let counts = counts_rows || counts_takes && has_takes;
        (counts && values.len() >= FEWEST_ROWS_TO_COUNT).then_some(Self::Counter)
    }

    pub fn description(self) -> &'static str {
        match self {
            Self::Age | Self::Sex | Self::Personal => "describes the person",
            Self::Setting => "describes how the recording was made",
            Self::Clinical => "a clinical score, dose or history",
            Self::Counter => "a counter or index",
            Self::Date => "a date or time",
            Self::Bookkeeping => "an id, a second label or other bookkeeping",
        }
    }
}

/// One spelling for every way of writing a category.
pub(crate) fn level_of(column_name: &str, cell: &str) -> String {
    let level = folded(cell);
    match level.as_str() {
        _ if Covariate::of_name(column_name) != Some(Covariate::Sex) => level,
        "m" | "man" => "male".into(),
        "f" | "w" | "woman" => "female".into(),
        _ => level,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn covariates_are_found_by_name_and_measures_are_not() {
        let covariates = [
            "Age (years)",
            "GENDER",
            "motor_UPDRS",
            "MoCA",
            "H&Y",
            "Hoehn-Yahr",
            "test_time",
            "",
            "Unnamed: 0",
            "__index_level_0__",
            "recording_id",
            "visitDate",
            "levodopa_mg",
            "take",
        ];
        for name in covariates {
            assert!(Covariate::of_name(name).is_some(), "{name}");
        }
        let measures = [
            "average_pitch",
            "phonation_time_s",
            "numPulses",
            "word_count",
            "MDVP:Fo(Hz)",
            "D2",
            "f1",
            "sample_entropy",
            "voice_onset_time",
            "percentage",
            "0",
        ];
        for name in measures {
            assert_eq!(Covariate::of_name(name), None, "{name}");
        }
    }
}
