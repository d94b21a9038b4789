//! Whisper's tokens: the special ones, and the words that the others spell.

use std::collections::HashMap;
use std::ops::Range;
use std::path::Path;

use phonara_tensor::{NeuralError, Result, read_json};
use serde::Deserialize;

/// Languages that put no spaces between words, in which each whole token is timed as one.
const UNSPACED: &[&str] = &["zh", "ja", "th", "lo", "my", "yue", "km"];

#[derive(Deserialize)]
struct Tokenizer {
    added_tokens: Vec<Added>,
    model: Model,
}

#[derive(Deserialize)]
struct Added {
    id: u32,
    content: String,
}

#[derive(Deserialize)]
struct Model {
    vocab: HashMap<String, u32>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Generation {
    alignment_heads: Vec<[usize; 2]>,
    is_multilingual: Option<bool>,
    suppress_tokens: Option<Vec<u32>>,
}

pub(crate) struct Vocabulary {
    /// Each text token, with its bytes written as printable letters.
    spellings: Vec<String>,
    /// It ends a text, and every token after it is special.
    pub end: u32,
    pub start: u32,
    pub transcribe: u32,
    pub no_times: u32,
    pub no_speech: u32,
    /// Each language's code and token; none for a model of English alone.
    pub languages: Vec<(String, u32)>,
    /// Symbols that only annotate, such as brackets and notes of music.
    pub suppressed: Vec<u32>,
    pub(super) alignment_heads: Vec<[usize; 2]>,
}

/// A word with its punctuation.
pub(crate) struct DecodedWord {
    pub text: String,
    /// The places of the tokens that are spoken, which punctuation is not.
    pub tokens: Range<usize>,
}

impl Vocabulary {
    pub fn load(folder: &Path) -> Result<Self> {
        let Tokenizer { added_tokens, model } = read_json(folder, "tokenizer.json")?;
        let generation: Generation = match folder.join("generation_config.json").exists() {
            true => read_json(folder, "generation_config.json")?,
            false => Generation::default(),
        };
        let special = |name: &str| {
            let found = added_tokens.iter().find(|token| token.content == format!("<|{name}|>"));
            found.map(|token| token.id).ok_or_else(|| {
                NeuralError::in_file(folder, format!("tokenizer.json lacks <|{name}|>"))
            })
        };
        let (end, start, translate) =
            (special("endoftext")?, special("startoftranscript")?, special("translate")?);
        let mut spellings = vec![String::new(); model.vocab.len()];
        for (spelling, id) in model.vocab {
            if let Some(place) = spellings.get_mut(id as usize) {
                *place = spelling;
            }
        }
        // The English models keep GPT-2's vocabulary, which ends one token sooner.
        let is_multilingual = generation.is_multilingual.unwrap_or(end != 50_256);
        let languages = added_tokens
            .iter()
            .filter(|token| is_multilingual && start < token.id && token.id < translate);
        let suppressed = generation.suppress_tokens.into_iter().flatten();
        Ok(Self {
            spellings,
            end,
            start,
            transcribe: special("transcribe")?,
            no_times: special("notimestamps")?,
            no_speech: special("nospeech").or_else(|_| special("nocaptions"))?,
            languages: languages
                .map(|token| (token.content.trim_matches(['<', '|', '>']).into(), token.id))
                .collect(),
            suppressed: suppressed.filter(|&token| token < end).collect(),
            alignment_heads: generation.alignment_heads,
        })
    }

    pub(super) fn check_against(&self, size: usize, folder: &Path) -> Result<()> {
        let special = [self.end, self.start, self.transcribe, self.no_times, self.no_speech];
        let mut tokens = special.into_iter().chain(self.languages.iter().map(|(_, token)| *token));
        match tokens.all(|token| (token as usize) < size)
            && self.end as usize <= self.spellings.len()
        {
            true => Ok(()),
            false => Err(NeuralError::in_file(folder, "tokenizer.json belongs to another model")),
        }
    }

    /// The words that text tokens spell.
    pub fn pieces(&self, tokens: &[u32], language: &str) -> Vec<DecodedWord> {
        let (mut pieces, mut bytes, mut first): (Vec<DecodedWord>, Vec<u8>, usize) =
            Default::default();
        for (place, &token) in tokens.iter().enumerate() {
            bytes.extend(self.spellings[token as usize].chars().map(byte_of));
            // One letter can take several tokens.
            if str::from_utf8(&bytes).is_err_and(|error| error.error_len().is_none()) {
                continue;
            }
            let text = String::from_utf8_lossy(&bytes);
            let is_spoken = text.contains(char::is_alphanumeric);
            let is_dashed =
                |text: &str| ["—", "…", "--", ".."].iter().any(|end| text.ends_with(end));
            let after_dash = pieces.last().is_none_or(|last| is_dashed(&last.text));
            if text.starts_with(' ')
                || after_dash && (is_spoken || pieces.is_empty())
                || is_spoken && UNSPACED.contains(&language)
            {
                pieces.push(DecodedWord { text: String::new(), tokens: first..first });
            }
            if let Some(piece) = pieces.last_mut() {
                piece.text += &text;
                if is_spoken {
                    piece.tokens =
                        if piece.tokens.is_empty() { first } else { piece.tokens.start }..place + 1;
                }
            }
            first = place + 1;
            bytes.clear();
        }
        // Punctuation that stands alone goes with the word before it.
        pieces.dedup_by(|next, before| {
            next.tokens.is_empty() && {
                before.text += &next.text;
                true
            }
        });
        pieces.retain(|piece| !piece.tokens.is_empty());
        pieces
    }
}

/// Byte-level vocabularies write printable bytes as themselves, and the 68 others from U+0100 on.
fn byte_of(letter: char) -> u8 {
    match u32::from(letter) {
        code @ 0x100..=0x120 => (code - 0x100) as u8,
        code @ 0x121..=0x142 => (code - 0x121 + 0x7f) as u8,
        0x143 => 0xad,
        code => code as u8,
    }
}
