//! What a command is given: a path, or audio or a table that is in memory.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use phonara_audio::Source;
use serde::{Deserialize, Serialize};

/// One cell of a [`Frame`].
#[derive(Clone, Debug, PartialEq)]
pub enum Cell {
    /// As it would be written in a file; empty where it is missing.
    Text(String),
    /// Audio, under a name that no other in the frame has.
    Audio(Box<Source>),
}

/// A table in memory: each column's name and cells.
pub type Frame = Vec<(String, Vec<Cell>)>;

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) enum Content {
    #[default]
    OnDisk,
    Audio(Source),
    Frame(Arc<Frame>),
}

/// A file, a folder, audio in memory, or a table in memory. Only its path is ever saved.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(from = "PathBuf", into = "PathBuf")]
pub struct Input {
    /// As it was written, or the name of what is in memory.
    pub path: PathBuf,
    pub(crate) root: PathBuf,
    pub(crate) content: Content,
}

impl Input {
    /// Audio, which is known by its source's name.
    pub fn audio(source: Source) -> Self {
        Self { path: source.path.clone(), content: Content::Audio(source), ..Self::default() }
    }

    /// A table, which messages call by this name.
    pub fn frame(name: &str, frame: Frame) -> Self {
        Self { path: name.into(), content: Content::Frame(frame.into()), ..Self::default() }
    }

    /// Takes its relative paths as lying under `root`, and not under the working folder. Results still
    /// name them as they were written.
    pub fn under(self, root: &Path) -> Self {
        Self { root: root.into(), ..self }
    }

    /// The path by which it is opened, or its name if it is in memory.
    pub fn location(&self) -> PathBuf {
        if self.is_on_disk() { self.root.join(&self.path) } else { self.path.clone() }
    }

    /// Whether it is a file or a folder.
    pub fn is_on_disk(&self) -> bool {
        matches!(self.content, Content::OnDisk)
    }

    pub(crate) fn is_folder(&self) -> bool {
        self.is_on_disk() && self.location().is_dir()
    }

    /// The folder that the paths in its table are relative to.
    pub fn base(&self) -> PathBuf {
        match self.location() {
            _ if !self.is_on_disk() => self.root.clone(),
            folder if folder.is_dir() => folder,
            file => file.parent().unwrap_or(&file).into(),
        }
    }
}

impl<P: AsRef<Path>> From<P> for Input {
    fn from(path: P) -> Self {
        Self { path: path.as_ref().into(), ..Self::default() }
    }
}

impl From<Input> for PathBuf {
    fn from(input: Input) -> Self {
        input.path
    }
}
