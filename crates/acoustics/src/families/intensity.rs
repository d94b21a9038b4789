use crate::analysis::Analysis;
use crate::family::{CLIPPED, Family, Outcome, declare, finite_or, for_readers_only};
use crate::stats::{deviation, mean};

pub(super) static FAMILY: Family = Family {
    name: "intensity",
    version: 2,
    method: "Power is taken in 64 ms Hann frames every 10 ms, leaving out silent ones. The mean is \
        relative to the recorder's full scale, not to a sound pressure, so it follows the gain and \
        the distance to the microphone.",
    measures: &[
        for_readers_only(declare("intensity_db", "dB", "Mean power")),
        declare("intensity_sd_db", "dB", "Standard deviation of the level"),
    ],
    only_for: None,
    compute: Some(compute),
};

fn compute(analysis: &Analysis) -> Vec<Outcome> {
    if analysis.clipped {
        return vec![Err(CLIPPED); 2];
    }
    let levels = analysis.levels();
    let audible = (0..levels.frames.count).filter(|&frame| levels.is_audible(frame));
    let audible = Vec::from_iter(audible.map(|frame| levels.db[frame]));
    let power = mean(audible.iter().map(|db| 10_f64.powf(db / 10.0)));
    [10.0 * power.log10(), deviation(&audible)]
        .map(|value| finite_or(value, "intensity: too little sound"))
        .to_vec()
}
