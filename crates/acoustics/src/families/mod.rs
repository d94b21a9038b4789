//! The measures, declared once each. To add a family, write its file and list it in [`FAMILIES`].

mod mfcc;
mod noise;
mod perturbation;
mod pitch;

use crate::analysis::Analysis;
use crate::task::TaskKind;

/// Every family, in the order of their columns.
pub static FAMILIES: &[&Family] =
    &[&pitch::FAMILY, &perturbation::FAMILY, &noise::FAMILY, &mfcc::FAMILY];

/// A value, or why there is none.
pub(crate) type Outcome = Result<f64, &'static str>;

/// A named number that describes a recording.
#[derive(Debug, PartialEq, Eq)]
pub struct Measure {
    /// The column name.
    pub name: &'static str,
    /// The unit, or empty for a ratio.
    pub unit: &'static str,
    /// What the number is.
    pub meaning: &'static str,
}

const fn declare(name: &'static str, unit: &'static str, meaning: &'static str) -> Measure {
    Measure { name, unit, meaning }
}

/// Measures that come from one analysis.
#[derive(Debug)]
pub struct Family {
    /// The name that selects it.
    pub name: &'static str,
    /// The method and its source.
    pub method: &'static str,
    /// Its measures, in column order.
    pub measures: &'static [Measure],
    /// For a family that needs a held vowel, the reason given for other tasks.
    vowels_only: Option<&'static str>,
    /// Gives one outcome for each of `measures`.
    compute: fn(&Analysis) -> Vec<Outcome>,
}

impl Family {
    /// Whether the family is measured on this kind of task.
    pub fn applies_to(&self, task: TaskKind) -> bool {
        task == TaskKind::Vowel || self.vowels_only.is_none()
    }

    pub(crate) fn run(&self, analysis: &Analysis, task: TaskKind) -> Vec<Outcome> {
        match self.vowels_only.filter(|_| !self.applies_to(task)) {
            Some(reason) => vec![Err(reason); self.measures.len()],
            None => (self.compute)(analysis),
        }
    }
}

/// Summaries of too few values come out as NaN, which becomes a reason here.
fn finite_or(value: f64, reason: &'static str) -> Outcome {
    if value.is_finite() { Ok(value) } else { Err(reason) }
}
