//! Networks as parts of recipes: what they read of a study, and how they are trained in its folds.

#[cfg(not(feature = "neural"))]
mod absent;
#[cfg(feature = "neural")]
mod library;
#[cfg(feature = "neural")]
mod scores;
#[cfg(feature = "neural")]
mod team;
#[cfg(feature = "neural")]
mod trained;
#[cfg(feature = "neural")]
mod views;

#[cfg(not(feature = "neural"))]
pub(crate) use absent::{Library, Shelf, Team, TeamScores, TrainedTeam, help, is_named};
#[cfg(feature = "neural")]
pub(crate) use {
    library::{Library, Shelf},
    scores::TeamScores,
    team::{Team, help, is_named},
    trained::TrainedTeam,
};

use crate::input::Recording;
use crate::loaded::Loaded;
use crate::measuring::Method;
use crate::progress::Progress;

/// Cases whose recordings are to be read by networks.
#[derive(Clone, Copy)]
#[cfg_attr(not(feature = "neural"), expect(dead_code, reason = "there are no networks"))]
pub(crate) struct Reading<'a> {
    pub recordings: &'a [Recording],
    /// Each case's recordings.
    pub cases: &'a [Vec<usize>],
    pub method: Option<&'a Method>,
    /// The name of what runs the networks. Default: the processor.
    pub device: Option<&'a str>,
    /// The folder that keeps frozen encoders' results.
    pub cache: Option<&'a std::path::Path>,
    /// Where a model keeps what it loads. A study lets each encoder go before it loads the next.
    pub loaded: Option<&'a Loaded>,
    pub progress: &'a dyn Progress,
}

/// A trained team's scores for new cases, and for each case why it could read nothing, if so.
pub(crate) type Screened = (phonara_learn::Matrix, Vec<Option<String>>);
