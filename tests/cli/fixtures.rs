//! Simulated tables and recordings.

use phonara::acoustics::Voice;
use phonara::audio::{SampleRate, Sound};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;

use crate::support::Scratch;

/// Flags for tests that are about reading input, and not about evaluating it.
pub const QUICK: &str = "--repeats 1 --permutations 0";

/// Even-numbered subjects are controls. Each subject has a strong signature in every measure.
#[derive(Clone, Copy)]
pub struct Cohort {
    pub subjects: usize,
    pub takes: usize,
    /// How far patients lie from controls in the first three of six measures.
    pub effect: f64,
    pub seed: u64,
}

/// A name, and the value for a subject and a take.
type Column<'a, T> = (&'a str, &'a dyn Fn(usize, usize) -> T);

pub const COHORT: Cohort = Cohort { subjects: 30, takes: 3, effect: 1.5, seed: 0 };

impl Cohort {
    /// The header, then a row for each take.
    pub fn cells(self) -> Vec<Vec<String>> {
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(self.seed);
        let mut normal = || rng.sample::<f64, _>(StandardNormal);
        let mut rows =
            vec!["subject,label,m1,m2,m3,m4,m5,m6".split(',').map(String::from).collect()];
        for subject in 0..self.subjects {
            let shift =
                |measure: usize| if measure < 3 { self.effect * (subject % 2) as f64 } else { 0.0 };
            let signature: Vec<f64> = (0..6).map(|measure| normal() + shift(measure)).collect();
            for _ in 0..self.takes {
                let mut row = vec![format!("S{subject:02}"), ["control", "PD"][subject % 2].into()];
                row.extend(
                    signature.iter().map(|centre| format!("{:.4}", centre + 0.05 * normal())),
                );
                rows.push(row);
            }
        }
        rows
    }

    pub fn csv(self) -> String {
        joined(&self.cells(), ",")
    }

    /// The table with a column replaced or added.
    pub fn with<T: ToString>(self, columns: &[Column<T>]) -> String {
        let mut cells = self.cells();
        for (name, value) in columns {
            let place = cells[0].iter().position(|other| other == name).unwrap_or(cells[0].len());
            for (index, row) in cells.iter_mut().enumerate() {
                row.resize(row.len().max(place + 1), String::new());
                row[place] = index.checked_sub(1).map_or(name.to_string(), |i| {
                    value(i / self.takes, i % self.takes).to_string()
                });
            }
        }
        joined(&cells, ",")
    }
}

pub fn joined(cells: &[Vec<String>], separator: &str) -> String {
    cells.iter().map(|row| row.join(separator) + "\n").collect()
}

/// A scratch folder that holds this table as `t.csv`.
pub fn with_table(table: impl AsRef<[u8]>) -> Scratch {
    let scratch = Scratch::new();
    scratch.write("t.csv", table);
    scratch
}

/// Odd-numbered subjects are rougher.
pub fn voice(subject: usize) -> Voice {
    let (roughness, factor) =
        (1.0 + 1.5 * (subject % 2) as f64, 1.0 + 0.04 * (subject * 7 % 10) as f64);
    let (jitter_pct, shimmer_pct) = (0.4 * roughness * factor, 2.0 * roughness * factor);
    Voice {
        f0_hz: 110.0 * factor,
        jitter_pct,
        shimmer_pct,
        hnr_db: 28.0 - 3.0 * roughness * factor,
        seconds: 1.0,
        ..Voice::default()
    }
}

pub fn vowel(subject: usize, take: usize) -> Vec<u8> {
    voice(subject).synthesise((100 * subject + take) as u64).to_wav()
}

pub fn silence() -> Vec<u8> {
    Sound::new(vec![0.0; 16_000], SampleRate::of(16_000)).to_wav()
}

/// Twelve subjects with a vowel each, listed in `t.csv`.
pub fn with_recordings() -> Scratch {
    let line = |s: usize| format!("S{s},{},audio/s{s}.wav\n", ["control", "PD"][s % 2]);
    let scratch =
        with_table(format!("subject,label,audio\n{}", (0..12).map(line).collect::<String>()));
    (0..12).for_each(|subject| scratch.write(&format!("audio/s{subject}.wav"), vowel(subject, 0)));
    scratch
}

/// A ZIP archive of these names and contents.
pub fn archive(entries: &[(String, Vec<u8>)]) -> Vec<u8> {
    let mut archive = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
    let plain =
        zip::write::SimpleFileOptions::default().compression_method(zip::CompressionMethod::Stored);
    for (name, content) in entries {
        archive.start_file(name.as_str(), plain).unwrap();
        std::io::Write::write_all(&mut archive, content).unwrap();
    }
    archive.finish().unwrap().into_inner()
}
