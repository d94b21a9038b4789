//! From a sound to its measures.

use std::ops::Range;

use phonara_audio::{Quality, SampleRate, Sound};

use crate::analysis::Analysis;
use crate::families::{FAMILIES, Family, Measure, Outcome};
use crate::filter::high_passed;
use crate::task::TaskKind;
use crate::voice_check::{Refusal, Survey};

/// Breath on a microphone and handling noise lie below this, and every voice above it.
const RUMBLE_HZ: f64 = 25.0;

/// What to measure, and how.
#[derive(Clone, Debug)]
pub struct Request {
    /// The kind of task. Default: told from the sound.
    pub task: Option<TaskKind>,
    /// The rate to measure at, so that recordings made at different rates compare. A sound
    /// recorded at a lower one is refused. Default: the sound's own, up to [`Request::TOP_RATE`].
    pub rate: Option<SampleRate>,
    /// The families to run. Default: all.
    pub families: Vec<&'static Family>,
}

impl Request {
    /// Higher rates add only what lies above hearing.
    pub const TOP_RATE: SampleRate = SampleRate::of(48_000);
}

impl Default for Request {
    fn default() -> Self {
        Self { task: None, rate: None, families: FAMILIES.to_vec() }
    }
}

/// The measures of one sound.
#[derive(Clone, Debug)]
pub struct Measurement {
    /// The kind of task, as requested or as heard.
    pub task: TaskKind,
    /// The part that was measured, in seconds.
    pub span: Range<f64>,
    /// How the sound was recorded.
    pub quality: Quality,
    /// Whether it is a test tone. Its measures are right, but they describe no person.
    pub is_pure_tone: bool,
    /// Each measure requested, with its value or the reason that it has none.
    pub values: Vec<(&'static Measure, Result<f64, &'static str>)>,
}

impl Measurement {
    /// The value of the measure with this name, if it has one.
    pub fn value(&self, name: &str) -> Option<f64> {
        self.values.iter().find(|(measure, _)| measure.name == name)?.1.ok()
    }

    /// Why any measure is missing, with each reason given once; empty where none is.
    pub fn problem(&self) -> String {
        let mut reasons: Vec<&str> = self.values.iter().filter_map(|(_, v)| v.err()).collect();
        reasons.dedup();
        reasons.join("; ")
    }
}

/// Measures a sound: the steady part of a vowel, or speech from its first voicing to its last.
pub fn measure(sound: Sound, request: &Request) -> Result<Measurement, Refusal> {
    let rate = request.rate.unwrap_or(sound.rate().min(Request::TOP_RATE));
    if sound.rate() < rate {
        // Silence is the more useful thing to be told about.
        Survey::of(&sound)?;
        return Err(Refusal::RateTooLow { found: sound.rate(), needed: rate });
    }
    let quality = Quality::of(&sound);
    let sound = high_passed(sound.centred().resampled(rate), RUMBLE_HZ);
    let survey = Survey::of(&sound)?;

    let heard = || TaskKind::heard_in(&survey.voiced_spectra());
    let task = match request.task {
        Some(TaskKind::Vowel) if heard() != TaskKind::Vowel => return Err(Refusal::NotAVowel),
        Some(task) => task,
        None => heard(),
    };
    let span = if task == TaskKind::Vowel { survey.steady_span() } else { survey.voiced_extent() };
    let is_pure_tone = survey.check_for_tone(&span)?;
    let search = survey.pitch_search(&span, task);
    let analysis = Analysis::new(sound.part(span.clone()), search, quality.clipped);

    let run = |family: &&'static Family| {
        let outcomes: Vec<Outcome> = family.run(&analysis, task);
        family.measures.iter().zip(outcomes)
    };
    let values = request.families.iter().flat_map(run).collect();
    Ok(Measurement { task, span, quality, is_pure_tone, values })
}
