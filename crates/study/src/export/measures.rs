//! Tables of recordings' measures.

use phonara_acoustics::{Family, TaskKind, Trace, all_families};

use super::Sheet;
use crate::measuring::{Measured, MeasuredInput};
use crate::wording::listed;

/// A row for each input: its name, its task, the families' measures, and why any is missing.
pub fn measures_sheet(families: &[&Family], inputs: &[MeasuredInput]) -> Sheet {
    let mut sheet = Sheet::new(inputs.len());
    let outcomes: Vec<_> =
        inputs.iter().map(|input| input.outcome.as_ref().map_err(String::as_str)).collect();
    let heard = |row: usize| Some(outcomes[row].ok()?.measurement.task.to_string());
    sheet.text("input", |row| &inputs[row].name);
    sheet.text_if_any("subject", |row| inputs[row].subject.as_ref());
    sheet.text("task", |row| inputs[row].task.clone().or(heard(row)).unwrap_or_default());
    add_measures(&mut sheet, families, &outcomes);
    sheet
}

/// Adds the measures, how each recording was made, and `problem`. A vowel's measures always have
/// columns, if they are among `requested`; any others only where some row has them.
pub(super) fn add_measures(
    sheet: &mut Sheet,
    requested: &[&Family],
    outcomes: &[Result<&Measured, &str>],
) {
    let measurement = |row: usize| Some(&outcomes[row].ok()?.measurement);
    let has =
        |row: usize, name: &str| measurement(row).is_some_and(|m| m.values.contains_key(name));
    let mut shown = Vec::new();
    for family in all_families() {
        let is_requested = requested.iter().any(|&other| std::ptr::eq(other, family));
        let is_usual = is_requested && family.applies_to(TaskKind::Vowel);
        for measure in family
            .measures
            .iter()
            .filter(|m| is_usual || (0..outcomes.len()).any(|row| has(row, m.name)))
        {
            sheet.numbers(measure.name, |row| measurement(row)?.value(measure.name));
            shown.push((family, measure.name));
        }
    }
    let rounded = |seconds: f64| (seconds * 1000.0).round() / 1000.0;
    sheet.numbers("span_start_s", |row| Some(rounded(measurement(row)?.span.start)));
    sheet.numbers("span_end_s", |row| Some(rounded(measurement(row)?.span.end)));
    sheet.numbers("sample_rate_hz", |row| Some(outcomes[row].ok()?.recorded_at.hz()));
    sheet.numbers("bandwidth_hz", |row| Some(measurement(row)?.usable_rate.hz() / 2.0));
    sheet.text("codec", |row| outcomes[row].map_or("", |measured| &measured.codec));
    sheet.text("problem", |row| match outcomes[row] {
        Err(reason) => reason.to_owned(),
        Ok(Measured { measurement, .. }) => {
            let absent = shown.iter().filter(|(_, name)| !has(row, name));
            let absent: indexmap::IndexSet<&str> = absent.map(|(family, _)| family.name).collect();
            let unsuited = format!(
                "not all measures of {} apply to this {} recording",
                listed(&absent, 9),
                measurement.task
            );
            let problems = measurement
                .problems()
                .into_iter()
                .chain((!absent.is_empty()).then_some(unsuited.as_str()));
            problems.collect::<Vec<_>>().join("; ")
        }
    });
}

/// A row for each frame of one recording: its time, its MFCCs and their deltas.
pub fn mfcc_sheet(trace: &Trace) -> Sheet {
    let mut sheet = Sheet::new(trace.mfcc.len());
    sheet.numbers("time_s", |frame| Some(trace.mfcc[frame].0));
    for (part, ending) in ["", "_delta"].into_iter().enumerate() {
        for order in 0..trace.mfcc.first().map_or(0, |(_, parts)| parts[part].len()) {
            sheet.numbers(&format!("mfcc{order}{ending}"), |frame| {
                Some(trace.mfcc[frame].1[part][order].into())
            });
        }
    }
    sheet
}
