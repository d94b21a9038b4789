//! The level of a sound over time, and the syllables and pauses that show in it.

use std::ops::Range;

use phonara_audio::Sound;

use crate::frames::{Frames, around, hann, runs};
use crate::kernels::{dot, vectorised};
use crate::stats::quantile;

/// Sound this far under the loud frames is silence (de Jong and Wempe 2009).
const SILENCE_DB: f64 = 25.0;
/// In a noisy recording the threshold rises to this far over the quietest frames, but stays
/// at least `NOISIEST_SILENCE_DB` under the loud ones.
const OVER_NOISE_DB: f64 = 5.0;
const NOISIEST_SILENCE_DB: f64 = 15.0;
/// A shorter sound inside a pause is a click or a breath.
const SHORTEST_SOUND_SECONDS: f64 = 0.05;

/// A shorter silence can be the closure of a consonant, inside a word.
const SHORTEST_SILENCE_SECONDS: f64 = 0.2;

/// The silences between the sounds of a recording, in seconds.
pub fn silences(sound: &Sound) -> Vec<Range<f64>> {
    Levels::of(sound, crate::analysis::LEVEL_WINDOW_SECONDS, 0.01).pauses(SHORTEST_SILENCE_SECONDS)
}

pub(crate) struct Levels {
    pub frames: Frames,
    /// Each frame's power in decibels relative to full scale.
    pub db: Vec<f64>,
    window_seconds: f64,
    pub silence_db: f64,
}

impl Levels {
    pub fn of(sound: &Sound, window_seconds: f64, step: f64) -> Self {
        let window = hann(sound.rate().samples_in(window_seconds));
        let (total, mut squares) = (window.iter().sum::<f32>(), vec![0.0; window.len()]);
        let frames = Frames::within(sound, window_seconds, step);
        let mut db = Vec::with_capacity(frames.count);
        vectorised(
            #[inline(always)]
            || {
                for time in frames.times() {
                    let samples = around(sound, time, window.len());
                    for (square, sample) in squares.iter_mut().zip(samples) {
                        *square = sample * sample;
                    }
                    db.push(
                        10.0 * f64::from(dot(&squares[..samples.len()], &window) / total)
                            .max(1e-12)
                            .log10(),
                    );
                }
            },
        );
        let loud = quantile(&db, 0.99);
        let over_noise = (quantile(&db, 0.05) + OVER_NOISE_DB).min(loud - NOISIEST_SILENCE_DB);
        Self { frames, window_seconds, silence_db: over_noise.max(loud - SILENCE_DB), db }
    }

    /// The silences of at least `shortest` seconds between sounds.
    pub fn pauses(&self, shortest: f64) -> Vec<Range<f64>> {
        let sounds = runs(self.db.iter().map(|&db| db > self.silence_db));
        // The window lets each sound be heard for a while beyond its ends.
        let spread = 0.35 * self.window_seconds;
        let spans = sounds
            .iter()
            .map(|run| self.frames.span(run))
            .map(|span| span.start + spread..span.end - spread);
        let sounds: Vec<_> =
            spans.filter(|span| span.end - span.start >= SHORTEST_SOUND_SECONDS).collect();
        let gaps = sounds.array_windows().map(|[before, after]| before.end..after.start);
        gaps.filter(|gap| gap.end - gap.start >= shortest).collect()
    }

    /// The frames of audible peaks that have a dip of at least `dip_db` between them.
    pub fn peaks(&self, dip_db: f64) -> Vec<usize> {
        let (mut peaks, mut rising, mut extreme) = (Vec::new(), true, 0);
        for (frame, &db) in self.db.iter().enumerate() {
            let change = if rising { db - self.db[extreme] } else { self.db[extreme] - db };
            if change > 0.0 {
                extreme = frame;
            } else if change <= -dip_db {
                peaks.extend(rising.then_some(extreme));
                (rising, extreme) = (!rising, frame);
            }
        }
        peaks.extend((rising && !self.db.is_empty()).then_some(extreme));
        peaks.retain(|&frame| self.db[frame] > self.silence_db);
        peaks
    }
}
