use burn::tensor::Tensor;
use rayon::prelude::*;

use crate::error::{NeuralError, Result};
use crate::maker::Maker;
use crate::ops::{Activation, Norm, Pass, Then};

pub(super) const MOST_LAYERS: usize = 256;

/// The names of an attention's query, key, value and output products, and of its normalisation.
pub(crate) type AttentionNames = [&'static str; 5];

/// A stack's sizes, and the names under which a checkpoint keeps each layer's parts.
#[derive(Clone, Copy)]
pub struct Plan {
    /// What comes before a layer's number.
    pub prefix: &'static str,
    /// How many blocks it has.
    pub layers: usize,
    /// The width of its rows.
    pub width: usize,
    /// The heads of each attention.
    pub heads: usize,
    /// The width inside each feed-forward part.
    pub inner_width: usize,
    /// Whether each part normalises its input, and not its output.
    pub norm_first: bool,
    /// What normalisation adds to the variance.
    pub epsilon: f32,
    /// That of each feed-forward part.
    pub activation: Activation,
    /// The share of each part's result that training drops.
    pub dropout: f32,
    /// The share of attention's weights that it drops.
    pub attention_dropout: f32,
    /// The parts of self-attention.
    pub attention: AttentionNames,
    /// The widening product, the narrowing one, and their normalisation.
    pub feed_forward: [&'static str; 3],
}

impl Plan {
    /// The names of attention from a decoder to its encoder, in the layout of [`Plan::new`].
    pub(crate) const LISTENING: AttentionNames = [
        "encoder_attn.q_proj",
        "encoder_attn.k_proj",
        "encoder_attn.v_proj",
        "encoder_attn.out_proj",
        "encoder_attn_layer_norm",
    ];

    /// Whisper's layout, which Phonara's own transformers share.
    pub fn new(
        prefix: &'static str,
        layers: usize,
        width: usize,
        heads: usize,
        inner_width: usize,
    ) -> Self {
        Self {
            prefix,
            layers,
            width,
            heads,
            inner_width,
            norm_first: true,
            epsilon: 1e-5,
            activation: Activation::Gelu,
            dropout: 0.0,
            attention_dropout: 0.0,
            attention: [
                "self_attn.q_proj",
                "self_attn.k_proj",
                "self_attn.v_proj",
                "self_attn.out_proj",
                "self_attn_layer_norm",
            ],
            feed_forward: ["fc1", "fc2", "final_layer_norm"],
        }
    }

    /// Loads each layer from its prefix.
    pub(crate) fn load_each<T: Send>(
        &self,
        load: impl Fn(&str) -> Result<T> + Sync,
    ) -> Result<Vec<T>> {
        if !(1..=MOST_LAYERS).contains(&self.layers)
            || self.width.checked_rem(self.heads) != Some(0)
            || [self.dropout, self.attention_dropout]
                .iter()
                .any(|share| !(0.0..1.0).contains(share))
        {
            return Err(NeuralError::in_file(
                "config.json".as_ref(),
                "its layers, heads, width and dropout do not fit together",
            ));
        }
        (0..self.layers)
            .into_par_iter()
            .map(|layer| load(&format!("{}.{layer}", self.prefix)))
            .collect()
    }

    /// A normalisation with its epsilon.
    pub fn norm(&self, maker: &Maker, layer: &str, width: usize) -> Result<Norm> {
        Ok(Norm { epsilon: self.epsilon, ..maker.norm(layer, width)? })
    }

    pub(super) fn residual(&self, maker: &Maker, norm: &str) -> Result<Residual> {
        let norm = self.norm(maker, norm, self.width)?;
        Ok(Residual { norm, norm_first: self.norm_first, dropout: self.dropout })
    }
}

/// A part's normalisation, and its place before or after the part.
pub(super) struct Residual {
    norm: Norm,
    pub norm_first: bool,
    dropout: f32,
}

impl Residual {
    /// `part` adds `x` to its result as it stores it.
    pub fn around(
        &self,
        x: &Tensor<2>,
        pass: &Pass,
        part: impl FnOnce(&Tensor<2>, Then) -> Tensor<2>,
    ) -> Tensor<2> {
        let then = Then::Add(x, pass.dropout(self.dropout));
        match self.norm_first {
            true => part(&self.norm.apply(x), then),
            false => self.norm.apply(&part(x, then)),
        }
    }
}
