//! Phonara's own JSON, which has a line for each word so that it can be corrected by hand.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

use super::json::{self, Items, NumberOrText};
use crate::builder::{Builder, append_timed};
use crate::error::TranscriptError;
use crate::transcript::{Kind, Mark, Span, Speaker, Transcript, Word};

const FORMAT: u64 = 1;

/// All but the words. A TextGrid carries this too.
#[derive(Serialize, Deserialize)]
pub(super) struct Header {
    format: u64,
    language: Option<String>,
    recogniser: Option<String>,
    #[serde(default)]
    speakers: Vec<Speaker>,
}

impl Header {
    pub fn of(transcript: &Transcript) -> String {
        let Transcript { speakers, language, recogniser, .. } = transcript;
        let (language, recogniser) = (language.clone(), recogniser.clone());
        plain(&Self { format: FORMAT, language, recogniser, speakers: speakers.clone() })
    }

    pub fn apply(text: &str, builder: &mut Builder) -> Result<(), TranscriptError> {
        let header: Self = json::document(text, "Phonara JSON")?;
        if header.format > FORMAT {
            return Err(TranscriptError::Newer(header.format));
        }
        builder.in_language(&header.language.unwrap_or_default());
        builder.transcript.recogniser = header.recogniser;
        header.speakers.into_iter().for_each(|speaker| builder.describe(speaker));
        Ok(())
    }
}

#[derive(Deserialize)]
struct Body<'a> {
    #[serde(borrow)]
    words: Items<'a>,
    #[serde(default)]
    utterances: Vec<Option<[f64; 2]>>,
}

#[derive(Deserialize)]
struct Entry<'a> {
    #[serde(borrow)]
    text: Cow<'a, str>,
    start: Option<NumberOrText<'a>>,
    end: Option<NumberOrText<'a>>,
    speaker: Option<NumberOrText<'a>>,
    kind: Option<Cow<'a, str>>,
    mark: Option<Mark>,
    utterance: Option<usize>,
}

pub(super) fn read(text: &str, builder: &mut Builder) -> Result<(), TranscriptError> {
    Header::apply(text, builder)?;
    let Body { words, utterances } = json::document(text, "Phonara JSON")?;
    let mut current = None;
    for raw in words {
        let Some(entry): Option<Entry> = json::item(raw, builder) else { continue };
        let span = json::span([&entry.start, &entry.end], raw, builder);
        let speaker = json::speaker(entry.speaker.as_ref(), builder);
        let last_speaker = builder.transcript.utterances.last().map(|last| last.speaker);
        match entry.utterance {
            Some(number) if current != Some(number) || last_speaker != Some(speaker) => {
                // The rest of an utterance that was split by hand does not get its whole span.
                let times = utterances.get(number).filter(|_| current != Some(number));
                let span = times.copied().flatten().and_then(|[start, end]| Span::new(start, end));
                builder.push(speaker, span, Vec::new());
                current = Some(number);
            }
            Some(_) => {}
            None if current.is_some() && last_speaker == Some(speaker) => {}
            None => builder.open(speaker),
        }
        let kind = entry.kind.and_then(|name| {
            let kind = Kind::deserialize(serde_json::Value::from(name.trim().to_lowercase()));
            let problem = |error| format!("{error}; the word is read without its kind");
            kind.map_err(|error| builder.report(raw.get(), problem(error))).ok()
        });
        builder.marks_repeats |= kind.is_some();
        let Some(utterance) = builder.transcript.utterances.last_mut() else { continue };
        let is_one_word = !entry.text.is_empty() && !entry.text.contains(char::is_whitespace);
        match kind.filter(|_| is_one_word) {
            Some(kind) => utterance.words.push(Word { span, ..Word::new(entry.text, kind) }),
            None => append_timed(&mut utterance.words, span, &entry.text),
        }
        if let Some(word) = utterance.words.last_mut() {
            word.mark = entry.mark.or(word.mark);
        }
    }
    Ok(())
}

pub(super) fn write(transcript: &Transcript) -> String {
    #[derive(Serialize)]
    struct Line<'a> {
        text: &'a str,
        start: Option<f64>,
        end: Option<f64>,
        speaker: &'a str,
        kind: Kind,
        #[serde(skip_serializing_if = "Option::is_none")]
        mark: Option<Mark>,
        utterance: usize,
    }
    let (mut lines, mut spans) = (Vec::new(), Vec::new());
    for (number, utterance) in transcript.utterances.iter().enumerate() {
        let speaker = &transcript.speakers[utterance.speaker].name;
        for Word { text, span, kind, mark } in &utterance.words {
            let (start, end) = span.map(|span| (span.start, span.end)).unzip();
            let (kind, mark) = (*kind, *mark);
            lines.push(plain(&Line { text, start, end, speaker, kind, mark, utterance: number }));
        }
        // A span that its words imply is left out, so that correcting their times corrects it.
        let implied = Span::around(utterance.words.iter().filter_map(|word| word.span));
        let stated = utterance.span.filter(|&span| Some(span) != implied);
        spans.push(stated.map(|span| [span.start, span.end]));
    }
    let spans = match spans.iter().any(Option::is_some) {
        true => format!(",\n\"utterances\":{}", plain(&spans)),
        false => String::new(),
    };
    let header = Header::of(transcript);
    let header = header.strip_suffix('}').unwrap_or(&header);
    format!("{header},\n\"words\":[\n{}\n]{spans}}}\n", lines.join(",\n"))
}

fn plain(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("a transcript is plain data")
}
