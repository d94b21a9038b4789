//! What the JSON formats share. Items are parsed one by one, so that a bad one loses only itself.

use std::borrow::Cow;

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::value::RawValue;

use super::{amazon, native, revai, whisper};
use crate::builder::Builder;
use crate::error::TranscriptError;
use crate::tokens::clock;
use crate::transcript::Span;

pub(super) type Items<'a> = Vec<&'a RawValue>;

/// The keys that tell the formats apart.
#[derive(Deserialize)]
struct Keys {
    format: Option<IgnoredAny>,
    words: Option<IgnoredAny>,
    monologues: Option<IgnoredAny>,
    results: Option<IgnoredAny>,
    segments: Option<IgnoredAny>,
    transcription: Option<IgnoredAny>,
    audio_url: Option<IgnoredAny>,
}

type Reader = fn(&str, &mut Builder) -> Result<(), TranscriptError>;

fn reader(text: &str) -> Result<Reader, TranscriptError> {
    const UNKNOWN: TranscriptError = TranscriptError::Unsupported(
        "this JSON is not a transcript from Phonara, Whisper, Rev.ai, Temi or Amazon Transcribe",
    );
    if text.trim_start().starts_with('[') {
        return Err(UNKNOWN);
    }
    let keys: Keys = document(text, "JSON")?;
    Ok(match () {
        _ if keys.format.is_some() && keys.words.is_some() => native::read,
        // AssemblyAI's words look like Whisper's, but their times are in milliseconds.
        _ if keys.audio_url.is_some() => return Err(UNKNOWN),
        _ if keys.monologues.is_some() => revai::read,
        _ if keys.results.is_some() => amazon::read,
        _ if keys.segments.or(keys.transcription).or(keys.words).is_some() => whisper::read,
        _ => return Err(UNKNOWN),
    })
}

/// Whether JSON is a transcript, or too damaged to tell, and not some other file about a recording.
pub fn is_transcript_json(text: &str) -> bool {
    !matches!(reader(text), Err(TranscriptError::Unsupported(_)))
}

pub(super) fn read(text: &str, builder: &mut Builder) -> Result<(), TranscriptError> {
    reader(text)?(text, builder)
}

pub(super) fn document<'a, T: Deserialize<'a>>(
    text: &'a str,
    format: &'static str,
) -> Result<T, TranscriptError> {
    serde_json::from_str(text)
        .map_err(|error| TranscriptError::Malformed { format, detail: error.to_string() })
}

/// The item, or else a report and a stand-in for what the last speaker said there.
pub(super) fn item<'a, T: Deserialize<'a>>(raw: &'a RawValue, builder: &mut Builder) -> Option<T> {
    let unread = |error: serde_json::Error| {
        let last = builder.transcript.utterances.last().map(|utterance| utterance.speaker);
        let (speaker, error) = (last.unwrap_or_else(|| builder.speaker("")), error.to_string());
        builder.unread(speaker, raw.get(), error.split(" at line ").next().unwrap_or_default());
    };
    serde_json::from_str(raw.get()).map_err(unread).ok()
}

/// A value that some programs write as a number, and others as text.
#[derive(Clone, Deserialize)]
#[serde(untagged, expecting = "expected a number or text")]
pub(super) enum Loose<'a> {
    Number(f64),
    Text(#[serde(borrow)] Cow<'a, str>),
}

impl Loose<'_> {
    pub fn seconds(&self) -> Option<f64> {
        match self {
            Self::Number(seconds) => Some(*seconds),
            Self::Text(text) => clock(text),
        }
    }

    pub fn name(&self) -> Cow<'_, str> {
        match self {
            Self::Number(number) => number.to_string().into(),
            Self::Text(text) => text.as_ref().into(),
        }
    }
}

/// The span of an item, which may rightly have no times at all.
pub(super) fn span(
    times: [&Option<Loose>; 2],
    raw: &RawValue,
    builder: &mut Builder,
) -> Option<Span> {
    times.iter().find(|time| time.is_some())?;
    let [start, end] = times.map(|time| time.as_ref()?.seconds());
    builder.span(start, end, raw.get())
}

pub(super) fn speaker(name: Option<&Loose>, builder: &mut Builder) -> usize {
    builder.speaker(&name.map(Loose::name).unwrap_or_default())
}
