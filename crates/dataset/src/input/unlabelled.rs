//! Inputs that nothing will be learned from: files, folders and tables, in any mix.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use phonara_audio::Source;
use phonara_evaluate::SubjectId;

use super::files::{Files, Neighbours};
use super::given::{Content, Input};
use super::roles::Roles;
use super::{Manifest, files, read_table};
use crate::columns::Columns;
use crate::error::{Result, StudyError};
use crate::exclusion::Exclusion;
use crate::progress::{Notes, Silent};
use crate::recording::{Recording, Written};
use crate::table::{Table, WORKBOOKS};

/// Besides those of workbooks.
const TABLE_ENDINGS: &[&str] = &["csv", "tsv", "tab", "data", "dat", "parquet", "pq"];

/// What is wanted of each input.
#[derive(Clone, Copy, PartialEq)]
pub enum Wanted {
    /// A table's own columns, and no file that it names.
    Columns,
    /// The audio and transcripts that are named.
    Named,
    /// Those, and the audio or transcript that lies beside a file named alone.
    Both,
}

impl Manifest {
    /// Gives a manifest for each table or folder, and one for each run of files. Among several
    /// inputs, one that cannot be read is refused and the others go on.
    pub fn unlabelled(
        inputs: &[Input],
        columns: &Columns,
        wanted: Wanted,
        notes: &mut Notes,
    ) -> Result<Vec<Result<Self, Exclusion>>> {
        let is_table = |input: &Input| !input.is_folder() && is_table(input, columns, wanted);
        let read = |group: &[Input]| {
            let first = &group[0];
            let manifest = if is_table(first) {
                Self::unlabelled_table(first, columns, wanted, notes)
            } else if first.is_folder() {
                let folder = first.location();
                let name =
                    |file: &Path| first.path.join(file.strip_prefix(&folder).unwrap_or(file));
                files::in_folder(&folder)
                    .and_then(|files| Self::of_files(files, columns, name, |path| path.into()))
            } else {
                Self::loose(group, columns, wanted)
            };
            match manifest {
                Err(error) if inputs.len() > 1 && !matches!(error, StudyError::Usage(_)) => Ok(
                    Err(Exclusion::unusable(first.path.display().to_string(), error.in_one_line())),
                ),
                manifest => manifest.map(Ok),
            }
        };
        let is_file = |input: &Input| !is_table(input) && !input.is_folder();
        inputs.chunk_by(|a, b| is_file(a) && is_file(b)).map(read).collect()
    }

    fn loose(inputs: &[Input], columns: &Columns, wanted: Wanted) -> Result<Self> {
        let locations = Vec::from_iter(inputs.iter().map(Input::location));
        let given: HashMap<&Path, &Input> =
            locations.iter().map(PathBuf::as_path).zip(inputs).collect();
        let (mut files, mut neighbours) = (files::paired(&locations, true), Neighbours::default());
        for files in &mut files {
            if wanted == Wanted::Both && files.main().is_file() {
                neighbours.complete(files);
            }
        }
        let name = |file: &Path| given.get(file).map_or(file, |input| &input.path).to_owned();
        let source = |file: &Path| match given.get(file).map(|input| &input.content) {
            Some(Content::Audio(source)) => source.clone(),
            _ => file.into(),
        };
        Self::of_files(files, columns, name, source)
    }

    /// Rows with no subject can safely stand alone here.
    fn unlabelled_table(
        input: &Input,
        columns: &Columns,
        wanted: Wanted,
        notes: &mut Notes,
    ) -> Result<Self> {
        let table = read_table(input, columns, None, notes)?;
        let mut roles = Roles::find_unlabelled(&table, columns)?;
        if wanted == Wanted::Columns {
            (roles.audio, roles.transcript) = (None, None);
        } else if roles.files().is_none() {
            return Err(table.error(
                "the table has no audio or transcript column",
                "name it with `audio=` or `transcript=`, or give the files themselves",
            ));
        }
        let stands_alone = roles.subject.is_none() && columns.subject_pattern.is_none();
        let columns =
            Columns { one_per_subject: columns.one_per_subject || stands_alone, ..columns.clone() };
        Self::new(table, roles, &columns, input, notes)
    }

    /// Loose recordings, each a person of its own.
    fn of_files(
        files: Vec<Files>,
        columns: &Columns,
        name: impl Fn(&Path) -> PathBuf,
        source: impl Fn(&Path) -> Source,
    ) -> Result<Self> {
        let mut table = Table::with_columns(Path::new(""), [])?;
        files.iter().for_each(|_| table.push(None, []));
        let subject_names: Vec<String> =
            files.iter().map(|files| name(files.main()).display().to_string()).collect();
        let recording = |(row, Files { audio, transcript }): (usize, Files)| Recording {
            task: columns.task.clone(),
            speaker: columns.speaker.clone(),
            audio: audio.as_deref().map(&source),
            transcript: transcript.map(Written::File),
            ..Recording::new(row, subject_names[row].clone(), SubjectId(row))
        };
        let recordings = files.into_iter().enumerate().map(recording).collect();
        Ok(Self { table, roles: Roles::default(), subject_names, recordings })
    }
}

/// A text file is a transcript, unless it has columns that name files.
fn is_table(input: &Input, columns: &Columns, wanted: Wanted) -> bool {
    if !input.is_on_disk() {
        return matches!(input.content, Content::Frame(_));
    }
    let path = &input.path;
    let names_files = || {
        let table = read_table(input, columns, None, &mut Notes::new(&Silent)).ok()?;
        let column = &table.columns[Roles::find_unlabelled(&table, columns).ok()?.files()?];
        let has_ending = |cell| Path::new(cell).extension().is_some();
        Some(table.columns.len() > 1 || column.cells().all(has_ending))
    };
    TABLE_ENDINGS.iter().chain(WORKBOOKS).any(|ending| files::has_ending(path, ending))
        || files::has_ending(path, "txt")
            && (wanted == Wanted::Columns || names_files() == Some(true))
}
