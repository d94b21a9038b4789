//! A study's tables.

use phonara_acoustics::FAMILIES;
use phonara_evaluate::HeldOut;

use super::Sheet;
use super::measures::add_measures;
use crate::error::Result;
use crate::features::{self, Feature, Source};
use crate::run::Study;
use crate::settings::CaseUnit;

impl Study {
    /// A row for each time that a case was held out.
    pub(crate) fn predictions(&self) -> Sheet {
        let (cohort, labels) = (&self.cohort, &self.results.label);
        let rows: Vec<(&HeldOut, usize)> = self
            .held_out
            .iter()
            .flat_map(|part| (0..part.cases.len()).map(move |row| (part, row)))
            .collect();
        let recording = |row: usize| {
            &cohort.manifest.recordings[cohort.cases[rows[row].0.cases[rows[row].1]][0]]
        };
        let scores = |row: usize| rows[row].0.scores.row(rows[row].1);

        let mut sheet = Sheet::new(rows.len());
        sheet.text("subject", |row| &cohort.manifest.subject_names[recording(row).subject.0]);
        sheet.text("repeat", |row| rows[row].0.repeat + 1);
        sheet.text("fold", |row| rows[row].0.fold + 1);
        sheet.text("label", |row| labels.text(cohort.labels.values[recording(row).row]));
        sheet.numbers("score", |row| Some(labels.score(&scores(row).collect::<Vec<_>>())));
        sheet.text_if_any("predicted", |row| labels.classes.get(HeldOut::call(scores(row))));
        if labels.classes.len() == 2 {
            sheet.numbers("risk", |row| Some(rows[row].0.risks(rows[row].1)[1]));
        } else {
            for (place, class) in labels.classes.iter().enumerate() {
                sheet.numbers(&format!("score_{class}"), |row| scores(row).nth(place));
            }
        }
        sheet.text_if_any("visit", |row| recording(row).visit.as_ref());
        sheet.text_if_any("input", |row| {
            (cohort.unit == CaseUnit::Recording).then_some(&recording(row).name)
        });
        sheet.text_if_any("leaking", |_| self.results.leaking.then_some("yes"));
        sheet.text_if_any("simulated", |_| self.results.simulated.then_some("yes"));
        sheet
    }

    /// A row for each recording that was used, with the values that the cases were averaged from.
    pub(crate) fn measures(&self) -> Result<Sheet> {
        let (cohort, manifest) = (&self.cohort, &self.cohort.manifest);
        let recordings = &manifest.recordings;
        let mut sheet = Sheet::new(recordings.len());
        sheet.text("input", |row| &recordings[row].name);
        sheet.text("subject", |row| &manifest.subject_names[recordings[row].subject.0]);
        sheet.text("label", |row| {
            self.results.label.text(cohort.labels.values[recordings[row].row])
        });
        sheet.text_if_any("visit", |row| recordings[row].visit.as_ref());
        sheet.text_if_any("task", |row| recordings[row].task.as_ref());

        let sources = cohort.features.iter().map(|feature| feature.source.clone());
        let from_table: indexmap::IndexSet<Source> =
            sources.filter(|source| source.column().is_some()).collect();
        let columns: Vec<Feature> = from_table.into_iter().map(Feature::of_any_task).collect();
        let values = features::matrix(&columns, manifest, &manifest.cases(CaseUnit::Recording))?;
        for (name, column) in features::names_of(&columns).iter().zip(values.columns()) {
            sheet.numbers(name, |row| Some(column[row]));
        }
        if cohort.method.is_some() {
            let outcomes: Vec<_> =
                recordings.iter().map(|recording| recording.measured.as_ref().ok_or("")).collect();
            add_measures(&mut sheet, FAMILIES, &outcomes);
        }
        sheet.text_if_any("simulated", |_| self.results.simulated.then_some("yes"));
        Ok(sheet)
    }
}
