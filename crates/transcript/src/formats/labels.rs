//! Speakers' names at the start of lines, in text that has no other place for them.

use std::collections::HashMap;
use std::sync::LazyLock;

use regex::Regex;

use crate::participant::is_role;

/// `Name:`, `[Name]:` and `Name (01:15):`, perhaps after a time; `Speaker 1` before a time; or a name and
/// a time on a line of their own.
static LABEL: LazyLock<Regex> = LazyLock::new(|| {
    let (time, name) =
        (r"[\[(]?[0-9]+(?::[0-9]{2}){1,2}(?:[.,][0-9]+)?[\])]?", r"[^\s:\[\](),?!<>]+");
    let pattern = format!(
        r"^[\s>*-]*(?:{time}\s+)?(?:((?i-u:speaker) [0-9]+):?\s+{time}(?:\s|:|$)|\[?({name}(?: {name}){{0,2}})\]?\s*(?:{time}|\([^()]*\))?\s*:(?:\s+{time})?(?:\s|$)|({name}(?: {name}){{0,2}})\s+{time}\s*$)"
    );
    Regex::new(&pattern).expect("a valid pattern")
});

fn split(line: &str) -> Option<(&str, &str)> {
    line.contains(':').then_some(())?;
    let groups = LABEL.captures(line)?;
    let name = groups.get(1).or(groups.get(2)).or(groups.get(3))?;
    Some((name.as_str(), &line[groups.get(0)?.end()..]))
}

/// Each line's speaker, if it names one, and the rest of it. "He said:" names nobody: a name must
/// be a role, be numbered or in capitals, or begin several lines.
pub(super) fn of_lines<'a>(lines: &[&'a str]) -> Vec<(Option<&'a str>, &'a str)> {
    let candidates: Vec<_> = lines.iter().map(|line| split(line)).collect();
    let mut uses: HashMap<&str, usize> = HashMap::new();
    candidates.iter().flatten().for_each(|(name, _)| *uses.entry(name).or_default() += 1);
    let is_name = |name: &str| {
        let is_code =
            name.ends_with(|c: char| c.is_ascii_digit()) || !name.contains(char::is_lowercase);
        name.starts_with(char::is_alphabetic) && (uses[name] > 1 || is_role(name) || is_code)
    };
    let label = |(candidate, line): (&Option<(&'a str, &'a str)>, &&'a str)| match *candidate {
        Some((name, rest)) if is_name(name) => (Some(name), rest),
        _ => (None, *line),
    };
    candidates.iter().zip(lines).map(label).collect()
}
