//! Writing results so that a reader finds the old file or the new one, and never half of either.

use std::fs::{self, File, TryLockError};
use std::io::Write;
use std::path::{Path, PathBuf};

use tempfile::TempPath;

use crate::error::{Result, StudyError};

const STAGED: &str = ".phonara-";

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
        let mut names = std::iter::once(stem.clone()).chain(numbered);
        names.find(|name| taken.insert(name.to_lowercase())).unwrap_or_default()
    };
    files.map(unique).collect()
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
pub fn stage(folder: &Path, destination: &Path, content: &[u8]) -> Result<TempPath> {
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
pub fn remove_staged(folder: &Path) {
    let entries = folder.read_dir().into_iter().flatten().flatten();
    for entry in entries.filter(|entry| entry.file_name().to_string_lossy().starts_with(STAGED)) {
        fs::remove_file(entry.path()).ok();
    }
}

/// Puts a staged file in its place.
pub fn commit(staged: TempPath, destination: &Path) -> Result<()> {
    staged.persist(destination).map_err(|failed| StudyError::writing(destination)(failed.error))
}

/// A folder that is held against other runs.
pub struct FolderLock {
    /// The folder, if it was made for this run.
    created: Option<PathBuf>,
    /// The system releases it however the process ends.
    _lock: Option<File>,
}

impl FolderLock {
    /// Creates the folder if need be. `names` are files that will be written, none of which may be
    /// one of the study's inputs.
    pub fn take(path: &Path, names: &[&str], inputs: &[PathBuf]) -> Result<Self> {
        let mut pairs = names.iter().flat_map(|name| inputs.iter().map(move |input| (name, input)));
        if let Some((name, input)) =
            pairs.find(|(name, input)| is_same_file(&path.join(name), input))
        {
            let problem = format!("the study would write its {name} over this input");
            return Err(StudyError::at(input.display(), problem, "give another folder to `out=`"));
        }
        let created = (!path.exists()).then(|| path.into());
        fs::create_dir_all(path).map_err(StudyError::writing(path))?;
        // Some systems cannot lock a folder. Each file is still replaced whole there.
        let lock = File::open(path).ok();
        if let Some(Err(TryLockError::WouldBlock)) = lock.as_ref().map(File::try_lock) {
            let problem = "another study is writing to this folder";
            let remedy = "wait for it, or give another folder to `out=`";
            return Err(StudyError::at(path.display(), problem, remedy));
        }
        Ok(Self { created, _lock: lock })
    }
}

impl Drop for FolderLock {
    /// Only an empty folder, which a failed run leaves, can be removed this way.
    fn drop(&mut self) {
        self.created.as_ref().and_then(|folder| fs::remove_dir(folder).ok());
    }
}
