use std::f64::consts::TAU;
use std::ops::Range;

use realfft::num_complex::Complex64;

use crate::analysis::Analysis;
use crate::family::{CLIPPED, Family, NEEDS_16_KHZ, Outcome, WIDE_BAND_RATE, declare, finite_or};
use crate::frames::around;
use crate::stats::{line, mean, quantile};

const LOW_BAND_HZ: Range<f64> = 0.0..1_000.0;
const TOP_HZ: f64 = 10_000.0;
/// Enough periods for a Hann window to part two harmonics.
const HARMONIC_PERIODS: f64 = 4.0;
const HARMONIC_STEP_FRAMES: usize = 5;

pub(super) static FAMILY: Family = Family {
    name: "spectrum",
    version: 1,
    method: "The first three come from the long-term spectrum of the MFCC frames. Slope and tilt \
        compare the AVQI's bands; they need a sample rate of 16 kHz, and under 22 kHz their upper band \
        ends at 45% of the rate. H1-H2 is the median over voiced frames of four periods, and is not \
        corrected for formants.",
    measures: &[
        declare("spectral_slope_db", "dB", "Mean power from 1 to 10 kHz, over that under 1 kHz"),
        declare(
            "spectral_tilt_db",
            "dB",
            "The same, of the straight line through the spectrum in decibels",
        ),
        declare("alpha_ratio_db", "dB", "Total power from 1 to 3.4 kHz, over that under 1 kHz"),
        declare("h1_h2_db", "dB", "The first harmonic's level over the second's"),
    ],
    only_for: None,
    compute: Some(compute),
};

fn compute(analysis: &Analysis) -> Vec<Outcome> {
    if analysis.clipped {
        return vec![Err(CLIPPED); 4];
    }
    let total =
        |band: Range<f64>| analysis.spectra().long_term(band).map(|(_, power)| power).sum::<f64>();
    let alpha = 10.0 * (total(1_000.0..3_400.0) / total(LOW_BAND_HZ)).log10();
    let [slope, tilt] = slope_and_tilt(analysis);
    let h1_h2 = finite_or(first_harmonics_db(analysis), "spectrum: too few voiced frames");
    vec![slope, tilt, finite_or(alpha, "spectrum: too little sound"), h1_h2]
}

fn slope_and_tilt(analysis: &Analysis) -> [Outcome; 2] {
    let rate = analysis.sound.rate().hz();
    if rate < WIDE_BAND_RATE.hz() {
        return [Err(NEEDS_16_KHZ); 2];
    }
    let (spectra, top) = (analysis.spectra(), TOP_HZ.min(0.455 * rate));
    let (intercept, slope) = line(spectra.long_term(0.0..top).map(|(hz, power)| (hz, power.ln())));
    let ratio = |power: &dyn Fn((f64, f64)) -> f64| {
        let [high, low] = [LOW_BAND_HZ.end..top, LOW_BAND_HZ]
            .map(|band| mean(spectra.long_term(band).map(power)));
        finite_or(10.0 * (high / low).log10(), "spectrum: too little sound")
    };
    [ratio(&|(_, power)| power), ratio(&|(hz, _)| (intercept + slope * hz).exp())]
}

fn first_harmonics_db(analysis: &Analysis) -> f64 {
    let (sound, pitch) = (&analysis.sound, analysis.pitch());
    let difference = |(time, hz): (f64, &Option<f64>)| {
        let length = sound.rate().samples_in(HARMONIC_PERIODS / (*hz)?);
        // One slow turn gives the window, and its fourth and eighth powers the two harmonics.
        let (turn, mut phase) = (Complex64::cis(TAU / length as f64), Complex64::ONE);
        let (mut first, mut second) = (Complex64::ZERO, Complex64::ZERO);
        for &sample in around(sound, time, length) {
            let (weighted, twice) = (f64::from(sample) * (1.0 - phase.re), phase * phase);
            let cycle = twice * twice;
            (first, second, phase) =
                (first + cycle * weighted, second + cycle * cycle * weighted, phase * turn);
        }
        Some(10.0 * (first.norm_sqr() / second.norm_sqr()).log10()).filter(|db| db.is_finite())
    };
    let frames = pitch.frames.times().zip(&pitch.hz).step_by(HARMONIC_STEP_FRAMES);
    quantile(&frames.filter_map(difference).collect::<Vec<_>>(), 0.5)
}
