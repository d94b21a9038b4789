//! Pretrained encoders that are used as they are: a recording becomes their mean output.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::encoders::{TextConfig, TextEncoder};
use super::input::{Material, windows};
use super::reading::{Lack, sound_of};
use super::tokens::{self, Tokens, Wording};
use crate::checkpoint::{Checkpoint, WEIGHTS, read_config};
use crate::engine::{Device, Engine, values};
use crate::error::{NeuralError, Result};
use crate::hub::{Downloads, folder_of, full_path};
use crate::maker::Maker;
use crate::wav2vec2::Listener;
use crate::whisper::WhisperEncoder;
use crate::{RATE, Whisper};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Kind {
    Text(Wording),
    Whisper,
    Wav2Vec2,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Pretrained {
    pub kind: Kind,
    /// Its id, or its folder's full path.
    model: String,
    pub fingerprint: String,
    pub width: usize,
}

#[derive(Deserialize)]
struct Width {
    #[serde(alias = "d_model")]
    hidden_size: usize,
}

impl Kind {
    fn folder(self, model: &str, downloads: Downloads) -> Result<PathBuf> {
        match self {
            Self::Text(_) => tokens::folder(model, downloads),
            Self::Whisper => Whisper::folder(model, downloads),
            Self::Wav2Vec2 => folder_of(model, &[&["config.json", WEIGHTS]], downloads),
        }
    }

    /// Names all that decides what it makes of a recording.
    fn fingerprint(self, folder: &Path) -> Result<String> {
        let weights = Checkpoint::open(folder)?.fingerprint()?;
        Ok(match self {
            Self::Text(_) => {
                blake3::hash((weights + &tokens::description(folder)?).as_bytes()).to_string()
            }
            Self::Whisper | Self::Wav2Vec2 => weights,
        })
    }

    fn width(self, folder: &Path) -> Result<usize> {
        Ok(match self {
            Self::Text(_) => TextConfig::read(folder)?.width(),
            Self::Whisper => read_config::<Width>(folder, "whisper")?.hidden_size,
            Self::Wav2Vec2 => read_config::<Width>(folder, "wav2vec2")?.hidden_size,
        })
    }
}

impl Pretrained {
    pub fn text(model: &str, wording: Wording, downloads: Downloads) -> Result<Self> {
        Self::find(Kind::Text(wording), model, downloads)
    }

    pub fn whisper(model: &str, downloads: Downloads) -> Result<Self> {
        Self::find(Kind::Whisper, &Whisper::full_name(model), downloads)
    }

    pub fn wav2vec2(model: &str, downloads: Downloads) -> Result<Self> {
        Self::find(Kind::Wav2Vec2, model, downloads)
    }

    fn find(kind: Kind, model: &str, downloads: Downloads) -> Result<Self> {
        let folder = &kind.folder(model, downloads)?;
        Ok(Self {
            kind,
            model: full_path(model).unwrap_or(model.into()),
            width: kind.width(folder)?,
            fingerprint: kind.fingerprint(folder)?,
        })
    }

    pub fn needs_sound(&self) -> bool {
        !matches!(self.kind, Kind::Text(_))
    }

    pub fn load(&self, device: Device, downloads: Downloads) -> Result<Frozen> {
        let (engine, folder) = (&Engine::on(device)?, &self.kind.folder(&self.model, downloads)?);
        if self.kind.fingerprint(folder)? != self.fingerprint
            || self.kind.width(folder)? != self.width
        {
            return Err(NeuralError::in_file(
                folder,
                "these are not the weights that the study used, or not its tokenizer",
            ));
        }
        Ok(match self.kind {
            Kind::Text(wording) => {
                let config = TextConfig::read(folder)?;
                let maker = Maker::fixed(engine, config.checkpoint(folder)?);
                let tokens = Tokens::new(&tokens::description(folder)?, &config, wording)?;
                Frozen::Text(Box::new((
                    tokens,
                    TextEncoder::without_pooler(&maker, &config, None)?,
                )))
            }
            Kind::Whisper => Frozen::Whisper(Box::new(WhisperEncoder::load(folder, engine)?)),
            Kind::Wav2Vec2 => Frozen::Wav2Vec2(Box::new(Listener::lower_half(engine, folder)?)),
        })
    }
}

pub(super) enum Frozen {
    Text(Box<(Tokens, TextEncoder)>),
    Whisper(Box<WhisperEncoder>),
    Wav2Vec2(Box<Listener>),
}

impl Frozen {
    /// The mean over windows, which are of equal length. Empty where there is nothing to read.
    pub fn embed(&self, material: Material) -> std::result::Result<Vec<f32>, Lack> {
        let heard = |seconds: f64, embed: &dyn Fn(&[f32]) -> Vec<f32>| {
            let samples = sound_of(material)?.resampled(RATE).into_samples();
            let windows = windows(samples.len(), RATE.samples_in(seconds));
            Ok::<Vec<_>, Lack>(windows.map(|window| embed(&samples[window])).collect())
        };
        let means = match self {
            Self::Text(text) => {
                text.0.read(material.words)?.iter().map(|piece| text.1.mean_state(piece)).collect()
            }
            Self::Whisper(whisper) => heard(30.0, &|samples| whisper.embed(samples))?,
            Self::Wav2Vec2(listener) => {
                heard(20.0, &|samples| values(listener.states(samples).mean_dim(0)))?
            }
        };
        let mean =
            |column: usize| means.iter().map(|own| own[column]).sum::<f32>() / means.len() as f32;
        Ok((0..means.first().map_or(0, Vec::len)).map(mean).collect())
    }
}
