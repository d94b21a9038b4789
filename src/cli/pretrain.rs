use std::path::PathBuf;

use phonara::dataset::Columns;
use phonara::model::{PretrainOptions, pretrain};

use super::recognition::DeviceArg;
use super::{Failure, Outcome, Terminal};

#[derive(clap::Args)]
pub struct Args {
    /// LibriSpeech's folders, a folder of audio with a transcript beside each, or a table that lists them
    input: PathBuf,
    /// The folder for the network; a run that was stopped goes on there
    #[arg(long, short, value_name = "DIR")]
    out: PathBuf,
    /// Passes over the speech [default: 10, or as many as make 900 steps]
    #[arg(long, value_name = "N")]
    epochs: Option<usize>,
    /// Utterances in a step
    #[arg(long, value_name = "N", default_value_t = PretrainOptions::default().batch)]
    batch: usize,
    /// The highest learning rate
    #[arg(long, default_value_t = PretrainOptions::default().rate)]
    rate: f32,
    /// Decides every random choice
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u32,
    /// A table's column of speakers [default: subject, speaker, id or the like]
    #[arg(long, value_name = "COLUMN")]
    subject: Option<String>,
    /// A table's column of audio paths [default: audio, file or path]
    #[arg(long, value_name = "COLUMN")]
    audio: Option<String>,
    /// A table's column of transcripts, as paths or as text [default: transcript]
    #[arg(long, value_name = "COLUMN")]
    transcript: Option<String>,
    /// The workbook's sheet [default: the first]
    #[arg(long, value_name = "NAME")]
    sheet: Option<String>,
    #[command(flatten)]
    device: DeviceArg,
}

impl Args {
    pub fn run(self, terminal: &Terminal) -> Result<Outcome, Failure> {
        let Self {
            input,
            out,
            epochs,
            batch,
            rate,
            seed,
            subject,
            audio,
            transcript,
            sheet,
            device,
        } = self;
        let columns = Columns { subject, audio, transcript, sheet, ..Columns::default() };
        let options =
            PretrainOptions { input, columns, epochs, batch, rate, seed, device: device.name };
        let done = pretrain(&options, &out, terminal)?;
        done.excluded.iter().for_each(|entry| terminal.refused(&entry.input, &entry.reason));

        let mut shown = vec![0, done.kept_epoch, done.epochs.len() - 1];
        shown.dedup();
        let mut text = format!(
            "{} utterances, and {} of other speakers held out.\n",
            done.utterances, done.held_out
        );
        text.extend(shown.into_iter().map(|epoch| format!("{}.\n", done.epochs[epoch])));
        text += &format!(
            "Epoch {} is saved. To fine-tune it: --recipe audio-transformer:from={}\n",
            done.kept_epoch,
            out.display()
        );
        terminal.print(&text)?;
        Ok(if done.excluded.is_empty() { Outcome::Done } else { Outcome::SomeRefused })
    }
}
