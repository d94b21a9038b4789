//! Recipes: everything that is learned from data, fitted on training cases alone.

mod adjustment;
mod blend;
mod fitting;
mod grids;

pub(crate) use blend::{Blend, Evidence};
pub(crate) use fitting::{Fitted, inner_folds};
pub use grids::{GRIDS, Grid};
use phonara_learn::Pipeline;

use crate::error::{Result, StudyError};
use crate::networks::{self, Team};
use crate::results::Modality;
use crate::wording::quoted;

/// No permutation test that was not asked for fits in this [`Recipe::cost`].
const NETWORK_COST: f64 = 1e9;
const MOST_PARTS: usize = 12;

/// Why a recipe could not be fitted.
pub(crate) type Failure = String;

#[derive(Clone, Debug)]
enum Part {
    Measures(Pipeline),
    Networks(Team),
}

/// One part, or several that are fused by stacking.
#[derive(Clone, Debug)]
pub(crate) struct Recipe {
    pub name: String,
    parts: Vec<Part>,
}

/// The texts between the plus signs. One that a number's exponent or a folder's name holds divides nothing.
fn terms(text: &str) -> Vec<String> {
    let mut terms: Vec<String> = Vec::new();
    for term in text.split('+') {
        let name = term.trim().split([':', ',']).next().unwrap_or_default().to_lowercase();
        let is_named = networks::is_named(&name)
            || phonara_learn::CATALOGUE.iter().any(|entry| entry.name == name);
        match terms.last_mut() {
            Some(last)
                if !is_named
                    && (last.contains("from=")
                        || term.starts_with(|c: char| c.is_ascii_digit())) =>
            {
                *last += &format!("+{term}");
            }
            _ => terms.push(term.into()),
        }
    }
    terms
}

impl Recipe {
    pub fn parse(text: &str) -> Result<Self> {
        let wrong = |error: &dyn std::fmt::Display| {
            StudyError::Usage(format!("recipe {}: {error}", quoted(text)))
        };
        let (mut names, mut parts) = (Vec::new(), Vec::new());
        for term in terms(text) {
            let (name, part) = match Team::parse(&term) {
                Some(team) => team
                    .map(|team| (team.name(), Part::Networks(team)))
                    .map_err(|error| wrong(&error))?,
                None => term
                    .parse::<Pipeline>()
                    .map(|pipeline| (pipeline.to_string(), Part::Measures(pipeline)))
                    .map_err(|error| {
                        let names_models = error.to_string().contains('\n');
                        wrong(&format!(
                            "{error}{}",
                            if names_models { networks::help() } else { String::new() }
                        ))
                    })?,
            };
            if names.contains(&name) || names.len() == MOST_PARTS {
                return Err(wrong(&format!(
                    "a fusion takes up to {MOST_PARTS} recipes, each once"
                )));
            }
            names.push(name);
            let joins = |earlier: &mut Part| match (earlier, &part) {
                (Part::Networks(team), Part::Networks(other)) => team.take_in(other),
                _ => false,
            };
            if !parts.iter_mut().any(joins) {
                parts.push(part);
            }
        }
        Ok(Self { name: names.join("+"), parts })
    }

    /// The text with any folder named in full, so that it means the same from anywhere.
    pub fn portable(text: &str) -> String {
        let portable = |term: String| {
            Team::parse(&term).and_then(Result::ok).map_or(term, |team| team.portable_name())
        };
        terms(text).into_iter().map(portable).collect::<Vec<_>>().join("+")
    }

    /// The recipes named and those of the grids, each once.
    pub fn all_of(named: &[String], grids: &[&Grid]) -> Result<Vec<Self>> {
        let mut texts = named.to_vec();
        texts.extend(grids.iter().flat_map(|grid| (grid.recipes)()));
        if texts.is_empty() {
            texts.push("default".into());
        }
        let mut recipes: Vec<Self> = Vec::new();
        for text in texts {
            let recipe = Self::parse(&text)?;
            if recipes.iter().all(|earlier| earlier.name != recipe.name) {
                recipes.push(recipe);
            }
        }
        Ok(recipes)
    }

    pub fn teams(&self) -> impl Iterator<Item = &Team> {
        self.parts
            .iter()
            .filter_map(|part| if let Part::Networks(team) = part { Some(team) } else { None })
    }

    fn pipelines(&self) -> impl Iterator<Item = &Pipeline> {
        self.parts.iter().filter_map(|part| {
            if let Part::Measures(pipeline) = part { Some(pipeline) } else { None }
        })
    }

    pub fn has_networks(&self) -> bool {
        self.teams().next().is_some()
    }

    pub fn uses_measures(&self) -> bool {
        self.pipelines().next().is_some()
    }

    pub fn is_stacked(&self) -> bool {
        self.parts.len() > 1
    }

    /// `None` for measures, and for a fusion of text and speech.
    pub fn modality(&self) -> Option<Modality> {
        let mut all = self.teams().flat_map(Team::modalities);
        all.next().filter(|&first| !self.uses_measures() && all.all(|other| other == first))
    }

    /// Roughly how many passes over the training cases one fit makes.
    pub fn cost(&self) -> f64 {
        let once = self.pipelines().map(Pipeline::cost).sum::<f64>()
            + NETWORK_COST * self.teams().count() as f64;
        once * if self.is_stacked() { inner_folds(std::slice::from_ref(self)) as f64 } else { 1.0 }
    }
}
