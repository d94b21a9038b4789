//! The level of a sound over time, and the syllables and pauses that show in it.

use std::ops::Range;

use phonara_audio::Sound;

use crate::fading::local_loud_db;
use crate::frames::{Frames, around, hann, runs};
use crate::kernels::{dot, vectorised};
use crate::stats::quantile;
use crate::voicing::STEP_SECONDS;

pub(crate) const LEVEL_WINDOW_SECONDS: f64 = 0.064;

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
    let hz = crate::voicing(sound);
    let is_voiced = |time: f64| hz.get((time / STEP_SECONDS) as usize).is_some_and(|&hz| hz > 0.0);
    let levels = Levels::of(sound, LEVEL_WINDOW_SECONDS, STEP_SECONDS).following(is_voiced);
    levels.pauses(SHORTEST_SILENCE_SECONDS)
}

pub(crate) struct Levels {
    pub frames: Frames,
    /// Each frame's power in decibels relative to full scale.
    pub db: Vec<f64>,
    window_seconds: f64,
    /// The level of the quietest frames.
    pub noise_db: f64,
    /// For each frame, the level of the loud ones that it is judged by.
    loud_db: Vec<f64>,
}

impl Levels {
    pub fn of(sound: &Sound, window_seconds: f64, step: f64) -> Self {
        Self::under(&hann(sound.rate().samples_in(window_seconds)), sound, window_seconds, step)
    }

    pub fn under(window: &[f32], sound: &Sound, window_seconds: f64, step: f64) -> Self {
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
                    let power = f64::from(dot(&squares[..samples.len()], window) / total);
                    db.push(10.0 * power.max(1e-12).log10());
                }
            },
        );
        let (noise_db, loud_db) = (quantile(&db, 0.05), vec![quantile(&db, 0.99); db.len()]);
        Self { frames, window_seconds, noise_db, loud_db, db }
    }

    /// Judges each frame by the voice near it.
    pub fn following(mut self, is_voiced: impl Fn(f64) -> bool) -> Self {
        let Some(&loudest) = self.loud_db.first() else { return self };
        let is_voiced = |frame: usize| is_voiced(self.frames.time(frame));
        self.loud_db = local_loud_db(&self.db, self.frames.step, loudest, is_voiced);
        self
    }

    pub fn is_audible(&self, frame: usize) -> bool {
        let loud = self.loud_db[frame];
        let over_noise = (self.noise_db + OVER_NOISE_DB).min(loud - NOISIEST_SILENCE_DB);
        self.db[frame] > over_noise.max(loud - SILENCE_DB)
    }

    pub fn is_audible_at(&self, time: f64) -> bool {
        let frame = ((time - self.frames.first) / self.frames.step).round() as usize;
        frame < self.frames.count && self.is_audible(frame)
    }

    /// The silences of at least `shortest` seconds between sounds.
    pub fn pauses(&self, shortest: f64) -> Vec<Range<f64>> {
        let sounds = runs((0..self.frames.count).map(|frame| self.is_audible(frame)));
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

    /// The frames of peaks that have a dip of at least `dip_db` between them.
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
        peaks
    }
}
