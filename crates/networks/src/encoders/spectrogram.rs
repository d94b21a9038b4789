//! The audio transformer's encoder: a VGG front end over the spectrogram, and two blocks.

use burn::tensor::Tensor;
use phonara_tensor::{
    Encoder, Epilogue, LayerBuilder, LayerNorm, Linear, Patches, PositionalEncoding, Result,
    Sequences, StackConfig, max_pool, mean_pool,
};

use super::{Batch, Embed};

/// The `model_type` of a pretrained one.
pub(crate) const SPECTROGRAM_MODEL: &str = "phonara-audio-transformer";
pub(crate) const BANDS: usize = 40;
/// The channels before, between and after the four convolutions.
const CHANNELS: [usize; 5] = [1, 64, 64, 128, 128];
/// Two poolings leave a quarter of the frames, and of the bands.
const DOWNSAMPLING: usize = 4;

pub(crate) struct SpectrogramEncoder {
    convolutions: Vec<Linear>,
    projection: Linear,
    input_norm: LayerNorm,
    positions: PositionalEncoding,
    encoder: Encoder,
    norm: LayerNorm,
}

impl SpectrogramEncoder {
    pub const WIDTH: usize = 256;

    /// The shape of its blocks, which the decoder's share.
    pub fn stack(prefix: &'static str, layers: usize, dropout: Option<f32>) -> StackConfig {
        let stack = StackConfig::new(prefix, layers, Self::WIDTH, 4, 4 * Self::WIDTH);
        StackConfig { dropout: dropout.unwrap_or(0.1), ..stack }
    }

    pub fn new(builder: &LayerBuilder, window: usize, dropout: Option<f32>) -> Result<Self> {
        let (width, states) = (Self::WIDTH, window.div_ceil(DOWNSAMPLING));
        Ok(Self {
            convolutions: builder.linears("conv", 9, &CHANNELS)?,
            projection: builder.linear("projection", BANDS / DOWNSAMPLING * CHANNELS[4], width)?,
            input_norm: builder.norm("projection_norm", width)?,
            positions: PositionalEncoding::new(&builder.engine, states, width),
            encoder: Encoder::load(builder, &Self::stack("encoder.layers", 2, dropout))?,
            norm: builder.norm("encoder.layer_norm", width)?,
        })
    }

    /// A row for every 40 ms.
    pub fn states(&self, batch: &Batch) -> (Tensor<2>, Sequences) {
        let (mut x, mut times, mut bands) = (batch.frames(1), batch.sequences(), BANDS);
        for pair in self.convolutions.chunks(2) {
            let patches = Patches::around(&times, bands, [3, 3]);
            x = pair.iter().fold(x, |x, layer| layer.over(&x, &patches, Epilogue::RELU));
            x = max_pool(batch.engine, &x, &Patches::tiling(&times, bands, [2, 2]));
            (times, bands) = (times.downsampled(2), bands / 2);
        }
        let x =
            self.projection.apply(&x.reshape([times.rows(), bands * CHANNELS[4]]), Epilogue::None);
        let x = self.input_norm.apply(&x) + self.positions.at(times.positions());
        (self.norm.apply(&self.encoder.apply(x, &times, batch.pass)), times)
    }
}

impl Embed for SpectrogramEncoder {
    fn embed(&self, batch: &Batch) -> Tensor<2> {
        let (x, times) = self.states(batch);
        mean_pool(batch.engine, &x, None, &times)
    }

    fn width(&self) -> usize {
        Self::WIDTH
    }

    fn capacity(&self) -> usize {
        3_000
    }
}
