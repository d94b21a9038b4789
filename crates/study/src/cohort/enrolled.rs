//! A study's recordings once its table has been checked, and their measuring: whole, or a shard at a time.

use super::{inputs, membership};
use crate::error::Result;
use crate::input::{Manifest, RowLabels, exclude};
use crate::loaded::Loaded;
use crate::measuring::{Band, Method, Noticeboard, measure_alike, measure_study};
use crate::networks::{Reading, Shelf, Team};
use crate::output::Keep;
use crate::progress::{Notes, Progress};
use crate::recipe::Recipe;
use crate::recognition::Transcriber;
use crate::results::{Cause, Exclusion};
use crate::settings::{CaseUnit, Checked, Settings};
use crate::shard::Shard;
use crate::words::{checked_language, read_protocol, write_cuts};

pub(super) struct Enrolled {
    pub manifest: Manifest,
    pub labels: RowLabels,
    pub unit: CaseUnit,
    pub choice: inputs::Choice,
    pub excluded: Vec<Exclusion>,
    method: Method,
    wants_words: bool,
}

impl Enrolled {
    /// Measuring can take an hour, so whatever can be found wrong without it is found here.
    pub fn read(settings: &Settings, checked: &Checked, notes: &mut Notes) -> Result<Self> {
        let Checked { case, plan, min_pause, .. } = *checked;
        let method = Method {
            versions: Method::current_versions(),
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
        let mut excluded = Vec::new();
        exclude(&mut manifest.recordings, &mut excluded, Cause::NoLabel, |r| {
            labels.values[r.row].is_nan().then(|| "it has no label".into())
        });
        let unit = membership::case_unit(&manifest, &labels, case, notes)?;
        membership::design(&manifest, &labels, unit, plan, &excluded)?;
        manifest.require_files()?;
        let choice = inputs::Choice::new(&manifest, &labels, &settings.used, &settings.adjust)?;
        let mut teams = checked.recipes.iter().flat_map(Recipe::teams);
        let wants_words = settings.transcribe.is_some() || teams.any(Team::needs_words);
        Ok(Self { manifest, labels, unit, choice, excluded, method, wants_words })
    }

    /// Transcribes what needs it, reads the transcripts, and cuts the visits.
    fn give_words(
        &mut self,
        settings: &Settings,
        keep: Option<&Keep>,
        notes: &mut Notes,
    ) -> Result<()> {
        let (method, recordings) = (&mut self.method, &mut self.manifest.recordings);
        method.reader().state_kinds(recordings);
        let transcriber = Transcriber {
            recognition: &settings.transcribe.clone().unwrap_or_default(),
            language: method.language.as_deref(),
            device: settings.device.as_deref(),
            folder: keep.map(|keep| keep.transcripts.as_path()),
            loaded: &Loaded::default(),
        };
        let needs_words =
            |recording: &_| self.wants_words || method.reader().needs_words(recording);
        method.recognition = transcriber.fill(recordings, needs_words, notes)?;
        method.was_cut = method.reader().read(recordings, notes);
        Ok(())
    }

    /// Gives the method as it was settled, or `None` for a table of measures.
    pub fn measure(
        &mut self,
        settings: &Settings,
        keep: Option<&Keep>,
        notes: &mut Notes,
    ) -> Result<Option<Method>> {
        if self.manifest.roles.files().is_none() {
            return Ok(None);
        }
        let (cache, all) = (settings.cache_in(keep), &self.manifest.recordings);
        let board = Noticeboard::new(cache, all);
        let band = settings
            .measure_at
            .map_or_else(|| Band::Guess(board.guess(all), board.rule), Band::Fixed);
        self.give_words(settings, keep, notes)?;
        if let Some(keep) = keep.filter(|_| self.method.was_cut) {
            write_cuts(&self.manifest, &keep.cuts, notes)?;
        }
        measure_study(
            &mut self.manifest.recordings,
            &mut self.excluded,
            &mut self.method,
            band,
            cache,
            notes,
        );
        Ok(Some(self.method.clone()))
    }
}

/// What one shard of a study did.
pub struct ShardOutcome {
    /// How many recordings it had.
    pub recordings: usize,
    /// Those that were refused.
    pub refused: Vec<Exclusion>,
    /// Whether every shard has now run, and some measured in a band that is not the study's. Running them all
    /// once more puts that right; otherwise the study measures those recordings itself.
    pub needs_second_round: bool,
}

/// Transcribes, measures and embeds a share of a study's subjects into the folders of `keep`, where the study finds them.
pub fn measure_shard(
    settings: &Settings,
    keep: &Keep,
    shard: Shard,
    progress: &dyn Progress,
) -> Result<ShardOutcome> {
    let (notes, checked) = (&mut Notes::new(progress), settings.check()?);
    let mut enrolled = Enrolled::read(settings, &checked, notes)?;
    let (cache, manifest) = (settings.cache_in(Some(keep)), &mut enrolled.manifest);
    if manifest.roles.files().is_none() {
        return Err(manifest
            .table
            .error("the table names no audio or transcripts to share out", "run the study whole"));
    }
    let board = Noticeboard::new(cache, &manifest.recordings);
    let band = settings
        .measure_at
        .map_or_else(|| Band::AtMost(board.guess(&manifest.recordings), board.rule), Band::Fixed);
    manifest.recordings.retain(|recording| shard.has(recording.subject.0));
    enrolled.give_words(settings, Some(keep), notes)?;
    let Enrolled { manifest: Manifest { mut recordings, .. }, mut method, .. } = enrolled;
    let alike = measure_alike(&mut recordings, &mut method, band, cache, progress);
    let mut refusals = alike.refusals.into_iter();
    let (count, mut refused) = (recordings.len(), Vec::new());
    exclude(&mut recordings, &mut refused, Cause::Unusable, |_| Some(refusals.next()??.reason));
    let needs_second_round =
        settings.measure_at.is_none() && board.report(shard, method.rate, alike.bands)?;
    let device = settings.device.as_deref();
    if let Some(shelf) = Shelf::for_recipes(&checked.recipes, device, notes)? {
        let (recordings, method) = (&recordings, Some(&method));
        shelf.embed(Reading {
            recordings,
            cases: &[],
            method,
            device,
            cache,
            loaded: None,
            progress,
        })?;
    }
    Ok(ShardOutcome { recordings: count, refused, needs_second_round })
}
