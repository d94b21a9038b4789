//! The cases of a study: who they are, their labels, and what a recipe may know of them.

mod inputs;
mod membership;
mod traits;

pub(crate) use membership::case_unit;
use phonara_acoustics::METHOD_VERSION;
use phonara_evaluate::Design;
use phonara_learn::Matrix;
pub(crate) use traits::{Trait, Values, first_of, traits_of};

use crate::error::Result;
use crate::features::{self, Feature};
use crate::input::{Covariate, Manifest, RowLabels, exclude};
use crate::measuring::{Method, measure_study};
use crate::networks::{Library, Team};
use crate::output::Keep;
use crate::progress::Notes;
use crate::recipe::Recipe;
use crate::recognition::Transcriber;
use crate::results::{Exclusion, Finding, NotInput};
use crate::settings::{CaseUnit, Checked, Settings};
use crate::words::{checked_language, read_protocol, write_cuts};

/// The cases that a recipe learns from or scores. It sees them only through this.
#[derive(Clone, Copy)]
pub(crate) struct Cases<'a> {
    pub everyone: &'a Design,
    pub measures: &'a Matrix,
    /// How many of their last columns are covariates, to be taken out of the others.
    pub adjusted: usize,
    /// What networks read of everyone, if the study has any.
    pub library: Option<&'a Library<'a>>,
    /// In rising order.
    pub members: &'a [usize],
}

impl Cases<'_> {
    /// Their subjects and labels.
    pub fn design(&self) -> Design {
        self.everyone.take(self.members)
    }

    /// Their measures, with a column for each task and measure.
    pub fn measures(&self) -> Matrix {
        self.measures.take_rows(self.members)
    }
}

pub(crate) struct Cohort {
    /// The recordings that were kept.
    pub manifest: Manifest,
    pub labels: RowLabels,
    pub unit: CaseUnit,
    /// Each case's recordings.
    pub cases: Vec<Vec<usize>>,
    pub design: Design,
    pub features: Vec<Feature>,
    /// How many of the last features are covariates, to be taken out of the others.
    pub adjusted: usize,
    /// The features that tell one recording from another.
    pub voice: Vec<Feature>,
    pub traits: Vec<Trait>,
    /// A row for each case, and a column for each feature.
    pub measures: Matrix,
    /// How recordings were measured; `None` for a table of measures.
    pub method: Option<Method>,
    pub not_inputs: Vec<NotInput>,
    pub excluded: Vec<Exclusion>,
    pub findings: Vec<Finding>,
}

impl Cohort {
    /// The columns that are taken out of the measures.
    pub fn adjusted_names(&self) -> Vec<String> {
        let columns = self.features[self.features.len() - self.adjusted..]
            .iter()
            .filter_map(|own| own.source.column());
        indexmap::IndexSet::<&str>::from_iter(columns).into_iter().map(String::from).collect()
    }

    pub fn gather(
        settings: &Settings,
        checked: &Checked,
        keep: Option<&Keep>,
        notes: &mut Notes,
    ) -> Result<Self> {
        let Checked { case, plan, min_pause, .. } = *checked;
        let method = Method {
            version: METHOD_VERSION,
            rate: None,
            min_pause,
            word_sources: Default::default(),
            pauses_from_audio: false,
            protocol: read_protocol(settings.columns.protocol.as_deref())?,
            language: checked_language(settings.columns.language.as_deref())?,
            was_cut: false,
            recognition: None,
        };
        let mut manifest = Manifest::for_study(
            &settings.input,
            &settings.columns,
            settings.label.as_deref(),
            notes,
        )?;
        let label_column = manifest.roles.label.expect("a study's roles include its label");
        let labels = RowLabels::read(&manifest.table, label_column, settings, notes)?;
        let (mut excluded, mut findings) = (Vec::new(), Vec::new());
        exclude(&mut manifest.recordings, &mut excluded, |r| {
            labels.values[r.row].is_nan().then(|| "it has no label".into())
        });
        let unit = membership::case_unit(&manifest, &labels, case, notes)?;
        // Measuring can take an hour, so whatever can be found wrong without it is found first.
        membership::design(&manifest, &labels, unit, plan, &excluded)?;
        manifest.require_files()?;
        let mut choice = inputs::Choice::new(&manifest, &settings.used, &settings.adjust)?;

        let method = match manifest.roles.files() {
            Some(_) => {
                let mut teams = checked.recipes.iter().flat_map(Recipe::teams);
                let wants_words = settings.transcribe.is_some() || teams.any(Team::needs_words);
                Some(measure(
                    &mut manifest,
                    &mut excluded,
                    method,
                    wants_words,
                    settings,
                    keep,
                    notes,
                )?)
            }
            None => None,
        };
        let voice = membership::voice_of(&manifest, choice.voice_sources());
        findings.extend(membership::drop_empty_rows_and_copies(
            &mut manifest,
            &voice,
            &mut excluded,
        )?);
        let (cases, design) = membership::design(&manifest, &labels, unit, plan, &excluded)?;

        let traits = traits_of(&manifest, &cases)?;
        let design = match first_of(&traits, Covariate::Sex).map(|own| &own.values) {
            Some(sex @ Values::Levels(all)) => {
                let levels = sex.levels();
                design.spreading(
                    all.iter()
                        .map(|own| {
                            levels.iter().take_while(|&&level| Some(level) != own.as_ref()).count()
                        })
                        .collect(),
                )
            }
            _ => design,
        };

        findings.extend(choice.drop_leaks(&manifest, &cases, &design)?);
        let candidates = choice.features(&manifest);
        let all = features::matrix(&candidates, &manifest, &cases)?;
        let kept: Vec<usize> =
            (0..all.width()).filter(|&c| all.column(c).iter().any(|v| !v.is_nan())).collect();
        let adjusted =
            kept.iter().filter(|&&column| column >= all.width() - choice.adjusted.len()).count();
        if kept.len() == adjusted {
            return Err(choice.nothing_to_learn_from(&manifest));
        }
        let features = kept.iter().map(|&column| candidates[column].clone()).collect();
        let (measures, not_inputs) = (all.take_columns(&kept), choice.not_inputs);
        Ok(Self {
            traits,
            adjusted,
            voice,
            manifest,
            labels,
            unit,
            cases,
            design,
            features,
            measures,
            method,
            not_inputs,
            excluded,
            findings,
        })
    }
}

/// Transcribes what needs it, cuts the visits, and measures. Gives the method as it was settled.
fn measure(
    manifest: &mut Manifest,
    excluded: &mut Vec<Exclusion>,
    mut method: Method,
    wants_words: bool,
    settings: &Settings,
    keep: Option<&Keep>,
    notes: &mut Notes,
) -> Result<Method> {
    let transcriber = Transcriber {
        recognition: &settings.transcribe.clone().unwrap_or_default(),
        language: method.language.as_deref(),
        device: settings.device.as_deref(),
        folder: keep.map(|keep| keep.transcripts.as_path()),
    };
    let needs_words = |recording: &_| wants_words || method.reader().needs_words(recording);
    method.recognition = transcriber.fill(&mut manifest.recordings, needs_words, notes)?;
    method.was_cut = method.reader().read(&mut manifest.recordings, notes);
    if let Some(keep) = keep.filter(|_| method.was_cut) {
        write_cuts(manifest, &keep.cuts, notes)?;
    }
    let cache = keep.map(|keep| keep.measures.as_path());
    Ok(measure_study(&mut manifest.recordings, excluded, method, cache, notes))
}
