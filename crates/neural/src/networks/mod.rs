//! Networks that learn a label from words or sound.
//!
//! An [`Architecture`] is what was typed. Preparing it finds its pretrained model, and gives a
//! [`Blueprint`], from which a [`Reader`] turns each recording into an [`Input`]. A [`Network`] is
//! one or more encoders under one head, and [`Course::train`] takes it to a [`Trained`] one. Nothing
//! here knows of subjects or folds: the caller chooses the lessons, and those that are held out.

mod architecture;
mod blueprint;
pub(crate) mod encoders;
mod frozen;
mod input;
mod network;
mod reading;
#[cfg(test)]
mod tests;
mod tokens;
mod trained;
mod training;

pub use architecture::{Architecture, Tasks, network_names};
pub use blueprint::{Blueprint, Prepared};
pub use input::{Input, Material, Piece};
pub use network::{Answer, Case, Lesson, Network};
pub use reading::Reader;
pub(crate) use reading::spectrogram;
pub use trained::Trained;
pub use training::{Course, Losses};
