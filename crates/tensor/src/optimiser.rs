//! A step of training: warm-up and decay of the rate, clipping, and the update.

use rayon::prelude::*;

use crate::error::{NeuralError, Result};
use crate::ops::{Parameter, Update};

/// The share of the steps over which the rate rises.
pub const WARM_UP: f64 = 0.1;
/// The gradient of all parameters together is cut to this length.
const LONGEST_GRADIENT: f64 = 1.0;

/// Takes step `step`, from 1, of `steps`. Each group of parameters has its own highest rate.
pub fn update(groups: &[(&[Parameter], f32)], step: usize, steps: usize) -> Result<()> {
    let all: Vec<(&Parameter, f32)> = groups
        .iter()
        .flat_map(|&(parameters, rate)| parameters.iter().map(move |one| (one, rate)))
        .collect();
    let squares: Vec<f64> =
        all.par_iter().map(|(parameter, _)| parameter.gradient_squares()).collect();
    let length = squares.into_iter().sum::<f64>().sqrt();
    if !length.is_finite() {
        return Err(NeuralError::Diverged);
    }
    let gain = (LONGEST_GRADIENT / (length + 1e-6)).min(1.0) as f32;
    let share = share_of_rate(step, steps);
    all.par_iter()
        .for_each(|(parameter, rate)| parameter.update(Update { step, rate: rate * share, gain }));
    Ok(())
}

/// It rises in a line, and falls in one that reaches nothing just after the last step.
fn share_of_rate(step: usize, steps: usize) -> f32 {
    let rising = (WARM_UP * steps as f64).ceil() as f32;
    (step as f32 / rising)
        .min((steps + 1).saturating_sub(step) as f32 / (steps as f32 + 1.0 - rising))
}
