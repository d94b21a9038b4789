//! Which recordings are in a study, and how they make up its cases.

use phonara_acoustics::TaskKind;
use phonara_dataset::{
    CaseUnit, Cause, Exclusion, Feature, Manifest, Notes, Result, RowLabels, Source, StudyError,
    exclude, feature_matrix, listed, quoted,
};
use phonara_evaluate::{Design, Plan, Split, SplitError};
use phonara_model::{Finding, FindingCode};

use crate::leaks;

/// Subjects are the cases unless the user or the labels say otherwise.
pub(crate) fn case_unit(
    manifest: &Manifest,
    labels: &RowLabels,
    asked: Option<CaseUnit>,
    notes: &mut Notes,
) -> Result<CaseUnit> {
    let label = |index: usize| labels.values[manifest.recordings[index].row];
    let cases = manifest.cases(CaseUnit::Subject);
    let conflict = cases
        .iter()
        .find_map(|case| Some((case[0], *case.iter().find(|&&r| label(r) != label(case[0]))?)));
    match (asked, conflict) {
        (Some(CaseUnit::Recording), _) => Ok(CaseUnit::Recording),
        (_, None) => Ok(CaseUnit::Subject),
        (None, Some(_)) if labels.labels.is_numeric() => {
            let column = quoted(&labels.labels.column);
            notes.share(format!(
                "{column} differs between one subject's rows, so each row is a case."
            ));
            Ok(CaseUnit::Recording)
        }
        (_, Some((first, other))) => {
            let recording = &manifest.recordings[other];
            let subject = quoted(&manifest.subject_names[recording.subject.0]);
            let [here, there] =
                [other, first].map(|index| quoted(labels.labels.text(label(index))));
            let earlier = &manifest.recordings[first].name;
            let problem = format!("subject {subject} is {here} here, and {there} in {earlier}");
            let remedy = "correct the label or the id; if a person's label does vary, add a visit column or give `case=recording`";
            Err(StudyError::at(manifest.table.place(recording.row), problem, remedy))
        }
    }
}

/// The cases and their design, provided that they are enough for the plan.
pub(super) fn design(
    manifest: &Manifest,
    labels: &RowLabels,
    unit: CaseUnit,
    plan: Plan,
    excluded: &[Exclusion],
) -> Result<(Vec<Vec<usize>>, Design)> {
    let cases = manifest.cases(unit);
    let design = labels.design(manifest, &cases);
    match (Plan { repeats: 0, ..plan }).folds(&design) {
        Ok(_) => Ok((cases, design)),
        Err(shortage) => Err(too_few(manifest, labels, plan, shortage, excluded)),
    }
}

fn too_few(
    manifest: &Manifest,
    labels: &RowLabels,
    plan: Plan,
    shortage: SplitError,
    excluded: &[Exclusion],
) -> StudyError {
    let SplitError { class, needed, available } = shortage;
    let split = match plan.split {
        Split::Cv => format!("{needed} folds need"),
        other => format!("`split={other}` needs"),
    };
    let mut problem = match class {
        Some(class) => format!(
            "{split} at least {needed} subjects in each class, and {} has {available}",
            quoted(&labels.labels.classes[class])
        ),
        None => format!("{split} at least {needed} subjects, and there are {available}"),
    };
    if let Some(Exclusion { input, reason, .. }) = excluded.first() {
        let count = excluded.len();
        problem += &format!("\n  {count} recordings were left out, such as {input}: {reason}");
    }
    let example = manifest.recordings.iter().find(|r| Some(labels.values[r.row] as usize) == class);
    match example {
        // A class this rare beside two others is most often a slip of the keys.
        Some(recording) if available <= 2 && labels.labels.classes.len() > 2 => {
            let classes = listed(labels.labels.classes.iter().map(quoted), 8);
            let remedy = format!(
                "correct the label if it is mistyped, or delete the row; the classes are {classes}"
            );
            StudyError::at(manifest.table.place(recording.row), problem, remedy)
        }
        _ if available >= 2 => manifest.table.error(
            problem,
            format!("add subjects, or give `split=cv` `folds={available}` or `split=loso`"),
        ),
        _ => manifest
            .table
            .error(problem, "add subjects: no split can both train and test on fewer than two"),
    }
}

/// What tells one recording from another: Phonara's measures, or else the table's `columns`.
pub(super) fn voice_of(manifest: &Manifest, columns: Vec<Source>) -> Vec<Feature> {
    let mut sources = indexmap::IndexSet::new();
    if manifest.roles.files().is_some() {
        let measures =
            [TaskKind::Vowel, TaskKind::Speech].map(|kind| Feature::measures_of("", kind));
        sources.extend(measures.into_iter().flatten().map(|feature| feature.source));
    } else {
        sources.extend(columns);
    }
    sources.into_iter().map(Feature::of_any_task).collect()
}

/// Leaves out rows with no measure, and all of a subject who has a copy of an earlier one's recording. They are
/// one person, who would be on both sides of a split.
pub(super) fn drop_empty_rows_and_copies(
    manifest: &mut Manifest,
    voice: &[Feature],
    excluded: &mut Vec<Exclusion>,
) -> Result<Option<Finding>> {
    if voice.is_empty() {
        return Ok(None);
    }
    let rows = feature_matrix(voice, manifest, &manifest.cases(CaseUnit::Recording))?;
    let Manifest { recordings, subject_names, .. } = manifest;
    let owners: Vec<usize> = recordings.iter().map(|recording| recording.subject.0).collect();
    let is_empty = |row: usize| rows.row(row).all(f64::is_nan);
    // Each subject's first id, and why it is not their own.
    let mut first_ids = Vec::from_iter(0..subject_names.len());
    let mut reasons = vec![String::new(); subject_names.len()];
    for (row, original) in leaks::copies(&rows, &owners, voice).into_iter().enumerate() {
        let Some(original) = original.filter(|_| !is_empty(row)) else { continue };
        let [a, b] = [row, original].map(|row| first_ids[owners[row]]);
        if a != b {
            first_ids.iter_mut().filter(|id| **id == a.max(b)).for_each(|id| *id = a.min(b));
            reasons[a.max(b)] = format!(
                "subjects {} and {} are one person: {} is a copy of {}",
                subject_names[owners[row]],
                subject_names[owners[original]],
                recordings[row].name,
                recordings[original].name
            );
        }
    }
    let mut are_empty = (0..owners.len()).map(is_empty);
    exclude(recordings, excluded, Cause::NoMeasures, |_| {
        are_empty.next()?.then(|| "it has no measures".into())
    });
    let before = recordings.len();
    exclude(recordings, excluded, Cause::Duplicate, |recording| {
        Some(reasons[recording.subject.0].clone()).filter(|reason| !reason.is_empty())
    });
    let subjects = reasons.iter().filter(|reason| !reason.is_empty()).count();
    let message = format!(
        "Subjects left out because they have a copy of another's recording: {subjects}, with {} recordings. Check that the ids are right.",
        before - recordings.len()
    );
    Ok((subjects > 0).then_some(Finding { code: FindingCode::Duplicates, message }))
}
