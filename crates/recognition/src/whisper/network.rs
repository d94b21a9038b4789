//! Whisper's whole network, with its decoder a token at a time.

use std::path::Path;

use burn::tensor::Tensor;
use phonara_tensor::{
    Checkpoint, DecoderBlock, Engine, Epilogue, KvCache, LayerBuilder, LayerNorm, Linear, Result,
    values,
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
    alignment_heads: Vec<Vec<usize>>,
    decoder_norm: LayerNorm,
}

/// Each decoder layer's cross-attention keys and values, for one window.
pub(super) struct CrossCache(Vec<KvCache>);

/// Each decoder layer's self-attention keys and values, for the tokens so far.
#[derive(Clone)]
pub(super) struct SelfCache {
    layers: Vec<KvCache>,
    length: usize,
}

/// For each alignment head, its weight on each frame of 20 ms.
pub(crate) type CrossAttention = Vec<Vec<f32>>;

impl Network {
    pub fn load(folder: &Path, engine: &Engine) -> Result<Self> {
        let config = Config::read(folder)?;
        let (builder, width) =
            (&LayerBuilder::fixed(engine, Checkpoint::open(folder)?), config.d_model);
        let decoder = config.decoder();
        Ok(Self {
            encoder: WhisperEncoder::make(builder, &config)?,
            vocabulary_size: config.vocab_size,
            most_tokens: config.max_target_positions,
            heads: decoder.heads,
            embedding: builder.linear("model.decoder.embed_tokens", width, config.vocab_size)?,
            token_positions: config.positions(builder, "decoder", config.max_target_positions)?,
            decoder: DecoderBlock::load_all(builder, &decoder)?,
            alignment_heads: vec![Vec::new(); decoder.layers],
            decoder_norm: builder.norm("model.decoder.layer_norm", width)?,
        })
    }

    /// Takes these heads, each given by layer and place; with none, those of the later layers.
    pub(super) fn set_alignment_heads(&mut self, heads: &[[usize; 2]]) {
        let layers = self.decoder.len();
        let are_named = heads.iter().any(|&[layer, head]| layer < layers && head < self.heads);
        for (layer, alignment_heads) in self.alignment_heads.iter_mut().enumerate() {
            let is_used = |&head: &usize| {
                if are_named { heads.contains(&[layer, head]) } else { layer >= layers / 2 }
            };
            *alignment_heads = (0..self.heads).filter(is_used).collect();
        }
    }

    /// The bytes that a window takes while it is decoded.
    pub fn bytes_a_window(&self) -> usize {
        2 * self.decoder.len() * self.encoder.output_size() * size_of::<u16>()
    }

    pub(super) fn cross_cache(&self, encoded: &Tensor<2>) -> CrossCache {
        CrossCache(self.decoder.iter().map(|block| block.cross_cache(encoded)).collect())
    }

    pub(super) fn self_cache(&self) -> SelfCache {
        let layers = self.decoder.iter().map(DecoderBlock::self_cache).collect();
        SelfCache { layers, length: 0 }
    }

    /// Gives each of several texts of one length its next token. Returns a row of state for each,
    /// and the cross-attention of each.
    pub(super) fn step(
        &self,
        tokens: &[u32],
        past: &mut [&mut SelfCache],
        cross: &[&CrossCache],
    ) -> (Tensor<2>, Vec<CrossAttention>) {
        let mut x =
            self.embedding.rows(tokens) + self.token_positions.clone().narrow(0, past[0].length, 1);
        let mut attentions = vec![CrossAttention::new(); tokens.len()];
        for (layer, block) in self.decoder.iter().enumerate() {
            let mut texts: Vec<&mut KvCache> =
                past.iter_mut().map(|text| &mut text.layers[layer]).collect();
            let windows: Vec<&KvCache> = cross.iter().map(|window| &window.0[layer]).collect();
            let seen;
            (x, seen) = block.step(&x, &mut texts, &windows, &self.alignment_heads[layer]);
            attentions.iter_mut().zip(seen).for_each(|(attention, seen)| attention.extend(seen));
        }
        past.iter_mut().for_each(|text| text.length += 1);
        (x, attentions)
    }

    pub(super) fn logits(&self, state: &Tensor<2>) -> Vec<f32> {
        values(self.embedding.apply(&self.decoder_norm.apply(state), Epilogue::None))
    }
}
