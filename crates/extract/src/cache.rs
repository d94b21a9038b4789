//! Results kept on disk under their serialised settings and their audio's content, so that a file
//! which was renamed is not measured again, and one which was changed is.
//!
//! An entry that cannot be read or written only costs the time that it would have saved.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};

use phonara_acoustics::CONDITIONING_VERSION;
use phonara_audio::Source;
use phonara_dataset::remove_staged;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::audio_file::AudioFile;

const KEY_DIGITS: usize = 32;

pub(crate) fn content_hash(source: &Source) -> std::io::Result<blake3::Hash> {
    match &source.content {
        Some(content) => Ok(blake3::hash(content)),
        None => Ok(blake3::Hasher::new().update_reader(File::open(&source.path)?)?.finalize()),
    }
}

/// A short name for these settings, and for no others.
pub fn key_of(settings: impl Serialize) -> String {
    let json = serde_json::to_vec(&settings).expect("settings are plain data");
    blake3::hash(&json).to_hex()[..KEY_DIGITS].into()
}

/// The place of one result.
pub(crate) struct Slot(Option<PathBuf>);

impl Slot {
    pub fn read<T: DeserializeOwned>(&self) -> Option<T> {
        serde_json::from_slice(&fs::read(self.0.as_ref()?).ok()?).ok()
    }

    /// A half-written entry is no valid JSON, so it need not be flushed to the disk.
    pub fn write(&self, result: &impl Serialize) {
        let write = |path: &Path| {
            let staged = path.with_extension("part");
            fs::create_dir_all(path.parent().unwrap_or(path))?;
            fs::write(&staged, serde_json::to_vec(result)?)?;
            fs::rename(staged, path)
        };
        self.0.as_deref().and_then(|path| write(path).ok());
    }
}

/// Measures, embeddings, networks' scores or finished folds, in a folder.
pub struct Cache<'a> {
    folder: Option<&'a Path>,
    hits: AtomicUsize,
}

impl<'a> Cache<'a> {
    /// With no folder, nothing is kept.
    pub fn new(folder: Option<&'a Path>) -> Self {
        Self { folder, hits: AtomicUsize::new(0) }
    }

    /// How many results were there already.
    pub fn hits(&self) -> usize {
        self.hits.load(Ordering::Relaxed)
    }

    pub(crate) fn count_hit(&self) {
        self.hits.fetch_add(1, Ordering::Relaxed);
    }

    /// The kept result, or else a new one, which is kept unless it is an error. Each release has its own.
    pub fn get_or<T: Serialize + DeserializeOwned, E>(
        &self,
        files: &[&AudioFile],
        settings: impl Serialize,
        compute: impl FnOnce() -> Result<T, E>,
    ) -> Result<T, E> {
        let slot = self.slot(files, (env!("CARGO_PKG_VERSION"), settings));
        if let Some(kept) = slot.read() {
            self.count_hit();
            return Ok(kept);
        }
        compute().inspect(|result| slot.write(result))
    }

    pub(crate) fn slot(&self, files: &[&AudioFile], settings: impl Serialize) -> Slot {
        let identity = |file: &&AudioFile| {
            Some((content_hash(&file.source).ok()?.to_string(), file.cut, file.left_out.clone()))
        };
        Slot(self.folder.and_then(|folder| {
            let files = files.iter().map(identity).collect::<Option<Vec<_>>>()?;
            Some(folder.join(key_of((CONDITIONING_VERSION, settings, files)) + ".json"))
        }))
    }
}

/// Removes a cache of unfinished work, less any file in it that is someone else's.
pub fn remove_scratch(folder: &Path) {
    let is_entry = |name: &str| {
        let key = name.strip_suffix(".json").or(name.strip_suffix(".part")).unwrap_or_default();
        key.len() == KEY_DIGITS && key.bytes().all(|digit| digit.is_ascii_hexdigit())
    };
    let entries = folder.read_dir().into_iter().flatten().flatten();
    for entry in entries.filter(|entry| is_entry(&entry.file_name().to_string_lossy())) {
        fs::remove_file(entry.path()).ok();
    }
    remove_staged(folder);
    fs::remove_dir(folder).ok();
}
