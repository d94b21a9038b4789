//! A study's tables.

use phonara_acoustics::FAMILIES;
use phonara_evaluate::HeldOut;

use super::Sheet;
use super::measures::add_measures;
use crate::cohort::Cohort;
use crate::error::Result;
use crate::features::{self, Feature, Source};
use crate::input::{Input, Manifest, RowLabels, file_of};
use crate::run::Study;
use crate::settings::CaseUnit;

/// A row for each case of each of these parts.
pub(crate) fn predictions(
    manifest: &Manifest,
    row_labels: &RowLabels,
    cases: &[Vec<usize>],
    unit: CaseUnit,
    held_out: &[HeldOut],
) -> Sheet {
    let labels = &row_labels.labels;
    let rows: Vec<(&HeldOut, usize)> = held_out
        .iter()
        .flat_map(|part| (0..part.cases.len()).map(move |row| (part, row)))
        .collect();
    let recording = |row: usize| &manifest.recordings[cases[rows[row].0.cases[rows[row].1]][0]];
    let scores = |row: usize| rows[row].0.scores.row(rows[row].1);

    let mut sheet = Sheet::new(rows.len());
    sheet.text("subject", |row| &manifest.subject_names[recording(row).subject.0]);
    sheet.text("repeat", |row| rows[row].0.repeat + 1);
    sheet.text("fold", |row| rows[row].0.fold + 1);
    sheet.text("label", |row| labels.text(row_labels.values[recording(row).row]));
    sheet.numbers("score", |row| Some(labels.score(&scores(row).collect::<Vec<_>>())));
    sheet.text_if_any("predicted", |row| {
        labels.classes.get(rows[row].0.decision_rule().call(&rows[row].0.row(rows[row].1)))
    });
    if labels.classes.len() == 2 {
        sheet.numbers("risk", |row| Some(rows[row].0.risks(rows[row].1)[1]));
        sheet.numbers("threshold", |row| Some(rows[row].0.decision_rule().thresholds()?[1]));
    } else {
        for (place, class) in labels.classes.iter().enumerate() {
            sheet.numbers(&format!("score_{class}"), |row| scores(row).nth(place));
        }
    }
    sheet.text_if_any("visit", |row| recording(row).visit.as_ref());
    sheet.text_if_any("input", |row| (unit == CaseUnit::Recording).then_some(&recording(row).name));
    sheet
}

/// A table that was given in memory, with paths that hold in any folder.
pub(crate) fn copy_of(input: &Input, Manifest { table, roles, .. }: &Manifest) -> Option<Sheet> {
    let base = std::env::current_dir().ok().filter(|_| !input.is_on_disk())?.join(input.base());
    let mut sheet = Sheet::new(table.rows());
    for (place, column) in table.columns.iter().enumerate() {
        let has_paths = [roles.audio, roles.transcript].contains(&Some(place));
        sheet.text(&column.name, |row| {
            let file = file_of(table, has_paths.then_some(place), row, &base);
            file.filter(|own| own.is_file())
                .map_or(column.cell(row).into(), |own| own.display().to_string())
        });
    }
    Some(sheet)
}

impl Study {
    /// A row for each time that a case was held out.
    pub fn predictions(&self) -> Sheet {
        let Cohort { manifest, labels, cases, unit, .. } = &self.cohort;
        let mut sheet = predictions(manifest, labels, cases, *unit, &self.held_out);
        sheet.text_if_any("leaking", |_| self.results.leaking.then_some("yes"));
        sheet.text_if_any("simulated", |_| self.results.simulated.then_some("yes"));
        sheet
    }

    /// A row for each recording that was left out, if any was.
    pub fn exclusions(&self) -> Option<Sheet> {
        let of_test = self.results.external.iter().flat_map(|own| &own.excluded);
        let rows = Vec::from_iter(self.results.excluded.iter().chain(of_test));
        let mut sheet = Sheet::new(rows.len());
        sheet.text("input", |row| &rows[row].input);
        sheet
            .text("cohort", |row| if row < self.results.excluded.len() { "study" } else { "test" });
        sheet.text("reason", |row| &rows[row].reason);
        (!rows.is_empty()).then_some(sheet)
    }

    /// A row for each case: the saved model's score of it, as a baseline and what each input adds.
    pub fn explanations(&self) -> Option<Sheet> {
        let (explained, Cohort { manifest, cases, unit, .. }, labels) =
            (self.explained.as_ref()?, &self.cohort, &self.results.label);
        let recording = |row: usize| &manifest.recordings[cases[explained.cases[row]][0]];
        let own: Vec<_> =
            (0..explained.cases.len()).map(|row| explained.of_score(labels, row)).collect();
        let mut sheet = Sheet::new(own.len());
        sheet.text("subject", |row| &manifest.subject_names[recording(row).subject.0]);
        sheet.text_if_any("visit", |row| recording(row).visit.as_ref());
        sheet.text_if_any("input", |row| {
            (*unit == CaseUnit::Recording).then_some(&recording(row).name)
        });
        sheet.numbers("training_score", |row| {
            Some(labels.score(&Vec::from_iter(explained.predictions.row(row))))
        });
        sheet.numbers("baseline", |row| Some(own[row].baseline));
        for (input, name) in
            self.results.inputs.iter().enumerate().take(own.first()?.contributions.width())
        {
            sheet.numbers(name, |row| Some(own[row].contributions.get(row, input)));
        }
        sheet.text_if_any("simulated", |_| self.results.simulated.then_some("yes"));
        Some(sheet)
    }

    /// A row for each recording that was used, with the values that the cases were averaged from.
    pub fn measures(&self) -> Result<Sheet> {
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
