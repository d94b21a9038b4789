//! A build without networks. No recipe or model can hold one, so none of these can be made.

use std::convert::Infallible;
use std::marker::PhantomData;
use std::path::Path;
use std::sync::Arc;

use phonara_learn::Matrix;
use serde::{Deserialize, Deserializer, Serialize};

use super::{Reading, Screened};
use crate::cohort::Cases;
use crate::error::Result;
use crate::progress::Notes;
use crate::recipe::{Failure, Recipe};
use crate::results::{LossCurve, Modality};

pub(crate) fn is_named(_: &str) -> bool {
    false
}

pub(crate) fn help() -> String {
    "\n  networks: none, since this Phonara was built without them".into()
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub(crate) enum Absent {}

pub(crate) type Team = Absent;
pub(crate) type TeamScores = Absent;
pub(crate) type TrainedTeam = Absent;
pub(crate) type Shelf = Absent;
pub(crate) struct Library<'a>(Infallible, PhantomData<&'a ()>);

impl<'de> Deserialize<'de> for Absent {
    fn deserialize<D: Deserializer<'de>>(_: D) -> std::result::Result<Self, D::Error> {
        Err(serde::de::Error::custom("it holds a network, and this Phonara was built without them"))
    }
}

macro_rules! never_called {
    ($($name:ident($($argument:ty),*) -> $result:ty;)*) => {
        $(pub fn $name(&self $(, _: $argument)*) -> $result {
            unreachable!("no value has this type")
        })*
    };
}

impl Absent {
    pub fn parse(_: &str) -> Option<Result<Self>> {
        None
    }

    pub fn for_recipes(_: &[Recipe], _: Option<&str>, _: &mut Notes) -> Result<Option<Self>> {
        Ok(None)
    }

    pub fn weights_mut(&mut self) -> Vec<&mut Arc<Vec<u8>>> {
        match *self {}
    }

    never_called! {
        embed(Reading) -> Result<()>;
        name() -> String;
        portable_name() -> String;
        take_in(&Self) -> bool;
        modalities() -> Vec<Modality>;
        needs_words() -> bool;
        is_large() -> bool;
        of(&[usize]) -> Matrix;
        by_task(&[usize]) -> Vec<(String, Vec<usize>, Matrix)>;
        watched(&[usize]) -> Vec<usize>;
        losses() -> Vec<LossCurve>;
        weights() -> Vec<&[u8]>;
        fits(usize) -> bool;
        needs_sound() -> bool;
        screen(Reading) -> Result<Screened>;
    }
}

impl<'a> Library<'a> {
    pub fn new(shelf: Shelf, _: Reading<'a>, _: Option<&Path>, _: &mut Notes) -> Result<Self> {
        match shelf {}
    }

    never_called! {
        digest() -> &str;
        inputs() -> Vec<String>;
        announce(&[(&Team, f64)], Cases, u64) -> ();
        scores(&Team, Cases, u64) -> std::result::Result<TeamScores, Failure>;
        train(&Team, Cases, u64) -> std::result::Result<TrainedTeam, Failure>;
    }
}
