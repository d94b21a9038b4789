use std::borrow::Cow;

use burn::tensor::Tensor;
use half::bf16;
use safetensors::tensor::{Dtype, View};

use crate::engine::with_values;
use crate::ops::{Parameter, Role};

/// A tensor on its way to a file.
pub struct SavedTensor {
    values: Tensor<2>,
    shape: Vec<usize>,
    dtype: Dtype,
}

impl SavedTensor {
    /// `values` are the parameter's own, or of the same shape.
    pub fn exact(parameter: &Parameter, values: Tensor<2>) -> Self {
        Self { values, shape: parameter.shape(), dtype: Dtype::F32 }
    }

    /// The kernels read a product's weights as bf16, so keeping only that changes no result.
    pub fn as_kernels_read(parameter: &Parameter) -> Self {
        let dtype = if parameter.role() == Role::Weights { Dtype::BF16 } else { Dtype::F32 };
        Self { dtype, ..Self::exact(parameter, parameter.values()) }
    }
}

impl View for SavedTensor {
    fn dtype(&self) -> Dtype {
        self.dtype
    }

    fn shape(&self) -> &[usize] {
        &self.shape
    }

    fn data(&self) -> Cow<'_, [u8]> {
        with_values(&self.values, |values| match self.dtype {
            Dtype::F32 => bytemuck::cast_slice(values).to_vec().into(),
            _ => values.iter().flat_map(|&value| bf16::from_f32(value).to_le_bytes()).collect(),
        })
    }

    fn data_len(&self) -> usize {
        self.shape.iter().product::<usize>() * self.dtype.bitsize() / 8
    }
}

/// The bytes of a safetensors file.
pub fn to_bytes(tensors: impl IntoIterator<Item = (String, SavedTensor)>) -> Vec<u8> {
    safetensors::serialize(tensors, None).expect("each tensor's shape is that of its values")
}
