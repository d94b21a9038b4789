//! Pretraining the audio transformer on transcribed speech, in a way that can be stopped and taken up.

mod corpus;
mod record;

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use phonara_dataset::{
    Columns, Exclusion, FolderLock, Notes, Progress, Result, StudyError, duration,
};
use phonara_extract::{device_named, network_error};
use phonara_networks::{Evaluation, Pretraining, SpeechExample};
use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};
use rayon::prelude::*;

use self::corpus::{Corpus, Utterance};
pub use self::record::{Epoch, Pretrained};
use self::record::{FILES, Record};

const USUAL_EPOCHS: usize = 10;
/// In fewer steps the decoder learns little, however small the corpus.
const FEWEST_STEPS: usize = 900;
/// After each epoch it spells at most this many training utterances, and this many held-out ones.
const EVALUATED: [usize; 2] = [30, 200];
/// The most that an interruption loses.
const SAVED_EVERY: Duration = Duration::from_secs(300);
/// The time is estimated after this many steps.
const TIMED_STEPS: usize = 3;

/// How to pretrain.
#[derive(Clone, Debug)]
pub struct PretrainOptions {
    /// A folder of audio and transcripts, or a table that lists them.
    pub input: PathBuf,
    /// Where to find each role in a table.
    pub columns: Columns,
    /// Passes over the corpus, from 1 to 10,000. Default: 10, or as many as make 900 steps.
    pub epochs: Option<usize>,
    /// Utterances in a step, from 1 to 4,096. Default 8.
    pub batch: usize,
    /// The highest learning rate, above 0 and up to 1. Default 0.001.
    pub rate: f32,
    /// Decides every random choice. Default 0.
    pub seed: u32,
    /// What runs the network, such as `cpu`.
    pub device: Option<String>,
}

impl Default for PretrainOptions {
    fn default() -> Self {
        Self {
            input: PathBuf::new(),
            columns: Columns::default(),
            epochs: None,
            batch: 8,
            rate: 1e-3,
            seed: 0,
            device: None,
        }
    }
}

impl PretrainOptions {
    fn check(&self) -> Result<()> {
        let Self { epochs, batch, rate, .. } = *self;
        Err(StudyError::Usage(
            if let Some(epochs) = epochs.filter(|epochs| !(1..=10_000).contains(epochs)) {
                format!("`epochs=` must be from 1 to 10000, not {epochs}")
            } else if !(1..=4_096).contains(&batch) {
                format!("`batch=` must be from 1 to 4096, not {batch}")
            } else if !(rate > 0.0 && rate <= 1.0) {
                format!("`rate=` must be above 0 and at most 1, not {rate}")
            } else {
                return Ok(());
            },
        ))
    }
}

struct Run<'a> {
    corpus: &'a Corpus,
    network: Pretraining,
    record: Record,
}

impl Run<'_> {
    /// Audio is decoded when it is needed, since a corpus is larger than memory.
    fn load(&mut self, utterances: &[&Utterance]) -> Vec<SpeechExample> {
        let load = |Utterance { name, file, text }: &&Utterance| {
            let refused = |reason: String| Exclusion::unusable(name.clone(), reason);
            let sound = file.read().map_err(|error| refused(error.to_string()))?.sound;
            self.network.example(&sound, text).ok_or_else(|| {
                let (seconds, characters) = (Pretraining::MOST_SECONDS, Pretraining::MOST_CHARACTERS);
                refused(format!("an utterance must have 0.1 to {seconds} seconds, and 1 to {characters} characters"))
            })
        };
        let outcomes: Vec<_> = utterances.par_iter().map(load).collect();
        let keep = |outcome: std::result::Result<_, Exclusion>| {
            outcome.map_err(|exclusion| self.record.exclude(exclusion)).ok()
        };
        outcomes.into_iter().filter_map(keep).collect()
    }

    fn evaluate(&mut self, all: &[Utterance], most: usize) -> Result<Option<Evaluation>> {
        let spread = Vec::from_iter(all.iter().step_by(all.len().div_ceil(most).max(1)));
        let loaded = self.load(&spread);
        Ok(Some(self.network.evaluate(&loaded).map_err(network_error)?)
            .filter(|evaluation| evaluation.characters > 0))
    }

    fn end_epoch(&mut self, progress: &dyn Progress) -> Result<()> {
        let Corpus { training, held_out, .. } = self.corpus;
        let evaluation =
            [self.evaluate(training, EVALUATED[0])?, self.evaluate(held_out, EVALUATED[1])?];
        progress.note(&format!("{}.", self.record.end_epoch(evaluation, &self.network)?));
        Ok(())
    }
}

/// Pretrains into `out`, going on from whatever an earlier run of the same corpus and settings left there.
pub fn pretrain(
    options: &PretrainOptions,
    out: &Path,
    progress: &dyn Progress,
) -> Result<Pretrained> {
    options.check()?;
    let (PretrainOptions { epochs, batch, rate, seed, .. }, device) =
        (options.clone(), device_named(options.device.as_deref())?);
    let corpus = &Corpus::read(&options.input, &options.columns, &mut Notes::new(progress))?;
    let _held = FolderLock::take(out, &FILES, std::slice::from_ref(&options.input))?;
    let identity = format!("{} --batch {batch} --rate {rate} --seed {seed}", corpus.digest());
    let (record, state) = Record::open(out, identity, corpus)?;
    let mut run = Run {
        corpus,
        network: Pretraining::new(corpus.alphabet(), state, seed.into(), device)
            .map_err(network_error)?,
        record,
    };
    let batches = corpus.training.len().div_ceil(batch);
    let epochs = epochs.unwrap_or(USUAL_EPOCHS.max(FEWEST_STEPS.div_ceil(batches)));
    let (first, steps) = (run.record.steps(), epochs * batches);
    match first {
        0 => run.end_epoch(progress)?,
        _ => progress.note(&format!("{first} of {steps} steps were taken up from an earlier run.")),
    }
    progress.begin("Pretraining", steps.saturating_sub(first));
    let (started, mut saved) = (Instant::now(), Instant::now());
    for epoch in first / batches..epochs {
        let mut chance = Xoshiro256PlusPlus::seed_from_u64(u64::from(seed) << 32 | epoch as u64);
        let mut order = Vec::from_iter(&corpus.training);
        order.shuffle(&mut chance);
        for (utterances, step) in order.chunks(batch).zip(epoch * batches + 1..) {
            let seed = chance.random();
            if step <= first {
                continue;
            }
            let loaded = run.load(utterances);
            let loss = (!loaded.is_empty())
                .then(|| run.network.learn(&loaded, seed, rate, step, steps))
                .transpose()
                .map_err(network_error)?;
            run.record.count_step(loss);
            progress.advance();
            if step == first + TIMED_STEPS {
                let seconds =
                    started.elapsed().as_secs_f64() * (steps - step) as f64 / TIMED_STEPS as f64;
                progress.note(&format!("Pretraining should take about {} here. If it is interrupted, the same command goes on.", duration(seconds)));
            }
            if saved.elapsed() > SAVED_EVERY && step % batches > 0 {
                run.record.save(&run.network)?;
                saved = Instant::now();
            }
        }
        if run.record.has_learned_nothing() {
            return Err(run.record.nothing_usable(&options.input));
        }
        run.end_epoch(progress)?;
    }
    Ok(run.record.into_summary())
}
