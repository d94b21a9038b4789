//! The CSV files that Phonara writes.

use phonara_acoustics::{FAMILIES, Family};
use phonara_evaluate::HeldOut;

use crate::error::Result;
use crate::features::{self, Feature, Source};
use crate::measuring::Measured;
use crate::run::Study;
use crate::settings::CaseUnit;

struct Csv(csv::Writer<Vec<u8>>);

impl Csv {
    fn new() -> Self {
        Self(csv::Writer::from_writer(Vec::new()))
    }

    /// A spreadsheet would run a cell that starts like a formula; an apostrophe keeps it text.
    fn text(&mut self, text: &str) -> &mut Self {
        let is_formula =
            text.starts_with(['=', '+', '-', '@', '\t', '\r']) && text.parse::<f64>().is_err();
        let written = if is_formula {
            self.0.write_field(format!("'{text}"))
        } else {
            self.0.write_field(text)
        };
        written.expect("writing to memory cannot fail");
        self
    }

    fn texts<T: AsRef<str>>(&mut self, texts: impl IntoIterator<Item = T>) -> &mut Self {
        texts.into_iter().fold(self, |csv, text| csv.text(text.as_ref()))
    }

    /// A missing number is an empty cell.
    fn numbers(&mut self, numbers: impl IntoIterator<Item = f64>) -> &mut Self {
        self.texts(
            numbers
                .into_iter()
                .map(|number| if number.is_nan() { String::new() } else { number.to_string() }),
        )
    }

    fn end_row(&mut self) {
        self.0.write_record(None::<&[u8]>).expect("every row has the header's columns");
    }

    fn finish(self) -> Vec<u8> {
        self.0.into_inner().expect("writing to memory cannot fail")
    }
}

fn measure_names(families: &[&'static Family]) -> Vec<&'static str> {
    families.iter().flat_map(|family| family.measures).map(|measure| measure.name).collect()
}

/// A row for each input: its name, its task, the families' measures, and why any is missing.
pub fn measures_csv(
    families: &[&'static Family],
    rows: &[(String, std::result::Result<Measured, String>)],
) -> Vec<u8> {
    let (mut csv, names) = (Csv::new(), measure_names(families));
    csv.texts(["input", "task"]).texts(&names).text("problem").end_row();
    for (input, outcome) in rows {
        let measurement = outcome.as_ref().map(|measured| &measured.measurement);
        let values = names
            .iter()
            .map(|name| measurement.ok().and_then(|m| m.value(name)).unwrap_or(f64::NAN));
        let (task, problem) = measurement
            .map_or_else(|why| (String::new(), why.clone()), |m| (m.task.to_string(), m.problem()));
        csv.text(input).text(&task).numbers(values).text(&problem).end_row();
    }
    csv.finish()
}

impl Study {
    /// The header's and each row's last cell, in a simulated study.
    fn simulated_mark(&self, cell: &'static str) -> Option<&'static str> {
        self.results.simulated.then_some(cell)
    }

    /// A row for each time that a case was held out.
    pub(crate) fn predictions_csv(&self) -> Vec<u8> {
        let (cohort, mut csv) = (&self.cohort, Csv::new());
        let labels = &cohort.labels.labels;
        let has_visits =
            cohort.manifest.recordings.iter().any(|recording| recording.visit.is_some());
        let (per_recording, several) =
            (cohort.unit == CaseUnit::Recording, labels.classes.len() > 2);
        csv.texts(["subject", "repeat", "fold", "label", "score"]);
        csv.texts((!labels.is_numeric()).then_some("predicted"))
            .texts((labels.classes.len() == 2).then_some("risk"));
        csv.texts(labels.classes.iter().filter(|_| several).map(|class| format!("score_{class}")));
        csv.texts(has_visits.then_some("visit")).texts(per_recording.then_some("input"));
        csv.texts(self.results.leaking.then_some("leaking"))
            .texts(self.simulated_mark("simulated"))
            .end_row();
        for part in &self.held_out {
            for (row, &case) in part.cases.iter().enumerate() {
                let recording = &cohort.manifest.recordings[cohort.cases[case][0]];
                let scores: Vec<f64> = part.scores.row(row).collect();
                csv.text(&cohort.manifest.subject_names[recording.subject.0]);
                csv.numbers([part.repeat, part.fold].map(|place| place as f64 + 1.0));
                csv.text(&labels.text(cohort.labels.values[recording.row]))
                    .numbers([labels.score(&scores)]);
                csv.texts(labels.classes.get(HeldOut::call(part.scores.row(row))));
                csv.numbers((labels.classes.len() == 2).then(|| part.risks(row)[1]));
                csv.numbers(scores.into_iter().filter(|_| several));
                csv.texts(&recording.visit).texts(per_recording.then_some(&recording.name));
                csv.texts(self.results.leaking.then_some("yes"))
                    .texts(self.simulated_mark("yes"))
                    .end_row();
            }
        }
        csv.finish()
    }

    /// A row for each recording that was used, with the values that the cases were averaged from.
    pub(crate) fn measures_csv(&self) -> Result<Vec<u8>> {
        let (cohort, mut csv) = (&self.cohort, Csv::new());
        let manifest = &cohort.manifest;
        let measures = measure_names(if cohort.rate.is_some() { FAMILIES } else { &[] });
        let mut sources: indexmap::IndexSet<Source> =
            measures.into_iter().map(|name| Source::Measure(name.into())).collect();
        sources.extend(cohort.features.iter().map(|feature| feature.source.clone()));
        let features: Vec<Feature> = sources.into_iter().map(Feature::of_any_task).collect();
        let values = features::matrix(&features, manifest, &manifest.cases(CaseUnit::Recording))?;

        let has = |value: fn(&crate::input::Recording) -> bool, name| {
            manifest.recordings.iter().any(value).then_some(name)
        };
        csv.texts(["input", "subject", "label"])
            .texts(has(|r| r.visit.is_some(), "visit"))
            .texts(has(|r| r.task.is_some(), "task"));
        csv.texts(features::names_of(&features))
            .text("problem")
            .texts(self.simulated_mark("simulated"))
            .end_row();
        for (index, recording) in manifest.recordings.iter().enumerate() {
            let label = cohort.labels.labels.text(cohort.labels.values[recording.row]);
            csv.texts([&recording.name, &manifest.subject_names[recording.subject.0], &label]);
            csv.texts(&recording.visit).texts(&recording.task).numbers(values.row(index));
            csv.text(
                &recording.measured.as_ref().map(|m| m.measurement.problem()).unwrap_or_default(),
            );
            csv.texts(self.simulated_mark("yes")).end_row();
        }
        Ok(csv.finish())
    }
}
