//! A model's files, from a folder, the Hugging Face cache, or the hub.

use std::path::{Path, PathBuf};
use std::sync::mpsc;

use hf_hub::progress::{DownloadEvent, Progress, ProgressEvent, ProgressHandler};
use hf_hub::{HFClientSync, HFError, split_id};

use crate::error::{NeuralError, Result};

/// Is told a file's name, the bytes of it that have arrived, and its size.
pub type Downloads<'a> = &'a (dyn Fn(&str, u64, u64) + Sync);

/// The folder that holds all the files of one of these layouts, of which the first is preferred. Once
/// they are in the cache, no connection is made.
pub fn folder_of(model: &str, layouts: &[&[&str]], downloads: Downloads) -> Result<PathBuf> {
    if Path::new(model).is_dir() {
        return Ok(model.into());
    }
    let (owner, name) = split_id(model);
    let is_name = |part: &str| {
        part.starts_with(|c: char| c.is_ascii_alphanumeric())
            && part.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
    };
    if !is_name(owner) || !is_name(name) {
        return Err(NeuralError::Usage(format!(
            "the model \"{model}\" is no folder, and no id such as openai/whisper-base"
        )));
    }
    let repository = hf_hub::resolve_cache_dir().join(format!("models--{owner}--{name}"));
    let commit = std::fs::read_to_string(repository.join("refs/main")).unwrap_or_default();
    let cached = repository.join("snapshots").join(commit.trim());
    if layouts.iter().any(|files| files.iter().all(|file| cached.join(file).is_file())) {
        return Ok(cached);
    }
    let unavailable = |cause: String| NeuralError::Unavailable { model: model.into(), cause };
    let is_on = |value: String| ["1", "true", "yes", "on"].contains(&&*value.to_lowercase());
    if std::env::var("HF_HUB_OFFLINE").is_ok_and(is_on) {
        return Err(unavailable("HF_HUB_OFFLINE forbids downloading it".into()));
    }
    let or_next = |earlier, files: &&[&str]| match earlier {
        Err(HFError::EntryNotFound { .. }) => download(owner, name, files, downloads),
        settled => settled,
    };
    let cause = |error| match error {
        HFError::Request { .. } => "Hugging Face cannot be reached to download it".into(),
        HFError::EntryNotFound { path, .. } => {
            format!("Hugging Face has no {path} under that name")
        }
        error => format!("it cannot be downloaded ({error})"),
    };
    let first = download(owner, name, layouts[0], downloads);
    layouts[1..].iter().fold(first, or_next).map_err(|error| unavailable(cause(error)))
}

struct ProgressSender(mpsc::Sender<(u64, u64)>);

impl ProgressHandler for ProgressSender {
    fn on_progress(&self, event: &ProgressEvent) {
        let ProgressEvent::Download(event) = event else { return };
        let bytes = match event {
            DownloadEvent::Progress { files } => {
                files.first().map(|file| (file.bytes_completed, file.total_bytes))
            }
            DownloadEvent::AggregateProgress { bytes_completed, total_bytes, .. } => {
                Some((*bytes_completed, *total_bytes))
            }
            _ => None,
        };
        bytes.map(|bytes| self.0.send(bytes));
    }
}

fn download(
    owner: &str,
    name: &str,
    files: &[&str],
    downloads: Downloads,
) -> Result<PathBuf, HFError> {
    let (repository, mut folder) = (HFClientSync::new()?.model(owner, name), PathBuf::new());
    for &file in files {
        // The client keeps its handler, so one that borrows is reached through a channel.
        let (sender, receiver) = mpsc::channel();
        folder = std::thread::scope(|scope| {
            scope.spawn(move || {
                receiver.into_iter().for_each(|(done, total)| downloads(file, done, total))
            });
            let progress = Progress::new(ProgressSender(sender));
            repository.download_file().filename(file).progress(progress).send()
        })?;
        folder.pop();
    }
    Ok(folder)
}

/// Where a model's name is a folder, a path to that which holds from anywhere.
pub fn full_path(model: &str) -> Option<String> {
    Some(std::path::absolute(model).ok().filter(|path| path.is_dir())?.display().to_string())
}
