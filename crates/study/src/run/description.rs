//! Groups of subjects, described and compared. A subject counts once in each class that they are in.

use indexmap::IndexMap;
use phonara_acoustics::stats::deviation;
use phonara_dataset::{Condition, Covariate, running_mean};
use phonara_evaluate::{Design, Estimate};
use phonara_learn::{Target, correlation};

use crate::cohort::Cohort;
use crate::results::{Characteristic, Summary};

const NORMAL_95: f64 = 1.96;

/// Each subject's cases of one class, with that class. Under a numeric label all are of class 0.
pub(super) struct People(Vec<(usize, Vec<usize>)>);

impl People {
    pub fn of(design: &Design) -> Self {
        let class = |case: usize| {
            if let Target::Classes { labels, .. } = design.labels() { labels[case] } else { 0 }
        };
        let mut all: IndexMap<_, Vec<usize>> = IndexMap::new();
        for (case, subject) in design.subjects().iter().enumerate() {
            all.entry((class(case), subject)).or_default().push(case);
        }
        Self(all.into_iter().map(|((class, _), cases)| (class, cases)).collect())
    }

    fn means(&self, column: &[f64], is_wanted: impl Fn(usize) -> bool) -> Vec<f64> {
        let wanted = self.0.iter().filter(|(class, _)| is_wanted(*class));
        wanted.map(|(_, cases)| running_mean(cases.iter().map(|&case| column[case]))).collect()
    }

    pub fn summary(&self, column: &[f64], is_wanted: impl Fn(usize) -> bool) -> Summary {
        let (known, missing): (Vec<f64>, Vec<f64>) =
            self.means(column, is_wanted).into_iter().partition(|value| !value.is_nan());
        Summary {
            known: known.len(),
            missing: missing.len(),
            mean: running_mean(known.iter().copied()),
            sd: deviation(&known),
        }
    }

    /// Hedges' g of a class against the others.
    pub fn effect(&self, column: &[f64], class: usize) -> Option<Estimate> {
        let sides =
            [true, false].map(|inside| self.summary(column, |label| (label == class) == inside));
        let [a, b] = sides.map(|side| side.known as f64);
        let squares = (a - 1.0) * sides[0].sd.powi(2) + (b - 1.0) * sides[1].sd.powi(2);
        let pooled = (squares / (a + b - 2.0)).sqrt();
        let value = (sides[0].mean - sides[1].mean) / pooled * (1.0 - 3.0 / (4.0 * (a + b) - 9.0));
        let reach = NORMAL_95 * (1.0 / a + 1.0 / b + value * value / (2.0 * (a + b))).sqrt();
        reach.is_finite().then_some(Estimate { value, low: value - reach, high: value + reach })
    }

    /// The correlation with the label, with Fisher's interval.
    pub fn correlation(&self, column: &[f64], truth: &[f64]) -> Option<Estimate> {
        let value = correlation(&self.means(column, |_| true), &self.means(truth, |_| true));
        let reach = NORMAL_95 / (self.summary(column, |_| true).known as f64 - 3.0).sqrt();
        let [low, high] = [-reach, reach].map(|reach| (value.atanh() + reach).tanh());
        (value.is_finite() && reach.is_finite()).then_some(Estimate { value, low, high })
    }
}

/// The cohort table. A numeric label comes first, and recording conditions only where they vary.
pub(super) fn characteristics(cohort: &Cohort) -> Vec<Characteristic> {
    let (people, labels) = (People::of(&cohort.design), &cohort.labels.labels);
    let row = |name: &String, level: Option<&String>, column: &[f64]| Characteristic {
        name: name.clone(),
        level: level.cloned(),
        groups: (0..labels.classes.len().max(1))
            .map(|class| people.summary(column, |label| label == class))
            .collect(),
    };
    let is_shown = |condition: &&Condition| {
        condition.values.can_be_listed(&cohort.design)
            && match condition.kind {
                Covariate::Date => false,
                Covariate::Setting | Covariate::Other => condition.values.varies(),
                _ => true,
            }
    };
    let mut rows = Vec::new();
    if let Target::Numbers(truth) = cohort.design.labels() {
        rows.push(row(&labels.column, None, truth));
    }
    for Condition { name, values, .. } in cohort.conditions.iter().filter(is_shown) {
        rows.extend(
            values.parts().into_iter().map(|level| row(name, level, &values.column(level))),
        );
    }
    rows
}
