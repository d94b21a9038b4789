//! A product with weights, its bias, and what follows it. A convolution is the same product, on
//! rows that overlap.

use burn::tensor::activation::gelu;
use burn::tensor::{Int, Tensor, TensorData};
use rayon::prelude::*;

use super::{BLOCK, side_by_side};
use crate::engine::{Engine, with_values};
use crate::kernels::{Kernels, Left, PANEL, Packed, math};

/// The weights that a thread reads and packs at a time, in outputs.
const LOADED_TOGETHER: usize = 4 * PANEL;
/// With few rows, a thread takes at least this many weights.
const LEAST_SHARE: usize = 1 << 16;

/// What is done to a product before it is stored.
#[derive(Clone, Copy)]
pub(crate) enum Then<'a> {
    Nothing,
    Gelu,
    Add(&'a Tensor<2>),
}

/// Each output row reads `size` input rows, and the next starts `stride` rows on.
#[derive(Clone, Copy)]
pub(crate) struct Windows {
    pub size: usize,
    pub stride: usize,
}

enum Weights {
    Fused(Kernels, Packed, Vec<f32>),
    /// A row for each output.
    Plain(Box<(Tensor<2>, Tensor<1>)>),
}

pub(crate) struct Linear {
    engine: Engine,
    weights: Weights,
}

impl Linear {
    /// There is an output for each value of `bias`. `read` gives the weights of a range of outputs,
    /// one output's after another, so that they are never all in memory unpacked.
    pub fn new<E: Send>(
        engine: &Engine,
        inputs: usize,
        bias: Vec<f32>,
        read: impl Fn(std::ops::Range<usize>) -> Result<Vec<f32>, E> + Sync,
    ) -> Result<Self, E> {
        let outputs = bias.len();
        let weights = match engine.kernels {
            None => Weights::Plain(Box::new((
                engine.matrix(read(0..outputs)?, inputs),
                engine.vector(bias),
            ))),
            Some(kernels) => {
                let pack = |first: usize| {
                    let (mut part, values) = (
                        Packed::empty(inputs, 0),
                        read(first..outputs.min(first + LOADED_TOGETHER))?,
                    );
                    kernels.vectorised(
                        #[inline(always)]
                        || part.push_columns(values.chunks_exact(inputs)),
                    );
                    Ok(part.panels)
                };
                let parts: Vec<_> = (0..outputs)
                    .into_par_iter()
                    .step_by(LOADED_TOGETHER)
                    .map(pack)
                    .collect::<Result<_, E>>()?;
                let panels = parts.into_iter().flatten().collect();
                Weights::Fused(kernels, Packed { panels, depth: inputs, columns: outputs }, bias)
            }
        };
        Ok(Self { engine: engine.clone(), weights })
    }

    pub fn of_values(engine: &Engine, weights: &[f32], bias: Vec<f32>) -> Self {
        let inputs = weights.len() / bias.len();
        let read = |outputs: std::ops::Range<usize>| {
            Ok(weights[outputs.start * inputs..outputs.end * inputs].to_vec())
        };
        let Ok::<_, std::convert::Infallible>(linear) = Self::new(engine, inputs, bias, read);
        linear
    }

    pub fn apply(&self, x: &Tensor<2>, then: Then) -> Tensor<2> {
        self.convolve(x, Windows { size: 1, stride: 1 }, then)
    }

    /// An output's weights are those for the window's first row, then those for its second.
    pub fn convolve(
        &self,
        x: &Tensor<2>,
        Windows { size, stride }: Windows,
        then: Then,
    ) -> Tensor<2> {
        let [length, width] = x.dims();
        let rows = (length - size) / stride + 1;
        match &self.weights {
            Weights::Fused(kernels, weights, bias) => {
                assert_eq!(size * width, weights.depth);
                let run = |added: &[f32]| {
                    let product = Product {
                        kernels: *kernels,
                        weights,
                        bias,
                        added,
                        is_gelu: matches!(then, Then::Gelu),
                    };
                    with_values(x, |x| product.of(x, rows, stride * width))
                };
                let values =
                    if let Then::Add(added) = then { with_values(added, run) } else { run(&[]) };
                self.engine.matrix(values, weights.columns)
            }
            Weights::Plain(plain) => {
                let (weights, bias) = &**plain;
                let windows: Tensor<3> = x.clone().unfold(0, size, stride);
                let windows = windows.swap_dims(1, 2).reshape([rows, size * width]);
                let product =
                    windows.matmul(weights.clone().transpose()) + bias.clone().unsqueeze();
                match then {
                    Then::Nothing => product,
                    Then::Gelu => gelu(product),
                    Then::Add(added) => product + added.clone(),
                }
            }
        }
    }

    /// The weights of these outputs, which are their embeddings.
    pub fn rows(&self, outputs: &[u32]) -> Tensor<2> {
        match &self.weights {
            Weights::Fused(_, weights, _) => {
                let values = outputs.iter().flat_map(|&output| weights.column(output as usize));
                self.engine.matrix(values.collect(), weights.depth)
            }
            Weights::Plain(plain) => {
                let (weights, _) = &**plain;
                let places = TensorData::new(
                    outputs.iter().map(|&output| output as i32).collect(),
                    [outputs.len()],
                );
                weights.clone().select(0, Tensor::<1, Int>::from_data(places, &self.engine.device))
            }
        }
    }
}

struct Product<'a> {
    kernels: Kernels,
    weights: &'a Packed,
    bias: &'a [f32],
    /// Empty where nothing is added.
    added: &'a [f32],
    is_gelu: bool,
}

impl Product<'_> {
    /// Each row of the left-hand matrix starts `step` values after the one before.
    fn of(&self, x: &[f32], rows: usize, step: usize) -> Vec<f32> {
        let Packed { panels, depth, columns } = self.weights;
        let prepare = |left: &mut Left, rows: std::ops::Range<usize>| {
            self.kernels.prepare(left, *depth, rows.map(|row| &x[row * step..][..*depth]));
        };
        // With few rows the time goes in reading weights, so threads share those out instead.
        if rows <= 2 * BLOCK {
            let (mut left, mut blocks) = (Left::default(), vec![0.0; panels.len() * rows * PANEL]);
            prepare(&mut left, 0..rows);
            let shares = blocks
                .par_chunks_mut(rows * PANEL)
                .zip(panels)
                .with_min_len(LEAST_SHARE / (depth * PANEL));
            shares.for_each(|(block, panel)| self.kernels.multiply(&left, panel, block, PANEL));
            let mut out = side_by_side(&blocks, rows, PANEL, *columns);
            self.finish(&mut out, 0);
            return out;
        }
        let mut out = vec![0.0; rows * columns];
        let block = |left: &mut Left, (place, out): (usize, &mut [f32])| {
            let (first, count) = (place * BLOCK, out.len() / columns);
            prepare(left, first..first + count);
            let (whole, last) = panels.split_at(columns / PANEL);
            for (panel, column) in whole.iter().zip((0..).step_by(PANEL)) {
                self.kernels.multiply(left, panel, &mut out[column..], *columns);
            }
            if let [panel] = last {
                let mut spare = vec![0.0; count * PANEL];
                self.kernels.multiply(left, panel, &mut spare, PANEL);
                for (row, spare) in out.chunks_exact_mut(*columns).zip(spare.chunks_exact(PANEL)) {
                    row[whole.len() * PANEL..].copy_from_slice(&spare[..columns % PANEL]);
                }
            }
            self.finish(out, first);
        };
        out.par_chunks_mut(BLOCK * columns).enumerate().for_each_init(Left::default, block);
        out
    }

    fn finish(&self, out: &mut [f32], first_row: usize) {
        let added = self.added.get(first_row * self.bias.len()..).unwrap_or_default();
        self.kernels.vectorised(
            #[inline(always)]
            || {
                for row in out.chunks_exact_mut(self.bias.len()) {
                    let values = row.iter_mut().zip(self.bias);
                    match self.is_gelu {
                        true => values.for_each(|(value, bias)| *value = math::gelu(*value + bias)),
                        false => values.for_each(|(value, bias)| *value += bias),
                    }
                }
                out.iter_mut().zip(added).for_each(|(value, added)| *value += added);
            },
        );
    }
}
