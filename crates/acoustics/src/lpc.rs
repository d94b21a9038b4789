//! Linear prediction, and the resonances of a predictor. A predictor `a` is the polynomial
//! 1 + a[0] z^-1 + a[1] z^-2 and so on, whose output is the error of prediction.

use std::f64::consts::TAU;

use faer::prelude::Solve;
use faer::{Mat, Side};
use realfft::num_complex::Complex64;

use crate::kernels::dot;

/// Burg's method, which minimises the forward and backward errors together (Andersen 1974).
#[inline(always)]
pub(crate) fn burg(samples: &[f32], order: usize) -> Vec<f64> {
    let (mut forward, mut backward) = (samples.to_vec(), samples.to_vec());
    let mut predictor: Vec<f64> = Vec::with_capacity(order);
    for stage in 1..=order.min(samples.len().saturating_sub(1)) {
        let (ahead, behind) = (&mut forward[stage..], &mut backward[..samples.len() - stage]);
        let energy = dot(ahead, ahead) + dot(behind, behind);
        let reflection = if energy > 0.0 { -2.0 * dot(ahead, behind) / energy } else { 0.0 };
        for (ahead, behind) in ahead.iter_mut().zip(behind) {
            (*ahead, *behind) = (*ahead + reflection * *behind, *behind + reflection * *ahead);
        }
        let reflection = f64::from(reflection);
        let mirrored = predictor.iter().zip(predictor.iter().rev());
        predictor = mirrored.map(|(a, mirror)| a + reflection * mirror).collect();
        predictor.push(reflection);
    }
    predictor
}

/// The error of prediction for each sample that has enough before it.
#[inline(always)]
pub(crate) fn residual(samples: &[f32], predictor: &[f64]) -> Vec<f32> {
    let order = predictor.len();
    let mut errors = samples[order..].to_vec();
    for (lag, &coefficient) in (1..).zip(predictor) {
        for (error, earlier) in errors.iter_mut().zip(&samples[order - lag..]) {
            *error += coefficient as f32 * earlier;
        }
    }
    errors
}

/// Refits a predictor with little weight on the samples that it predicts worst (Lee 1988). Those
/// are the glottal pulses, which otherwise pull a high voice's formants towards its harmonics.
#[inline(always)]
pub(crate) fn without_pulses(samples: &[f32], predictor: &[f64]) -> Option<Vec<f64>> {
    let order = predictor.len();
    let errors = residual(samples, predictor);
    let floor = 0.02 * dot(&errors, &errors) / errors.len() as f32;
    let mut weights = vec![0.0; errors.len()];
    for (weight, near) in weights[1..].iter_mut().zip(errors.windows(3)) {
        *weight = floor
            / (floor + 0.5 * near[1] * near[1] + 0.25 * (near[0] * near[0] + near[2] * near[2]));
    }
    let lagged = |lag: usize| &samples[order - lag..samples.len() - lag];
    let (mut normal, mut right) = (Mat::<f64>::zeros(order, order), Mat::<f64>::zeros(order, 1));
    let mut weighted = vec![0.0; errors.len()];
    for row in 0..order {
        for ((out, weight), sample) in weighted.iter_mut().zip(&weights).zip(lagged(row + 1)) {
            *out = weight * sample;
        }
        right[(row, 0)] = -f64::from(dot(&weighted, lagged(0)));
        for column in 0..=row {
            normal[(row, column)] = dot(&weighted, lagged(column + 1)).into();
        }
        // Sums in single precision must not make the matrix indefinite.
        normal[(row, row)] *= 1.0 + 1e-6;
    }
    Some(normal.llt(Side::Lower).ok()?.solve(&right).col(0).iter().copied().collect())
}

/// Finds the poles of one frame's predictor after another, starting each time from the last.
pub(crate) struct Poles(Vec<Complex64>);

impl Poles {
    pub fn new(order: usize) -> Self {
        let angle = |pole: usize| TAU * (pole as f64 + 0.25) / order as f64;
        Self((0..order).map(|pole| Complex64::from_polar(0.9, angle(pole))).collect())
    }

    /// Each resonance's frequency and bandwidth as shares of the sample rate, lowest first.
    pub fn resonances(&mut self, predictor: &[f64]) -> Vec<(f64, f64)> {
        // Exact mirror pairs could never part into two real poles, so all are turned a little.
        self.0.iter_mut().for_each(|pole| *pole *= Complex64::new(1.0, 1e-3));
        if !(0..60).any(|_| self.improve(predictor) < 1e-8) {
            *self = Self::new(predictor.len());
            return Vec::new();
        }
        let upper = self.0.iter().filter(|pole| pole.im > 1e-4);
        let mut found: Vec<_> =
            upper.map(|pole| (pole.arg() / TAU, pole.norm_sqr().ln().abs() / TAU)).collect();
        found.sort_by(|a, b| a.0.total_cmp(&b.0));
        found
    }

    /// One sweep of Aberth's method. Gives the sum of the squared moves.
    fn improve(&mut self, predictor: &[f64]) -> f64 {
        let mut moved = 0.0;
        for place in 0..self.0.len() {
            let pole = self.0[place];
            let step = |(value, slope): (Complex64, Complex64), a: &f64| {
                (value * pole + a, slope * pole + value)
            };
            let (value, slope) = predictor.iter().fold((Complex64::ONE, Complex64::ZERO), step);
            let others = self.0[..place].iter().chain(&self.0[place + 1..]);
            let repulsion: Complex64 = others.map(|other| (pole - other).inv()).sum();
            let correction = value / (slope - value * repulsion);
            self.0[place] -= correction;
            moved += correction.norm_sqr();
        }
        moved
    }
}
