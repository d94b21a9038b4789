//! The formats. To add one, write its file and list it in [`READERS`] or [`JSON_READERS`].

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
use std::collections::HashMap;
use std::sync::LazyLock;

use serde::Deserialize;
use serde::de::IgnoredAny;
use unicode_normalization::{UnicodeNormalization, is_nfc};
pub(crate) use whisper::WHISPER;

use crate::builder::{Builder, Reading};
use crate::error::TranscriptError;
use crate::transcript::Transcript;

type Reader = fn(&str, &mut Builder) -> Result<(), TranscriptError>;

/// How a format is recognised.
enum Sign {
    Ending(&'static str),
    Content(fn(&str) -> bool),
}

/// The first that fits reads a file, and failing all it is plain text. The endings go from the
/// format that holds most to the one that holds least.
const READERS: &[(Sign, Reader)] = &[
    (Sign::Content(|text| opens_with(text, "File type = \"ooTextFile")), textgrid::read),
    (Sign::Content(|text| opens_with(text, "@UTF8") || opens_with(text, "@Begin")), chat::read),
    (Sign::Ending("cha"), chat::read),
    (Sign::Content(|text| text.trim_start().starts_with("{\"")), read_json),
    (Sign::Ending("textgrid"), textgrid::read),
    (Sign::Ending("json"), read_json),
    (Sign::Ending("vtt"), subtitles::read),
    (Sign::Ending("srt"), subtitles::read),
    (Sign::Content(|text| leading_lines(text).any(|line| line.contains("-->"))), subtitles::read),
    (Sign::Ending("txt"), plain::read),
];

/// The first whose keys a JSON object all has reads it, or with `None` refuses it.
const JSON_READERS: &[(&[&str], Option<Reader>)] = &[
    (&["format", "words"], Some(native::read)),
    // AssemblyAI's words look like Whisper's, but their times are in milliseconds.
    (&["audio_url"], None),
    (&["monologues"], Some(revai::read)),
    (&["results"], Some(amazon::read)),
    (&["segments"], Some(whisper::read)),
    (&["transcription"], Some(whisper::read)),
    (&["words"], Some(whisper::read)),
];

/// File endings of transcripts, from the format that holds most to the one that holds least.
pub static EXTENSIONS: LazyLock<Vec<&str>> = LazyLock::new(|| {
    let ending = |sign: &Sign| if let Sign::Ending(ending) = sign { Some(*ending) } else { None };
    READERS.iter().filter_map(|(sign, _)| ending(sign)).collect()
});

/// The lines that a format is told from.
fn leading_lines(text: &str) -> impl Iterator<Item = &str> {
    text.lines().map(str::trim).filter(|line| !line.is_empty()).take(5)
}

fn opens_with(text: &str, mark: &str) -> bool {
    leading_lines(text).any(|line| line.starts_with(mark))
}

fn json_reader(text: &str) -> Result<Option<Reader>, TranscriptError> {
    if text.trim_start().starts_with('[') {
        return Ok(None);
    }
    let object: HashMap<String, Option<IgnoredAny>> = json::document(text, "JSON")?;
    let has = |key: &&str| object.get(*key).is_some_and(Option::is_some);
    Ok(JSON_READERS.iter().find(|(keys, _)| keys.iter().all(has)).and_then(|(_, reader)| *reader))
}

fn read_json(text: &str, builder: &mut Builder) -> Result<(), TranscriptError> {
    let unknown =
        "this JSON is not a transcript from Phonara, Whisper, Rev.ai, Temi or Amazon Transcribe";
    json_reader(text)?.ok_or(TranscriptError::Unsupported(unknown))?(text, builder)
}

/// Whether JSON is a transcript, or too damaged to tell, and not some other file about a recording.
pub fn is_transcript_json(text: &str) -> bool {
    !matches!(json_reader(text), Ok(None))
}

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
    let text = &*normalised(text);
    if text.starts_with("ooBinaryFile") {
        let remedy = "it is a binary Praat file; in Praat, choose Save as text file";
        return Err(TranscriptError::Unsupported(remedy));
    }
    if text.contains('\0') {
        let remedy = "it is not text; save it as CHAT, TextGrid, JSON, SRT, VTT or plain text";
        return Err(TranscriptError::Unsupported(remedy));
    }
    let found = READERS.iter().find(|(sign, _)| match sign {
        Sign::Ending(known) => ending.eq_ignore_ascii_case(known),
        Sign::Content(fits) => fits(text),
    });
    let mut builder = Builder::reading(text);
    found.map_or(plain::read as Reader, |(_, reader)| *reader)(text, &mut builder)?;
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
