//! Whether a take can be used, and what to tell the participant if not.

use phonara_acoustics::{Refusal, Request, TaskKind};
use phonara_audio::{AudioError, Cut, Outline, SampleRate, Source};
use phonara_transcript::Task;
use serde::Serialize;

use crate::problem::Problem;

/// With this, the longest take has 230 MB of samples.
const TOP_RATE: SampleRate = SampleRate::of(96_000);
const QUIET_DB: f64 = -50.0;
/// Under this much over the background, jitter and shimmer measure the room.
const LEAST_CLEARANCE_DB: f64 = 20.0;
const NO_VOICE: &str =
    "No voice was heard. Check that the microphone is on and near you, and try again.";

#[derive(Serialize)]
pub(crate) struct TakeQuality {
    seconds: f64,
    /// Why another try would be better, though this one can be used.
    warnings: Vec<&'static str>,
    #[serde(skip)]
    pub ending: &'static str,
}

fn unreadable(error: AudioError) -> Problem {
    Problem::bad_take(
        error,
        "This is not a recording that can be read. Record again, or choose another file.",
    )
}

/// A small file can unpack to hours, so this comes before anything that holds its samples.
pub(crate) fn within_limits(source: &Source) -> Result<Outline, Problem> {
    let most = Task::MOST_SECONDS;
    match phonara_audio::outline(source, most + 1.0).map_err(unreadable)? {
        outline if outline.seconds > most + 1.0 => Err(Problem::bad_take(
            format!("it lasts over {most} s"),
            "The recording is too long. Keep it under ten minutes.",
        )),
        outline if outline.rate > TOP_RATE => Err(Problem::bad_take(
            format!("its sample rate is {}, and the limit here is {TOP_RATE}", outline.rate),
            "The recording's sample rate is too high. Choose a lower one in the device's sound settings.",
        )),
        outline => Ok(outline),
    }
}

fn advice(refusal: &Refusal) -> &'static str {
    match refusal {
        Refusal::TooShort(_) => {
            "The recording is too short. Press Start, speak, and press Stop when you have finished."
        }
        Refusal::Silent | Refusal::NoVoice(_) => NO_VOICE,
        Refusal::Hum(_) => {
            "Only an electrical hum was heard. Check the microphone's cable, and try again."
        }
        Refusal::Music | Refusal::SteadyNote => {
            "Music or a machine was heard, and no voice. Turn it off, and try again."
        }
        Refusal::Bursts => "That sounded like coughing or laughing. Take your time, and try again.",
        Refusal::NotAVowel => {
            "That sounded like talking. Please hold one steady sound, without words."
        }
        Refusal::RateTooLow { .. } => {
            "This microphone catches too little of the voice. Use the device's own, and not a wireless headset."
        }
    }
}

/// Looks for the voice as measuring does, at the model's `rate` if there is one.
pub(crate) fn judge(
    source: &Source,
    task: TaskKind,
    rate: Option<SampleRate>,
) -> Result<TakeQuality, Problem> {
    let Outline { seconds, ending, .. } = within_limits(source)?;
    let sound = phonara_audio::read(source, Cut::default()).map_err(unreadable)?.sound;
    let request = Request { task: Some(task), rate, families: Vec::new(), ..Request::default() };
    let found = phonara_acoustics::measure(sound, &request)
        .map_err(|refusal| Problem::bad_take(&refusal, advice(&refusal)))?;
    if found.is_pure_tone {
        return Err(Problem::bad_take("no voice: the sound is a pure tone", NO_VOICE));
    }
    let quality = found.quality;
    let enough = if found.task == TaskKind::Vowel { 1.0 } else { 3.0 };
    let is_short = found.span.end - found.span.start < enough;
    let is_noisy =
        quality.noise_floor_db.is_some_and(|floor| quality.level_db - floor < LEAST_CLEARANCE_DB);
    let warnings = [
        (quality.clipped, "It is too loud for the microphone. Move a little further from it."),
        (quality.level_db < QUIET_DB, "It is very quiet. Move closer to the microphone."),
        (is_noisy, "There is much background noise. A quieter place would be better."),
        (is_short, "It is rather short. Go on for longer if you can."),
    ];
    let warnings =
        warnings.into_iter().filter_map(|(applies, text)| applies.then_some(text)).collect();
    Ok(TakeQuality { seconds, warnings, ending })
}
