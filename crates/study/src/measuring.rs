//! Audio files to measures, in parallel. A file that fails gets its reason, and the rest go on.

use std::path::PathBuf;

use phonara_acoustics::{Measurement, Request, TaskKind};
use phonara_audio::{Cut, SampleRate};
use rayon::prelude::*;

use crate::input::{Recording, exclude};
use crate::progress::{Notes, Progress};
use crate::results::Exclusion;

/// A task heard in under this share of the recordings is taken for a mistake, not a second task.
const RAREST_HEARD_TASK: f64 = 0.1;

/// An audio file, or a part of one.
#[derive(Clone, Debug, PartialEq)]
pub struct AudioFile {
    /// Where it is.
    pub path: PathBuf,
    /// The part to measure.
    pub cut: Cut,
}

impl From<PathBuf> for AudioFile {
    fn from(path: PathBuf) -> Self {
        Self { path, cut: Cut::default() }
    }
}

/// A file's measures, and how it was stored.
#[derive(Clone, Debug)]
pub struct Measured {
    /// The measures.
    pub measurement: Measurement,
    /// The file's own sample rate.
    pub recorded_at: SampleRate,
    /// The codec's short name.
    pub codec: &'static str,
}

type Outcome = Result<Measured, String>;

/// Measures each file as its request says. A file's error is the reason that it was refused.
pub fn measure_files(jobs: &[(&AudioFile, Request)], progress: &dyn Progress) -> Vec<Outcome> {
    progress.begin("Measuring", jobs.len());
    let measure = |(file, request): &(&AudioFile, Request)| {
        let decoded =
            phonara_audio::read(&file.path, file.cut).map_err(|error| error.to_string())?;
        let (recorded_at, codec) = (decoded.sound.rate(), decoded.codec);
        let measurement =
            phonara_acoustics::measure(decoded.sound, request).map_err(|why| why.to_string())?;
        Ok(Measured { measurement, recorded_at, codec })
    };
    jobs.par_iter().with_max_len(1).map(measure).inspect(|_| progress.advance()).collect()
}

/// Measures people's recordings at one rate. A study and a screening both come through here.
pub(crate) fn measure_recordings(
    recordings: &[Recording],
    rate: SampleRate,
    progress: &dyn Progress,
) -> Vec<Outcome> {
    let request = |recording: &Recording| Request {
        task: recording.task.as_deref().map(TaskKind::of_name),
        rate: Some(rate),
        ..Request::default()
    };
    let jobs: Vec<_> =
        recordings.iter().filter_map(|r| Some((r.audio.as_ref()?, request(r)))).collect();
    let mut outcomes = measure_files(&jobs, progress).into_iter();
    let outcome =
        |recording: &Recording| match recording.audio.as_ref().and_then(|_| outcomes.next()) {
            Some(Ok(measured)) if measured.measurement.is_pure_tone => {
                Err("no voice: the sound is a pure tone".into())
            }
            Some(outcome) => outcome,
            None => Err("the row names no audio file".into()),
        };
    recordings.iter().map(outcome).collect()
}

/// Measures a study's recordings at the lowest rate among them, so that no measure can tell how a
/// file was recorded. Those refused move to `excluded`. Gives that rate.
pub(crate) fn measure_study(
    recordings: &mut Vec<Recording>,
    excluded: &mut Vec<Exclusion>,
    notes: &mut Notes,
) -> SampleRate {
    let rate_of =
        |recording: &Recording| phonara_audio::sample_rate_of(&recording.audio.as_ref()?.path).ok();
    let mut rate = recordings
        .par_iter()
        .filter_map(rate_of)
        .min()
        .unwrap_or(Request::TOP_RATE)
        .min(Request::TOP_RATE);
    loop {
        let mut outcomes = measure_recordings(recordings, rate, notes.progress).into_iter();
        exclude(recordings, excluded, |recording| match outcomes.next()? {
            Ok(measured) => {
                recording.measured = Some(measured);
                None
            }
            Err(reason) => Some(reason),
        });
        let rates = || recordings.iter().filter_map(|r| Some(r.measured.as_ref()?.recorded_at));
        // A file that was refused must not narrow the band of all the others.
        match rates().min().map(|lowest| lowest.min(Request::TOP_RATE)) {
            Some(lowest) if lowest > rate => rate = lowest,
            _ => {
                let higher = rates().filter(|&own| own > rate).count();
                if higher > 0 {
                    notes.add(format!("Every recording is measured at {rate}, so that they compare; {higher} were recorded at a higher rate."));
                }
                name_heard_tasks(recordings, excluded, notes);
                return rate;
            }
        }
    }
}

fn name_heard_tasks(
    recordings: &mut Vec<Recording>,
    excluded: &mut Vec<Exclusion>,
    notes: &mut Notes,
) {
    let heard = |r: &Recording| {
        r.measured.as_ref().filter(|_| r.task.is_none()).map(|m| m.measurement.task)
    };
    let count = |kind| recordings.iter().filter(|recording| heard(recording) == Some(kind)).count();
    let (vowels, speeches) = (count(TaskKind::Vowel), count(TaskKind::Speech));
    if vowels + speeches == 0 {
        return;
    }
    notes.add(format!("No task is given: {vowels} recordings are taken as a held vowel, and {speeches} as connected speech."));
    exclude(recordings, excluded, |recording| {
        let kind = heard(recording)?;
        recording.task = Some(kind.to_string());
        let (alike, other) = if kind == TaskKind::Vowel {
            (vowels, TaskKind::Speech)
        } else {
            (speeches, TaskKind::Vowel)
        };
        let is_rare = (alike as f64) < RAREST_HEARD_TASK * (vowels + speeches) as f64;
        is_rare.then(|| format!("its task sounds like {kind}, and nearly all the others' like {other}; --task settles it"))
    });
}
