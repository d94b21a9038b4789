//! Named columns of text or numbers, as CSV, TSV, JSON or Parquet.

use std::path::Path;
use std::sync::Arc;

use parquet::basic::{LogicalType, Repetition, Type as Physical};
use parquet::data_type::{ByteArray, ByteArrayType, DoubleType};
use parquet::file::writer::SerializedFileWriter;
use parquet::schema::types::Type;
use serde::Deserialize;
use serde_json::Value;

use crate::error::StudyError;
use crate::table::WORKBOOKS;

/// How a table is written.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Format {
    /// A missing number is an empty cell.
    #[default]
    Csv,
    /// The same, with tabs.
    Tsv,
    /// An array with an object for each row. A missing number is `null`.
    Json,
    /// A missing number is null.
    Parquet,
}

impl Format {
    /// The format that a file's name asks for; CSV unless it says otherwise.
    pub fn of_path(path: &Path) -> Result<Self, StudyError> {
        match path.extension().map(|ending| ending.to_string_lossy().to_lowercase()).as_deref() {
            Some("tsv" | "tab") => Ok(Self::Tsv),
            Some("json") => Ok(Self::Json),
            Some("parquet" | "pq") => Ok(Self::Parquet),
            Some(ending) if WORKBOOKS.contains(&ending) => Err(StudyError::Usage(format!(
                "Phonara writes no workbooks; in place of {}, name a .csv file, which spreadsheets open",
                path.display()
            ))),
            _ => Ok(Self::Csv),
        }
    }
}

/// One column of a [`Sheet`].
pub enum Cells {
    /// Empty where a text is missing.
    Text(Vec<String>),
    /// NaN where a number is missing.
    Numbers(Vec<f64>),
}

/// A text as a cell of a CSV file.
pub fn inert(text: &str) -> String {
    format!("{}{text}", if crate::table::is_like_formula(text) { "'" } else { "" })
}

/// A table ready to be written.
pub struct Sheet {
    rows: usize,
    columns: Vec<(String, Cells)>,
}

impl Sheet {
    /// One with no columns yet.
    pub fn new(rows: usize) -> Self {
        Self { rows, columns: Vec::new() }
    }

    /// Adds a column of text.
    pub fn text<T: ToString>(&mut self, name: &str, cell: impl Fn(usize) -> T) {
        let texts = (0..self.rows).map(|row| cell(row).to_string());
        self.columns.push((name.into(), Cells::Text(texts.collect())));
    }

    /// Adds the column only if some row has a value for it.
    pub fn text_if_any<T: ToString>(&mut self, name: &str, cell: impl Fn(usize) -> Option<T>) {
        if (0..self.rows).any(|row| cell(row).is_some()) {
            self.text(name, |row| cell(row).map(|value| value.to_string()).unwrap_or_default());
        }
    }

    /// Adds a column of numbers.
    pub fn numbers(&mut self, name: &str, cell: impl Fn(usize) -> Option<f64>) {
        let numbers = (0..self.rows).map(|row| cell(row).unwrap_or(f64::NAN));
        self.columns.push((name.into(), Cells::Numbers(numbers.collect())));
    }

    /// Each column's name and cells.
    pub fn columns(&self) -> &[(String, Cells)] {
        &self.columns
    }

    /// The content of a file.
    pub fn to_bytes(&self, format: Format) -> Vec<u8> {
        const IN_MEMORY: &str = "writing whole columns to memory cannot fail";
        match format {
            Format::Csv => self.separated(b',').expect(IN_MEMORY),
            Format::Tsv => self.separated(b'\t').expect(IN_MEMORY),
            Format::Json => self.json().expect(IN_MEMORY),
            Format::Parquet => self.parquet().expect(IN_MEMORY),
        }
    }

    fn separated(&self, separator: u8) -> csv::Result<Vec<u8>> {
        let mut writer = csv::WriterBuilder::new().delimiter(separator).from_writer(Vec::new());
        writer.write_record(self.columns.iter().map(|(name, _)| inert(name)))?;
        for row in 0..self.rows {
            writer.write_record(self.columns.iter().map(|(_, cells)| match cells {
                Cells::Text(texts) => inert(&texts[row]),
                Cells::Numbers(numbers) if numbers[row].is_nan() => String::new(),
                Cells::Numbers(numbers) => numbers[row].to_string(),
            }))?;
        }
        writer.into_inner().map_err(|error| error.into_error().into())
    }

    fn json(&self) -> serde_json::Result<Vec<u8>> {
        let object = |row: usize| {
            let value = |cells: &Cells| match cells {
                Cells::Text(texts) => Value::from(texts[row].as_str()),
                Cells::Numbers(numbers) => Value::from(numbers[row]),
            };
            let fields = self.columns.iter().map(|(name, cells)| (name, value(cells)));
            serde_json::to_string(&fields.collect::<indexmap::IndexMap<_, _>>())
        };
        let objects: Vec<String> = (0..self.rows).map(object).collect::<Result<_, _>>()?;
        Ok(format!("[\n{}\n]\n", objects.join(",\n")).into_bytes())
    }

    fn parquet(&self) -> parquet::errors::Result<Vec<u8>> {
        let field = |(name, cells): &(String, Cells)| {
            let field = match cells {
                Cells::Text(_) => Type::primitive_type_builder(name, Physical::BYTE_ARRAY)
                    .with_logical_type(Some(LogicalType::String))
                    .with_repetition(Repetition::REQUIRED),
                Cells::Numbers(_) => Type::primitive_type_builder(name, Physical::DOUBLE)
                    .with_repetition(Repetition::OPTIONAL),
            };
            field.build().map(Arc::new)
        };
        let fields = self.columns.iter().map(field).collect::<Result<_, _>>()?;
        let schema = Type::group_type_builder("table").with_fields(fields).build()?;
        let mut writer = SerializedFileWriter::new(Vec::new(), Arc::new(schema), Arc::default())?;
        let mut group = writer.next_row_group()?;
        for (_, cells) in &self.columns {
            let Some(mut column) = group.next_column()? else { break };
            match cells {
                Cells::Text(texts) => {
                    let values = Vec::from_iter(texts.iter().map(|text| ByteArray::from(&**text)));
                    column.typed::<ByteArrayType>().write_batch(&values, None, None)?;
                }
                Cells::Numbers(numbers) => {
                    let is_present = Vec::from_iter(numbers.iter().map(|x| i16::from(!x.is_nan())));
                    let values = Vec::from_iter(numbers.iter().copied().filter(|x| !x.is_nan()));
                    column.typed::<DoubleType>().write_batch(&values, Some(&is_present), None)?;
                }
            }
            column.close()?;
        }
        group.close()?;
        writer.into_inner()
    }
}
