//! Steady tones in the background, such as mains hum or a fan. They are periodic, so a pitch tracker
//! follows them through every pause.

use phonara_audio::Sound;

use crate::frames::hann;
use crate::spectrum::RealFft;
use crate::stats::{mean, quantile, vertex};

const BLOCK_SECONDS: f64 = 0.2;
/// The background is the blocks within `QUIET_RANGE_DB` of the quiet level, which must lie
/// `UNDER_VOICE_DB` under the loud ones.
const QUIET_RANGE_DB: f64 = 3.0;
const UNDER_VOICE_DB: f64 = 6.0;
const FEWEST_BLOCKS: usize = 3;
const MOST_BLOCKS: usize = 100;
/// A fainter tone is under the pitch tracker's threshold of silence.
const FAINTEST_DB: f64 = 40.0;
/// A tone stands this far over the median of the spectrum within `SURROUND_HZ`.
const PROMINENCE_DB: f64 = 13.0;
const SURROUND_HZ: f64 = 60.0;
/// A tone is as strong as in the pauses, less this, in nine blocks out of ten.
const STEADY_DB: f64 = 6.0;
const TONES_HZ: std::ops::Range<f64> = 40.0..1_000.0;

/// The frequencies of the tones that go on throughout, and are heard where the sound is quietest.
pub(crate) fn background_tones(sound: &Sound) -> Vec<f64> {
    let window = hann(sound.rate().samples_in(BLOCK_SECONDS));
    let level = |block: &[f32]| 10.0 * f64::from(crate::kernels::dot(block, block)).log10();
    let blocks = sound.samples().windows(window.len()).step_by(window.len() / 2);
    // Digital silence, as an editor or a recorder's start leaves it, is not the background.
    let blocks = Vec::from_iter(
        blocks.map(|block| (block, level(block))).filter(|(block, _)| block[0] != 0.0),
    );
    let levels = Vec::from_iter(blocks.iter().map(|block| block.1));
    let (quiet, loud) = (quantile(&levels, 0.03), quantile(&levels, 0.95));
    let is_quiet = |db: f64| db < (quiet + QUIET_RANGE_DB).min(loud - UNDER_VOICE_DB);
    let background = Vec::from_iter(blocks.iter().filter(|block| is_quiet(block.1)));
    if background.len() < FEWEST_BLOCKS || quiet < loud - FAINTEST_DB {
        return Vec::new();
    }

    let mut transform = RealFft::holding(2 * window.len());
    let bin_hz = sound.rate().hz() / transform.size() as f64;
    let mut spectra = |blocks: Vec<&(&[f32], f64)>| {
        let spectrum = |(block, _): &&(&[f32], f64)| {
            transform.forward_windowed(block, 0.0, &window);
            Vec::from_iter(transform.bins.iter().map(|bin| f64::from(bin.norm_sqr())))
        };
        Vec::from_iter(blocks.iter().step_by(blocks.len().div_ceil(MOST_BLOCKS)).map(spectrum))
    };
    let (in_pauses, throughout) = (spectra(background), spectra(blocks.iter().collect()));
    let power = Vec::from_iter(
        (0..in_pauses[0].len()).map(|bin| mean(in_pauses.iter().map(|block| block[bin]))),
    );
    let total_db = 10.0 * power.iter().sum::<f64>().log10();
    let db = Vec::from_iter(power.iter().map(|power| 10.0 * power.log10()));
    let bin = |hz: f64| (hz / bin_hz) as usize;
    let tone = |at: usize| {
        if db[at] <= db[at - 1] || db[at] < db[at + 1] {
            return None;
        }
        let around = &db[at.saturating_sub(bin(SURROUND_HZ))..at + bin(SURROUND_HZ)];
        let is_steady = || {
            let powers = Vec::from_iter(throughout.iter().map(|block| block[at]));
            10.0 * quantile(&powers, 0.1).log10() > db[at] - STEADY_DB
        };
        let is_audible = quiet + db[at] - total_db > loud - FAINTEST_DB - PROMINENCE_DB;
        (is_audible && db[at] - quantile(around, 0.5) > PROMINENCE_DB && is_steady())
            .then(|| (at as f64 + vertex(db[at - 1], db[at], db[at + 1]).0) * bin_hz)
    };
    (bin(TONES_HZ.start)..bin(TONES_HZ.end)).filter_map(tone).collect()
}
