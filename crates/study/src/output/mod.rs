//! Writing results so that a reader finds the old file or the new one, and never half of either.

mod folder;

use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};

pub use folder::OutputFolder;
use tempfile::TempPath;

use crate::error::{Result, StudyError};

const SCRATCH: &str = ".unfinished";
const STAGED: &str = ".phonara-";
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
pub struct Keep {
    /// Each recording's measures.
    pub measures: PathBuf,
    /// A long run's finished folds.
    pub folds: PathBuf,
    /// The manifest of a protocol's cuts.
    pub cuts: PathBuf,
    /// The transcripts that the study made.
    pub transcripts: PathBuf,
}

impl Keep {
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

/// Whether two paths lead to one file that exists.
pub fn is_same_file(a: &Path, b: &Path) -> bool {
    a.canonicalize().is_ok_and(|a| b.canonicalize().is_ok_and(|b| a == b))
}

/// Each file's name without its ending, with a number added where two would be the same.
pub fn unique_names<'a>(files: impl Iterator<Item = &'a Path>) -> Vec<String> {
    let mut taken = std::collections::HashSet::new();
    let unique = |file: &Path| {
        let stem = file.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        let numbered = (2_usize..).map(|number| format!("{stem}-{number}"));
        std::iter::once(stem.clone())
            .chain(numbered)
            .find(|name| taken.insert(name.to_lowercase()))
            .unwrap_or_default()
    };
    files.map(unique).collect()
}

/// Whether a folder is a study's, and the name is that of one of its outputs.
pub(crate) fn is_output_in(folder: &Path, name: &OsStr) -> bool {
    let mut outputs = RESULT_FILES.into_iter().chain([CACHE, "cuts.csv", "transcripts", "figures"]);
    outputs.any(|output| output == name) && folder.join(RESULT_FILES[0]).exists()
}

/// Refuses a path that holds anything but an empty file or one that `is_output`, as told from its content.
pub fn require_replaceable(path: &Path, is_output: impl FnOnce(&[u8]) -> bool) -> Result<()> {
    let content = path.is_file().then(|| fs::read(path).map_err(StudyError::reading(path)));
    match content.transpose()? {
        Some(content) if !content.is_empty() && !is_output(&content) => Err(StudyError::at(
            path.display(),
            "this would replace a file that Phonara did not write, or wrote as something else",
            "move it, or name another",
        )),
        _ => Ok(()),
    }
}

/// Removes a folder of unfinished work, less any file in it that is someone else's.
pub fn remove_scratch(folder: &Path) {
    let is_scratch = |name: &str| {
        let hash = name.trim_start_matches("network-").as_bytes().first_chunk::<16>();
        name.ends_with(".json") && hash.is_some_and(|hash| hash.iter().all(u8::is_ascii_hexdigit))
    };
    let entries = folder.read_dir().into_iter().flatten().flatten();
    for entry in entries.filter(|entry| is_scratch(&entry.file_name().to_string_lossy())) {
        fs::remove_file(entry.path()).ok();
    }
    remove_staged(folder);
    fs::remove_dir(folder).ok();
}

/// Replaces one file.
pub fn write_atomically(path: &Path, content: &[u8]) -> Result<()> {
    // A device or a pipe is written to, and a link is followed: neither may be replaced.
    if path.metadata().is_ok_and(|found| !found.is_file()) {
        return fs::write(path, content).map_err(StudyError::writing(path));
    }
    let path = &path.canonicalize().unwrap_or_else(|_| path.into());
    let folder =
        path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    commit(stage(folder, path, content)?, path)
}

/// Puts the content safely on disk in `folder`, under a name of its own.
fn stage(folder: &Path, destination: &Path, content: &[u8]) -> Result<TempPath> {
    let write = || {
        if destination.is_dir() {
            return Err(std::io::ErrorKind::IsADirectory.into());
        }
        // Made as any other file is, so that it gets the user's usual permissions.
        let mut file = tempfile::Builder::new()
            .prefix(STAGED)
            .make_in(folder, |path| File::create_new(path))?;
        file.write_all(content)?;
        file.as_file().sync_all()?;
        Ok(file.into_temp_path())
    };
    write().map_err(StudyError::writing(destination))
}

/// Removes what a writer that was killed left in a folder. The caller holds it against other writers.
pub(crate) fn remove_staged(folder: &Path) {
    let entries = folder.read_dir().into_iter().flatten().flatten();
    for entry in entries.filter(|entry| entry.file_name().to_string_lossy().starts_with(STAGED)) {
        fs::remove_file(entry.path()).ok();
    }
}

fn commit(staged: TempPath, destination: &Path) -> Result<()> {
    staged.persist(destination).map_err(|failed| StudyError::writing(destination)(failed.error))
}
