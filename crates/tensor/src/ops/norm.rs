use burn::tensor::Tensor;
use rayon::prelude::*;

use super::autodiff::tracked;
use super::product::add_in_order;
use super::{Activation, BLOCK, Parameter};
use crate::engine::{Engine, with_values};
use crate::kernels::{Kernels, UninitBuffer, math};

/// Layer normalisation.
#[derive(Clone)]
pub struct LayerNorm {
    pub(crate) engine: Engine,
    pub(crate) scale: Parameter,
    pub(crate) shift: Parameter,
    pub(crate) epsilon: f32,
    /// With this, it has no backward pass.
    pub(crate) then_gelu: bool,
}

impl LayerNorm {
    /// The same, followed by GELU.
    pub fn with_gelu(self) -> Self {
        Self { then_gelu: true, ..self }
    }

    /// Normalises each row.
    pub fn apply(&self, x: &Tensor<2>) -> Tensor<2> {
        let Some(kernels) = self.engine.kernels else { return self.plain(x.clone()) };
        let [rows, width] = x.dims();
        let mut out = UninitBuffer::new(rows * width);
        let mut run = |x: &[f32], scale: &[f32], shift: &[f32]| {
            out.blocks(BLOCK * width).zip(x.par_chunks(BLOCK * width)).for_each(|(out, x)| {
                kernels.vectorised(
                    #[inline(always)]
                    || {
                        for (out, row) in out.chunks_exact_mut(width).zip(x.chunks_exact(width)) {
                            self.normalise(row, scale, shift, out);
                        }
                    },
                );
            });
        };
        with_values(x, |x| self.scale.read(|scale| self.shift.read(|shift| run(x, scale, shift))));
        let result = self.engine.matrix(out.into_vec(), width);
        if !x.is_autodiff() {
            return result;
        }
        assert!(!self.then_gelu);
        let (norm, input) = (self.clone(), x.clone().inner());
        tracked([x], result, move |gradient| {
            let passed = with_values(&input, |x| {
                with_values(&gradient, |gradient| {
                    norm.scale.read(|scale| norm.backward(kernels, x, gradient, scale))
                })
            });
            [Some(norm.engine.matrix(passed, width))]
        })
    }

    fn plain(&self, x: Tensor<2>) -> Tensor<2> {
        let [scale, shift] = [&self.scale, &self.shift].map(|part| part.leaf(x.is_autodiff()));
        let centred = x.clone() - x.mean_dim(1);
        let deviation = (centred.clone().square().mean_dim(1) + self.epsilon).sqrt();
        let normal = centred / deviation * scale + shift;
        if self.then_gelu { Activation::Gelu.plain(normal) } else { normal }
    }

    /// The row's mean, and one over its deviation.
    #[inline(always)]
    fn centre_and_gain(&self, row: &[f32]) -> (f32, f32) {
        let mean = math::sum(row, |value| value) / row.len() as f32;
        let variance = math::sum(row, |value| (value - mean) * (value - mean)) / row.len() as f32;
        (mean, (variance + self.epsilon).sqrt().recip())
    }

    #[inline(always)]
    fn normalise(&self, row: &[f32], scale: &[f32], shift: &[f32], out: &mut [f32]) {
        let (mean, gain) = self.centre_and_gain(row);
        for ((out, value), (scale, shift)) in out.iter_mut().zip(row).zip(scale.iter().zip(shift)) {
            *out = (value - mean) * gain * scale + shift;
        }
        if self.then_gelu {
            out.iter_mut().for_each(|value| *value = Activation::Gelu.at(*value).0);
        }
    }

    fn backward(&self, kernels: Kernels, x: &[f32], gradient: &[f32], scale: &[f32]) -> Vec<f32> {
        let (width, mut passed) = (scale.len(), UninitBuffer::new(x.len()));
        let of_block = |(passed, x, gradient): (&mut [f32], &[f32], &[f32])| {
            let [mut of_scale, mut of_shift, mut normal] = [(); 3].map(|()| vec![0.0; width]);
            let rows = x.chunks_exact(width).zip(gradient.chunks_exact(width));
            kernels.vectorised(
                #[inline(always)]
                || {
                    let (of_scale, normal) = (&mut of_scale[..width], &mut normal[..width]);
                    for (passed, (row, gradient)) in passed.chunks_exact_mut(width).zip(rows) {
                        let (mean, gain) = self.centre_and_gain(row);
                        for column in 0..width {
                            normal[column] = (row[column] - mean) * gain;
                            of_scale[column] += gradient[column] * normal[column];
                            passed[column] = gradient[column] * scale[column];
                        }
                        math::add(gradient, &mut of_shift);
                        let level = math::sum(passed, |value| value) / width as f32;
                        let along = math::dot(passed, normal) / width as f32;
                        for (passed, normal) in passed.iter_mut().zip(&*normal) {
                            *passed = (*passed - level - normal * along) * gain;
                        }
                    }
                },
            );
            (of_scale, of_shift)
        };
        let size = BLOCK * width;
        let blocks = (passed.blocks(size), x.par_chunks(size), gradient.par_chunks(size));
        let (of_scale, of_shift): (Vec<_>, Vec<_>) = blocks.into_par_iter().map(of_block).unzip();
        self.scale.add_gradient(|total| add_in_order(kernels, &of_scale, total));
        self.shift.add_gradient(|total| add_in_order(kernels, &of_shift, total));
        passed.into_vec()
    }
}
