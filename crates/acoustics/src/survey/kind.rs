//! What a sound is: which kind of task, or no person at all.

use std::ops::Range;

use super::Survey;
use crate::articulation::Movement;
use crate::refusal::Refusal;
use crate::stats::quantile;
use crate::syllables::Syllable;
use crate::task::TaskKind;
use crate::{not_voice, tones};

/// A sound said to be a vowel must be this much more like speech, since an unsteady vowel is a symptom.
const PLAINLY_SPEECH: f64 = 1.1;
/// Repeated syllables, where nobody says that they are: one vowel at an even pace, with silent closures.
const MOST_REPEATED_SHIFT: f64 = 1.3;
const LONGEST_SYLLABLE_SECONDS: f64 = 0.5;
const FEWEST_REPEATED: usize = 4;
const LEAST_CLOSURE_DB: f64 = 20.0;
const MOST_UNEVEN_SHARE: f64 = 0.2;
/// Between coughs or laughs the level falls further than this.
const HELD_RANGE_DB: f64 = 20.0;

impl Survey {
    /// The pitch of each frame that is voiced and audible.
    fn audible_hz(&self) -> Vec<Option<f64>> {
        let frames = self.articulation.frames;
        let mut hz = vec![None; frames.count];
        self.voiced.iter().for_each(|&frame| hz[frame] = self.pitch.at(frames.time(frame)));
        hz
    }

    /// The kind of task, where nobody says.
    pub fn heard_task(&self) -> TaskKind {
        if self.is_repeated_syllables() {
            TaskKind::Ddk
        } else if self.movement.speech_likeness() > 1.0 {
            TaskKind::Speech
        } else {
            TaskKind::Vowel
        }
    }

    /// Whether a sound said to be a vowel cannot be one.
    pub fn is_plainly_speech(&self) -> bool {
        self.movement.speech_likeness() > PLAINLY_SPEECH
    }

    fn is_repeated_syllables(&self) -> bool {
        let Movement { formant_shift, unbroken_seconds } = self.movement;
        let hz = Vec::from_iter(self.audible_hz().into_iter().flatten());
        if formant_shift > MOST_REPEATED_SHIFT
            || unbroken_seconds > LONGEST_SYLLABLE_SECONDS
            || not_voice::spread_semitones(&hz) > not_voice::LEAST_LAUGH_SEMITONES
        {
            return false;
        }
        let found = self.syllables(&self.sound);
        let intervals = Vec::from_iter(found.array_windows().map(|[a, b]| b.release - a.release));
        let usual = quantile(&intervals, 0.5);
        let unevenness = Vec::from_iter(intervals.iter().map(|one| (one / usual - 1.0).abs()));
        let median =
            |of: fn(&Syllable) -> f64| quantile(&Vec::from_iter(found.iter().map(of)), 0.5);
        found.len() >= FEWEST_REPEATED
            && quantile(&unevenness, 0.5) < MOST_UNEVEN_SHARE
            && median(|one| one.rise_db) > LEAST_CLOSURE_DB
            && median(|one| one.vowel.end - one.vowel.start) < 0.7 * usual
    }

    /// Refuses music, coughs and laughter.
    pub fn require_person(&self, task: Option<TaskKind>) -> Result<(), Refusal> {
        let frames = self.articulation.frames;
        let audible = self.articulation.audible(0..frames.count);
        let (times, hz) =
            (Vec::from_iter(audible.iter().map(|&at| frames.time(at))), self.audible_hz());
        if !not_voice::is_one_note(&hz) && not_voice::is_music(&self.sound, &times) {
            return Err(Refusal::Music);
        }
        let may_be_syllables = task == Some(TaskKind::Ddk);
        // A breathy or tremulous vowel is voiced only in bursts, but it goes on sounding between them.
        let (first, last) = (self.voiced.first(), self.voiced.last());
        let db =
            first.zip(last).map_or(&[][..], |(&first, &last)| &self.articulation.db[first..=last]);
        let is_held = quantile(db, 0.95) - quantile(db, 0.05) < HELD_RANGE_DB
            || self.articulation.movement(&audible).unbroken_seconds > LONGEST_SYLLABLE_SECONDS;
        match !is_held
            && not_voice::is_coughs_or_laughter(&hz, frames.step, self.movement, may_be_syllables)
        {
            true => Err(Refusal::Bursts),
            false => Ok(()),
        }
    }

    /// Refuses mains hum, instruments and machines, and says whether the span is a test tone.
    pub fn check_for_tone(&self, span: &Range<f64>) -> Result<bool, Refusal> {
        let hz = self.voiced_hz_in(span);
        Ok(tones::check(&self.sound, span, &hz)?
            || not_voice::check_steady_note(&self.sound, span, &hz, self.movement)?)
    }
}
