//! Which language a transcript is in.

use isolang::Language;

use crate::transcript::Transcript;

pub(crate) const ENGLISH: &str = "eng";
const SAMPLED_WORDS: usize = 200;
/// About a quarter of spoken English, and rare in other languages.
const PLAINLY_ENGLISH: &[&str] = &[
    "the", "and", "you", "that", "it", "of", "to", "this", "with", "have", "what", "there", "they",
    "she", "his", "my", "it's", "i'm", "are", "not", "yeah",
];
const LEAST_ENGLISH_SHARE: f64 = 0.12;
/// A list of animals is in no language for sure, and must not lose its English measures.
const LEAST_CONFIDENCE: f64 = 0.5;

/// The ISO 639-3 code of a language given as `en`, `en-US`, `eng` or `English`.
pub fn language_code(name: &str) -> Option<&'static str> {
    let name = name.trim().split(['-', '_', ',', ' ']).next()?.to_lowercase();
    let language = Language::from_639_1(&name)
        .or_else(|| Language::from_639_3(&name))
        .or_else(|| Language::from_name_lowercase(&name))?;
    (language != Language::Und).then(|| language.to_639_3())
}

impl Transcript {
    /// The language that it states or, failing that, plainly is in; otherwise English.
    pub fn spoken_language(&self) -> &str {
        if let Some(stated) = &self.language {
            return stated;
        }
        let sample = self.words().take(SAMPLED_WORDS).map(|word| word.text.as_str());
        let is_plain = |word: &&str| PLAINLY_ENGLISH.iter().any(|w| w.eq_ignore_ascii_case(word));
        let [plain, all] = [sample.clone().filter(is_plain).count(), sample.clone().count()];
        if plain as f64 >= LEAST_ENGLISH_SHARE * all as f64 {
            return ENGLISH;
        }
        whatlang::detect(&sample.collect::<Vec<_>>().join(" "))
            .filter(|guess| guess.confidence() >= LEAST_CONFIDENCE)
            .map_or(ENGLISH, |guess| guess.lang().code())
    }
}
