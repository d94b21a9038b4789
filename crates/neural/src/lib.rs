//! Neural networks on burn: speech recognition, the timing of transcripts, and learning a label.
//!
//! Each model is written once, on one set of layers. Under those lie a few operations, each fused
//! for the processor and each with a twin in plain burn, which runs on any [`Device`] and is the
//! reference in tests. [`Recogniser`] turns sound into timed words, and [`Aligner`] times words that
//! are already known. [`networks`] learn from words or sound, and [`Pretraining`] prepares one of them.

mod aligner;
mod checkpoint;
mod engine;
mod error;
mod hub;
mod kernels;
mod layers;
mod loss;
mod maker;
pub mod networks;
mod ops;
mod optimiser;
mod pretraining;
mod recogniser;
mod saving;
mod speech;
mod wav2vec2;
mod whisper;

pub use aligner::Aligner;
pub use engine::Device;
pub use error::NeuralError;
pub use hub::Downloads;
use phonara_audio::SampleRate;
pub use pretraining::{Marks, Pretraining, Spelled};
pub use recogniser::{Heard, Recogniser, Recognition};
pub use wav2vec2::Wav2Vec2;
pub use whisper::Whisper;

/// The rate that every model here listens at.
pub const RATE: SampleRate = SampleRate::of(16_000);
