//! Measuring for its own sake: each recording at its own rate, with no study around it.

use std::path::PathBuf;

use phonara_acoustics::{Preset, Request};
use phonara_audio::{Cut, SampleRate};
use phonara_dataset::{
    Columns, Exclusion, Input, Manifest, Measured, Notes, Part, Progress, Reader, Recording,
    Result, Shard, StudyError, Wanted, all_families, checked_language, listed, quoted,
    read_protocol, write_cuts,
};
use serde::{Deserialize, Serialize};

use crate::audio_file::AudioFile;
use crate::measuring::Measurer;

/// How to measure a batch.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct MeasureOptions {
    /// Where to find each role in a table. Its task, speaker and protocol also apply to loose files.
    pub columns: Columns,
    /// The names of the families to measure. Default: [all](crate::all_families).
    pub only: Vec<String>,
    /// How each sound is treated first.
    pub preset: Preset,
    /// The shortest silence that is a pause, from 0.05 to 5 seconds. Default 0.25.
    pub min_pause: Option<f64>,
    /// The rate to measure at; recordings with a narrower band are refused. Default: each one's own.
    pub measure_at: Option<SampleRate>,
    /// The share of the subjects to measure. Default: all.
    pub shard: Shard,
    /// The folder that keeps each result, so that no audio is measured twice.
    pub cache: Option<PathBuf>,
    /// Where to write the manifest of a protocol's cuts.
    pub cuts: Option<PathBuf>,
}

impl MeasureOptions {
    /// What these ask of each recording.
    pub fn request(&self) -> Result<Request> {
        let names = indexmap::IndexSet::<&str>::from_iter(all_families().map(|family| family.name));
        if let Some(unknown) = self.only.iter().find(|name| !names.contains(name.as_str())) {
            let (unknown, names) = (quoted(unknown), listed(&names, names.len()));
            let problem = format!("no family of measures is named {unknown}; there are {names}");
            return Err(StudyError::Usage(problem));
        }
        if self.measure_at.is_some() && self.preset == Preset::Praat {
            return Err(StudyError::Usage(
                "`preset=praat` keeps each file's own rate; leave out `measure_at=`".into(),
            ));
        }
        let is_wanted =
            |name: &str| self.only.is_empty() || self.only.iter().any(|wanted| wanted == name);
        Ok(Request {
            task: None,
            rate: checked_rate(self.measure_at)?,
            families: all_families().filter(|family| is_wanted(family.name)).collect(),
            preset: self.preset,
            min_pause: checked_min_pause(self.min_pause)?,
        })
    }
}

/// One recording of a batch.
#[derive(Serialize, Deserialize)]
pub struct MeasuredInput {
    /// Its input and its row in that. Sorting by this puts several shards' results in the whole batch's order.
    pub place: [usize; 2],
    /// Its path, as it was written.
    pub name: String,
    /// Its subject, where a table names one.
    pub subject: Option<String>,
    /// The name of its task, where one was given.
    pub task: Option<String>,
    /// The part of its files that it is, if not all.
    pub cut: Option<Cut>,
    /// Its audio.
    #[serde(skip)]
    pub file: Option<AudioFile>,
    /// Its measures, or why it was refused.
    pub outcome: Result<Measured, String>,
}

/// Measures audio files and transcripts, folders of them, and the files that tables name.
pub fn measure_inputs(
    inputs: &[Input],
    options: &MeasureOptions,
    progress: &dyn Progress,
) -> Result<Vec<MeasuredInput>> {
    let MeasureOptions { columns, shard, cache, cuts, .. } = options;
    let protocol = read_protocol(columns.protocol.as_deref())?;
    let language = checked_language(columns.language.as_deref())?;
    let (protocol, request, cache) = (protocol.as_ref(), options.request()?, cache.as_deref());
    let reader = Reader { protocol, language: language.as_deref() };
    let measurer = Measurer { request, protocol, pauses_from_audio: false, cache, progress };
    let (mut rows, mut notes) = (Vec::new(), Notes::new(progress));
    let manifests = Manifest::unlabelled(inputs, columns, Wanted::Named, &mut notes)?;
    for (input, manifest) in manifests.into_iter().enumerate() {
        let mut manifest = match manifest {
            Ok(manifest) => manifest,
            Err(_) if !shard.has(input) => continue,
            Err(Exclusion { input: name, reason, .. }) => {
                rows.push(MeasuredInput {
                    place: [input, 0],
                    name,
                    subject: None,
                    task: None,
                    cut: None,
                    file: None,
                    outcome: Err(reason),
                });
                continue;
            }
        };
        // A visit's recordings stay together, since some measures take several of them.
        manifest.recordings.retain(|recording| shard.has(input + recording.subject.0));
        if let (true, Some(path)) = (reader.read(&mut manifest.recordings, &mut notes), cuts) {
            write_cuts(&manifest, path, &mut notes)?;
        }
        let refusals = measurer.measure(&mut manifest.recordings);
        for (recording, refusal) in manifest.recordings.into_iter().zip(refusals) {
            let file = AudioFile::of(&recording);
            let Recording { row, name, subject, task, part, measured, .. } = recording;
            rows.push(MeasuredInput {
                place: [input, row],
                subject: manifest.roles.subject.map(|_| manifest.subject_names[subject.0].clone()),
                cut: if let Part::Seconds(cut) = part { Some(cut) } else { None },
                outcome: measured
                    .ok_or_else(|| refusal.map(|refusal| refusal.reason).unwrap_or_default()),
                name,
                task,
                file,
            });
        }
    }
    Ok(rows)
}

/// The shortest pause asked for, or the usual one.
pub fn checked_min_pause(seconds: Option<f64>) -> Result<f64> {
    match seconds.unwrap_or(Request::USUAL_MIN_PAUSE) {
        seconds @ 0.05..=5.0 => Ok(seconds),
        seconds => Err(StudyError::Usage(format!(
            "`min_pause=` must be from 0.05 to 5 seconds, not {seconds}"
        ))),
    }
}

/// The rate asked for, if it can be measured at.
pub fn checked_rate(rate: Option<SampleRate>) -> Result<Option<SampleRate>> {
    const TOP: SampleRate = Request::TOP_RATE;
    match rate {
        Some(rate) if rate > TOP => {
            Err(StudyError::Usage(format!("`measure_at=` must be at most {TOP}, not {rate}")))
        }
        rate => Ok(rate),
    }
}
