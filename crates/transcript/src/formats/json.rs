//! What the JSON formats share. Items are parsed one by one, so that a bad one loses only itself.

use std::borrow::Cow;

use serde::Deserialize;
use serde_json::value::RawValue;

use crate::builder::Builder;
use crate::error::TranscriptError;
use crate::tokens::clock;
use crate::transcript::Span;

pub(super) type Items<'a> = Vec<&'a RawValue>;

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
pub(super) enum NumberOrText<'a> {
    Number(f64),
    Text(#[serde(borrow)] Cow<'a, str>),
}

impl NumberOrText<'_> {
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
    times: [&Option<NumberOrText>; 2],
    raw: &RawValue,
    builder: &mut Builder,
) -> Option<Span> {
    times.iter().find(|time| time.is_some())?;
    let [start, end] = times.map(|time| time.as_ref()?.seconds());
    builder.span(start, end, raw.get())
}

pub(super) fn speaker(name: Option<&NumberOrText>, builder: &mut Builder) -> usize {
    builder.speaker(&name.map(NumberOrText::name).unwrap_or_default())
}
