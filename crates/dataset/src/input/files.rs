//! Which files are recordings, and which audio goes with which transcript.

use std::path::{Path, PathBuf};

use indexmap::IndexMap;
use phonara_audio::{holds_media, is_audio_path};
use phonara_transcript::{EXTENSIONS, is_transcript_json};
use walkdir::WalkDir;

use crate::error::{Result, StudyError};
use crate::table::read_text;
use crate::wording::folded;

const NOT_SPEECH: &[&str] = &["readme", "license", "licence", "changelog", "notes", "citation"];

/// The files of one recording. It has at least one.
#[derive(Clone, Default)]
pub(crate) struct Files {
    pub audio: Option<PathBuf>,
    pub transcript: Option<PathBuf>,
}

impl Files {
    /// The file that it is known by.
    pub fn main(&self) -> &Path {
        self.audio.as_deref().or(self.transcript.as_deref()).unwrap_or(Path::new(""))
    }
}

/// How much a transcript with this name can hold; lower is more. `None` for any other file.
fn rank(path: &Path) -> Option<usize> {
    let ending = path.extension()?;
    EXTENSIONS.iter().position(|known| ending.eq_ignore_ascii_case(known))
}

/// Whether a file's name ends as a transcript's does.
pub fn is_transcript_path(path: &Path) -> bool {
    rank(path).is_some()
}

pub(super) fn has_ending(path: &Path, ending: &str) -> bool {
    path.extension().is_some_and(|found| found.eq_ignore_ascii_case(ending))
}

/// What `a.wav`, `A.cha` and `a.wav.json` have in common.
fn base(path: &Path) -> PathBuf {
    let mut bare = path.with_extension("");
    if is_transcript_path(path) && is_audio_path(&bare) {
        bare = bare.with_extension("");
    }
    bare.with_file_name(folded(&bare.file_name().unwrap_or_default().to_string_lossy()))
}

/// Gives each audio file the fullest transcript of its name. Of the transcripts that have no audio,
/// `each_counts` keeps all; otherwise those of one name are one recording's.
pub(super) fn paired(paths: &[PathBuf], each_counts: bool) -> Vec<Files> {
    let mut by_name: IndexMap<PathBuf, (bool, Option<&PathBuf>)> = IndexMap::new();
    for path in paths {
        let (has_audio, best) = by_name.entry(base(path)).or_default();
        match rank(path) {
            None => *has_audio = true,
            standing if best.is_none_or(|best| standing < rank(best)) => *best = Some(path),
            _ => {}
        }
    }
    let files = |path: &PathBuf| match by_name[&base(path)] {
        (_, best) if !is_transcript_path(path) => {
            Some(Files { audio: Some(path.clone()), transcript: best.cloned() })
        }
        (false, best) if each_counts || best == Some(path) => {
            Some(Files { audio: None, transcript: Some(path.clone()) })
        }
        _ => None,
    };
    paths.iter().filter_map(files).collect()
}

fn is_other_json(path: &Path) -> bool {
    has_ending(path, "json") && read_text(path).is_ok_and(|text| !is_transcript_json(&text))
}

/// The recordings in a folder and those under it, in order of name. Hidden ones are passed over.
pub(super) fn in_folder(folder: &Path) -> Result<Vec<Files>> {
    let is_shown = |entry: &walkdir::DirEntry| {
        let name = entry.file_name().to_string_lossy();
        entry.depth() == 0 || !(name.starts_with('.') || name == "__MACOSX")
    };
    let is_about_the_data = |path: &Path| {
        let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
        has_ending(path, "txt") && NOT_SPEECH.iter().any(|word| name.starts_with(word))
            || is_other_json(path)
    };
    let mut paths = Vec::new();
    let walk = WalkDir::new(folder).follow_links(true).sort_by_file_name();
    for entry in walk.into_iter().filter_entry(is_shown) {
        let entry = entry
            .map_err(|error| StudyError::at(folder.display(), error, "repair or remove it"))?;
        let path = entry.path();
        let is_recording = || match is_transcript_path(path) {
            true => !is_about_the_data(path),
            false => is_audio_path(path) || holds_media(path),
        };
        if entry.file_type().is_file() && is_recording() {
            paths.push(entry.into_path());
        }
    }
    let mut found = paired(&paths, false);
    // Among recordings, a text file that goes with none of them is somebody's notes.
    if found.iter().any(|files| !has_ending(files.main(), "txt")) {
        found.retain(|files| !has_ending(files.main(), "txt"));
    }
    if found.is_empty() {
        let problem = "the folder holds no audio or transcripts";
        let remedy = "Phonara reads WAV, FLAC, MP3, Ogg, MP4 and WebM audio, and CHAT, TextGrid, JSON, SRT, VTT and text transcripts";
        return Err(StudyError::at(folder.display(), problem, remedy));
    }
    Ok(found)
}

/// Finds a recording's other file, where only one was named and the other lies beside it.
#[derive(Default)]
pub(super) struct Neighbours(IndexMap<PathBuf, IndexMap<PathBuf, Vec<PathBuf>>>);

impl Neighbours {
    pub fn complete(&mut self, files: &mut Files) {
        let folder = files.main().parent().unwrap_or(Path::new(""));
        let by_name = self.0.entry(folder.into()).or_insert_with(|| {
            let mut by_name: IndexMap<PathBuf, Vec<PathBuf>> = IndexMap::new();
            for entry in Path::new(".").join(folder).read_dir().into_iter().flatten().flatten() {
                let path = folder.join(entry.file_name());
                by_name.entry(base(&path)).or_default().push(path);
            }
            by_name
        });
        let near = by_name.get(&base(files.main())).map_or(&[][..], Vec::as_slice).iter();
        let transcripts =
            near.clone().filter(|path| is_transcript_path(path) && !is_other_json(path));
        files.transcript =
            files.transcript.take().or_else(|| transcripts.min_by_key(|path| rank(path)).cloned());
        files.audio =
            files.audio.take().or_else(|| near.filter(|path| is_audio_path(path)).min().cloned());
    }
}
