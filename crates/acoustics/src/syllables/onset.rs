//! The two ends of a voice onset time: the burst, and the first glottal cycle.

use std::ops::Range;

use phonara_audio::Sound;

use crate::frames::clamped;
use crate::kernels::{dot, peak_about};
use crate::levels::Levels;
use crate::pitch::PitchTrack;

pub(super) const WINDOW_SECONDS: f64 = 0.032;
const LONGEST_VOT_SECONDS: f64 = 0.15;
/// A burst rises this far over the closure within `BURST_FRAMES` milliseconds.
const BURST_DB: f64 = 9.0;
const BURST_FRAMES: usize = 4;
const FAINTEST_BURST_DB: f64 = 40.0;
/// Voicing has begun where a cycle resembles the next, and is not far weaker than the vowel's.
const LEAST_CYCLE_CORRELATION: f64 = 0.7;
const WEAKEST_CYCLE_SHARE: f32 = 0.1;

/// Walks back from the middle of a vowel for as long as each cycle resembles the next.
pub(super) fn voicing_onset(
    sound: &Sound,
    pitch: &PitchTrack,
    closure: f64,
    vowel: Range<f64>,
) -> Option<f64> {
    let steps = (0..).map(|step| vowel.start + 0.01 * f64::from(step));
    let voiced =
        steps.take_while(|&time| time < vowel.end).filter_map(|time| Some((time, pitch.at(time)?)));
    let voiced = Vec::from_iter(voiced);
    let &(time, hz) = voiced.get(voiced.len().min(10) / 2)?;
    let rate = sound.rate();
    let mut period = (rate.hz() / hz) as isize;
    let cycle = |start: isize, length: isize| clamped(sound, start, start + length);
    let mut start = rate.samples_in(time) as isize;
    let weakest = WEAKEST_CYCLE_SHARE * peak_about(cycle(start, period), 0.0);
    while start > rate.samples_in(closure) as isize {
        let earlier = start - (period / 8).max(1);
        let this = cycle(earlier, period);
        let likeness = |lag: isize| {
            let next = cycle(earlier + lag, period);
            let scale = (f64::from(dot(this, this)) * f64::from(dot(next, next))).sqrt();
            (f64::from(dot(this, next)) / scale.max(f64::MIN_POSITIVE), lag)
        };
        let lags = period - period / 8..=period + period / 8;
        let (correlation, _) = lags.map(likeness).max_by(|a, b| a.0.total_cmp(&b.0))?;
        if correlation < LEAST_CYCLE_CORRELATION || peak_about(this, 0.0) < weakest {
            break;
        }
        start = earlier;
        period = pitch.at(start as f64 / rate.hz()).map_or(period, |hz| (rate.hz() / hz) as isize);
    }
    let first = cycle(start, period);
    let half = 0.5 * peak_about(first, 0.0);
    let pulse = first.iter().position(|sample| sample.abs() >= half)?;
    Some((start.max(0) as usize + pulse) as f64 / rate.hz())
}

/// The first sudden rise between a closure and its vowel.
pub(super) fn burst_time(levels: &Levels, closure: f64, vowel: Range<f64>) -> Option<f64> {
    let (db, frames) = (&levels.db, levels.frames);
    let frame = |time: f64| (((time - frames.first) / frames.step) as usize).min(db.len());
    let highest = |near: Range<usize>| db[near].iter().copied().fold(f64::MIN, f64::max);
    let faintest = highest(frame(vowel.start)..frame(vowel.end)) - FAINTEST_BURST_DB;
    let first = frame(closure.max(vowel.start - LONGEST_VOT_SECONDS));
    let is_burst = |&at: &usize| {
        db[at] > faintest
            && db[at] - highest(at - 4 * BURST_FRAMES..at - BURST_FRAMES + 1) > BURST_DB
    };
    let last = frame(vowel.start + WINDOW_SECONDS);
    // The window hears it a frame early.
    (first.max(4 * BURST_FRAMES)..last).find(is_burst).map(|at| frames.time(at + 1))
}
