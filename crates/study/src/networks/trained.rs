//! Trained networks, as a model holds them.

use std::sync::Arc;

use phonara_neural::networks::{Blueprint, Network, Trained};
use serde::{Deserialize, Serialize};

use super::scores::Outputs;
use super::views::Views;
use super::{Reading, Screened};
use crate::error::Result;
use crate::loaded::Loaded;
use crate::recognition::device_named;
use crate::wording::listed;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct TrainedNetwork {
    pub trained: Trained,
    /// The one task that each encoder reads, if not all.
    pub tasks: Vec<Option<String>>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct TrainedTeam {
    pub(super) outputs: Outputs,
    /// One, or one for each task of a vote.
    pub(super) networks: Vec<TrainedNetwork>,
}

impl TrainedTeam {
    /// Each network's safetensors file.
    pub fn weights(&self) -> Vec<&[u8]> {
        self.networks.iter().map(|network| network.trained.weights.as_slice()).collect()
    }

    pub fn weights_mut(&mut self) -> Vec<&mut Arc<Vec<u8>>> {
        self.networks.iter_mut().map(|network| &mut network.trained.weights).collect()
    }

    /// Whether its parts fit together, and score this many classes.
    pub fn fits(&self, classes: usize) -> bool {
        let fits = |TrainedNetwork { trained, tasks }: &TrainedNetwork| {
            trained.outputs() == Some(self.outputs.count())
                && trained.blueprints().len() == tasks.len()
        };
        self.outputs.count() == classes.max(1)
            && !self.networks.is_empty()
            && self.networks.iter().all(fits)
    }

    fn blueprints(&self) -> impl Iterator<Item = &Blueprint> {
        self.networks.iter().flat_map(|network| network.trained.blueprints())
    }

    pub fn needs_sound(&self) -> bool {
        self.blueprints().any(Blueprint::needs_sound)
    }

    /// A case is refused where some kind of encoder can read none of its recordings.
    pub fn screen(&self, reading: Reading) -> Result<Screened> {
        let (views, mut scored) = (Views::read(self.blueprints(), reading)?, Vec::new());
        for TrainedNetwork { trained, tasks } in &self.networks {
            let keys: Vec<String> = trained.blueprints().map(Blueprint::reading_key).collect();
            let seats: Vec<_> =
                keys.iter().zip(tasks).map(|(key, task)| (key.as_str(), task.as_deref())).collect();
            let device = device_named(reading.device)?;
            let (key, load) = (format!("{:p} {device:?}", trained.weights), || {
                Ok(Network::load(trained, device)?)
            });
            let network = reading.loaded.unwrap_or(&Loaded::default()).get_or(key, load)?;
            scored.push(self.outputs.rows(&network, &seats, &views, |_| true));
        }
        let lack = |(case, recordings): (usize, &Vec<usize>)| {
            let unread = views
                .all
                .values()
                .find(|view| recordings.iter().all(|&place| view[place].is_err()));
            let reason =
                unread.and_then(|view| view[*recordings.first()?].clone().err()).or_else(|| {
                    let tasks =
                        self.networks.iter().flat_map(|network| network.tasks.iter().flatten());
                    let tasks = listed(indexmap::IndexSet::<_>::from_iter(tasks), 8);
                    scored
                        .iter()
                        .all(|rows| rows[case].is_none())
                        .then(|| format!("it reads the tasks {tasks}"))
                });
            reason.map(|reason| format!("the model's network cannot read it: {reason}"))
        };
        let everyone = Vec::from_iter(0..reading.cases.len());
        Ok((
            self.outputs.majority(scored.iter(), &everyone),
            reading.cases.iter().enumerate().map(lack).collect(),
        ))
    }
}
