//! Whisper's whole network, with its decoder a token at a time.

use std::path::Path;

use burn::tensor::Tensor;
use phonara_tensor::{
    Checkpoint, DecoderBlock, Engine, Linear, Maker, Memory, Norm, Result, Then, values,
};

use super::WhisperEncoder;
use super::config::Config;

pub(crate) struct Network {
    pub encoder: WhisperEncoder,
    pub vocabulary_size: usize,
    pub most_tokens: usize,
    heads: usize,
    embedding: Linear,
    token_positions: Tensor<2>,
    decoder: Vec<DecoderBlock>,
    /// For each decoder layer, the heads that follow the speech, in rising order.
    watched: Vec<Vec<usize>>,
    decoder_norm: Norm,
}

/// What each decoder layer knows of one window.
pub(super) struct Heard(Vec<Memory>);

/// What each decoder layer knows of the tokens so far.
#[derive(Clone)]
pub(super) struct Written {
    layers: Vec<Memory>,
    length: usize,
}

/// For each watched head, its weight on each frame of 20 ms.
pub(crate) type Gaze = Vec<Vec<f32>>;

impl Network {
    pub fn load(folder: &Path, engine: &Engine) -> Result<Self> {
        let config = Config::read(folder)?;
        let (maker, width) = (&Maker::fixed(engine, Checkpoint::open(folder)?), config.d_model);
        let decoder = config.decoder();
        Ok(Self {
            encoder: WhisperEncoder::make(maker, &config)?,
            vocabulary_size: config.vocab_size,
            most_tokens: config.max_target_positions,
            heads: decoder.heads,
            embedding: maker.linear("model.decoder.embed_tokens", width, config.vocab_size)?,
            token_positions: config.positions(maker, "decoder", config.max_target_positions)?,
            decoder: DecoderBlock::load_all(maker, &decoder)?,
            watched: vec![Vec::new(); decoder.layers],
            decoder_norm: maker.norm("model.decoder.layer_norm", width)?,
        })
    }

    /// Watches these heads, each given by layer and place; with none, those of the later layers.
    pub(super) fn watch(&mut self, heads: &[[usize; 2]]) {
        let layers = self.decoder.len();
        let are_named = heads.iter().any(|&[layer, head]| layer < layers && head < self.heads);
        for (layer, watched) in self.watched.iter_mut().enumerate() {
            let is_watched = |&head: &usize| {
                if are_named { heads.contains(&[layer, head]) } else { layer >= layers / 2 }
            };
            *watched = (0..self.heads).filter(is_watched).collect();
        }
    }

    /// The bytes that a window takes while it is decoded.
    pub fn bytes_a_window(&self) -> usize {
        2 * self.decoder.len() * self.encoder.output_size() * size_of::<u16>()
    }

    pub(super) fn hear(&self, encoded: &Tensor<2>) -> Heard {
        Heard(self.decoder.iter().map(|block| block.hear(encoded)).collect())
    }

    pub(super) fn nothing_written(&self) -> Written {
        Written {
            layers: self.decoder.iter().map(DecoderBlock::nothing_written).collect(),
            length: 0,
        }
    }

    /// Gives each of several texts of one length its next token. Returns a row of state for each,
    /// and where each is listening.
    pub(super) fn step(
        &self,
        tokens: &[u32],
        written: &mut [&mut Written],
        heard: &[&Heard],
    ) -> (Tensor<2>, Vec<Gaze>) {
        let mut x = self.embedding.rows(tokens)
            + self.token_positions.clone().narrow(0, written[0].length, 1);
        let mut gazes = vec![Gaze::new(); tokens.len()];
        for (layer, (block, watched)) in self.decoder.iter().zip(&self.watched).enumerate() {
            let mut own: Vec<&mut Memory> =
                written.iter_mut().map(|text| &mut text.layers[layer]).collect();
            let windows: Vec<&Memory> = heard.iter().map(|window| &window.0[layer]).collect();
            let seen;
            (x, seen) = block.step(&x, &mut own, &windows, watched);
            gazes.iter_mut().zip(seen).for_each(|(gaze, seen)| gaze.extend(seen));
        }
        written.iter_mut().for_each(|text| text.length += 1);
        (x, gazes)
    }

    pub(super) fn logits(&self, state: &Tensor<2>) -> Vec<f32> {
        values(self.embedding.apply(&self.decoder_norm.apply(state), Then::Nothing))
    }
}
