//! A study's output folder, in which only what a study wrote is ever replaced or removed.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};

use phonara_dataset::{
    FolderLock, Result, StudyError, commit, is_same_file, stage, write_atomically,
};
use phonara_extract::remove_scratch;

const SCRATCH: &str = ".unfinished";
const CACHE: &str = "cache";
/// How a `study.toml` that a study wrote begins.
pub(crate) const SETTINGS_MARK: &str = "# To repeat this study:";
pub(crate) const RESULT_FILES: [&str; 8] = [
    "results.json",
    "predictions.csv",
    "measures.csv",
    "model.phonara",
    "study.toml",
    "explanations.csv",
    "excluded.csv",
    "test_predictions.csv",
];

/// Where a study keeps work that need not be done twice. All of it is patient data.
pub struct WorkFolders {
    /// Each recording's measures.
    pub measures: PathBuf,
    /// A long run's finished folds.
    pub folds: PathBuf,
    /// The manifest of a protocol's cuts.
    pub cuts: PathBuf,
    /// The transcripts that the study made.
    pub transcripts: PathBuf,
}

impl WorkFolders {
    /// Those in a study's output folder.
    pub fn within(folder: &Path) -> Self {
        Self {
            measures: folder.join(CACHE),
            folds: folder.join(SCRATCH),
            cuts: folder.join("cuts.csv"),
            transcripts: folder.join("transcripts"),
        }
    }
}

/// Whether a folder is a study's, and the name is that of one of its outputs.
pub(crate) fn is_output_in(folder: &Path, name: &OsStr) -> bool {
    let mut outputs = RESULT_FILES.into_iter().chain([CACHE, "cuts.csv", "transcripts", "figures"]);
    outputs.any(|output| output == name) && folder.join(RESULT_FILES[0]).exists()
}

/// A line for each file that the last study wrote: its content's hash, and its name.
const RECORD: &str = ".written-by-phonara";
const FIGURES: &str = "figures";

/// How each output begins, by the end of its name. A folder with no record shows by these what is its study's.
const OPENINGS: [(&str, &[&str]); 9] = [
    ("results.json", &["{\n  \"format\": 1,\n  \"phonara\":"]),
    ("predictions.csv", &["subject,repeat,fold,label,score"]),
    ("measures.csv", &["input,subject,label"]),
    ("explanations.csv", &["subject,training_score,", "subject,visit,", "subject,input,"]),
    ("model.phonara", &["PK"]),
    ("report.html", &["<!doctype html>\n<html lang=\"en\">\n<head>\n<meta charset"]),
    (".svg", &["<!-- A figure of a Phonara study. -->"]),
    ("study-input.csv", &[""]),
    ("study-test.csv", &[""]),
];

fn entry(name: &str, content: &[u8]) -> String {
    format!("{} {name}", blake3::hash(content))
}

/// A study's output folder, held against other runs.
pub struct OutputFolder {
    path: PathBuf,
    /// The [`entry`] of each file that an earlier study wrote.
    written: BTreeSet<String>,
    _lock: FolderLock,
}

impl OutputFolder {
    /// Takes the folder as [`FolderLock::take`] does.
    pub fn open(path: &Path, names: &[&str], inputs: &[PathBuf]) -> Result<Self> {
        let lock = FolderLock::take(path, names, inputs)?;
        let mut written = match fs::read_to_string(path.join(RECORD)) {
            Ok(record) => record.lines().map(String::from).collect(),
            Err(_) => recognised(path),
        };
        // What the study reads stays, even if an earlier one wrote it.
        let is_read = |name: &str| inputs.iter().any(|input| is_same_file(&path.join(name), input));
        written.retain(|entry| !entry.split_once(' ').is_some_and(|(_, name)| is_read(name)));
        Ok(Self { path: path.into(), written, _lock: lock })
    }

    /// The folders in it where work is kept.
    pub fn work_folders(&self) -> WorkFolders {
        WorkFolders::within(&self.path)
    }

    /// Whether the file is as a study left it. Its settings are there to be edited and run again.
    fn is_unchanged(&self, name: &str) -> bool {
        fs::read(self.path.join(name)).is_ok_and(|content| {
            self.written.contains(&entry(name, &content))
                || name == "study.toml" && content.starts_with(SETTINGS_MARK.as_bytes())
        })
    }

    /// Refuses a name that is taken by a file which is not as a study left it.
    pub fn require_free(&self, name: &str) -> Result<()> {
        let path = self.path.join(name);
        if !path.is_file() || self.is_unchanged(name) {
            return Ok(());
        }
        let problem =
            "the study would replace this file, which no study wrote or which was changed since";
        Err(StudyError::at(path.display(), problem, "move it, or give another folder to `out=`"))
    }

    /// Writes every file, and only then puts each in place of the earlier one. An earlier study's other files
    /// are removed, since they would be taken for this one's.
    pub fn publish(self, files: &[(String, Vec<u8>)]) -> Result<()> {
        let scratch = self.path.join(SCRATCH);
        files.iter().try_for_each(|(name, _)| self.require_free(name))?;
        for folder in files.iter().filter_map(|(name, _)| Path::new(name).parent()) {
            let folder = self.path.join(folder);
            fs::create_dir_all(&folder).map_err(StudyError::writing(&folder))?;
        }
        fs::create_dir_all(&scratch).map_err(StudyError::writing(&self.path))?;
        let staged =
            files.iter().map(|(name, content)| stage(&scratch, &self.path.join(name), content));
        let staged = staged.collect::<Result<Vec<_>>>()?;
        let entries = BTreeSet::from_iter(files.iter().map(|(name, content)| entry(name, content)));
        // A run that is killed from here on leaves files of both studies.
        self.record(&(&entries | &self.written))?;
        for (staged, (name, _)) in staged.into_iter().zip(files) {
            commit(staged, &self.path.join(name))?;
        }
        let earlier = self.written.iter().filter_map(|entry| Some(entry.split_once(' ')?.1));
        let is_inside = |name: &&str| {
            Path::new(name).components().all(|part| matches!(part, std::path::Component::Normal(_)))
        };
        let is_stale =
            |name: &&str| files.iter().all(|file| file.0 != *name) && self.is_unchanged(name);
        for stale in earlier.filter(is_inside).filter(is_stale) {
            fs::remove_file(self.path.join(stale)).ok();
        }
        remove_scratch(&scratch);
        self.record(&entries)
    }

    fn record(&self, entries: &BTreeSet<String>) -> Result<()> {
        let lines = String::from_iter(entries.iter().flat_map(|entry| [entry, "\n"]));
        write_atomically(&self.path.join(RECORD), lines.as_bytes())
    }
}

/// The outputs in a folder that has a study's results and no record, as when hidden files were not copied.
fn recognised(folder: &Path) -> BTreeSet<String> {
    let figures = folder.join(FIGURES).read_dir().into_iter().flatten().flatten();
    let figures = figures.map(|entry| format!("{FIGURES}/{}", entry.file_name().display()));
    let others = ["report.html", "study-input.csv", "study-test.csv"];
    let names = RESULT_FILES.into_iter().chain(others).map(String::from);
    let entry_of = |name: String| {
        let content = fs::read(folder.join(&name)).ok()?;
        let (_, openings) = OPENINGS.iter().find(|(ending, _)| name.ends_with(ending))?;
        let is_output = openings.iter().any(|opening| content.starts_with(opening.as_bytes()));
        is_output.then(|| entry(&name, &content))
    };
    match entry_of("results.json".into()) {
        Some(_) => names.chain(figures).filter_map(entry_of).collect(),
        None => BTreeSet::new(),
    }
}

impl Drop for OutputFolder {
    /// A run that failed leaves no empty folder behind.
    fn drop(&mut self) {
        fs::remove_dir(self.path.join(SCRATCH)).ok();
    }
}
