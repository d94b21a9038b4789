use std::path::{Path, PathBuf};

use phonara_recognition::{Whisper, WhisperEncoder};
use phonara_tensor::{Downloads, Engine, Result};

use super::encoder::{Embedder, FrozenEncoder, over_audio, stated_width};

pub(super) struct Frozen;

impl FrozenEncoder for Frozen {
    fn full_name(&self, model: &str) -> String {
        Whisper::full_name(model)
    }

    fn folder(&self, model: &str, downloads: Downloads) -> Result<PathBuf> {
        Whisper::folder(model, downloads)
    }

    fn load(&self, engine: &Engine, folder: &Path) -> Result<Embedder> {
        let encoder = WhisperEncoder::load(folder, engine)?;
        Ok(over_audio(30.0, move |samples| encoder.embed(samples)))
    }

    fn width(&self, folder: &Path) -> Result<usize> {
        stated_width(folder, "whisper")
    }
}
