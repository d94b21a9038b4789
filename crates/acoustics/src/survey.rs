//! Whether a sound holds a voice, and where. Roughness and breathiness never count against it.

use std::ops::Range;

use phonara_audio::{SampleRate, Sound};

use crate::analysis::LEVEL_WINDOW_SECONDS;
use crate::filter::{high_passed, low_passed};
use crate::frames::runs;
use crate::levels::Levels;
use crate::mel::{MelFrame, Spectra};
use crate::pitch::{PitchSearch, PitchTrack};
use crate::refusal::{MIN_VOICED_SECONDS, Refusal};
use crate::stats::{deviation, nth_largest, quantile};
use crate::task::{SPEECH_MOVEMENT_DB, TaskKind, spectral_movement_db};
use crate::tones;

/// Wide enough for any voice, and for mains hum to show as itself. A rough voice also repeats
/// every two or three cycles, so the octave cost is higher than usual.
pub(crate) const SURVEY: PitchSearch = PitchSearch {
    floor_hz: 45.0,
    ceiling_hz: 700.0,
    step: 0.02,
    octave_cost: 0.06,
    loudest_seconds: LOUDEST_SECONDS,
    persistence_seconds: 0.005,
    ..PitchSearch::USUAL
};
const SURVEY_RATE: SampleRate = SampleRate::of(8_000);
/// In a breathy voice only the harmonics below this stand clear of the noise.
pub(crate) const CLEAR_HARMONICS_HZ: f64 = 900.0;
/// Where cycles differ greatly in length, the waveform does not repeat, but its envelope does.
const ENVELOPE_HZ: Range<f64> = 40.0..350.0;
/// So narrow a band is periodic by chance now and then, so this share of it must be voiced.
const LEAST_SHARE_IN_ENVELOPE: f64 = 0.4;
/// Longer than a knock or a click, and shorter than any usable voice.
const LOUDEST_SECONDS: f64 = 0.2;
/// Within a held vowel and a narrow range, weak periodicity can be trusted to be the voice.
const VOWEL_VOICING_THRESHOLD: f64 = 0.3;
/// A vowel is the loudest stretch that stays within this range of the recording's loud level.
const VOWEL_RANGE_DB: f64 = 18.0;
/// A shorter drop in level is a break in the voice, not the end of the vowel.
const LONGEST_BREAK_SECONDS: f64 = 0.3;
/// The start and end of a vowel are unsteady in every voice.
const ONSET_SECONDS: f64 = 0.1;

/// Syllables spread the level by more than this, as a standard deviation.
const SYLLABIC_LEVEL_DB: f64 = 4.0;

/// A coarse first look at a sound that holds a voice.
pub(crate) struct Survey {
    sound: Sound,
    pitch: PitchTrack,
}

impl Survey {
    pub fn of(sound: &Sound, task: Option<TaskKind>) -> Result<Self, Refusal> {
        let sound = sound.resampled(SURVEY_RATE);
        let below = |sound: &Sound, hz| {
            PitchTrack::of(&low_passed(sound.resampled(SampleRate::MIN), hz), SURVEY)
        };
        // Rapid syllables are voiced only for moments.
        let shortest_run = if task == Some(TaskKind::Ddk) { 2 } else { 4 };
        let mut pitch = below(&sound, CLEAR_HARMONICS_HZ);
        let seconds = steadily_voiced_seconds(&pitch, shortest_run);
        if seconds < MIN_VOICED_SECONDS {
            let rectified = Sound::new(
                sound.samples().iter().map(|sample| sample.abs()).collect(),
                SURVEY_RATE,
            );
            pitch = below(&high_passed(rectified.centred(), ENVELOPE_HZ.start), ENVELOPE_HZ.end);
            let needed = MIN_VOICED_SECONDS.max(LEAST_SHARE_IN_ENVELOPE * sound.seconds());
            if steadily_voiced_seconds(&pitch, 4) < needed {
                return Err(Refusal::NoVoice(seconds));
            }
        }
        Ok(Self { sound, pitch })
    }

    /// The spectra of the voiced frames alone, since the noise in pauses is as steady as a vowel.
    pub fn voiced_spectra(&self) -> Vec<MelFrame> {
        let frames = Spectra::of(&self.sound).frames.into_iter();
        frames.filter(|frame| self.pitch.at(frame.time).is_some()).collect()
    }

    /// Whether a sound said to be a vowel cannot be one. It takes more than a guess would, since
    /// an unsteady vowel is a symptom.
    pub fn is_plainly_speech(&self) -> bool {
        let levels = Levels::of(&self.sound, LEVEL_WINDOW_SECONDS, SURVEY.step);
        let extent = self.voiced_extent();
        let within =
            levels.frames.times().zip(&levels.db).filter(|(time, _)| extent.contains(time));
        let has_syllables =
            deviation(&within.map(|(_, &db)| db).collect::<Vec<_>>()) > SYLLABIC_LEVEL_DB;
        spectral_movement_db(&self.voiced_spectra())
            > SPEECH_MOVEMENT_DB * if has_syllables { 1.0 } else { 1.3 }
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

        let mut stretches: Vec<Range<usize>> = Vec::new();
        let loud = runs(db.iter().map(|&level| level >= threshold));
        // A knock or a breath beside the vowel is loud too, but has no voicing.
        for run in loud.into_iter().filter(|run| run.clone().any(|frame| voiced(&frame))) {
            match stretches.last_mut() {
                Some(last)
                    if (run.start - last.end) as f64 * frames.step < LONGEST_BREAK_SECONDS =>
                {
                    last.end = run.end;
                }
                _ => stretches.push(run),
            }
        }
        let most_voiced =
            stretches.into_iter().max_by_key(|run| run.clone().filter(voiced).count());
        most_voiced.map_or_else(|| self.voiced_extent(), |run| frames.span(&run))
    }

    /// A held vowel without its onset and decay.
    pub fn steady_part(span: &Range<f64>) -> Range<f64> {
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
            ..PitchSearch::USUAL
        }
    }

    /// Refuses mains hum, and says whether the span is a pure tone.
    pub fn check_for_tone(&self, span: &Range<f64>) -> Result<bool, Refusal> {
        tones::check(&self.sound, span, &self.voiced_hz_in(span))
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

/// Whether two frames are voiced at nearly one pitch.
pub(crate) fn glides(a: &Option<f64>, b: &Option<f64>) -> bool {
    a.zip(*b).is_some_and(|(a, b)| (a / b).ln().abs() < 0.1)
}

fn steadily_voiced_seconds(pitch: &PitchTrack, shortest_run: usize) -> f64 {
    // Coloured noise correlates with itself by chance, but not at one period for long.
    let frames: usize =
        pitch.hz.chunk_by(glides).map(<[_]>::len).filter(|&run| run >= shortest_run).sum();
    frames as f64 * pitch.frames.step
}
