//! Cells as numbers. A column of mostly numbers with a stray word is an error, never text.

use std::collections::HashMap;
use std::sync::LazyLock;

use regex::Regex;

use super::codes::codes_in;
use super::{Column, Table};
use crate::error::Result;
use crate::wording::{pattern, quoted};

const MISSING: &[&str] = &[
    "",
    "na",
    "n/a",
    "n.a.",
    "<na>",
    "nan",
    "null",
    "missing",
    "?",
    ".",
    "-",
    "--",
    "–",
    "—",
    "#n/a",
    "#div/0!",
    "#value!",
    "#num!",
    "#null!",
    "#ref!",
    "#name?",
    "#nv",
    "#n/d",
    "#n/v",
    "#wert!",
    "#¡nulo!",
    "$sysmis",
    "n.d.",
    "k.a.",
    "--undefined--",
    "inf",
    "-inf",
    "+inf",
    "infinity",
    "-infinity",
];

/// Whether a cell stands for no value. An infinite measure is a failed one.
pub fn is_missing(cell: &str) -> bool {
    MISSING.iter().any(|word| cell.eq_ignore_ascii_case(word))
}

#[derive(Clone, Copy, PartialEq)]
enum Mark {
    Point,
    Comma,
}

#[derive(Clone, Copy)]
enum Cell {
    Missing,
    /// A number, with its decimal mark where it shows one.
    Number(f64, Option<Mark>),
    /// Such as `1,234`: this value if the mark is the decimal one, and else a thousand times it.
    Either(f64, Mark),
    Text,
}

impl Cell {
    fn number(&self) -> Option<f64> {
        match *self {
            Self::Number(value, _) | Self::Either(value, _) => Some(value),
            Self::Missing | Self::Text => None,
        }
    }
}

pub(super) struct Parsed {
    cells: Vec<Cell>,
    /// The decimal marks that some cell shows beyond doubt.
    marks: Vec<Mark>,
    /// The numbers that stand for a missing value here.
    codes: Vec<f64>,
}

/// A column read as numbers.
pub enum Numbers {
    /// NaN where a value is missing.
    Values(Vec<f64>),
    /// Most of its cells are words.
    Text,
}

fn parse(cell: &str) -> Cell {
    let digits = cell.trim_start_matches(['-', '+']);
    let could_be_thousands = |mark: char| {
        digits.split_once(mark).is_some_and(|(whole, rest)| {
            let all_digits = whole.bytes().chain(rest.bytes()).all(|byte| byte.is_ascii_digit());
            rest.len() == 3
                && (1..=3).contains(&whole.len())
                && !whole.starts_with('0')
                && all_digits
        })
    };
    match cell.parse::<f64>() {
        Ok(value) if !value.is_finite() => return Cell::Missing,
        Ok(value) if could_be_thousands('.') => return Cell::Either(value, Mark::Point),
        Ok(value) => return Cell::Number(value, cell.contains('.').then_some(Mark::Point)),
        Err(_) if is_missing(cell) || cell.eq_ignore_ascii_case("none") => return Cell::Missing,
        Err(_) => {}
    }
    if cell.contains('−') {
        return parse(&cell.replace('−', "-"));
    }
    if let Some(percent) = cell.strip_suffix('%').filter(|rest| !rest.contains('%')) {
        return match parse(percent.trim_end()) {
            Cell::Number(value, mark) => Cell::Number(value / 100.0, mark),
            Cell::Either(value, _) => Cell::Number(value / 100.0, None),
            _ => Cell::Text,
        };
    }
    match cell.replacen(',', ".", 1).parse::<f64>() {
        Ok(value) if could_be_thousands(',') => Cell::Either(value, Mark::Comma),
        Ok(value) if value.is_finite() => Cell::Number(value, Some(Mark::Comma)),
        _ => parse_grouped(cell).unwrap_or(Cell::Text),
    }
}

/// Such as `1,234.5`, `1.234,5` or `1 234`.
fn parse_grouped(cell: &str) -> Option<Cell> {
    static GROUPED: LazyLock<[(Regex, char, Mark); 2]> = LazyLock::new(|| {
        [(',', '.', Mark::Point), ('.', ',', Mark::Comma)].map(|(group, decimal, mark)| {
            let text = format!(r"^[+-]?[0-9]{{1,3}}(([{group}][0-9]{{3}})+|(['’\s][0-9]{{3}})+)([{decimal}][0-9]+)?$");
            (pattern(&text), decimal, mark)
        })
    });
    let (_, decimal, mark) = GROUPED.iter().find(|(pattern, ..)| pattern.is_match(cell))?;
    let is_kept = |c: &char| c.is_ascii_digit() || c == decimal || *c == '-';
    let value = cell.chars().filter(is_kept).collect::<String>().replace(',', ".").parse().ok()?;
    Some(Cell::Number(value, cell.contains(['.', ',']).then_some(*mark)))
}

/// The number and the unit of a cell such as `187.5 Hz`.
fn with_unit(cell: &str) -> Option<(Cell, &str)> {
    let number = cell.trim_end_matches(|c: char| c.is_alphabetic() || "°/.".contains(c));
    let (parsed, unit) = (parse(number.trim_end()), &cell[number.len()..]);
    parsed.number().map(|_| (parsed, unit))
}

/// A number with a doubtful mark is a code only if it would be under either reading.
fn codes_among(cells: &[Cell]) -> Vec<f64> {
    let values = |factor: f64| {
        cells.iter().filter_map(move |cell| match *cell {
            Cell::Number(value, _) => Some(value),
            Cell::Either(value, _) => Some(value * factor),
            Cell::Missing | Cell::Text => None,
        })
    };
    let mut codes = codes_in(values(1.0));
    // Thousands that are all written with a mark stand beside whole numbers, and never beside fractions.
    let is_fraction = |cell: &Cell| matches!(cell, Cell::Number(value, _) if value.fract() != 0.0);
    if !codes.is_empty() && !cells.iter().any(is_fraction) {
        let otherwise = codes_in(values(1000.0));
        codes.retain(|code| otherwise.contains(code));
    }
    codes
}

impl Column {
    /// Reads the cells that have the column's unit, if it has one.
    fn drop_unit(&self, cells: &mut [Cell]) {
        let texts = || self.cells().zip(&*cells).filter(|cell| matches!(cell.1, Cell::Text));
        let mut counts = HashMap::<&str, usize>::new();
        for (_, unit) in texts().filter_map(|(text, _)| with_unit(text)) {
            *counts.entry(unit).or_default() += 1;
        }
        let all = texts().count();
        let numbers = cells.iter().filter_map(Cell::number).count();
        // A letter after a few numbers is a typo, and several endings are codes, such as 1a and 2b.
        let is_unit = |&(_, count): &(&str, usize)| count > numbers && 10 * count >= 9 * all;
        let Some((unit, _)) = counts.into_iter().find(is_unit) else { return };
        for (text, cell) in self.cells().zip(cells) {
            if let Some((number, _)) = with_unit(text).filter(|found| found.1 == unit) {
                *cell = number;
            }
        }
    }

    fn parsed(&self) -> &Parsed {
        self.numbers.get_or_init(|| {
            let mut cells: Vec<Cell> = self.cells().map(parse).collect();
            self.drop_unit(&mut cells);
            let shows = |mark: &Mark| {
                cells.iter().any(|c| matches!(c, Cell::Number(_, Some(m)) if m == mark))
            };
            let marks = [Mark::Point, Mark::Comma].into_iter().filter(shows).collect();
            Parsed { marks, codes: codes_among(&cells), cells }
        })
    }

    /// Its numbers, with NaN for whatever is not plainly one.
    pub fn readable_numbers(&self) -> Vec<f64> {
        let value = |cell: &Cell| cell.number().filter(|value| !self.codes().contains(value));
        self.parsed().cells.iter().map(|cell| value(cell).unwrap_or(f64::NAN)).collect()
    }

    /// The numbers that are read as missing values.
    pub fn codes(&self) -> &[f64] {
        &self.parsed().codes
    }

    /// Whether at least half of the cells that hold anything hold a number.
    pub fn is_numeric(&self) -> bool {
        let cells = || self.parsed().cells.iter();
        let text = cells().filter(|cell| matches!(cell, Cell::Text)).count();
        let missing = cells().filter(|cell| matches!(cell, Cell::Missing)).count();
        2 * text <= self.ends.len() - missing
    }
}

impl Table {
    /// A column's cells as numbers, unless it is text.
    pub fn numbers(&self, column: usize) -> Result<Numbers> {
        if !self.columns[column].is_numeric() {
            return Ok(Numbers::Text);
        }
        self.require_numbers(column).map(Numbers::Values)
    }

    /// The column's numbers, with NaN for missing ones. Any word in it is an error.
    pub fn require_numbers(&self, column: usize) -> Result<Vec<f64>> {
        let source = &self.columns[column];
        let parsed = source.parsed();
        // The column's own cells say best what its mark is, and then the rest of the table's.
        let marks = std::cell::LazyCell::new(|| match parsed.marks.is_empty() {
            true => self.columns.iter().flat_map(|other| other.parsed().marks.clone()).collect(),
            false => parsed.marks.clone(),
        });
        let wrong = |row: usize, problem: &str, remedy: &str| {
            let (cell, name) = (quoted(source.cell(row)), quoted(&source.name));
            self.row_error(row, format!("{cell} in column {name} {problem}"), remedy)
        };
        let value = |(row, cell): (usize, &Cell)| match *cell {
            Cell::Missing => Ok(f64::NAN),
            Cell::Number(value, _) if parsed.codes.contains(&value) => Ok(f64::NAN),
            Cell::Number(value, _) => Ok(value),
            Cell::Either(value, mark) if marks.contains(&mark) => Ok(value),
            Cell::Either(value, _) if !marks.is_empty() => Ok((value * 1000.0).round()),
            Cell::Either(value, Mark::Point) => Ok(value),
            Cell::Either(..) => Err(wrong(
                row,
                "could have a decimal comma or a thousands separator",
                "save the table with decimal points and no thousands separators",
            )),
            Cell::Text => Err(wrong(
                row,
                "is not a number",
                "correct it, leave the cell empty, or drop the column with `ignore=`",
            )),
        };
        parsed.cells.iter().enumerate().map(value).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(cells: &[&str]) -> Result<Vec<f64>> {
        let mut table = Table::with_columns("t.csv".as_ref(), ["x"]).unwrap();
        cells.iter().zip(2..).for_each(|(cell, line)| table.push(Some(line), [*cell]));
        table.require_numbers(0)
    }

    #[test]
    fn a_columns_plain_cells_settle_its_doubtful_ones() {
        assert_eq!(
            read(&["0,5", "1,234", "1.234,5", "−2e-1"]).unwrap(),
            [0.5, 1.234, 1234.5, -0.2]
        );
        assert_eq!(
            read(&["0.5", "1,234", "1,234.567", "50%"]).unwrap(),
            [0.5, 1234.0, 1234.567, 0.5]
        );
        assert_eq!(
            read(&["0,5", "1.234", "1 234,567", "1.234.567"]).unwrap(),
            [0.5, 1234.0, 1234.567, 1234567.0]
        );
        assert_eq!(read(&["1.234"]).unwrap(), [1.234]);
    }

    #[test]
    fn a_unit_in_nearly_every_cell_is_dropped() {
        assert_eq!(
            read(&["187,5 Hz", "90Hz", "1,234 Hz", "7"]).unwrap(),
            [187.5, 90.0, 1.234, 7.0]
        );
        let mixed = read(&[["5 ms"; 9].as_slice(), &["0.1 s"]].concat());
        assert!(mixed.unwrap_err().to_string().contains("\"0.1 s\""));
        assert!(read(&["1a", "2a", "1b", "2b"]).is_err());
    }

    #[test]
    fn doubt_and_typos_are_errors_that_name_the_row() {
        for cells in [["7", "1,234"], ["7", "12O"], ["7", "1.2.3"]] {
            assert!(read(&cells).unwrap_err().to_string().contains("t.csv, row 3"));
        }
    }
}
