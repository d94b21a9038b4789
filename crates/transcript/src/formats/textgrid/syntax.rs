//! A TextGrid's tiers. The long and short forms hold the same numbers and strings in the same
//! order, and differ only in the labels between them.

use std::borrow::Cow;

use crate::builder::Builder;
use crate::error::TranscriptError;
use crate::transcript::Span;

pub(super) struct Tier<'a> {
    pub name: Cow<'a, str>,
    /// Those that hold text.
    pub intervals: Vec<Interval<'a>>,
}

pub(super) struct Interval<'a> {
    pub span: Option<Span>,
    /// As it stands in the file, with its quotes doubled.
    pub written: &'a str,
}

impl Interval<'_> {
    pub fn text(&self) -> Cow<'_, str> {
        unquoted(self.written)
    }
}

fn unquoted(written: &str) -> Cow<'_, str> {
    if written.contains('"') { written.replace("\"\"", "\"").into() } else { written.into() }
}

/// Gives each string in turn, with the numbers since the one before.
struct Scanner<'a> {
    rest: &'a str,
    numbers: Vec<f64>,
}

impl<'a> Scanner<'a> {
    fn string(&mut self) -> Option<&'a str> {
        self.numbers.clear();
        loop {
            let start = self.rest.bytes().position(|b| !b.is_ascii_whitespace() && b != b'=')?;
            let rest = &self.rest[start..];
            let until = |ends: fn(u8) -> bool| rest.bytes().position(ends).unwrap_or(rest.len());
            let length = match rest.as_bytes()[0] {
                b'"' => return self.quoted(&rest[1..]),
                b'!' => until(|byte| byte == b'\n'),
                b'[' => until(|byte| byte == b']' || byte == b'\n'),
                first => {
                    let length = until(|byte| byte.is_ascii_whitespace() || byte == b'=');
                    if matches!(first, b'0'..=b'9' | b'-' | b'+' | b'.') {
                        let token = &rest[..length];
                        let number = token.parse().or_else(|_| token.replace(',', ".").parse());
                        self.numbers.push(number.unwrap_or(f64::NAN));
                    }
                    length
                }
            };
            self.rest = &rest[length..];
        }
    }

    /// A quote that a person typed into the text, and did not double, does not end it.
    fn quoted(&mut self, inside: &'a str) -> Option<&'a str> {
        let mut from = 0;
        loop {
            let quote = from + inside[from..].find('"')?;
            let after = &inside[quote + 1..];
            from = quote + 1 + usize::from(after.starts_with('"'));
            let next = after.trim_start_matches([' ', '\t']).bytes().next();
            if from == quote + 1 && matches!(next, None | Some(b'\n' | b'"' | b'!' | b'0'..=b'9')) {
                self.rest = after;
                return Some(&inside[..quote]);
            }
        }
    }
}

/// The interval tiers. Point tiers hold no speech.
pub(super) fn tiers<'a>(
    text: &'a str,
    builder: &mut Builder,
) -> Result<Vec<Tier<'a>>, TranscriptError> {
    let mut scanner = Scanner { rest: text, numbers: Vec::new() };
    if !scanner.string().is_some_and(|kind| kind.starts_with("ooTextFile"))
        || scanner.string() != Some("TextGrid")
    {
        let detail = "it does not begin with Praat's file type and the class \"TextGrid\"".into();
        return Err(TranscriptError::Malformed { format: "TextGrid", detail });
    }
    let (mut tiers, mut next) = (Vec::new(), scanner.string());
    while let Some(class) = next {
        let name = scanner.string().unwrap_or(&text[text.len()..]);
        let (mut intervals, mut found, mut stated) = (Vec::new(), 0.0, 0.0);
        loop {
            next = scanner.string();
            let mut times = &scanner.numbers[..];
            if let (0.0, [_, _, count, rest @ ..]) = (found, times) {
                (stated, times) = (*count, rest);
            }
            let is_class =
                |text: &&str| times.is_empty() && ["IntervalTier", "TextTier"].contains(text);
            let Some(written) = next.filter(|text| !is_class(text)) else { break };
            found += 1.0;
            if class != "IntervalTier" || written.trim().is_empty() {
                continue;
            }
            if written.contains('\n') && written.contains("xmax =") {
                builder.report(written, "the text's quotes are not closed; it is left out");
                intervals.push(Interval { span: None, written: crate::tokens::UNINTELLIGIBLE });
                continue;
            }
            let [start, end] =
                <[f64; 2]>::try_from(times).map_or([None; 2], |times| times.map(Some));
            intervals.push(Interval { span: builder.span(start, end, written), written });
        }
        if found < stated {
            let problem = format_args!(
                "the tier states {stated} entries and has {found}; is the file cut short?"
            );
            builder.report(name, problem);
        }
        if class == "IntervalTier" {
            tiers.push(Tier { name: unquoted(name), intervals });
        }
    }
    Ok(tiers)
}
