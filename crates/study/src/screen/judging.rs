//! From a case's inputs and scores to what the screening says of it.

use phonara_evaluate::HeldOut;

use super::{Answer, ScreenOptions, Screening};
use crate::features::{names_of, tasks_of};
use crate::input::Recording;
use crate::model::Model;
use crate::settings::CaseUnit;
use crate::wording::listed;

/// A value counts as unfamiliar this share of the training range beyond either end of it.
const RANGE_MARGIN: f64 = 0.25;
/// With a greater share of its values unfamiliar, a case is unlike anyone in the study.
const MOST_UNFAMILIAR: f64 = 0.2;

impl Model {
    pub(super) fn refusal(&self, input: String, reasons: Vec<String>) -> Screening {
        Screening {
            input,
            result: Answer::Refused,
            score: None,
            risk: None,
            reasons,
            simulated: self.simulated,
            has_refusals: true,
        }
    }

    /// How this case differs from the study's in what it was measured from.
    fn what_is_lacking(&self, recordings: &[&Recording]) -> Vec<String> {
        let Some(method) = &self.method else { return Vec::new() };
        let measured = || recordings.iter().filter_map(|recording| recording.measured.as_ref());
        let mut lacking = Vec::new();
        let uses_audio =
            self.fitted.uses_measures() || self.fitted.networks().any(|team| team.needs_sound());
        if uses_audio && method.rate.is_some() && measured().any(|m| m.audio.is_none()) {
            lacking.push("the study measured audio, and this has none to measure".into());
        }
        let mut sources = measured().filter_map(|m| Some(m.words.as_ref()?.source.as_str()));
        if let Some(source) = sources
            .find(|source| !method.word_sources.iter().any(|own| own == source))
            .filter(|_| method.has_words())
        {
            lacking.push(format!(
                "its words are from {source}, and the study's from {}",
                listed(&method.word_sources, 3)
            ));
        }
        let mut tasks = tasks_of(&self.features);
        tasks.retain(|&task| {
            recordings.iter().all(|recording| recording.task.as_deref() != Some(task))
        });
        if !tasks.is_empty() && self.case == CaseUnit::Subject {
            lacking.push(format!("it lacks the tasks {}", listed(tasks, 8)));
        }
        lacking
    }

    /// Turns a refusal into an answer, if the case has enough to go on.
    pub(super) fn judge(
        &self,
        mut screening: Screening,
        recordings: &[&Recording],
        values: &[f64],
        predictions: &[f64],
        options: &ScreenOptions,
    ) -> Screening {
        let expected = self
            .features
            .iter()
            .filter(|feature| recordings.iter().any(|r| feature.is_from(r)))
            .count();
        let present = values.iter().filter(|value| !value.is_nan()).count();
        let is_whole = screening.reasons.is_empty();
        screening.reasons.extend(self.what_is_lacking(recordings));
        let has_too_few = self.fitted.uses_measures() && (present == 0 || 2 * present < expected);
        if has_too_few || predictions.iter().any(|p| !p.is_finite()) {
            screening.reasons.push(format!(
                "only {present} of the model's {expected} inputs have a usable value"
            ));
            return screening;
        }
        screening.has_refusals = !is_whole;
        let score = self.label.score(predictions);
        screening.score = Some(score);

        let is_unfamiliar = |&input: &usize| {
            let (low, high) = self.ranges[input];
            let margin = RANGE_MARGIN * (high - low);
            values[input] < low - margin || values[input] > high + margin
        };
        let unfamiliar: Vec<usize> = (0..values.len()).filter(is_unfamiliar).collect();
        if unfamiliar.len() as f64 > MOST_UNFAMILIAR * present as f64 {
            let names = names_of(&self.features);
            let examples = listed(unfamiliar.iter().map(|&input| &names[input]), 3);
            screening
                .reasons
                .push(format!("unlike anyone in the study: far outside its range in {examples}"));
            screening.result = Answer::Inconclusive;
            return screening;
        }
        let at_prevalence = |share: f64| {
            HeldOut::reweighted(
                predictions.iter().copied(),
                &self.fitted.prior,
                &[1.0 - share, share],
            )[1]
        };
        screening.risk = options.prevalence.map(at_prevalence);
        let class = self.label.classes.get(HeldOut::call(predictions.iter().copied()));
        screening.result =
            Answer::Label(class.cloned().unwrap_or_else(|| crate::wording::figure(score)));
        screening
    }
}
