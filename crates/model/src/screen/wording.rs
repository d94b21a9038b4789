//! A screening in words, for a terminal and for a page.

use phonara_dataset::{figure, listed, with_interval};
use phonara_evaluate::Metric;

use super::{Answer, Driver, Screening};
use crate::model::Model;

/// What every screening says of itself.
pub const NOT_A_DIAGNOSIS: &str = "This is a research result, not a diagnosis.";

impl Model {
    /// The answer, with its score and any risk.
    pub fn describe(&self, screening: &Screening) -> String {
        let mut text = match (&screening.result, screening.score) {
            (Answer::Label(number), _) if self.label.is_numeric() => {
                format!("{} about {number}", self.label.column)
            }
            (Answer::Label(class), _) => format!("most like {}", self.label.describe(class)),
            (Answer::Inconclusive, _) => "inconclusive".into(),
            (Answer::Refused, _) => "refused".into(),
        };
        if let Some(score) = screening.score.filter(|_| !self.label.is_numeric()) {
            text += &format!(", score {}", figure(score));
        }
        if let Some(threshold) = screening.threshold {
            text += &format!(" (threshold {})", figure(threshold));
        }
        text.extend(screening.risk.zip(screening.prevalence).map(|shares| {
            let [risk, prevalence] = <[f64; 2]>::from(shares).map(|share| figure(100.0 * share));
            format!(", risk {risk}% at a prevalence of {prevalence}%")
        }));
        text
    }

    /// Whom a [`Driver`]'s usual values are of.
    pub fn reference_group(&self) -> &'static str {
        if self.label.classes.len() == 2 { "controls" } else { "subjects" }
    }

    /// One input's part in a score.
    pub fn describe_driver(&self, Driver { input, value, contribution, usual }: &Driver) -> String {
        let usual = usual.map(|usual| {
            let [low, median, high] = [usual.low, usual.median, usual.high].map(figure);
            format!("; the study's {} {median}, mostly {low} to {high}", self.reference_group())
        });
        let way = if *contribution > 0.0 { "raised" } else { "lowered" };
        let value = value.map_or("missing".into(), figure);
        let size = figure(contribution.abs());
        format!("{input} {way} the score by {size}: {value}{}", usual.unwrap_or_default())
    }

    /// What anyone who reads a score should know of the model.
    pub fn caveats(&self) -> Vec<String> {
        let mut caveats = Vec::new();
        caveats.extend(self.simulated.then(|| {
            "This model learned from simulated people, and says nothing about real people.".into()
        }));
        if self.validation.is_none() && self.external.is_none() {
            caveats
                .push("This model has not been validated on people it was not trained on.".into());
        }
        for (whom, validation) in
            [("In its study of", &self.validation), ("On another cohort of", &self.external)]
        {
            let Some(validation) = validation else { continue };
            let of = |metric: Metric, name: &str| {
                Some(format!("{name} {}", with_interval(validation.performance.get(&metric)?)))
            };
            let figures = [
                of(Metric::Auc, "AUC was"),
                of(Metric::Sensitivity, "sensitivity"),
                of(Metric::Specificity, "specificity"),
                of(Metric::Mae, "MAE was"),
                validation
                    .mae_of_mean
                    .map(|mae| format!("that of always answering the mean {}", figure(mae))),
            ];
            let figures = listed(figures.into_iter().flatten(), 5);
            let subjects = validation.subjects;
            caveats.push(format!("{whom} {subjects} subjects, the model's {figures}."));
        }
        caveats.extend(
            self.findings.iter().map(|finding| format!("{}: {}", finding.code, finding.message)),
        );
        caveats.extend(self.holds_members_values().then(|| {
            "This model's file holds its members' measures. Run its study again for one that can be shared.".into()
        }));
        if let changed @ [_, ..] = &self.changed_families()[..] {
            caveats.push(format!(
                "Some measures have been corrected since this model was made ({}), so its scores can shift. Running its study again puts that right.",
                changed.join(", ")
            ));
        }
        caveats.push(NOT_A_DIAGNOSIS.into());
        caveats
    }
}
