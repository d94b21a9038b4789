use std::f64::consts::{PI, TAU};
use std::ops::Range;

use super::formants::medians;
use crate::analysis::Analysis;
use crate::family::{CLIPPED, Family, Outcome, declare, finite_or};
use crate::frames::{around, hann};
use crate::spectrum::RealFft;
use crate::stats::{mean, quantile, vertex};
use crate::task::TaskKind;

/// With this many periods in a Hann window, a harmonic leaks nothing half way to the next.
const PERIODS: f64 = 8.0;
const STEP_FRAMES: usize = 5;
const SUBHARMONICS_TOP_HZ: f64 = 1_250.0;
/// Over this ratio, listeners begin to hear the lower pitch (Sun and Xu 2002).
const AUDIBLE_RATIO: f64 = 0.2;

pub(super) static FAMILY: Family = Family {
    name: "harmonics",
    version: 1,
    method: "Spectra of eight periods are taken every 50 ms. H1 and H2 are the first two harmonics, \
        and A1 and A3 the strongest at F1 and F3. Each is corrected for the gain of F1 and F2, and \
        A3 for F3 too, with bandwidths of 80 Hz plus 2.4% of the formant (Iseli et al. 2007), and \
        the median is taken. The subharmonic-to-harmonic ratio sums amplitudes up to 1,250 Hz, half \
        way between the harmonics and on them (Sun 2002); breath noise raises it too.",
    measures: &[
        declare("h1_h2_corrected_db", "dB", "H1*-H2*; high in a breathy voice"),
        declare("h1_a1_corrected_db", "dB", "H1*-A1*"),
        declare("h1_a3_corrected_db", "dB", "H1*-A3*, the tilt of the source"),
        declare("subharmonic_ratio", "", "Mean subharmonic-to-harmonic ratio (SHR)"),
        declare("subharmonic_pct", "%", "Voiced frames in which that ratio is over 0.2"),
    ],
    only_for: Some(TaskKind::Vowel),
    compute: Some(compute),
};

fn compute(analysis: &Analysis) -> Vec<Outcome> {
    if analysis.clipped {
        return vec![Err(CLIPPED); FAMILY.measures.len()];
    }
    let (sound, pitch, formants) = (&analysis.sound, analysis.pitch(), medians(analysis));
    let window = hann(sound.rate().samples_in(PERIODS / analysis.typical_hz()));
    let mut transform = RealFft::holding(2 * window.len());
    let bin_hz = sound.rate().hz() / transform.size() as f64;
    let (mut differences, mut ratios): ([Vec<f64>; 3], _) = (Default::default(), Vec::new());
    for (time, hz) in pitch.frames.times().zip(&pitch.hz).step_by(STEP_FRAMES) {
        let samples = around(sound, time, window.len());
        let Some(f0) = hz.filter(|_| samples.len() == window.len()) else { continue };
        transform.forward_windowed(samples, 0.0, &window);
        let db = |bin: usize| {
            transform.bins.get(bin).map_or(f64::NAN, |bin| 10.0 * f64::from(bin.norm_sqr()).log10())
        };
        // The frequency and level of the highest point in a band.
        let peak = |band: Range<f64>| {
            let bins =
                ((band.start / bin_hz) as usize).max(1)..=(band.end / bin_hz).ceil() as usize;
            let power =
                |bin: &usize| transform.bins.get(*bin).map_or(0, |bin| bin.norm_sqr().to_bits());
            let top = bins.max_by_key(power).unwrap_or(1);
            let (offset, height) = vertex(db(top - 1), db(top), db(top + 1));
            if offset.abs() <= 0.5 {
                ((top as f64 + offset) * bin_hz, height)
            } else {
                (top as f64 * bin_hz, db(top))
            }
        };
        let corrected = |centre: f64, reach: f64, count: usize| {
            let (hz, db) = peak(centre - reach * f0..centre + reach * f0);
            db - formants[..count].iter().map(|&formant| gain_db(hz, formant)).sum::<f64>()
        };
        let first = corrected(f0, 0.1, 2);
        let others = [(2.0 * f0, 0.2, 2), (formants[0], 0.6, 2), (formants[2], 0.6, 3)];
        for (series, (centre, reach, count)) in differences.iter_mut().zip(others) {
            series
                .extend(Some(first - corrected(centre, reach, count)).filter(|db| db.is_finite()));
        }
        let total = |offset: f64| -> f64 {
            let numbers = 1..=((SUBHARMONICS_TOP_HZ / f0) as u32).max(2);
            let bins = numbers.map(|number| ((f64::from(number) - offset) * f0 / bin_hz).round());
            bins.filter_map(|bin| transform.bins.get(bin as usize))
                .map(|bin| f64::from(bin.norm()))
                .sum()
        };
        ratios.push(total(0.5) / total(0.0));
    }
    let audible = 100.0 * mean(ratios.iter().map(|&ratio| f64::from(ratio > AUDIBLE_RATIO)));
    let unvoiced = "harmonics: too few voiced frames";
    let reason = if ratios.is_empty() { unvoiced } else { "formants: none was found" };
    let differences = differences.map(|series| finite_or(quantile(&series, 0.5), reason));
    [&differences[..], &[mean(ratios), audible].map(|value| finite_or(value, unvoiced))].concat()
}

/// How much a formant raises the level at a frequency, over its gain at 0 Hz.
fn gain_db(hz: f64, formant_hz: f64) -> f64 {
    /// The published correction is a digital resonator's, usually at this rate.
    const RATE_HZ: f64 = 16_000.0;
    let radius = (-PI * (80.0 + 0.024 * formant_hz) / RATE_HZ).exp();
    let distance = |hz: f64| 1.0 - 2.0 * radius * (TAU * hz / RATE_HZ).cos() + radius * radius;
    10.0 * (distance(formant_hz).powi(2) / (distance(hz - formant_hz) * distance(hz + formant_hz)))
        .log10()
}
