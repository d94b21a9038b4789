//! Results kept on disk under the audio's content and the settings, so that a file which was
//! renamed is not measured again, and one which was changed is.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};

use phonara_acoustics::{FAMILIES, METHOD_VERSION, Request};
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

fn settings_of(Request { task, rate, families, preset, min_pause }: &Request) -> String {
    let of_audio =
        families.iter().filter(|family| FAMILIES.iter().any(|&own| std::ptr::eq(own, **family)));
    let names = Vec::from_iter(of_audio.flat_map(|family| family.measures).map(|own| own.name));
    format!("{task:?} {rate:?} {preset:?} {min_pause} {names:?}")
}

/// A half-written entry is no valid JSON, so it needs no atomic write.
fn write(path: &Path, result: &impl Serialize) -> std::io::Result<()> {
    std::fs::create_dir_all(path.parent().unwrap_or(path))?;
    std::fs::write(path, serde_json::to_vec(result)?)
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
        request: &Request,
        compute: impl FnOnce() -> Result<T, E>,
    ) -> Result<T, E> {
        self.get_under(files, &settings_of(request), compute)
    }

    pub fn keep(&self, files: &[&AudioFile], request: &Request, result: &impl Serialize) {
        self.entry(files, &settings_of(request)).and_then(|path| write(&path, result).ok());
    }

    /// The kept result, or else a new one, which is kept unless it is an error. An entry that
    /// cannot be read or written only costs the time that it would have saved.
    pub fn get_under<T: Serialize + DeserializeOwned, E>(
        &self,
        files: &[&AudioFile],
        settings: &str,
        compute: impl FnOnce() -> Result<T, E>,
    ) -> Result<T, E> {
        let Some(path) = self.entry(files, settings) else {
            return compute();
        };
        if let Some(kept) =
            std::fs::read(&path).ok().and_then(|bytes| serde_json::from_slice(&bytes).ok())
        {
            self.hits.fetch_add(1, Ordering::Relaxed);
            return Ok(kept);
        }
        let result = compute()?;
        write(&path, &result).ok();
        Ok(result)
    }

    fn entry(&self, files: &[&AudioFile], settings: &str) -> Option<PathBuf> {
        let (folder, mut hasher) = (self.folder?, blake3::Hasher::new());
        hasher.update(
            format!("{} {METHOD_VERSION} {settings}", env!("CARGO_PKG_VERSION")).as_bytes(),
        );
        for file in files {
            let content = content_hash(&file.source).ok()?;
            hasher.update(format!("{content} {:?} {:?}", file.cut, file.left_out).as_bytes());
        }
        Some(folder.join(format!("{}.json", &hasher.finalize().to_hex()[..32])))
    }
}
