//! Ages and dates as people write them.

use std::sync::LazyLock;

use regex::Regex;

use super::OLDEST;
use super::covariates::Covariate;
use crate::error::Result;
use crate::progress::Notes;
use crate::table::{Column, Table, could_be_code};
use crate::wording::{listed, pattern, quoted};

/// A year that someone in a study could be born or recorded in.
const YEARS: std::ops::Range<f64> = 1880.0..2100.0;

/// The years of `69;06.15` as CHAT writes them, of `69y 6m`, of an open band such as `80+` or `>89`, and the
/// middle of `65-69`.
fn years_of(cell: &str) -> Option<f64> {
    static WITH_MONTHS: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r"^([0-9]+)(?:;(?:([0-9]{1,2})(?:\.[0-9]*)?)?|\s*\pL+[\s,]*([0-9]{1,2})\s*[mM]\pL*)$",
        )
    });
    static OPEN: LazyLock<Regex> = LazyLock::new(|| {
        pattern(r"^(?:[<>≤≥]=?\s*([0-9]+)|([0-9]+)\s*(?:\+|(?:or|and) (?:older|over|above)))$")
    });
    static BAND: LazyLock<Regex> = LazyLock::new(|| pattern(r"^([0-9]+)\s*(?:-|–|to)\s*([0-9]+)$"));
    let numbers = |regex: &Regex| {
        let groups = regex.captures(cell)?;
        let mut all = groups.iter().skip(1).flatten().flat_map(|part| part.as_str().parse::<f64>());
        Some((all.next()?, all.next()))
    };
    let with_months =
        numbers(&WITH_MONTHS).map(|(years, months)| years + months.unwrap_or(0.0) / 12.0);
    with_months.or_else(|| Some(numbers(&OPEN)?.0)).or_else(|| {
        let (low, high) = numbers(&BAND)?;
        Some(low.midpoint(high.filter(|&high| high > low)?))
    })
}

/// Writes each column of ages as plain numbers, with nothing for a code that no age could be.
pub(super) fn write_plainly(table: &mut Table, notes: &mut Notes) {
    let is_of_ages =
        |column: &&mut Column| Covariate::of_name(&column.name) == Some(Covariate::Age);
    for column in table.columns.iter_mut().filter(is_of_ages) {
        let is_code = |value: f64| could_be_code(value) && !(0.0..=OLDEST.into()).contains(&value);
        let codes = column.cells().filter(|cell| cell.parse().is_ok_and(is_code));
        let codes = std::collections::BTreeSet::from_iter(codes);
        if !codes.is_empty() {
            notes.share(format!("Taken as codes for a missing age: {}.", listed(codes, 4)));
        }
        let plain = |cell: &str| match years_of(cell) {
            Some(years) if years.fract() == 0.0 => years.to_string(),
            // An exponent, unlike a point, says nothing of the table's decimal mark.
            Some(years) => format!("{}e-4", (years * 1e4).round()),
            None if cell.parse().is_ok_and(is_code) => String::new(),
            None => cell.to_owned(),
        };
        let cells = Vec::from_iter(column.cells().map(plain));
        *column = Column::new(&column.name, cells.iter().map(String::as_str));
    }
}

/// Whether a column of ages holds years of birth. One that holds both is an error.
pub(crate) fn are_birth_years(table: &Table, column: usize, values: &[f64]) -> Result<bool> {
    let known = (0..values.len()).filter(|&row| !values[row].is_nan());
    let (years, ages): (Vec<_>, Vec<_>) = known.partition(|&row| YEARS.contains(&values[row]));
    let odd = if years.len() < ages.len() { &years } else { &ages };
    let Some(&row) = odd.first() else { return Ok(!years.is_empty()) };
    let source = &table.columns[column];
    let (name, cell) = (quoted(&source.name), quoted(source.cell(row)));
    let problem = format!("column {name} mixes ages and years of birth, and has {cell} here");
    Err(table.row_error(row, problem, "write each as an age, or leave the cell empty"))
}

/// A cell's date without any time of day.
pub(crate) fn day_of(cell: &str) -> &str {
    static TIME: LazyLock<Regex> = LazyLock::new(|| pattern(r"[T ]\s*[0-9]{1,2}:[0-9]{2}.*$"));
    TIME.find(cell).map_or(cell, |time| &cell[..time.start()])
}

/// Whether most of what a column holds is dates, whatever its name.
pub(crate) fn holds_dates(column: &Column) -> bool {
    static DATE: LazyLock<Regex> = LazyLock::new(|| pattern(r"^[0-9]{1,4}([-/.][0-9]{1,4}){2}$"));
    let cells = || column.cells().filter(|cell| !cell.is_empty());
    2 * cells().filter(|cell| DATE.is_match(day_of(cell))).count() > cells().count()
}

/// Each row's date in years, or its time of day in hours; NaN where it has neither. Where day and month cannot
/// be told apart, only the year is taken.
pub(crate) fn moments(column: &Column) -> Vec<f64> {
    let parts = |cell: &str| -> Vec<f64> {
        day_of(cell).split(|c: char| !c.is_ascii_digit()).flat_map(str::parse).collect()
    };
    let all = Vec::from_iter(column.cells().map(parts));
    let is_month = |place: usize| {
        all.iter()
            .all(|parts| parts.len() != 3 || YEARS.contains(&parts[0]) || parts[place] <= 12.0)
    };
    let order = [is_month(0), is_month(1)];
    let date = |year: f64, month: f64, day: f64| year + (month - 1.0) / 12.0 + (day - 1.0) / 372.0;
    let moment = |(parts, cell): (&Vec<f64>, &str)| match parts[..] {
        [hour, minute, ..] if day_of(cell).contains(':') => hour + minute / 60.0,
        [year, month, day] if YEARS.contains(&year) => date(year, month, day),
        [a, b, year] if YEARS.contains(&year) => match order {
            [true, false] => date(year, a, b),
            [false, true] => date(year, b, a),
            _ => year,
        },
        _ => parts.iter().copied().find(|part| YEARS.contains(part)).unwrap_or(f64::NAN),
    };
    all.iter().zip(column.cells()).map(moment).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ages_and_dates_are_read_as_they_are_written() {
        let written = ["69;06", "69;06.15", "69;", "69y 6m", "80+", "> 89", "90 or older", "65-69"];
        assert_eq!(
            written.map(years_of),
            [69.5, 69.5, 69.0, 69.5, 80.0, 89.0, 90.0, 67.0].map(Some)
        );
        assert_eq!(["69", "69,5", "6-3", "old"].map(years_of), [None; 4]);
        let read = |cells: &[&str]| moments(&Column::new("date", cells.iter().copied()));
        assert_eq!(read(&["2020-07-01T10:30", "10:30", "3 May 1950"]), [2020.5, 10.5, 1950.0]);
        assert_eq!(read(&["01/07/2020", "25/01/2020"])[0], 2020.5);
        assert_eq!(read(&["01/07/2020", "02/01/2020"]), [2020.0; 2]);
    }
}
