//! What a participant was asked to do, and what a task's name says of that.

use std::fmt;

use serde::{Deserialize, Serialize};

/// Parts of names that say a kind outright, in English and the larger languages of Europe.
const VOWEL_WORDS: &[&str] = &["vowel", "sustained", "phonation", "voyelle", "vogal", "vokal"];
const DDK_WORDS: &[&str] = &["ddk", "pataka", "diadoch", "diadoc", "diadok", "puhtuhkuh"];
const SPEECH_WORDS: &[&str] = &[
    "speech",
    "read",
    "passage",
    "sentence",
    "phrase",
    "picture",
    "story",
    "monolog",
    "fluency",
    "recall",
    "interview",
    "conversation",
];
/// Whole words that only suggest one.
const VOWEL_HINTS: &[&str] = &["vocal", "vocale", "vocali", "vocales", "mpt"];
const DDK_HINTS: &[&str] =
    &["pa", "ta", "ka", "papapa", "tatata", "kakaka", "puh", "tuh", "kuh", "amr", "smr"];

/// The kind of task, which decides the measures that apply.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum TaskKind {
    /// A held vowel.
    #[serde(alias = "Vowel", alias = "VOWEL")]
    Vowel,
    /// Connected speech: reading, describing or conversing.
    #[serde(alias = "Speech", alias = "SPEECH")]
    Speech,
    /// Rapid syllables, such as pa-ta-ka.
    #[serde(alias = "Ddk", alias = "DDK")]
    Ddk,
}

impl TaskKind {
    /// The kind that a task's name says outright, such as `sustained_a` or `reading`. Any other name,
    /// such as `A`, `i_n` or `Q1`, is only a hint, and the recordings decide.
    pub fn stated_by(name: &str) -> Option<Self> {
        let letters = words_of(name).concat();
        let kinds =
            [(Self::Vowel, VOWEL_WORDS), (Self::Ddk, DDK_WORDS), (Self::Speech, SPEECH_WORDS)];
        let mut said =
            kinds.iter().filter(|(_, parts)| parts.iter().any(|part| letters.contains(part)));
        said.next().filter(|_| said.next().is_none()).map(|said| said.0)
    }

    /// The likeliest kind for a task's name, where there is no sound to go by. One that suggests
    /// neither a vowel nor syllables is connected speech.
    pub fn of_name(name: &str) -> Self {
        let words = words_of(name);
        let has = |hints: &[&str]| words.iter().any(|word| hints.contains(&word.as_str()));
        let is_short = words.iter().all(|word| word.len() <= 3 || word.starts_with("vowel"));
        match Self::stated_by(name) {
            Some(kind) => kind,
            None if has(DDK_HINTS) => Self::Ddk,
            None if has(VOWEL_HINTS) => Self::Vowel,
            None if is_short
                && words.first().and_then(|word| Self::vowel_of_name(word)).is_some() =>
            {
                Self::Vowel
            }
            None => Self::Speech,
        }
    }

    /// The vowel that a task's name says, such as `i` for `vowel_i`, in lower case.
    pub fn vowel_of_name(name: &str) -> Option<char> {
        words_of(name).iter().find_map(|word| match word.trim_start_matches("vowel") {
            "a" | "aa" | "aaa" | "ah" | "aah" => Some('a'),
            letter @ ("e" | "i" | "o" | "u") => letter.chars().next(),
            _ => None,
        })
    }
}

fn words_of(name: &str) -> Vec<String> {
    let words = name.split(|c: char| !c.is_alphabetic()).filter(|word| !word.is_empty());
    words.map(str::to_lowercase).collect()
}

impl fmt::Display for TaskKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_give_their_kind() {
        let kinds =
            ["Vowel", "/a/", "sustained_i", "pa-ta-ka", "Q1", "picture"].map(TaskKind::of_name);
        use TaskKind::*;
        assert_eq!(kinds, [Vowel, Vowel, Vowel, Ddk, Speech, Speech]);
        assert_eq!(["i_n", "vocal", "pa"].map(TaskKind::of_name), [Vowel, Vowel, Ddk]);
        for hint in ["A", "i_n", "vocal", "Q1", "vowels_and_sentences"] {
            assert_eq!(TaskKind::stated_by(hint), None, "{hint}");
        }
    }
}
