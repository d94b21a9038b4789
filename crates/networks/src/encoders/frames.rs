//! Networks over a whole recording's cepstral frames.

use burn::tensor::Tensor;
use phonara_acoustics::COEFFICIENTS;
use phonara_tensor::{
    Encoder, Linear, Lstm, Maker, Norm, Plan, Positions, Result, Sequences, Taps, Then, greatest,
    pooled,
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
pub(crate) enum OverFrames {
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
    Transformer(Box<(Linear, Positions, Encoder, Norm)>),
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
        maker: &Maker,
        network: OverFrames,
        window: usize,
        dropout: Option<f32>,
    ) -> Result<Self> {
        let layers = |name: &str, taps: usize, widths: &[usize]| -> Result<Vec<Linear>> {
            let layer = |(place, pair): (usize, &[usize])| {
                maker.linear(&format!("{name}.{place}"), taps * pair[0], pair[1])
            };
            widths.windows(2).enumerate().map(layer).collect()
        };
        let widths = [COEFFICIENTS, WIDTH / 2, WIDTH, WIDTH];
        let front = match network {
            OverFrames::Mlp | OverFrames::MlpAttention => {
                Front::Dense(layers("dense", 1, &[COEFFICIENTS, WIDTH, WIDTH])?)
            }
            OverFrames::Lstm => Front::Dense(Vec::new()),
            OverFrames::Cnn => Front::Convolutions(layers("conv", KERNEL, &widths)?),
            OverFrames::CnnLstm => Front::Convolutions(layers("conv", KERNEL, &widths[..3])?),
            OverFrames::Transformer => {
                let dropout = dropout.unwrap_or(0.1);
                let plan = Plan { dropout, ..Plan::new("encoder.layers", 3, WIDTH, 2, 2 * WIDTH) };
                Front::Transformer(Box::new((
                    maker.linear("projection", STACKED * COEFFICIENTS, WIDTH)?,
                    Positions::new(&maker.engine, window.div_ceil(STACKED), WIDTH),
                    Encoder::load(maker, &plan)?,
                    maker.norm("encoder.layer_norm", WIDTH)?,
                )))
            }
        };
        let summary = match network {
            OverFrames::MlpAttention => Summary::Attention(Box::new([
                maker.linear("attention.key", WIDTH, WIDTH / 2)?,
                maker.linear("attention.query", WIDTH / 2, 1)?,
            ])),
            OverFrames::Lstm => Summary::Lstm(maker.lstm("lstm", COEFFICIENTS, WIDTH)?),
            OverFrames::CnnLstm => Summary::Lstm(maker.lstm("lstm", WIDTH, WIDTH)?),
            OverFrames::Mlp | OverFrames::Cnn | OverFrames::Transformer => Summary::Mean,
        };
        Ok(Self { front, summary })
    }

    fn states(&self, batch: &Batch) -> (Tensor<2>, Sequences) {
        let (x, sequences) = (batch.frames(COEFFICIENTS), batch.sequences());
        match &self.front {
            Front::Dense(layers) => {
                (layers.iter().fold(x, |x, layer| layer.apply(&x, Then::RELU)), sequences)
            }
            Front::Convolutions(layers) => {
                layers.iter().fold((x, sequences), |(x, sequences), layer| {
                    let x = layer.over(&x, &Taps::around(&sequences, 1, [KERNEL, 1]), Then::RELU);
                    (
                        greatest(batch.engine, &x, &Taps::tiling(&sequences, 1, [2, 1])),
                        sequences.thinned(2),
                    )
                })
            }
            Front::Transformer(parts) => {
                let (projection, positions, encoder, norm) = &**parts;
                let (taps, tokens) =
                    (Taps::tiling(&sequences, 1, [STACKED, 1]), sequences.thinned(STACKED));
                let x = positions.added_to(&tokens, |then| projection.over(&x, &taps, then));
                (norm.apply(&encoder.apply(x, &tokens, batch.pass)), tokens)
            }
        }
    }
}

impl Embed for FrameEncoder {
    fn embed(&self, batch: &Batch) -> Tensor<2> {
        let (x, sequences) = self.states(batch);
        match &self.summary {
            Summary::Mean => pooled(batch.engine, &x, None, &sequences),
            Summary::Attention(layers) => {
                let scores = layers[1].apply(&layers[0].apply(&x, Then::TANH), Then::Nothing);
                pooled(batch.engine, &x, Some(&scores), &sequences)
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
