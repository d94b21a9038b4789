//! A matrix of weights in full precision, with its gradient and AdamW's update of it
//! (Loshchilov and Hutter 2019).

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use burn::tensor::{Gradients, Tensor};
use rayon::prelude::*;

use crate::engine::{Engine, values, with_values, with_values_mut};
use crate::kernels::math;

const BETAS: [f32; 2] = [0.9, 0.999];
const EPSILON: f32 = 1e-8;
const WEIGHT_DECAY: f32 = 0.01;
/// A thread updates this many values at a time.
const SHARE: usize = 1 << 14;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Role {
    /// A product's weights. Only these decay.
    Weights,
    /// A bias, or a normalisation's scale.
    Vector,
    /// Embeddings, most of whose rows a study never uses.
    Embedding,
}

/// One step of the optimiser.
#[derive(Clone, Copy)]
pub(crate) struct Update {
    /// From 1.
    pub step: usize,
    pub learning_rate: f32,
    /// What gradients are multiplied by, which clips them.
    pub gain: f32,
}

struct Learning {
    /// The gradient, and the running means of it and of its square.
    tensors: [Tensor<2>; 3],
    /// What the plain twins are reading, until the next update.
    leaf: Option<Tensor<2>>,
    /// Of a table, the rows that ever had a gradient. AdamW leaves the others as they are.
    used: Option<Vec<bool>>,
}

struct Inner {
    engine: Engine,
    name: String,
    role: Role,
    values: Mutex<Tensor<2>>,
    learning: Option<Mutex<Learning>>,
}

/// Its clones are the same parameter.
#[derive(Clone)]
pub struct Parameter(Arc<Inner>);

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Parameter {
    pub(crate) fn fixed(engine: &Engine, values: Tensor<2>) -> Self {
        let (engine, name, values) = (engine.clone(), String::new(), values.into());
        Self(Arc::new(Inner { engine, name, role: Role::Vector, values, learning: None }))
    }

    pub(crate) fn learned(engine: &Engine, name: String, role: Role, values: Tensor<2>) -> Self {
        let [rows, width] = values.dims();
        let learning = Learning {
            tensors: [(); 3].map(|()| engine.matrix(vec![0.0; rows * width], width)),
            leaf: None,
            used: (role == Role::Embedding).then(|| vec![false; rows]),
        };
        let (engine, values, learning) = (engine.clone(), values.into(), Some(learning.into()));
        Self(Arc::new(Inner { engine, name, role, values, learning }))
    }

    /// Its name in a file.
    pub fn name(&self) -> &str {
        &self.0.name
    }

    pub(crate) fn role(&self) -> Role {
        self.0.role
    }

    /// Its values as they stand.
    pub fn values(&self) -> Tensor<2> {
        locked(&self.0.values).clone()
    }

    /// Its shape in a file.
    pub fn shape(&self) -> Vec<usize> {
        self.values().dims()[usize::from(self.role() == Role::Vector)..].to_vec()
    }

    pub(super) fn read<T>(&self, read: impl FnOnce(&[f32]) -> T) -> T {
        with_values(&self.values(), read)
    }

    fn learning(&self) -> Option<MutexGuard<'_, Learning>> {
        self.0.learning.as_ref().map(locked)
    }

    /// The values for a plain twin, whose gradient is kept if the pass `is_tracked`.
    pub(super) fn leaf(&self, is_tracked: bool) -> Tensor<2> {
        match self.learning().filter(|_| is_tracked) {
            Some(mut learning) => {
                learning.leaf.get_or_insert_with(|| self.values().autodiff().require_grad()).clone()
            }
            None => self.values(),
        }
    }

    /// Takes up what burn found for the plain twins.
    pub(super) fn collect(&self, gradients: &mut Gradients) {
        let Some(mut learning) = self.learning() else { return };
        if let Some(found) = learning.leaf.as_ref().and_then(|leaf| leaf.grad_remove(gradients)) {
            learning.tensors[0] = learning.tensors[0].clone() + found;
        }
    }

    /// Lends the gradient to a fused operation, to add to.
    pub(super) fn add_gradient(&self, add: impl FnOnce(&mut [f32])) {
        if let Some(mut learning) = self.learning() {
            with_values_mut(&mut learning.tensors[0], add);
        }
    }

    pub(super) fn mark_used(&self, rows: &[u32]) {
        if let Some(used) = self.learning().as_mut().and_then(|learning| learning.used.as_mut()) {
            rows.iter().for_each(|&row| used[row as usize] = true);
        }
    }

    /// The gradient, and the two running means.
    pub fn state(&self) -> Option<[Tensor<2>; 3]> {
        Some(self.learning()?.tensors.clone())
    }

    /// Takes up running means that were saved.
    pub fn resume(&self, [mean, square]: [Tensor<2>; 2]) {
        let Some(mut learning) = self.learning() else { return };
        (learning.tensors[1], learning.tensors[2]) = (mean, square);
        learning.used.iter_mut().for_each(|used| used.fill(true));
    }

    /// The length of the pieces that are worked on, and whether each has any work.
    fn pieces<'a>(&self, used: Option<&'a [bool]>) -> (usize, impl Fn(usize) -> bool + use<'a>) {
        let length = if used.is_some() { self.values().dims()[1] } else { SHARE };
        (length, move |piece: usize| used.is_none_or(|used| used[piece]))
    }

    /// The sum of the gradient's squares.
    pub(crate) fn gradient_squares(&self) -> f64 {
        let Some(learning) = self.learning() else { return 0.0 };
        let gradient = &learning.tensors[0];
        let Some(kernels) = self.0.engine.kernels else {
            return values(gradient.clone().square().sum())[0].into();
        };
        let (length, is_used) = self.pieces(learning.used.as_deref());
        let of_piece = |(_, piece): (usize, &[f32])| {
            f64::from(kernels.vectorised(
                #[inline(always)]
                || math::sum(piece, |value| value * value),
            ))
        };
        with_values(gradient, |gradient| {
            let pieces = gradient.par_chunks(length).enumerate().filter(|piece| is_used(piece.0));
            pieces.map(of_piece).collect::<Vec<_>>().into_iter().sum()
        })
    }

    /// Takes one step, and clears the gradient.
    pub(crate) fn update(&self, Update { step, learning_rate: rate, gain }: Update) {
        let Some(mut learning) = self.learning() else { return };
        let Learning { tensors: [gradient, mean, square], used, leaf } = &mut *learning;
        *leaf = None;
        let (length, is_used) = self.pieces(used.as_deref());
        let [first, second] = BETAS.map(|beta| 1.0 - beta.powi(step as i32));
        let (stride, spread) = (rate / first, second.sqrt().recip());
        let kept = if self.role() == Role::Weights { 1.0 - rate * WEIGHT_DECAY } else { 1.0 };
        let weights = &mut *locked(&self.0.values);
        let Some(kernels) = self.0.engine.kernels else {
            let clipped = std::mem::replace(gradient, gradient.zeros_like()) * gain;
            *mean = mean.clone() * BETAS[0] + clipped.clone() * (1.0 - BETAS[0]);
            *square = square.clone() * BETAS[1] + clipped.square() * (1.0 - BETAS[1]);
            let change = mean.clone() * stride / (square.clone().sqrt() * spread + EPSILON);
            return *weights = weights.clone() * kept - change;
        };
        let of_piece = |weights: &mut [f32], gradient: &mut [f32], means: [&mut [f32]; 2]| {
            let [mean, square] = means;
            let all = weights.iter_mut().zip(gradient).zip(mean.iter_mut().zip(square));
            kernels.vectorised(
                #[inline(always)]
                || {
                    for ((weight, gradient), (mean, square)) in all {
                        let clipped = std::mem::take(gradient) * gain;
                        *mean = *mean * BETAS[0] + clipped * (1.0 - BETAS[0]);
                        *square = *square * BETAS[1] + clipped * clipped * (1.0 - BETAS[1]);
                        *weight =
                            *weight * kept - *mean * stride / (square.sqrt() * spread + EPSILON);
                    }
                },
            );
        };
        let of_all = |all: [&mut [f32]; 4]| {
            let [a, b, c, d] = all.map(|values| values.par_chunks_mut(length));
            let pieces = (a, b, c, d).into_par_iter().enumerate().filter(|piece| is_used(piece.0));
            pieces.for_each(|(_, (a, b, c, d))| of_piece(a, b, [c, d]));
        };
        with_values_mut(weights, |a| {
            with_values_mut(gradient, |b| {
                with_values_mut(mean, |c| with_values_mut(square, |d| of_all([a, b, c, d])));
            });
        });
    }
}
