//! What CHAT transcripts say of their participant, as columns of the study's table.

use std::path::Path;

use phonara_transcript::Speaker;
use rayon::prelude::*;

use super::covariates::Covariate;
use super::files::has_ending;
use super::paths::transcript_of;
use super::roles::{Roles, is_usual_label_name};
use crate::columns::Columns;
use crate::progress::Notes;
use crate::recording::Written;
use crate::table::Table;
use crate::transcripts::read_transcript;
use crate::wording::{key, listed};

/// Adds the age, sex and group of `@ID` headers, where the table has no such columns of its own.
pub(super) fn add_to(
    table: &mut Table,
    columns: &Columns,
    label: Option<&str>,
    base: &Path,
    notes: &mut Notes,
) {
    // A fault in the roles is reported when they are found for good, with the label among them.
    let Ok(roles) = Roles::find_unlabelled(table, columns) else { return };
    let participant = |row: usize| {
        let Written::File(path) = transcript_of(table, &roles, row, base)? else { return None };
        if !has_ending(&path, "cha") {
            return None;
        }
        let mut transcript = read_transcript(&path).ok()?.transcript;
        let speaker = transcript.participant(roles.speaker_of(table, row).as_deref()).ok()?.speaker;
        Some(transcript.speakers.swap_remove(speaker))
    };
    let people: Vec<Option<Speaker>> = (0..table.rows()).into_par_iter().map(participant).collect();
    let names = || table.columns.iter().map(|column| column.name.as_str());
    let lacks = |kind| !names().any(|name| Covariate::of_name(name) == Some(kind));
    let wants_group = match label {
        Some(label) => key(label) == "group" && !names().any(|name| key(name) == "group"),
        None => !names().any(is_usual_label_name),
    };
    type Field = fn(&Speaker) -> Option<String>;
    let fields: [(&str, bool, Field); 3] = [
        ("age", lacks(Covariate::Age), |person| person.years().map(|years| format!("{years:.2}"))),
        ("sex", lacks(Covariate::Sex), |person| person.sex.clone()),
        ("group", wants_group, |person| person.group.clone()),
    ];
    let mut added = Vec::new();
    for (name, _, field) in fields.into_iter().filter(|(_, is_wanted, _)| *is_wanted) {
        let cells: Vec<Option<String>> =
            people.iter().map(|person| field(person.as_ref()?)).collect();
        if cells.iter().any(Option::is_some) {
            table.add_column(name, cells.iter().map(|cell| cell.as_deref().unwrap_or_default()));
            added.push(name);
        }
    }
    if !added.is_empty() {
        notes.share(format!("Taken from the transcripts' @ID headers: {}.", listed(added, 3)));
    }
}
