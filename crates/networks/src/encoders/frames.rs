//! Networks over a whole recording's cepstral frames.

use burn::tensor::Tensor;
use phonara_acoustics::COEFFICIENTS;
use phonara_tensor::{
    Dropout, Encoder, Epilogue, LayerBuilder, LayerNorm, Linear, Lstm, Patches, PositionalEncoding,
    Result, Sequences, StackConfig, max_pool, mean_pool,
};
use serde::{Deserialize, Serialize};

use super::{Batch, Embed};

const WIDTH: usize = 128;
/// The frames that a convolution reads.
const KERNEL: usize = 5;
/// The frames that make one of the transformer's tokens.
const STACKED: usize = 4;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum FrameNetwork {
    Mlp,
    MlpAttention,
    Cnn,
    Lstm,
    CnnLstm,
    Transformer,
}

/// What each frame becomes.
enum Front {
    Dense(Vec<Linear>),
    /// Each convolution is followed by the greater of every two frames.
    Convolutions(Vec<Linear>),
    Transformer(Box<(Linear, PositionalEncoding, Encoder, LayerNorm)>),
}

/// How the frames become one row.
enum Summary {
    Mean,
    /// Weighted by a score of each frame: a query times the tanh of a product.
    Attention(Box<[Linear; 2]>),
    Lstm(Lstm),
}

pub(crate) struct FrameEncoder {
    front: Front,
    summary: Summary,
}

impl FrameEncoder {
    pub fn new(
        builder: &LayerBuilder,
        network: FrameNetwork,
        window: usize,
        dropout: Option<f32>,
    ) -> Result<Self> {
        let widths = [COEFFICIENTS, WIDTH / 2, WIDTH, WIDTH];
        let front = match network {
            FrameNetwork::Mlp | FrameNetwork::MlpAttention => {
                Front::Dense(builder.linears("dense", 1, &[COEFFICIENTS, WIDTH, WIDTH])?)
            }
            FrameNetwork::Lstm => Front::Dense(Vec::new()),
            FrameNetwork::Cnn => Front::Convolutions(builder.linears("conv", KERNEL, &widths)?),
            FrameNetwork::CnnLstm => {
                Front::Convolutions(builder.linears("conv", KERNEL, &widths[..3])?)
            }
            FrameNetwork::Transformer => {
                let mut stack = StackConfig::new("encoder.layers", 3, WIDTH, 2, 2 * WIDTH);
                stack.dropout = dropout.unwrap_or(0.1);
                Front::Transformer(Box::new((
                    builder.linear("projection", STACKED * COEFFICIENTS, WIDTH)?,
                    PositionalEncoding::new(&builder.engine, window.div_ceil(STACKED), WIDTH),
                    Encoder::load(builder, &stack)?,
                    builder.norm("encoder.layer_norm", WIDTH)?,
                )))
            }
        };
        let summary = match network {
            FrameNetwork::MlpAttention => Summary::Attention(Box::new([
                builder.linear("attention.key", WIDTH, WIDTH / 2)?,
                builder.linear("attention.query", WIDTH / 2, 1)?,
            ])),
            FrameNetwork::Lstm => Summary::Lstm(builder.lstm("lstm", COEFFICIENTS, WIDTH)?),
            FrameNetwork::CnnLstm => Summary::Lstm(builder.lstm("lstm", WIDTH, WIDTH)?),
            FrameNetwork::Mlp | FrameNetwork::Cnn | FrameNetwork::Transformer => Summary::Mean,
        };
        Ok(Self { front, summary })
    }

    fn states(&self, batch: &Batch) -> (Tensor<2>, Sequences) {
        let (x, sequences) = (batch.frames(COEFFICIENTS), batch.sequences());
        match &self.front {
            Front::Dense(layers) => {
                (layers.iter().fold(x, |x, layer| layer.apply(&x, Epilogue::RELU)), sequences)
            }
            Front::Convolutions(layers) => {
                layers.iter().fold((x, sequences), |(x, sequences), layer| {
                    let patches = Patches::around(&sequences, 1, [KERNEL, 1]);
                    let x = layer.over(&x, &patches, Epilogue::RELU);
                    let pairs = Patches::tiling(&sequences, 1, [2, 1]);
                    (max_pool(batch.engine, &x, &pairs), sequences.downsampled(2))
                })
            }
            Front::Transformer(parts) => {
                let (projection, positions, encoder, norm) = &**parts;
                let (patches, tokens) =
                    (Patches::tiling(&sequences, 1, [STACKED, 1]), sequences.downsampled(STACKED));
                let positions = positions.at(tokens.positions());
                let x = projection.over(&x, &patches, Epilogue::Add(&positions, Dropout::NONE));
                (norm.apply(&encoder.apply(x, &tokens, batch.pass)), tokens)
            }
        }
    }
}

impl Embed for FrameEncoder {
    fn embed(&self, batch: &Batch) -> Tensor<2> {
        let (x, sequences) = self.states(batch);
        match &self.summary {
            Summary::Mean => mean_pool(batch.engine, &x, None, &sequences),
            Summary::Attention(layers) => {
                let scores = layers[1].apply(&layers[0].apply(&x, Epilogue::TANH), Epilogue::None);
                mean_pool(batch.engine, &x, Some(&scores), &sequences)
            }
            Summary::Lstm(lstm) => lstm.summarise(&x, &sequences),
        }
    }

    fn width(&self) -> usize {
        WIDTH
    }

    /// An LSTM can share its work only between sequences, so it takes many at once.
    fn capacity(&self) -> usize {
        if matches!(self.summary, Summary::Lstm(_)) { 100_000 } else { 24_000 }
    }
}
