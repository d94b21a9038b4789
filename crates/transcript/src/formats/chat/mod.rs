//! TalkBank's CHAT: headers, utterances, their bullets, and word times from `%wor`.

mod line;
mod writer;

pub(super) use line::parse as parse_line;
use similar::{Algorithm, DiffOp, capture_diff_slices};
pub(super) use writer::{notation, write};

use self::writer::{NAMED, NO_ROLE, RECOGNISED};
use crate::builder::{Builder, share_span};
use crate::error::TranscriptError;
use crate::transcript::{Span, Word};

/// Matching two tiers that differ takes time that grows with the square of their length.
const MOST_WORDS_MATCHED: usize = 2_000;

pub(super) fn read(text: &str, builder: &mut Builder) -> Result<(), TranscriptError> {
    builder.marks_repeats = true;
    let (mut names, mut is_chat) = (Vec::new(), false);
    for tier in tiers(text) {
        let (label, content) = tier.split_once(':').unwrap_or((tier, ""));
        let (label, content) = (label.trim_end(), content.trim());
        is_chat |= label.starts_with(['*', '@']);
        match label {
            "@Languages" => builder.in_language(content),
            "@Participants" => content.split(',').for_each(|entry| participant(entry, builder)),
            "@ID" => identity(content, builder),
            "@Comment" => names.extend(comment(content, builder)),
            "%wor" => word_times(content, builder),
            _ if label.starts_with(['@', '%']) => {}
            _ => utterance(label, content, builder),
        }
    }
    for (speaker, name) in names {
        builder.transcript.speakers[speaker].name = name;
    }
    let detail = "no line starts with @ or *".into();
    is_chat.then_some(()).ok_or(TranscriptError::Malformed { format: "CHAT", detail })
}

/// Each tier with the lines that continue it, which are indented.
fn tiers(text: &str) -> impl Iterator<Item = &str> {
    let begins = |line: &str| {
        !line.starts_with(char::is_whitespace)
            || line.starts_with(' ') && line.trim_start_matches(' ').starts_with(['*', '%', '@'])
    };
    let mut rest = text.trim_start();
    std::iter::from_fn(move || {
        let mut starts = rest.match_indices('\n').map(|(at, _)| at + 1);
        let tier;
        (tier, rest) = rest.split_at(starts.find(|&at| begins(&rest[at..])).unwrap_or(rest.len()));
        (!tier.is_empty()).then(|| tier.trim())
    })
    .filter(|tier| !tier.is_empty())
}

fn stated(field: &str) -> Option<String> {
    Some(field.trim()).filter(|field| !field.is_empty() && *field != NO_ROLE).map(String::from)
}

fn participant(entry: &str, builder: &mut Builder) {
    let mut parts = entry.split_whitespace();
    if let Some(code) = parts.next() {
        let speaker = builder.speaker(code);
        builder.transcript.speakers[speaker].role = parts.next_back().and_then(stated);
    }
}

/// `language|corpus|code|age|sex|group|status|role|education|custom|`
fn identity(content: &str, builder: &mut Builder) {
    let [_, _, code, age, sex, group, _, role, ..] = content.split('|').collect::<Vec<_>>()[..]
    else {
        return builder.report(content, "@ID has under eight fields; it is left out");
    };
    let speaker = builder.speaker(code);
    let speaker = &mut builder.transcript.speakers[speaker];
    [speaker.age, speaker.sex, speaker.group] = [age, sex, group].map(stated);
    speaker.role = stated(role).or(speaker.role.take());
}

/// Reads the comments that hold what CHAT has no header for. Gives a speaker's real name.
fn comment(content: &str, builder: &mut Builder) -> Option<(usize, String)> {
    let quoted = |text: &str| serde_json::from_str::<String>(text).ok();
    if let Some(recogniser) = content.strip_prefix(RECOGNISED).and_then(quoted) {
        builder.recognised_by(&recogniser);
    }
    let (code, name) = content.strip_prefix(NAMED)?.split_once(" is ")?;
    let name = quoted(name)?;
    Some((builder.speaker(code), name))
}

fn utterance(label: &str, content: &str, builder: &mut Builder) {
    let code = label.strip_prefix('*').filter(|code| !code.contains(char::is_whitespace));
    let Some(code) = code.filter(|_| !content.is_empty()) else {
        let last = builder.transcript.utterances.last().map(|utterance| utterance.speaker);
        let problem = "this line is not a header, a tier, or an utterance such as \"*PAR: yes .\"";
        return match last {
            Some(speaker) => builder.unread(speaker, label, problem),
            None => builder.report(label, format_args!("{problem}; it is left out")),
        };
    };
    let (speaker, line) = (builder.speaker(code), line::parse(content, false));
    line.problem.inspect(|problem| builder.report(label, problem));
    builder.push(speaker, line.span, line.words);
}

fn word_times(content: &str, builder: &mut Builder) {
    let line = line::parse(content, true);
    let utterance = builder.transcript.utterances.last_mut();
    let fits = utterance.is_some_and(|utterance| copy_times(&line.words, &mut utterance.words));
    let misfit =
        (!fits).then_some("%wor does not fit the utterance above it; its times are left out");
    line.problem.or(misfit).inspect(|problem| builder.report(content, problem));
}

/// Gives each word the time of its match. The tiers differ where a word was replaced, and where
/// fragments or unintelligible words were not timed.
fn copy_times(timed: &[Word], words: &mut [Word]) -> bool {
    let is_same =
        timed.len() == words.len() && timed.iter().zip(&*words).all(|(a, b)| a.text == b.text);
    if !is_same && timed.len().max(words.len()) > MOST_WORDS_MATCHED {
        return false;
    }
    let changes = if is_same {
        vec![DiffOp::Equal { old_index: 0, new_index: 0, len: words.len() }]
    } else {
        let [old, new] =
            [timed, words].map(|tier| tier.iter().map(Word::folded).collect::<Vec<_>>());
        capture_diff_slices(Algorithm::Myers, &old, &new)
    };
    for change in changes {
        let (from, to) = (&timed[change.old_range()], &mut words[change.new_range()]);
        if from.len() == to.len() {
            to.iter_mut().zip(from).for_each(|(word, timed)| word.span = timed.span);
        } else {
            share_span(to, Span::around(from.iter().filter_map(|word| word.span)));
        }
    }
    true
}
