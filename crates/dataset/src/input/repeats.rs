//! Tables that say who a person is only once: REDCap's exports, and sheets with merged cells.

use std::collections::HashSet;

use indexmap::IndexMap;
use rayon::prelude::*;

use super::covariates::Covariate;
use super::measure_names::is_measure_name;
use super::roles::{Roles, is_usual_label_name};
use crate::progress::Notes;
use crate::table::{Column, Table};
use crate::wording::{folded, key, listed, quoted};

/// Whether the table has REDCap's columns for events or repeating instruments.
fn is_redcap(table: &Table) -> bool {
    table.columns.iter().any(|column| {
        ["eventname", "repeatinstrument"].contains(&key(&column.name).trim_start_matches("redcap"))
    })
}

/// The columns that hold a recording: its files, or else its measures.
fn speech_columns(table: &Table, roles: &Roles, label: Option<usize>) -> Vec<usize> {
    if roles.files().is_some() {
        return [roles.audio, roles.transcript].into_iter().flatten().collect();
    }
    let is_free = |&place: &usize| {
        let column = &table.columns[place];
        !roles.taken.contains(&place)
            && Some(place) != label
            && Covariate::of_name(&column.name).is_none()
            && column.is_numeric()
    };
    let (named, others): (Vec<_>, Vec<_>) = (0..table.columns.len())
        .into_par_iter()
        .filter(is_free)
        .partition(|&place| is_measure_name(&table.columns[place].name));
    if named.is_empty() { others } else { named }
}

/// The one value that these rows have, if they agree.
fn only_value<'a>(column: &'a Column, rows: &[usize]) -> Option<&'a str> {
    let mut values = rows.iter().map(|&row| column.cell(row)).filter(|cell| !cell.is_empty());
    values.next().filter(|first| values.all(|other| other == *first))
}

/// Gives a person's recordings what was written once of them, and drops REDCap's rows that hold no recording.
pub(super) fn fill_in(table: &mut Table, roles: &Roles, label: Option<&str>, notes: &mut Notes) {
    let Some(subject) = roles.subject else { return };
    let mut people: IndexMap<String, Vec<usize>> = IndexMap::new();
    for (row, id) in table.columns[subject].cells().enumerate().filter(|cell| !cell.1.is_empty()) {
        people.entry(folded(id)).or_default().push(row);
    }
    if people.values().all(|rows| rows.len() == 1) {
        return;
    }
    let label = label.and_then(|name| table.find(name).ok()?);
    let (is_redcap, speech) = (is_redcap(table), speech_columns(table, roles, label));
    let has_speech = |row| speech.iter().any(|&column| !table.columns[column].cell(row).is_empty());
    let has_speech = Vec::from_iter((0..table.rows()).map(has_speech));
    let visit_of = |row: usize| roles.visit.map(|column| table.columns[column].cell(row));
    let mut filled = Vec::new();
    for (place, column) in table.columns.iter().enumerate() {
        let is_given = |&&row: &&usize| !column.cell(row).is_empty();
        let is_on_other_forms =
            || people.values().flatten().filter(is_given).all(|&row| !has_speech[row]);
        let describes = Some(place) == label
            || is_usual_label_name(&column.name)
            || match Covariate::of_name(&column.name) {
                Some(kind) => kind.describes_a_case(),
                None => !column.is_numeric() || is_redcap && is_on_other_forms(),
            };
        if roles.taken.contains(&place) || speech.contains(&place) || !describes {
            continue;
        }
        // What anyone was asked twice can change, so a gap in it is a missing value.
        let is_asked_once = people.values().all(|rows| {
            let visits = rows.iter().filter(is_given).map(|&row| visit_of(row));
            match is_redcap {
                true => HashSet::<_>::from_iter(visits).len() <= 1,
                false => !rows[1..].iter().any(|row| is_given(&row)),
            }
        });
        let mut cells = Vec::from_iter(column.cells());
        for rows in people.values().filter(|_| is_asked_once || is_redcap) {
            let mut groups: IndexMap<_, Vec<usize>> = IndexMap::new();
            for &row in rows {
                groups.entry(visit_of(row).filter(|_| !is_asked_once)).or_default().push(row);
            }
            for rows in groups.values() {
                let value = only_value(column, rows);
                rows.iter().for_each(|&row| cells[row] = value.unwrap_or(cells[row]));
            }
        }
        if !column.cells().eq(cells.iter().copied()) {
            filled.push((place, Column::new(&column.name, cells)));
        }
    }
    if !filled.is_empty() {
        let names = listed(filled.iter().map(|(_, column)| quoted(&column.name)), 6);
        notes.share(format!(
            "Given once for a person, and taken for their other rows too: {names}."
        ));
    }
    filled.into_iter().for_each(|(place, column)| table.columns[place] = column);
    if is_redcap {
        // Someone with no recording at all keeps a row, and is reported as left out.
        let spoken = people.values().filter(|rows| rows.iter().any(|&row| has_speech[row]));
        let other_forms =
            HashSet::<&usize>::from_iter(spoken.flatten().filter(|&&row| !has_speech[row]));
        if !other_forms.is_empty() {
            notes.share(format!(
                "{} rows of this REDCap export hold only other forms, and are not recordings.",
                other_forms.len()
            ));
            let kept = (0..table.rows()).filter(|row| !other_forms.contains(row));
            table.take_rows(&Vec::from_iter(kept));
        }
    }
}
