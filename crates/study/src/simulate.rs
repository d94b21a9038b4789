//! A simulated cohort of held vowels, for trying Phonara without anyone's recordings.

use std::fmt::Write;
use std::path::{Path, PathBuf};

use phonara_acoustics::Voice;
use phonara_audio::Sound;
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;
use rayon::prelude::*;

use crate::error::{Result, StudyError};
use crate::output::write_atomically;

const SUBJECTS: usize = 60;
const TAKES: usize = 2;
/// How many standard deviations the simulated patients lie from the controls in each trait.
const EFFECT: f64 = 1.0;
const HEADER: &str = "subject,label,age,sex,task,audio,simulated,true_f0_hz,true_jitter_pct,true_shimmer_pct,true_hnr_db,true_tremor_pct\n";

/// Where a simulated cohort's files are.
pub struct SimulatedCohort {
    /// The table, whose `simulated` column marks every study of it.
    pub manifest: PathBuf,
    /// A simulated patient and a simulated control who are not in the table.
    pub new_voices: Vec<PathBuf>,
}

impl SimulatedCohort {
    /// Writes the cohort into a folder. Patients have more jitter, shimmer, noise and tremor; the
    /// groups are drawn alike in age and sex.
    pub fn write(folder: &Path, seed: u64) -> Result<Self> {
        let audio = folder.join("simulated-audio");
        std::fs::create_dir_all(&audio).map_err(StudyError::writing(&audio))?;
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(seed);
        let (mut table, mut takes) = (HEADER.to_owned(), Vec::new());
        for subject in 0..SUBJECTS {
            let (is_patient, is_female, age) =
                (subject % 2 == 1, subject / 2 % 2 == 1, rng.random_range(50..80));
            let voice = person(is_female, if is_patient { EFFECT } else { 0.0 }, 1.0, &mut rng);
            let (label, sex) =
                (if is_patient { "patient" } else { "control" }, if is_female { "F" } else { "M" });
            let Voice { f0_hz, jitter_pct, shimmer_pct, hnr_db, tremor_pct, .. } = voice;
            for take in 1..=TAKES {
                let id = format!("simulated-{:02}", subject + 1);
                let truth = format!(
                    "{f0_hz:.1},{jitter_pct:.3},{shimmer_pct:.3},{hnr_db:.1},{tremor_pct:.3}"
                );
                writeln!(
                    table,
                    "{id},{label},{age},{sex},vowel,simulated-audio/{id}-{take}.wav,yes,{truth}"
                )
                .expect("writing to memory");
                takes.push((audio.join(format!("{id}-{take}.wav")), voice.clone(), rng.random()));
            }
        }
        let mut new_voices = Vec::new();
        for (label, severity) in [("patient", 1.5 * EFFECT), ("control", -0.5 * EFFECT)] {
            new_voices.push(folder.join(format!("simulated-new-{label}.wav")));
            takes.push((
                new_voices[new_voices.len() - 1].clone(),
                person(false, severity, 0.2, &mut rng),
                rng.random(),
            ));
        }
        takes.par_iter().try_for_each(|(path, voice, seed)| {
            write_atomically(path, &record(voice, *seed).to_wav())
        })?;
        let manifest = folder.join("simulated-cohort.csv");
        write_atomically(&manifest, table.as_bytes())?;
        Ok(Self { manifest, new_voices })
    }
}

/// A voice whose traits lie `severity` deviations from a control's, give or take `spread`.
fn person(is_female: bool, severity: f64, spread: f64, rng: &mut Xoshiro256PlusPlus) -> Voice {
    let mut draw =
        |centre: f64| centre + spread * rng.sample::<f64, _>(StandardNormal).clamp(-2.5, 2.5);
    let tract = if is_female { 1.15 } else { 1.0 } * (0.04 * draw(0.0)).exp();
    Voice {
        f0_hz: if is_female { 200.0 } else { 115.0 } * (0.12 * draw(0.0)).exp(),
        jitter_pct: 0.45 * (0.35 * draw(severity)).exp(),
        shimmer_pct: 2.8 * (0.3 * draw(severity)).exp(),
        hnr_db: 25.0 - 3.0 * draw(severity),
        tremor_hz: 5.5 + 0.5 * draw(0.0),
        tremor_pct: 0.7 * (0.45 * draw(severity)).exp(),
        formants: Voice::default()
            .formants
            .iter()
            .map(|&(hz, width)| (hz * tract, width))
            .collect(),
        ..Voice::default()
    }
}

/// One take, at a gain that says nothing of the speaker.
fn record(voice: &Voice, seed: u64) -> Sound {
    let sound = voice.synthesise(seed);
    let level_db = Xoshiro256PlusPlus::seed_from_u64(!seed).random_range(-32.0..-20.0);
    let gain = 10_f64.powf((level_db - phonara_audio::Quality::of(&sound).level_db) / 20.0) as f32;
    Sound::new(sound.samples().iter().map(|sample| sample * gain).collect(), sound.rate())
}
