use super::{Family, Outcome, declare, finite_or};
use crate::analysis::Analysis;
use crate::stats::{deviation, mean, quantile};

pub(super) static FAMILY: Family = Family {
    name: "pitch",
    method: "The fundamental frequency (F0) is tracked every 10 ms by autocorrelation (Boersma \
        1993). A first pass from 45 to 700 Hz finds the speaker's range, and the second keeps to \
        it, which prevents octave jumps. The statistics are over voiced frames.",
    measures: &[
        declare("f0_mean_hz", "Hz", "Mean F0"),
        declare("f0_median_hz", "Hz", "Median F0"),
        declare("f0_min_hz", "Hz", "Lowest F0"),
        declare("f0_max_hz", "Hz", "Highest F0"),
        declare("f0_sd_hz", "Hz", "Standard deviation of F0"),
    ],
    vowels_only: None,
    compute,
};

fn compute(analysis: &Analysis) -> Vec<Outcome> {
    let hz = analysis.pitch.voiced_hz();
    let at = |share| quantile(&hz, share);
    let values = [mean(hz.iter().copied()), at(0.5), at(0.0), at(1.0), deviation(&hz)];
    values.map(|value| finite_or(value, "pitch: too few voiced frames")).to_vec()
}
