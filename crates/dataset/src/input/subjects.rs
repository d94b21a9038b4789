//! Who is who. Taking one person for two is the leak that Phonara exists to prevent.

use std::collections::{HashMap, HashSet};
use std::ffi::OsStr;
use std::path::Path;

use indexmap::IndexMap;
use phonara_evaluate::SubjectId;
use regex::Regex;

use super::ids::{self, FEWEST_GROUPS};
use super::roles::Roles;
use crate::columns::Columns;
use crate::error::{Result, StudyError};
use crate::progress::Notes;
use crate::table::{Column, Table};
use crate::wording::{folded, quoted};

/// What stands between an id and the name of a take.
pub(super) const TAKE_MARKS: [char; 4] = ['_', '-', '.', ' '];

pub(super) const HOW_TO_SAY: &str = "give `subject_pattern=REGEX` to pick the person out of each name, or `one_per_subject=` if nobody was recorded twice";

/// The subjects' names, and each row's subject.
pub(super) fn identify(
    table: &Table,
    roles: &Roles,
    columns: &Columns,
    notes: &mut Notes,
) -> Result<(Vec<String>, Vec<SubjectId>)> {
    let source = roles.subject.or(roles.files()).map(|column| &table.columns[column]);
    let ids = match (source, &columns.subject_pattern) {
        (_, Some(_)) if columns.one_per_subject => {
            let problem = "give `subject_pattern=` or `one_per_subject=`, not both";
            return Err(StudyError::Usage(problem.into()));
        }
        _ if columns.one_per_subject => return Ok(one_per_row(table, source)),
        (Some(source), Some(pattern)) => extract(table, source, pattern)?,
        (Some(source), None) if roles.subject.is_some() => {
            if columns.subject.is_none() && super::roles::is_other_id(&source.name) {
                notes.share(format!(
                    "Column {} is taken to say who is who; `subject=` names another.",
                    quoted(&source.name)
                ));
            }
            ids::require_unchanged(table, source)?;
            as_written(table, source, notes)?
        }
        _ => {
            let problem =
                "no subject column, so the same person could be both trained and tested on";
            let list = table.column_list();
            let remedy = format!("name it with `subject=COLUMN`, or {HOW_TO_SAY}\n  {list}");
            return Err(table.error(problem, remedy));
        }
    };
    // "s01" and "S01" are far more often a typo than two people, and merging them cannot leak.
    let mut names: IndexMap<String, &str> = IndexMap::new();
    let mut subjects = Vec::with_capacity(ids.len());
    for id in ids {
        let entry = names.entry(folded(id));
        subjects.push(SubjectId(entry.index()));
        entry.or_insert(id);
    }
    Ok((names.into_values().map(str::to_owned).collect(), subjects))
}

fn one_per_row(table: &Table, source: Option<&Column>) -> (Vec<String>, Vec<SubjectId>) {
    let mut uses: HashMap<&str, usize> = HashMap::new();
    for id in source.into_iter().flat_map(Column::cells) {
        *uses.entry(id).or_default() += 1;
    }
    let name = |row: usize| match source.and_then(|column| column.value(row)) {
        Some(id) if uses[id] == 1 => id.to_owned(),
        Some(id) => format!("{id} ({})", table.row_name(row)),
        None => table.row_name(row),
    };
    (0..table.rows()).map(|row| (name(row), SubjectId(row))).unzip()
}

fn extract<'a>(table: &Table, source: &'a Column, pattern: &str) -> Result<Vec<&'a str>> {
    let regex = Regex::new(pattern)
        .map_err(|error| StudyError::Usage(format!("`subject_pattern=`: {error}")))?;
    let subject = |(row, id): (usize, &'a str)| {
        let found = regex
            .captures(id)
            .and_then(|groups| groups.iter().skip(1).flatten().next().or(groups.get(0)));
        found.map(|part| part.as_str()).filter(|part| !part.is_empty()).ok_or_else(|| {
            let [pattern, id] = [pattern, id].map(quoted);
            let problem = format!("`subject_pattern=` {pattern} finds no subject in {id}");
            table.row_error(row, problem, "change the pattern, or correct the name")
        })
    };
    source.cells().enumerate().map(subject).collect()
}

/// Stops a study in which names that stand for a person each look like one person's visits.
pub(super) fn require_no_visits(table: &Table, roles: &Roles, columns: &Columns) -> Result<()> {
    let source = roles.subject.or(roles.files()).filter(|_| columns.subject_pattern.is_none());
    let Some(source) = source.map(|column| &table.columns[column]) else { return Ok(()) };
    let name = |cell| match roles.subject {
        Some(_) => cell,
        None => Path::new(cell).file_stem().and_then(OsStr::to_str).unwrap_or(cell),
    };
    let names: Vec<&str> = source.cells().map(name).collect();
    // Ids that repeat stand as given, and those that mostly end in a take are gathered.
    let are_distinct = 10 * HashSet::<_>::from_iter(&names).len() > 9 * names.len();
    let stand_alone = roles.subject.is_some() && are_distinct && without_take(&names).is_none();
    if columns.one_per_subject || stand_alone {
        ids::require_no_visits(table, &names)
    } else {
        Ok(())
    }
}

fn as_written<'a>(table: &Table, source: &'a Column, notes: &mut Notes) -> Result<Vec<&'a str>> {
    let ids: Vec<&str> = source.cells().collect();
    // "NA" can be someone's initials, so only an empty cell is no id.
    if let Some(row) = ids.iter().position(|id| id.is_empty()) {
        let problem = format!("column {} does not say whose row this is", quoted(&source.name));
        return Err(table.row_error(row, problem, "fill in the subject, or delete the row"));
    }
    let mut distinct = HashSet::new();
    let repeats: Vec<usize> =
        (0..ids.len()).filter(|&row| !distinct.insert(folded(ids[row]))).collect();
    let Some(stems) = without_take(&ids).filter(|_| 10 * repeats.len() < ids.len()) else {
        return Ok(ids);
    };
    // One row pasted twice must not turn every other take into a person of its own.
    if let Some(&row) = repeats.first() {
        let problem = format!(
            "{} is repeated, but nearly every other id is distinct and looks like a take of a person such as {}",
            quoted(ids[row]),
            quoted(stems[row])
        );
        let remedy = "remove the repeated row, or give `subject_pattern='(.*)[_-]'` for takes or '.*' for ids as they stand";
        return Err(table.row_error(row, problem, remedy));
    }
    notes.add(takes_note(&ids, &stems));
    Ok(stems)
}

pub(super) fn takes_note(ids: &[&str], stems: &[&str]) -> String {
    let subjects = stems.iter().map(|stem| folded(stem)).collect::<HashSet<_>>().len();
    let (id, stem, rows) = (quoted(ids[0]), quoted(stems[0]), ids.len());
    format!("The ids end in a take, so {id} is subject {stem}: {subjects} subjects in {rows} rows.")
}

/// The ids less their last delimited part, if that gathers them into groups that look like people.
pub(super) fn without_take<'a>(ids: &[&'a str]) -> Option<Vec<&'a str>> {
    let stem = |&id: &&'a str| {
        let last_part = id.rfind(TAKE_MARKS).map(|at| id[..at].trim_end_matches(TAKE_MARKS));
        last_part.filter(|stem| !stem.is_empty()).unwrap_or(id)
    };
    let stems: Vec<&str> = ids.iter().map(stem).collect();
    let mut groups: HashMap<String, HashSet<&str>> = HashMap::new();
    for (stem, id) in stems.iter().zip(ids) {
        groups.entry(folded(stem)).or_default().insert(id);
    }
    let with_several = groups.values().filter(|takes| takes.len() > 1).count();
    (groups.len() >= FEWEST_GROUPS && 2 * with_several > groups.len()).then_some(stems)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn groups(ids: impl Iterator<Item = String>) -> Option<usize> {
        let ids: Vec<String> = ids.collect();
        let stems = without_take(&ids.iter().map(String::as_str).collect::<Vec<_>>())?;
        Some(stems.into_iter().collect::<HashSet<_>>().len())
    }

    #[test]
    fn takes_are_gathered_and_classes_are_not() {
        assert_eq!(groups((0..12).map(|i| format!("S{}_take{}", i / 2, i % 2))), Some(6));
        assert_eq!(groups((0..12).map(|i| format!("{}-{i}", ["PD", "HC"][i % 2]))), None);
        assert_eq!(groups((0..12).map(|i| format!("S{i}_a"))), None);
    }
}
