//! The part of a sound that is measured, with the intermediate results that families share.

use std::cell::OnceCell;

use phonara_audio::{SampleRate, Sound};
use serde::{Deserialize, Serialize};

use crate::cycles::pulse_times;
use crate::filter::interpolated;
use crate::levels::{LEVEL_WINDOW_SECONDS, Levels};
use crate::mel::Spectra;
use crate::pitch::{PitchSearch, PitchTrack};
use crate::stats::quantile;
use crate::syllables::{self, Syllable};
use crate::task::TaskKind;

pub(crate) const USUAL_MIN_PAUSE: f64 = 0.25;

/// How a sound is treated before it is measured.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Preset {
    /// Find the voice, remove offset and rumble, and fit each analysis to the speaker and the band.
    #[default]
    Safe,
    /// The whole sound as it is, with Praat's usual settings, to compare with published norms.
    /// A vowel's measures are taken whatever the task.
    Praat,
}

pub(crate) struct Analysis {
    pub sound: Sound,
    pub preset: Preset,
    pub task: TaskKind,
    pub search: PitchSearch,
    /// Whether the recording's peaks were cut off, which hides its true amplitudes.
    pub clipped: bool,
    pub min_pause_seconds: f64,
    /// The length of a vowel before its onset and decay were trimmed.
    pub held_seconds: Option<f64>,
    /// The longest stretch of voicing, however quiet it gets.
    pub voiced_seconds: Option<f64>,
    /// The span's voiced frames as they were tracked before the range was fitted.
    pub first_pass_hz: Option<Vec<f64>>,
    pitch: OnceCell<PitchTrack>,
    pulses: OnceCell<Vec<f64>>,
    spectra: OnceCell<Spectra>,
    levels: OnceCell<Levels>,
    pub formants: OnceCell<[f64; 3]>,
    /// Set beforehand from the whole recording, since the first burst comes before the span.
    pub syllables: OnceCell<Vec<Syllable>>,
}

impl Analysis {
    /// The whole sound as it is, with the settings of published norms.
    pub fn plain(sound: Sound) -> Self {
        Self {
            sound,
            preset: Preset::Praat,
            task: TaskKind::Vowel,
            search: PitchSearch::USUAL,
            clipped: false,
            min_pause_seconds: USUAL_MIN_PAUSE,
            held_seconds: None,
            voiced_seconds: None,
            first_pass_hz: None,
            pitch: OnceCell::new(),
            pulses: OnceCell::new(),
            spectra: OnceCell::new(),
            levels: OnceCell::new(),
            formants: OnceCell::new(),
            syllables: OnceCell::new(),
        }
    }

    pub fn is_conditioned(&self) -> bool {
        self.preset == Preset::Safe
    }

    pub fn pitch(&self) -> &PitchTrack {
        self.pitch.get_or_init(|| PitchTrack::of(&self.sound, self.search))
    }

    pub fn pulses(&self) -> &[f64] {
        self.pulses.get_or_init(|| pulse_times(&self.sound, self.pitch()))
    }

    pub fn spectra(&self) -> &Spectra {
        self.spectra.get_or_init(|| Spectra::of(&self.sound))
    }

    pub fn levels(&self) -> &Levels {
        self.levels.get_or_init(|| {
            let levels = Levels::of(&self.sound, LEVEL_WINDOW_SECONDS, 0.01);
            match self.task {
                TaskKind::Speech => levels.following(|time| self.pitch().at(time).is_some()),
                TaskKind::Vowel | TaskKind::Ddk => levels,
            }
        })
    }

    pub fn syllables(&self) -> &[Syllable] {
        self.syllables.get_or_init(|| syllables::find(&self.sound, self.pitch()))
    }

    /// The median F0, or the middle of the range searched where nothing is voiced.
    pub fn typical_hz(&self) -> f64 {
        let median = quantile(&self.pitch().voiced_hz(), 0.5);
        if median.is_nan() {
            (self.search.floor_hz * self.search.ceiling_hz).sqrt()
        } else {
            median
        }
    }

    /// Whether a frame describes the voice. In a vowel all do, since a lapse in voicing is then
    /// the voice's own; in speech the pauses and consonants do not.
    pub fn counts(&self, time: f64) -> bool {
        !self.is_conditioned() || self.task == TaskKind::Vowel || self.pitch().at(time).is_some()
    }

    /// A copy of the sound at `rate`. An empty band would distort the analysis, so a sound at a
    /// lower rate keeps its own, except to match published norms.
    pub fn at_rate(&self, rate: SampleRate) -> Sound {
        match self.preset {
            Preset::Praat if self.sound.rate() < rate => interpolated(&self.sound, rate),
            _ => self.sound.resampled(rate.min(self.sound.rate())),
        }
    }
}
