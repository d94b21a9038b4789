//! Glottal cycles, found by matching each period's waveform with its neighbour's.

use std::ops::Range;

use phonara_audio::Sound;

use crate::frames::{clamped, position};
use crate::kernels::{SHIFTS, cross_correlate, dot, peak_about, vectorised};
use crate::pitch::{PitchTrack, global_peak};
use crate::stats::vertex;

/// The next cycle is sought between these multiples of the local period.
const SEARCH: Range<f64> = 0.8..1.25;
/// The least correlation and relative peak of a cycle inside a voiced span, and of the one
/// cycle that may lie past its edge.
const INSIDE: (f64, f32) = (0.3, 0.01);
const PAST_THE_EDGE: (f64, f32) = (0.7, 0.023_333);

/// The time of one point in each cycle, at the same phase throughout a voiced span.
pub(crate) fn pulse_times(sound: &Sound, pitch: &PitchTrack) -> Vec<f64> {
    let mut tracker =
        PulseTracker { sound, pitch, loudest: global_peak(sound), buffers: Default::default() };
    let mut pulses: Vec<f64> = Vec::new();
    for span in pitch.voiced_spans() {
        let middle = 0.5 * (span.start + span.end);
        let Some(hz) = pitch.at(middle) else { continue };
        let anchor = largest_excursion(sound, middle - 0.5 / hz..middle + 0.5 / hz);
        let taken_until = pulses.last().copied().unwrap_or(f64::NEG_INFINITY);
        let is_new = |&(time, period): &(f64, f64)| time - taken_until > SEARCH.start * period;
        let earlier = tracker.walk(anchor, -1.0, &span).into_iter().rev().filter(is_new);
        pulses.extend(earlier.map(|(time, _)| time));
        pulses.push(anchor);
        pulses.extend(tracker.walk(anchor, 1.0, &span).into_iter().map(|(time, _)| time));
    }
    pulses.sort_by(f64::total_cmp);
    pulses
}

fn largest_excursion(sound: &Sound, times: Range<f64>) -> f64 {
    let start = position(sound, times.start).floor().max(0.0) as isize;
    let samples = clamped(sound, start, position(sound, times.end).ceil() as isize + 1);
    let largest = samples.iter().enumerate().min_by(|a, b| b.1.abs().total_cmp(&a.1.abs()));
    let index = largest.map_or(0, |(index, _)| index);
    let offset = match samples.get(index.wrapping_sub(1)..=index + 1) {
        Some(&[before, at, after]) => vertex(before.into(), at.into(), after.into()).0,
        _ => 0.0,
    };
    (start as f64 + index as f64 + offset + 0.5) / sound.rate().hz()
}

struct PulseTracker<'a> {
    sound: &'a Sound,
    pitch: &'a PitchTrack,
    loudest: f32,
    buffers: [Vec<f32>; 3],
}

struct Match {
    time: f64,
    correlation: f64,
    peak: f32,
}

impl PulseTracker<'_> {
    /// Steps a cycle at a time from `time` to the span's edge, giving each pulse and its period.
    fn walk(&mut self, mut time: f64, direction: f64, span: &Range<f64>) -> Vec<(f64, f64)> {
        let mut pulses = Vec::new();
        while let Some(hz) = self.pitch.at(time) {
            let period = 1.0 / hz;
            let found = vectorised(
                #[inline(always)]
                || self.best_match(time, period, direction),
            );
            time = found.as_ref().map_or(time + direction * period, |found| found.time);
            let inside = (span.start..=span.end).contains(&time);
            let (correlation, peak) = if inside { INSIDE } else { PAST_THE_EDGE };
            if found.is_some_and(|f| f.correlation > correlation && f.peak > peak * self.loudest) {
                pulses.push((time, period));
            }
            if !inside {
                break;
            }
        }
        pulses
    }

    /// The place, about a period away, where the waveform around `time` recurs most exactly.
    #[inline(always)]
    fn best_match(&mut self, time: f64, period: f64, direction: f64) -> Option<Match> {
        let sound = self.sound;
        let place = |offset: f64| position(sound, time + offset * period);
        let (start, end) = (place(-0.5).round() as isize, place(0.5).round() as isize + 1);
        let (a, b) = (direction * SEARCH.start, direction * SEARCH.end);
        let first = place(a.min(b) - 0.5).floor() as isize - start;
        let last = place(a.max(b) - 0.5).ceil() as isize - start;

        let (cycle, start) = (clamped(sound, start, end), start.max(0));
        let count = (last - first + 1) as usize;
        let [stretch, correlations, energies] = &mut self.buffers;
        // Silence stands for what lies outside the sound, and fills the last vector.
        stretch.clear();
        stretch.resize((-start - first).max(0) as usize, 0.0);
        stretch.extend(clamped(sound, start + first, end + last));
        stretch.resize(cycle.len() + count + SHIFTS + 2, 0.0);
        correlations.resize(count.next_multiple_of(SHIFTS), 0.0);
        cross_correlate(cycle, stretch, correlations);

        let mut energy = dot(&stretch[..cycle.len()], stretch);
        energies.resize(count, 0.0);
        for ((out, leaving), entering) in
            energies.iter_mut().zip(&*stretch).zip(&stretch[cycle.len()..])
        {
            *out = energy;
            energy += entering * entering - leaving * leaving;
        }
        let cycle_energy = dot(cycle, cycle);
        // Against digital silence the quotient would be rounding error over zero.
        let audible = 1e-6 * cycle_energy.max(energies[0]);
        for (correlation, &energy) in correlations.iter_mut().zip(&*energies) {
            let norm = cycle_energy.sqrt() * energy.sqrt();
            *correlation = if energy > audible && norm > 0.0 { *correlation / norm } else { 0.0 };
        }
        let (mut before, mut at) = (0.0, 0.0);
        let mut best: Option<(isize, [f32; 3])> = None;
        for (&after, shift) in correlations[..count].iter().zip(first..) {
            if (at >= before) & (at >= after) && best.is_none_or(|(_, top)| at > top[1]) {
                best = Some((shift - 1, [before, at, after]));
            }
            (before, at) = (at, after);
        }
        let (shift, [before, at, after]) =
            best.map(|(shift, near)| (shift, near.map(f64::from)))?;
        let (offset, correlation) = vertex(before, at, after);
        let step = (shift as f64 + offset) / sound.rate().hz();
        let peak = peak_about(clamped(sound, start + shift, end + shift), 0.0);
        // A period of two or three samples could otherwise match itself and never advance.
        (step * direction > 0.0).then_some(Match { time: time + step, correlation, peak })
    }
}
