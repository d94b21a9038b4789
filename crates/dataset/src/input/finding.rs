//! Recordings found by name under a folder, for a table that gives no paths or only bare names.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use phonara_audio::is_audio_path;

use super::files;
use super::paths::file_of;
use super::roles::Roles;
use super::subjects::TAKE_MARKS;
use crate::columns::Columns;
use crate::error::{Result, StudyError};
use crate::progress::Notes;
use crate::table::{Column, Table};
use crate::wording::{folded, listed, quoted, without_leading_zeros};

/// The audio files under a folder, relative to it.
struct Index {
    files: Vec<PathBuf>,
    by_name: HashMap<String, Vec<usize>>,
}

/// What is left of a file's name or an id when letter case, folders, an ending and padding are dropped.
fn name_of(text: &str) -> String {
    let last = Path::new(text.rsplit(['/', '\\']).next().unwrap_or(text));
    let bare = if is_audio_path(last) { last.with_extension("") } else { last.into() };
    without_leading_zeros(&folded(&bare.to_string_lossy())).into()
}

impl Index {
    fn of(folder: &Path) -> Result<Self> {
        let audio = files::in_folder(folder)?.into_iter().filter_map(|files| files.audio);
        let files =
            Vec::from_iter(audio.filter_map(|path| Some(path.strip_prefix(folder).ok()?.into())));
        let mut index = Self { files, by_name: HashMap::new() };
        for (place, file) in index.files.iter().enumerate() {
            index.by_name.entry(name_of(&file.to_string_lossy())).or_default().push(place);
        }
        Ok(index)
    }

    /// Each id's files. A file goes to the longest id that begins its name, or else to its nearest folder's.
    fn by_id(&self, column: &Column) -> HashMap<String, Vec<usize>> {
        let ids = HashSet::<String>::from_iter(column.cells().map(name_of));
        let mut found = HashMap::<_, Vec<_>>::new();
        for (place, file) in self.files.iter().enumerate() {
            let name = name_of(&file.to_string_lossy());
            let ends = name.rmatch_indices(TAKE_MARKS).map(|(end, _)| end);
            let starts = [name.len()].into_iter().chain(ends).map(|end| name_of(&name[..end]));
            let folders = file.iter().rev().skip(1).map(|part| name_of(&part.to_string_lossy()));
            if let Some(id) = starts.chain(folders).find(|id| !id.is_empty() && ids.contains(id)) {
                found.entry(id).or_default().push(place);
            }
        }
        found
    }

    fn ambiguous(&self, table: &Table, row: usize, cell: &str, places: &[usize]) -> StudyError {
        let files = listed(places.iter().map(|&at| quoted(self.files[at].to_string_lossy())), 3);
        let remedy = "give each row its file's path in a column named audio";
        table.row_error(row, format!("{} could mean {files}", quoted(cell)), remedy)
    }
}

/// Gives the table a column of paths relative to `folder`. A row becomes one for each of its id's takes. A name
/// that finds nothing stays, to be reported as any missing file is.
pub(super) fn add_audio(
    table: &mut Table,
    columns: &Columns,
    folder: &Path,
    notes: &mut Notes,
) -> Result<()> {
    let (index, roles) = (Index::of(folder)?, Roles::find_unlabelled(table, columns)?);
    let path = |place: usize| index.files[place].to_string_lossy().into_owned();
    if let Some(column) = roles.audio {
        let exists = |row| file_of(table, Some(column), row, folder).is_some_and(|at| at.is_file());
        let locate = |(row, cell): (usize, &str)| match index.by_name.get(&name_of(cell)) {
            None => Ok(cell.to_owned()),
            Some(_) if exists(row) => Ok(cell.to_owned()),
            Some(places) if places.len() == 1 => Ok(path(places[0])),
            Some(several) => Err(index.ambiguous(table, row, cell, several)),
        };
        let cells: Vec<String> =
            table.columns[column].cells().enumerate().map(locate).collect::<Result<_>>()?;
        table.columns[column] =
            Column::new(&table.columns[column].name, cells.iter().map(String::as_str));
        return Ok(());
    }

    // A column that names whole files says more than the subject does, which may have several rows.
    let names_files = |&place: &usize| {
        let column = &table.columns[place];
        let named = HashSet::<String>::from_iter(column.cells().map(name_of));
        let found = named.iter().filter(|&name| index.by_name.contains_key(name));
        !column.is_numeric() && 2 * found.count() > table.rows()
    };
    let column =
        roles.subject.into_iter().chain(0..table.columns.len()).find(names_files).or(roles.subject);
    let found = column.map(|column| (&table.columns[column], index.by_id(&table.columns[column])));
    let Some((column, found)) = found.filter(|(_, found)| !found.is_empty()) else {
        let first = index.files.first().map(|file| quoted(file.to_string_lossy()));
        let example = first.map_or(String::new(), |file| format!(", such as {file}"));
        let problem = format!("no column names the recordings in {}{example}", folder.display());
        let remedy = "name the column of file names with `audio=`, or of ids with `subject=`";
        return Err(table.error(problem, remedy));
    };
    let mut uses: HashMap<String, usize> = HashMap::new();
    column.cells().for_each(|id| *uses.entry(name_of(id)).or_default() += 1);
    let (mut rows, mut cells) = (Vec::new(), Vec::new());
    for (row, id) in column.cells().enumerate() {
        let places = found.get(&name_of(id)).map_or(&[][..], Vec::as_slice);
        // Files in two folders may be two people's, and rows of one id cannot say which take is whose.
        let folders = HashSet::<_>::from_iter(places.iter().map(|&at| index.files[at].parent()));
        let names = HashSet::<_>::from_iter(places.iter().map(|&at| name_of(&path(at))));
        let is_shared = places.len() > 1 && uses[&name_of(id)] > 1;
        if folders.len() > 1 || names.len() < places.len() || is_shared {
            return Err(index.ambiguous(table, row, id, places));
        }
        cells.extend(places.iter().map(|&file| path(file)));
        cells.extend(places.is_empty().then(|| id.to_owned()));
        rows.resize(cells.len(), row);
    }
    let matched: usize = found.values().map(Vec::len).sum();
    let (name, all) = (quoted(&column.name), index.files.len());
    notes.share(format!(
        "Column {name} names {matched} of the {all} recordings in the audio folder."
    ));
    table.take_rows(&rows);
    table.add_column("audio", cells.iter().map(String::as_str));
    Ok(())
}
