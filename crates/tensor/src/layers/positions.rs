use burn::tensor::Tensor;

use crate::engine::Engine;

/// Sines and cosines that tell each row its place (Vaswani et al. 2017).
pub struct PositionalEncoding {
    engine: Engine,
    table: Tensor<2>,
}

impl PositionalEncoding {
    /// For the first `count` places.
    pub fn new(engine: &Engine, count: usize, width: usize) -> Self {
        let rates: Vec<f32> =
            (0..width).step_by(2).map(|at| 1e-4_f32.powf(at as f32 / width as f32)).collect();
        let row = |place: usize| {
            rates.iter().flat_map(move |rate| <[f32; 2]>::from((place as f32 * rate).sin_cos()))
        };
        let table = engine.matrix((0..count).flat_map(row).collect(), width);
        Self { engine: engine.clone(), table }
    }

    /// A row for each of these places.
    pub fn at(&self, places: impl IntoIterator<Item = usize>) -> Tensor<2> {
        self.engine.rows_of(self.table.clone(), places)
    }
}
