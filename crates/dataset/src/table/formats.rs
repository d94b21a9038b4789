//! Rows from delimited text, workbooks and Parquet files.

use std::fs::File;
use std::path::Path;

use calamine::{Data, Reader};
use csv::StringRecord;
use parquet::file::reader::{FileReader, SerializedFileReader};
use parquet::record::Field;

use super::{MOST_BYTES, RawRow};
use crate::error::{Result, StudyError};
use crate::progress::Notes;
use crate::wording::{listed, quoted};

const FORMATS: &str = "Phonara reads CSV, TSV, XLSX and Parquet tables, and folders of recordings";
/// The separator is told from this many lines.
const SNIFFED_LINES: usize = 60;
const SNIFFED_BYTES: usize = 4 << 20;

type Rows<'a> = &'a mut dyn Iterator<Item = Result<RawRow>>;

/// A text file's content, in whichever encoding it was saved.
pub fn read_text(path: &Path) -> Result<String> {
    read_text_up_to(path, MOST_BYTES)
}

pub(crate) fn read_text_up_to(path: &Path, most_bytes: u64) -> Result<String> {
    let size = path.metadata().map_err(StudyError::reading(path))?.len();
    if size > most_bytes {
        let problem =
            format!("it is {} MiB, and the limit is {}", size.div_ceil(1 << 20), most_bytes >> 20);
        return Err(StudyError::at(path.display(), problem, "give a part of it"));
    }
    let bytes = std::fs::read(path).map_err(StudyError::reading(path))?;
    let label = csv_nose::detect_encoding(&bytes).name;
    let encoding = encoding_rs::Encoding::for_label(label.as_bytes()).unwrap_or(encoding_rs::UTF_8);
    Ok(encoding.decode(&bytes).0.into_owned())
}

/// Lends `consume` the file's rows, from the reader that its name calls for.
pub(super) fn with_rows<T>(
    path: &Path,
    sheet: Option<&str>,
    notes: &mut Notes,
    consume: impl FnOnce(Rows, &mut Notes) -> Result<T>,
) -> Result<T> {
    let ending = path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
    let is_workbook = super::WORKBOOKS.contains(&&*ending);
    if sheet.is_some() && !is_workbook {
        let problem = "it is not a workbook, so it has no sheets";
        return Err(StudyError::at(path.display(), problem, "leave out `sheet=`"));
    }
    if is_workbook {
        let range = read_sheet(path, sheet, notes)?;
        let first_line = range.start().map_or(0, |(row, _)| row as usize) + 1;
        let rows = range.rows().map(|cells| cells.iter().map(workbook_cell).collect());
        return consume(&mut (first_line..).zip(rows).map(Ok), notes);
    }
    if ["parquet", "pq"].contains(&&*ending) {
        let file = File::open(path).map_err(StudyError::reading(path))?;
        let reader = SerializedFileReader::new(file).map_err(unreadable(path))?;
        let fields = reader.metadata().file_metadata().schema().get_fields();
        let header = (0, fields.iter().map(|field| field.name()).collect());
        let rows =
            reader.get_row_iter(None).map_err(unreadable(path))?.zip(1..).map(|(row, line)| {
                let row = row.map_err(unreadable(path))?;
                Ok((line, row.get_column_iter().map(|(_, field)| parquet_cell(field)).collect()))
            });
        return consume(&mut std::iter::once(Ok(header)).chain(rows), notes);
    }
    let text = read_text(path)?;
    if text.contains('\0') {
        return Err(StudyError::at(path.display(), "it is not a table", FORMATS));
    }
    consume(&mut delimited_rows(path, &text), notes)
}

fn unreadable<E: std::fmt::Display>(path: &Path) -> impl Fn(E) -> StudyError {
    move |error| {
        let problem = format!("cannot read the table: {error}");
        StudyError::at(path.display(), problem, format!("save it again; {FORMATS}"))
    }
}

/// The byte between a delimited text's cells.
pub fn separator_of(text: &str) -> u8 {
    // Whole lines, since a cut one would look like a row of another width.
    let lines = text.split_inclusive(['\n', '\r']).filter(|line| !line.trim().is_empty());
    let mut size = 0;
    let fits = |line: &&str| {
        size += line.len();
        size <= SNIFFED_BYTES
    };
    let sample = lines.take(SNIFFED_LINES).take_while(fits).collect::<String>().into_bytes();
    csv_nose::Sniffer::new().sniff_bytes(&sample).map_or(b',', |found| found.dialect.delimiter)
}

fn delimited_rows<'a>(path: &'a Path, text: &'a str) -> impl Iterator<Item = Result<RawRow>> + 'a {
    let reader = csv::ReaderBuilder::new()
        .delimiter(separator_of(text))
        .has_headers(false)
        .flexible(true)
        .from_reader(text.as_bytes());
    reader.into_records().map(move |record| {
        let record: StringRecord = record.map_err(unreadable(path))?;
        // The reader's position is where it began to look, before any line ends that it passed.
        let (line, byte) =
            record.position().map_or((0, 0), |at| (at.line() as usize, at.byte() as usize));
        let passed = text.as_bytes()[byte..].iter().take_while(|b| matches!(b, b'\r' | b'\n'));
        Ok((line + passed.filter(|&&byte| byte == b'\n').count(), record))
    })
}

fn read_sheet(
    path: &Path,
    wanted: Option<&str>,
    notes: &mut Notes,
) -> Result<calamine::Range<Data>> {
    let mut workbook = calamine::open_workbook_auto(path).map_err(unreadable(path))?;
    let names = workbook.sheet_names();
    let is_wanted =
        |name: &&String| wanted.is_none_or(|wanted| name.to_lowercase() == wanted.to_lowercase());
    let Some(name) = names.iter().find(is_wanted) else {
        let problem = format!("there is no sheet named {}", quoted(wanted.unwrap_or_default()));
        let remedy = format!("its sheets are {}", listed(names.iter().map(quoted), 12));
        return Err(StudyError::at(path.display(), problem, remedy));
    };
    if wanted.is_none() {
        let others = match names.len() {
            1 => String::new(),
            count => format!(" of {count}; `sheet=` names another"),
        };
        notes.add(format!("Reading sheet {}, the first{others}.", quoted(name)));
    }
    workbook.worksheet_range(name).map_err(unreadable(path))
}

/// A date must not pass for a number, which is how a workbook stores it.
fn workbook_cell(cell: &Data) -> String {
    match cell {
        Data::DateTime(moment) if moment.is_duration() || moment.as_f64() < 1.0 => {
            format!("0:00:{}", (moment.as_f64() * 86_400_000.0).round() / 1000.0)
        }
        Data::DateTime(moment) => {
            let (year, month, day, hour, minute, second, _) = moment.to_ymd_hms_milli();
            format!("{year}-{month:02}-{day:02} {hour:02}:{minute:02}:{second:02}")
        }
        other => other.to_string(),
    }
}

fn parquet_cell(field: &Field) -> String {
    match field {
        Field::Null => String::new(),
        Field::Str(text) => text.clone(),
        Field::Float(value) => value.to_string(),
        Field::Double(value) => value.to_string(),
        other => other.to_string(),
    }
}
