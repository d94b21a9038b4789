use burn::tensor::Tensor;

use crate::engine::Engine;
use crate::ops::{Dropout, Sequences, Then};

/// Sines and cosines that tell each row its place (Vaswani et al. 2017).
pub struct Positions {
    engine: Engine,
    table: Tensor<2>,
}

impl Positions {
    /// For the first `count` places.
    pub fn new(engine: &Engine, count: usize, width: usize) -> Self {
        let rates: Vec<f32> =
            (0..width).step_by(2).map(|at| 1e-4_f32.powf(at as f32 / width as f32)).collect();
        let row = |place: usize| {
            rates.iter().flat_map(move |rate| <[f32; 2]>::from((place as f32 * rate).sin_cos()))
        };
        Self {
            engine: engine.clone(),
            table: engine.matrix((0..count).flat_map(row).collect(), width),
        }
    }

    /// A row for each of these places.
    pub fn at(&self, places: impl IntoIterator<Item = usize>) -> Tensor<2> {
        self.engine.rows_of(self.table.clone(), places)
    }

    /// What `linear` gives, with each row's position added.
    pub fn added_to(
        &self,
        sequences: &Sequences,
        linear: impl FnOnce(Then) -> Tensor<2>,
    ) -> Tensor<2> {
        linear(Then::Add(&self.at(sequences.positions()), Dropout::NONE))
    }
}
