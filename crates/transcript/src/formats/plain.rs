//! Plain text: a line for each utterance, with or without its speaker's name.

use super::labels;
use crate::builder::Builder;
use crate::error::TranscriptError;

/// More bytes than this are not passed over without a word.
const LONGEST_HEADING: usize = 200;

pub(super) fn read(text: &str, builder: &mut Builder) -> Result<(), TranscriptError> {
    let lines: Vec<&str> = text.lines().filter(|line| !line.trim().is_empty()).collect();
    let lines = labels::of_lines(&lines);
    // What comes before the first name is a heading, unless it is most of the text.
    let first_named = lines.iter().position(|(name, _)| name.is_some());
    let size = |part: &[(Option<&str>, &str)]| part.iter().map(|line| line.1.len()).sum::<usize>();
    let is_heading = |&end: &usize| {
        2 * end < lines.len() && size(&lines[..end]) <= LONGEST_HEADING.max(size(&lines) / 2)
    };
    let heading = first_named.filter(is_heading).unwrap_or(0);
    if size(&lines[..heading]) > LONGEST_HEADING {
        builder
            .report(lines[0].1, "the text before the first speaker's name is taken for a heading");
    }
    let mut speaking = "";
    for &(name, words) in &lines[heading..] {
        speaking = name.unwrap_or(speaking);
        let speaker = builder.speaker(speaking);
        builder.utterance(speaker, None, words);
    }
    Ok(())
}
