//! Writing results so that a reader finds the old file or the new one, and never half of either.

use std::fs::{self, File, TryLockError};
use std::io::Write;
use std::path::{Path, PathBuf};

use tempfile::TempPath;

use crate::error::{Result, StudyError};

const SCRATCH: &str = ".unfinished";
const STAGED: &str = ".phonara-";
const CACHE: &str = "cache";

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

/// A study's output folder, held against other runs.
pub struct OutputFolder {
    path: PathBuf,
    was_created: bool,
    /// The system releases this lock however the process ends.
    _lock: Option<File>,
}

impl OutputFolder {
    /// Creates the folder if need be. `names` are the files to be written, none of which may be
    /// one of the study's own inputs.
    pub fn open(path: &Path, names: &[&str], inputs: &[PathBuf]) -> Result<Self> {
        let mut pairs = names.iter().flat_map(|name| inputs.iter().map(move |input| (name, input)));
        if let Some((name, input)) =
            pairs.find(|(name, input)| is_same_file(&path.join(name), input))
        {
            let problem = format!("the study would write its {name} over this input");
            return Err(StudyError::at(input.display(), problem, "give another folder to --out"));
        }
        let was_created = !path.exists();
        fs::create_dir_all(path).map_err(StudyError::writing(path))?;
        // Some systems cannot lock a folder. Each file is still replaced whole there.
        let lock = File::open(path).ok();
        if let Some(Err(TryLockError::WouldBlock)) = lock.as_ref().map(File::try_lock) {
            return Err(StudyError::at(
                path.display(),
                "another study is writing to this folder",
                "wait for it, or give another folder to --out",
            ));
        }
        Ok(Self { path: path.into(), was_created, _lock: lock })
    }

    /// The folders in it where work is kept.
    pub fn keep(&self) -> Keep {
        Keep::within(&self.path)
    }

    /// Removed by [`publish`](Self::publish).
    fn scratch(&self) -> PathBuf {
        self.path.join(SCRATCH)
    }

    /// Writes every file, and only then puts each in place of the earlier one. Those of `earlier` that are
    /// not among them are removed, since they would be taken for this study's.
    pub fn publish(self, files: &[(String, Vec<u8>)], earlier: &[String]) -> Result<()> {
        for folder in files.iter().filter_map(|(name, _)| Path::new(name).parent()) {
            fs::create_dir_all(self.path.join(folder))
                .map_err(StudyError::writing(&self.path.join(folder)))?;
        }
        let scratch = self.scratch();
        fs::create_dir_all(&scratch).map_err(StudyError::writing(&self.path))?;
        let staged =
            files.iter().map(|(name, content)| stage(&scratch, &self.path.join(name), content));
        for (staged, (name, _)) in staged.collect::<Result<Vec<_>>>()?.into_iter().zip(files) {
            commit(staged, &self.path.join(name))?;
        }
        for stale in earlier.iter().filter(|name| files.iter().all(|file| file.0 != **name)) {
            fs::remove_file(self.path.join(stale)).ok();
        }
        fs::remove_dir_all(&scratch).map_err(StudyError::writing(&scratch))
    }
}

impl Drop for OutputFolder {
    /// A run that failed leaves nothing behind. Only empty folders can be removed this way.
    fn drop(&mut self) {
        fs::remove_dir(self.scratch()).ok();
        if self.was_created {
            fs::remove_dir(&self.path).ok();
        }
    }
}
