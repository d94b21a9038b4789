//! Measuring for its own sake: each recording at its own rate, with no study around it.

use std::path::{Path, PathBuf};

use phonara_acoustics::Request;

use super::{AudioFile, Measured, Measurer};
use crate::error::Result;
use crate::input::Manifest;
use crate::progress::{Notes, Progress};
use crate::results::Exclusion;
use crate::settings::Columns;

/// One recording of a batch.
pub struct MeasuredInput {
    /// Its path, as it was written.
    pub name: String,
    /// Its subject, where a table names one.
    pub subject: Option<String>,
    /// The name of its task, where one was given.
    pub task: Option<String>,
    /// Its audio.
    pub file: Option<AudioFile>,
    /// Its measures, or why it was refused.
    pub outcome: std::result::Result<Measured, String>,
}

/// Measures audio files, folders of them, and the audio of tables. The task is that of `columns`.
pub fn measure_inputs(
    inputs: &[PathBuf],
    columns: &Columns,
    request: Request,
    cache: Option<&Path>,
    progress: &dyn Progress,
) -> Result<Vec<MeasuredInput>> {
    let (measurer, mut rows) = (Measurer { request, cache, progress }, Vec::new());
    for manifest in Manifest::unlabelled(inputs, columns, true, &mut Notes::new(progress))? {
        let mut manifest = match manifest {
            Ok(manifest) => manifest,
            Err(Exclusion { input: name, reason }) => {
                rows.push(MeasuredInput {
                    name,
                    subject: None,
                    task: None,
                    file: None,
                    outcome: Err(reason),
                });
                continue;
            }
        };
        let refusals = measurer.measure(&mut manifest.recordings);
        for (recording, refusal) in manifest.recordings.into_iter().zip(refusals) {
            rows.push(MeasuredInput {
                subject: manifest
                    .roles
                    .subject
                    .map(|_| manifest.subject_names[recording.subject.0].clone()),
                name: recording.name,
                task: recording.task,
                file: recording.audio,
                outcome: recording
                    .measured
                    .ok_or_else(|| refusal.map(|refusal| refusal.reason).unwrap_or_default()),
            });
        }
    }
    Ok(rows)
}
