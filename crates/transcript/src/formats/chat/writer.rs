//! A transcript as CHAT.

use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};

use super::line::{BULLET, SPELLED, spoken};
use crate::transcript::{Kind, Mark, Span, Transcript, Word};

/// CHAT's role for someone of whom nothing is known.
pub(super) const NO_ROLE: &str = "Unidentified";
pub(super) const RECOGNISED: &str = "Recognised by ";
pub(super) const NAMED: &str = "Speaker ";

pub(in crate::formats) fn write(transcript: &Transcript, media: &str) -> String {
    let codes = codes(transcript);
    let language = transcript.language.as_deref().unwrap_or("und");
    let field = |text: Option<&str>| {
        text.unwrap_or_default().replace(|c: char| c == '|' || c.is_control(), "_")
    };
    let quoted = |text: &str| serde_json::Value::from(text).to_string();
    let (mut listed, mut headers, mut comments) = (Vec::new(), String::new(), String::new());
    for (speaker, code) in transcript.speakers.iter().zip(&codes) {
        let role = field(speaker.role.as_deref().or(Some(NO_ROLE)));
        listed.push(format!("{code} {}", role.replace([' ', ','], "_")));
        let [age, sex, group] =
            [&speaker.age, &speaker.sex, &speaker.group].map(|f| field(f.as_deref()));
        headers += &format!("@ID:\t{language}|phonara|{code}|{age}|{sex}|{group}||{role}|||\n");
        if *code != speaker.name {
            comments += &format!("@Comment:\t{NAMED}{code} is {}\n", quoted(&speaker.name));
        }
    }
    if transcript.utterances.iter().any(|utterance| utterance.span.is_some()) {
        headers += &format!("@Media:\t{}, audio\n", field(Some(media)));
    }
    if let Some(recogniser) = &transcript.recogniser {
        comments += &format!("@Comment:\t{RECOGNISED}{}\n", quoted(recogniser));
    }
    let mut text = format!(
        "@UTF8\n@Begin\n@Languages:\t{language}\n@Participants:\t{}\n{headers}{comments}",
        listed.join(", ")
    );
    for utterance in &transcript.utterances {
        let (code, words) = (&codes[utterance.speaker], &utterance.words);
        text += &format!("*{code}:\t{}{}\n", notation(words), bullet(utterance.span));
        if words.iter().any(|word| word.span.is_some()) {
            let timed: Vec<String> = words.iter().map(|w| token(w) + &bullet(w.span)).collect();
            text += &format!("%wor:\t{} {}\n", timed.join(" "), terminator(words));
        }
    }
    text + "@End\n"
}

/// Each speaker's name where CHAT allows it as a code, and otherwise a code that is free.
fn codes(transcript: &Transcript) -> Vec<String> {
    let is_code = |name: &str| {
        (1..=7).contains(&name.len())
            && name.bytes().all(|b| b.is_ascii_alphanumeric() || b == b'_')
    };
    let is_taken =
        |code: &str| transcript.speakers.iter().any(|s| s.name.eq_ignore_ascii_case(code));
    let mut free = (1..).map(|number| format!("SP{number}")).filter(|code| !is_taken(code));
    let mut codes: Vec<String> = Vec::new();
    for speaker in &transcript.speakers {
        let usual = match speaker.name.as_str() {
            name if is_code(name) => Some(name),
            "participant" if !is_taken("PAR") => Some("PAR"),
            "interviewer" if !is_taken("INV") => Some("INV"),
            _ => None,
        };
        codes.extend(usual.map(String::from).or_else(|| free.next()));
    }
    codes
}

fn bullet(span: Option<Span>) -> String {
    let written =
        |Span { start, end }| format!(" {BULLET}{:.0}_{:.0}{BULLET}", 1e3 * start, 1e3 * end);
    span.map(written).unwrap_or_default()
}

/// The words, their kinds and their punctuation, as on a main tier.
pub(in crate::formats) fn notation(words: &[Word]) -> String {
    let (mut parts, mut written) = (Vec::new(), 0);
    for run in words.chunk_by(|a, b| a.kind == b.kind && a.mark.is_none()) {
        let tokens = run.iter().map(token).collect::<Vec<_>>().join(" ");
        let group = || if run.len() > 1 { format!("<{tokens}>") } else { tokens.clone() };
        parts.push(match run[0].kind {
            Kind::Repetition => group() + " [/]",
            Kind::Retracing => group() + " [//]",
            _ => tokens,
        });
        written += run.len();
        // CHAT ends a sentence only at the end of a line, so one inside it becomes a note.
        parts.extend(run[run.len() - 1].mark.and_then(|mark| match mark {
            Mark::Comma => Some(",".into()),
            _ if written == words.len() => None,
            _ => Some(format!("[^ {}]", terminator(run))),
        }));
    }
    parts.push(terminator(words).into());
    parts.join(" ")
}

fn terminator(words: &[Word]) -> &'static str {
    match words.last().and_then(|word| word.mark) {
        Some(Mark::Period) => ".",
        Some(Mark::Question) => "?",
        Some(Mark::Exclamation) => "!",
        Some(Mark::Unfinished) => "+...",
        Some(Mark::Comma) | None => "+.",
    }
}

/// The word as CHAT spells it, with its true spelling in a comment where that differs.
fn token(word: &Word) -> String {
    let (prefix, kind) = match word.kind {
        Kind::Filler => ("&-", Kind::Filler),
        Kind::Fragment => ("&+", Kind::Fragment),
        Kind::Unintelligible => ("", Kind::Unintelligible),
        Kind::Word | Kind::Repetition | Kind::Retracing => ("", Kind::Word),
    };
    let plain = format!("{prefix}{}", word.text);
    if spoken(&plain).is_some_and(|read| read.text == word.text && read.kind == kind) {
        return plain;
    }
    let letters: String = word.text.chars().filter(char::is_ascii_alphanumeric).collect();
    let nearest = [format!("{prefix}{letters}"), format!("{prefix}word"), "xxx".into()];
    let nearest =
        nearest.into_iter().find(|token| spoken(token).is_some_and(|read| read.kind == kind));
    let spelling = utf8_percent_encode(&word.text, NON_ALPHANUMERIC);
    format!("{} [{SPELLED}{spelling}]", nearest.unwrap_or_default())
}
