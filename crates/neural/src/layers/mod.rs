//! The layers of a transformer, which every model shares.

mod attention;
mod plan;
mod positions;
mod stacks;

use burn::tensor::Tensor;
pub(crate) use plan::Plan;
pub(crate) use positions::Positions;
pub(crate) use stacks::{DecoderBlock, Encoder};

use crate::engine::Engine;

/// The rows, with rows of zeros before and after.
pub(crate) fn padded(engine: &Engine, x: Tensor<2>, before: usize, after: usize) -> Tensor<2> {
    let width = x.dims()[1];
    let zeros = |rows: usize| (rows > 0).then(|| engine.matrix(vec![0.0; rows * width], width));
    Tensor::cat([zeros(before), Some(x), zeros(after)].into_iter().flatten().collect(), 0)
}
