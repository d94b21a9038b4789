//! Layer normalisation.

use burn::tensor::Tensor;
use burn::tensor::activation::gelu;
use burn::tensor::module::layer_norm;
use rayon::prelude::*;

use super::BLOCK;
use crate::engine::{Engine, with_values};
use crate::kernels::math;

pub(crate) struct Norm {
    pub engine: Engine,
    pub scale: Tensor<1>,
    pub shift: Tensor<1>,
    pub epsilon: f32,
    pub then_gelu: bool,
}

impl Norm {
    pub fn apply(&self, x: &Tensor<2>) -> Tensor<2> {
        let Some(kernels) = self.engine.kernels else {
            let normal = layer_norm(
                x.clone(),
                self.scale.clone(),
                Some(self.shift.clone()),
                self.epsilon.into(),
            );
            return if self.then_gelu { gelu(normal) } else { normal };
        };
        let [rows, width] = x.dims();
        let mut out = vec![0.0; rows * width];
        let mut run = |x: &[f32], scale: &[f32], shift: &[f32]| {
            out.par_chunks_mut(BLOCK * width).zip(x.par_chunks(BLOCK * width)).for_each(
                |(out, x)| {
                    kernels.vectorised(
                        #[inline(always)]
                        || {
                            for (out, row) in out.chunks_exact_mut(width).zip(x.chunks_exact(width))
                            {
                                self.normalise(row, scale, shift, out);
                            }
                        },
                    );
                },
            );
        };
        with_values(x, |x| {
            with_values(&self.scale, |scale| with_values(&self.shift, |shift| run(x, scale, shift)))
        });
        self.engine.matrix(out, width)
    }

    #[inline(always)]
    fn normalise(&self, row: &[f32], scale: &[f32], shift: &[f32], out: &mut [f32]) {
        let mean = math::sum(row, |value| value) / row.len() as f32;
        let variance = math::sum(row, |value| (value - mean) * (value - mean)) / row.len() as f32;
        let gain = (variance + self.epsilon).sqrt().recip();
        for ((out, value), (scale, shift)) in out.iter_mut().zip(row).zip(scale.iter().zip(shift)) {
            *out = (value - mean) * gain * scale + shift;
        }
        if self.then_gelu {
            out.iter_mut().for_each(|value| *value = math::gelu(*value));
        }
    }
}
