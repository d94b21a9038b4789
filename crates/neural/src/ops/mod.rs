//! The operations that layers are made of. Each is fused for the processor, and has a plain twin.
//!
//! Activations are matrices with a row for each frame or token. A batch is its [`Sequences`] one
//! after another, which equals padding and masking them, and does none of the padding's work. An
//! operation prepares its backward pass where its input has autodiff on.

mod activation;
mod attention;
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

pub(crate) use activation::{Activation, Then};
pub(crate) use attention::{Attending, Memory, attend};
pub(crate) use bridge::backward;
pub(crate) use linear::{Linear, Windows};
pub(crate) use lstm::Lstm;
pub(crate) use norm::Norm;
pub(crate) use parameter::{Parameter, Role, Update};
pub(crate) use pass::{Dropout, Pass};
pub(crate) use pooling::{greatest, pooled};
pub(crate) use sequences::Sequences;
pub(crate) use table::Table;
pub(crate) use taps::Taps;

/// A thread takes this many rows at a time: enough to pay for fetching the weights, and few enough
/// to stay in its cache.
const BLOCK: usize = 10 * crate::kernels::TILE;

/// Lays blocks of `width` columns, each with all `rows`, side by side; `kept` columns in all.
fn side_by_side(blocks: &[f32], rows: usize, width: usize, kept: usize) -> Vec<f32> {
    let mut joined = Vec::with_capacity(rows * kept);
    for row in 0..rows {
        for (block, first) in blocks.chunks_exact(rows * width).zip((0..).step_by(width)) {
            joined.extend_from_slice(&block[row * width..][..width.min(kept - first)]);
        }
    }
    joined
}
