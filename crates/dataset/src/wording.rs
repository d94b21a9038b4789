//! Lists and figures as they are written in messages, summaries and reports.

use std::fmt::Display;

use regex::Regex;
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

const LONGEST_QUOTE: usize = 160;

/// "a, b and c", with a count in place of whatever comes after the first `most`.
pub fn listed<T: Display>(items: impl IntoIterator<Item = T>, most: usize) -> String {
    let mut items: Vec<String> = items.into_iter().map(|item| item.to_string()).collect();
    if items.len() > most + 1 {
        let rest = format!("{} more", items.len() - most);
        items.splice(most.., [rest]);
    }
    match items.split_last() {
        Some((last, [])) => last.clone(),
        Some((last, others)) => format!("{} and {last}", others.join(", ")),
        None => "none".into(),
    }
}

/// A number to two decimals, or to two significant digits where that takes more.
pub fn figure(value: f64) -> String {
    let decimals = if value.is_normal() { 1 - value.abs().log10().floor() as i32 } else { 2 };
    format!("{:.*}", decimals.clamp(2, 8) as usize, value + 0.0)
}

/// A figure, and its interval in brackets.
pub fn with_interval(estimate: &phonara_evaluate::Estimate) -> String {
    format!("{} ({} to {})", figure(estimate.value), figure(estimate.low), figure(estimate.high))
}

/// A time that is only an estimate.
pub fn duration(seconds: f64) -> String {
    let units = [(86_400.0, "days"), (3_600.0, "hours"), (60.0, "minutes")];
    let (unit, name) =
        units.into_iter().find(|(unit, _)| seconds >= 2.0 * unit).unwrap_or((1.0, "seconds"));
    format!("{} {name}", (seconds / unit).round().max(2.0))
}

/// A user's text in a message, cut short where it would bury the message.
pub fn quoted(text: impl AsRef<str>) -> String {
    format!("\"{}\"", shortened(&text.as_ref().replace('\n', " "), LONGEST_QUOTE))
}

/// The text, with an ellipsis in place of whatever follows its first `most` characters.
pub fn shortened(text: &str, most: usize) -> String {
    match text.char_indices().nth(most) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}

/// A regular expression that is written in the source.
pub(crate) fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("a valid pattern")
}

/// One spelling for every way of typing a value: any letter case, and accents composed or not.
pub fn folded(text: &str) -> String {
    text.nfkc().collect::<String>().to_lowercase()
}

/// The same without accents, which exports often drop.
pub(crate) fn unaccented(text: &str) -> String {
    without_accents(text).to_lowercase()
}

fn without_accents(text: &str) -> String {
    text.nfkd().filter(|&letter| !is_combining_mark(letter)).collect::<String>().replace('ß', "ss")
}

/// A name's [`words`], without their accents.
pub fn plain_words(name: &str) -> Vec<String> {
    words(&without_accents(name))
}

/// An id of digits alone as a spreadsheet leaves it. Any other stays as it is.
pub(crate) fn without_leading_zeros(id: &str) -> &str {
    let is_number = !id.is_empty() && id.bytes().all(|byte| byte.is_ascii_digit());
    if is_number { &id[id.len() - id.trim_start_matches('0').len().max(1)..] } else { id }
}

/// A name in lower case without its punctuation, which is how names are compared.
pub fn key(name: &str) -> String {
    folded(name).chars().filter(|c| c.is_alphanumeric()).collect()
}

/// A name's words in lower case, split at punctuation, digits and `camelCase` humps.
pub(crate) fn words(name: &str) -> Vec<String> {
    let mut spaced = String::new();
    for (letter, before) in name.chars().zip(std::iter::once(' ').chain(name.chars())) {
        if before.is_lowercase() && letter.is_uppercase() {
            spaced.push(' ');
        }
        spaced.push(if letter.is_alphabetic() { letter } else { ' ' });
    }
    spaced.split_whitespace().map(str::to_lowercase).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lists_and_figures_read_as_prose() {
        assert_eq!(listed(1..=3, 2), "1, 2 and 3");
        assert_eq!(listed(1..=9, 2), "1, 2 and 7 more");
        assert_eq!(
            [0.851, 12.345, -0.00412, 0.0].map(figure),
            ["0.85", "12.35", "-0.0041", "0.00"]
        );
        assert_eq!(words("total_UPDRS3 ageYears"), ["total", "updrs", "age", "years"]);
    }
}
