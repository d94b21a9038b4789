use crate::analysis::Analysis;
use crate::family::{Family, Outcome, declare, finite_or};
use crate::mel::{COEFFICIENTS, audible};
use crate::stats::{deviation, mean};

macro_rules! coefficients {
    ($($order:literal)*) => {
        &[
            declare("mfcc0_sd", "dB", "Standard deviation of coefficient 0, the overall level"),
            declare("mfcc0_delta_sd", "dB", "Standard deviation of its change per frame"),
            $(
                declare(concat!("mfcc", $order, "_mean"), "dB", concat!("Mean of coefficient ", $order)),
                declare(
                    concat!("mfcc", $order, "_sd"),
                    "dB",
                    concat!("Standard deviation of coefficient ", $order),
                ),
                declare(
                    concat!("mfcc", $order, "_delta_sd"),
                    "dB",
                    "Standard deviation of its change per frame",
                ),
            )*
        ]
    };
}

pub(super) static FAMILY: Family = Family {
    name: "mfcc",
    version: 1,
    method: "Mel-frequency cepstral coefficients (Davis and Mermelstein 1980) come from 25 ms \
        Hann frames every 10 ms, with 26 bands from 50 Hz to 8 kHz or 45% of the sample rate. \
        Frames over 25 dB under the loud ones are left out. The mean of coefficient 0 is not \
        given, since it is the recorder's gain.",
    measures: coefficients!(1 2 3 4 5 6 7 8 9 10 11 12),
    only_for: None,
    compute: Some(compute),
};

fn compute(analysis: &Analysis) -> Vec<Outcome> {
    let frames = audible(&analysis.spectra().frames, |frame| frame.level_db);
    let summarise = |order: usize| {
        let series: Vec<f64> = frames.iter().map(|frame| frame.cepstrum[order].into()).collect();
        let deltas: Vec<f64> = frames.iter().map(|frame| frame.delta[order].into()).collect();
        [mean(series.iter().copied()), deviation(&series), deviation(&deltas)]
    };
    let without_gain = (0..COEFFICIENTS).flat_map(summarise).skip(1);
    without_gain.map(|value| finite_or(value, "mfcc: too few audible frames")).collect()
}
