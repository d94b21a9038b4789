//! SubRip and WebVTT. A caption is an utterance, and its words have no times of their own.

use super::labels;
use crate::builder::Builder;
use crate::error::TranscriptError;
use crate::tokens::clock;

const NOT_CAPTIONS: &[&str] = &["WEBVTT", "NOTE", "STYLE", "REGION"];

pub(super) fn read(text: &str, builder: &mut Builder) -> Result<(), TranscriptError> {
    builder.recognised_by("subtitles");
    let all: Vec<&str> = text.lines().map(str::trim).collect();
    let is_timing = |place: usize| all.get(place).is_some_and(|line| line.contains("-->"));
    if !(0..all.len()).any(is_timing) && !text.starts_with("WEBVTT") {
        let detail = "no line has times such as 00:00:01,000 --> 00:00:02,500".into();
        return Err(TranscriptError::Malformed { format: "SRT or VTT", detail });
    }
    let (mut spans, mut lines, mut places) = (Vec::new(), Vec::new(), Vec::new());
    let (mut is_aside, mut is_caption) = (false, false);
    for (place, &line) in all.iter().enumerate() {
        let starts_block = !is_aside && !is_caption;
        let is_number = line.bytes().all(|byte| byte.is_ascii_digit());
        if line.is_empty() {
            // An empty line straight after the times does not end the caption.
            (is_aside, is_caption) = (false, is_caption && is_timing(place - 1));
        } else if let Some((start, end)) = line.split_once("-->") {
            let end = end.split_whitespace().next().and_then(clock);
            spans.push(builder.span(clock(start), end, line));
            (is_aside, is_caption) = (false, true);
        } else if is_timing(place + 1) && (starts_block || is_number) {
            // The caption's number or name.
        } else if is_caption {
            lines.push(line);
            places.push(spans.len() - 1);
        } else if starts_block {
            is_aside = true;
            if !NOT_CAPTIONS.iter().any(|word| line.starts_with(word)) {
                builder.report(line, "this caption has no line of times; it is left out");
            }
        }
    }
    let (mut speaking, mut last) = ("", None);
    for ((name, line), place) in labels::of_lines(&lines).into_iter().zip(places) {
        speaking = voice(line).or(name).unwrap_or(speaking);
        let speaker = builder.speaker(speaking);
        if last.replace((place, speaker)) != Some((place, speaker)) {
            builder.push(speaker, spans[place], Vec::new());
        }
        if let Some(utterance) = builder.transcript.utterances.last_mut() {
            crate::tokens::append(&mut utterance.words, &html_escape::decode_html_entities(line));
        }
    }
    Ok(())
}

/// The name in WebVTT's `<v Name>` or `<v.class Name>`.
fn voice(line: &str) -> Option<&str> {
    let (tag, _) = line.split_once("<v")?.1.split_once('>')?;
    Some(tag.split_once(' ')?.1)
}
