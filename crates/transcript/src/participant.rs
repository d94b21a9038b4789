//! Whose words are measured.

use crate::error::TranscriptError;
use crate::transcript::{Speaker, Transcript};

const PARTICIPANTS: &[&str] =
    &["par", "participant", "patient", "pat", "subject", "interviewee", "respondent"];
/// CHAT corpora list their target even in a file where only the family speaks.
const TARGETS: &[&str] = &["target_adult", "target_child"];
const INTERVIEWERS: &[&str] = &[
    "inv",
    "int",
    "exa",
    "investigator",
    "interviewer",
    "examiner",
    "experimenter",
    "researcher",
    "clinician",
    "doctor",
    "therapist",
    "assessor",
];

/// Why a speaker was taken for the participant.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Basis {
    /// The user named them.
    Named,
    /// The transcript marks them, or marks everyone else as an interviewer.
    Marked,
    /// Nobody else speaks.
    Alone,
    /// Nobody is marked, and they speak most. This is a guess, and is to be announced.
    SpeaksMost,
    /// Nobody is marked, and another says the protocol's prompts.
    AnswersPrompts,
}

/// The speaker to measure.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Participant {
    /// Their place in [`Transcript::speakers`].
    pub speaker: usize,
    /// Why them.
    pub basis: Basis,
}

fn is_among(titles: &[&str], name: &str) -> bool {
    let name = name.trim_end_matches(|c: char| c.is_ascii_digit() || c == ' ' || c == '_');
    titles.iter().any(|title| name.eq_ignore_ascii_case(title))
}

/// Whether a name says what part its speaker has in a visit.
pub(crate) fn is_role(name: &str) -> bool {
    [PARTICIPANTS, TARGETS, INTERVIEWERS].iter().any(|titles| is_among(titles, name))
}

pub(crate) fn is_interviewer(name: &str) -> bool {
    is_among(INTERVIEWERS, name)
}

impl Speaker {
    fn is(&self, titles: &[&str]) -> bool {
        is_among(titles, self.role.as_ref().filter(|role| is_role(role)).unwrap_or(&self.name))
    }
}

impl Transcript {
    /// The speaker with the name or role asked for; or else the one who is marked as the
    /// participant; or else the one who speaks most, interviewers aside.
    pub fn participant(&self, asked: Option<&str>) -> Result<Participant, TranscriptError> {
        let counts = self.word_counts();
        let those = |is: &dyn Fn(usize, &Speaker) -> bool| -> Vec<usize> {
            (0..counts.len()).filter(|&place| is(place, &self.speakers[place])).collect()
        };
        let choose = |candidates: &[usize], basis| {
            let speaker = *candidates.iter().rev().max_by_key(|&&place| counts[place])?;
            let speaking = candidates.iter().filter(|&&place| counts[place] > 0).count();
            let basis = if speaking > 1 { Basis::SpeaksMost } else { basis };
            Some(Participant { speaker, basis })
        };
        if let Some(asked) = asked.filter(|_| self.speakers.iter().any(|s| !s.name.is_empty())) {
            let is_asked = |name: &String| name.to_lowercase() == asked.trim().to_lowercase();
            return choose(&those(&|_, s| is_asked(&s.name)), Basis::Named)
                .or_else(|| choose(&those(&|_, s| s.role.iter().any(is_asked)), Basis::Named))
                .ok_or_else(|| self.no_such_speaker(asked));
        }
        let speaking = those(&|place, _| counts[place] > 0);
        let not_marked = if speaking.len() == 1 { Basis::Alone } else { Basis::Marked };
        let others = those(&|place, s| counts[place] > 0 && !s.is(INTERVIEWERS));
        let marked = those(&|place, s| s.is(PARTICIPANTS) || s.is(TARGETS) && counts[place] > 0);
        choose(&marked, Basis::Marked)
            .or_else(|| choose(&others, not_marked))
            .or_else(|| choose(&speaking, Basis::SpeaksMost))
            .ok_or(TranscriptError::Unsupported("the transcript has no words"))
    }

    /// By speaker.
    pub(crate) fn word_counts(&self) -> Vec<usize> {
        let mut counts = vec![0; self.speakers.len()];
        self.utterances.iter().for_each(|u| counts[u.speaker] += u.words.len());
        counts
    }

    fn no_such_speaker(&self, asked: &str) -> TranscriptError {
        let names: Vec<String> =
            self.speakers.iter().take(8).map(|speaker| format!("\"{}\"", speaker.name)).collect();
        TranscriptError::NoSuchSpeaker { asked: asked.into(), available: names.join(", ") }
    }
}
