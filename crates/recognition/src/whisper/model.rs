use phonara_audio::Sound;
use phonara_tensor::{Device, Downloads, Engine, Result, WEIGHTS, folder_of, full_path, values};

use super::encoder::WINDOW_FRAMES;
use super::network::Network;
use super::vocabulary::Vocabulary;
use crate::frames::RATE;
use crate::mel::LogMel;

const FILES: [&str; 4] = ["config.json", "generation_config.json", "tokenizer.json", WEIGHTS];
const SIZES: &[&str] = &["tiny", "base", "small", "medium", "large"];

/// A Whisper model of any size.
pub struct Whisper {
    /// Its id, or its folder.
    pub name: String,
    pub(crate) network: Network,
    pub(crate) vocabulary: Vocabulary,
}

impl Whisper {
    /// The id that a size such as `small.en` stands for, a folder's full path, or else the name itself.
    pub fn full_name(model: &str) -> String {
        match full_path(model) {
            Some(folder) => folder,
            None if SIZES.iter().any(|size| model.starts_with(size)) && !model.contains('/') => {
                format!("openai/whisper-{model}")
            }
            None => model.into(),
        }
    }

    /// The folder of a model with this full name, which is downloaded if need be.
    pub fn folder(name: &str, downloads: Downloads) -> Result<std::path::PathBuf> {
        folder_of(name, &[&FILES], downloads)
    }

    /// Loads a model from a folder, a Hugging Face id, or a size.
    pub fn load(model: &str, device: Device, downloads: Downloads) -> Result<Self> {
        let (engine, name) = (Engine::on(device)?, Self::full_name(model));
        let folder = &Self::folder(&name, downloads)?;
        let (network, vocabulary) =
            rayon::join(|| Network::load(folder, &engine), || Vocabulary::load(folder));
        let (mut network, vocabulary) = (network?, vocabulary?);
        network.set_alignment_heads(&vocabulary.alignment_heads);
        vocabulary.check_against(network.vocabulary_size, folder)?;
        Ok(Self { name, network, vocabulary })
    }

    /// The encoder's output for the first 30 s of a sound, and the logits after each of `tokens`,
    /// row after row. This is for comparing with other implementations.
    pub fn outputs(&self, sound: &Sound, tokens: &[u32]) -> (Vec<f32>, Vec<f32>) {
        let mut samples = sound.resampled(RATE).into_samples();
        samples.resize(RATE.samples_in(30.0), 0.0);
        let (mel, _) = LogMel::of(&samples, self.network.encoder.bands);
        let encoded = self.network.encoder.encode(&mel, &Vec::from_iter(0..WINDOW_FRAMES));
        let (cross, mut past) = (self.network.cross_cache(&encoded), self.network.self_cache());
        let step = |&token: &u32| {
            let (state, _) = self.network.step(&[token], &mut [&mut past], &[&cross]);
            self.network.logits(&state)
        };
        let logits = tokens.iter().flat_map(step).collect();
        (values(encoded), logits)
    }
}
