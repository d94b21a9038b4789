//! A product with weights, its bias, and what follows it. A convolution is the same product, on
//! rows that overlap.

use std::borrow::Cow;

use burn::tensor::Tensor;
use rayon::prelude::*;

use super::autodiff::tracked;
use super::patches::{OUTSIDE, Patches};
use super::product::{Lhs, Product, add_in_order, add_weight_gradient, rounded};
use super::{BLOCK, Dropout, Epilogue, Parameter};
use crate::engine::{Engine, with_values};
use crate::kernels::{Bf16, Kernels, MatRef, PANEL, Packed, ToBf16, UninitBuffer, widened};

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
                    Ok(Packed::of_columns(kernels, MatRef::new(&values, inputs)).panels)
                };
                let firsts = (0..outputs).into_par_iter().step_by(LOADED_TOGETHER);
                let parts: Vec<_> = firsts.map(pack).collect::<Result<_, E>>()?;
                let panels = parts.into_iter().flatten().collect();
                Weights::Packed(Packed { panels, depth: inputs, columns: outputs })
            }
        };
        let bias = Parameter::fixed(engine, engine.row(bias));
        Ok(Self { engine: engine.clone(), weights, bias })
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
    pub fn apply(&self, x: &Tensor<2>, epilogue: Epilogue) -> Tensor<2> {
        // Every network comes through here often.
        phonara_workers::stop_if_asked();
        match self.engine.kernels {
            None => self.plain(x.clone(), epilogue),
            Some(kernels) if x.is_autodiff() => self.learning(kernels, x, None, epilogue),
            Some(_) => self.convolve(x, Windows { size: 1, stride: 1 }, epilogue),
        }
    }

    /// A convolution over one sequence, with no padding and no backward pass. An output's weights
    /// are those for the window's first row, then those for its second.
    pub fn convolve(
        &self,
        x: &Tensor<2>,
        Windows { size, stride }: Windows,
        epilogue: Epilogue,
    ) -> Tensor<2> {
        let [length, width] = x.dims();
        let (rows, depth) = ((length - size) / stride + 1, size * width);
        let Some(kernels) = self.engine.kernels else {
            let windows: Tensor<3> = x.clone().unfold(0, size, stride);
            return self.plain(windows.swap_dims(1, 2).reshape([rows, depth]), epilogue);
        };
        with_values(x, |values| {
            let windows = MatRef { values, rows, width: depth, stride: stride * width };
            self.fused(kernels, Lhs::F32(windows), epilogue, false).0
        })
    }

    /// A convolution whose padding is zeros. Only [`Patches::around`] pass a gradient on to `x`.
    pub fn over(&self, x: &Tensor<2>, patches: &Patches, epilogue: Epilogue) -> Tensor<2> {
        if let Some(kernels) = self.engine.kernels {
            return self.learning(kernels, x, Some(patches), epilogue);
        }
        let [rows, width] = x.dims();
        let padded = Tensor::cat(vec![x.clone(), self.engine.row(vec![0.0; width])], 0);
        let read = patches.rows.iter().map(|&row| if row == OUTSIDE { rows } else { row as usize });
        let windows = self.engine.rows_of(padded, read);
        self.plain(windows.reshape([patches.outputs(), patches.size * width]), epilogue)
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

    fn plain(&self, x: Tensor<2>, epilogue: Epilogue) -> Tensor<2> {
        let Weights::Full(weights) = &self.weights else { unreachable!("only kernels pack") };
        let [weights, bias] = [weights, &self.bias].map(|part| part.leaf(x.is_autodiff()));
        let product = x.matmul(weights.transpose()) + bias;
        match epilogue {
            Epilogue::None => product,
            Epilogue::Activate(activation) => activation.plain(product),
            Epilogue::Add(added, dropout) => dropout.apply(&self.engine, product) + added.clone(),
        }
    }

    fn fused(
        &self,
        kernels: Kernels,
        left: Lhs,
        epilogue: Epilogue,
        is_tracked: bool,
    ) -> (Tensor<2>, Vec<Bf16>) {
        // Packing weights afresh moves no more memory than keeping packed copies up to date would.
        let weights = match &self.weights {
            Weights::Packed(weights) => Cow::Borrowed(weights),
            Weights::Full(weights) => {
                let inputs = weights.values().dims()[1];
                let pack = |all: &[f32]| Packed::of_columns(kernels, MatRef::new(all, inputs));
                Cow::Owned(weights.read(pack))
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
        let (values, slopes) = match epilogue {
            Epilogue::None => run(None, Dropout::NONE, &[]),
            Epilogue::Activate(activation) => run(Some(activation), Dropout::NONE, &[]),
            Epilogue::Add(added, dropout) => with_values(added, |added| run(None, dropout, added)),
        };
        (self.engine.matrix(values, weights.columns), slopes)
    }

    /// The input is kept in bf16, which is all that the backward pass reads of it.
    fn learning(
        &self,
        kernels: Kernels,
        x: &Tensor<2>,
        patches: Option<&Patches>,
        epilogue: Epilogue,
    ) -> Tensor<2> {
        let (width, inputs) = (x.dims()[1], with_values(x, |x| rounded(kernels, x)));
        let left = Lhs::of(MatRef::new(&inputs, width), patches);
        let (result, slopes) = self.fused(kernels, left, epilogue, x.is_autodiff());
        let (true, Weights::Full(weights)) = (x.is_autodiff(), &self.weights) else {
            return result;
        };
        let (engine, weights, bias) = (self.engine.clone(), weights.clone(), self.bias.clone());
        let (patches, passes_back) = (patches.cloned(), x.is_tracked());
        let backward = move |gradient: &Tensor<2>| {
            let outputs = gradient.dims()[1];
            let errors = with_values(gradient, |all| errors(kernels, all, outputs, &slopes, &bias));
            let (errors, patches) = (MatRef::new(&errors, outputs), patches.as_ref());
            let inputs = Lhs::of(MatRef::new(&inputs, width), patches);
            weights.add_gradient(|total| add_weight_gradient(kernels, errors, inputs, total));
            passes_back.then(|| {
                let back = weights.read(|all| transposed(kernels, all, width, patches));
                let (passed, _) = Product::bare(kernels, &back).of(Lhs::of(errors, patches));
                engine.matrix(passed, width)
            })
        };
        match epilogue {
            Epilogue::Add(added, _) => {
                tracked([x, added], result, move |gradient| [backward(&gradient), Some(gradient)])
            }
            _ => tracked([x], result, move |gradient| [backward(&gradient)]),
        }
    }
}

/// The gradient of the bare product. Its sum over rows is added to the bias's.
fn errors(
    kernels: Kernels,
    gradient: &[f32],
    width: usize,
    slopes: &[Bf16],
    bias: &Parameter,
) -> Vec<Bf16> {
    let (mut errors, size) =
        (UninitBuffer::new(gradient.len()), (2 * BLOCK * width).max(1 << 15) / width * width);
    let of_block = |(place, (errors, gradient)): (usize, (&mut [Bf16], &[f32]))| {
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
                                (*error, *sum) = (product.to_bf16(), *sum + product);
                            }
                        }
                        None => {
                            for ((error, gradient), sum) in all {
                                (*error, *sum) = (gradient.to_bf16(), *sum + gradient);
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
    errors.into_vec()
}

/// The weights that take errors back to the input. For a convolution that is another convolution,
/// with each patch's rows in the opposite order.
fn transposed(kernels: Kernels, all: &[f32], width: usize, patches: Option<&Patches>) -> Packed {
    let Some(patches) = patches else { return Packed::of_rows(kernels, MatRef::new(all, width)) };
    assert!(patches.is_symmetric);
    let (weights, mut packed) = (MatRef::new(all, patches.size * width), Packed::empty(0, width));
    for offset in (0..patches.size).rev() {
        packed.push_rows(kernels, weights.columns(offset * width..(offset + 1) * width));
    }
    packed.finalise(kernels);
    packed
}
