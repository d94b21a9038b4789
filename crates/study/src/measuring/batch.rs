//! Measuring for its own sake: each recording at its own rate, with no study around it.

use std::path::PathBuf;

use phonara_acoustics::Request;
use phonara_audio::Cut;

use super::{AudioFile, Measured, Measurer};
use crate::error::Result;
use crate::input::{Manifest, Part, Recording, Wanted};
use crate::progress::{Notes, Progress};
use crate::results::Exclusion;
use crate::settings::Columns;
use crate::words::{Reader, checked_language, read_protocol, write_cuts};

/// How to measure a batch.
#[derive(Clone, Debug)]
pub struct MeasureOptions {
    /// Where to find each role in a table. Its task, speaker and protocol also apply to loose files.
    pub columns: Columns,
    /// What to measure. Its families are among [`all_families`](crate::all_families).
    pub request: Request,
    /// The folder that keeps each result, so that no audio is measured twice.
    pub cache: Option<PathBuf>,
    /// Where to write the manifest of a protocol's cuts.
    pub cuts: Option<PathBuf>,
}

/// One recording of a batch.
pub struct MeasuredInput {
    /// Its path, as it was written.
    pub name: String,
    /// Its subject, where a table names one.
    pub subject: Option<String>,
    /// The name of its task, where one was given.
    pub task: Option<String>,
    /// The part of its files that it is, if not all.
    pub cut: Option<Cut>,
    /// Its audio.
    pub file: Option<AudioFile>,
    /// Its measures, or why it was refused.
    pub outcome: std::result::Result<Measured, String>,
}

/// Measures audio files and transcripts, folders of them, and the files that tables name.
pub fn measure_inputs(
    inputs: &[PathBuf],
    options: &MeasureOptions,
    progress: &dyn Progress,
) -> Result<Vec<MeasuredInput>> {
    let MeasureOptions { columns, request, cache, cuts } = options;
    let (protocol, language) = (
        read_protocol(columns.protocol.as_deref())?,
        checked_language(columns.language.as_deref())?,
    );
    let (protocol, request, cache) = (protocol.as_ref(), request.clone(), cache.as_deref());
    let reader = Reader { protocol, language: language.as_deref() };
    let measurer = Measurer { request, protocol, pauses_from_audio: false, cache, progress };
    let (mut rows, mut notes) = (Vec::new(), Notes::new(progress));
    for manifest in Manifest::unlabelled(inputs, columns, Wanted::Named, &mut notes)? {
        let mut manifest = match manifest {
            Ok(manifest) => manifest,
            Err(Exclusion { input: name, reason }) => {
                rows.push(MeasuredInput {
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
        if let (true, Some(path)) = (reader.read(&mut manifest.recordings, &mut notes), cuts) {
            write_cuts(&manifest, path, &mut notes)?;
        }
        let refusals = measurer.measure(&mut manifest.recordings);
        for (recording, refusal) in manifest.recordings.into_iter().zip(refusals) {
            let file = recording.own_audio();
            let Recording { name, subject, task, part, measured, .. } = recording;
            rows.push(MeasuredInput {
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
