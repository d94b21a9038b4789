//! Ids that would make two people of one: those that a spreadsheet rewrote, and those that end in a visit.

use std::collections::{HashMap, HashSet};
use std::sync::LazyLock;

use regex::Regex;

use crate::error::Result;
use crate::table::{Column, Table};
use crate::wording::{folded, pattern, quoted};

const AS_THEY_STAND: &str = "give `subject_pattern='.*'`";
/// Fewer groups than this are more likely classes or sites than people.
pub(super) const FEWEST_GROUPS: usize = 5;
/// With more endings than this, they number people and not visits.
const MOST_VISITS: usize = 12;

/// What is left of an id after a spreadsheet or a typist: no case, padding, decimals or thousands separators.
pub fn canonical_id(id: &str) -> String {
    static FORMATTED: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"^['+]?([0-9]{1,3}(?:,[0-9]{3})+|[0-9]+)(?:[.,]0{1,2})?$"));
    static PADDING: LazyLock<Regex> = LazyLock::new(|| pattern(r"(^|[^0-9])0+([0-9])"));
    let id = folded(id);
    let bare = FORMATTED.captures(&id).map_or(id.clone(), |parts| parts[1].replace(',', ""));
    PADDING.replace_all(&bare, "$1$2").into_owned()
}

/// What a spreadsheet has turned an id into, where that lost it.
fn lost_as(id: &str) -> Option<&'static str> {
    static DATE: LazyLock<Regex> = LazyLock::new(|| {
        let month = "(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec|Mrz|Mai|Okt|Dez)";
        let other = "(?:ene|jan|janv|gen|feb|fev|févr|mar|mars|abr|avr|apr|may|mai|mag|jun|juin|giu|jul|\
                     juil|lug|ago|août|sep|sept|set|oct|out|ott|nov|dic|dez|déc)";
        pattern(&format!(
            r"^(?:[0-9]{{1,2}}(?:[-/ ]|\. ?)(?:{month}|{other})(?:[-/ ][0-9]{{2,4}})?|{month}[- ][0-9]{{2}}|(?:(?:19|20)[0-9]{{2}}-[01][0-9]-[0-3][0-9]|[0-9]{{1,2}}[/.][0-9]{{1,2}}[/.](?:19|20)[0-9]{{2}}|[0-9]{{1,2}}/[0-9]{{1,2}}/[0-9]{{2}})(?:[T ][0-9:]+)?)$"
        ))
    });
    static ROUNDED: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"^[0-9]([.,][0-9]+)?[eE]\+[0-9]+$"));
    [(&DATE, "a date"), (&ROUNDED, "a rounded number")]
        .into_iter()
        .find_map(|(regex, what)| regex.is_match(id).then_some(what))
}

/// Stops at an id that is another one written differently, or that is no longer an id.
pub(super) fn require_unchanged(table: &Table, source: &Column) -> Result<()> {
    let (mut first, mut seen) = (HashMap::new(), HashSet::new());
    for (row, id) in source.cells().enumerate().filter(|(_, id)| seen.insert(*id)) {
        if let Some(what) = lost_as(id) {
            let id = quoted(id);
            let problem =
                format!("the id {id} looks like one that a spreadsheet turned into {what}");
            let remedy = format!(
                "restore the ids, and save that column as text; if they are right, {AS_THEY_STAND}"
            );
            return Err(table.row_error(row, problem, &remedy));
        }
        let earlier = *first.entry(canonical_id(id)).or_insert(id);
        if folded(earlier) != folded(id) {
            let [earlier, id] = [earlier, id].map(quoted);
            let problem = format!(
                "the ids {earlier} and {id} differ only in leading zeros or decimals, as a spreadsheet leaves them"
            );
            let remedy = format!(
                "write them alike if they are one person; if they are two, {AS_THEY_STAND}"
            );
            return Err(table.row_error(row, problem, &remedy));
        }
    }
    Ok(())
}

/// Stops where names that are to be a person each share all but a short ending, as `211-0` and `211-1` do.
pub(super) fn require_no_visits(table: &Table, names: &[&str]) -> Result<()> {
    static ENDING: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r"(?i)^(?:(.+?)[-_. ]+([a-z]*[0-9]+[a-z]?|[a-z]|pre|post|on|off|bl)|(.*[0-9])((?:v|visit|t|take|ses)[0-9]+))$",
        )
    });
    let (mut groups, mut endings, mut twins) = (HashMap::new(), HashSet::new(), None);
    for (row, &name) in names.iter().enumerate() {
        let parts = ENDING.captures(name).map(|found| found.extract::<2>().1);
        let [stem, ending] = parts.unwrap_or([name, ""]);
        endings.insert(ending);
        let earlier = *groups.entry(folded(stem)).or_insert(name);
        twins = twins.or((folded(earlier) != folded(name)).then_some((row, earlier, stem)));
    }
    let are_visits =
        groups.len() >= FEWEST_GROUPS.max(endings.len()) && endings.len() <= MOST_VISITS;
    let Some((row, earlier, stem)) = twins.filter(|_| are_visits) else { return Ok(()) };
    let [earlier, later, stem] = [earlier, names[row], stem].map(quoted);
    let problem =
        format!("{earlier} and {later} look like two visits or takes of one person, {stem}");
    let remedy = format!(
        "give a `subject_pattern=` that picks the person out, such as '^[^-_]+', and no `one_per_subject=`; if they are two people, {AS_THEY_STAND}"
    );
    Err(table.row_error(row, problem, &remedy))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rewritten_ids_are_told_from_real_ones() {
        for [a, b] in
            [["001", "1"], ["101.0", "101"], ["101,0", "101"], ["1,001", "1001"], ["S01", "s1"]]
        {
            assert_eq!(canonical_id(a), canonical_id(b));
        }
        for [a, b] in [["10", "1"], ["1.10", "1.1"], ["101", "11"], ["1-1", "11"]] {
            assert_ne!(canonical_id(a), canonical_id(b));
        }
        for id in
            ["1-Feb", "Mar-01", "02. Okt", "3-ene", "2024-01-02 00:00:00", "1/2/2024", "1.23E+11"]
        {
            assert!(lost_as(id).is_some(), "{id}");
        }
        assert_eq!(["MAR-01", "1-2", "2024-001", "12E3", "002_S_0295"].map(lost_as), [None; 5]);
    }
}
