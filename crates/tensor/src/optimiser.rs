//! A step of training: warm-up and decay of the learning rate, gradient clipping, and AdamW's update.

use rayon::prelude::*;

use crate::error::{NeuralError, Result};
use crate::ops::{Parameter, Update};

/// The share of the steps over which the learning rate rises.
pub const WARM_UP: f64 = 0.1;
/// The gradient of all parameters together is cut to this length.
const MAX_GRADIENT_NORM: f64 = 1.0;

/// Takes step `step`, from 1, of `steps`. Each group of parameters has its own peak learning rate.
pub fn update(groups: &[(&[Parameter], f32)], step: usize, steps: usize) -> Result<()> {
    let all = groups.iter().flat_map(|&(group, rate)| group.iter().map(move |one| (one, rate)));
    let all: Vec<(&Parameter, f32)> = all.collect();
    let squares: Vec<f64> =
        all.par_iter().map(|(parameter, _)| parameter.gradient_squares()).collect();
    let length = squares.into_iter().sum::<f64>().sqrt();
    if !length.is_finite() {
        return Err(NeuralError::Diverged);
    }
    let gain = (MAX_GRADIENT_NORM / (length + 1e-6)).min(1.0) as f32;
    let share = schedule(step, steps);
    all.par_iter().for_each(|(parameter, rate)| {
        parameter.update(Update { step, learning_rate: rate * share, gain })
    });
    Ok(())
}

/// The share of the peak learning rate.
/// It rises in a line, and falls in one that reaches nothing just after the last step.
fn schedule(step: usize, steps: usize) -> f32 {
    let rising = (WARM_UP * steps as f64).ceil() as f32;
    (step as f32 / rising)
        .min((steps + 1).saturating_sub(step) as f32 / (steps as f32 + 1.0 - rising))
}
