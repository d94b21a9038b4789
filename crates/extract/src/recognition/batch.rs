//! Transcribing for its own sake: a file of words for each recording.

use std::path::{Path, PathBuf};

use indexmap::{IndexMap, IndexSet};
use phonara_audio::Source;
use phonara_dataset::{
    Columns, Exclusion, Input, Manifest, Notes, Progress, Reader, Recording, Result, Shard, Sheet,
    Silent, StudyError, Wanted, Written, checked_language, is_same_file, unique_names,
    write_atomically,
};
use phonara_recognition::{Aligner, Wav2Vec2};
use phonara_transcript::{Format, Transcript};
use serde::{Deserialize, Serialize};

use super::recognising::read;
use super::{Recognition, Transcriber};
use crate::model_cache::ModelCache;
use crate::pretrained::{downloads, network_error};

/// How to transcribe a batch.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct TranscribeOptions {
    /// The folder for the transcripts. Default: none is written.
    pub out: Option<PathBuf>,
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
    /// The share of the recordings to transcribe. Default: all.
    pub shard: Shard,
}

/// One recording of a batch.
#[derive(Serialize, Deserialize)]
pub struct Transcribed {
    /// Sorting by this puts several shards' results in the whole batch's order.
    pub place: usize,
    /// Its file.
    pub input: String,
    /// Where its transcript is, or why there is none.
    pub outcome: std::result::Result<Written, String>,
    /// How many words and speakers that holds; `None` where an earlier file was kept.
    pub counts: Option<(usize, usize)>,
}

/// A whole recording. A table's rows that are parts of one file share it.
#[derive(PartialEq, Eq, Hash)]
struct Job {
    audio: Option<Source>,
    transcript: Option<Written>,
}

impl Job {
    fn transcript_file(&self) -> Option<&Path> {
        if let Some(Written::File(path)) = &self.transcript { Some(path) } else { None }
    }

    fn file(&self) -> &Path {
        self.audio
            .as_ref()
            .map(|audio| &*audio.path)
            .or(self.transcript_file())
            .unwrap_or(Path::new("text"))
    }
}

/// Makes a transcript for each audio file, folder of them, or row of a table. A transcript
/// that has no audio is only converted.
pub fn transcribe_inputs(
    inputs: &[Input],
    options: &TranscribeOptions,
    progress: &dyn Progress,
) -> Result<Vec<Transcribed>> {
    let language = checked_language(options.columns.language.as_deref())?;
    let transcriber = Transcriber {
        recognition: &options.recognition,
        language: language.as_deref(),
        device: options.device.as_deref(),
        folder: None,
        loaded: &ModelCache::default(),
    };
    let (mut notes, device) = (Notes::new(progress), transcriber.device()?);
    let (jobs, refused) = gather(inputs, options, &mut notes)?;
    if let Some(out) = &options.out {
        std::fs::create_dir_all(out).map_err(StudyError::writing(out))?;
    }

    // Named before they are shared out, so that two shards never choose one name.
    let names = unique_names(jobs.keys().map(Job::file));
    let row = |(place, ((job, input), name)): (usize, ((&Job, &String), &String))| {
        let path =
            options.out.as_ref().map(|out| out.join(format!("{name}.{}", options.format.ending())));
        let is_source = job
            .transcript_file()
            .zip(path.as_ref())
            .is_some_and(|(source, path)| is_same_file(source, path));
        let outcome = match is_source && (options.align || job.audio.is_none()) && !options.overwrite {
            true => Err("the output would replace its own transcript; give another folder to `out=`, or `overwrite=`".into()),
            false => Ok(path.map_or(Written::Text(String::new()), Written::File)),
        };
        Transcribed { place, input: input.clone(), outcome, counts: None }
    };
    let mut rows: Vec<Transcribed> = jobs.iter().zip(&names).enumerate().map(row).collect();
    let jobs = Vec::from_iter(jobs.into_keys());
    let is_due = |&place: &usize| match &rows[place].outcome {
        _ if !options.shard.has(place) => false,
        Ok(Written::File(path)) => options.overwrite || !path.exists(),
        outcome => outcome.is_ok(),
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
            let format = if options.out.is_some() { options.format } else { Format::Json };
            format
                .write(
                    &transcript,
                    &jobs[place].file().file_stem().unwrap_or_default().to_string_lossy(),
                )
                .map_err(|error| error.to_string())
        });
        match (text, &row.outcome) {
            (Ok(text), Ok(Written::File(path))) => write_atomically(path, text.as_bytes())?,
            (text, _) => row.outcome = text.map(Written::Text),
        }
        Ok(())
    };
    let files = Vec::from_iter(to_hear.iter().filter_map(|&place| jobs[place].audio.as_ref()));
    transcriber.recognise(&files, progress, |file, outcome| {
        save(to_hear[file], outcome.map_err(|error| error.to_string()))
    })?;

    let model = options.recognition.model.as_deref().unwrap_or(Aligner::USUAL_MODEL);
    let can_align = options.align
        && to_read
            .iter()
            .any(|&place| jobs[place].audio.is_some() && jobs[place].transcript.is_some());
    let aligner = can_align
        .then(|| Wav2Vec2::load(model, device, &downloads(progress)).map(Aligner))
        .transpose()
        .map_err(network_error)?;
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
    rows.extend(refused.into_iter().zip(jobs.len()..).map(
        |(Exclusion { input, reason, .. }, place)| Transcribed {
            place,
            input,
            outcome: Err(reason),
            counts: None,
        },
    ));
    rows.retain(|row| options.shard.has(row.place));
    Ok(rows)
}

/// Each job, with its name as it was written.
fn gather(
    inputs: &[Input],
    options: &TranscribeOptions,
    notes: &mut Notes,
) -> Result<(IndexMap<Job, String>, Vec<Exclusion>)> {
    // Who is who does not matter to a transcript.
    let columns =
        Columns { one_per_subject: true, subject_pattern: None, ..options.columns.clone() };
    let (mut jobs, mut refused) = (IndexMap::new(), Vec::new());
    for manifest in Manifest::unlabelled(
        inputs,
        &columns,
        if options.align { Wanted::Both } else { Wanted::Named },
        notes,
    )? {
        let Ok(Manifest { table, roles, recordings, .. }) =
            manifest.map_err(|refusal| refused.push(refusal))
        else {
            continue;
        };
        for Recording { row, name, audio, transcript, .. } in recordings {
            let whole = roles.audio.and_then(|column| table.columns[column].value(row));
            jobs.entry(Job { audio, transcript }).or_insert(whole.map_or(name, String::from));
        }
    }
    Ok((jobs, refused))
}

/// A row for each word, and one with its `problem` for each recording that has none.
pub fn words_sheet(batch: &[Transcribed]) -> Sheet {
    let reader = Reader { protocol: None, language: None };
    let read =
        |item: &Transcribed| reader.read_one(item.outcome.as_ref()?, &mut Notes::new(&Silent));
    let transcripts = Vec::from_iter(batch.iter().map(read));
    let mut rows = Vec::new();
    for (item, transcript) in batch.iter().zip(&transcripts) {
        match transcript {
            Ok(transcript) if transcript.words().next().is_some() => {
                let said = transcript
                    .turns()
                    .map(|(speaker, word)| (transcript.speakers[speaker].name.as_str(), word));
                rows.extend(said.map(|said| (&item.input, Ok(said))));
            }
            Ok(_) => rows.push((&item.input, Err("no words were heard"))),
            Err(reason) => rows.push((&item.input, Err(reason.as_str()))),
        }
    }
    let (mut sheet, said) = (Sheet::new(rows.len()), |row: usize| rows[row].1.ok());
    sheet.text("input", |row| rows[row].0);
    sheet.text("text", |row| said(row).map_or("", |turn| &turn.1.text));
    sheet.numbers("start", |row| Some(said(row)?.1.span?.start));
    sheet.numbers("end", |row| Some(said(row)?.1.span?.end));
    sheet.text("speaker", |row| said(row).map_or("", |turn| turn.0));
    sheet.text("problem", |row| rows[row].1.err().unwrap_or_default());
    sheet
}
