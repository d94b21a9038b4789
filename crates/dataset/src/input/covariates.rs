//! Columns that describe the person, the recording or the table, and not the voice.

use std::collections::HashMap;

use super::measure_names::is_measure_name;
use super::vocabulary::{
    AGE, BIRTH, BOOKKEEPING, CLINICAL, CLINICAL_PARTS, COUNTER, DATE, ONSET, PERSONAL, SETTING,
    SETTING_ALONE, SEX, SPEECH_TIME, Vocabulary,
};
use super::{Manifest, roles};
use crate::wording::{key, plain_words, unaccented};

/// Fewer rows than this can count upwards by chance.
const FEWEST_ROWS_TO_COUNT: usize = 8;

/// What a column describes, where that is not the voice.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Covariate {
    /// Age.
    Age,
    /// A year or date of birth.
    Birth,
    /// Sex or gender.
    Sex,
    /// Where, by whom, or with what, the recording was made.
    Setting,
    /// Anything else about the person.
    Personal,
    /// A diagnosis, a clinical score or a treatment.
    Clinical,
    /// A row's number or an id.
    Counter,
    /// The day of the recording.
    Date,
    /// An id, or a second column for a role.
    Bookkeeping,
    /// Anything else that is known of a case.
    Other,
}

impl Covariate {
    /// What a column of this name describes.
    pub fn of_name(name: &str) -> Option<Self> {
        let (key, words) = (key(&unaccented(name)), plain_words(name));
        let has = |any: Vocabulary| any.has_any(&words);
        let has_any = |any: &'static str| has(Vocabulary(any));
        let starts_with = |any: &'static str| Vocabulary(any).has_any(&words[..words.len().min(1)]);
        let is_age = has(AGE) && !has_any("acquisition");
        // Portuguese and Italian for a date is "data".
        let is_date = has(DATE)
            || has_any("time") && !has(SPEECH_TIME)
            || starts_with("data") && !is_measure_name(name) && (key == "data" || words.len() > 1);
        let is_history = has(ONSET) && (is_age || is_date || has_any("duration"));
        // REDCap's marks for a form's state.
        let is_form_state = name.ends_with("_complete")
            || words.last().is_some_and(|last| last == "complete") && !is_measure_name(name);
        let is_counter = !words.is_empty() && words.iter().all(|word| COUNTER.has(word));
        Some(match () {
            _ if SETTING_ALONE.has(&key) => Self::Setting,
            _ if is_form_state => Self::Bookkeeping,
            _ if BOOKKEEPING.has(&key) && key != "redcaprepeatinstance" => Self::Bookkeeping,
            // Age at onset exists only for patients, so it is no demographic baseline.
            _ if is_history && !is_measure_name(name) => Self::Clinical,
            _ if has(CLINICAL) || key == "hy" => Self::Clinical,
            _ if CLINICAL_PARTS.iter().any(|part| key.contains(part)) => Self::Clinical,
            _ if is_age => Self::Age,
            _ if has(BIRTH) && !has_any("place country city weight") => Self::Birth,
            _ if has(SEX) || Vocabulary("male female ismale isfemale").has(&key) => Self::Sex,
            _ if has(SETTING) => Self::Setting,
            _ if has(PERSONAL) && !(has_any("height weight") && is_measure_name(name)) => {
                Self::Personal
            }
            _ if is_date => Self::Date,
            // REDCap's checkboxes.
            _ if name.contains("___") || name.contains("(choice=") => Self::Other,
            _ if key.is_empty() || is_counter => Self::Counter,
            _ if has_any("id") || roles::is_role_name(name) => Self::Bookkeeping,
            _ => return None,
        })
    }

    /// Whether it says something of the person or the recording, and not only of the table.
    pub fn describes_a_case(self) -> bool {
        !matches!(self, Self::Counter | Self::Bookkeeping)
    }

    /// Finds a counter under any name: whole numbers that go up by one, down the table or
    /// through each subject's rows.
    pub fn of_values(values: &[f64], manifest: &Manifest) -> Option<Self> {
        let counts_rows = values.array_windows().all(|&[a, b]| b == a + 1.0);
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

    /// Why it is no input, in words.
    pub fn description(self) -> &'static str {
        match self {
            Self::Age | Self::Birth | Self::Sex | Self::Personal => "describes the person",
            Self::Setting => "describes how the recording was made",
            Self::Clinical => "a clinical score, dose or history",
            Self::Other => "describes the case",
            Self::Counter => "a counter or index",
            Self::Date => "a date or time",
            Self::Bookkeeping => "an id, a second label or other bookkeeping",
        }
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

    #[test]
    fn names_are_known_in_six_languages_and_the_large_cohorts() {
        use Covariate::*;
        for (kind, names) in [
            (Age, "Edad,idade,Alter,Âge,A\u{302}ge,Età,entryage,AGE,NACCAGE,age_at_visit"),
            (Birth, "birth_year,YOB,Geburtsjahr,fecha de nacimiento,anno di nascita,PTDOBYY"),
            (Sex, "Sexo,Geschlecht,sexe,Sesso,Género,PTGENDER"),
            (Personal, "escolaridad,Escolaridade,Bildungsjahre,scolarité,Scolarità,PTEDUCAT,educ"),
            (Setting, "room,examiner_id,Raum,sala,redcap_data_access_group,Data Access Group"),
            (Date, "day,EXAMDATE,Datum,fecha,data_visita"),
            (
                Clinical,
                "DX_bl,CDRSB,ADAS13,mms,age_at_onset,years_with_PD,grbas_grade,cape_v_pitch",
            ),
            (Bookkeeping, "voice_complete,Complete?,redcap_event_name,RID,VISCODE2"),
            (Other, "comorbid___2"),
        ] {
            for name in names.split(',') {
                assert_eq!(Covariate::of_name(name), Some(kind), "{name}");
            }
        }
    }
}
