//! The tree engine that every booster and forest is built on.
//!
//! `boosting` runs a [`Booster`]'s rounds. Within one, rows are sampled (`sampling`) and a tree is grown,
//! either node by node (`grower`, with thresholds from `exact` or `binned`) or a level at a time
//! (`oblivious`). The last two read the same histograms (`histogram`) of the same bins (`binning`).

mod binned;
mod binning;
mod booster;
mod boosting;
mod ensemble;
mod exact;
mod gradients;
mod grower;
mod histogram;
mod oblivious;
mod oblivious_rounds;
mod rounds;
mod sampling;
mod shapley;
mod tree;

pub(crate) use binning::Binning;
pub(crate) use booster::{Booster, Counting, Growth, SoftmaxStep, Stopping};
pub(crate) use ensemble::Ensemble;
pub(crate) use exact::{Exact, Ranks, Responses};
pub(crate) use grower::{TreeShape, grow};
pub(crate) use sampling::RowSampling;
pub(crate) use shapley::shapley_values;
pub(crate) use tree::{MOST_OBLIVIOUS_DEPTH, Tree};
