//! What a participant was asked to do, and telling it from the sound where nobody says.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::mel::{COEFFICIENTS, MelFrame};
use crate::stats::{mean, quantile};

/// Frames this far under the loud ones are pauses or background.
const AUDIBLE_RANGE_DB: f64 = 25.0;
/// Spectra are averaged over this many frames, which smooths roughness but not syllables.
const SMOOTHING_FRAMES: usize = 6;
/// The spectral movement that separates a held vowel from speech.
pub(crate) const SPEECH_MOVEMENT_DB: f64 = 4.0;

/// The kind of task, which decides the measures that apply.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum TaskKind {
    /// A held vowel.
    Vowel,
    /// Connected speech: reading, describing or conversing.
    Speech,
    /// Rapid syllables, such as pa-ta-ka.
    Ddk,
}

impl TaskKind {
    /// The kind that a task's name stands for. Any name that says neither vowel nor syllables,
    /// such as `Q1` or `picture`, is connected speech.
    pub fn of_name(name: &str) -> Self {
        let words: Vec<String> =
            name.split(|c: char| !c.is_alphabetic()).map(str::to_lowercase).collect();
        let joined = words.concat();
        let has = |parts: &[&str]| parts.iter().any(|part| joined.contains(part));
        if has(&["vowel", "sustained", "phonation"]) || Self::vowel_of_name(&joined).is_some() {
            Self::Vowel
        } else if has(&["ddk", "pataka", "diadochokine"]) {
            Self::Ddk
        } else {
            Self::Speech
        }
    }

    /// The vowel that a task's name says, such as `i` for `vowel_i`, in lower case.
    pub fn vowel_of_name(name: &str) -> Option<char> {
        let mut words = name.split(|c: char| !c.is_alphabetic()).map(str::to_lowercase);
        words.find_map(|word| match word.trim_start_matches("vowel") {
            "a" | "aa" | "aaa" | "ah" | "aah" => Some('a'),
            letter @ ("e" | "i" | "o" | "u") => letter.chars().next(),
            _ => None,
        })
    }

    /// Tells a held vowel from speech by how far the spectrum's shape moves. Voicing is no guide,
    /// since a very rough vowel is voiced as patchily as speech is.
    pub(crate) fn heard_in(frames: &[MelFrame]) -> Self {
        if spectral_movement_db(frames) > SPEECH_MOVEMENT_DB { Self::Speech } else { Self::Vowel }
    }
}

impl fmt::Display for TaskKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Vowel => "vowel",
            Self::Speech => "speech",
            Self::Ddk => "ddk",
        })
    }
}

/// The frames within [`AUDIBLE_RANGE_DB`] of the loud ones.
pub(crate) fn audible(frames: &[MelFrame]) -> Vec<&MelFrame> {
    let levels: Vec<f64> = frames.iter().map(|frame| frame.level_db).collect();
    let threshold = quantile(&levels, 0.95) - AUDIBLE_RANGE_DB;
    frames.iter().filter(|frame| frame.level_db >= threshold).collect()
}

/// The median change per band between smoothed spectra about a syllable apart.
pub(crate) fn spectral_movement_db(frames: &[MelFrame]) -> f64 {
    let shape = |group: &[&MelFrame; SMOOTHING_FRAMES]| -> [f64; COEFFICIENTS] {
        std::array::from_fn(|order| mean(group.iter().map(|frame| frame.cepstrum[order].into())))
    };
    let shapes: Vec<_> = audible(frames).as_chunks().0.iter().map(shape).collect();
    let change = |near: &[[f64; COEFFICIENTS]]| {
        let squares = (1..COEFFICIENTS).map(|order| (near[0][order] - near[2][order]).powi(2));
        (squares.sum::<f64>() / crate::mel::BANDS as f64).sqrt()
    };
    quantile(&shapes.windows(3).map(change).collect::<Vec<_>>(), 0.5)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_give_their_kind() {
        let kinds =
            ["Vowel", "/a/", "sustained_i", "pa-ta-ka", "Q1", "picture"].map(TaskKind::of_name);
        use TaskKind::*;
        assert_eq!(kinds, [Vowel, Vowel, Vowel, Ddk, Speech, Speech]);
    }
}
