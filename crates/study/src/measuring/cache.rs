//! Results kept on disk under the audio's content and the settings, so that a file which was
//! renamed is not measured again, and one which was changed is.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};

use phonara_acoustics::{METHOD_VERSION, Request};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::AudioFile;

pub(crate) fn content_hash(path: &Path) -> std::io::Result<blake3::Hash> {
    Ok(blake3::Hasher::new().update_reader(File::open(path)?)?.finalize())
}

pub(super) struct Cache<'a> {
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

    /// The kept result, or else a new one, which is kept unless it is an error. An entry that
    /// cannot be read or written only costs the time that it would have saved.
    pub fn get_or<T, E>(
        &self,
        files: &[&AudioFile],
        request: &Request,
        compute: impl FnOnce() -> Result<T, E>,
    ) -> Result<T, E>
    where
        T: Serialize + DeserializeOwned,
    {
        let Some((folder, path)) = self.folder.zip(self.entry(files, request)) else {
            return compute();
        };
        if let Some(kept) =
            std::fs::read(&path).ok().and_then(|bytes| serde_json::from_slice(&bytes).ok())
        {
            self.hits.fetch_add(1, Ordering::Relaxed);
            return Ok(kept);
        }
        let result = compute()?;
        // A half-written entry is no valid JSON, so it needs no atomic write.
        std::fs::create_dir_all(folder)
            .and_then(|()| std::fs::write(&path, serde_json::to_vec(&result)?))
            .ok();
        Ok(result)
    }

    fn entry(&self, files: &[&AudioFile], request: &Request) -> Option<PathBuf> {
        let (folder, mut hasher) = (self.folder?, blake3::Hasher::new());
        let Request { task, rate, families, preset, min_pause } = request;
        let names: Vec<&str> = families
            .iter()
            .flat_map(|family| family.measures)
            .map(|measure| measure.name)
            .collect();
        let version = env!("CARGO_PKG_VERSION");
        hasher.update(
            format!(
                "{version} {METHOD_VERSION} {task:?} {rate:?} {preset:?} {min_pause} {names:?}"
            )
            .as_bytes(),
        );
        for file in files {
            let content = content_hash(&file.path).ok()?;
            hasher.update(format!("{content} {:?} {:?}", file.cut, file.left_out).as_bytes());
        }
        Some(folder.join(format!("{}.json", &hasher.finalize().to_hex()[..32])))
    }
}
