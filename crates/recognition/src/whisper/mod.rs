//! Whisper (Radford et al. 2022): the network, its vocabulary, and the search for the likeliest text.

mod config;
mod encoder;
mod model;
mod network;
mod search;
mod vocabulary;

pub(crate) use encoder::WINDOW_FRAMES;
pub use encoder::WhisperEncoder;
pub use model::Whisper;
pub(crate) use search::{BeamSearch, Decoded};
pub(crate) use vocabulary::DecodedWord;
