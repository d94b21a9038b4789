//! Which column plays which role.

use super::files::is_transcript_path;
use crate::columns::Columns;
use crate::error::Result;
use crate::table::Table;
use crate::wording::{key, listed, quoted};

type Names = &'static [&'static str];

struct Role {
    title: &'static str,
    setting: &'static str,
    names: Names,
    /// Endings that a name may also have, as in `subject_id` and `file name`.
    endings: Names,
}

const SUBJECT: Role = Role::new(
    "subject",
    "`subject=`",
    &["subject", "participant", "speaker", "patient", "id", "name"],
)
.or_ending(&["id", "no", "number", "code"]);
/// Names that often stand for a person, and serve where no column has a plainer one.
const OTHER_ID: Role = Role {
    names: &["sampleid", "recordid", "studyid", "personid", "caseid"],
    endings: &[],
    ..SUBJECT
};
/// Alone it often counts rows. It is an id where it is what recordings are found by.
const SAMPLE: Role = Role { names: &["sample"], ..OTHER_ID };
const LABEL: Role =
    Role::new("label", "`label=`", &["label", "status", "class", "diagnosis", "group"]);
const AUDIO: Role =
    Role::new("audio", "`audio=`", &["audio", "file", "path"]).or_ending(&["file", "path", "name"]);
const TRANSCRIPT: Role = Role::new("transcript", "`transcript=`", &["transcript", "transcription"])
    .or_ending(&["file", "path", "name", "text"]);
const SPEAKER: Role = Role::new("speaker", "`speaker=`", &["measuredspeaker"]);
const FIRST_WORD: Role = Role::new("first word", "`ignore=`", &["firstword"]);
const LAST_WORD: Role = Role::new("last word", "`ignore=`", &["lastword"]);
const TASK: Role = Role::new("task", "`task=`", &["task"]).or_ending(&["name", "id"]);
const VISIT: Role = Role::new("visit", "`visit=`", &["visit"]).or_ending(&["id", "no", "number"]);
/// REDCap's and ADNI's names for a visit.
const EVENT: Role =
    Role { names: &["redcapeventname", "eventname", "viscode"], endings: &[], ..VISIT };
const START: Role = Role::new("start", "`ignore=`", &["start"]).or_ending(&["s", "sec", "seconds"]);
const END: Role = Role::new("end", "`ignore=`", &["end"]).or_ending(START.endings);
const SIMULATED: Role = Role::new("simulation mark", "`ignore=`", &["simulated"]);

impl Role {
    const fn new(title: &'static str, setting: &'static str, names: Names) -> Self {
        Self { title, setting, names, endings: &[] }
    }

    const fn or_ending(self, endings: Names) -> Self {
        Self { endings, ..self }
    }

    fn is_usually(&self, name: &str) -> bool {
        let key = key(name);
        let mut endings = self.names.iter().filter_map(|usual| key.strip_prefix(usual));
        endings.any(|ending| ending.is_empty() || self.endings.contains(&ending))
    }
}

/// Whether a cell could be a column's name, which tells a header from a title.
pub(super) fn is_known(name: &str, columns: &Columns, label: Option<&str>) -> bool {
    let named = [&columns.subject, &columns.audio, &columns.transcript];
    let mut named = named.into_iter().filter_map(Option::as_deref).chain(label);
    named.any(|named| key(named) == key(name))
        || [SUBJECT, OTHER_ID, LABEL, AUDIO, TRANSCRIPT].iter().any(|role| role.is_usually(name))
}

/// Whether a column of this name is taken for the label.
pub fn is_usual_label_name(name: &str) -> bool {
    LABEL.is_usually(name)
}

pub(super) fn is_other_id(name: &str) -> bool {
    OTHER_ID.is_usually(name) || SAMPLE.is_usually(name)
}

/// Whether a column that was not chosen for a role has a name that belongs to one.
pub fn is_role_name(name: &str) -> bool {
    [SUBJECT, LABEL, AUDIO, TRANSCRIPT, TASK, VISIT, START, END]
        .iter()
        .any(|role| role.is_usually(name))
}

/// The place of each role's column, where there is one.
#[derive(Default)]
pub struct Roles {
    /// Whose each row is.
    pub subject: Option<usize>,
    /// What is predicted.
    pub label: Option<usize>,
    /// Paths of audio.
    pub audio: Option<usize>,
    /// Paths of transcripts, or their text.
    pub transcript: Option<usize>,
    /// The column that says which speaker is the participant.
    speaker: Option<usize>,
    /// The participant of every row, where `speaker` named no column.
    speaker_of_all: Option<String>,
    /// What was asked.
    pub task: Option<usize>,
    /// The task of every row, where `task` named no column.
    pub task_of_all: Option<String>,
    /// Which visit it was.
    pub visit: Option<usize>,
    /// The second at which a row's part of its files begins.
    pub start: Option<usize>,
    /// And ends.
    pub end: Option<usize>,
    pub(crate) first_word: Option<usize>,
    pub(crate) last_word: Option<usize>,
    pub(crate) simulated: Option<usize>,
    /// The columns that have a role or are ignored.
    pub taken: Vec<usize>,
}

impl Roles {
    pub(crate) fn find(table: &Table, columns: &Columns, label: Option<&str>) -> Result<Self> {
        let named = label.map(|name| table.require(name, LABEL.setting)).transpose()?;
        let mut roles = Self::assign(table, columns, named)?;
        roles.label = roles.settle(table, &LABEL, named)?;
        if roles.label.is_none() {
            let problem = format!("no label column: none is named {}", LABEL.names.join(", "));
            let remedy = format!("name it with `label=`; {}", table.column_list());
            return Err(table.error(problem, remedy));
        }
        Ok(roles)
    }

    /// Finds every role but the label's.
    pub fn find_unlabelled(table: &Table, columns: &Columns) -> Result<Self> {
        Self::assign(table, columns, None)
    }

    fn assign(table: &Table, columns: &Columns, label: Option<usize>) -> Result<Self> {
        let named = |name: &Option<String>, role: &Role| {
            name.as_ref().map(|n| table.require(n, role.setting)).transpose()
        };
        let (subject, audio) = (named(&columns.subject, &SUBJECT)?, named(&columns.audio, &AUDIO)?);
        let visit = named(&columns.visit, &VISIT)?;
        let transcript = named(&columns.transcript, &TRANSCRIPT)?;
        // "participant" is as likely a speaker's name as it is the column of subjects.
        let may_be_column = |name: &&String| !SUBJECT.is_usually(name) || key(name) == "speaker";
        let speaker = columns.speaker.as_ref().filter(may_be_column);
        let speaker = speaker.map(|name| table.find(name)).transpose()?.flatten();
        let task = columns.task.as_ref().map(|name| table.find(name)).transpose()?.flatten();
        let mut taken: Vec<usize> =
            columns.ignore.iter().map(|n| table.require(n, "`ignore=`")).collect::<Result<_>>()?;
        let chosen = [subject, audio, transcript, speaker, visit, task, label];
        taken.extend(chosen.into_iter().flatten());

        let mut roles = Self {
            taken,
            task_of_all: columns.task.clone().filter(|_| task.is_none()),
            speaker_of_all: columns.speaker.clone().filter(|_| speaker.is_none()),
            ..Self::default()
        };
        // With one row a person the ids are only names, so several candidates are no ambiguity.
        let subject = roles
            .settle(table, &SUBJECT, subject)
            .and_then(|found| roles.settle(table, &OTHER_ID, found))
            .and_then(|found| match columns.audio_dir {
                Some(_) => roles.settle(table, &SAMPLE, found),
                None => Ok(found),
            });
        roles.subject = if columns.one_per_subject { subject.unwrap_or(None) } else { subject? };
        roles.audio = roles.settle(table, &AUDIO, audio)?;
        roles.transcript = roles.settle(table, &TRANSCRIPT, transcript)?;
        // A column named "file" or "path" can hold either.
        let holds_transcripts = |column: &mut usize| {
            let mut paths = table.columns[*column].values().peekable();
            paths.peek().is_some() && paths.all(|(_, path)| is_transcript_path(path.as_ref()))
        };
        roles.transcript = roles.transcript.or_else(|| roles.audio.take_if(holds_transcripts));
        roles.speaker = roles.settle(table, &SPEAKER, speaker)?;
        roles.task = roles.settle(table, &TASK, task)?.filter(|_| roles.task_of_all.is_none());
        let visit = roles.settle(table, &VISIT, visit)?;
        roles.visit = roles.settle(table, &EVENT, visit)?;
        roles.simulated = roles.settle(table, &SIMULATED, None)?;
        if roles.files().is_some() {
            roles.first_word = roles.settle(table, &FIRST_WORD, None)?;
            roles.last_word = roles.settle(table, &LAST_WORD, None)?;
            roles.start = roles.settle(table, &START, None)?;
            roles.end = roles.settle(table, &END, None)?;
        }
        Ok(roles)
    }

    /// The column of audio or, failing that, of transcripts. With neither, the table holds measures.
    pub fn files(&self) -> Option<usize> {
        self.audio.or(self.transcript)
    }

    /// The speaker who is to be measured in a row's transcript, if one is named.
    pub fn speaker_of(&self, table: &Table, row: usize) -> Option<String> {
        let of_row = || table.columns[self.speaker?].value(row);
        self.speaker_of_all.as_deref().or_else(of_row).map(String::from)
    }

    /// The column that was named or, failing that, the only one with a usual name.
    fn settle(
        &mut self,
        table: &Table,
        role: &Role,
        named: Option<usize>,
    ) -> Result<Option<usize>> {
        if named.is_some() {
            return Ok(named);
        }
        let is_candidate =
            |c: &usize| role.is_usually(&table.columns[*c].name) && !self.taken.contains(c);
        let candidates: Vec<usize> = (0..table.columns.len()).filter(is_candidate).collect();
        if candidates.len() > 1 {
            let names = listed(candidates.iter().map(|&c| quoted(&table.columns[c].name)), 6);
            let problem = format!("columns {names} could each be the {}", role.title);
            return Err(table.error(problem, format!("choose with {} COLUMN", role.setting)));
        }
        self.taken.extend(&candidates);
        Ok(candidates.first().copied())
    }
}
