use phonara_audio::SampleRate;

use crate::analysis::Analysis;
use crate::family::{Family, declare, finite_or};
use crate::filter::pre_emphasised;
use crate::frames::{Frames, around, gaussian};
use crate::kernels::vectorised;
use crate::lpc::{Poles, burg, without_pulses};
use crate::stats::quantile;

/// Five formants are sought under half of this.
const RATE: SampleRate = SampleRate::of(11_000);
const WINDOW_SECONDS: f64 = 0.05;
/// Closer than this to either end of the band, a pole shapes the slope and is no formant.
const EDGE_HZ: f64 = 50.0;
/// So does one wider than this, or one under the lowest F1 of any vowel.
const WIDEST_HZ: f64 = 700.0;
const LOWEST_HZ: f64 = 180.0;
const REFITS: usize = 6;

pub(super) static FAMILY: Family = Family {
    name: "formants",
    version: 1,
    method: "Linear prediction by Burg's method on 50 ms Gaussian frames, with five formants under \
        5.5 kHz, or as many as the recording's band holds. The predictor is then refitted with \
        little weight on the glottal pulses (Lee 1988), which keeps a high voice's formants off its \
        harmonics, and poles over 700 Hz wide are dropped. Each value is the median over frames.",
    measures: &[
        declare("f1_hz", "Hz", "First formant"),
        declare("f2_hz", "Hz", "Second formant"),
        declare("f3_hz", "Hz", "Third formant"),
    ],
    only_for: None,
    compute: Some(|analysis| {
        medians(analysis).map(|hz| finite_or(hz, "formants: none was found")).to_vec()
    }),
};

/// NaN for a formant that is found in no frame.
pub(super) fn medians(analysis: &Analysis) -> [f64; 3] {
    *analysis.formants.get_or_init(|| tracks(analysis).map(|track| quantile(&track, 0.5)))
}

fn tracks(analysis: &Analysis) -> [Vec<f64>; 3] {
    let sound = pre_emphasised(analysis.at_rate(RATE));
    let (rate, is_robust) = (sound.rate().hz(), analysis.is_conditioned());
    // Two poles for each formant, and in a robust fit two more for the source, unless the band
    // holds so few harmonics that spare poles would settle on them.
    let for_formants = 2 * (rate / 2_200.0).round() as usize;
    let has_spare = is_robust && rate / 2.0 / analysis.typical_hz() > (for_formants + 2) as f64;
    let order = for_formants + if has_spare { 2 } else { 0 };
    let (step, lowest, widest) =
        if is_robust { (0.025, LOWEST_HZ, WIDEST_HZ) } else { (0.00625, EDGE_HZ, f64::MAX) };
    let window = gaussian(sound.rate().samples_in(WINDOW_SECONDS));
    let (mut poles, mut frame) = (Poles::new(order), vec![0.0; window.len()]);
    let mut tracks: [Vec<f64>; 3] = Default::default();
    for time in
        Frames::within(&sound, WINDOW_SECONDS, step).times().filter(|&time| analysis.counts(time))
    {
        let samples = around(&sound, time, window.len());
        let predictor = vectorised(
            #[inline(always)]
            || {
                for ((out, sample), weight) in frame.iter_mut().zip(samples).zip(&window) {
                    *out = sample * weight;
                }
                let mut predictor = burg(&frame[..samples.len()], order);
                for _ in 0..if is_robust { REFITS } else { 0 } {
                    predictor = without_pulses(samples, &predictor)?;
                }
                Some(predictor)
            },
        );
        let resonances =
            predictor.map(|predictor| poles.resonances(&predictor)).unwrap_or_default();
        let in_hz = resonances.into_iter().map(|(centre, width)| (centre * rate, width * rate));
        let formants = in_hz
            .filter(|&(hz, width)| (lowest..=rate / 2.0 - EDGE_HZ).contains(&hz) && width < widest);
        tracks.iter_mut().zip(formants).for_each(|(track, (hz, _))| track.push(hz));
    }
    tracks
}
