use crate::analysis::Analysis;
use crate::family::{Family, Outcome, declare, finite_or};
use crate::stats::{deviation, mean, quantile, vertex};

/// Further than this from the median, a frame is nearer to the octave than to the voice's range.
const JUMP_OCTAVES: f64 = 0.75;

pub(super) static FAMILY: Family = Family {
    name: "pitch",
    version: 2,
    method: "The fundamental frequency (F0) is tracked every 10 ms by autocorrelation (Boersma \
        1993). A first pass from 45 to 700 Hz finds the speaker's range, and the second keeps to \
        it, which prevents octave jumps. The two spreads are Phonara's own, and are not the UCI \
        table's spread1 and spread2, whose definitions are unpublished.",
    measures: &[
        declare("f0_mean_hz", "Hz", "Mean F0"),
        declare("f0_median_hz", "Hz", "Median F0"),
        declare("f0_min_hz", "Hz", "Lowest F0"),
        declare("f0_max_hz", "Hz", "Highest F0"),
        declare("f0_sd_hz", "Hz", "Standard deviation of F0"),
        declare("f0_sd_st", "semitones", "Standard deviation of F0 on a musical scale"),
        declare("f0_range_st", "semitones", "From the 5th to the 95th percentile of F0"),
        declare(
            "octave_jump_pct",
            "%",
            "Voiced frames that the first pass put over 9 semitones from the median",
        ),
    ],
    only_for: None,
    compute: Some(compute),
};

fn compute(analysis: &Analysis) -> Vec<Outcome> {
    let track = analysis.pitch();
    let hz = track.voiced_hz();
    let at = |share| quantile(&hz, share);
    let (mut lowest, mut highest) = (at(0.0), at(1.0));
    // An extreme usually falls between two frames.
    for near in track.hz.windows(3) {
        if let [Some(before), Some(at), Some(after)] = *near
            && (at - before) * (at - after) > 0.0
        {
            let turn = vertex(before, at, after).1;
            (lowest, highest) = (lowest.min(turn), highest.max(turn));
        }
    }
    let semitones: Vec<f64> = hz.iter().map(|hz| 12.0 * hz.log2()).collect();
    let (unfitted, median) = (analysis.first_pass_hz.as_ref().unwrap_or(&hz), at(0.5));
    let jumps =
        mean(unfitted.iter().map(|hz| f64::from((hz / median).log2().abs() > JUMP_OCTAVES)));
    let range = 12.0 * (at(0.95) / at(0.05)).log2();
    let (average, sd_hz, sd_st) = (mean(hz.iter().copied()), deviation(&hz), deviation(&semitones));
    let values = [average, median, lowest, highest, sd_hz, sd_st, range, 100.0 * jumps];
    values.map(|value| finite_or(value, "pitch: too few voiced frames")).to_vec()
}
