//! The band that a study measures in, and what its shards tell each other of it.
//!
//! It is the narrowest among the usable recordings, once those of a few people have been set aside. Only decoding
//! them all can show it, so measuring starts from a guess, and is done again where that was wrong.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};

use phonara_acoustics::Request;
use phonara_audio::SampleRate;
use phonara_dataset::{Recording, Result, Shard, StudyError, write_atomically};
use phonara_evaluate::SubjectId;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::cache::key_of;

/// One person in this many, and at least one, can be set aside for a narrow band.
const SUBJECTS_FOR_EACH_SET_ASIDE: usize = 20;
const FEWEST_TO_SET_ONE_ASIDE: usize = 4;
/// No measure reads a wider band than this rate's, so nobody is set aside for more.
const FULL_RATE: SampleRate = SampleRate::of(22_050);

#[derive(Clone, Copy)]
pub(crate) enum Band {
    /// The user's choice. Narrower recordings are refused.
    Fixed(SampleRate),
    Guess(SampleRate, BandRule),
    /// Other shards have recordings this narrow.
    AtMost(SampleRate, BandRule),
}

/// How a study's band follows from its subjects'.
#[derive(Clone, Copy)]
pub(crate) struct BandRule {
    most_set_aside: usize,
}

impl BandRule {
    /// `recordings` are the whole study's.
    pub fn for_study(recordings: &[Recording]) -> Self {
        let heard = recordings.iter().filter(|recording| recording.audio.is_some());
        let subjects = heard.map(|recording| recording.subject.0).collect::<HashSet<_>>().len();
        let least = usize::from(subjects >= FEWEST_TO_SET_ONE_ASIDE);
        Self { most_set_aside: least.max(subjects / SUBJECTS_FOR_EACH_SET_ASIDE) }
    }

    /// The band for some subjects' bands, where they are all that there are.
    pub fn band(self, mut bands: Vec<SampleRate>) -> Option<SampleRate> {
        bands.sort();
        let narrow = bands.partition_point(|&band| band < FULL_RATE);
        let band = bands.get(narrow.min(self.most_set_aside)).or(bands.first())?;
        Some(Request::TOP_RATE.min(*band))
    }

    /// The same, where every other subject may have `others`.
    pub fn band_among(self, mut bands: Vec<SampleRate>, others: SampleRate) -> SampleRate {
        bands.extend(std::iter::repeat_n(others, self.most_set_aside + 1));
        self.band(bands).map_or(others, |band| band.min(others))
    }
}

/// Each subject's narrowest band, from the bands of their recordings.
pub(crate) fn of_subjects(
    bands: impl IntoIterator<Item = (SubjectId, SampleRate)>,
) -> Vec<SampleRate> {
    let mut narrowest = BTreeMap::new();
    for (subject, band) in bands {
        let kept = narrowest.entry(subject.0).or_insert(band);
        *kept = band.min(*kept);
    }
    narrowest.into_values().collect()
}

#[derive(Serialize, Deserialize)]
struct ShardReport {
    shard: Shard,
    /// `None` where it had no usable audio.
    measured_at: Option<SampleRate>,
    /// Each of its subjects' band.
    bands: Vec<SampleRate>,
}

fn bands_in(reports: &[ShardReport]) -> Vec<SampleRate> {
    reports.iter().flat_map(|report| report.bands.clone()).collect()
}

/// Where the shards of one study leave their reports.
pub(crate) struct ShardReports {
    folder: Option<PathBuf>,
    pub rule: BandRule,
}

impl ShardReports {
    /// `recordings` are the whole study's.
    pub fn new(cache: Option<&Path>, recordings: &[Recording]) -> Self {
        let folder = cache.map(|cache| {
            let names = Vec::from_iter(recordings.iter().map(|recording| &recording.name));
            cache.join(format!("shards-{}", key_of(names)))
        });
        Self { folder, rule: BandRule::for_study(recordings) }
    }

    /// The reports of the latest division into shards, and whether every shard has left one.
    fn read(&self) -> (Vec<ShardReport>, bool) {
        let entries = self.folder.iter().flat_map(|folder| folder.read_dir()).flatten().flatten();
        let read = |entry: std::fs::DirEntry| {
            let path = Some(entry.path())
                .filter(|path| path.extension().is_some_and(|ending| ending == "json"))?;
            let report: ShardReport = serde_json::from_slice(&std::fs::read(path).ok()?).ok()?;
            Some((entry.metadata().ok()?.modified().ok()?, report))
        };
        let all = Vec::from_iter(entries.filter_map(read));
        let count = all.iter().max_by_key(|report| report.0).map(|report| report.1.shard.count);
        let reports =
            all.into_iter().map(|dated| dated.1).filter(|report| Some(report.shard.count) == count);
        let reports = Vec::from_iter(reports);
        let is_complete = Some(reports.len()) == count;
        (reports, is_complete)
    }

    /// The band that the shards found. Until all have reported, the files' headers count too.
    pub fn guess(&self, recordings: &[Recording]) -> SampleRate {
        let (reports, is_complete) = self.read();
        if is_complete {
            return self.rule.band(bands_in(&reports)).unwrap_or(Request::TOP_RATE);
        }
        let stated = |recording: &Recording| {
            let rate = phonara_audio::sample_rate_of(recording.audio.as_ref()?).ok()?;
            Some((recording.subject, rate))
        };
        let stated = of_subjects(recordings.par_iter().filter_map(stated).collect::<Vec<_>>());
        let others = self.rule.band(stated).unwrap_or(Request::TOP_RATE);
        self.rule.band_among(bands_in(&reports), others)
    }

    /// Leaves a shard's report. Says whether it was the last, and some shard measured in the wrong band.
    pub fn report(
        &self,
        shard: Shard,
        measured_at: Option<SampleRate>,
        bands: Vec<SampleRate>,
    ) -> Result<bool> {
        let Some(folder) = &self.folder else { return Ok(false) };
        std::fs::create_dir_all(folder).map_err(StudyError::writing(folder))?;
        let report = serde_json::to_vec(&ShardReport { shard, measured_at, bands })
            .expect("a report is plain data");
        let name = format!("{}-of-{}.json", shard.number, shard.count);
        write_atomically(&folder.join(name), &report)?;
        let (reports, is_complete) = self.read();
        let band = self.rule.band(bands_in(&reports));
        let mut rates = reports.iter().filter_map(|report| report.measured_at);
        Ok(is_complete && rates.any(|rate| Some(rate) != band))
    }
}
