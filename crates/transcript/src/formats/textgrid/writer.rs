//! A transcript as a TextGrid in the long form.

use std::fmt::Write;

use crate::error::TranscriptError;
use crate::formats::chat::notation;
use crate::formats::native::Header;
use crate::transcript::{Span, Transcript};

/// The tier in which Phonara keeps what a TextGrid has no place for.
pub(super) const HEADER_TIER: &str = "phonara";

type Tier = (String, Vec<(Span, String)>);

pub(in crate::formats) fn write(transcript: &Transcript) -> Result<String, TranscriptError> {
    let mut tiers: Vec<Tier> = Vec::new();
    for (place, speaker) in transcript.speakers.iter().enumerate() {
        let mut utterances = Vec::new();
        for utterance in transcript.utterances.iter().filter(|u| u.speaker == place) {
            let untimed = || TranscriptError::DoesNotFit("an utterance with no time".into());
            utterances.push((utterance.span.ok_or_else(untimed)?, notation(&utterance.words)));
        }
        let words =
            transcript.words_of(place).filter_map(|word| Some((word.span?, word.text.clone())));
        let prefix =
            if speaker.name.is_empty() { String::new() } else { format!("{} - ", speaker.name) };
        tiers.extend([
            (format!("{prefix}words"), words.collect()),
            (format!("{prefix}utterances"), utterances),
        ]);
    }
    tiers.retain(|(_, intervals)| !intervals.is_empty());
    let spoken = Span::around(transcript.utterances.iter().filter_map(|utterance| utterance.span));
    let whole = Span { start: 0.0, end: spoken.map_or(1.0, |span| span.end) };
    tiers.push((HEADER_TIER.into(), vec![(whole, Header::of(transcript))]));

    let (end, count) = (whole.end, tiers.len());
    let mut text = format!(
        "File type = \"ooTextFile\"\nObject class = \"TextGrid\"\n\nxmin = 0\nxmax = {end}\ntiers? <exists>\nsize = {count}\nitem []:\n"
    );
    let quoted = |text: &str| format!("\"{}\"", text.replace('"', "\"\""));
    for ((name, intervals), number) in tiers.into_iter().zip(1..) {
        let intervals = without_gaps(intervals, end)?;
        text += &format!(
            "    item [{number}]:\n        class = \"IntervalTier\"\n        name = {}\n        xmin = 0\n        xmax = {end}\n        intervals: size = {}\n",
            quoted(&name),
            intervals.len()
        );
        for ((Span { start, end }, label), number) in intervals.into_iter().zip(1..) {
            let label = quoted(&label);
            writeln!(text, "        intervals [{number}]:\n            xmin = {start}\n            xmax = {end}\n            text = {label}")
                .expect("writing to memory");
        }
    }
    Ok(text)
}

/// Praat wants a tier covered from end to end, by intervals that each have a length.
fn without_gaps(
    intervals: Vec<(Span, String)>,
    end: f64,
) -> Result<Vec<(Span, String)>, TranscriptError> {
    let gap = |start: f64, end: f64| (end > start).then(|| (Span { start, end }, String::new()));
    let (mut covered, mut reached) = (Vec::new(), 0.0);
    for (span, label) in intervals {
        if span.start < reached || span.seconds() <= 0.0 {
            let what = format!(
                "speech at {} s that has no length, or overlaps its speaker's last",
                span.start
            );
            return Err(TranscriptError::DoesNotFit(what));
        }
        covered.extend(gap(reached, span.start));
        covered.push((span, label));
        reached = span.end;
    }
    covered.extend(gap(reached, end));
    Ok(covered)
}
