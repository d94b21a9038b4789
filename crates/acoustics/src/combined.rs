//! Measures that need several recordings of one person.

use phonara_audio::{SampleRate, Sound};

use crate::analysis::Analysis;
use crate::families::{CLIPPED, Family, cepstrum, declare, noise, perturbation, spectrum};
use crate::measurement::{Request, prepare};
use crate::task::TaskKind;

const AVQI_VOWEL_SECONDS: f64 = 3.0;
/// The slope's upper band ends at 10 kHz.
const AVQI_RATE: SampleRate = SampleRate::of(22_050);

/// The measures of a visit, which are listed with its /a/.
pub static FAMILY: Family = Family {
    name: "combined",
    method: "These need a table that says which recordings are one visit's. The AVQI (version \
        03.01) is measured on up to 3 s of the voiced parts of the speech, joined to the last 3 s \
        of a steady vowel, both at 22 kHz or more. Phonara's own voicing decision, HNR and shimmer \
        go into the published formula, so check it on your own voices before using a published \
        cut-off. The vowel space needs tasks named for a, i and u.",
    measures: &[
        declare("avqi", "", "Acoustic Voice Quality Index; higher is rougher"),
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
    let rate = request.rate.unwrap_or_else(|| {
        [&speech, &vowel]
            .map(phonara_audio::usable_rate)
            .into_iter()
            .fold(Request::TOP_RATE, Ord::min)
    });
    if rate < AVQI_RATE {
        return Err("the AVQI needs a sample rate of 22 kHz".into());
    }
    let prepared = |sound, task| {
        let request = Request {
            task: Some(task),
            rate: Some(rate),
            preset: Default::default(),
            ..request.clone()
        };
        prepare(sound, &request)
            .map(|(analysis, _)| analysis)
            .map_err(|refusal| refusal.to_string())
    };
    let (speech, vowel) = (prepared(speech, TaskKind::Speech)?, prepared(vowel, TaskKind::Vowel)?);
    if speech.clipped || vowel.clipped {
        return Err(CLIPPED.into());
    }
    let voiced = speech
        .pitch()
        .voiced_spans()
        .into_iter()
        .flat_map(|span| speech.sound.part(span).into_samples());
    let end = vowel.sound.seconds();
    let held = vowel.sound.into_part((end - AVQI_VOWEL_SECONDS).max(0.0)..end).into_samples();
    // The index was made for about as much speech as vowel.
    let joined = voiced.take(rate.samples_in(AVQI_VOWEL_SECONDS)).chain(held).collect();
    let joined = Analysis::plain(Sound::new(joined, rate));

    let [shimmer_pct, shimmer_db, ..] = perturbation::shimmers(&joined);
    let [slope, tilt] = spectrum::slope_and_tilt(&joined);
    let (cpps, hnr) = (cepstrum::cpps(&joined)?, noise::ratios(&joined)[0]?);
    Ok(2.8902
        * (4.152 - 0.177 * cpps - 0.006 * hnr - 0.037 * shimmer_pct?
            + 0.941 * shimmer_db?
            + 0.01 * slope?
            + 0.093 * tilt?))
}
