//! Results kept on disk under the audio's content and the settings, so that a file which was
//! renamed is not measured again, and one which was changed is.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};

use phonara_acoustics::{CONDITIONING_VERSION, Request};
use phonara_audio::Source;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::AudioFile;

pub(crate) fn content_hash(source: &Source) -> std::io::Result<blake3::Hash> {
    match &source.content {
        Some(content) => Ok(blake3::hash(content)),
        None => Ok(blake3::Hasher::new().update_reader(File::open(&source.path)?)?.finalize()),
    }
}

/// The place of one result. An entry that cannot be read or written only costs the time that it
/// would have saved.
pub(super) struct Slot(Option<PathBuf>);

impl Slot {
    pub fn read<T: DeserializeOwned>(&self) -> Option<T> {
        serde_json::from_slice(&std::fs::read(self.0.as_ref()?).ok()?).ok()
    }

    /// A half-written entry is no valid JSON, so it needs no atomic write.
    pub fn write(&self, result: &impl Serialize) {
        let write = |path: &Path| {
            std::fs::create_dir_all(path.parent().unwrap_or(path))?;
            std::fs::write(path, serde_json::to_vec(result)?)
        };
        self.0.as_deref().and_then(|path| write(path).ok());
    }
}

pub(crate) struct Cache<'a> {
    folder: Option<&'a Path>,
    hits: AtomicUsize,
}

impl<'a> Cache<'a> {
    pub fn new(folder: Option<&'a Path>) -> Self {
        Self { folder, hits: AtomicUsize::new(0) }
    }

    pub fn hits(&self) -> usize {
        self.hits.load(Ordering::Relaxed)
    }

    pub(super) fn count_hit(&self) {
        self.hits.fetch_add(1, Ordering::Relaxed);
    }

    /// The kept result, or else a new one, which is kept unless it is an error. Each release has its own.
    pub fn get_under<T: Serialize + DeserializeOwned, E>(
        &self,
        files: &[&AudioFile],
        settings: &str,
        compute: impl FnOnce() -> Result<T, E>,
    ) -> Result<T, E> {
        let slot = Slot(self.entry(files, &format!("{} {settings}", env!("CARGO_PKG_VERSION"))));
        if let Some(kept) = slot.read() {
            self.count_hit();
            return Ok(kept);
        }
        compute().inspect(|result| slot.write(result))
    }

    /// Where a sound's measures are kept, whichever families are asked for.
    pub(super) fn slot_for_measures(
        &self,
        files: &[&AudioFile],
        request: &Request,
        may_cut: bool,
    ) -> Slot {
        let Request { task, rate, preset, min_pause, families: _ } = request;
        Slot(self.entry(files, &format!("{task:?} {rate:?} {preset:?} {min_pause} {may_cut}")))
    }

    fn entry(&self, files: &[&AudioFile], settings: &str) -> Option<PathBuf> {
        let (folder, mut hasher) = (self.folder?, blake3::Hasher::new());
        hasher.update(format!("{CONDITIONING_VERSION} {settings}").as_bytes());
        for file in files {
            let content = content_hash(&file.source).ok()?;
            hasher.update(format!("{content} {:?} {:?}", file.cut, file.left_out).as_bytes());
        }
        Some(folder.join(format!("{}.json", &hasher.finalize().to_hex()[..32])))
    }
}
