//! A row's audio file, and the part of it to use.

use std::path::Path;

use phonara_audio::Cut;

use super::{Manifest, Roles};
use crate::error::{Result, StudyError};
use crate::measuring::AudioFile;
use crate::table::Table;
use crate::wording::quoted;

pub(super) fn audio_of(
    table: &Table,
    roles: &Roles,
    row: usize,
    base: &Path,
) -> Result<Option<AudioFile>> {
    let Some(written) = roles.audio.and_then(|column| table.columns[column].value(row)) else {
        return Ok(None);
    };
    let time = |column: Option<usize>| {
        let Some(cell) = column.and_then(|column| table.columns[column].value(row)) else {
            return Ok(None);
        };
        let problem = || format!("{} is not a time in the recording", quoted(cell));
        seconds(cell).map(Some).ok_or_else(|| {
            StudyError::at(
                table.place(row),
                problem(),
                "write seconds (75.5) or minutes and seconds (1:15.5)",
            )
        })
    };
    let cut = Cut { start: time(roles.start)?.unwrap_or(0.0), end: time(roles.end)? };
    if let Some(end) = cut.end.filter(|&end| end <= cut.start) {
        let problem = format!("the end, {end} s, is not after the start, {} s", cut.start);
        return Err(StudyError::at(
            table.place(row),
            problem,
            "correct the times, or leave them empty to use the whole file",
        ));
    }
    // Tables written on Windows separate folders with backslashes.
    Ok(Some(AudioFile { path: base.join(written.replace('\\', "/")), cut }))
}

fn seconds(cell: &str) -> Option<f64> {
    let add =
        |so_far: f64, part: &str| Some(60.0 * so_far + part.replace(',', ".").parse::<f64>().ok()?);
    cell.split(':').try_fold(0.0, add).filter(|seconds| seconds.is_finite() && !cell.contains('-'))
}

pub(super) fn require_all(manifest: &Manifest) -> Result<()> {
    let files = manifest
        .recordings
        .iter()
        .filter_map(|recording| Some((recording, &recording.audio.as_ref()?.path)));
    let missing: Vec<_> = files.filter(|(_, path)| !path.is_file()).collect();
    let Some((recording, path)) = missing.first() else { return Ok(()) };
    let mut remedy = format!(
        "{}\n  correct the path, which is relative to the table, or delete the row",
        where_looked(path)
    );
    if let Some(column) =
        manifest.roles.audio.filter(|_| missing.len() == manifest.recordings.len())
    {
        let name = quoted(&manifest.table.columns[column].name);
        remedy += &format!(
            "\n  none of the files is there; if the table holds the measures, give --ignore {name}"
        );
    } else if missing.len() > 1 {
        remedy += &format!("\n  {} more rows name files that are not there", missing.len() - 1);
    }
    Err(StudyError::at(
        manifest.table.place(recording.row),
        format!("cannot find {}", quoted(&recording.name)),
        remedy,
    ))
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
    let similar = entries
        .filter(|entry| stem(&entry.path()) == stem(sought))
        .map(|entry| entry.file_name())
        .min();
    match similar {
        Some(name) => {
            format!("looked in {}, which has {}", folder.display(), quoted(name.to_string_lossy()))
        }
        None => format!("looked in {}", folder.display()),
    }
}
