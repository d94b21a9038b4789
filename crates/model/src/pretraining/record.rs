//! What a pretraining has done so far, and the files that it keeps.

use std::fmt;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use phonara_dataset::{Exclusion, Result, StudyError, running_mean, write_atomically};
use phonara_networks::{Evaluation, Pretraining};
use serde::{Deserialize, Serialize};

use super::corpus::Corpus;

const FORMAT: u32 = 1;
const CONFIG: &str = "config.json";
const WEIGHTS: &str = "model.safetensors";
const SUMMARY: &str = "pretraining.json";
/// A line of JSON and then a safetensors file: one file, so that the two cannot fall out of step.
const STATE: &str = "pretraining.state";
pub(super) const FILES: [&str; 4] = [CONFIG, WEIGHTS, SUMMARY, STATE];

/// How the network stood after an epoch.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Epoch {
    /// From 1; 0 is before any training.
    pub epoch: usize,
    /// The decoder's mean loss for a character.
    pub loss: Option<f64>,
    /// The edits that correct its own texts, for each character, on some training utterances.
    pub character_error: Option<f64>,
    /// The same for speakers that it is not trained on.
    pub held_out_character_error: Option<f64>,
    /// For those speakers, the loss of the encoder's own letters.
    pub held_out_encoder_loss: Option<f64>,
}

impl fmt::Display for Epoch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let share = |share: Option<f64>| {
            share.map_or("unknown".into(), |share| format!("{:.1}%", 100.0 * share))
        };
        let [training, others] = [self.character_error, self.held_out_character_error].map(share);
        write!(
            f,
            "Epoch {}: character error {training} on training speech, and {others} on other speakers'",
            self.epoch
        )
    }
}

/// The outcome of a pretraining. `pretraining.json` is this.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Pretrained {
    /// The version of this layout.
    pub format: u32,
    /// How many utterances it was given to learn from.
    pub utterances: usize,
    /// How many of other speakers were held out.
    pub held_out: usize,
    /// Every epoch so far, from 0.
    pub epochs: Vec<Epoch>,
    /// The epoch whose weights are saved: that of the lowest held-out encoder loss, or else the last.
    pub kept_epoch: usize,
    /// The recordings that were left out.
    pub excluded: Vec<Exclusion>,
}

#[derive(Serialize, Deserialize)]
struct State {
    summary: Pretrained,
    /// The corpus, and the settings that may not change.
    identity: String,
    steps: usize,
    /// Those of this epoch's steps.
    losses: Vec<f64>,
}

pub(super) struct Record {
    folder: PathBuf,
    state: State,
}

impl Record {
    /// Also gives the network's state, if an earlier run left one.
    pub fn open(
        folder: &Path,
        identity: String,
        corpus: &Corpus,
    ) -> Result<(Self, Option<Vec<u8>>)> {
        let (path, folder) = (&folder.join(STATE), folder.to_owned());
        let refused = |problem: &str| {
            StudyError::at(folder.display(), problem, "give another folder to `out=`")
        };
        let claimed = |bytes: Vec<u8>| {
            if bytes.is_empty() { Err(ErrorKind::NotFound.into()) } else { Ok(bytes) }
        };
        let mut bytes = match std::fs::read(path).and_then(claimed) {
            Err(error) if error.kind() == ErrorKind::NotFound => {
                if !path.exists() && FILES.iter().any(|name| folder.join(name).exists()) {
                    return Err(refused("it holds a model, which pretraining would write over"));
                }
                let (utterances, held_out, excluded) =
                    (corpus.training.len(), corpus.held_out.len(), corpus.excluded.clone());
                let summary = Pretrained {
                    format: FORMAT,
                    utterances,
                    held_out,
                    epochs: Vec::new(),
                    kept_epoch: 0,
                    excluded,
                };
                return Ok((
                    Self {
                        folder,
                        state: State { summary, identity, steps: 0, losses: Vec::new() },
                    },
                    None,
                ));
            }
            read => read.map_err(StudyError::reading(path))?,
        };
        let line: Vec<u8> = bytes
            .drain(..bytes.iter().position(|&byte| byte == b'\n').map_or(0, |end| end + 1))
            .collect();
        let is_readable = |state: &State| {
            state.summary.format == FORMAT && state.summary.kept_epoch < state.summary.epochs.len()
        };
        match serde_json::from_slice(&line).ok().filter(is_readable) {
            Some(state) if state.identity == identity => Ok((Self { folder, state }, Some(bytes))),
            Some(_) => Err(refused(
                "it holds a pretraining on other speech, or with another batch, rate or seed",
            )),
            None => Err(refused(&format!("its {STATE} is damaged, or from a newer Phonara"))),
        }
    }

    pub fn steps(&self) -> usize {
        self.state.steps
    }

    pub fn count_step(&mut self, loss: Option<f64>) {
        self.state.steps += 1;
        self.state.losses.extend(loss);
    }

    pub fn exclude(&mut self, exclusion: Exclusion) {
        if !self.state.summary.excluded.contains(&exclusion) {
            self.state.summary.excluded.push(exclusion);
        }
    }

    pub fn has_learned_nothing(&self) -> bool {
        self.state.losses.is_empty()
    }

    pub fn nothing_usable(&self, input: &Path) -> StudyError {
        let example = self
            .state
            .summary
            .excluded
            .last()
            .map(|last| format!("{}: {}", last.input, last.reason));
        StudyError::at(
            input.display(),
            "no utterance could be learned from",
            example.unwrap_or_default(),
        )
    }

    /// Records the evaluation of training and of held-out speech, and writes every file.
    pub fn end_epoch(
        &mut self,
        [training, others]: [Option<Evaluation>; 2],
        network: &Pretraining,
    ) -> Result<Epoch> {
        let error =
            |evaluation: Evaluation| evaluation.errors as f64 / evaluation.characters as f64;
        let summary = &mut self.state.summary;
        let epoch = Epoch {
            epoch: summary.epochs.len(),
            loss: Some(running_mean(self.state.losses.drain(..))).filter(|loss| !loss.is_nan()),
            character_error: training.map(error),
            held_out_character_error: others.map(error),
            held_out_encoder_loss: others
                .map(|evaluation| evaluation.encoder_loss / evaluation.characters as f64),
        };
        summary.epochs.push(epoch.clone());
        if epoch.epoch == 0 {
            return Ok(epoch);
        }
        let best = summary.epochs[summary.kept_epoch].held_out_encoder_loss;
        let is_best = summary.kept_epoch == 0 || epoch.held_out_encoder_loss <= best;
        if is_best {
            summary.kept_epoch = epoch.epoch;
        }
        let text = serde_json::to_string_pretty(summary).expect("it is plain data") + "\n";
        // A folder with a model and no state is taken for someone else's, so an empty state claims it first.
        if !self.folder.join(STATE).exists() {
            write_atomically(&self.folder.join(STATE), &[])?;
        }
        if is_best {
            write_atomically(&self.folder.join(WEIGHTS), &network.weights())?;
            write_atomically(&self.folder.join(CONFIG), network.config().as_bytes())?;
        }
        write_atomically(&self.folder.join(SUMMARY), text.as_bytes())?;
        self.save(network)?;
        Ok(epoch)
    }

    pub fn save(&self, network: &Pretraining) -> Result<()> {
        let line = serde_json::to_vec(&self.state).expect("it is plain data");
        write_atomically(&self.folder.join(STATE), &[line, vec![b'\n'], network.state()].concat())
    }

    pub fn into_summary(self) -> Pretrained {
        self.state.summary
    }
}
