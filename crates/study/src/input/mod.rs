//! From a table or a folder to recordings that know whose they are.

mod covariates;
mod files;
mod folder;
mod headers;
mod labels;
mod paths;
mod recording;
mod roles;
mod subjects;
mod unlabelled;

use std::path::Path;

pub(crate) use covariates::{Covariate, level_of};
pub use files::is_transcript_path;
pub use labels::Labels;
pub(crate) use labels::RowLabels;
pub(crate) use recording::{Part, Recording, Written, cases_of, exclude};
pub(crate) use roles::Roles;
pub(crate) use unlabelled::Wanted;

use crate::error::{Result, StudyError};
use crate::progress::Notes;
use crate::settings::{CaseUnit, Columns};
use crate::table::Table;
use crate::wording::{folded, quoted};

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
        let is_text = files::has_ending(path, "txt");
        let (mut table, columns, base) = if path.is_dir() {
            let (table, columns) = folder::as_table(path, columns, notes)?;
            (table, columns, path)
        } else if phonara_audio::is_audio_path(path) || is_transcript_path(path) && !is_text {
            let remedy = "give a table with a row for each recording, or a folder with a sub-folder for each label";
            return Err(StudyError::at(path.display(), "one recording is not a study", remedy));
        } else {
            (
                read_table(path, columns, label, notes)?,
                columns.clone(),
                path.parent().unwrap_or(path),
            )
        };
        headers::add_to(&mut table, &columns, label, base, notes);
        let roles = Roles::find(&table, &columns, label)?;
        Self::new(table, roles, &columns, base, notes)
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
            let (audio, transcript) = (
                paths::file_of(&table, roles.audio, row, base),
                paths::transcript_of(&table, &roles, row, base),
            );
            let named_by = match (&audio, &transcript) {
                (Some(_), _) => roles.audio,
                (None, Some(Written::File(_))) => roles.transcript,
                _ => None,
            };
            let name = named_by
                .map_or_else(|| table.row_name(row), |c| table.columns[c].cell(row).to_owned());
            let (task, part) =
                (task.or_else(|| roles.task_of_all.clone()), paths::part_of(&table, &roles, row)?);
            // One file's parts need names of their own.
            let name = match task.as_ref().filter(|_| part != Part::Whole) {
                Some(task) => format!("{name} ({task})"),
                None => name,
            };
            let speaker = roles.speaker_of(&table, row);
            let recording = Recording::new(row, name, subjects[row]);
            recordings.push(Recording {
                visit,
                task,
                audio,
                transcript,
                part,
                speaker,
                ..recording
            });
        }
        Ok(Self { table, roles, subject_names, recordings })
    }

    /// Stops at the first file that is not there, since that is a slip in the table and
    /// not a fault of the recording.
    pub fn require_files(&self) -> Result<()> {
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
