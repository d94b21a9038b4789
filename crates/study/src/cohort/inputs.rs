//! Which of a table's columns a model may see.

use phonara_evaluate::Design;
use rayon::prelude::*;

use crate::error::{Result, StudyError};
use crate::features::{self, Feature, Source};
use crate::input::{Covariate, Manifest};
use crate::leaks::label_leaks;
use crate::measuring::all_families;
use crate::results::{Finding, FindingCode, NotInput};
use crate::table::Numbers;
use crate::wording::{key, listed, quoted};

pub(super) struct Choice {
    /// The table's own measures, which are averaged task by task.
    measures: Vec<String>,
    /// What `--use` added, which is averaged over a whole case.
    used: Vec<Source>,
    /// What `--adjust` named.
    pub adjusted: Vec<Source>,
    pub not_inputs: Vec<NotInput>,
}

impl Choice {
    pub fn new(manifest: &Manifest, used: &[String], adjusted: &[String]) -> Result<Self> {
        let (table, roles) = (&manifest.table, &manifest.roles);
        let mut choice = Self {
            measures: Vec::new(),
            used: Vec::new(),
            adjusted: Vec::new(),
            not_inputs: Vec::new(),
        };
        let mut settled = roles.taken.clone();
        let named = [("--use", used), ("--adjust", adjusted)].into_iter();
        for (flag, name) in
            named.flat_map(|(flag, names)| names.iter().map(move |name| (flag, name)))
        {
            // "sex" also finds a column called "gender", and "age" one called "Age (years)".
            let kind = Covariate::of_name(name).filter(|_| ["age", "sex"].contains(&&*key(name)));
            let alike = || {
                table
                    .columns
                    .iter()
                    .position(|own| kind.is_some() && Covariate::of_name(&own.name) == kind)
            };
            let column = table.require(name, flag).or_else(|error| alike().ok_or(error))?;
            let sources = Source::all_of(table, column)?;
            if sources.is_empty() || settled.contains(&column) {
                let problem = format!(
                    "{flag} names {}, which is free text, ignored, named twice or has another role",
                    quoted(name)
                );
                return Err(table.error(problem, "name a column of numbers or of a few categories"));
            }
            settled.push(column);
            if flag == "--use" { &mut choice.used } else { &mut choice.adjusted }.extend(sources);
        }
        let others: Vec<usize> =
            (0..table.columns.len()).filter(|column| !settled.contains(column)).collect();
        let reasons: Vec<_> =
            others.par_iter().map(|&column| why_not_a_measure(manifest, column)).collect();
        for (&column, reason) in others.iter().zip(reasons) {
            let name = table.columns[column].name.clone();
            match reason? {
                Some(_) if name.is_empty() && table.columns[column].cells().all(str::is_empty) => {}
                Some(reason) if name.is_empty() => {
                    choice.refuse(format!("column {}", column + 1), reason)
                }
                Some(reason) => choice.refuse(name, reason),
                None => choice.measures.push(name),
            }
        }
        // Trees draw inputs by their place, so the table's column order would change the result.
        choice.measures.sort_by_cached_key(|name| key(name));
        Ok(choice)
    }

    fn refuse(&mut self, column: String, reason: &str) {
        self.not_inputs.push(NotInput { column, reason: reason.into() });
    }

    pub fn voice_sources(&self) -> Vec<Source> {
        self.measures.iter().cloned().map(Source::Column).collect()
    }

    pub fn drop_leaks(
        &mut self,
        manifest: &Manifest,
        cases: &[Vec<usize>],
        design: &Design,
    ) -> Result<Option<Finding>> {
        let features: Vec<Feature> =
            self.voice_sources().into_iter().map(Feature::of_any_task).collect();
        let leaks = label_leaks(&features::matrix(&features, manifest, cases)?, design);
        let mut leaking = Vec::new();
        for (name, leak) in std::mem::take(&mut self.measures).into_iter().zip(leaks) {
            match leak {
                Some(how) => {
                    leaking.push(quoted(&name));
                    self.refuse(name, how);
                }
                None => self.measures.push(name),
            }
        }
        let message = format!(
            "Left out because the label can be read from it: {}. If such a column is a true voice measure, name it in --use.",
            listed(&leaking, 6)
        );
        Ok((!leaking.is_empty()).then_some(Finding { code: FindingCode::LabelLeak, message }))
    }

    pub fn features(&self, manifest: &Manifest) -> Vec<Feature> {
        let mut tasks: Vec<Option<&String>> =
            manifest.recordings.iter().map(|r| r.task.as_ref()).collect();
        tasks.sort_by_cached_key(|task| task.map(|task| task.to_lowercase()));
        tasks.dedup();
        let mut features = Vec::new();
        for &task in &tasks {
            if let Some(task) = task.filter(|_| manifest.roles.files().is_some()) {
                features.extend(Feature::measures_of(task));
            }
            let task = task.filter(|_| tasks.len() > 1);
            features.extend(
                self.voice_sources()
                    .into_iter()
                    .map(|source| Feature { task: task.cloned(), source }),
            );
        }
        features.extend(self.used.iter().chain(&self.adjusted).cloned().map(Feature::of_any_task));
        features
    }

    pub fn nothing_to_learn_from(&self, manifest: &Manifest) -> StudyError {
        let reasons = self
            .not_inputs
            .iter()
            .map(|column| format!("{} ({})", quoted(&column.column), column.reason));
        let remedy = "name a column of files with --audio or --transcript, or their folder with --audio-dir; or add columns of measures, or allow a column with --use";
        manifest.table.error(
            format!("there is nothing for a model to learn from; left out: {}", listed(reasons, 8)),
            remedy,
        )
    }
}

fn why_not_a_measure(manifest: &Manifest, column: usize) -> Result<Option<&'static str>> {
    if let Some(covariate) = Covariate::of_name(&manifest.table.columns[column].name) {
        return Ok(Some(covariate.description()));
    }
    if manifest.roles.files().is_some() {
        return Ok(Some("the measures come from the recordings"));
    }
    let mut measures = all_families().flat_map(|family| family.measures);
    if measures.any(|own| !own.is_input && own.name == manifest.table.columns[column].name) {
        return Ok(Some("Phonara gives this measure to readers, and not to models"));
    }
    Ok(match manifest.table.numbers(column)? {
        Numbers::Text => Some("text"),
        Numbers::Values(values) if values.iter().all(|value| value.is_nan()) => Some("empty"),
        Numbers::Values(values) => {
            Covariate::of_values(&values, manifest).map(Covariate::description)
        }
    })
}
