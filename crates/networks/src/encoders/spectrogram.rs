//! The audio transformer's encoder: a VGG front end over the spectrogram, and two blocks.

use burn::tensor::Tensor;
use phonara_tensor::{
    Encoder, Linear, Maker, Norm, Plan, Positions, Result, Sequences, Taps, Then, greatest, pooled,
};

use super::{Batch, Embed};

/// The `model_type` of a pretrained one.
pub(crate) const SPECTROGRAM_MODEL: &str = "phonara-audio-transformer";
pub(crate) const BANDS: usize = 40;
/// The channels before, between and after the four convolutions.
const CHANNELS: [usize; 5] = [1, 64, 64, 128, 128];
/// Two poolings leave a quarter of the frames, and of the bands.
const THINNING: usize = 4;

pub(crate) struct SpectrogramEncoder {
    convolutions: Vec<Linear>,
    projection: Linear,
    input_norm: Norm,
    positions: Positions,
    encoder: Encoder,
    norm: Norm,
}

impl SpectrogramEncoder {
    pub const WIDTH: usize = 256;

    /// The shape of its blocks, which the decoder's share.
    pub fn plan(prefix: &'static str, layers: usize, dropout: Option<f32>) -> Plan {
        Plan {
            dropout: dropout.unwrap_or(0.1),
            ..Plan::new(prefix, layers, Self::WIDTH, 4, 4 * Self::WIDTH)
        }
    }

    pub fn new(maker: &Maker, window: usize, dropout: Option<f32>) -> Result<Self> {
        let convolution = |(place, pair): (usize, &[usize])| {
            maker.linear(&format!("conv.{place}"), 9 * pair[0], pair[1])
        };
        Ok(Self {
            convolutions: CHANNELS
                .windows(2)
                .enumerate()
                .map(convolution)
                .collect::<Result<_>>()?,
            projection: maker.linear("projection", BANDS / THINNING * CHANNELS[4], Self::WIDTH)?,
            input_norm: maker.norm("projection_norm", Self::WIDTH)?,
            positions: Positions::new(&maker.engine, window.div_ceil(THINNING), Self::WIDTH),
            encoder: Encoder::load(maker, &Self::plan("encoder.layers", 2, dropout))?,
            norm: maker.norm("encoder.layer_norm", Self::WIDTH)?,
        })
    }

    /// A row for every 40 ms.
    pub fn states(&self, batch: &Batch) -> (Tensor<2>, Sequences) {
        let (mut x, mut times, mut bands) = (batch.frames(1), batch.sequences(), BANDS);
        for pair in self.convolutions.chunks(2) {
            let taps = Taps::around(&times, bands, [3, 3]);
            x = pair.iter().fold(x, |x, convolution| convolution.over(&x, &taps, Then::RELU));
            x = greatest(batch.engine, &x, &Taps::tiling(&times, bands, [2, 2]));
            (times, bands) = (times.thinned(2), bands / 2);
        }
        let x =
            self.projection.apply(&x.reshape([times.rows(), bands * CHANNELS[4]]), Then::Nothing);
        let x = self.input_norm.apply(&x) + self.positions.at(times.positions());
        (self.norm.apply(&self.encoder.apply(x, &times, batch.pass)), times)
    }
}

impl Embed for SpectrogramEncoder {
    fn embed(&self, batch: &Batch) -> Tensor<2> {
        let (x, times) = self.states(batch);
        pooled(batch.engine, &x, None, &times)
    }

    fn width(&self) -> usize {
        Self::WIDTH
    }

    fn capacity(&self) -> usize {
        3_000
    }
}
