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

    /// [`get_under`](Self::get_under), for what is measured on request.
    pub fn get_or<T: Serialize + DeserializeOwned, E>(
        &self,
        files: &[&AudioFile],
        Request { task, rate, families, preset, min_pause }: &Request,
        compute: impl FnOnce() -> Result<T, E>,
    ) -> Result<T, E> {
        let measures = families.iter().flat_map(|family| family.measures);
        let names: Vec<&str> = measures.map(|measure| measure.name).collect();
        self.get_under(
            files,
            &format!("{task:?} {rate:?} {preset:?} {min_pause} {names:?}"),
            compute,
        )
    }

    /// The kept result, or else a new one, which is kept unless it is an error. An entry that
    /// cannot be read or written only costs the time that it would have saved.
    pub fn get_under<T: Serialize + DeserializeOwned, E>(
        &self,
        files: &[&AudioFile],
        settings: &str,
        compute: impl FnOnce() -> Result<T, E>,
    ) -> Result<T, E> {
        let Some((folder, path)) = self.folder.zip(self.entry(files, settings)) else {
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

    fn entry(&self, files: &[&AudioFile], settings: &str) -> Option<PathBuf> {
        let (folder, mut hasher) = (self.folder?, blake3::Hasher::new());
        hasher.update(
            format!("{} {METHOD_VERSION} {settings}", env!("CARGO_PKG_VERSION")).as_bytes(),
        );
        for file in files {
            let content = content_hash(&file.path).ok()?;
            hasher.update(format!("{content} {:?} {:?}", file.cut, file.left_out).as_bytes());
        }
        Some(folder.join(format!("{}.json", &hasher.finalize().to_hex()[..32])))
    }
}
