//! Transcribing for its own sake: a file of words for each recording.

use std::path::{Path, PathBuf};

use indexmap::IndexSet;
use phonara_neural::{Aligner, Wav2Vec2};
use phonara_transcript::{Format, Transcript};

use super::listening::{downloads, read};
use super::{Recognition, Transcriber};
use crate::error::{Result, StudyError};
use crate::input::{Manifest, Wanted, Written};
use crate::output::{is_same_file, unique_names, write_atomically};
use crate::progress::{Notes, Progress};
use crate::results::Exclusion;
use crate::settings::Columns;
use crate::words::{Reader, checked_language};

/// How to transcribe a batch.
#[derive(Clone, Debug, Default)]
pub struct TranscribeOptions {
    /// Where to find each role in a table, and the language.
    pub columns: Columns,
    /// The model and its search. With `align`, the model is a wav2vec2.
    pub recognition: Recognition,
    /// Time each recording's own transcript, in place of recognising its words.
    pub align: bool,
    /// The format to write.
    pub format: Format,
    /// The name of what runs the network. Default: the processor.
    pub device: Option<String>,
    /// Replace files that are there, which may have been corrected by hand.
    pub overwrite: bool,
}

/// One recording of a batch.
pub struct Transcribed {
    /// Its file.
    pub input: String,
    /// The transcript's file, or why there is none.
    pub outcome: std::result::Result<PathBuf, String>,
    /// How many words and speakers that holds; `None` where an earlier file was kept.
    pub counts: Option<(usize, usize)>,
}

/// A whole recording. A table's rows that are parts of one file share it.
#[derive(PartialEq, Eq, Hash)]
struct Job {
    audio: Option<PathBuf>,
    transcript: Option<Written>,
}

impl Job {
    fn transcript_file(&self) -> Option<&Path> {
        if let Some(Written::File(path)) = &self.transcript { Some(path) } else { None }
    }

    fn file(&self) -> &Path {
        self.audio.as_deref().or(self.transcript_file()).unwrap_or(Path::new("text"))
    }
}

/// Writes a transcript into `out` for each audio file, folder of them, or row of a table. A transcript
/// that has no audio is only converted.
pub fn transcribe_inputs(
    inputs: &[PathBuf],
    out: &Path,
    options: &TranscribeOptions,
    progress: &dyn Progress,
) -> Result<Vec<Transcribed>> {
    let language = checked_language(options.columns.language.as_deref())?;
    let transcriber = Transcriber {
        recognition: &options.recognition,
        language: language.as_deref(),
        device: options.device.as_deref(),
        folder: None,
    };
    let (mut notes, device) = (Notes::new(progress), transcriber.device()?);
    let (jobs, refused) = gather(inputs, options, &mut notes)?;
    std::fs::create_dir_all(out).map_err(StudyError::writing(out))?;

    let names = unique_names(jobs.iter().map(Job::file));
    let row = |(job, name): (&Job, &String)| {
        let path = out.join(format!("{name}.{}", options.format.ending()));
        let is_source = job.transcript_file().is_some_and(|source| is_same_file(source, &path));
        let outcome = match is_source && (options.align || job.audio.is_none()) && !options.overwrite {
            true => Err("the output would replace its own transcript; give another folder to --out, or --overwrite".into()),
            false => Ok(path),
        };
        Transcribed { input: job.file().display().to_string(), outcome, counts: None }
    };
    let mut rows: Vec<Transcribed> = jobs.iter().zip(&names).map(row).collect();
    let is_due = |&place: &usize| {
        rows[place].outcome.as_ref().is_ok_and(|path| options.overwrite || !path.exists())
    };
    let (to_hear, to_read): (Vec<usize>, Vec<usize>) = (0..jobs.len())
        .filter(is_due)
        .partition(|&place| jobs[place].audio.is_some() && !options.align);

    let mut save = |place: usize, outcome: std::result::Result<Transcript, String>| {
        let row = &mut rows[place];
        let text = outcome.and_then(|transcript| {
            let speakers: IndexSet<usize> =
                transcript.utterances.iter().map(|utterance| utterance.speaker).collect();
            row.counts = Some((transcript.words().count(), speakers.len()));
            options
                .format
                .write(
                    &transcript,
                    &jobs[place].file().file_stem().unwrap_or_default().to_string_lossy(),
                )
                .map_err(|error| error.to_string())
        });
        match (text, &row.outcome) {
            (Ok(text), Ok(path)) => write_atomically(path, text.as_bytes())?,
            (text, _) => row.outcome = text.and(row.outcome.clone()),
        }
        Ok(())
    };
    let files: Vec<&Path> = to_hear.iter().map(|&place| jobs[place].file()).collect();
    transcriber.listen(&files, progress, |file, outcome| {
        save(to_hear[file], outcome.map_err(|error| error.to_string()))
    })?;

    let model = options.recognition.model.as_deref().unwrap_or(Aligner::USUAL_MODEL);
    let can_align = options.align
        && to_read
            .iter()
            .any(|&place| jobs[place].audio.is_some() && jobs[place].transcript.is_some());
    let aligner = can_align
        .then(|| Wav2Vec2::load(model, device, &downloads(progress)).map(Aligner))
        .transpose()?;
    progress.begin(if options.align { "Aligning" } else { "Converting" }, to_read.len());
    let reader = Reader { protocol: None, language: language.as_deref() };
    for place in to_read {
        let mut timed = |Job { audio, transcript }: &Job| {
            let source =
                transcript.as_ref().ok_or("it has no transcript, beside it or in the table")?;
            let mut transcript = reader.read_one(source, &mut notes)?;
            if options.align {
                let (aligner, audio) = aligner
                    .as_ref()
                    .zip(audio.as_ref())
                    .ok_or("it has no audio, beside it or in the table")?;
                aligner
                    .align(read(audio).map_err(|error| error.to_string())?, &mut transcript)
                    .map_err(|error| error.to_string())?;
            }
            Ok(transcript)
        };
        save(place, timed(&jobs[place]))?;
        progress.advance();
    }
    rows.extend(refused.into_iter().map(|Exclusion { input, reason }| Transcribed {
        input,
        outcome: Err(reason),
        counts: None,
    }));
    Ok(rows)
}

fn gather(
    inputs: &[PathBuf],
    options: &TranscribeOptions,
    notes: &mut Notes,
) -> Result<(IndexSet<Job>, Vec<Exclusion>)> {
    let (mut jobs, mut refused) = (IndexSet::new(), Vec::new());
    for manifest in Manifest::unlabelled(
        inputs,
        &options.columns,
        if options.align { Wanted::Both } else { Wanted::Named },
        notes,
    )? {
        for recording in manifest
            .map_err(|exclusion| refused.push(exclusion))
            .into_iter()
            .flat_map(|manifest| manifest.recordings)
        {
            jobs.insert(Job { audio: recording.audio, transcript: recording.transcript });
        }
    }
    Ok((jobs, refused))
}
