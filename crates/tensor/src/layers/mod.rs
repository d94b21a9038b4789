//! The layers of a transformer, which every model shares.

mod attention;
mod plan;
mod positions;
mod stacks;

pub use plan::Plan;
pub use positions::Positions;
pub use stacks::{DecoderBlock, Encoder};
