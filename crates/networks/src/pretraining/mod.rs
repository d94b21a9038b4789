//! Pretraining the audio transformer on speech recognition, character by character.

mod example;
mod model;

use std::sync::Arc;

use phonara_audio::Sound;
use phonara_tensor::{
    Checkpoint, Device, Engine, LayerBuilder, Parameter, Result, SavedTensor, optimiser, to_bytes,
};
use serde_json::json;

pub use self::example::SpeechExample;
use self::example::chunks;
use self::model::EncoderDecoder;
use crate::encoders::{BANDS, SPECTROGRAM_MODEL};
use crate::input::Piece;
use crate::reading::spectrogram;

/// The names under which AdamW's running means are stored.
const MEANS: [&str; 2] = ["mean", "square"];

/// How well utterances were recognised.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Evaluation {
    /// The characters that they have.
    pub characters: usize,
    /// The fewest edits that correct the decoder's greedy transcripts.
    pub errors: usize,
    /// The summed CTC loss of the encoder's letters.
    pub encoder_loss: f64,
}

/// An audio transformer that is being pretrained.
pub struct Pretraining {
    model: EncoderDecoder,
    parameters: Vec<Parameter>,
    alphabet: Vec<char>,
    engine: Engine,
}

impl Pretraining {
    /// No utterance may be longer.
    pub const MOST_SECONDS: f64 = example::MOST_SECONDS;
    /// Nor have more characters.
    pub const MOST_CHARACTERS: usize = example::MOST_CHARACTERS;

    /// A new one, or one taken up from its [`state`](Self::state).
    pub fn new(
        alphabet: Vec<char>,
        state: Option<Vec<u8>>,
        seed: u64,
        device: Device,
    ) -> Result<Self> {
        let engine = Engine::on(device)?;
        let stored = state.map(|state| Checkpoint::of_bytes(Arc::new(state))).transpose()?;
        let builder = LayerBuilder::learning(&engine, stored.clone().unwrap_or_default(), seed);
        let model = EncoderDecoder::new(&builder, alphabet.len() + 1)?;
        let parameters = builder.into_parameters();
        for (parameter, stored) in parameters.iter().filter_map(|one| Some((one, stored.as_ref()?)))
        {
            let [mean, square] = MEANS.map(|kind| {
                let values =
                    stored.values(&format!("{kind}.{}", parameter.name()), &parameter.shape());
                values.map(|values| engine.matrix(values, parameter.values().dims()[1]))
            });
            parameter.resume([mean?, square?]);
        }
        Ok(Self { model, parameters, alphabet, engine })
    }

    /// `None` where either is too long or too short. Characters outside the alphabet are left out.
    pub fn example(&self, sound: &Sound, text: &str) -> Option<SpeechExample> {
        let place = |letter| self.alphabet.iter().position(|&known| known == letter);
        let symbols: Vec<u32> =
            text.chars().filter_map(place).map(|place| place as u32 + 1).collect();
        let fits = (0.1..=Self::MOST_SECONDS).contains(&sound.seconds())
            && (1..=Self::MOST_CHARACTERS).contains(&symbols.len());
        fits.then(|| SpeechExample { piece: Piece::of_frames(spectrogram(sound), BANDS), symbols })
    }

    /// Takes step `step`, from 1, of `steps`, and gives the decoder's loss for a character.
    pub fn learn(
        &self,
        batch: &[SpeechExample],
        seed: u64,
        learning_rate: f32,
        step: usize,
        steps: usize,
    ) -> Result<f64> {
        let characters: usize = batch.iter().map(|example| example.symbols.len() + 1).sum();
        let (mut loss, weight) = (0.0, 1.0 / characters as f32);
        for (place, chunk) in chunks(batch).enumerate() {
            loss += self.model.learn(chunk, seed ^ (place as u64) << 48, weight, &self.parameters);
        }
        optimiser::update(&[(&self.parameters, learning_rate)], step, steps)?;
        Ok(loss / characters as f64)
    }

    /// Recognises these utterances.
    pub fn evaluate(&self, utterances: &[SpeechExample]) -> Result<Evaluation> {
        // Decoding a character at a time is quick only on weights that are packed once.
        let builder =
            LayerBuilder::fixed(&self.engine, Checkpoint::of_bytes(Arc::new(self.weights()))?);
        let (model, mut evaluation) =
            (EncoderDecoder::new(&builder, self.alphabet.len() + 1)?, Evaluation::default());
        for (example, (decoded, loss)) in utterances.iter().zip(model.decode(utterances)) {
            evaluation.characters += example.symbols.len();
            evaluation.errors += strsim::generic_levenshtein(&example.symbols, &decoded);
            evaluation.encoder_loss += loss;
        }
        Ok(evaluation)
    }

    /// The text of its `config.json`.
    pub fn config(&self) -> String {
        let alphabet = String::from_iter(&self.alphabet);
        format!("{:#}\n", json!({ "model_type": SPECTROGRAM_MODEL, "alphabet": alphabet }))
    }

    fn named_weights(&self) -> impl Iterator<Item = (String, SavedTensor)> {
        let named = |one: &Parameter| (one.name().into(), SavedTensor::exact(one, one.values()));
        self.parameters.iter().map(named)
    }

    /// The content of its `model.safetensors`.
    pub fn weights(&self) -> Vec<u8> {
        to_bytes(self.named_weights())
    }

    /// Its weights and the optimiser's, from which it goes on exactly as it would have.
    pub fn state(&self) -> Vec<u8> {
        let means = self.parameters.iter().flat_map(|one| {
            let means = MEANS.iter().zip(one.state().into_iter().flatten().skip(1));
            means.map(move |(kind, mean)| {
                (format!("{kind}.{}", one.name()), SavedTensor::exact(one, mean))
            })
        });
        to_bytes(self.named_weights().chain(means))
    }
}
