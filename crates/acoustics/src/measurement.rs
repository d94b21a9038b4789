//! From a sound to its measures.

use std::cell::OnceCell;
use std::ops::Range;

use phonara_audio::{Quality, SampleRate, Sound, usable_rate};
use serde::{Deserialize, Serialize};

use crate::analysis::{Analysis, Preset, USUAL_MIN_PAUSE};
use crate::articulation::Articulation;
use crate::environment::Environment;
use crate::families::FAMILIES;
use crate::family::Family;
use crate::filter::{high_passed, notched};
use crate::parts::HeardPart;
use crate::refusal::{Refusal, require_sound};
use crate::survey::Survey;
use crate::task::TaskKind;
use crate::values::Values;

/// Breath on a microphone and handling noise lie below this, and every voice above it.
const RUMBLE_HZ: f64 = 25.0;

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
    pub const USUAL_MIN_PAUSE: f64 = USUAL_MIN_PAUSE;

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
    /// What is known of a sound before its voice is sought.
    fn begun(sound: &Sound) -> Result<Self, Refusal> {
        require_sound(sound)?;
        Ok(Self {
            task: TaskKind::Vowel,
            span: 0.0..sound.seconds(),
            quality: Quality::of(sound),
            environment: None,
            usable_rate: usable_rate(sound),
            is_pure_tone: false,
            values: Values::default(),
        })
    }

    /// The value of the measure with this name, if it has one.
    pub fn value(&self, name: &str) -> Option<f64> {
        self.values.get(name)
    }
}

/// Measures a sound: the steady part of a vowel, or speech from its first voicing to its last.
pub fn measure(sound: Sound, request: &Request) -> Result<Measurement, Refusal> {
    prepare(sound, request).map(|prepared| with_values(prepared, request))
}

/// The same, unless no task is given and the sound holds both held vowels and speech. Then it gives
/// those parts, to be measured one by one.
pub fn measure_or_cut(
    sound: Sound,
    request: &Request,
) -> Result<Result<Measurement, Vec<HeardPart>>, Refusal> {
    if request.task.is_some() || request.preset == Preset::Praat {
        return measure(sound, request).map(Ok);
    }
    let surveyed = Surveyed::of(sound, request)?;
    Ok(match surveyed.survey.parts() {
        parts if parts.is_empty() => Ok(with_values(surveyed.conditioned(request)?, request)),
        parts => Err(parts),
    })
}

fn with_values(prepared: (Analysis, Measurement), request: &Request) -> Measurement {
    let (analysis, mut measurement) = prepared;
    let applies = |family: &&&Family| {
        family.applies_to(analysis.task)
            || !analysis.is_conditioned() && family.applies_to(TaskKind::Vowel)
    };
    for family in request.families.iter().filter(applies) {
        if let Some(compute) = family.compute {
            measurement.values.record(family, compute(&analysis));
        }
    }
    measurement
}

/// The part to be measured, and a measurement that has no values yet.
pub(crate) fn prepare(sound: Sound, request: &Request) -> Result<(Analysis, Measurement), Refusal> {
    if request.preset == Preset::Safe {
        return Surveyed::of(sound, request)?.conditioned(request);
    }
    let mut measurement = Measurement::begun(&sound)?;
    measurement.task = request.task.unwrap_or_else(|| {
        let articulation = Articulation::of(&sound);
        let movement = articulation.movement(&articulation.audible(0..articulation.frames.count));
        if movement.speech_likeness() > 1.0 { TaskKind::Speech } else { TaskKind::Vowel }
    });
    let mut analysis = Analysis::plain(sound);
    (analysis.min_pause_seconds, analysis.task) = (request.min_pause, measurement.task);
    Ok((analysis, measurement))
}

/// A sound in the band that is measured, without rumble or hum, that holds something periodic.
struct Surveyed {
    sound: Sound,
    survey: Survey,
    measurement: Measurement,
}

impl Surveyed {
    fn of(sound: Sound, request: &Request) -> Result<Self, Refusal> {
        let mut measurement = Measurement::begun(&sound)?;
        let rate = request.rate.unwrap_or(measurement.usable_rate.min(Request::TOP_RATE));
        let mut sound = high_passed(sound.centred().limited_to(rate), RUMBLE_HZ);
        let mut survey = Survey::of(&sound, request.task)?;
        // The audit must hear the hum.
        measurement.environment = Some(Environment::of(&sound));
        if let tones @ [_, ..] = &survey.hum_hz(request.task)[..] {
            sound = tones.iter().fold(sound, |sound, &hz| notched(sound, hz));
            survey = Survey::of(&sound, request.task)?;
        }
        Ok(Self { sound, survey, measurement })
    }

    fn conditioned(self, request: &Request) -> Result<(Analysis, Measurement), Refusal> {
        let Self { sound, survey, mut measurement } = self;
        survey.require_person(request.task)?;
        if let Some(needed) = request.rate.filter(|&needed| measurement.usable_rate < needed) {
            return Err(Refusal::RateTooLow { found: measurement.usable_rate, needed });
        }
        let task = match request.task {
            Some(TaskKind::Vowel) if survey.is_plainly_speech() => return Err(Refusal::NotAVowel),
            Some(task) => task,
            None => survey.heard_task(),
        };
        let held = (task == TaskKind::Vowel).then(|| survey.held_span());
        let span =
            held.as_ref().map_or_else(|| survey.voiced_extent(), |held| survey.steady_part(held));
        measurement.is_pure_tone = survey.check_for_tone(&span)?;

        let syllables = (task == TaskKind::Ddk).then(|| survey.syllables(&sound));
        let mut analysis = Analysis::plain(sound.into_part(span.clone()));
        (analysis.preset, analysis.task, analysis.clipped) =
            (Preset::Safe, task, measurement.quality.clipped);
        analysis.min_pause_seconds = request.min_pause;
        analysis.search = survey.pitch_search(&span, task);
        analysis.held_seconds = held.map(|span| span.end - span.start);
        analysis.voiced_seconds =
            analysis.held_seconds.map(|held| held.max(survey.longest_voicing_seconds()));
        analysis.first_pass_hz = Some(survey.voiced_hz_in(&span));
        analysis.syllables = syllables.map(OnceCell::from).unwrap_or_default();
        Ok((analysis, Measurement { task, span, ..measurement }))
    }
}
