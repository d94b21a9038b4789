//! Whisper's encoder, and its decoder a token at a time.

use std::path::Path;

use burn::tensor::Tensor;
use serde::Deserialize;

use super::WINDOW_FRAMES;
use crate::checkpoint::{Checkpoint, read_config};
use crate::engine::{Engine, values};
use crate::error::Result;
use crate::layers::{DecoderBlock, Encoder, Plan, padded};
use crate::maker::Maker;
use crate::ops::{Linear, Memory, Norm, Then, Windows};
use crate::speech::LogMel;

/// Whisper hears this many tenfold steps of power under a window's loudest.
const RANGE: f32 = 8.0;

#[derive(Deserialize)]
struct Config {
    d_model: usize,
    num_mel_bins: usize,
    vocab_size: usize,
    max_target_positions: usize,
    encoder_layers: usize,
    encoder_attention_heads: usize,
    encoder_ffn_dim: usize,
    decoder_layers: usize,
    decoder_attention_heads: usize,
    decoder_ffn_dim: usize,
}

pub(crate) struct Network {
    pub engine: Engine,
    pub bands: usize,
    pub vocabulary_size: usize,
    pub most_tokens: usize,
    heads: usize,
    convolutions: [Linear; 2],
    frame_positions: Tensor<2>,
    encoder: Encoder,
    encoder_norm: Norm,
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
        let config: Config = read_config(folder, "whisper")?;
        let (maker, width) = (&Maker::fixed(engine, Checkpoint::open(folder)?), config.d_model);
        let plan = |prefix, layers, heads, inner| Plan::new(prefix, layers, width, heads, inner);
        let encoder = plan(
            "model.encoder.layers",
            config.encoder_layers,
            config.encoder_attention_heads,
            config.encoder_ffn_dim,
        );
        let decoder = plan(
            "model.decoder.layers",
            config.decoder_layers,
            config.decoder_attention_heads,
            config.decoder_ffn_dim,
        );
        let positions = |side: &str, count: usize| {
            maker
                .checkpoint
                .values(&format!("model.{side}.embed_positions.weight"), &[count, width])
                .map(|all| engine.matrix(all, width))
        };
        Ok(Self {
            engine: engine.clone(),
            bands: config.num_mel_bins,
            vocabulary_size: config.vocab_size,
            most_tokens: config.max_target_positions,
            heads: decoder.heads,
            convolutions: [
                maker.convolution("model.encoder.conv1", config.num_mel_bins, width, 3)?,
                maker.convolution("model.encoder.conv2", width, width, 3)?,
            ],
            frame_positions: positions("encoder", WINDOW_FRAMES / 2)?,
            encoder: Encoder::load(maker, &encoder)?,
            encoder_norm: maker.norm("model.encoder.layer_norm", width)?,
            embedding: maker.linear("model.decoder.embed_tokens", width, config.vocab_size)?,
            token_positions: positions("decoder", config.max_target_positions)?,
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
        2 * self.decoder.len()
            * self.frame_positions.dims().iter().product::<usize>()
            * size_of::<u16>()
    }

    /// Encodes these frames of a recording, followed by silence.
    pub(super) fn encode(&self, mel: &LogMel, frames: &[usize]) -> Tensor<2> {
        let heard = || frames.iter().flat_map(|&frame| mel.frame(frame));
        let floor = (heard().fold(LogMel::SILENCE, |top, &value| top.max(value)) - RANGE)
            .max(LogMel::SILENCE);
        let all = heard().chain(std::iter::repeat(&floor)).take(WINDOW_FRAMES * self.bands);
        let mut x =
            self.engine.matrix(all.map(|value| value.max(floor) / 4.0 + 1.0).collect(), self.bands);
        for (convolution, stride) in self.convolutions.iter().zip(1..) {
            x = convolution.convolve(
                &padded(&self.engine, x, 1, 1),
                Windows { size: 3, stride },
                Then::GELU,
            );
        }
        self.encoder_norm.apply(&self.encoder.apply_to_one(x + self.frame_positions.clone()))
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
