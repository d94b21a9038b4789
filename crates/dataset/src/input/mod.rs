//! From a table or a folder to recordings that know whose they are.

mod ages;
mod categories;
mod covariates;
mod files;
mod finding;
mod folder;
mod given;
mod headers;
mod ids;
mod labels;
mod measure_names;
mod paths;
mod repeats;
mod roles;
mod subjects;
mod typos;
mod unlabelled;
mod vocabulary;

use std::collections::{HashMap, HashSet};
use std::path::Path;

use phonara_audio::Source;
use phonara_transcript::Protocol;
use rayon::prelude::*;
use unicode_normalization::UnicodeNormalization;

pub(crate) use self::ages::{are_birth_years, day_of, holds_dates, moments};
pub(crate) use self::categories::Categories;
pub use self::covariates::Covariate;
pub use self::files::is_transcript_path;
use self::given::Content;
pub use self::given::{Cell, Frame, Input};
pub use self::ids::canonical_id;
pub use self::labels::{LabelKind, LabelSettings, Labels, RowLabels, is_control_name};
pub use self::measure_names::is_measure_name;
pub use self::paths::file_of;
pub use self::roles::{Roles, is_role_name, is_usual_label_name};
pub use self::unlabelled::Wanted;
use crate::columns::Columns;
use crate::error::{Result, StudyError};
use crate::progress::Notes;
use crate::recording::{CaseUnit, Part, Recording, Written, cases_of};
use crate::table::Table;
use crate::wording::{folded, listed, quoted};

/// The greatest age in years.
pub const OLDEST: u8 = 130;

/// A table whose rows have been given their meaning.
pub struct Manifest {
    /// Its cells.
    pub table: Table,
    /// Which column plays which role.
    pub roles: Roles,
    /// By [`SubjectId`], as first written.
    pub subject_names: Vec<String>,
    /// One for each row, until some are cut or left out.
    pub recordings: Vec<Recording>,
}

impl Manifest {
    /// Reads the input of a study, where every row must have a subject.
    pub fn for_study(
        input: &Input,
        columns: &Columns,
        label: Option<&str>,
        notes: &mut Notes,
    ) -> Result<Self> {
        let path = &input.location();
        let is_recording = matches!(input.content, Content::Audio(_))
            || phonara_audio::is_audio_path(path)
            || is_transcript_path(path) && !files::has_ending(path, "txt");
        let (mut table, columns) = if input.is_folder() {
            if columns.audio_dir.is_some() {
                let problem = "`audio_dir=` goes with a table, and the input is a folder";
                return Err(StudyError::Usage(problem.into()));
            }
            folder::as_table(path, columns, notes)?
        } else if is_recording {
            let remedy = "give a table with a row for each recording, or a folder with a sub-folder for each label";
            return Err(StudyError::at(path.display(), "one recording is not a study", remedy));
        } else {
            (read_table(input, columns, label, notes)?, columns.clone())
        };
        headers::add_to(&mut table, &columns, label, &input.base(), notes);
        let roles = Roles::find(&table, &columns, label)?;
        if let Some(column) = roles.task {
            let (source, most) = (&table.columns[column], Protocol::MOST_TASKS);
            let count = HashSet::<String>::from_iter(source.cells().map(folded)).len();
            if count > most {
                let name = quoted(&source.name);
                let problem = format!("column {name} has {count} tasks, and the limit is {most}");
                let remedy = "if it only numbers the rows, drop it with `ignore=`";
                return Err(table.error(problem, remedy));
            }
            typos::require_none(&table, column, "give them names that differ more")?;
        }
        subjects::require_no_visits(&table, &roles, &columns)?;
        note_codes(&table, &roles, notes);
        Self::new(table, roles, &columns, input, notes)
    }

    fn new(
        table: Table,
        roles: Roles,
        columns: &Columns,
        input: &Input,
        notes: &mut Notes,
    ) -> Result<Self> {
        let (base, held) = (&input.base(), held_audio(input));
        let audio_dir = columns.audio_dir.as_ref().unwrap_or(base);
        let audio_of = |row: usize| {
            let cell = table.columns[roles.audio?].cell(row);
            let on_disk = || file_of(&table, roles.audio, row, audio_dir).map(Source::from);
            held.get(Path::new(cell)).map(|&source| source.clone()).or_else(on_disk)
        };
        let (subject_names, subjects) = subjects::identify(&table, &roles, columns, notes)?;
        let (tasks, visits) = (spellings(&table, roles.task)?, spellings(&table, roles.visit)?);
        let mut recordings = Vec::new();
        for (row, (task, visit)) in tasks.into_iter().zip(visits).enumerate() {
            let audio = audio_of(row);
            let transcript = paths::transcript_of(&table, &roles, row, base);
            let named_by = match (&audio, &transcript) {
                (Some(_), _) => roles.audio,
                (None, Some(Written::File(_))) => roles.transcript,
                _ => None,
            };
            let name = named_by
                .map_or_else(|| table.row_name(row), |c| table.columns[c].cell(row).to_owned());
            let task = task.or_else(|| roles.task_of_all.clone());
            let part = paths::part_of(&table, &roles, row)?;
            // One file's parts need names of their own.
            let name = match task.as_ref().filter(|_| part != Part::Whole) {
                Some(task) => format!("{name} ({task})"),
                None => name,
            };
            let speaker = roles.speaker_of(&table, row);
            let bare = Recording::new(row, name, subjects[row]);
            recordings.push(Recording { visit, task, audio, transcript, part, speaker, ..bare });
        }
        Ok(Self { table, roles, subject_names, recordings })
    }

    /// Stops at the first file that is not there, since that is a typo in the table and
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

    /// Each case's recordings.
    pub fn cases(&self, unit: CaseUnit) -> Vec<Vec<usize>> {
        cases_of(&self.recordings, unit)
    }
}

fn held_audio(input: &Input) -> HashMap<&Path, &Source> {
    let Content::Frame(frame) = &input.content else { return HashMap::new() };
    let audio = frame.iter().flat_map(|(_, cells)| cells).filter_map(|cell| match cell {
        Cell::Audio(audio) => Some((&*audio.path, &**audio)),
        Cell::Text(_) => None,
    });
    audio.collect()
}

/// A file's or a frame's table, with its recordings found where a folder of them is given.
pub fn read_table(
    input: &Input,
    columns: &Columns,
    label: Option<&str>,
    notes: &mut Notes,
) -> Result<Table> {
    fn text(cell: &Cell) -> &str {
        match cell {
            Cell::Text(text) => text,
            Cell::Audio(source) => source.path.to_str().unwrap_or_default(),
        }
    }
    let path = input.location();
    let is_known = |name: &str| roles::is_known(name, columns, label);
    let mut table = match &input.content {
        Content::Frame(frame) => {
            let texts =
                frame.iter().map(|(name, cells)| (name.as_str(), cells.iter().map(text).collect()));
            Table::of_cells(&path, &Vec::from_iter(texts))?
        }
        _ => Table::read(&path, columns.sheet.as_deref(), is_known, notes)?,
    };
    ages::write_plainly(&mut table, notes);
    // A fault in the roles is reported when they are found for good.
    if let Ok(roles) = Roles::find_unlabelled(&table, columns) {
        repeats::fill_in(&mut table, &roles, label, notes);
    }
    if let Some(folder) = &columns.audio_dir {
        finding::add_audio(&mut table, columns, folder, notes)?;
    }
    Ok(table)
}

fn note_codes(table: &Table, roles: &Roles, notes: &mut Notes) {
    let is_read = |place: &usize| !roles.taken.contains(place) || roles.label == Some(*place);
    let coded = |place: usize| {
        let column = &table.columns[place];
        let codes = Some(column.codes()).filter(|codes| !codes.is_empty())?;
        Some(format!("{} in {}", listed(codes, 4), quoted(&column.name)))
    };
    let coded: Vec<String> =
        (0..table.columns.len()).into_par_iter().filter(is_read).filter_map(coded).collect();
    if !coded.is_empty() {
        notes.share(format!("Taken as codes for a missing value: {}.", listed(coded, 8)));
    }
}

/// Each row's value, with every letter case of one value spelled as it first was.
fn spellings(table: &Table, column: Option<usize>) -> Result<Vec<Option<String>>> {
    let column = column.map(|place| &table.columns[place]);
    let Some(column) = column.filter(|column| column.cells().any(|cell| !cell.is_empty())) else {
        return Ok(vec![None; table.rows()]);
    };
    let mut first = HashMap::new();
    let spell = |row: usize| match column.value(row) {
        Some(cell) => Ok(Some(first.entry(folded(cell)).or_insert(cell).nfkc().collect())),
        None => {
            let problem = format!("column {} has no value here", quoted(&column.name));
            Err(table.row_error(row, problem, "fill it in, or drop the column with `ignore=`"))
        }
    };
    (0..table.rows()).map(spell).collect()
}
