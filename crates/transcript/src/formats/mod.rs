//! The formats, told apart by their content and then by the file's ending.

mod amazon;
mod chat;
mod json;
mod labels;
mod native;
mod plain;
mod revai;
mod subtitles;
mod textgrid;
mod whisper;

use std::borrow::Cow;

pub use json::is_transcript_json;
use serde::Deserialize;
use unicode_normalization::{UnicodeNormalization, is_nfc};

use crate::builder::{Builder, Reading};
use crate::error::TranscriptError;
use crate::transcript::Transcript;

/// File endings of transcripts, from the format that holds most to the one that holds least.
pub const EXTENSIONS: &[&str] = &["cha", "textgrid", "json", "vtt", "srt", "txt"];

pub(crate) const WHISPER: &str = "Whisper";
/// A format is told from this many lines that are not empty.
const LEADING_LINES: usize = 5;

/// Reads a transcript in any format. `ending` is that of its file's name.
pub fn read(text: &str, ending: &str) -> Result<Reading, TranscriptError> {
    read_in(text, ending, None)
}

/// The same in a language, whatever the file states. That decides which words are fillers.
pub fn read_in(
    text: &str,
    ending: &str,
    language: Option<&str>,
) -> Result<Reading, TranscriptError> {
    let text = normalised(text);
    let text = &*text;
    let leading = || text.lines().map(str::trim).filter(|l| !l.is_empty()).take(LEADING_LINES);
    let starts = |marks: &[&str]| leading().any(|l| marks.iter().any(|mark| l.starts_with(mark)));
    let ends = |wanted: &str| ending.eq_ignore_ascii_case(wanted);
    let mut builder = Builder::reading(text);
    match () {
        _ if text.starts_with("ooBinaryFile") => {
            let remedy = "it is a binary Praat file; in Praat, choose Save as text file";
            return Err(TranscriptError::Unsupported(remedy));
        }
        _ if text.contains('\0') => {
            let remedy = "it is not text; save it as CHAT, TextGrid, JSON, SRT, VTT or plain text";
            return Err(TranscriptError::Unsupported(remedy));
        }
        _ if starts(&["File type = \"ooTextFile"]) => textgrid::read(text, &mut builder)?,
        _ if starts(&["@UTF8", "@Begin"]) || ends("cha") => chat::read(text, &mut builder)?,
        _ if ends("json") || text.trim_start().starts_with("{\"") => {
            json::read(text, &mut builder)?;
        }
        _ if ends("textgrid") => textgrid::read(text, &mut builder)?,
        _ if ends("srt") || ends("vtt") || leading().any(|line| line.contains("-->")) => {
            subtitles::read(text, &mut builder)?;
        }
        _ => plain::read(text, &mut builder),
    }
    language.inspect(|language| builder.in_language(language));
    Ok(builder.finish())
}

/// The text with one kind of line end, space and apostrophe, and its accents composed.
fn normalised(text: &str) -> Cow<'_, str> {
    let mut text = Cow::Borrowed(text.trim_start_matches('\u{feff}').trim_end_matches('\u{1a}'));
    if text.contains('\r') {
        text = text.replace("\r\n", "\n").replace('\r', "\n").into();
    }
    if !text.is_ascii() {
        let composed = if is_nfc(&text) { text } else { text.nfc().collect() };
        text = composed.replace('\u{a0}', " ").replace('’', "'").into();
    }
    // Python writes this for a number that is missing, though it is not JSON.
    if text.starts_with('{') && text.contains(": NaN") {
        text = text.replace(": NaN", ": null").into();
    }
    text
}

/// A format that can be written. Each reads back as the transcript that it was written from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Format {
    /// Phonara's own.
    #[default]
    Json,
    /// Praat's. Every utterance needs a time, and one speaker's words must not overlap.
    TextGrid,
    /// TalkBank's. Times are rounded to milliseconds.
    Chat,
}

impl Format {
    /// The usual ending of its files' names.
    pub fn ending(self) -> &'static str {
        match self {
            Self::Json => "json",
            Self::TextGrid => "TextGrid",
            Self::Chat => "cha",
        }
    }

    /// The text of a file. `media` is the recording's name without its ending, which CHAT states.
    pub fn write(self, transcript: &Transcript, media: &str) -> Result<String, TranscriptError> {
        match self {
            Self::Json => Ok(native::write(transcript)),
            Self::TextGrid => textgrid::write(transcript),
            Self::Chat => Ok(chat::write(transcript, media)),
        }
    }
}
