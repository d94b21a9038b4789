use std::path::Path;

use phonara_recognition::Wav2Vec2Encoder;
use phonara_tensor::{Engine, Result, values};

use super::encoder::{Embedder, FrozenEncoder, over_audio, stated_width};

pub(super) struct Frozen;

impl FrozenEncoder for Frozen {
    fn load(&self, engine: &Engine, folder: &Path) -> Result<Embedder> {
        let encoder = Wav2Vec2Encoder::lower_half(engine, folder)?;
        Ok(over_audio(20.0, move |samples| values(encoder.states(samples).mean_dim(0))))
    }

    fn width(&self, folder: &Path) -> Result<usize> {
        stated_width(folder, "wav2vec2")
    }
}
