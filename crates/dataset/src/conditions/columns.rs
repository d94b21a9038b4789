//! The conditions that a table's columns give.

use super::{Access, CaseGroups, Condition, Values};
use crate::error::Result;
use crate::features::MOST_LEVELS;
use crate::input::{
    Categories, Covariate, Manifest, are_birth_years, day_of, holds_dates, moments,
};
use crate::table::Numbers;
use crate::wording::key;

/// A column's name, with what it stands for where the name does not say so in English.
fn title(name: &str, kind: Covariate) -> String {
    let name = name.to_lowercase();
    let meaning = match kind {
        Covariate::Age if !name.contains("age") => "age",
        Covariate::Birth => "age, by birth year",
        Covariate::Sex if !["sex", "gender", "male"].iter().any(|word| name.contains(word)) => {
            "sex"
        }
        Covariate::Setting if key(&name).ends_with("dataaccessgroup") => "site",
        _ => return name,
    };
    format!("{meaning} ({name})")
}

/// Those known by their names, and the `other` ones.
pub fn conditions_in_table(
    manifest: &Manifest,
    cases: &[Vec<usize>],
    other: &[String],
) -> Result<Vec<Condition>> {
    use Covariate::*;
    let (table, gather) = (&manifest.table, CaseGroups { recordings: &manifest.recordings, cases });
    let numbers = |values: &[f64]| Values::Numbers(gather.means(|take| Some(values[take.row])));
    let mut conditions = Vec::new();
    for (place, column) in table.columns.iter().enumerate() {
        let named = Covariate::of_name(&column.name).filter(|kind| kind.describes_a_case());
        let kind = named.or(other.contains(&column.name).then_some(Other));
        let Some(kind) = kind.filter(|_| !manifest.roles.taken.contains(&place)) else { continue };
        let kind = if matches!(kind, Setting | Other) && holds_dates(column) { Date } else { kind };
        let mut add = |kind, name, values| {
            conditions.push(Condition { name, kind, access: Access::Exact, values });
        };
        let categories = Categories::of(table, place, None)?;
        let levels = gather.levels(|recording| {
            let cell = column.value(recording.row)?;
            categories.level(if kind == Date { day_of(cell) } else { cell })
        });
        let (name, count) = (title(&column.name, kind), levels.levels().len());
        let are_codes = match kind {
            Sex | Setting => count <= MOST_LEVELS,
            Other => Covariate::of_name(&column.name).is_some(),
            _ => false,
        };
        match (kind, table.numbers(place)) {
            (Age, Err(error)) => return Err(error),
            _ if are_codes => add(kind, name, levels),
            (Age, Ok(Numbers::Values(values))) if are_birth_years(table, place, &values)? => {
                add(Birth, title(&column.name, Birth), numbers(&values));
            }
            // Days can differ one by one, or drift.
            (Date, read) => {
                let values =
                    if let Ok(Numbers::Values(numbers)) = read { numbers } else { moments(column) };
                add(Date, name.clone(), levels);
                add(Date, name, numbers(&values));
            }
            (_, Ok(Numbers::Values(values))) => add(kind, name, numbers(&values)),
            (Birth, _) => add(kind, name, numbers(&moments(column))),
            // A typo in a column that is only described is no reason to stop.
            (_, Err(_)) => add(kind, name, numbers(&column.readable_numbers())),
            (_, Ok(Numbers::Text)) => add(kind, name, levels),
        }
    }
    Ok(conditions)
}
