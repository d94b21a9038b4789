//! Measures that need several recordings of one person.

mod breathiness;
mod excitation;
mod joining;
mod quality;

use phonara_audio::{Sound, usable_rate};

use crate::family::{CLIPPED, Family, NEEDS_16_KHZ, WIDE_BAND_RATE, declare};
use crate::measurement::{Request, prepare};
use crate::task::TaskKind;

/// The measures of a visit, which are listed with its /a/.
pub static FAMILY: Family = Family {
    name: "combined",
    version: 2,
    method: "These need a table that says which recordings are one visit's, or one recording that \
        holds both a vowel and speech. The AVQI (version 03.01; Barsties and Maryn 2016) and the ABI \
        (Barsties von Latoszek et al. 2017) follow the published procedure: the loud, voiced 30 ms \
        frames of the speech, up to 15 s of them, are joined to the last 3 s of a steady vowel. Both \
        read the spectrum up to 10 kHz. They are given from a sample rate of 16 kHz, but published \
        cut-offs hold only from 22 kHz. The vowel space needs tasks named for a, i and u.",
    measures: &[
        declare("avqi", "", "Acoustic Voice Quality Index; higher is rougher"),
        declare("abi", "", "Acoustic Breathiness Index; higher is breathier"),
        declare("vowel_space_hz2", "Hz²", "Area of the triangle of /a/, /i/ and /u/ in F1 and F2"),
        declare(
            "vowel_centralisation",
            "",
            "(F2u + F2a + F1i + F1u) / (F2i + F1a) (Sapir et al. 2010)",
        ),
    ],
    only_for: Some(TaskKind::Vowel),
    compute: None,
};

/// The area of the vowel triangle and the formant centralisation ratio, from the F1 and F2 of
/// /a/, /i/ and /u/.
pub fn vowel_space([a, i, u]: [[f64; 2]; 3]) -> [f64; 2] {
    let area = 0.5 * (i[0] * (a[1] - u[1]) + a[0] * (u[1] - i[1]) + u[0] * (i[1] - a[1])).abs();
    [area, (u[1] + a[1] + i[0] + u[0]) / (i[1] + a[0])]
}

/// The Acoustic Voice Quality Index 03.01 of one person's speech and held vowel, or why it cannot
/// be had.
pub fn avqi(speech: Sound, vowel: Sound, request: &Request) -> Result<f64, String> {
    let [avqi, _] = voice_indices(speech, vowel, request);
    avqi
}

/// The [`avqi`] and the Acoustic Breathiness Index.
pub fn voice_indices(speech: Sound, vowel: Sound, request: &Request) -> [Result<f64, String>; 2] {
    match joined(speech, vowel, request) {
        Ok(sound) => {
            let joined = quality::JoinedSound::of(sound);
            [quality::index(&joined), breathiness::index(&joined)].map(|index| Ok(index?))
        }
        Err(reason) => [Err(reason.clone()), Err(reason)],
    }
}

fn joined(speech: Sound, vowel: Sound, request: &Request) -> Result<Sound, String> {
    let narrower = || usable_rate(&speech).min(usable_rate(&vowel)).min(Request::TOP_RATE);
    let rate = request.rate.unwrap_or_else(narrower);
    if rate < WIDE_BAND_RATE {
        return Err(NEEDS_16_KHZ.into());
    }
    let prepared = |sound, task| {
        let (task, rate, preset) = (Some(task), Some(rate), Default::default());
        let request = Request { task, rate, preset, ..request.clone() };
        let (analysis, _) = prepare(sound, &request).map_err(|refusal| refusal.to_string())?;
        if analysis.clipped { Err(CLIPPED.to_owned()) } else { Ok(analysis.sound) }
    };
    let whole = speech.clone().limited_to(rate);
    prepared(speech, TaskKind::Speech)?;
    Ok(joining::joined(whole, prepared(vowel, TaskKind::Vowel)?))
}
