//! Plain text: a line for each utterance, with or without its speaker's name.

use super::labels;
use crate::builder::Builder;

pub(super) fn read(text: &str, builder: &mut Builder) {
    let lines: Vec<&str> = text.lines().filter(|line| !line.trim().is_empty()).collect();
    let lines = labels::of_lines(&lines);
    // What comes before the first name is a heading, unless it is most of the text.
    let first_named = lines.iter().position(|(name, _)| name.is_some());
    let heading = first_named.filter(|first| 2 * first < lines.len()).unwrap_or(0);
    let mut speaking = "";
    for &(name, words) in &lines[heading..] {
        speaking = name.unwrap_or(speaking);
        let speaker = builder.speaker(speaking);
        builder.utterance(speaker, None, words);
    }
}
