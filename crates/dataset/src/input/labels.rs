//! What is predicted: which classes there are and which is the patients', or a number.

use indexmap::IndexMap;
use phonara_evaluate::{Design, HeldOut};
use phonara_learn::Target;
use serde::{Deserialize, Serialize};

use super::Manifest;
use super::roles::is_usual_label_name;
use super::vocabulary::Vocabulary;
use crate::error::Result;
use crate::progress::Notes;
use crate::table::Table;
use crate::wording::{folded, key, listed, quoted, words};

const MOST_CLASSES: usize = 50;
/// More whole values than this are a scale, whatever the column is called.
const MOST_CODED_CLASSES: usize = 6;
const CONTROL_WORDS: Vocabulary = Vocabulary(
    "control controls ctrl ctl con healthy hc hcs cn nc cc normal negative neg no non not false \
     unimpaired typical",
);
const PATIENT_WORDS: Vocabulary = Vocabulary(
    "pd pwp pwpd parkinson parkinsons patient patients mci ad dementia alzheimer alzheimers case cases \
     positive yes true",
);

/// What a study predicts.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Labels {
    /// The column's name.
    pub column: String,
    /// The classes as first written, with the patient class last; none for a number.
    pub classes: Vec<String>,
    /// The patient class. Among more than two, only if it was named.
    pub positive: Option<String>,
}

impl Labels {
    /// Whether the label is a number.
    pub fn is_numeric(&self) -> bool {
        self.classes.is_empty()
    }

    /// The one figure that stands for a case's predictions: the probability of the patient class,
    /// or of the likeliest class where none is the patients', or the predicted number.
    pub fn score(&self, predictions: &[f64]) -> f64 {
        predictions[self.scored_column(predictions)]
    }

    /// Which of a case's predictions is shown as its score.
    pub fn scored_column(&self, predictions: &[f64]) -> usize {
        match self.positive {
            Some(_) => predictions.len() - 1,
            None => HeldOut::likeliest(predictions.iter().copied()),
        }
    }

    /// What each of a study's curves is of: the model as a whole, or each of several classes.
    pub fn curve_names(&self) -> Vec<String> {
        match self.classes.len() {
            ..=2 => vec!["Model".into()],
            _ => self.classes.iter().map(|class| self.describe(class)).collect(),
        }
    }

    /// A class's name for prose: a bare code such as `1` gets its column's name before it.
    pub fn describe(&self, class: &str) -> String {
        if class.parse::<f64>().is_ok() { format!("{}={class}", self.column) } else { class.into() }
    }

    /// A label as it is written, from a class's place or the number itself.
    pub fn text(&self, value: f64) -> String {
        self.classes.get(value as usize).cloned().unwrap_or_else(|| value.to_string())
    }
}

/// How a label made of numbers is read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum LabelKind {
    /// Each distinct value is a class.
    Classes,
    /// The value is a quantity to predict.
    Number,
}

/// What the user said of the label.
#[derive(Clone, Copy)]
pub struct LabelSettings<'a> {
    /// Its column.
    pub column: Option<&'a str>,
    /// How to read it if it is made of numbers.
    pub kind: Option<LabelKind>,
    /// The patient class.
    pub positive: Option<&'a str>,
}

/// The labels of a table's rows.
pub struct RowLabels {
    /// What the values stand for.
    pub labels: Labels,
    /// Each row's class place or number; NaN where it has no label.
    pub values: Vec<f64>,
}

impl RowLabels {
    /// The subject and label of each of these cases.
    pub fn design(&self, manifest: &Manifest, cases: &[Vec<usize>]) -> Design {
        let firsts = || cases.iter().map(|case| &manifest.recordings[case[0]]);
        let values = firsts().map(|recording| self.values[recording.row]);
        let target = match self.labels.classes.len() {
            0 => Target::Numbers(values.collect()),
            count => {
                Target::Classes { labels: values.map(|class| class as usize).collect(), count }
            }
        };
        Design::new(firsts().map(|recording| recording.subject).collect(), target)
    }

    /// Reads the label column of a study's manifest.
    pub fn read(
        Manifest { table, roles, .. }: &Manifest,
        settings: LabelSettings,
        notes: &mut Notes,
    ) -> Result<Self> {
        let column = roles.label.expect("a study's roles include its label");
        let source = &table.columns[column];
        let (name, shown) = (source.name.clone(), quoted(&source.name));
        let numbers = match source.is_numeric() || settings.kind == Some(LabelKind::Number) {
            true if settings.kind == Some(LabelKind::Classes) => table.require_numbers(column).ok(),
            true => Some(table.require_numbers(column)?),
            false => None,
        };
        // "1" and "1.0" are one class, and so are "PD" and "pd".
        let identity = |row: usize| match &numbers {
            Some(numbers) => {
                Some(numbers[row]).filter(|n| !n.is_nan()).map(|n| (n + 0.0).to_string())
            }
            None => source.value(row).map(folded),
        };
        let mut spellings: IndexMap<String, String> = IndexMap::new();
        for (row, identity) in (0..table.rows()).filter_map(|row| Some((row, identity(row)?))) {
            let spelling =
                if numbers.is_some() { identity.clone() } else { source.cell(row).to_owned() };
            spellings.entry(identity).or_insert(spelling);
        }
        if spellings.len() < 2 {
            let only = spellings.values().next().map(quoted);
            let found = only.map_or("no values".into(), |only| format!("only one class, {only}"));
            let remedy = "a study needs at least two classes; add the other group, or name another column with `label=`";
            return Err(table.error(format!("column {shown} has {found}"), remedy));
        }

        if let Some(numbers) =
            numbers.as_ref().filter(|n| is_quantity(&name, n, spellings.len(), settings, notes))
        {
            if settings.positive.is_some() {
                let problem = format!("`positive=` names a class, and column {shown} is a number");
                let remedy = "leave out `positive=`, or give `label_kind=classes`";
                return Err(table.error(problem, remedy));
            }
            let labels = Labels { column: name, classes: Vec::new(), positive: None };
            return Ok(Self { labels, values: numbers.clone() });
        }
        let count = spellings.len();
        if count > MOST_CLASSES {
            let problem =
                format!("column {shown} has {count} classes, and the limit is {MOST_CLASSES}");
            return Err(table.error(problem, "name the column of diagnoses with `label=`"));
        }
        if settings.kind.is_none() {
            super::typos::require_none(table, column, "give `label_kind=classes`")?;
        }
        spellings.sort_keys();
        let positive = find_positive(table, &name, &spellings, settings.positive)?;
        if let Some(place) = positive {
            spellings.move_index(place, count - 1);
        }
        let place = |row| {
            identity(row).and_then(|id| spellings.get_index_of(&id)).map_or(f64::NAN, |p| p as f64)
        };
        let values = (0..table.rows()).map(place).collect();
        let classes: Vec<String> = spellings.into_values().collect();
        let positive = positive.and(classes.last().cloned());
        Ok(Self { labels: Labels { column: name, classes, positive }, values })
    }
}

fn is_quantity(
    name: &str,
    numbers: &[f64],
    distinct: usize,
    settings: LabelSettings,
    notes: &mut Notes,
) -> bool {
    if let Some(kind) = settings.kind {
        return kind == LabelKind::Number;
    }
    let could_be_codes =
        distinct <= MOST_CODED_CLASSES && numbers.iter().all(|n| n.is_nan() || n.fract() == 0.0);
    let is_quantity = distinct > 2 && !(could_be_codes && is_usual_label_name(name));
    if distinct > 2 && could_be_codes {
        let (taken, other) =
            if is_quantity { ("a number", "classes") } else { ("classes", "number") };
        notes.share(format!("Column {} has {distinct} whole values, taken as {taken}; `label_kind={other}` says otherwise.", quoted(name)));
    }
    is_quantity
}

fn has(name: &str, any: Vocabulary) -> bool {
    any.has_any(&words(name)) || any.has(&key(name))
}

/// Whether a class's name says that it is the controls'.
pub fn is_control_name(name: &str) -> bool {
    has(name, CONTROL_WORDS)
}

fn find_positive(
    table: &Table,
    column: &str,
    classes: &IndexMap<String, String>,
    named: Option<&str>,
) -> Result<Option<usize>> {
    let (column, all) = (quoted(column), listed(classes.values().map(quoted), 8));
    if let Some(named) = named {
        let as_number = named.trim().parse::<f64>().map(|number| number.to_string());
        let place = classes
            .get_index_of(&folded(named.trim()))
            .or_else(|| classes.get_index_of(&as_number.ok()?));
        return place.map(Some).ok_or_else(|| {
            let named = quoted(named);
            let problem =
                format!("`positive=` names {named}, which is not a class in column {column}");
            table.error(problem, format!("the classes are {all}"))
        });
    }
    if classes.len() > 2 {
        return Ok(None);
    }
    // How strongly a class's name says "control": "non-PD" holds a word of each kind.
    let leaning = |place: usize| {
        let name = &classes[place];
        if name == "0" || is_control_name(name) { 1 } else { -i32::from(has(name, PATIENT_WORDS)) }
    };
    match leaning(0).cmp(&leaning(1)) {
        std::cmp::Ordering::Less => Ok(Some(0)),
        std::cmp::Ordering::Greater => Ok(Some(1)),
        std::cmp::Ordering::Equal => Err(table.error(
            format!("column {column} has the classes {all}, and neither is plainly the patients'"),
            "name the patient class with `positive=`",
        )),
    }
}
