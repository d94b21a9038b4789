//! From a sound to its measures.

use std::ops::Range;

use phonara_audio::{Quality, SampleRate, Sound, usable_rate};
use serde::{Deserialize, Serialize};

use crate::analysis::Analysis;
use crate::environment::Environment;
use crate::families::{FAMILIES, Family};
use crate::filter::high_passed;
use crate::refusal::{Refusal, require_sound};
use crate::survey::Survey;
use crate::task::TaskKind;
use crate::values::Values;

/// Breath on a microphone and handling noise lie below this, and every voice above it.
const RUMBLE_HZ: f64 = 25.0;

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

/// What to measure, and how.
#[derive(Clone, Debug)]
pub struct Request {
    /// The kind of task. Default: told from the sound.
    pub task: Option<TaskKind>,
    /// The rate to measure at, so that recordings made at different rates compare. A sound whose
    /// band is narrower is refused. Default: the lowest that holds the sound's band, up to
    /// [`Request::TOP_RATE`]. [`Preset::Praat`] keeps the sound's own.
    pub rate: Option<SampleRate>,
    /// The families to run. Default: all.
    pub families: Vec<&'static Family>,
    /// Default: [`Preset::Safe`].
    pub preset: Preset,
    /// The shortest silence that is a pause, in seconds. Default: [`Request::USUAL_MIN_PAUSE`].
    pub min_pause: f64,
}

impl Request {
    /// Higher rates add only what lies above hearing.
    pub const TOP_RATE: SampleRate = SampleRate::of(48_000);
    /// The convention in studies of pausing.
    pub const USUAL_MIN_PAUSE: f64 = 0.25;

    /// This request for the task of a given name or, with none, for whichever task is heard.
    pub fn for_task(&self, name: Option<&str>) -> Self {
        Self { task: name.map(TaskKind::of_name), ..self.clone() }
    }
}

impl Default for Request {
    fn default() -> Self {
        Self {
            task: None,
            rate: None,
            families: FAMILIES.to_vec(),
            preset: Preset::Safe,
            min_pause: Self::USUAL_MIN_PAUSE,
        }
    }
}

/// The measures of one sound.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Measurement {
    /// The kind of task, as requested or as heard.
    pub task: TaskKind,
    /// The part that was measured, in seconds.
    pub span: Range<f64>,
    /// How the sound was recorded.
    pub quality: Quality,
    /// Where it was recorded; `None` under [`Preset::Praat`].
    #[serde(deserialize_with = "Option::deserialize")]
    pub environment: Option<Environment>,
    /// The lowest usual sample rate that holds the sound's band.
    pub usable_rate: SampleRate,
    /// Whether it is a test tone. Its measures are right, but they describe no person.
    pub is_pure_tone: bool,
    /// Each requested measure that applies to the task.
    pub values: Values,
}

impl Measurement {
    /// The value of the measure with this name, if it has one.
    pub fn value(&self, name: &str) -> Option<f64> {
        self.values.get(name)
    }
}

/// Measures a sound: the steady part of a vowel, or speech from its first voicing to its last.
pub fn measure(sound: Sound, request: &Request) -> Result<Measurement, Refusal> {
    let (analysis, mut measurement) = prepare(sound, request)?;
    let applies = |family: &&&Family| {
        family.applies_to(analysis.task)
            || !analysis.is_conditioned() && family.applies_to(TaskKind::Vowel)
    };
    for family in request.families.iter().filter(applies) {
        if let Some(compute) = family.compute {
            measurement.values.record(family, compute(&analysis));
        }
    }
    Ok(measurement)
}

/// The part to be measured, and a measurement that has no values yet.
pub(crate) fn prepare(sound: Sound, request: &Request) -> Result<(Analysis, Measurement), Refusal> {
    require_sound(&sound)?;
    let mut measurement = Measurement {
        task: TaskKind::Vowel,
        span: 0.0..sound.seconds(),
        quality: Quality::of(&sound),
        environment: None,
        usable_rate: usable_rate(&sound),
        is_pure_tone: false,
        values: Values::default(),
    };
    let mut analysis = match request.preset {
        Preset::Safe => condition(sound, request, &mut measurement)?,
        Preset::Praat => {
            let mut analysis = Analysis::plain(sound);
            analysis.task =
                request.task.unwrap_or_else(|| TaskKind::heard_in(&analysis.spectra().frames));
            analysis
        }
    };
    (analysis.min_pause_seconds, measurement.task) = (request.min_pause, analysis.task);
    Ok((analysis, measurement))
}

fn condition(
    sound: Sound,
    request: &Request,
    measurement: &mut Measurement,
) -> Result<Analysis, Refusal> {
    let found = measurement.usable_rate;
    let rate = request.rate.unwrap_or(found.min(Request::TOP_RATE));
    let sound = high_passed(sound.centred().limited_to(rate), RUMBLE_HZ);
    let survey = Survey::of(&sound, request.task)?;
    if found < rate {
        return Err(Refusal::RateTooLow { found, needed: rate });
    }
    let task = match request.task {
        Some(TaskKind::Vowel) if survey.is_plainly_speech() => return Err(Refusal::NotAVowel),
        Some(task) => task,
        None => TaskKind::heard_in(&survey.voiced_spectra()),
    };
    let held = (task == TaskKind::Vowel).then(|| survey.held_span());
    measurement.span = held.as_ref().map_or_else(|| survey.voiced_extent(), Survey::steady_part);
    measurement.is_pure_tone = survey.check_for_tone(&measurement.span)?;
    measurement.environment = Some(Environment::of(&sound));

    let mut analysis = Analysis::plain(sound.into_part(measurement.span.clone()));
    (analysis.preset, analysis.task, analysis.clipped) =
        (Preset::Safe, task, measurement.quality.clipped);
    analysis.search = survey.pitch_search(&measurement.span, task);
    analysis.held_seconds = held.map(|span| span.end - span.start);
    analysis.first_pass_hz = Some(survey.voiced_hz_in(&measurement.span));
    Ok(analysis)
}
