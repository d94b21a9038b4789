//! Measures of a series as the trace of a dynamical system. Each is NaN where it has no value.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, f32x16};

use crate::kernels::{LANES, peak_about, vectorised};
use crate::stats::{entropy, line};

const RECURRENCE_DIMENSION: usize = 4;
const RECURRENCE_DELAY: usize = 35;
const RECURRENCE_RADIUS: f32 = 0.12;
const LONGEST_RETURN: usize = 1_000;
const FLUCTUATION_WINDOWS: [usize; 6] = [50, 66, 87, 115, 152, 200];
const CORRELATION_DIMENSION: usize = 8;
const CORRELATION_POINTS: usize = 1_200;
/// The shares of pairs between which the correlation sum's slope is taken.
const SCALING_RANGE: std::ops::RangeInclusive<f64> = 0.001..=0.02;

/// Recurrence period density entropy (Little et al. 2007): 0 where the trace always returns after
/// the same time, and 1 where every time is as likely.
pub(crate) fn recurrence_entropy(samples: &[f32]) -> f64 {
    let radius = RECURRENCE_RADIUS * peak_about(samples, 0.0);
    let reach = (RECURRENCE_DIMENSION - 1) * RECURRENCE_DELAY;
    let starts = samples.len().saturating_sub(reach + LONGEST_RETURN + LANES);
    let mut returns = vec![0.0; LONGEST_RETURN];
    dispatch!(Level::new(), simd => {
        for start in 0..starts {
            let ahead = &samples[start..][..reach + LONGEST_RETURN + LANES];
            let mut has_left = false;
            for first in (1..=LONGEST_RETURN).step_by(LANES) {
                let mut squares = f32x16::splat(simd, 0.0);
                for axis in 0..RECURRENCE_DIMENSION {
                    let offset = axis * RECURRENCE_DELAY;
                    let gaps = f32x16::from_slice(simd, &ahead[first + offset..][..LANES]) - ahead[offset];
                    squares += gaps * gaps;
                }
                let mut inside = squares.simd_lt(radius * radius).to_bitmask();
                if !has_left {
                    has_left = inside != 0xffff;
                    // Adding one clears the run of steps before the trace first leaves the ball.
                    inside &= inside + 1;
                }
                if inside != 0 {
                    if let Some(count) = returns.get_mut(first - 1 + inside.trailing_zeros() as usize) {
                        *count += 1.0;
                    }
                    break;
                }
            }
        }
    });
    entropy(&returns)
}

/// Detrended fluctuation analysis (Peng et al. 1994): how the running sum's distance from a
/// straight line grows with the window's length.
pub(crate) fn fluctuation_slope(samples: &[f32]) -> f64 {
    let log_fluctuation = |length: usize| {
        let (n, middle) = (length as f64, (length - 1) as f64 / 2.0);
        let unexplained = |window: &[f32]| {
            let [mut walk, mut sum, mut moment, mut squares] = [0.0; 4];
            for (place, &step) in window.iter().enumerate() {
                walk += f64::from(step);
                [sum, moment, squares] =
                    [sum + walk, moment + walk * (place as f64 - middle), squares + walk * walk];
            }
            (squares - sum * sum / n - moment * moment / (n * (n * n - 1.0) / 12.0)) / n
        };
        (n.ln(), 0.5 * crate::stats::mean(samples.chunks_exact(length).map(unexplained)).ln())
    };
    line(FLUCTUATION_WINDOWS.map(log_fluctuation).into_iter()).1
}

/// The correlation dimension (Grassberger and Procaccia 1983). Pairs of points under `theiler`
/// samples apart are left out, since they are near only for being on the same pass.
pub(crate) fn correlation_dimension(samples: &[f32], delay: usize, theiler: usize) -> f64 {
    let Some(room) = samples.len().checked_sub((CORRELATION_DIMENSION - 1) * delay + 2) else {
        return f64::NAN;
    };
    // Uneven places between samples, so that the points cannot fall into step with a period.
    let spacing = room as f64 / CORRELATION_POINTS as f64;
    let place = |point: usize| {
        (point as f64 + ((point * point) as f64 * 0.618_033_988_749_895).fract()) * spacing
    };
    let axes: [Vec<f32>; CORRELATION_DIMENSION] = std::array::from_fn(|axis| {
        let value = |at: f64| {
            let (index, fraction) = (at as usize + axis * delay, at.fract() as f32);
            samples[index] * (1.0 - fraction) + samples[index + 1] * fraction
        };
        (0..CORRELATION_POINTS).map(place).map(value).collect()
    });
    // A float's top bits are a logarithmic bin: here eight to each doubling of the squared distance.
    const SHIFT: u32 = 20;
    let (mut counts, mut squares) =
        (vec![0_u32; 1 << (32 - SHIFT)], vec![0.0_f32; CORRELATION_POINTS]);
    let gap = (theiler as f64 / spacing).min(CORRELATION_POINTS as f64) as usize + 2;
    vectorised(
        #[inline(always)]
        || {
            for point in gap..CORRELATION_POINTS {
                let squares = &mut squares[..=point - gap];
                squares.fill(0.0);
                for axis in &axes {
                    for (square, other) in squares.iter_mut().zip(axis) {
                        *square += (other - axis[point]) * (other - axis[point]);
                    }
                }
                for square in squares {
                    counts[(square.to_bits() >> SHIFT) as usize] += 1;
                }
            }
        },
    );
    let (pairs, mut nearer) = (f64::from(counts.iter().sum::<u32>()), 0.0);
    let curve = counts.iter().zip(1_u32..).filter_map(|(&count, next_bin)| {
        nearer += f64::from(count) / pairs;
        (count > 0 && SCALING_RANGE.contains(&nearer))
            .then(|| (0.5 * f64::from(f32::from_bits(next_bin << SHIFT)).ln(), nearer.ln()))
    });
    line(curve.collect::<Vec<_>>().into_iter()).1
}

#[cfg(test)]
mod tests {
    use rand::rngs::Xoshiro256PlusPlus;
    use rand::{RngExt, SeedableRng};

    use super::*;

    fn noise() -> Vec<f32> {
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(0);
        (0..100_000).map(|_| rng.sample(rand_distr::StandardNormal)).collect()
    }

    fn sine(period: f64) -> Vec<f32> {
        (0..50_000).map(|i| (std::f64::consts::TAU * f64::from(i) / period).sin() as f32).collect()
    }

    #[test]
    fn recurrence_entropy_is_low_for_a_sine_and_high_for_noise() {
        for period in [50.0, 208.3, 416.7] {
            assert!(
                recurrence_entropy(&sine(period)) < 0.2,
                "{}",
                recurrence_entropy(&sine(period))
            );
        }
        assert!(recurrence_entropy(&noise()) > 0.95);
        let ramp: Vec<f32> = (0..5_000).map(|i| i as f32).collect();
        assert!(recurrence_entropy(&ramp).is_nan());
    }

    #[test]
    fn fluctuations_of_white_and_brownian_noise_have_their_slopes() {
        let walk = |sum: &mut f32, step: f32| {
            *sum += step;
            Some(*sum)
        };
        let brownian: Vec<f32> = noise().into_iter().scan(0.0, walk).collect();
        assert!((fluctuation_slope(&noise()) - 0.5).abs() < 0.03);
        assert!((fluctuation_slope(&brownian) - 1.5).abs() < 0.05);
    }

    #[test]
    fn a_sine_and_the_lorenz_attractor_have_their_dimensions() {
        for period in [50.0, 200.0, 416.7] {
            let found = correlation_dimension(&sine(period), period as usize / 8, period as usize);
            assert!((found - 1.0).abs() < 0.07, "{found}");
        }
        let step = |&[x, y, z]: &[f64; 3]| {
            Some([
                x + 0.001 * 10.0 * (y - x),
                y + 0.001 * (x * (28.0 - z) - y),
                z + 0.001 * (x * y - 8.0 / 3.0 * z),
            ])
        };
        let trace =
            std::iter::successors(Some([1.0; 3]), step).skip(20_000).step_by(10).take(60_000);
        let found =
            correlation_dimension(&trace.map(|point| point[0] as f32).collect::<Vec<_>>(), 9, 75);
        assert!((found - 2.05).abs() < 0.15, "{found}");
    }
}
