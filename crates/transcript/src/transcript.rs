//! The one type that every format is read into.

use serde::{Deserialize, Serialize};

/// A stretch of a recording, in seconds from its start.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize)]
pub struct Span {
    /// Where it begins.
    pub start: f64,
    /// Where it ends, which is never before it begins.
    pub end: f64,
}

impl Span {
    /// Longer than any recording, so that a slip in a time is not taken for a pause.
    const LATEST: f64 = 1e6;

    /// The span, if these can be its times.
    pub fn new(start: f64, end: f64) -> Option<Self> {
        (0.0 <= start && start <= end && end <= Self::LATEST).then_some(Self { start, end })
    }

    /// Its length.
    pub fn seconds(self) -> f64 {
        self.end - self.start
    }

    /// The time halfway through it.
    pub fn middle(self) -> f64 {
        0.5 * (self.start + self.end)
    }

    /// The shortest span that holds all of these.
    pub fn around(spans: impl IntoIterator<Item = Self>) -> Option<Self> {
        spans.into_iter().reduce(|a, b| Self { start: a.start.min(b.start), end: a.end.max(b.end) })
    }

    /// One of `count` equal parts.
    pub(crate) fn share(self, place: usize, count: usize) -> Self {
        let at = |place: usize| match place == count {
            true => self.end,
            false => self.start + self.seconds() * place as f64 / count as f64,
        };
        Self { start: at(place), end: at(place + 1) }
    }
}

/// What a word does in the speech.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    /// It is part of the message.
    Word,
    /// A filled pause, such as "uh".
    Filler,
    /// It is said again straight after.
    Repetition,
    /// It is then corrected or abandoned.
    Retracing,
    /// A broken-off word, or a sound that is no word.
    Fragment,
    /// Speech that could not be made out.
    Unintelligible,
}

impl Kind {
    /// Whether it is a whole word of the language, fluent or not.
    pub fn is_lexical(self) -> bool {
        matches!(self, Self::Word | Self::Repetition | Self::Retracing)
    }
}

/// The punctuation after a word.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Mark {
    /// A comma, colon or semicolon.
    #[serde(rename = ",")]
    Comma,
    /// A full stop.
    #[serde(rename = ".")]
    Period,
    /// A question mark.
    #[serde(rename = "?")]
    Question,
    /// An exclamation mark.
    #[serde(rename = "!")]
    Exclamation,
    /// The sentence trails off or is interrupted.
    #[serde(rename = "...")]
    Unfinished,
}

/// One word as it was spoken.
#[derive(Clone, Debug, PartialEq, serde::Serialize)]
pub struct Word {
    /// Its spelling, without punctuation.
    pub text: String,
    /// When it was spoken, where that is known.
    pub span: Option<Span>,
    /// What it does.
    pub kind: Kind,
    /// The punctuation after it.
    pub mark: Option<Mark>,
}

impl Word {
    /// A word with no time or punctuation.
    pub fn new(text: impl Into<String>, kind: Kind) -> Self {
        Self { text: text.into(), span: None, kind, mark: None }
    }

    /// Whether a sentence ends with it.
    pub fn ends_sentence(&self) -> bool {
        self.mark.is_some_and(|mark| mark != Mark::Comma)
    }

    /// The spelling by which words are compared.
    pub fn folded(&self) -> String {
        self.text.trim_matches(|c: char| c.is_ascii_punctuation()).to_lowercase()
    }
}

/// One speaker's words, as the source groups them: a CHAT line, an interval, a caption, or a
/// recogniser's sentence.
#[derive(Clone, Debug, PartialEq)]
pub struct Utterance {
    /// The speaker's place in [`Transcript::speakers`].
    pub speaker: usize,
    /// When it was spoken, where that is known. It holds the span of each word.
    pub span: Option<Span>,
    /// At least one word.
    pub words: Vec<Word>,
}

/// Someone who speaks, and what the transcript says of them.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Speaker {
    /// A name or code; empty where speakers are not told apart.
    pub name: String,
    /// Their part in the visit, such as `Participant` or `Investigator`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub role: Option<String>,
    /// Their age as CHAT writes it: `74;`, or `74;06.15` with months and days.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub age: Option<String>,
    /// Their sex.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sex: Option<String>,
    /// Their group in the study, such as `Control`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub group: Option<String>,
}

impl Speaker {
    /// Their age in years.
    pub fn years(&self) -> Option<f64> {
        let age = self.age.as_ref()?;
        let Some((years, rest)) = age.split_once(';') else { return age.parse().ok() };
        let months = rest.split('.').next().and_then(|months| months.parse::<u8>().ok());
        Some(f64::from(years.parse::<u8>().ok()?) + f64::from(months.unwrap_or(0)) / 12.0)
    }
}

/// What was said in a recording.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Transcript {
    /// Everyone who speaks or is listed.
    pub speakers: Vec<Speaker>,
    /// In order of time, or as written where some have none.
    pub utterances: Vec<Utterance>,
    /// The language that it states, as an ISO 639-3 code.
    pub language: Option<String>,
    /// What recognised the words; `None` where a person wrote them down verbatim.
    pub recogniser: Option<String>,
}

impl Transcript {
    /// Whether a person wrote it down. Recognisers and subtitles drop fillers and repeats.
    pub fn is_verbatim(&self) -> bool {
        self.recogniser.is_none()
    }

    /// Every word, in order.
    pub fn words(&self) -> impl Iterator<Item = &Word> + Clone {
        self.utterances.iter().flat_map(|utterance| &utterance.words)
    }

    /// Every word, in order, after its speaker's place.
    pub fn turns(&self) -> impl Iterator<Item = (usize, &Word)> + Clone {
        self.utterances.iter().flat_map(|u| u.words.iter().map(|word| (u.speaker, word)))
    }

    /// One speaker's words, in order.
    pub fn words_of(&self, speaker: usize) -> impl Iterator<Item = &Word> + Clone {
        self.utterances.iter().filter(move |u| u.speaker == speaker).flat_map(|u| &u.words)
    }

    /// Widens each utterance to hold its words, drops the empty ones, and puts them in order.
    pub fn tidy(&mut self) {
        self.utterances.retain(|utterance| !utterance.words.is_empty());
        for utterance in &mut self.utterances {
            let words = utterance.words.iter().filter_map(|word| word.span);
            utterance.span = Span::around(words.chain(utterance.span));
        }
        if self.utterances.iter().all(|utterance| utterance.span.is_some()) {
            let start = |utterance: &Utterance| utterance.span.map_or(0.0, |span| span.start);
            self.utterances
                .sort_by(|a, b| start(a).total_cmp(&start(b)).then(a.speaker.cmp(&b.speaker)));
        }
    }
}
