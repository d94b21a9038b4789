//! A study's networks, with what they read of it and the scores of those already trained.

mod lessons;
mod pace;

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use indexmap::{IndexMap, IndexSet};
use phonara_neural::networks::{Architecture, Course, Network, Prepared, Tasks, Trained};
use phonara_neural::{Device, NeuralError};

use self::lessons::Layout;
use self::pace::Pace;
use super::scores::{NetworkScores, Outputs, TeamScores};
use super::trained::{TrainedNetwork, TrainedTeam};
use super::views::Views;
use super::{Reading, Team};
use crate::cohort::Cases;
use crate::error::{Result, StudyError};
use crate::output::write_atomically;
use crate::progress::Notes;
use crate::recipe::{Failure, Recipe};
use crate::recognition::{device_named, downloads};
use crate::results::LossCurve;

/// Each architecture's pretrained model, or why it cannot be had, by the architecture's text.
pub(crate) struct Shelf {
    prepared: IndexMap<String, std::result::Result<Prepared, Failure>>,
    device: Device,
}

fn failure(error: NeuralError) -> Failure {
    error.to_string().replace("\n  ", "; ")
}

impl Shelf {
    /// `None` where no recipe has a network. Among several recipes, one whose model cannot be had fails alone.
    pub fn for_recipes(
        recipes: &[Recipe],
        device: Option<&str>,
        notes: &mut Notes,
    ) -> Result<Option<Self>> {
        let all = recipes.iter().flat_map(Recipe::teams).flat_map(|team| &team.members);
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
                Err(error) if recipes.len() == 1 => {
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
        Ok((!prepared.is_empty()).then_some(Self { prepared, device }))
    }

    /// Puts what the frozen encoders make of the recordings in the cache.
    pub fn embed(&self, reading: Reading) -> Result<()> {
        let blueprints = self.prepared.values().flatten().map(|network| &network.blueprint);
        Views::read(blueprints.filter(|blueprint| blueprint.is_frozen()), reading).map(drop)
    }
}

pub(crate) struct Library<'a> {
    shelf: Shelf,
    views: Views<'a>,
    /// Each architecture's reading key.
    keys: HashMap<String, String>,
    /// Names everything that a network's scores depend on, but for the network and its cases.
    digest: String,
    /// A choice among recipes and a fusion of them ask for the same networks.
    scored: Mutex<HashMap<String, NetworkScores>>,
    /// Where those are kept, so that a run which is stopped loses only the networks in training.
    folder: Option<PathBuf>,
    pace: Pace<'a>,
}

impl<'a> Library<'a> {
    pub fn new(
        shelf: Shelf,
        reading: Reading<'a>,
        folder: Option<&Path>,
        notes: &mut Notes,
    ) -> Result<Self> {
        let prepared =
            || shelf.prepared.iter().filter_map(|(text, entry)| Some((text, entry.as_ref().ok()?)));
        let views = Views::read(prepared().map(|(_, entry)| &entry.blueprint), reading)?;
        let keys: HashMap<_, _> =
            prepared().map(|(text, entry)| (text.clone(), entry.blueprint.reading_key())).collect();
        let (mut hasher, mut said) = (blake3::Hasher::new(), IndexSet::new());
        let tasks = Vec::from_iter(reading.recordings.iter().map(|recording| &recording.task));
        hasher.update(
            format!(
                "{} {:?} {:?} {tasks:?}",
                env!("CARGO_PKG_VERSION"),
                shelf.device,
                reading.cases
            )
            .as_bytes(),
        );
        for (text, network) in prepared() {
            hasher.update(network.fingerprint.as_bytes());
            hasher.update(&serde_json::to_vec(&network.blueprint).unwrap_or_default());
            if !said.insert(&keys[text]) {
                continue;
            }
            let mut lacking = Vec::new();
            for (view, recording) in views.all[&keys[text]].iter().zip(reading.recordings) {
                hasher.update(b";");
                view.iter().flatten().for_each(|piece| piece.hash_into(&mut hasher));
                lacking.extend(
                    view.as_ref()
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
        let (digest, folder, pace) = (
            hasher.finalize().to_string(),
            folder.map(Path::to_owned),
            Pace::new(reading.progress),
        );
        Ok(Self { shelf, views, keys, digest, scored: Mutex::default(), folder, pace })
    }

    pub fn digest(&self) -> &str {
        &self.digest
    }

    /// What the networks are given, in words.
    pub fn inputs(&self) -> Vec<String> {
        let blueprints = || self.shelf.prepared.values().flatten().map(|entry| &entry.blueprint);
        let words = blueprints().any(|network| network.needs_words()).then_some("the words");
        let sound = blueprints().any(|network| network.needs_sound()).then_some("the audio");
        words.into_iter().chain(sound).map(String::from).collect()
    }

    /// Says how long the training will take, where each team is to learn every case so many times.
    pub fn announce(&self, planned: &[(&Team, f64)], everyone: Cases, seed: u64) {
        let timed = |&(team, times): &(&Team, f64)| {
            let layouts = self.layouts(team).ok()?;
            let seconds = self
                .with_course(team, &layouts[0], everyone, seed, |course| course.seconds())
                .ok()?;
            Some((team.name(), seconds, times * layouts.len() as f64))
        };
        self.pace.announce(planned.iter().filter_map(timed).collect());
    }

    fn with_course<T>(
        &self,
        team: &Team,
        layout: &Layout,
        cases: Cases,
        seed: u64,
        run: impl FnOnce(Course) -> std::result::Result<T, NeuralError>,
    ) -> std::result::Result<T, Failure> {
        let [lessons, held_out] =
            self.lessons(layout, cases, *team.tasks() == Tasks::Joint, seed)?;
        let outputs = Outputs::of(cases.design().labels()).count();
        let (encoders, device) = (&layout.encoders, self.shelf.device);
        run(Course { encoders, outputs, lessons: &lessons, held_out: &held_out, seed, device })
            .map_err(failure)
    }

    fn share_of_cases(&self, cases: Cases) -> f64 {
        cases.members.len() as f64 / self.views.reading.cases.len() as f64
    }

    fn train_one(
        &self,
        team: &Team,
        layout: &Layout,
        cases: Cases,
        seed: u64,
    ) -> std::result::Result<(Trained, LossCurve), Failure> {
        let (name, share) = (team.name(), self.share_of_cases(cases));
        let train = |course: Course| course.train(&|done| self.pace.advance(&name, share * done));
        let (trained, losses) = self.with_course(team, layout, cases, seed, train)?;
        let (task, training, held_out, kept_epoch) =
            (layout.task.map(String::from), losses.training, losses.held_out, losses.kept);
        Ok((trained, LossCurve { network: name, task, training, held_out, kept_epoch }))
    }

    /// Trains a team to be kept.
    pub fn train(
        &self,
        team: &Team,
        cases: Cases,
        seed: u64,
    ) -> std::result::Result<TrainedTeam, Failure> {
        let network = |layout: &Layout| {
            let tasks = layout.seats.iter().map(|seat| seat.1.map(String::from)).collect();
            Ok(TrainedNetwork { trained: self.train_one(team, layout, cases, seed)?.0, tasks })
        };
        let networks =
            self.layouts(team)?.iter().map(network).collect::<std::result::Result<_, Failure>>()?;
        Ok(TrainedTeam { outputs: Outputs::of(cases.design().labels()), networks })
    }

    /// Trains a team, and keeps only its scores for the other cases.
    pub fn scores(
        &self,
        team: &Team,
        cases: Cases,
        seed: u64,
    ) -> std::result::Result<TeamScores, Failure> {
        let design = cases.design();
        let outputs = Outputs::of(design.labels());
        let network = |layout: &Layout| {
            let key = format!(
                "{} {} {:?} {seed} {:?} {design:?}",
                self.digest,
                team.name(),
                layout.task,
                cases.members
            );
            self.kept_or(&blake3::hash(key.as_bytes()).to_hex()[..32], team, cases, || {
                let (trained, losses) = self.train_one(team, layout, cases, seed)?;
                let network = Network::load(&trained, self.shelf.device).map_err(failure)?;
                let [learned, _] = self.sides(layout, cases, seed);
                let is_new = |case: usize| learned.binary_search(&case).is_err();
                Ok(NetworkScores {
                    rows: outputs.rows(&network, &layout.seats, &self.views, is_new),
                    losses,
                })
            })
        };
        let networks =
            self.layouts(team)?.iter().map(network).collect::<std::result::Result<_, Failure>>()?;
        Ok(TeamScores { outputs, networks })
    }

    /// A file that cannot be read or written only costs the time that it would have saved.
    fn kept_or(
        &self,
        key: &str,
        team: &Team,
        cases: Cases,
        compute: impl FnOnce() -> std::result::Result<NetworkScores, Failure>,
    ) -> std::result::Result<NetworkScores, Failure> {
        let scored = || self.scored.lock().expect("nothing panics while it is held");
        if let Some(scores) = scored().get(key) {
            return Ok(scores.clone());
        }
        let path = self.folder.as_ref().map(|folder| folder.join(format!("network-{key}.json")));
        let kept =
            path.as_ref().and_then(|path| serde_json::from_slice(&std::fs::read(path).ok()?).ok());
        let scores = match kept {
            Some(scores) => {
                self.pace.advance(&team.name(), self.share_of_cases(cases));
                scores
            }
            None => {
                let scores = compute()?;
                if let (Some(folder), Some(path), Ok(bytes)) =
                    (&self.folder, path, serde_json::to_vec(&scores))
                {
                    std::fs::create_dir_all(folder)
                        .ok()
                        .and_then(|()| write_atomically(&path, &bytes).ok());
                }
                scores
            }
        };
        scored().insert(key.into(), scores.clone());
        Ok(scores)
    }
}
