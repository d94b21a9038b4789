//! Networks that are trained together.

use phonara_neural::networks::{Architecture, Tasks, network_names};

use crate::error::Result;
use crate::results::Modality;

pub(crate) fn is_named(name: &str) -> bool {
    network_names().any(|known| known == name)
}

/// A line for the message that lists what a recipe can name.
pub(crate) fn help() -> String {
    format!("\n  networks, which take no steps: {}", Vec::from_iter(network_names()).join(", "))
}

/// One architecture, or several under one head. They deal with tasks alike.
#[derive(Clone, Debug)]
pub(crate) struct Team {
    pub(super) members: Vec<Architecture>,
}

impl Team {
    /// `None` where the text names no network.
    pub fn parse(text: &str) -> Option<Result<Self>> {
        Some(Architecture::parse(text)?.map(|net| Self { members: vec![net] }).map_err(Into::into))
    }

    pub fn name(&self) -> String {
        Vec::from_iter(self.members.iter().map(|member| member.text.as_str())).join("+")
    }

    pub fn portable_name(&self) -> String {
        Vec::from_iter(self.members.iter().map(Architecture::portable_text)).join("+")
    }

    pub(super) fn tasks(&self) -> &Tasks {
        &self.members[0].tasks
    }

    /// Takes the other's networks in, if they can be trained with its own.
    pub fn take_in(&mut self, other: &Self) -> bool {
        let is_stacked = self.members.iter().chain(&other.members).any(|member| member.is_stacked);
        let joins = !is_stacked && self.tasks() == other.tasks();
        self.members.extend(other.members.iter().filter(|_| joins).cloned());
        joins
    }

    pub fn modalities(&self) -> Vec<Modality> {
        let modality = |member: &Architecture| {
            if member.reads_text() { Modality::Text } else { Modality::Speech }
        };
        self.members.iter().map(modality).collect()
    }

    pub fn needs_words(&self) -> bool {
        self.members.iter().any(Architecture::needs_words)
    }

    pub fn is_large(&self) -> bool {
        self.members.iter().any(Architecture::is_large)
    }
}
