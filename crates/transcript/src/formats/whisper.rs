//! The JSON of Whisper, WhisperX, OpenAI's service and whisper.cpp.

use std::borrow::Cow;

use serde::Deserialize;

use super::json::{self, Items, NumberOrText};
use crate::builder::Builder;
use crate::error::TranscriptError;
use crate::transcript::Span;

pub(crate) const WHISPER: &str = "Whisper";

#[derive(Deserialize)]
struct Document<'a> {
    #[serde(borrow, alias = "transcription")]
    segments: Option<Items<'a>>,
    words: Option<Items<'a>>,
    language: Option<String>,
}

/// A segment or a word.
#[derive(Deserialize)]
struct Segment<'a> {
    #[serde(borrow, alias = "word")]
    text: Cow<'a, str>,
    start: Option<NumberOrText<'a>>,
    end: Option<NumberOrText<'a>>,
    offsets: Option<Milliseconds>,
    speaker: Option<NumberOrText<'a>>,
    words: Option<Items<'a>>,
}

#[derive(Deserialize)]
struct Milliseconds {
    from: f64,
    to: f64,
}

pub(super) fn read(text: &str, builder: &mut Builder) -> Result<(), TranscriptError> {
    let Document { segments, words, language } = json::document(text, "Whisper JSON")?;
    builder.recognised_by(WHISPER);
    builder.in_language(&language.unwrap_or_default());
    if let Some(words) = words.filter(|words| !words.is_empty()) {
        read_words(words, None, builder);
        return Ok(());
    }
    for raw in segments.unwrap_or_default() {
        let Some(segment): Option<Segment> = json::item(raw, builder) else { continue };
        if let Some(words) = segment.words.filter(|words| !words.is_empty()) {
            read_words(words, segment.speaker, builder);
            continue;
        }
        let span = match segment.offsets {
            Some(Milliseconds { from, to }) => {
                builder.span(Some(from / 1e3), Some(to / 1e3), raw.get())
            }
            None => json::span([&segment.start, &segment.end], raw, builder),
        };
        let speaker = json::speaker(segment.speaker.as_ref(), builder);
        builder.utterance(speaker, span, &segment.text);
    }
    Ok(())
}

fn read_words(words: Items, speaker: Option<NumberOrText>, builder: &mut Builder) {
    let mut pending: Option<(usize, Option<Span>, Cow<str>)> = None;
    for raw in words {
        let Some(word): Option<Segment> = json::item(raw, builder) else { continue };
        let span = json::span([&word.start, &word.end], raw, builder);
        match &mut pending {
            // Whisper starts a word with a space, and gives "-known" or ".5" as a piece of its own.
            Some((_, so_far, text))
                if text.starts_with(' ') && word.text.starts_with(['-', '.', ',', '\'']) =>
            {
                text.to_mut().push_str(&word.text);
                *so_far = Span::around(so_far.iter().copied().chain(span));
            }
            _ => {
                let speaker = json::speaker(word.speaker.as_ref().or(speaker.as_ref()), builder);
                if let Some((speaker, span, text)) = pending.replace((speaker, span, word.text)) {
                    builder.word(speaker, span, &text);
                }
            }
        }
    }
    if let Some((speaker, span, text)) = pending {
        builder.word(speaker, span, &text);
    }
}
