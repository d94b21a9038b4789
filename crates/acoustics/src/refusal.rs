//! Why a sound is not measured.

use phonara_audio::{SampleRate, Sound};

/// About 25 cycles of a deep voice: the fewest that give a usable jitter.
pub(crate) const MIN_VOICED_SECONDS: f64 = 0.3;
/// Three steps of a 16-bit converter.
const SILENT_PEAK: f32 = 1e-4;

/// Why a sound was not measured.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum Refusal {
    /// Shorter than any measure needs.
    #[error("the recording lasts {0:.2} s, and at least {MIN_VOICED_SECONDS} s of voice is needed")]
    TooShort(f64),
    /// Nothing above the converter's own noise.
    #[error("no voice: the recording is silent")]
    Silent,
    /// Sound, but too little of it periodic.
    #[error("no voice: {0:.2} s is voiced, and at least {MIN_VOICED_SECONDS} s is needed")]
    NoVoice(f64),
    /// A steady tone at the frequency of the power supply.
    #[error("no voice: the only steady sound is {0} Hz mains hum")]
    Hum(u32),
    /// Notes of a scale.
    #[error("no voice: the sound is music")]
    Music,
    /// One note, steadier than a person can hold it and with no vowel's spectrum.
    #[error("no voice: the sound is an instrument or a machine")]
    SteadyNote,
    /// Short bursts that are neither words nor repeated syllables.
    #[error("no speech or held vowel: the sound is short bursts, such as coughs or laughter")]
    Bursts,
    /// Connected speech where a held vowel was expected.
    #[error("this is connected speech, and the task is a held vowel")]
    NotAVowel,
    /// Recorded too coarsely to compare with the other recordings.
    #[error("it holds only the band of a {found} recording, and the study measured at {needed}")]
    RateTooLow {
        /// The recording's rate.
        found: SampleRate,
        /// The rate asked for.
        needed: SampleRate,
    },
}

/// Refuses what is too short or too quiet for any analysis.
pub(crate) fn require_sound(sound: &Sound) -> Result<(), Refusal> {
    if sound.seconds() < MIN_VOICED_SECONDS {
        return Err(Refusal::TooShort(sound.seconds()));
    }
    if crate::pitch::global_peak(sound) < SILENT_PEAK { Err(Refusal::Silent) } else { Ok(()) }
}
