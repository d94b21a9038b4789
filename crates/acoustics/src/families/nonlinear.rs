use phonara_audio::SampleRate;

use crate::analysis::Analysis;
use crate::dynamics::{correlation_dimension, fluctuation_slope, recurrence_entropy};
use crate::family::{CLIPPED, Family, Outcome, declare, finite_or, for_readers_only};
use crate::lpc::{burg, residual};
use crate::stats::{entropy, quantile};
use crate::task::TaskKind;

const RATE: SampleRate = SampleRate::of(25_000);
/// These measures settle long before this, so only the middle of a longer vowel is used.
const LONGEST_SECONDS: f64 = 10.0;
const WHITENING_ORDER: usize = 4;
const PITCH_BINS: usize = 61;
const PITCH_BIN_SEMITONES: f32 = 0.02;
const FEWEST_PITCH_FRAMES: usize = 20;

pub(super) static FAMILY: Family = Family {
    name: "nonlinear",
    version: 1,
    method: "The first four use up to 10 s of the vowel at 25 kHz (Little et al. 2007, 2009). RPDE \
        embeds it in 4 dimensions with a delay of 35 samples, and times first returns to a ball of \
        0.12 of the peak, up to 1,000 samples. DFA detrends windows of 50 to 200 samples. D2 embeds \
        1,200 points in 8 dimensions with a delay of an eighth of a period, leaves out pairs under \
        one period apart, and takes the slope where 0.1% to 2% of pairs are nearer. PPE whitens F0 \
        in semitones with a predictor of order 4, and counts the residual in 61 bins of 0.02 \
        semitones. The UCI table's settings for D2 and PPE are unpublished, so its values differ.",
    measures: &[
        declare("rpde", "", "Recurrence period density entropy, from 0 for a periodic sound to 1"),
        declare("dfa", "", "Slope of the detrended fluctuation analysis"),
        for_readers_only(declare("dfa_logistic", "", "1 / (1 + exp(-dfa)), the UCI table's form")),
        declare("d2", "", "Correlation dimension"),
        declare("ppe", "", "Pitch period entropy, from 0 for a predictable F0 to 1"),
    ],
    only_for: Some(TaskKind::Vowel),
    compute: Some(compute),
};

fn compute(analysis: &Analysis) -> Vec<Outcome> {
    let ppe = pitch_period_entropy(&analysis.pitch().voiced_hz());
    let ppe = finite_or(ppe, "ppe: too few voiced frames");
    if analysis.clipped {
        return vec![Err(CLIPPED), Err(CLIPPED), Err(CLIPPED), Err(CLIPPED), ppe];
    }
    let start = (0.5 * (analysis.sound.seconds() - LONGEST_SECONDS)).max(0.0);
    let sound = analysis.sound.part(start..start + LONGEST_SECONDS).resampled(RATE);
    let period = (RATE.hz() / analysis.typical_hz()) as usize;
    let dfa = finite_or(fluctuation_slope(sound.samples()), "dfa: too little sound");
    let d2 = correlation_dimension(sound.samples(), (period / 8).max(1), period);
    let rpde = finite_or(recurrence_entropy(sound.samples()), "rpde: the waveform never recurs");
    let logistic = dfa.map(|slope| 1.0 / (1.0 + (-slope).exp()));
    vec![rpde, dfa, logistic, finite_or(d2, "d2: no range of distances scales"), ppe]
}

fn pitch_period_entropy(hz: &[f64]) -> f64 {
    if hz.len() < FEWEST_PITCH_FRAMES {
        return f64::NAN;
    }
    let median = quantile(hz, 0.5);
    let semitones: Vec<f32> = hz.iter().map(|hz| (12.0 * (hz / median).log2()) as f32).collect();
    let mut counts = [0.0; PITCH_BINS];
    for error in residual(&semitones, &burg(&semitones, WHITENING_ORDER)) {
        let bin = (error / PITCH_BIN_SEMITONES + (PITCH_BINS / 2) as f32).round() as usize;
        counts[bin.min(PITCH_BINS - 1)] += 1.0;
    }
    entropy(&counts)
}
