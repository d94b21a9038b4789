//! Tables that a study and its test cohort both have.

use phonara_dataset::{CaseUnit, Input, Manifest, RowLabels, Sheet, file_of};
use phonara_evaluate::HeldOut;

/// A row for each case of each of these parts.
pub(crate) fn predictions(
    manifest: &Manifest,
    row_labels: &RowLabels,
    cases: &[Vec<usize>],
    unit: CaseUnit,
    held_out: &[HeldOut],
) -> Sheet {
    let labels = &row_labels.labels;
    let rows = held_out.iter().flat_map(|part| (0..part.cases.len()).map(move |row| (part, row)));
    let rows = Vec::from_iter(rows);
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
            file.filter(|path| path.is_file())
                .map_or(column.cell(row).into(), |path| path.display().to_string())
        });
    }
    Some(sheet)
}
