//! A row's files, and the part of them to use.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use phonara_audio::Cut;
use unicode_normalization::UnicodeNormalization;

use super::Manifest;
use super::files::is_transcript_path;
use super::roles::Roles;
use crate::error::Result;
use crate::recording::{NOT_FOUND, Part, Written};
use crate::table::Table;
use crate::wording::quoted;

/// The file that a row names in this column.
pub fn file_of(table: &Table, column: Option<usize>, row: usize, base: &Path) -> Option<PathBuf> {
    // Tables written on Windows separate folders with backslashes.
    let written = table.columns[column?].value(row)?.replace('\\', "/");
    let path = base.join(&written);
    if written.is_ascii() || path.exists() {
        return Some(path);
    }
    let names = Path::new(&written).iter();
    Some(names.fold(base.into(), |folder: PathBuf, name| entry_in(&folder, name)))
}

/// The entry of this name, whether its accents are composed or, as macOS leaves them, not.
fn entry_in(folder: &Path, name: &OsStr) -> PathBuf {
    let composed = |name: &OsStr| name.to_string_lossy().nfc().collect::<String>();
    let entries = Path::new(".").join(folder).read_dir().into_iter().flatten().flatten();
    let (mut names, wanted) = (entries.map(|entry| entry.file_name()), composed(name));
    folder.join(names.find(|entry| composed(entry) == wanted).as_deref().unwrap_or(name))
}

/// A cell of several words that is no file's name is the transcript itself.
pub(super) fn transcript_of(
    table: &Table,
    roles: &Roles,
    row: usize,
    base: &Path,
) -> Option<Written> {
    let cell = table.columns[roles.transcript?].value(row)?;
    let path = file_of(table, roles.transcript, row, base)?;
    let is_ending = |ending: &OsStr| {
        (2..=5).contains(&ending.len())
            && ending.as_encoded_bytes().iter().all(u8::is_ascii_alphanumeric)
    };
    let is_file = is_transcript_path(&path)
        || path.extension().is_some_and(is_ending)
        || path.is_file()
        || !cell.contains(' ');
    Some(if is_file { Written::File(path) } else { Written::Text(cell.into()) })
}

pub(super) fn part_of(table: &Table, roles: &Roles, row: usize) -> Result<Part> {
    let cell = |column: Option<usize>| table.columns[column?].value(row);
    if cell(roles.start).is_some_and(|start| start.eq_ignore_ascii_case(NOT_FOUND)) {
        return Ok(Part::NotFound);
    }
    if let numbers @ ([Some(_), _] | [_, Some(_)]) = [roles.first_word, roles.last_word].map(cell) {
        return match numbers.map(|number| number?.parse::<usize>().ok()) {
            [Some(first @ 1..), Some(last)] if first <= last.saturating_add(1) => {
                Ok(Part::Words(first - 1..last))
            }
            _ => Err(table.row_error(
                row,
                "first_word and last_word are not two places in order",
                "count every speaker's words, from 1",
            )),
        };
    }
    let time = |column: Option<usize>| {
        let Some(cell) = cell(column) else { return Ok(None) };
        phonara_transcript::clock(cell).map(Some).ok_or_else(|| {
            let problem = format!("{} is not a time in the recording", quoted(cell));
            table.row_error(row, problem, "write seconds (75.5) or minutes and seconds (1:15.5)")
        })
    };
    let cut = Cut { start: time(roles.start)?.unwrap_or(0.0), end: time(roles.end)? };
    if let Some(end) = cut.end.filter(|&end| end <= cut.start) {
        let problem = format!("the end, {end} s, is not after the start, {} s", cut.start);
        let remedy = "correct the times, or leave them empty to use the whole file";
        return Err(table.row_error(row, problem, remedy));
    }
    Ok(if cut == Cut::default() { Part::Whole } else { Part::Seconds(cut) })
}

pub(super) fn require_all(Manifest { table, roles, recordings, .. }: &Manifest) -> Result<()> {
    let mut missing = Vec::new();
    for recording in recordings {
        let transcript =
            if let Some(Written::File(path)) = &recording.transcript { Some(path) } else { None };
        let audio = recording.audio.as_ref().filter(|audio| audio.content.is_none());
        let audio = roles.audio.zip(audio.map(|audio| &audio.path));
        let mut files = audio.into_iter().chain(roles.transcript.zip(transcript));
        missing.extend(files.find(|(_, path)| !path.is_file()).map(|file| (recording.row, file)));
    }
    let Some(&(row, (column, path))) = missing.first() else { return Ok(()) };
    let column = &table.columns[column];
    let mut remedy = format!(
        "{}\n  correct the path, which is relative to the table, or delete the row",
        where_looked(path)
    );
    if missing.len() == recordings.len() {
        let name = quoted(&column.name);
        remedy += &format!(
            "\n  none of the files is there; give their folder to `audio_dir=` or, if the table holds the measures, give `ignore=` {name}"
        );
    } else if missing.len() > 1 {
        remedy += &format!("\n  {} more rows name files that are not there", missing.len() - 1);
    }
    Err(table.row_error(row, format!("cannot find {}", quoted(column.cell(row))), &remedy))
}

/// The deepest folder on the path that exists, and anything in it with nearly the name sought.
fn where_looked(path: &Path) -> String {
    let path = std::path::absolute(path).unwrap_or_else(|_| path.into());
    let mut steps = path.ancestors().zip(path.ancestors().skip(1));
    let Some((sought, folder)) = steps.find(|(_, folder)| folder.is_dir()) else {
        return "no folder on its path exists".into();
    };
    let stem = |path: &Path| path.file_stem().map(|stem| stem.to_string_lossy().to_lowercase());
    let entries = folder.read_dir().into_iter().flatten().flatten();
    let similar = entries.filter(|entry| stem(&entry.path()) == stem(sought));
    match similar.map(|entry| entry.file_name()).min() {
        Some(name) => {
            format!("looked in {}, which has {}", folder.display(), quoted(name.to_string_lossy()))
        }
        None => format!("looked in {}", folder.display()),
    }
}
