//! Whether a sound holds a voice, and where. Roughness and breathiness never count against it.

mod kind;
mod vowel;

use std::ops::Range;

use phonara_audio::{SampleRate, Sound};

use crate::articulation::{Articulation, Movement};
use crate::filter::{high_passed, low_passed};
use crate::hum;
use crate::parts::{HeardPart, heard_parts};
use crate::pitch::{CLEAR_HARMONICS_HZ, PitchSearch, PitchTrack, glides};
use crate::refusal::{MIN_VOICED_SECONDS, Refusal};
use crate::stats::quantile;
use crate::syllables::{self, Syllable};
use crate::task::TaskKind;

const SURVEY: PitchSearch = PitchSearch::SURVEY;
const SURVEY_RATE: SampleRate = SampleRate::of(8_000);
/// Where cycles differ greatly in length, the waveform does not repeat, but its envelope does.
const ENVELOPE_HZ: Range<f64> = 40.0..350.0;
/// So narrow a band is periodic by chance now and then, so this share of it must be voiced.
const LEAST_SHARE_IN_ENVELOPE: f64 = 0.4;
/// Creaky speech is single pulses at these rates, between consonants and pauses. Noise seldom does that.
const CREAK_HZ: Range<f64> = 55.0..80.0;
const LEAST_SHARE_OF_CREAK: f64 = 0.1;
const LOUDEST_SECONDS: f64 = SURVEY.loudest_seconds;
/// Within a held vowel and a narrow range, weak periodicity can be trusted to be the voice.
const VOWEL_VOICING_THRESHOLD: f64 = 0.3;
/// Hum lies further than this under a vowel.
const HUM_RANGE_DB: f64 = 6.0;
/// A held pitch drifts within this factor.
const DRIFT: f64 = 1.1;

/// A coarse first look at a sound that holds a voice.
pub(crate) struct Survey {
    sound: Sound,
    pitch: PitchTrack,
    articulation: Articulation,
    /// The frames of `articulation` that are voiced and audible. The noise in pauses is as steady as a vowel.
    voiced: Vec<usize>,
    movement: Movement,
}

impl Survey {
    pub fn of(sound: &Sound, task: Option<TaskKind>) -> Result<Self, Refusal> {
        let sound = sound.resampled(SURVEY_RATE);
        let pitch = find_voicing(&sound, task)?;
        let articulation = Articulation::of(&sound);
        let is_voiced = |&frame: &usize| pitch.at(articulation.frames.time(frame)).is_some();
        let voiced = articulation.audible((0..articulation.frames.count).filter(is_voiced));
        Ok(Self { movement: articulation.movement(&voiced), sound, pitch, articulation, voiced })
    }

    /// The background's tones, except a held vowel's own harmonics, which its quiet stretches also have.
    pub fn hum_hz(&self, task: Option<TaskKind>) -> Vec<f64> {
        let mut tones = hum::background_tones(&self.sound);
        if !tones.is_empty() && task.unwrap_or_else(|| self.heard_task()) == TaskKind::Vowel {
            let hz = self.vowel_hz(&self.loudest_span(HUM_RANGE_DB));
            tones.retain(|tone| (tone / (hz * DRIFT)).floor() == (tone / (hz / DRIFT)).floor());
        }
        tones
    }

    pub fn syllables(&self, sound: &Sound) -> Vec<Syllable> {
        syllables::find(sound, &self.pitch)
    }

    pub fn parts(&self) -> Vec<HeardPart> {
        heard_parts(&self.articulation, &self.pitch)
    }

    /// From the first voicing to the last.
    pub fn voiced_extent(&self) -> Range<f64> {
        let spans = self.pitch.voiced_spans();
        spans.first().map_or(0.0, |span| span.start)..spans.last().map_or(0.0, |span| span.end)
    }

    pub fn voiced_hz_in(&self, span: &Range<f64>) -> Vec<f64> {
        let timed = self.pitch.frames.times().zip(&self.pitch.hz);
        timed.filter(|(time, _)| span.contains(time)).filter_map(|(_, hz)| *hz).collect()
    }

    /// A range around this speaker's own pitch. For a vowel it leaves out the octaves above and
    /// below, which is where a tracker's errors fall.
    pub fn pitch_search(&self, span: &Range<f64>, task: TaskKind) -> PitchSearch {
        let hz = self.voiced_hz_in(span);
        let (floor_hz, ceiling_hz) = match task {
            TaskKind::Vowel => {
                let centre = self.vowel_hz(span);
                (centre / 1.5, centre * 1.5)
            }
            TaskKind::Speech | TaskKind::Ddk => {
                (quantile(&hz, 0.25) * 0.7, quantile(&hz, 0.75) * 2.0)
            }
        };
        PitchSearch {
            floor_hz: floor_hz.max(SURVEY.floor_hz),
            ceiling_hz: ceiling_hz.min(1.5 * SURVEY.ceiling_hz),
            voicing_threshold: if task == TaskKind::Vowel {
                VOWEL_VOICING_THRESHOLD
            } else {
                SURVEY.voicing_threshold
            },
            loudest_seconds: LOUDEST_SECONDS,
            follows_fading: task == TaskKind::Speech,
            ..PitchSearch::USUAL
        }
    }
}

fn find_voicing(sound: &Sound, task: Option<TaskKind>) -> Result<PitchTrack, Refusal> {
    let below = |sound: &Sound, hz| {
        PitchTrack::of(&low_passed(sound.resampled(SampleRate::MIN), hz), SURVEY)
    };
    // Rapid syllables are voiced only for moments.
    let shortest_run = if task == Some(TaskKind::Ddk) { 2 } else { 4 };
    let pitch = below(sound, CLEAR_HARMONICS_HZ);
    let seconds = steadily_voiced_seconds(&pitch, shortest_run);
    if seconds >= MIN_VOICED_SECONDS {
        return Ok(pitch);
    }
    let rectified =
        Sound::new(sound.samples().iter().map(|sample| sample.abs()).collect(), sound.rate());
    let pitch = below(&high_passed(rectified.centred(), ENVELOPE_HZ.start), ENVELOPE_HZ.end);
    let fills = |pitch: &PitchTrack, share: f64| {
        steadily_voiced_seconds(pitch, 4) >= MIN_VOICED_SECONDS.max(share * sound.seconds())
    };
    if fills(&pitch, LEAST_SHARE_IN_ENVELOPE) {
        return Ok(pitch);
    }
    let hz = pitch.hz.iter().map(|hz| hz.filter(|hz| CREAK_HZ.contains(hz))).collect();
    let creak = PitchTrack { hz, ..pitch };
    if fills(&creak, LEAST_SHARE_OF_CREAK) { Ok(creak) } else { Err(Refusal::NoVoice(seconds)) }
}

fn steadily_voiced_seconds(pitch: &PitchTrack, shortest_run: usize) -> f64 {
    // Coloured noise correlates with itself by chance, but not at one period for long.
    let frames: usize =
        pitch.hz.chunk_by(glides).map(<[_]>::len).filter(|&run| run >= shortest_run).sum();
    frames as f64 * pitch.frames.step
}
