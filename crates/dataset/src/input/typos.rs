//! A mistyped label or task, which would otherwise become a class or a task of its own.

use indexmap::IndexMap;

use crate::error::Result;
use crate::table::Table;
use crate::wording::{folded, quoted};

/// With more values than this, a column is not one of categories.
const MOST_VALUES: usize = 100;
/// Whole names that mean the same group.
const SYNONYMS: [&[&str]; 2] = [
    &["control", "controls", "ctrl", "healthy", "hc", "healthycontrol"],
    &["pd", "pwp", "pwpd", "parkinson", "parkinsons", "parkinsonsdisease"],
];

/// Its letters and digits, and any sign at its end, as in `PD+`.
fn bare(value: &str) -> String {
    let sign = value.chars().last().filter(|last| "+-".contains(*last));
    value.chars().filter(|c| c.is_alphanumeric() || "<>".contains(*c)).chain(sign).collect()
}

/// Real categories differ by a digit or by a letter at one end: `Q1` and `Q2`, `aMCI` and `MCI`, `vowel_a` and
/// `vowel_i`. A typo is one edit elsewhere, or a long word's end dropped or added.
fn is_typo(rare: &str, usual: &str) -> bool {
    let [rare, usual] = [rare, usual].map(|value| Vec::from_iter(bare(value).chars()));
    let digits =
        |name: &[char]| Vec::from_iter(name.iter().copied().filter(|c| !c.is_alphabetic()));
    let [a, b] = [&rare, &usual].map(String::from_iter);
    if digits(&rare) != digits(&usual) || strsim::osa_distance(&a, &b) > 1 {
        return false;
    }
    let is_swap = strsim::levenshtein(&a, &b) == 2;
    let has_same_ends = rare.first() == usual.first() && rare.last() == usual.last();
    is_swap
        || has_same_ends && rare.len().max(usual.len()) >= 5
        || rare.len() != usual.len() && rare.len().min(usual.len()) >= 6
}

/// Stops at a value that is most likely another, commoner one of its column.
pub(super) fn require_none(table: &Table, column: usize, otherwise: &str) -> Result<()> {
    let (source, mut values) = (&table.columns[column], IndexMap::new());
    for (row, value) in source.values() {
        values.entry(folded(value)).or_insert((row, 0)).1 += 1;
    }
    if values.len() > MOST_VALUES || source.is_numeric() {
        return Ok(());
    }
    values.sort_by(|_, a, _, b| b.1.cmp(&a.1));
    for (place, (rare, &(row, few))) in values.iter().enumerate() {
        let is_meant = |(usual, (_, many)): &(&String, &(usize, usize))| {
            let [a, b] = [rare, usual].map(|value| bare(value));
            !a.is_empty() && a == b && !a.contains(char::is_numeric)
                || SYNONYMS.iter().any(|names| names.contains(&&*a) && names.contains(&&*b))
                || 2 * few <= *many && a != b && is_typo(rare, usual)
        };
        if let Some((_, &(other, many))) = values.iter().take(place).find(is_meant) {
            let [rare, usual] = [row, other].map(|row| quoted(source.cell(row)));
            let name = quoted(&source.name);
            let problem = format!("column {name} has {rare} in {few} rows, and {usual} in {many}");
            let remedy = format!("write them alike if they are the same; if not, {otherwise}");
            return Err(table.row_error(row, problem, &remedy));
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn typos_are_told_from_neighbouring_categories() {
        for (rare, usual) in [
            ("contorl", "control"),
            ("dp", "pd"),
            ("vowl", "vowel"),
            ("patients", "patient"),
            ("ontrol", "control"),
        ] {
            assert!(is_typo(rare, usual), "{rare}");
        }
        for (rare, usual) in [
            ("ad", "pd"),
            ("amci", "mci"),
            ("emci", "lmci"),
            ("q1", "q2"),
            ("vowel_i", "vowel_a"),
            ("vowel_i", "vowel"),
            ("pd+", "pd-"),
            ("male", "female"),
        ] {
            assert!(!is_typo(rare, usual), "{rare}");
        }
    }
}
