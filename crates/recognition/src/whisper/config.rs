//! The sizes in a Whisper's `config.json`.

use std::path::Path;

use burn::tensor::Tensor;
use phonara_tensor::{LayerBuilder, Result, StackConfig, read_config};
use serde::Deserialize;

#[derive(Deserialize)]
pub(super) struct Config {
    pub d_model: usize,
    pub num_mel_bins: usize,
    pub vocab_size: usize,
    pub max_target_positions: usize,
    encoder_layers: usize,
    encoder_attention_heads: usize,
    encoder_ffn_dim: usize,
    decoder_layers: usize,
    decoder_attention_heads: usize,
    decoder_ffn_dim: usize,
}

impl Config {
    pub fn read(folder: &Path) -> Result<Self> {
        read_config(folder, "whisper")
    }

    pub fn encoder(&self) -> StackConfig {
        let (heads, inner) = (self.encoder_attention_heads, self.encoder_ffn_dim);
        StackConfig::new("model.encoder.layers", self.encoder_layers, self.d_model, heads, inner)
    }

    pub fn decoder(&self) -> StackConfig {
        let (heads, inner) = (self.decoder_attention_heads, self.decoder_ffn_dim);
        StackConfig::new("model.decoder.layers", self.decoder_layers, self.d_model, heads, inner)
    }

    /// The embeddings of the encoder's or the decoder's positions.
    pub fn positions(&self, builder: &LayerBuilder, side: &str, count: usize) -> Result<Tensor<2>> {
        let name = format!("model.{side}.embed_positions.weight");
        let all = builder.checkpoint.values(&name, &[count, self.d_model])?;
        Ok(builder.engine.matrix(all, self.d_model))
    }
}
