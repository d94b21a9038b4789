use std::path::{Path, PathBuf};

use phonara_tensor::{Checkpoint, Downloads, Engine, LayerBuilder, Result};

use super::encoder::{Embedder, FrozenEncoder};
use crate::encoders::{TextConfig, TextEncoder};
use crate::tokens::{self, TextOptions, TextTokenizer};

impl FrozenEncoder for TextOptions {
    fn folder(&self, model: &str, downloads: Downloads) -> Result<PathBuf> {
        tokens::folder(model, downloads)
    }

    fn fingerprint(&self, folder: &Path) -> Result<String> {
        let weights = Checkpoint::open(folder)?.fingerprint()?;
        Ok(blake3::hash((weights + &tokens::description(folder)?).as_bytes()).to_string())
    }

    fn load(&self, engine: &Engine, folder: &Path) -> Result<Embedder> {
        let config = TextConfig::read(folder)?;
        let builder = LayerBuilder::fixed(engine, config.checkpoint(folder)?);
        let tokens = TextTokenizer::new(&tokens::description(folder)?, &config, *self)?;
        let encoder = TextEncoder::without_pooler(&builder, &config, None)?;
        Ok(Box::new(move |raw| {
            Ok(tokens.read(raw.words)?.iter().map(|piece| encoder.mean_state(piece)).collect())
        }))
    }

    fn width(&self, folder: &Path) -> Result<usize> {
        Ok(TextConfig::read(folder)?.width())
    }
}
