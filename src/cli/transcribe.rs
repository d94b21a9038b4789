use std::path::PathBuf;

use phonara::dataset::{Columns, Input, Progress, Shard, Written};
use phonara::extract::{TranscribeOptions, Transcribed, transcribe_inputs};
use phonara::transcript::Format;

use super::recognition::RecognitionArgs;
use super::study::one_of;
use super::summary::aligned;
use super::{Failure, Outcome, Terminal};

#[derive(clap::Args)]
pub struct Args {
    /// Audio files, folders of them, or tables that list them; a transcript alone is converted
    #[arg(required = true, value_name = "INPUT")]
    inputs: Vec<PathBuf>,
    /// The folder for the transcripts
    #[arg(long, short, value_name = "DIR")]
    out: PathBuf,
    /// The format to write
    #[arg(long, default_value = "json", value_parser = one_of::<Format>(&["json", "textgrid", "chat"]))]
    format: Format,
    /// Time the transcript that is beside each recording or in the table; --model then names a wav2vec2
    #[arg(long, conflicts_with_all = ["beam", "speakers"])]
    align: bool,
    /// Replace transcripts that are in the folder already, with any corrections in them
    #[arg(long)]
    overwrite: bool,
    /// The language that is spoken, such as en or de [default: told from each recording]
    #[arg(long, value_name = "CODE")]
    language: Option<String>,
    /// A table's column of audio paths [default: audio, file or path]
    #[arg(long, value_name = "COLUMN")]
    audio: Option<String>,
    /// A table's column of transcripts [default: transcript]
    #[arg(long, value_name = "COLUMN")]
    transcript: Option<String>,
    /// Find each recording under this folder: by its name, or by its id where the table has no audio column
    #[arg(long, value_name = "DIR")]
    audio_dir: Option<PathBuf>,
    /// Only transcribe part I of N, counted from 1, as one task of a job array
    #[arg(long, value_name = "I/N")]
    shard: Option<Shard>,
    /// The workbook's sheet [default: the first]
    #[arg(long, value_name = "NAME")]
    sheet: Option<String>,
    #[command(flatten)]
    recognition: RecognitionArgs,
}

impl Args {
    pub fn run(self, terminal: &Terminal) -> Result<Outcome, Failure> {
        let Self {
            format, align, overwrite, language, audio, audio_dir, transcript, sheet, ..
        } = self;
        let columns =
            Columns { language, audio, transcript, sheet, audio_dir, ..Columns::default() };
        let (recognition, device) = (self.recognition.recognition(), self.recognition.device.name);
        let options = TranscribeOptions {
            out: Some(self.out),
            shard: self.shard.unwrap_or_default(),
            columns,
            recognition,
            align,
            format,
            device,
            overwrite,
        };
        let rows = transcribe_inputs(
            &Vec::from_iter(self.inputs.iter().map(Input::from)),
            &options,
            terminal,
        )?;

        let mut lines = Vec::new();
        for Transcribed { input, outcome, counts, .. } in &rows {
            let content = match counts {
                Some((words, speakers @ 2..)) => format!("{words} words, {speakers} speakers"),
                Some((words, _)) => format!("{words} words"),
                None => "kept".into(),
            };
            match outcome {
                Ok(Written::File(path)) => {
                    lines.push(vec![input.clone(), path.display().to_string(), content])
                }
                Ok(Written::Text(_)) => unreachable!("a folder was given"),
                Err(reason) => terminal.refused(input, reason),
            }
        }
        if rows.iter().any(|row| row.outcome.is_ok() && row.counts.is_none()) {
            terminal.note(
                "Transcripts that were there already are kept; --overwrite makes them again.",
            );
        }
        terminal.print(&aligned(&lines))?;
        Ok(Outcome::of(rows.len() - lines.len(), rows.len()))
    }
}
