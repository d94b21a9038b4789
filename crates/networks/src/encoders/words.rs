//! The hierarchical LSTM: one over each word's frames, and one over the words and their pauses.

use burn::tensor::Tensor;
use phonara_acoustics::COEFFICIENTS;
use phonara_tensor::{Epilogue, LayerBuilder, Linear, Lstm, Result, Sequences};
use serde::{Deserialize, Serialize};

use super::{Batch, Embed};

const WIDTH: usize = 64;
/// At full strength, the words' sound tells a few dozen people apart before anything is learned of
/// their pauses, and that teaches nothing about the next person.
const WORD_GAIN: f32 = 0.05;
const USUAL_DROPOUT: f32 = 0.5;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum PauseEncoding {
    None,
    /// Each word's frames take in the pauses on both sides.
    Context,
    /// The pause's length is embedded, and joined to the word before it.
    Concat,
    /// That embedding is a token of its own, after the word.
    Token,
}

pub(crate) struct WordEncoder {
    over_frames: Lstm,
    pauses: Option<Linear>,
    is_pause_a_token: bool,
    over_words: Lstm,
    dropout: f32,
}

impl WordEncoder {
    pub fn new(
        builder: &LayerBuilder,
        pauses: PauseEncoding,
        dropout: Option<f32>,
    ) -> Result<Self> {
        let embeds_pauses = matches!(pauses, PauseEncoding::Concat | PauseEncoding::Token);
        let token_width = if pauses == PauseEncoding::Concat { 2 * WIDTH } else { WIDTH };
        Ok(Self {
            over_frames: builder.lstm("over_frames", COEFFICIENTS, WIDTH)?,
            pauses: embeds_pauses.then(|| builder.linear("pause", 1, WIDTH)).transpose()?,
            is_pause_a_token: pauses == PauseEncoding::Token,
            over_words: builder.lstm("over_words", token_width, WIDTH)?,
            dropout: dropout.unwrap_or(USUAL_DROPOUT),
        })
    }
}

impl Embed for WordEncoder {
    fn embed(&self, batch: &Batch) -> Tensor<2> {
        let Batch { engine, pieces, pass, .. } = *batch;
        let words = || pieces.iter().flat_map(|piece| &piece.words);
        let x = self
            .over_frames
            .summarise(&batch.frames(COEFFICIENTS), &Sequences::of(words().map(|word| word.0)));
        let mut x = pass.dropout(self.dropout).apply(engine, x) * WORD_GAIN;
        if let Some(linear) = &self.pauses {
            let seconds = pass.input(engine.matrix(words().map(|word| word.1).collect(), 1));
            x = Tensor::cat(vec![x, linear.apply(&seconds, Epilogue::None)], 1);
        }
        // A word beside its pause is, at half the width, a word and then its pause.
        let tokens = 1 + usize::from(self.is_pause_a_token);
        let [rows, width] = x.dims();
        let sequences = Sequences::of(pieces.iter().map(|piece| tokens * piece.words.len()));
        self.over_words.summarise(&x.reshape([rows * tokens, width / tokens]), &sequences)
    }

    fn width(&self) -> usize {
        WIDTH
    }

    fn capacity(&self) -> usize {
        100_000
    }
}
