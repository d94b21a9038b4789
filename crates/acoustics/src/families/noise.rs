use phonara_audio::Sound;

use crate::analysis::Analysis;
use crate::correlation::ForwardCorrelation;
use crate::family::{Family, Outcome, declare, finite_or};
use crate::frames::Frames;
use crate::kernels::vectorised;
use crate::peaks::{SincInterpolator, rough_peaks};
use crate::pitch::{PitchSearch, global_peak, unvoiced_strength};
use crate::stats::mean;

const STEP_SECONDS: f64 = 0.01;
const SILENCE_THRESHOLD: f64 = 0.1;
const SINC_DEPTH: usize = 700;
/// This near to the longest lag, too few samples follow a peak to interpolate its height well.
const DOUBTFUL_LAGS: usize = 6;
/// A rough peak this far under the best refined one cannot overtake it.
const REFINEMENT_MARGIN: f64 = 0.1;
/// 60 dB. Closer to 1 than this, a correlation in single precision is rounding error.
const HIGHEST_CORRELATION: f64 = 1.0 - 1e-6;

pub(super) static FAMILY: Family = Family {
    name: "noise",
    version: 1,
    method: "Every 10 ms, the highest cross-correlation r of the waveform with its own \
        continuation is taken as the periodic share of the power (Boersma 1993). The ratios are \
        averaged over frames that are not silent, and HNR is capped at 60 dB.",
    measures: &[
        declare("hnr_db", "dB", "Harmonics-to-noise ratio, the mean of 10 log10(r / (1 - r))"),
        declare("nhr", "", "Noise-to-harmonics ratio, the mean of (1 - r) / r"),
    ],
    only_for: None,
    compute: Some(|analysis| ratios(analysis).to_vec()),
};

fn ratios(analysis: &Analysis) -> [Outcome; 2] {
    // The floor that published norms use, unless the voice is deeper.
    let floor_hz = analysis.search.floor_hz.min(PitchSearch::USUAL.floor_hz);
    let unused_lags = if analysis.is_conditioned() { DOUBTFUL_LAGS } else { 0 };
    let shares = vectorised(
        #[inline(always)]
        || periodic_shares(&analysis.sound, floor_hz, unused_lags),
    );
    let hnr = mean(shares.iter().map(decibels));
    let nhr = mean(shares.iter().map(|r| (1.0 - r) / r));
    [hnr, nhr].map(|value| finite_or(value, "noise: no periodic frames"))
}

fn decibels(share: &f64) -> f64 {
    10.0 * (share / (1.0 - share)).log10()
}

/// The HNR of a voice report, which leaves out the frames that have no pitch.
pub(crate) fn hnr_of_voiced_frames(sound: &Sound) -> f64 {
    let PitchSearch { floor_hz, voicing_threshold, .. } = PitchSearch::USUAL;
    let shares = vectorised(
        #[inline(always)]
        || periodic_shares(sound, floor_hz, 0),
    );
    mean(shares.iter().filter(|&&share| share > voicing_threshold).map(decibels))
}

#[inline(always)]
fn periodic_shares(sound: &Sound, floor_hz: f64, unused_lags: usize) -> Vec<f64> {
    let loudest = global_peak(sound);
    let mut correlation = ForwardCorrelation::new(sound, floor_hz);
    let lags = correlation.by_lag.len();
    let mut curve = SincInterpolator::new(lags, SINC_DEPTH);
    let (mut peaks, mut shares) = (Vec::new(), Vec::new());
    let frames = Frames::within(sound, ForwardCorrelation::window_seconds(floor_hz), STEP_SECONDS);
    for time in frames.times() {
        let relative_peak = f64::from(correlation.analyse(time) / loudest);
        rough_peaks(&correlation.by_lag, 2..lags - unused_lags, 0.0, &mut peaks);
        peaks.sort_unstable_by(|a, b| b.height.total_cmp(&a.height));
        curve.load(&correlation.by_lag);
        let mut best = 0.0_f64;
        for &rough in &peaks {
            if rough.height + REFINEMENT_MARGIN < best {
                break;
            }
            best = best.max(curve.refine(rough).height);
        }
        if best > unvoiced_strength(relative_peak, SILENCE_THRESHOLD, 0.0) {
            shares.push(best.min(HIGHEST_CORRELATION));
        }
    }
    shares
}
