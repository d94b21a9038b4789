//! The paths in a `study.toml`, which must lead to the right files wherever it is moved.

use std::path::{Component, Path, PathBuf};

use phonara_dataset::is_same_file;

use crate::output::is_output_in;

/// A path as it is saved in a folder: relative to that, and where it was. The second is left out if another
/// file of its name lies in the folder, and would be taken for it.
pub(super) fn saved(path: &Path, folder: &Path) -> (PathBuf, Option<PathBuf>) {
    // Links are followed, since `..` leads out of where a folder really is.
    let real = path.parent().zip(path.file_name()).and_then(|(parent, name)| {
        Some((parent.canonicalize().ok()?.join(name), folder.canonicalize().ok()?, name))
    });
    let Some((real, folder, name)) = real.filter(|_| path.is_absolute()) else {
        return (path.into(), None);
    };
    let shared = real.components().zip(folder.components()).take_while(|(a, b)| a == b).count();
    let up = folder.components().skip(shared).map(|_| Component::ParentDir);
    let relative = match shared {
        0 => real.clone(),
        _ => up.chain(real.components().skip(shared)).collect(),
    };
    let beside = folder.join(name);
    let is_clear = !beside.exists() || is_same_file(&beside, path) || is_output_in(&folder, name);
    (if relative.as_os_str().is_empty() { ".".into() } else { relative }, is_clear.then_some(real))
}

/// Where a saved path leads from a folder: to the file of its name there, or else to where it points, or else
/// to its origin. One that has been edited only points.
pub(super) fn found(path: &Path, origin: Option<&Path>, folder: &Path) -> PathBuf {
    let pointed = folder.join(path);
    let unedited = origin.zip(path.file_name()).filter(|(origin, name)| origin.ends_with(name));
    let Some((origin, name)) = unedited else { return pointed };
    let beside = (!is_output_in(folder, name)).then(|| folder.join(name));
    let mut candidates = beside.into_iter().chain([pointed.clone(), origin.into()]);
    candidates.find(|path| path.exists()).unwrap_or(pointed)
}
