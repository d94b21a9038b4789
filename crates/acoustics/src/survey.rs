//! Whether a sound holds a voice, and where. Roughness and breathiness never count against it.

use std::ops::Range;

use phonara_audio::{SampleRate, Sound};

use crate::articulation::{Articulation, Movement};
use crate::filter::{high_passed, low_passed};
use crate::frames::{joined, runs};
use crate::levels::{LEVEL_WINDOW_SECONDS, Levels};
use crate::parts::{HeardPart, heard_parts};
use crate::pitch::{CLEAR_HARMONICS_HZ, PitchSearch, PitchTrack, glides};
use crate::refusal::{MIN_VOICED_SECONDS, Refusal};
use crate::stats::{nth_largest, quantile};
use crate::syllables::{self, Syllable};
use crate::task::TaskKind;
use crate::{hum, not_voice, tones};

const SURVEY: PitchSearch = PitchSearch::SURVEY;
const SURVEY_RATE: SampleRate = SampleRate::of(8_000);
/// Where cycles differ greatly in length, the waveform does not repeat, but its envelope does.
const ENVELOPE_HZ: Range<f64> = 40.0..350.0;
/// So narrow a band is periodic by chance now and then, so this share of it must be voiced.
const LEAST_SHARE_IN_ENVELOPE: f64 = 0.4;
const LOUDEST_SECONDS: f64 = SURVEY.loudest_seconds;
/// Within a held vowel and a narrow range, weak periodicity can be trusted to be the voice.
const VOWEL_VOICING_THRESHOLD: f64 = 0.3;
/// A vowel is the loudest stretch that stays within this range of the recording's loud level.
const VOWEL_RANGE_DB: f64 = 18.0;
/// A shorter drop in level is a break in the voice, not the end of the vowel.
const LONGEST_BREAK_SECONDS: f64 = 0.3;
/// The start and end of a vowel are unsteady in every voice.
const ONSET_SECONDS: f64 = 0.1;

/// Terminal creak is at least this long, and at most this share of it is at the vowel's pitch.
const SHORTEST_CREAK_SECONDS: f64 = 0.15;
const MOST_MODAL_SHARE: f64 = 0.25;

/// A sound said to be a vowel must be this much more like speech, since an unsteady vowel is a symptom.
const PLAINLY_SPEECH: f64 = 1.1;
/// Repeated syllables, where nobody says that they are: one vowel at an even pace, with silent closures.
const MOST_REPEATED_SHIFT: f64 = 1.3;
const LONGEST_SYLLABLE_SECONDS: f64 = 0.5;
const FEWEST_REPEATED: usize = 4;
const LEAST_CLOSURE_DB: f64 = 20.0;
const MOST_UNEVEN_SHARE: f64 = 0.2;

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

    /// The pitch of each frame that is voiced and audible.
    fn audible_hz(&self) -> Vec<Option<f64>> {
        let frames = self.articulation.frames;
        let mut hz = vec![None; frames.count];
        self.voiced.iter().for_each(|&frame| hz[frame] = self.pitch.at(frames.time(frame)));
        hz
    }

    /// The background's tones, except a held vowel's own harmonics, which its quiet end also has.
    pub fn hum_hz(&self) -> Vec<f64> {
        let (mut tones, db) = (hum::background_tones(&self.sound), &self.articulation.db);
        let loud = quantile(db, 0.95) - 6.0;
        let loud = self.voiced.iter().filter(|&&frame| db[frame] > loud);
        let hz =
            Vec::from_iter(loud.filter_map(|&at| self.pitch.at(self.articulation.frames.time(at))));
        if self.movement.speech_likeness() < 1.0 {
            let [low, high] = [0.1, 0.9].map(|share| quantile(&hz, share));
            // No multiple of any pitch that the vowel has.
            tones.retain(|tone| (tone / (1.04 * high)).floor() >= (tone / (0.96 * low)).floor());
        }
        tones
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

    pub fn syllables(&self, sound: &Sound) -> Vec<Syllable> {
        syllables::find(sound, &self.pitch)
    }

    pub fn parts(&self) -> Vec<HeardPart> {
        heard_parts(&self.articulation, &self.pitch)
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
        // A breathy vowel is voiced only in bursts, but it goes on sounding between them.
        let is_held =
            self.articulation.movement(&audible).unbroken_seconds > LONGEST_SYLLABLE_SECONDS;
        match !is_held
            && not_voice::is_coughs_or_laughter(&hz, frames.step, self.movement, may_be_syllables)
        {
            true => Err(Refusal::Bursts),
            false => Ok(()),
        }
    }

    /// The longest stretch of voicing, across short breaks.
    pub fn longest_voicing_seconds(&self) -> f64 {
        let (voiced, step) =
            (runs(self.pitch.hz.iter().map(Option::is_some)), self.pitch.frames.step);
        let stretches = joined(voiced, (LONGEST_BREAK_SECONDS / step).round() as usize);
        stretches.iter().map(Range::len).max().unwrap_or(0) as f64 * step
    }

    /// From the first voicing to the last.
    pub fn voiced_extent(&self) -> Range<f64> {
        let spans = self.pitch.voiced_spans();
        spans.first().map_or(0.0, |span| span.start)..spans.last().map_or(0.0, |span| span.end)
    }

    /// The held vowel, without the quiet around it.
    pub fn held_span(&self) -> Range<f64> {
        let Levels { frames, db, .. } = Levels::of(&self.sound, LEVEL_WINDOW_SECONDS, 0.01);
        let voiced = |&frame: &usize| self.pitch.at(frames.time(frame)).is_some();
        let voiced_db: Vec<f64> = (0..frames.count).filter(voiced).map(|frame| db[frame]).collect();
        let threshold =
            nth_largest(&voiced_db, (LOUDEST_SECONDS / frames.step) as usize) - VOWEL_RANGE_DB;

        let loud = runs(db.iter().map(|&level| level >= threshold));
        // A knock or a breath beside the vowel is loud too, but has no voicing.
        let loud = loud.into_iter().filter(|run| run.clone().any(|frame| voiced(&frame)));
        let stretches = joined(loud, (LONGEST_BREAK_SECONDS / frames.step).round() as usize);
        let most_voiced =
            stretches.into_iter().max_by_key(|run| run.clone().filter(voiced).count());
        most_voiced.map_or_else(|| self.voiced_extent(), |run| frames.span(&run))
    }

    /// A held vowel without the creak that it ends in, as breath runs out. Creak has no steady period,
    /// so a tracker that is kept to the vowel's range finds false ones in it. A voice that doubles its
    /// period, or creaks for most of its length, keeps all of it.
    fn before_creak(&self, span: &Range<f64>) -> Range<f64> {
        let centre = fundamental_hz(&self.voiced_hz_in(span));
        let is_modal = |hz: f64| {
            let near = |multiple: f64, share: f64| (hz * multiple / centre - 1.0).abs() < share;
            near(1.0, 0.25) || near(2.0, 0.06)
        };
        let earliest = (span.start + 2.0 * MIN_VOICED_SECONDS).max(0.5 * (span.start + span.end));
        let timed = self.pitch.frames.times().zip(&self.pitch.hz);
        let late = Vec::from_iter(timed.filter(|(time, _)| (earliest..span.end).contains(time)));
        // The end that most exceeds its allowance of frames that are not modal.
        let (mut excess, mut best, mut start) = (0.0, 0.0, span.end);
        for &(time, hz) in late.iter().rev() {
            excess += MOST_MODAL_SHARE - f64::from(hz.is_some_and(is_modal));
            if excess > best {
                (best, start) = (excess, time);
            }
        }
        let is_creak = span.end - start >= SHORTEST_CREAK_SECONDS
            && late.first().is_some_and(|first| start > first.0);
        span.start..if is_creak { start } else { span.end }
    }

    /// A held vowel without its onset and decay.
    pub fn steady_part(&self, held: &Range<f64>) -> Range<f64> {
        let span = self.before_creak(held);
        let spare = 0.5 * (span.end - span.start - 2.0 * MIN_VOICED_SECONDS);
        let trim = spare.clamp(0.0, ONSET_SECONDS);
        span.start + trim..span.end - trim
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
                let centre = fundamental_hz(&hz);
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

    /// Refuses mains hum, instruments and machines, and says whether the span is a test tone.
    pub fn check_for_tone(&self, span: &Range<f64>) -> Result<bool, Refusal> {
        Ok(tones::check(&self.sound, span, &self.voiced_hz_in(span))?
            || not_voice::check_steady_note(&self.sound, &self.pitch, span, self.movement)?)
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
    let needed = MIN_VOICED_SECONDS.max(LEAST_SHARE_IN_ENVELOPE * sound.seconds());
    match steadily_voiced_seconds(&pitch, 4) < needed {
        true => Err(Refusal::NoVoice(seconds)),
        false => Ok(pitch),
    }
}

/// The median, unless that is a subharmonic. A rough voice can repeat exactly only every two or
/// three cycles for most of its length, and shows its true pitch in the frames where it steadies.
fn fundamental_hz(frames_hz: &[f64]) -> f64 {
    let median = quantile(frames_hz, 0.5);
    // So low a pitch is rare in a held vowel, and it takes less to overrule it.
    let least_share = if median < 90.0 { 0.05 } else { 0.3 };
    let near = |multiple: f64| -> Vec<f64> {
        frames_hz.iter().copied().filter(|hz| (hz / median / multiple - 1.0).abs() < 0.12).collect()
    };
    let rival = [near(2.0), near(3.0)].into_iter().max_by_key(Vec::len).unwrap_or_default();
    if rival.len() as f64 >= least_share * frames_hz.len() as f64 {
        quantile(&rival, 0.5)
    } else {
        median
    }
}

fn steadily_voiced_seconds(pitch: &PitchTrack, shortest_run: usize) -> f64 {
    // Coloured noise correlates with itself by chance, but not at one period for long.
    let frames: usize =
        pitch.hz.chunk_by(glides).map(<[_]>::len).filter(|&run| run >= shortest_run).sum();
    frames as f64 * pitch.frames.step
}
