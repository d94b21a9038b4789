//! The operations that layers are made of. Each is fused for the processor, and has a plain twin.
//!
//! Activations are matrices with a row for each frame or token.

mod attention;
mod linear;
mod norm;
#[cfg(test)]
mod tests;

pub(crate) use attention::{Memory, attend};
pub(crate) use linear::{Linear, Then, Windows};
pub(crate) use norm::Norm;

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
