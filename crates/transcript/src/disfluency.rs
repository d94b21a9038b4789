//! Fillers and repetitions, in formats that do not mark them.

use crate::transcript::{Kind, Mark, Word};

const FILLERS: &[&str] = &["uh", "uhm", "erm", "ehm", "hm", "m", "äh", "ähm", "euh", "heu", "øh"];
/// These are words in other languages: "um" and "er" are German.
const ENGLISH_FILLERS: &[&str] = &["um", "er", "ah", "eh"];
/// English doubles these on purpose.
const DOUBLED: &[&str] = &["had", "very", "really", "no", "yes", "yeah", "bye", "ha", "okay", "ok"];
const LONGEST_REPEAT: usize = 5;
const LONGEST_FILLER: usize = 8;

/// A filler in lower case, with its drawn-out letters made single: "ummm" is "um".
pub(crate) fn filler_form(text: &str) -> String {
    let mut letters: Vec<char> = text.chars().flat_map(char::to_lowercase).collect();
    letters.dedup();
    letters.into_iter().collect()
}

pub(crate) fn is_filler(text: &str, is_english: bool) -> bool {
    let could_be = |letter: char| "uhmeraUHMERAäÄøØ".contains(letter);
    // One letter is a letter, "err" is a verb, and "ER" is a place.
    if !(2..=LONGEST_FILLER).contains(&text.len())
        || !text.chars().all(could_be)
        || ["err", "ER"].contains(&text)
    {
        return false;
    }
    let form = filler_form(text);
    FILLERS.contains(&&*form) || is_english && ENGLISH_FILLERS.contains(&&*form)
}

pub(crate) fn mark_fillers(words: &mut [Word], is_english: bool) {
    for word in words {
        if word.kind != Kind::Unintelligible && is_filler(&word.text, is_english) {
            word.kind = Kind::Filler;
        }
    }
}

/// Marks each run of words that is said again at once, fillers aside. The last saying is the fluent
/// one.
pub(crate) fn mark_repetitions(words: &mut [Word]) {
    let is_closed = |word: &Word| word.ends_sentence() && word.mark != Some(Mark::Unfinished);
    let mut said: Vec<&mut Word> = Vec::new();
    for sentence in words.split_inclusive_mut(is_closed) {
        said.clear();
        said.extend(
            sentence.iter_mut().filter(|w| !matches!(w.kind, Kind::Filler | Kind::Fragment)),
        );
        let mut start = 0;
        while start < said.len() {
            let repeats = |&length: &usize| {
                let is_same = |a: &Word, b: &Word| {
                    let is_alike = a.text.eq_ignore_ascii_case(&b.text)
                        || !a.text.is_ascii() && a.text.to_lowercase() == b.text.to_lowercase();
                    a.kind == Kind::Word && is_alike
                };
                start + 2 * length <= said.len()
                    && (start..start + length).all(|at| is_same(said[at], said[at + length]))
                    && !DOUBLED
                        .iter()
                        .any(|w| length == 1 && said[start].text.eq_ignore_ascii_case(w))
            };
            let length = (1..=LONGEST_REPEAT).find(repeats);
            for word in &mut said[start..start + length.unwrap_or(0)] {
                word.kind = Kind::Repetition;
            }
            start += length.unwrap_or(1);
        }
    }
}
