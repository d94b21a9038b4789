//! The measures of one speaker's words, declared once each.

mod content;
mod disfluency;
mod timing;
mod vocabulary;
mod word_classes;

use phonara_acoustics::{Family, Outcome, Values};

use crate::language::ENGLISH;
use crate::transcript::{Kind, Transcript, Word};

/// The families that are measured on words, in the order of their columns.
pub static FAMILIES: &[&Family] = &[
    &timing::FAMILY,
    &vocabulary::FAMILY,
    &disfluency::VERBATIM,
    &disfluency::RECOGNISED,
    &word_classes::FAMILY,
    &content::FAMILY,
];

const NOT_ENGLISH: &str =
    "language: some measures are for English only, and this is another language";
const NO_WORDS: &str = "language: the participant says no words";

/// What to measure, and how.
#[derive(Clone, Copy, Debug)]
pub struct Request<'a> {
    /// Whether to measure the family `timing`. Default: yes.
    pub timing: bool,
    /// Whether to measure the family `language`. Default: yes.
    pub language: bool,
    /// The shortest gap that is a pause, in seconds. Default: 0.25.
    pub min_pause: f64,
    /// The things that the task's answer could mention, as in [`Task::units`](crate::Task::units).
    pub units: &'a [String],
}

impl Default for Request<'_> {
    fn default() -> Self {
        let min_pause = phonara_acoustics::Request::USUAL_MIN_PAUSE;
        Self { timing: true, language: true, min_pause, units: &[] }
    }
}

/// One speaker's words, as every measure of language needs them.
struct Speech<'a> {
    all: Vec<&'a Word>,
    /// The words of the message, in lower case: no fillers, fragments or repeats.
    fluent: Vec<String>,
    /// How many of those each sentence or utterance has; `None` where none is marked.
    sentence_lengths: Option<Vec<usize>>,
    /// Whole words, fluent or not.
    count: f64,
    language: &'a str,
}

impl<'a> Speech<'a> {
    fn of(transcript: &'a Transcript, speaker: usize) -> Self {
        let all: Vec<&Word> = transcript.words_of(speaker).collect();
        let is_fluent = |word: &&Word| word.kind == Kind::Word;
        let sentences = all.split_inclusive(|word| word.ends_sentence());
        let lines = transcript.utterances.iter().filter(|utterance| utterance.speaker == speaker);
        // Words that come one by one with their times have no lines but the speakers' turns.
        let has_lines = lines.clone().count() > 1 && all.iter().all(|word| word.span.is_none());
        // One stray mark does not make lines without punctuation into sentences.
        let marks = all.iter().filter(|word| word.ends_sentence()).count();
        let is_punctuated = marks > 0 && !(has_lines && 10 * marks < lines.clone().count());
        let lengths: Option<Vec<usize>> = match is_punctuated {
            true => Some(
                sentences.map(|words| words.iter().copied().filter(is_fluent).count()).collect(),
            ),
            false => {
                has_lines.then(|| lines.map(|u| u.words.iter().filter(is_fluent).count()).collect())
            }
        };
        Self {
            fluent: all.iter().copied().filter(is_fluent).map(Word::folded).collect(),
            sentence_lengths: lengths
                .map(|all| all.into_iter().filter(|&length| length > 0).collect()),
            count: all.iter().filter(|word| word.kind.is_lexical()).count() as f64,
            language: transcript.spoken_language(),
            all,
        }
    }

    fn is_english(&self) -> bool {
        self.language == ENGLISH
    }

    fn per_100_words(&self, count: usize) -> Outcome {
        if self.count > 0.0 { Ok(100.0 * count as f64 / self.count) } else { Err(NO_WORDS) }
    }
}

/// Measures one speaker. Other speakers count only in that the time around their words is no pause.
pub fn measure(transcript: &Transcript, speaker: usize, request: &Request) -> Values {
    let mut values = Values::default();
    if request.timing {
        timing::measure(transcript, speaker, request.min_pause, &mut values);
    }
    if request.language {
        let speech = Speech::of(transcript, speaker);
        values.record(&vocabulary::FAMILY, vocabulary::measure(&speech));
        let family =
            if transcript.is_verbatim() { &disfluency::VERBATIM } else { &disfluency::RECOGNISED };
        values.record(family, disfluency::measure(&speech));
        values.record(&word_classes::FAMILY, word_classes::measure(&speech));
        if !request.units.is_empty() {
            values.record(&content::FAMILY, content::measure(&speech, request.units));
        }
    }
    values
}
