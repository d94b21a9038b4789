//! A folder with a sub-folder per label, read as the table that it stands for.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use phonara_acoustics::TaskKind;

use super::files::{self, Files};
use super::subjects::{HOW_TO_SAY, takes_note, without_take};
use super::vocabulary::Vocabulary;
use crate::columns::Columns;
use crate::error::{Result, StudyError};
use crate::progress::Notes;
use crate::table::Table;
use crate::wording::{folded, quoted, words};

const SPEECH_TASK_WORDS: Vocabulary = Vocabulary(
    "q task speech read reading text passage sentence sentences words picture cookie monologue dialogue \
     spontaneous conversation interview story fluency recall",
);

/// A recording's place under the study's folder.
struct Entry {
    /// Empty where no recording is in a sub-folder, and CHAT headers give the labels.
    label: String,
    /// The folders between the label's and the file.
    middle: Vec<String>,
    stem: String,
    path: String,
    audio: String,
    transcript: String,
}

/// The folder's table, and the settings to read it with, in which who is who has been settled.
pub(super) fn as_table(
    root: &Path,
    columns: &Columns,
    notes: &mut Notes,
) -> Result<(Table, Columns)> {
    let entries = entries(root)?;
    let is_task_level = |level: &usize| {
        entries.iter().all(|e| e.middle.get(*level).is_some_and(|name| names_a_task(name)))
    };
    let task_level = (0..entries[0].middle.len()).find(is_task_level);
    let person_level = usize::from(task_level == Some(0));

    let stems: Vec<&str> = entries.iter().map(|entry| entry.stem.as_str()).collect();
    let in_folders: Option<Vec<&str>> =
        entries.iter().map(|e| e.middle.get(person_level).map(String::as_str)).collect();
    let subjects = match (&columns.subject_pattern, in_folders) {
        _ if columns.one_per_subject => stems,
        (Some(pattern), _) => {
            // A pattern that does not fit every bare name is meant for the paths.
            let fits = regex::Regex::new(pattern)
                .is_ok_and(|regex| stems.iter().all(|stem| regex.is_match(stem)));
            if fits { stems } else { entries.iter().map(|entry| entry.path.as_str()).collect() }
        }
        (None, Some(people)) => {
            notes
                .add(format!("Each folder such as {} is taken as one subject.", quoted(people[0])));
            people
        }
        (None, None) => from_names(root, &stems, notes)?,
    };
    let is_settled = columns.subject_pattern.is_none() && !columns.one_per_subject;
    if is_settled {
        require_one_label_each(root, &entries, &subjects)?;
    }

    let mut table = Table::with_columns(root, ["subject"])?;
    subjects.into_iter().for_each(|subject| table.push(None, [subject]));
    let mut add = |name: &str, cell: &dyn Fn(&Entry) -> &str| {
        if entries.iter().any(|entry| !cell(entry).is_empty()) {
            table.add_column(name, entries.iter().map(cell));
        }
    };
    add("label", &|entry| &entry.label);
    add("audio", &|entry| &entry.audio);
    add("transcript", &|entry| &entry.transcript);
    add("task", &|entry| task_level.map_or("", |level| &entry.middle[level]));
    let subject_pattern =
        if is_settled { Some("(?s).+".into()) } else { columns.subject_pattern.clone() };
    Ok((table, Columns { subject_pattern, ..columns.clone() }))
}

fn entries(root: &Path) -> Result<Vec<Entry>> {
    let found = files::in_folder(root)?;
    let parts = |file: &Path| -> Vec<String> {
        let inside = file.strip_prefix(root).unwrap_or(file);
        inside.iter().map(|part| part.to_string_lossy().into_owned()).collect()
    };
    let is_chat = |path: &Path| files::has_ending(path, "cha");
    let is_flat = found.iter().all(|files| parts(files.main()).len() == 1)
        && found.iter().any(|files| files.transcript.as_deref().is_some_and(is_chat));
    let entry = |files: &Files| {
        let (file, components) = (files.main(), parts(files.main()));
        let (label, middle) = match &components[..] {
            [label, middle @ .., _] => (label.clone(), middle.to_vec()),
            _ if is_flat => Default::default(),
            _ => {
                let remedy =
                    "put each recording in a sub-folder named for its label, or give a table";
                let problem = "this recording is in no label's folder";
                return Err(StudyError::at(file.display(), problem, remedy));
            }
        };
        let stem = file.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        let [audio, transcript] = [&files.audio, &files.transcript]
            .map(|file| file.as_deref().map(parts).unwrap_or_default().join("/"));
        Ok(Entry { label, middle, stem, path: components.join("/"), audio, transcript })
    };
    found.iter().map(entry).collect()
}

fn names_a_task(name: &str) -> bool {
    let words = words(name);
    // "A1" is a person, though "a" is a vowel.
    let is_numbered_letter =
        name.contains(|c: char| c.is_ascii_digit()) && words.concat().len() == 1;
    let is_voice_task = TaskKind::of_name(name) != TaskKind::Speech && !is_numbered_letter;
    is_voice_task || SPEECH_TASK_WORDS.has_any(&words)
}

fn from_names<'a>(root: &Path, stems: &[&'a str], notes: &mut Notes) -> Result<Vec<&'a str>> {
    if let Some(people) = without_take(stems) {
        notes.add(takes_note(stems, &people));
        return Ok(people);
    }
    let first = quoted(stems[0]);
    if 2 * stems.iter().collect::<HashSet<_>>().len() <= stems.len() {
        notes.add(format!("Files with one name, such as {first}, are taken as one subject's."));
        return Ok(stems.to_vec());
    }
    let problem =
        format!("file names such as {first} do not say whether any two are of one person");
    Err(StudyError::at(root.display(), problem, HOW_TO_SAY))
}

fn require_one_label_each(root: &Path, entries: &[Entry], subjects: &[&str]) -> Result<()> {
    let mut labels: HashMap<String, &str> = HashMap::new();
    for (entry, subject) in entries.iter().zip(subjects) {
        let first = *labels.entry(folded(subject)).or_insert(&entry.label);
        if folded(first) != folded(&entry.label) {
            let [subject, first, second] = [*subject, first, &entry.label].map(quoted);
            let problem = format!("{subject} is under both {first} and {second}");
            let remedy = format!("if these are two people, rename one, or {HOW_TO_SAY}");
            return Err(StudyError::at(root.display(), problem, remedy));
        }
    }
    Ok(())
}
