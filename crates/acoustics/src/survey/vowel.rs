//! Where a held vowel lies, and its steady part.

use std::ops::Range;

use super::{LOUDEST_SECONDS, Survey};
use crate::frames::{joined, runs};
use crate::levels::{LEVEL_WINDOW_SECONDS, Levels};
use crate::refusal::MIN_VOICED_SECONDS;
use crate::spectrum::MeanSpectrum;
use crate::stats::{mean, nth_largest, quantile};

/// A vowel is the loudest stretch that stays within this range of the recording's loud level.
const VOWEL_RANGE_DB: f64 = 18.0;
/// A shorter drop in level is a break in the voice, not the end of the vowel.
const LONGEST_BREAK_SECONDS: f64 = 0.3;
/// The start and end of a vowel are unsteady in every voice.
const ONSET_SECONDS: f64 = 0.1;

/// Terminal creak is at least this long, and at most this share of it is at the vowel's pitch.
const SHORTEST_CREAK_SECONDS: f64 = 0.15;
const MOST_MODAL_SHARE: f64 = 0.25;

/// Odd harmonics this far under the even ones are subharmonics, of a voice an octave up.
const SUBHARMONIC_DB: f64 = 8.0;
const HIGHEST_SUBHARMONIC_HZ: f64 = 160.0;

impl Survey {
    /// A held vowel's pitch. Where its cycles alternate throughout, every frame repeats best after two.
    pub(super) fn vowel_hz(&self, span: &Range<f64>) -> f64 {
        let hz = fundamental_hz(&self.voiced_hz_in(span));
        if hz.is_nan() || hz > HIGHEST_SUBHARMONIC_HZ {
            return hz;
        }
        let spectrum = MeanSpectrum::of(&self.sound, span);
        let db = |number: f64| spectrum.harmonic_db(hz, number, 0.25);
        let depths =
            [3.0, 5.0, 7.0, 9.0].map(|odd| 0.5 * (db(odd - 1.0) + db(odd + 1.0)) - db(odd));
        let are_all_weak = depths.iter().all(|&depth| depth > 0.0) && mean(depths) > SUBHARMONIC_DB;
        if are_all_weak { 2.0 * hz } else { hz }
    }

    /// The longest stretch of voicing, across short breaks.
    pub fn longest_voicing_seconds(&self) -> f64 {
        let (voiced, step) =
            (runs(self.pitch.hz.iter().map(Option::is_some)), self.pitch.frames.step);
        let stretches = joined(voiced, (LONGEST_BREAK_SECONDS / step).round() as usize);
        stretches.iter().map(Range::len).max().unwrap_or(0) as f64 * step
    }

    /// The held vowel, without the quiet around it.
    pub fn held_span(&self) -> Range<f64> {
        self.loudest_span(VOWEL_RANGE_DB)
    }

    /// The most voiced stretch that stays within some range of the loud level.
    pub(super) fn loudest_span(&self, range_db: f64) -> Range<f64> {
        let Levels { frames, db, .. } = Levels::of(&self.sound, LEVEL_WINDOW_SECONDS, 0.01);
        let voiced = |&frame: &usize| self.pitch.at(frames.time(frame)).is_some();
        let voiced_db: Vec<f64> = (0..frames.count).filter(voiced).map(|frame| db[frame]).collect();
        let threshold =
            nth_largest(&voiced_db, (LOUDEST_SECONDS / frames.step) as usize) - range_db;

        let loud = runs(db.iter().map(|&level| level >= threshold));
        // A knock or a breath beside the vowel is loud too, but has no voicing.
        let loud = loud.into_iter().filter(|run| run.clone().any(|frame| voiced(&frame)));
        let stretches = joined(loud, (LONGEST_BREAK_SECONDS / frames.step).round() as usize);
        let most_voiced =
            stretches.into_iter().max_by_key(|run| run.clone().filter(voiced).count());
        most_voiced.map_or_else(|| self.voiced_extent(), |run| frames.span(&run))
    }

    /// A held vowel without the creak that it ends in, as breath runs out. Creak has no steady period,
    /// so a tracker that is kept to the vowel's range finds false ones in it. A voice that doubles its
    /// period, or creaks for most of its length, keeps all of it.
    fn before_creak(&self, span: &Range<f64>) -> Range<f64> {
        let centre = self.vowel_hz(span);
        let is_modal = |hz: f64| {
            let near = |multiple: f64, share: f64| (hz * multiple / centre - 1.0).abs() < share;
            near(1.0, 0.25) || near(2.0, 0.06)
        };
        let earliest = (span.start + 2.0 * MIN_VOICED_SECONDS).max(0.5 * (span.start + span.end));
        let timed = self.pitch.frames.times().zip(&self.pitch.hz);
        let late = Vec::from_iter(timed.filter(|(time, _)| (earliest..span.end).contains(time)));
        // The end that most exceeds its allowance of frames that are not modal.
        let (mut excess, mut best, mut start) = (0.0, 0.0, span.end);
        for &(time, hz) in late.iter().rev() {
            excess += MOST_MODAL_SHARE - f64::from(hz.is_some_and(is_modal));
            if excess > best {
                (best, start) = (excess, time);
            }
        }
        let is_creak = span.end - start >= SHORTEST_CREAK_SECONDS
            && late.first().is_some_and(|first| start > first.0);
        span.start..if is_creak { start } else { span.end }
    }

    /// A held vowel without its onset and decay.
    pub fn steady_part(&self, held: &Range<f64>) -> Range<f64> {
        let span = self.before_creak(held);
        let spare = 0.5 * (span.end - span.start - 2.0 * MIN_VOICED_SECONDS);
        let trim = spare.clamp(0.0, ONSET_SECONDS);
        span.start + trim..span.end - trim
    }
}

/// The median, unless that is a subharmonic. A rough voice can repeat exactly only every two or
/// three cycles for most of its length, and shows its true pitch in the frames where it steadies.
fn fundamental_hz(frames_hz: &[f64]) -> f64 {
    let median = quantile(frames_hz, 0.5);
    // So low a pitch is rare in a held vowel, and it takes less to overrule it.
    let least_share = if median < 90.0 { 0.05 } else { 0.3 };
    let near = |multiple: f64| -> Vec<f64> {
        frames_hz.iter().copied().filter(|hz| (hz / median / multiple - 1.0).abs() < 0.12).collect()
    };
    let rival = [near(2.0), near(3.0)].into_iter().max_by_key(Vec::len).unwrap_or_default();
    if rival.len() as f64 >= least_share * frames_hz.len() as f64 {
        quantile(&rival, 0.5)
    } else {
        median
    }
}
