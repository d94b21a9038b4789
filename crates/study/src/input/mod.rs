//! From a table or a folder to recordings that know whose they are.

mod covariates;
mod folder;
mod labels;
mod paths;
mod roles;
mod subjects;

use std::path::{Path, PathBuf};

pub(crate) use covariates::{Covariate, level_of};
pub use labels::Labels;
pub(crate) use labels::RowLabels;
use phonara_evaluate::SubjectId;
pub(crate) use roles::Roles;

use crate::error::{Result, StudyError};
use crate::measuring::{AudioFile, Measured};
use crate::progress::Notes;
use crate::results::Exclusion;
use crate::settings::{CaseUnit, Columns};
use crate::table::Table;
use crate::wording::{folded, quoted};

const TABLE_ENDINGS: &[&str] = &[
    "csv", "tsv", "tab", "txt", "data", "dat", "xlsx", "xlsm", "xlsb", "xls", "ods", "parquet",
    "pq",
];

/// One row: audio, ready-made measures, or both.
pub(crate) struct Recording {
    pub row: usize,
    /// Its audio path as written, or its row.
    pub name: String,
    pub subject: SubjectId,
    pub visit: Option<String>,
    pub task: Option<String>,
    pub audio: Option<AudioFile>,
    pub measured: Option<Measured>,
}

/// Moves each recording for which `judge` gives a reason to `excluded`.
pub(crate) fn exclude(
    recordings: &mut Vec<Recording>,
    excluded: &mut Vec<Exclusion>,
    mut judge: impl FnMut(&mut Recording) -> Option<String>,
) {
    recordings.retain_mut(|recording| {
        let Some(reason) = judge(recording) else { return true };
        excluded.push(Exclusion { input: recording.name.clone(), reason });
        false
    });
}

/// A table whose rows have been given their meaning.
pub(crate) struct Manifest {
    pub table: Table,
    pub roles: Roles,
    /// By [`SubjectId`], as first written.
    pub subject_names: Vec<String>,
    pub recordings: Vec<Recording>,
}

impl Manifest {
    /// Reads the input of a study, where every row must have a subject.
    pub fn for_study(
        path: &Path,
        columns: &Columns,
        label: Option<&str>,
        notes: &mut Notes,
    ) -> Result<Self> {
        if path.is_dir() {
            let (table, columns) = folder::as_table(path, columns, notes)?;
            let roles = Roles::find(&table, &columns, label)?;
            return Self::new(table, roles, &columns, path, notes);
        }
        if phonara_audio::is_audio_path(path) {
            let remedy = "give a table with a row for each recording, or a folder with a sub-folder for each label";
            return Err(StudyError::at(path.display(), "one recording is not a study", remedy));
        }
        let table = read_table(path, columns, label, notes)?;
        let roles = Roles::find(&table, columns, label)?;
        Self::new(table, roles, columns, path.parent().unwrap_or(path), notes)
    }

    /// Reads audio files, folders and tables that nothing will be learned from: a manifest for each
    /// table or folder, and one for each run of files. `has_audio` says whether audio will be read.
    /// Among several inputs, one that cannot be read is refused and the others go on.
    pub fn unlabelled(
        inputs: &[PathBuf],
        columns: &Columns,
        has_audio: bool,
        notes: &mut Notes,
    ) -> Result<Vec<std::result::Result<Self, Exclusion>>> {
        let is_table = |path: &Path| {
            let has_table_ending = path
                .extension()
                .is_some_and(|e| TABLE_ENDINGS.iter().any(|t| e.eq_ignore_ascii_case(t)));
            has_table_ending && !path.is_dir()
        };
        let read = |group: &[PathBuf]| {
            let (first, task) = (&group[0], columns.task.as_deref());
            let manifest = if is_table(first) {
                Self::unlabelled_table(first, columns, has_audio, notes)
            } else if first.is_dir() {
                folder::audio_files(first).and_then(|files| Self::of_files(&files, task))
            } else {
                Self::of_files(group, task)
            };
            match manifest {
                Err(error) if inputs.len() > 1 && !matches!(error, StudyError::Usage(_)) => {
                    Ok(Err(Exclusion {
                        input: first.display().to_string(),
                        reason: error.to_string().replace("\n  ", "; "),
                    }))
                }
                manifest => manifest.map(Ok),
            }
        };
        let is_file = |path: &Path| !is_table(path) && !path.is_dir();
        inputs.chunk_by(|a, b| is_file(a) && is_file(b)).map(read).collect()
    }

    /// Rows with no subject can safely stand alone here.
    fn unlabelled_table(
        path: &Path,
        columns: &Columns,
        has_audio: bool,
        notes: &mut Notes,
    ) -> Result<Self> {
        let table = read_table(path, columns, None, notes)?;
        let mut roles = Roles::find_unlabelled(&table, columns)?;
        roles.audio = roles.audio.filter(|_| has_audio);
        if has_audio && roles.audio.is_none() {
            return Err(table.error(
                "the table has no audio column",
                "name it with --audio, or give the audio files themselves",
            ));
        }
        let stands_alone = roles.subject.is_none() && columns.subject_pattern.is_none();
        let columns =
            Columns { one_per_subject: columns.one_per_subject || stands_alone, ..columns.clone() };
        Self::new(table, roles, &columns, path.parent().unwrap_or(path), notes)
    }

    /// Loose audio files, each a person of its own.
    fn of_files(files: &[PathBuf], task: Option<&str>) -> Result<Self> {
        let mut table = Table::with_columns(Path::new(""), [])?;
        files.iter().for_each(|_| table.push(None, []));
        let subject_names: Vec<String> =
            files.iter().map(|file| file.display().to_string()).collect();
        let recording = |(row, file): (usize, &PathBuf)| Recording {
            row,
            name: subject_names[row].clone(),
            subject: SubjectId(row),
            visit: None,
            task: task.map(str::to_owned),
            audio: Some(file.clone().into()),
            measured: None,
        };
        let recordings = files.iter().enumerate().map(recording).collect();
        Ok(Self { table, roles: Roles::default(), subject_names, recordings })
    }

    fn new(
        table: Table,
        roles: Roles,
        columns: &Columns,
        base: &Path,
        notes: &mut Notes,
    ) -> Result<Self> {
        let (subject_names, subjects) = subjects::identify(&table, &roles, columns, notes)?;
        let (tasks, visits) = (spellings(&table, roles.task)?, spellings(&table, roles.visit)?);
        let mut recordings = Vec::new();
        for (row, (task, visit)) in tasks.into_iter().zip(visits).enumerate() {
            let audio = paths::audio_of(&table, &roles, row, base)?;
            let written =
                roles.audio.filter(|_| audio.is_some()).map(|c| table.columns[c].cell(row));
            recordings.push(Recording {
                row,
                name: written.map_or_else(|| table.row_name(row), str::to_owned),
                subject: subjects[row],
                visit,
                task: task.or_else(|| roles.task_of_all.clone()),
                audio,
                measured: None,
            });
        }
        Ok(Self { table, roles, subject_names, recordings })
    }

    /// Stops at the first audio file that is not there, since that is a slip in the table and
    /// not a fault of the recording.
    pub fn require_audio_files(&self) -> Result<()> {
        paths::require_all(self)
    }

    /// Whether a `simulated` column marks any row as made up.
    pub fn is_simulated(&self) -> bool {
        let is_yes =
            |cell: &str| ["yes", "true", "1"].iter().any(|yes| cell.eq_ignore_ascii_case(yes));
        self.roles.simulated.is_some_and(|column| self.table.columns[column].cells().any(is_yes))
    }

    pub fn cases(&self, unit: CaseUnit) -> Vec<Vec<usize>> {
        cases_of(&self.recordings, unit)
    }
}

/// Groups recordings into cases, in order of first appearance.
pub(crate) fn cases_of(recordings: &[Recording], unit: CaseUnit) -> Vec<Vec<usize>> {
    let mut cases: indexmap::IndexMap<_, Vec<usize>> = indexmap::IndexMap::new();
    for (index, recording) in recordings.iter().enumerate() {
        let alone = (unit == CaseUnit::Recording).then_some(index);
        cases.entry((recording.subject, &recording.visit, alone)).or_default().push(index);
    }
    cases.into_values().collect()
}

fn read_table(
    path: &Path,
    columns: &Columns,
    label: Option<&str>,
    notes: &mut Notes,
) -> Result<Table> {
    Table::read(path, columns.sheet.as_deref(), |name| roles::is_known(name, columns, label), notes)
}

/// Each row's value, with every letter case of one value spelled as it first was.
fn spellings(table: &Table, column: Option<usize>) -> Result<Vec<Option<String>>> {
    let Some(column) =
        column.map(|c| &table.columns[c]).filter(|c| c.cells().any(|cell| !cell.is_empty()))
    else {
        return Ok(vec![None; table.rows()]);
    };
    let mut first = std::collections::HashMap::new();
    let spell = |row: usize| match column.value(row) {
        Some(cell) => Ok(Some(first.entry(folded(cell)).or_insert(cell).to_owned())),
        None => {
            let problem = format!("column {} has no value here", quoted(&column.name));
            Err(StudyError::at(
                table.place(row),
                problem,
                "fill it in, or drop the column with --ignore",
            ))
        }
    };
    (0..table.rows()).map(spell).collect()
}
