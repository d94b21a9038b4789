//! A study's networks, with what they read of it and the scores of those already trained.

mod layout;
mod progress;

use std::collections::HashMap;
use std::path::Path;
use std::sync::Mutex;

use indexmap::{IndexMap, IndexSet};
use phonara_dataset::{Notes, Result, StudyError};
use phonara_extract::{Cache, CaseRecordings, EncoderInputs, device_named, downloads, key_of};
use phonara_networks::{Architecture, Network, Prepared, Tasks, Trained};
use phonara_tensor::{Device, NeuralError};

use self::layout::NetworkLayout;
use self::progress::TrainingProgress;
use super::ensemble::Ensemble;
use super::scores::{EnsembleScores, NetworkScores, Outputs};
use super::trained::{TrainedEnsemble, TrainedNetwork};
use crate::estimator::{Downloaded, Estimator, Failure, FitOutcome, Fitting, LossCurve, Trainer};
use crate::training_set::TrainingSet;

/// Each architecture's pretrained model, or why it cannot be had, by the architecture's text.
pub(crate) struct PretrainedEncoders {
    prepared: IndexMap<String, Result<Prepared, Failure>>,
    device: Device,
}

fn failure(error: NeuralError) -> Failure {
    error.to_string().replace("\n  ", "; ")
}

impl PretrainedEncoders {
    /// `None` where there is no network. Among several recipes, one whose model cannot be had fails alone.
    pub fn fetch<'a>(
        ensembles: impl Iterator<Item = &'a Ensemble>,
        is_only_recipe: bool,
        device: Option<&str>,
        notes: &mut Notes,
    ) -> Result<Option<Box<dyn Downloaded>>> {
        let all = ensembles.flat_map(|ensemble| &ensemble.members);
        let all: IndexMap<&String, &Architecture> =
            all.map(|member| (&member.text, member)).collect();
        let (device, mut prepared) = (device_named(device)?, IndexMap::new());
        for (text, architecture) in all {
            let ready = match device
                .check()
                .and_then(|()| architecture.prepare(&downloads(notes.progress)))
            {
                Err(NeuralError::Usage(problem)) => {
                    return Err(StudyError::Usage(format!("recipe {text}: {problem}")));
                }
                Err(error) if is_only_recipe => {
                    return Err(StudyError::Input {
                        place: format!("recipe {text}"),
                        problem: error.to_string(),
                    });
                }
                result => result.map_err(failure),
            };
            if let Err(reason) = &ready {
                notes.progress.note(&format!("{text} is left out: {reason}."));
            }
            prepared.insert(text.clone(), ready);
        }
        Ok((!prepared.is_empty()).then(|| Box::new(Self { prepared, device }) as _))
    }
}

impl Downloaded for PretrainedEncoders {
    fn embed(&self, reading: CaseRecordings) -> Result<()> {
        let specs = self.prepared.values().flatten().map(|network| &network.spec);
        EncoderInputs::read(specs.filter(|spec| spec.is_frozen()), reading).map(drop)
    }

    fn into_trainer<'a>(
        self: Box<Self>,
        recordings: CaseRecordings<'a>,
        folder: Option<&'a Path>,
        notes: &mut Notes,
    ) -> Result<Box<dyn Trainer + 'a>> {
        Ok(Box::new(NetworkTrainer::new(*self, recordings, folder, notes)?))
    }
}

pub(crate) struct NetworkTrainer<'a> {
    encoders: PretrainedEncoders,
    inputs: EncoderInputs<'a>,
    /// Each architecture's reading key.
    keys: HashMap<String, String>,
    /// Names everything that a network's scores depend on, but for the network and its cases.
    digest: String,
    /// A choice among recipes and a fusion of them ask for the same networks.
    scored: Mutex<HashMap<String, NetworkScores>>,
    /// Where those are kept, so that a run which is stopped loses only the networks in training.
    cache: Cache<'a>,
    progress: TrainingProgress<'a>,
}

impl<'a> NetworkTrainer<'a> {
    fn new(
        encoders: PretrainedEncoders,
        reading: CaseRecordings<'a>,
        folder: Option<&'a Path>,
        notes: &mut Notes,
    ) -> Result<Self> {
        let prepared = || {
            encoders.prepared.iter().filter_map(|(text, entry)| Some((text, entry.as_ref().ok()?)))
        };
        let inputs = EncoderInputs::read(prepared().map(|(_, entry)| &entry.spec), reading)?;
        let keys: HashMap<_, _> =
            prepared().map(|(text, entry)| (text.clone(), entry.spec.reading_key())).collect();
        let (mut hasher, mut said) = (blake3::Hasher::new(), IndexSet::new());
        let tasks = Vec::from_iter(reading.recordings.iter().map(|recording| &recording.task));
        hasher.update(key_of((encoders.device, reading.cases, tasks)).as_bytes());
        for (text, network) in prepared() {
            hasher.update(network.fingerprint.as_bytes());
            hasher.update(&serde_json::to_vec(&network.spec).unwrap_or_default());
            if !said.insert(&keys[text]) {
                continue;
            }
            let mut lacking = Vec::new();
            for (input, recording) in inputs.all[&keys[text]].iter().zip(reading.recordings) {
                hasher.update(b";");
                input.iter().flatten().for_each(|piece| piece.hash_into(&mut hasher));
                lacking.extend(
                    input
                        .as_ref()
                        .err()
                        .filter(|_| recording.may_be_speech())
                        .map(|why| (&recording.name, why)),
                );
            }
            if let Some((name, why)) =
                lacking.first().filter(|_| lacking.len() < reading.recordings.len())
            {
                notes.add(format!(
                    "{text} cannot read {} of the recordings, such as {name}: {why}.",
                    lacking.len()
                ));
            }
        }
        let (digest, cache) = (hasher.finalize().to_string(), Cache::new(folder));
        let progress = TrainingProgress::new(reading.progress);
        Ok(Self { encoders, inputs, keys, digest, scored: Mutex::default(), cache, progress })
    }

    fn with_trainer<T>(
        &self,
        ensemble: &Ensemble,
        layout: &NetworkLayout,
        set: &TrainingSet,
        seed: u64,
        run: impl FnOnce(phonara_networks::Trainer) -> Result<T, NeuralError>,
    ) -> Result<T, Failure> {
        let [examples, held_out] =
            self.examples(layout, set, *ensemble.tasks() == Tasks::Joint, seed)?;
        let outputs = Outputs::of(set.design.labels()).count();
        let (encoders, device) = (&layout.encoders, self.encoders.device);
        run(phonara_networks::Trainer {
            encoders,
            outputs,
            examples: &examples,
            held_out: &held_out,
            seed,
            device,
        })
        .map_err(failure)
    }

    fn share_of_cases(&self, set: &TrainingSet) -> f64 {
        set.members.len() as f64 / self.inputs.reading.cases.len() as f64
    }

    fn train_one(
        &self,
        ensemble: &Ensemble,
        layout: &NetworkLayout,
        set: &TrainingSet,
        seed: u64,
    ) -> Result<(Trained, LossCurve), Failure> {
        let (name, share) = (ensemble.name(), self.share_of_cases(set));
        let train = |trainer: phonara_networks::Trainer| {
            trainer.train(&|done| self.progress.advance(&name, share * done))
        };
        let (trained, losses) = self.with_trainer(ensemble, layout, set, seed, train)?;
        let (task, training, held_out, kept_epoch) =
            (layout.task.map(String::from), losses.training, losses.held_out, losses.kept);
        Ok((trained, LossCurve { network: name, task, training, held_out, kept_epoch }))
    }

    /// Trains one network, and keeps only its scores for the other cases.
    fn scores(
        &self,
        ensemble: &Ensemble,
        layout: &NetworkLayout,
        set: &TrainingSet,
        seed: u64,
    ) -> Result<NetworkScores, Failure> {
        let key =
            key_of((&self.digest, ensemble.name(), layout.task, seed, &set.members, &set.design));
        let scored = || self.scored.lock().expect("nothing panics while it is held");
        if let Some(scores) = scored().get(&key) {
            return Ok(scores.clone());
        }
        let mut was_kept = true;
        let scores = self.cache.get_or(&[], &key, || {
            was_kept = false;
            let (trained, losses) = self.train_one(ensemble, layout, set, seed)?;
            let network = Network::load(&trained, self.encoders.device).map_err(failure)?;
            let learned = set.cases(&self.sides(layout, set, seed)[0]);
            let is_new = |case: usize| learned.binary_search(&case).is_err();
            let rows = Outputs::of(set.design.labels()).rows(
                &network,
                &layout.slots,
                &self.inputs,
                is_new,
            );
            Ok::<_, Failure>(NetworkScores { rows, losses })
        })?;
        if was_kept {
            self.progress.advance(&ensemble.name(), self.share_of_cases(set));
        }
        scored().insert(key, scores.clone());
        Ok(scores)
    }
}

impl Trainer for NetworkTrainer<'_> {
    fn digest(&self) -> &str {
        &self.digest
    }

    fn inputs(&self) -> Vec<String> {
        let specs = || self.encoders.prepared.values().flatten().map(|entry| &entry.spec);
        let words = specs().any(|network| network.needs_words()).then_some("the words");
        let sound = specs().any(|network| network.needs_sound()).then_some("the audio");
        words.into_iter().chain(sound).map(String::from).collect()
    }

    fn announce(&self, planned: &[(&dyn Estimator, f64)], everyone: &TrainingSet, seed: u64) {
        let timed = |&(part, times): &(&dyn Estimator, f64)| {
            let ensemble = part.as_kind()?;
            let layouts = self.layouts(ensemble).ok()?;
            let seconds = self
                .with_trainer(ensemble, &layouts[0], everyone, seed, |trainer| trainer.seconds())
                .ok()?;
            Some((ensemble.name(), seconds, times * layouts.len() as f64))
        };
        self.progress.announce(planned.iter().filter_map(timed).collect());
    }

    fn train(&self, part: &dyn Estimator, set: &TrainingSet, fitting: Fitting) -> FitOutcome {
        let ensemble = part.as_kind().expect("only networks ask for a trainer");
        let (layouts, outputs) = (self.layouts(ensemble)?, Outputs::of(set.design.labels()));
        if !fitting.is_final {
            let scores =
                layouts.iter().map(|layout| self.scores(ensemble, layout, set, fitting.seed));
            return Ok(Box::new(EnsembleScores {
                outputs,
                networks: scores.collect::<Result<_, _>>()?,
            }));
        }
        let network = |layout: &NetworkLayout| {
            let tasks = layout.slots.iter().map(|slot| slot.1.map(String::from)).collect();
            Ok(TrainedNetwork {
                trained: self.train_one(ensemble, layout, set, fitting.seed)?.0,
                tasks,
            })
        };
        let networks = layouts.iter().map(network).collect::<Result<_, Failure>>()?;
        Ok(Box::new(TrainedEnsemble { outputs, networks }))
    }
}
