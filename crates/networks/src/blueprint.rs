//! Everything about an encoder but its weights.

use std::sync::Arc;

use phonara_tensor::{
    Checkpoint, Downloads, Maker, NeuralError, Result, WEIGHTS, folder_of, read_config,
};
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::architecture::{Architecture, Kind, MOST_FRAMES, Schedule};
use crate::encoders::{
    self, AsGiven, Embed, FrameEncoder, OverFrames, PauseEncoding, SpectrogramEncoder, TextConfig,
    TextEncoder, WordEncoder,
};
use crate::frozen::{FrozenKind, Pretrained};
use crate::tokens::{self, Wording};

/// A base model's learning rate times its width. Wider models need smaller steps.
const TEXT_RATE_BY_WIDTH: f32 = 3e-5 * 768.0;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Design {
    Text {
        config: TextConfig,
        /// The text of its `tokenizer.json`.
        tokenizer: Arc<str>,
        wording: Wording,
    },
    Frames {
        network: OverFrames,
        window: usize,
    },
    Words(PauseEncoding),
    Spectrogram {
        window: usize,
    },
    /// Its weights never change, so a model names it and does not hold it.
    Frozen(Pretrained),
}

/// How an encoder reads a recording, and the shape of its layers. A model file keeps this.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Blueprint {
    pub(crate) design: Design,
    pub(crate) dropout: Option<f32>,
}

/// A network whose pretrained model, if it has one, is on this machine.
pub struct Prepared {
    /// What it is.
    pub blueprint: Blueprint,
    /// Changes with its pretrained weights.
    pub fingerprint: String,
    pub(crate) start: Checkpoint,
    pub(crate) schedule: Schedule,
    pub(crate) rate: f32,
}

impl Architecture {
    /// Finds, and if need be downloads, its pretrained model.
    pub fn prepare(&self, downloads: Downloads) -> Result<Prepared> {
        let (window, mut start, mut rate) =
            (self.window, Checkpoint::default(), self.schedule.rate);
        let from = self.from.as_deref().unwrap_or_default();
        let frozen = |kind| Pretrained::find(kind, from, downloads).map(Design::Frozen);
        let design = match self.kind {
            Kind::Text { marks_pauses, is_frozen: true } => {
                frozen(FrozenKind::Text(Wording { marks_pauses, window }))?
            }
            Kind::Text { marks_pauses, .. } => {
                let folder = &tokens::folder(from, downloads)?;
                let config = TextConfig::read(folder)?;
                start = config.checkpoint(folder)?;
                rate = rate.or(Some(TEXT_RATE_BY_WIDTH / config.width() as f32));
                let (tokenizer, wording) =
                    (tokens::description(folder)?, Wording { marks_pauses, window });
                Design::Text { config, tokenizer: tokenizer.into(), wording }
            }
            Kind::Frames(network) => Design::Frames { network, window },
            Kind::Words(pauses) => Design::Words(pauses),
            Kind::Spectrogram => {
                if self.from.is_some() {
                    let folder = &folder_of(from, &[&["config.json", WEIGHTS]], downloads)?;
                    read_config::<serde::de::IgnoredAny>(folder, encoders::SPECTROGRAM_MODEL)?;
                    start = Checkpoint::open(folder)?;
                }
                Design::Spectrogram { window }
            }
            Kind::FrozenAudio(place) => frozen(FrozenKind::Audio(place))?,
        };
        let fingerprint = match &design {
            Design::Frozen(pretrained) => pretrained.fingerprint.clone(),
            _ => start.fingerprint()?,
        };
        let (blueprint, schedule) = (Blueprint { design, dropout: self.dropout }, self.schedule);
        Ok(Prepared { blueprint, fingerprint, start, schedule, rate: rate.unwrap_or_default() })
    }
}

impl Blueprint {
    /// Blueprints with equal keys read a recording alike.
    pub fn reading_key(&self) -> String {
        let settings = match &self.design {
            Design::Text { config, tokenizer, wording } => {
                json!([wording, config.most_tokens(), tokenizer])
            }
            Design::Frames { window, .. } => json!(["frames", window]),
            Design::Words(pauses) => json!(["words", *pauses == PauseEncoding::Context]),
            Design::Spectrogram { window } => json!(["spectrogram", window]),
            Design::Frozen(pretrained) => json!([pretrained.kind, pretrained.fingerprint]),
        };
        blake3::hash(settings.to_string().as_bytes()).to_hex()[..32].into()
    }

    /// Whether it reads a recording's audio.
    pub fn needs_sound(&self) -> bool {
        match &self.design {
            Design::Text { .. } => false,
            Design::Frozen(pretrained) => matches!(pretrained.kind, FrozenKind::Audio(_)),
            _ => true,
        }
    }

    /// Whether it reads a recording's words. With its audio too, their times must be the audio's.
    pub fn needs_words(&self) -> bool {
        matches!(self.design, Design::Words(_)) || !self.needs_sound()
    }

    /// Whether reading runs a pretrained model, and gives a small result that is worth keeping.
    pub fn is_frozen(&self) -> bool {
        matches!(self.design, Design::Frozen(_))
    }

    /// The values in a frame, where they are to be standardised by the training cases.
    pub(crate) fn scaled_width(&self) -> Option<usize> {
        match &self.design {
            Design::Frames { .. } | Design::Words(_) => Some(phonara_acoustics::COEFFICIENTS),
            Design::Frozen(pretrained) => Some(pretrained.width),
            Design::Text { .. } | Design::Spectrogram { .. } => None,
        }
    }

    /// The share of the embedding that training drops before the head.
    pub(crate) fn head_dropout(&self) -> f32 {
        self.dropout.unwrap_or(if self.is_frozen() { 0.5 } else { 0.1 })
    }

    pub(crate) fn encoder(&self, maker: &Maker) -> Result<Box<dyn Embed>> {
        Ok(match &self.design {
            Design::Frames { window, .. } | Design::Spectrogram { window }
                if !(1..=MOST_FRAMES).contains(window) =>
            {
                return Err(NeuralError::in_file(
                    "model.json".as_ref(),
                    "a window is out of range",
                ));
            }
            Design::Text { config, .. } => Box::new(TextEncoder::new(maker, config, self.dropout)?),
            &Design::Frames { network, window } => {
                Box::new(FrameEncoder::new(maker, network, window, self.dropout)?)
            }
            &Design::Words(pauses) => Box::new(WordEncoder::new(maker, pauses, self.dropout)?),
            &Design::Spectrogram { window } => {
                Box::new(SpectrogramEncoder::new(maker, window, self.dropout)?)
            }
            Design::Frozen(pretrained) => Box::new(AsGiven { width: pretrained.width }),
        })
    }
}
