//! The operations that layers are made of. Each is fused for the processor, and has a plain twin.
//!
//! Activations are matrices with a row for each frame or token. A batch is its [`Sequences`] one
//! after another, which equals padding and masking them, and does none of the padding's work. An
//! operation prepares its backward pass where its input has autodiff on.

mod activation;
mod attention;
mod blocks;
mod bridge;
mod linear;
mod lstm;
mod norm;
mod parameter;
mod pass;
mod pooling;
mod product;
mod sequences;
mod table;
mod taps;
#[cfg(test)]
mod tests;

pub use activation::{Activation, Then};
pub use attention::Memory;
pub(crate) use attention::{Attending, attend};
use blocks::{BLOCK, side_by_side};
pub use bridge::backward;
pub use linear::{Linear, Windows};
pub use lstm::Lstm;
pub use norm::Norm;
pub use parameter::Parameter;
pub(crate) use parameter::{Role, Update};
pub use pass::{Dropout, Pass};
pub use pooling::{greatest, pooled};
pub use sequences::Sequences;
pub use table::Table;
pub use taps::Taps;
