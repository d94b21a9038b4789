//! Tables as text, whatever file they came from. Meaning is given to columns elsewhere.

mod codes;
mod formats;
mod numbers;

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use csv::StringRecord;

pub(crate) use self::codes::could_be_code;
pub use self::codes::is_code_beside;
pub(crate) use self::formats::read_text_up_to;
pub use self::formats::{read_text, separator_of};
pub use self::numbers::{Numbers, is_missing};
use crate::error::{Result, StudyError};
use crate::progress::Notes;
use crate::wording::{key, listed, quoted};

/// The endings of spreadsheets' own files.
pub(crate) const WORKBOOKS: &[&str] = &["xlsx", "xlsm", "xlsb", "xls", "ods"];
const MOST_BYTES: u64 = 2 << 30;
const MOST_ROWS: usize = 2_000_000;
const MOST_COLUMNS: usize = 50_000;
/// Short rows are filled out, so a small file can stand for very many.
const MOST_CELLS: usize = 100_000_000;
/// The header is sought among this many rows that are not empty.
const LEADING_ROWS: usize = 30;

/// A column's cells in one buffer, since a table can have millions.
#[derive(Default)]
pub struct Column {
    /// Its header.
    pub name: String,
    text: String,
    /// A table holds under 4 GiB.
    ends: Vec<u32>,
    numbers: OnceLock<numbers::Parsed>,
}

impl Column {
    pub(crate) fn new<'a>(name: &str, cells: impl IntoIterator<Item = &'a str>) -> Self {
        let mut column = Self { name: name.to_owned(), ..Self::default() };
        cells.into_iter().for_each(|cell| column.push(cell));
        column
    }

    /// A cell without the space around it.
    pub fn cell(&self, row: usize) -> &str {
        let start = row.checked_sub(1).map_or(0, |before| self.ends[before]);
        &self.text[start as usize..self.ends[row] as usize]
    }

    /// Each row that has a [`value`](Self::value), with it.
    pub(crate) fn values(&self) -> impl Iterator<Item = (usize, &str)> {
        self.cells().enumerate().filter(|(_, cell)| !is_missing(cell))
    }

    /// Each row's text.
    pub fn cells(&self) -> impl Iterator<Item = &str> + Clone {
        (0..self.ends.len()).map(|row| self.cell(row))
    }

    /// A cell, unless it is empty or a word for a missing value.
    pub fn value(&self, row: usize) -> Option<&str> {
        Some(self.cell(row)).filter(|cell| !is_missing(cell))
    }

    fn push(&mut self, cell: &str) {
        self.text.push_str(cell);
        self.ends.push(self.text.len() as u32);
    }
}

/// Named columns of text, and where each row came from.
#[derive(Default)]
pub struct Table {
    /// Its file, or its name if it was in memory.
    pub path: PathBuf,
    /// In their order.
    pub columns: Vec<Column>,
    /// Each row's number in the file, from 1; none for a table made from a folder.
    lines: Vec<Option<usize>>,
    bytes: u64,
    /// The columns of each name's [`key`].
    by_key: HashMap<String, Vec<usize>>,
}

/// A row as a format gives it: its number in the file, and its cells.
type RawRow = (usize, StringRecord);

impl Table {
    /// Reads a table whose header is the first full row with a name that `is_known`.
    pub fn read(
        path: &Path,
        sheet: Option<&str>,
        is_known: impl Fn(&str) -> bool,
        notes: &mut Notes,
    ) -> Result<Self> {
        formats::with_rows(path, sheet, notes, |rows, notes| {
            let mut rows =
                rows.filter(|row| row.as_ref().map_or(true, |(_, cells)| filled(cells) > 0));
            let leading: Vec<RawRow> = rows.by_ref().take(LEADING_ROWS).collect::<Result<_>>()?;
            let header = find_header(&leading, is_known);
            let Some((line, names)) = leading.get(header).filter(|_| leading.len() > header + 1)
            else {
                let problem = "the table has no rows of data";
                let remedy = "it needs a row of column names, then a row for each recording";
                return Err(StudyError::at(path.display(), problem, remedy));
            };
            if header > 0 {
                notes.share(format!(
                    "Row {line} is taken as the header, and the rows above it as a title."
                ));
            }
            let mut table = Self::with_columns(path, names.iter().map(clean))?;
            let names = names.clone();
            for row in leading.into_iter().skip(header + 1).map(Ok).chain(rows) {
                let row = row?;
                // Files joined end to end repeat their header.
                if row.1 != names {
                    table.push_checked(row, &names)?;
                }
            }
            Ok(table)
        })
    }

    /// A table that was never a file. Its rows are numbered from 1.
    pub fn of_cells(name: &Path, columns: &[(&str, Vec<&str>)]) -> Result<Self> {
        let mut table = Self::with_columns(name, columns.iter().map(|(name, _)| clean(name)))?;
        for row in 0..columns.iter().map(|(_, cells)| cells.len()).max().unwrap_or(0) {
            let cells = || columns.iter().map(|(_, cells)| clean(cells.get(row).unwrap_or(&"")));
            if cells().any(|cell| !cell.is_empty()) {
                table.push(Some(row + 1), cells());
                table.require_room()?;
            }
        }
        match table.rows() {
            0 => Err(table.error("the table has no rows of data", "give a row for each recording")),
            _ => Ok(table),
        }
    }

    /// One with no rows yet.
    pub fn with_columns<'a>(path: &Path, names: impl IntoIterator<Item = &'a str>) -> Result<Self> {
        let columns = Vec::from_iter(names);
        if columns.len() > MOST_COLUMNS {
            let problem =
                format!("it has {} columns, and the limit is {MOST_COLUMNS}", columns.len());
            let remedy = "keep a row for each recording, and fewer measures";
            return Err(StudyError::at(path.display(), problem, remedy));
        }
        let mut table = Self { path: path.into(), ..Self::default() };
        columns.into_iter().for_each(|name| table.add_column(name, []));
        Ok(table)
    }

    /// Adds a row; cells that it lacks at the end are empty.
    pub fn push<'a>(&mut self, line: Option<usize>, cells: impl IntoIterator<Item = &'a str>) {
        let cells = cells.into_iter().chain(std::iter::repeat(""));
        for (column, cell) in self.columns.iter_mut().zip(cells) {
            column.push(cell);
            self.bytes += cell.len() as u64;
        }
        self.lines.push(line);
    }

    /// Adds a column, from a cell for each row.
    pub fn add_column<'a>(&mut self, name: &str, cells: impl IntoIterator<Item = &'a str>) {
        self.by_key.entry(key(name)).or_default().push(self.columns.len());
        self.columns.push(Column::new(name, cells));
    }

    /// Keeps these rows, in this order and as often as they are named.
    pub fn take_rows(&mut self, rows: &[usize]) {
        let take =
            |column: &Column| Column::new(&column.name, rows.iter().map(|&row| column.cell(row)));
        self.columns = self.columns.iter().map(take).collect();
        self.lines = rows.iter().map(|&row| self.lines[row]).collect();
    }

    fn push_checked(&mut self, (line, cells): RawRow, names: &StringRecord) -> Result<()> {
        self.push(Some(line), cells.iter().map(clean));
        self.require_room()?;
        if cells.iter().skip(names.len()).any(|cell| !clean(cell).is_empty()) {
            let problem =
                format!("it has {} cells, and the header names {}", cells.len(), names.len());
            let remedy = "name every column, and quote any cell that holds the separator";
            return Err(self.row_error(self.rows() - 1, problem, remedy));
        }
        Ok(())
    }

    fn require_room(&self) -> Result<()> {
        let limit = match self.rows() {
            rows if rows > MOST_ROWS => format!("{MOST_ROWS} rows"),
            rows if rows * self.columns.len() > MOST_CELLS => format!("{MOST_CELLS} cells"),
            _ if self.bytes > MOST_BYTES => format!("{} GiB of text", MOST_BYTES >> 30),
            _ => return Ok(()),
        };
        let problem = format!("the limit is {limit}");
        Err(self.row_error(self.rows() - 1, problem, "study a part of the table"))
    }

    /// How many rows it has.
    pub fn rows(&self) -> usize {
        self.lines.len()
    }

    /// The file and row, for a message.
    pub fn place(&self, row: usize) -> String {
        match self.lines[row] {
            Some(line) => format!("{}, row {line}", self.path.display()),
            None => self.path.display().to_string(),
        }
    }

    /// The row as the user knows it, for a list of inputs.
    pub fn row_name(&self, row: usize) -> String {
        format!("row {}", self.lines[row].unwrap_or(row + 1))
    }

    /// The column with this name: as written or, failing that, ignoring case and punctuation.
    pub fn find(&self, name: &str) -> Result<Option<usize>> {
        let mut found = self.by_key.get(&key(name)).cloned().unwrap_or_default();
        let is_exact = |&column: &usize| self.columns[column].name == name.trim();
        if found.iter().any(is_exact) {
            found.retain(is_exact);
        }
        if let [first, second, ..] = found[..] {
            let [a, b] = [first, second]
                .map(|c| format!("{} (column {})", quoted(&self.columns[c].name), c + 1));
            return Err(self
                .error(format!("{a} and {b} both match {}", quoted(name)), "rename one of them"));
        }
        Ok(found.pop())
    }

    /// The column that the user named with `setting`.
    pub fn require(&self, name: &str, setting: &str) -> Result<usize> {
        let problem = || format!("{setting} names {}, and there is no such column", quoted(name));
        self.find(name)?.ok_or_else(|| self.error(problem(), self.column_list()))
    }

    /// Its columns' names, for a message.
    pub fn column_list(&self) -> String {
        format!("its columns are {}", listed(self.columns.iter().map(|c| quoted(&c.name)), 12))
    }

    /// A problem with one row.
    pub(crate) fn row_error(&self, row: usize, problem: impl ToString, remedy: &str) -> StudyError {
        StudyError::at(self.place(row), problem, remedy)
    }

    /// A problem with the table as a whole.
    pub fn error(&self, problem: impl ToString, remedy: impl AsRef<str>) -> StudyError {
        StudyError::at(self.path.display(), problem, remedy)
    }
}

/// A spreadsheet would run a cell that starts like a formula. An apostrophe before it keeps it text.
pub(crate) fn is_like_formula(text: &str) -> bool {
    text.starts_with(['=', '+', '-', '@', '\t', '\r']) && text.parse::<f64>().is_err()
}

/// A cell without the space around it, or the apostrophe that kept it text.
fn clean(cell: &str) -> &str {
    let cell = cell.trim_matches(|c: char| {
        c.is_whitespace() || matches!(c, '\u{feff}' | '\u{200b}' | '\u{1a}')
    });
    cell.strip_prefix('\'').filter(|rest| is_like_formula(rest)).unwrap_or(cell)
}

fn filled(cells: &StringRecord) -> usize {
    cells.iter().filter(|cell| !clean(cell).is_empty()).count()
}

/// A title fills few cells, and names no role.
fn find_header(rows: &[RawRow], is_known: impl Fn(&str) -> bool) -> usize {
    let widest = rows.iter().map(|(_, cells)| filled(cells)).max().unwrap_or(0);
    let is_full = |cells| 2 * filled(cells) > widest;
    let names_a_role = |cells: &StringRecord| cells.iter().any(|cell| is_known(clean(cell)));
    // Data can hold a role's name too, as the label "patient" does, but a header holds no number.
    let has_a_number = |cells: &StringRecord| cells.iter().any(|c| clean(c).parse::<f64>().is_ok());
    let first_full = rows.iter().position(|(_, cells)| is_full(cells)).unwrap_or(0);
    let mut from_there = rows.iter().enumerate().skip(first_full).take(3);
    let named = from_there.find(|(place, (_, cells))| {
        is_full(cells) && names_a_role(cells) && (*place == first_full || !has_a_number(cells))
    });
    named.map_or(first_full, |(place, _)| place)
}
