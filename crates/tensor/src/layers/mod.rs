//! The layers of a transformer, which every model shares.

mod attention;
mod config;
mod positions;
mod stacks;

pub use config::StackConfig;
pub use positions::PositionalEncoding;
pub use stacks::{DecoderBlock, Encoder};
