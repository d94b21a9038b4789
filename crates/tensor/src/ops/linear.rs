//! A product with weights, its bias, and what follows it. A convolution is the same product, on
//! rows that overlap.

use std::borrow::Cow;

use burn::tensor::Tensor;
use rayon::prelude::*;

use super::bridge::tracked;
use super::product::{Left, Product, add_in_order, add_weight_gradient, halved};
use super::taps::{OUTSIDE, Taps};
use super::{BLOCK, Dropout, Parameter, Then};
use crate::engine::{Engine, with_values};
use crate::kernels::{Grid, Half, Halve, Kernels, PANEL, Packed, Unwritten, widened};

/// The weights that a thread reads and packs at a time, in outputs.
const LOADED_TOGETHER: usize = 4 * PANEL;

/// What a convolution's output rows read.
#[derive(Clone, Copy)]
pub struct Windows {
    /// The input rows that each reads.
    pub size: usize,
    /// How many rows on the next starts.
    pub stride: usize,
}

/// There is a row of weights for each output.
enum Weights {
    /// They will never change, and are kept only as the kernels read them.
    Packed(Packed),
    Full(Parameter),
}

/// A linear layer, or a convolution.
pub struct Linear {
    engine: Engine,
    weights: Weights,
    bias: Parameter,
}

impl Linear {
    pub(crate) fn learned(engine: &Engine, weights: Parameter, bias: Parameter) -> Self {
        Self { engine: engine.clone(), weights: Weights::Full(weights), bias }
    }

    /// There is an output for each value of `bias`. `read` gives the weights of a range of outputs,
    /// one output's after another, so that they are never all in memory unpacked.
    pub(crate) fn fixed<E: Send>(
        engine: &Engine,
        inputs: usize,
        bias: Vec<f32>,
        read: impl Fn(std::ops::Range<usize>) -> Result<Vec<f32>, E> + Sync,
    ) -> Result<Self, E> {
        let outputs = bias.len();
        let weights = match engine.kernels {
            None => {
                Weights::Full(Parameter::fixed(engine, engine.matrix(read(0..outputs)?, inputs)))
            }
            Some(kernels) => {
                let pack = |first: usize| {
                    let values = read(first..outputs.min(first + LOADED_TOGETHER))?;
                    Ok(Packed::of_columns(kernels, Grid::new(&values, inputs)).panels)
                };
                let firsts = (0..outputs).into_par_iter().step_by(LOADED_TOGETHER);
                let parts: Vec<_> = firsts.map(pack).collect::<Result<_, E>>()?;
                let panels = parts.into_iter().flatten().collect();
                Weights::Packed(Packed { panels, depth: inputs, columns: outputs })
            }
        };
        Ok(Self {
            engine: engine.clone(),
            weights,
            bias: Parameter::fixed(engine, engine.row(bias)),
        })
    }

    /// A fixed one, from the weights of one output after another.
    pub fn of_values(engine: &Engine, weights: &[f32], bias: Vec<f32>) -> Self {
        let inputs = weights.len() / bias.len();
        let read = |outputs: std::ops::Range<usize>| {
            Ok(weights[outputs.start * inputs..outputs.end * inputs].to_vec())
        };
        let Ok::<_, std::convert::Infallible>(linear) = Self::fixed(engine, inputs, bias, read);
        linear
    }

    /// An output row for each row of `x`.
    pub fn apply(&self, x: &Tensor<2>, then: Then) -> Tensor<2> {
        // Every network comes through here often.
        phonara_workers::stop_if_asked();
        match self.engine.kernels {
            None => self.plain(x.clone(), then),
            Some(kernels) if x.is_autodiff() => self.learning(kernels, x, None, then),
            Some(_) => self.convolve(x, Windows { size: 1, stride: 1 }, then),
        }
    }

    /// A convolution over one sequence, with no padding and no backward pass. An output's weights
    /// are those for the window's first row, then those for its second.
    pub fn convolve(
        &self,
        x: &Tensor<2>,
        Windows { size, stride }: Windows,
        then: Then,
    ) -> Tensor<2> {
        let [length, width] = x.dims();
        let (rows, stride, depth) = ((length - size) / stride + 1, stride, size * width);
        let Some(kernels) = self.engine.kernels else {
            let windows: Tensor<3> = x.clone().unfold(0, size, stride);
            return self.plain(windows.swap_dims(1, 2).reshape([rows, depth]), then);
        };
        with_values(x, |values| {
            let windows = Grid { values, rows, width: depth, stride: stride * width };
            self.fused(kernels, Left::Floats(windows), then, false).0
        })
    }

    /// A convolution whose padding is zeros. Only [`Taps::around`] pass a gradient on to `x`.
    pub fn over(&self, x: &Tensor<2>, taps: &Taps, then: Then) -> Tensor<2> {
        if let Some(kernels) = self.engine.kernels {
            return self.learning(kernels, x, Some(taps), then);
        }
        let [rows, width] = x.dims();
        let padded = Tensor::cat(vec![x.clone(), self.engine.row(vec![0.0; width])], 0);
        let read = taps.rows.iter().map(|&row| if row == OUTSIDE { rows } else { row as usize });
        let windows = self.engine.rows_of(padded, read);
        self.plain(windows.reshape([taps.outputs(), taps.size * width]), then)
    }

    /// The weights of these outputs, which are their embeddings.
    pub fn rows(&self, outputs: &[u32]) -> Tensor<2> {
        let outputs = outputs.iter().map(|&output| output as usize);
        match &self.weights {
            Weights::Packed(weights) => {
                let values = outputs.flat_map(|output| weights.column(output));
                self.engine.matrix(values.collect(), weights.depth)
            }
            Weights::Full(weights) => self.engine.rows_of(weights.values(), outputs),
        }
    }

    fn plain(&self, x: Tensor<2>, then: Then) -> Tensor<2> {
        let Weights::Full(weights) = &self.weights else { unreachable!("only kernels pack") };
        let [weights, bias] = [weights, &self.bias].map(|part| part.leaf(x.is_autodiff()));
        let product = x.matmul(weights.transpose()) + bias;
        match then {
            Then::Nothing => product,
            Then::Activate(activation) => activation.plain(product),
            Then::Add(added, dropout) => dropout.apply(&self.engine, product) + added.clone(),
        }
    }

    fn fused(
        &self,
        kernels: Kernels,
        left: Left,
        then: Then,
        is_tracked: bool,
    ) -> (Tensor<2>, Vec<Half>) {
        // Packing weights afresh moves no more memory than keeping packed copies up to date would.
        let weights = match &self.weights {
            Weights::Packed(weights) => Cow::Borrowed(weights),
            Weights::Full(weights) => {
                let inputs = weights.values().dims()[1];
                Cow::Owned(weights.read(|all| Packed::of_columns(kernels, Grid::new(all, inputs))))
            }
        };
        let run = |activation: Option<_>, dropout: Dropout, added: &[f32]| {
            let keeps_slopes = is_tracked && (activation.is_some() || dropout.is_on());
            let weights = &weights;
            self.bias.read(|bias| {
                Product { kernels, weights, bias, activation, dropout, added, keeps_slopes }
                    .of(left)
            })
        };
        let (values, slopes) = match then {
            Then::Nothing => run(None, Dropout::NONE, &[]),
            Then::Activate(activation) => run(Some(activation), Dropout::NONE, &[]),
            Then::Add(added, dropout) => with_values(added, |added| run(None, dropout, added)),
        };
        (self.engine.matrix(values, weights.columns), slopes)
    }

    /// The input is kept in bf16, which is all that the backward pass reads of it.
    fn learning(
        &self,
        kernels: Kernels,
        x: &Tensor<2>,
        taps: Option<&Taps>,
        then: Then,
    ) -> Tensor<2> {
        let (width, inputs) = (x.dims()[1], with_values(x, |x| halved(kernels, x)));
        let left = Left::of(Grid::new(&inputs, width), taps);
        let (result, slopes) = self.fused(kernels, left, then, x.is_autodiff());
        let (true, Weights::Full(weights)) = (x.is_autodiff(), &self.weights) else {
            return result;
        };
        let (engine, weights, bias) = (self.engine.clone(), weights.clone(), self.bias.clone());
        let (taps, passes_back) = (taps.cloned(), x.is_tracked());
        let reverse = move |gradient: &Tensor<2>| {
            let outputs = gradient.dims()[1];
            let errors = with_values(gradient, |all| errors(kernels, all, outputs, &slopes, &bias));
            let (errors, taps) = (Grid::new(&errors, outputs), taps.as_ref());
            let inputs = Left::of(Grid::new(&inputs, width), taps);
            weights.add_gradient(|total| add_weight_gradient(kernels, errors, inputs, total));
            passes_back.then(|| {
                let turned = weights.read(|all| turned_round(kernels, all, width, taps));
                engine.matrix(Product::bare(kernels, &turned).of(Left::of(errors, taps)).0, width)
            })
        };
        match then {
            Then::Add(added, _) => {
                tracked([x, added], result, move |gradient| [reverse(&gradient), Some(gradient)])
            }
            _ => tracked([x], result, move |gradient| [reverse(&gradient)]),
        }
    }
}

/// The gradient of the bare product. Its sum over rows is added to the bias's.
fn errors(
    kernels: Kernels,
    gradient: &[f32],
    width: usize,
    slopes: &[Half],
    bias: &Parameter,
) -> Vec<Half> {
    let (mut errors, size) =
        (Unwritten::new(gradient.len()), (2 * BLOCK * width).max(1 << 15) / width * width);
    let of_block = |(place, (errors, gradient)): (usize, (&mut [Half], &[f32]))| {
        let mut sums = vec![0.0; width];
        let rows = errors.chunks_exact_mut(width).zip(gradient.chunks_exact(width));
        kernels.vectorised(
            #[inline(always)]
            || {
                for ((errors, gradient), first) in rows.zip((place * size..).step_by(width)) {
                    let all = errors.iter_mut().zip(gradient).zip(&mut sums);
                    match slopes.get(first..first + width) {
                        Some(slopes) => {
                            for (((error, gradient), sum), &slope) in all.zip(slopes) {
                                let product = gradient * widened(slope);
                                (*error, *sum) = (product.half(), *sum + product);
                            }
                        }
                        None => {
                            for ((error, gradient), sum) in all {
                                (*error, *sum) = (gradient.half(), *sum + gradient);
                            }
                        }
                    }
                }
            },
        );
        sums
    };
    let blocks = errors.blocks(size).zip(gradient.par_chunks(size)).enumerate();
    let sums: Vec<Vec<f32>> = blocks.map(of_block).collect();
    bias.add_gradient(|total| add_in_order(kernels, &sums, total));
    errors.written()
}

/// The weights that take errors back to the input. For a convolution that is another convolution,
/// with its taps in the opposite order.
fn turned_round(kernels: Kernels, weights: &[f32], width: usize, taps: Option<&Taps>) -> Packed {
    let Some(taps) = taps else { return Packed::of_rows(kernels, Grid::new(weights, width)) };
    assert!(taps.is_mirrored);
    let (weights, mut turned) = (Grid::new(weights, taps.size * width), Packed::empty(0, width));
    for tap in (0..taps.size).rev() {
        turned.push_rows(kernels, weights.columns(tap * width..(tap + 1) * width));
    }
    turned.settle(kernels);
    turned
}
