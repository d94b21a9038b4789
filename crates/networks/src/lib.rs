//! Networks that learn a label from words or sound.
//!
//! An [`Architecture`] is what was typed. Preparing it finds its pretrained model, and gives a
//! [`Blueprint`], from which a [`Reader`] turns each recording into an [`Input`]. A [`Network`] is
//! one or more encoders under one head, and [`Course::train`] takes it to a [`Trained`] one. Nothing
//! here knows of subjects or folds: the caller chooses the lessons, and those that are held out.
//! [`Pretraining`] prepares the audio transformer on transcribed speech.

mod architecture;
mod blueprint;
mod encoders;
mod frozen;
mod input;
mod network;
mod pretraining;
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
pub use pretraining::{Marks, Pretraining, Spelled};
pub use reading::Reader;
pub use trained::Trained;
pub use training::{Course, Losses};
