//! Simulated cohorts, for trying Phonara without anyone's recordings.

mod visits;
mod voices;

use std::fs::DirEntry;
use std::path::{Path, PathBuf};

use phonara_dataset::{Result, StudyError, require_replaceable, write_atomically};
use rand::RngExt;
use rand::rngs::Xoshiro256PlusPlus;
use rand_distr::StandardNormal;

const MANIFEST: &str = "simulated-cohort.csv";
const SUBJECTS: usize = 60;
/// How many standard deviations the simulated patients lie from the controls in each trait.
const EFFECT: f64 = 1.0;
/// The label and severity of each person who is made to be screened.
const NEW_PEOPLE: [(&str, f64); 2] = [("patient", 1.5 * EFFECT), ("control", -0.5 * EFFECT)];

/// Where a simulated cohort's files are.
pub struct SimulatedCohort {
    /// The table, whose `simulated` column marks every study of it.
    pub manifest: PathBuf,
    /// A simulated patient and a simulated control who are not in the table.
    pub new_people: Vec<PathBuf>,
    /// The built-in protocol that its recordings are cut by, if any.
    pub protocol: Option<&'static str>,
}

/// Makes a sub-folder for simulated files. The manifest is written first, and shows a later run that the
/// files named as simulated are its to replace.
fn claim(folder: &Path, name: &str) -> Result<PathBuf> {
    let (manifest, inner) = (folder.join(MANIFEST), folder.join(name));
    let has_truth = |content: &[u8]| String::from_utf8_lossy(content).contains(",simulated,true_");
    require_replaceable(&manifest, has_truth)?;
    let mut entries = folder.read_dir().into_iter().flatten().flatten();
    let is_simulated =
        |entry: &DirEntry| entry.file_name().to_string_lossy().starts_with("simulated-");
    if !manifest.exists()
        && let Some(other) = entries.find(is_simulated)
    {
        let problem = "the simulation would replace this";
        let remedy = "move it, or give another folder to `out=`";
        return Err(StudyError::at(other.path().display(), problem, remedy));
    }
    std::fs::create_dir_all(folder).map_err(StudyError::writing(folder))?;
    write_atomically(&manifest, &[])?;
    std::fs::create_dir_all(&inner).map_err(StudyError::writing(&inner))?;
    Ok(inner)
}

/// The groups are drawn alike in age and sex.
struct Subject {
    id: String,
    is_female: bool,
    severity: f64,
    /// The cells for subject, label, age and sex.
    cells: String,
}

impl Subject {
    fn draw(number: usize, rng: &mut Xoshiro256PlusPlus) -> Self {
        let (is_patient, is_female, age) =
            (number % 2 == 1, number / 2 % 2 == 1, rng.random_range(50..80));
        let (label, severity) = if is_patient { ("patient", EFFECT) } else { ("control", 0.0) };
        let id = format!("simulated-{:02}", number + 1);
        let cells = format!("{id},{label},{age},{}", if is_female { "F" } else { "M" });
        Self { id, is_female, severity, cells }
    }
}

fn near(centre: f64, spread: f64, rng: &mut Xoshiro256PlusPlus) -> f64 {
    centre + spread * rng.sample::<f64, _>(StandardNormal).clamp(-2.5, 2.5)
}
