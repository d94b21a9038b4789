//! What is known of each case besides its voice: who it is, and how it was recorded.

use std::collections::BTreeSet;

use phonara_acoustics::TaskKind;

use crate::error::Result;
use crate::features::{MOST_LEVELS, mean};
use crate::input::{Covariate, Manifest, Recording, level_of};
use crate::measuring::{Measured, MeasuredAudio};
use crate::table::Numbers;

pub(crate) enum Values {
    /// NaN where unknown.
    Numbers(Vec<f64>),
    Levels(Vec<Option<String>>),
}

pub(crate) struct Trait {
    pub name: String,
    pub kind: Covariate,
    /// One for each case.
    pub values: Values,
}

impl Values {
    pub fn levels(&self) -> BTreeSet<&String> {
        if let Self::Levels(all) = self { all.iter().flatten().collect() } else { BTreeSet::new() }
    }

    /// The numbers, or for a category 1 where a case is of it.
    pub fn column(&self, level: Option<&String>) -> Vec<f64> {
        match self {
            Self::Numbers(values) => values.clone(),
            Self::Levels(all) => all
                .iter()
                .map(|own| own.as_ref().map_or(f64::NAN, |own| f64::from(Some(own) == level)))
                .collect(),
        }
    }

    /// Each category, or just `None` for numbers.
    pub fn parts(&self) -> Vec<Option<&String>> {
        if let Self::Numbers(_) = self {
            vec![None]
        } else {
            self.levels().into_iter().map(Some).collect()
        }
    }

    pub fn varies(&self) -> bool {
        let Self::Numbers(values) = self else { return self.levels().len() > 1 };
        let mut present = values.iter().filter(|value| !value.is_nan());
        present.next().is_some_and(|first| present.any(|value| value != first))
    }
}

pub(crate) fn first_of(traits: &[Trait], kind: Covariate) -> Option<&Trait> {
    traits.iter().find(|own| own.kind == kind)
}

struct Gatherer<'a> {
    recordings: &'a [Recording],
    cases: &'a [Vec<usize>],
}

impl Gatherer<'_> {
    fn numbers(&self, value: impl Fn(&Recording) -> Option<f64>) -> Values {
        let of_case = |case: &Vec<usize>| {
            mean(case.iter().filter_map(|&place| value(&self.recordings[place])))
        };
        Values::Numbers(self.cases.iter().map(of_case).collect())
    }

    /// A case whose recordings differ has a category of its own.
    fn levels(&self, level: impl Fn(&Recording) -> Option<String>) -> Values {
        let of_case = |case: &Vec<usize>| {
            let all: BTreeSet<String> =
                case.iter().filter_map(|&place| level(&self.recordings[place])).collect();
            (!all.is_empty()).then(|| Vec::from_iter(all).join(" and "))
        };
        Values::Levels(self.cases.iter().map(of_case).collect())
    }
}

/// The table's covariates, and then the recording conditions.
pub(crate) fn traits_of(manifest: &Manifest, cases: &[Vec<usize>]) -> Result<Vec<Trait>> {
    use Covariate::*;
    let (table, gather, mut traits) =
        (&manifest.table, Gatherer { recordings: &manifest.recordings, cases }, Vec::new());
    for (place, column) in
        table.columns.iter().enumerate().filter(|(place, _)| !manifest.roles.taken.contains(place))
    {
        let Some(kind @ (Age | Sex | Setting | Personal | Clinical)) =
            Covariate::of_name(&column.name)
        else {
            continue;
        };
        let levels = gather.levels(|own| Some(level_of(&column.name, column.value(own.row)?)));
        let are_few = levels.levels().len() <= MOST_LEVELS;
        let values = match table.numbers(place) {
            _ if matches!(kind, Sex | Setting) && are_few => levels,
            Ok(Numbers::Values(values)) => gather.numbers(|own| Some(values[own.row])),
            Ok(Numbers::Text) if are_few => levels,
            // A slip in a column that is only described is no reason to stop.
            Err(error) if kind == Age => return Err(error),
            _ => continue,
        };
        traits.push(Trait { name: column.name.to_lowercase(), kind, values });
    }
    let number = |value: fn(&MeasuredAudio) -> Option<f64>| {
        gather.numbers(|own| value(own.measured.as_ref()?.audio.as_ref()?))
    };
    let level =
        |level: fn(&Measured) -> Option<String>| gather.levels(|own| level(own.measured.as_ref()?));
    let kind_of_transcript = |own: &Measured| {
        let kind = own.words.as_ref().map(|words| {
            format!("{}, {}", words.source, if words.are_timed { "timed" } else { "untimed" })
        });
        (own.task == TaskKind::Speech).then(|| kind.unwrap_or("none".into()))
    };
    let conditions = [
        ("sample rate", level(|own| Some(own.audio.as_ref()?.recorded_at.to_string()))),
        ("bandwidth", number(|own| Some(own.measurement.usable_rate.hz() / own.recorded_at.hz()))),
        ("codec", level(|own| Some(own.audio.as_ref()?.codec.clone()))),
        ("recording level", number(|own| Some(own.measurement.quality.level_db))),
        ("noise floor", number(|own| own.measurement.quality.noise_floor_db)),
        ("having audio", level(|own| Some(if own.audio.is_some() { "yes" } else { "no" }.into()))),
        ("kind of transcript", level(kind_of_transcript)),
    ];
    traits.extend(conditions.map(|(name, values)| Trait {
        name: name.into(),
        kind: Setting,
        values,
    }));
    Ok(traits)
}
