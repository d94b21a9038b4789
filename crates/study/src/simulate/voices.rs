//! Simulated held vowels.

use std::path::Path;

use phonara_acoustics::Voice;
use phonara_audio::Sound;
use phonara_dataset::{Result, write_atomically};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use rayon::prelude::*;

use super::{NEW_PEOPLE, SUBJECTS, SimulatedCohort, Subject, near};

const TAKES: usize = 2;
const HEADER: &str = "subject,label,age,sex,task,audio,simulated,true_f0_hz,true_jitter_pct,true_shimmer_pct,true_hnr_db,true_tremor_pct\n";

impl SimulatedCohort {
    /// Writes a cohort of held vowels into a folder. Patients have more jitter, shimmer, noise and
    /// tremor.
    pub fn of_voices(folder: &Path, seed: u64) -> Result<Self> {
        let audio = super::claim(folder, "simulated-audio")?;
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(seed);
        let (mut table, mut takes) = (HEADER.to_owned(), Vec::new());
        for subject in 0..SUBJECTS {
            let Subject { id, is_female, severity, cells } = Subject::draw(subject, &mut rng);
            let voice = person(is_female, severity, 1.0, &mut rng);
            let Voice { f0_hz, jitter_pct, shimmer_pct, hnr_db, tremor_pct, .. } = voice;
            let truth =
                format!("{f0_hz:.1},{jitter_pct:.3},{shimmer_pct:.3},{hnr_db:.1},{tremor_pct:.3}");
            for take in 1..=TAKES {
                table += &format!("{cells},vowel,simulated-audio/{id}-{take}.wav,yes,{truth}\n");
                takes.push((audio.join(format!("{id}-{take}.wav")), voice.clone(), rng.random()));
            }
        }
        let mut new_people = Vec::new();
        for (label, severity) in NEW_PEOPLE {
            let path = folder.join(format!("simulated-new-{label}.wav"));
            takes.push((path.clone(), person(false, severity, 0.2, &mut rng), rng.random()));
            new_people.push(path);
        }
        takes.par_iter().try_for_each(|(path, voice, seed)| {
            write_atomically(path, &record(voice, *seed).to_wav())
        })?;
        let manifest = folder.join(super::MANIFEST);
        write_atomically(&manifest, table.as_bytes())?;
        Ok(Self { manifest, new_people, protocol: None })
    }
}

/// A voice whose traits lie `severity` deviations from a control's, give or take `spread`.
fn person(is_female: bool, severity: f64, spread: f64, rng: &mut Xoshiro256PlusPlus) -> Voice {
    let mut draw = |centre: f64| near(centre, spread, rng);
    let tract = if is_female { 1.15 } else { 1.0 } * (0.04 * draw(0.0)).exp();
    let usual = Voice::default();
    Voice {
        f0_hz: if is_female { 200.0 } else { 115.0 } * (0.12 * draw(0.0)).exp(),
        jitter_pct: 0.45 * (0.35 * draw(severity)).exp(),
        shimmer_pct: 2.8 * (0.3 * draw(severity)).exp(),
        hnr_db: 25.0 - 3.0 * draw(severity),
        tremor_hz: 5.5 + 0.5 * draw(0.0),
        tremor_pct: 0.7 * (0.45 * draw(severity)).exp(),
        formants: usual.formants.iter().map(|&(hz, width)| (hz * tract, width)).collect(),
        ..usual
    }
}

/// One take, at a gain that says nothing of the speaker.
fn record(voice: &Voice, seed: u64) -> Sound {
    let sound = voice.synthesise(seed);
    let level_db = Xoshiro256PlusPlus::seed_from_u64(!seed).random_range(-32.0..-20.0);
    let gain = 10_f64.powf((level_db - phonara_audio::Quality::of(&sound).level_db) / 20.0) as f32;
    Sound::new(sound.samples().iter().map(|sample| sample * gain).collect(), sound.rate())
}
