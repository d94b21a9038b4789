use std::path::PathBuf;

use clap::builder::PossibleValuesParser;
use phonara::Extras;
use phonara::acoustics::Preset;
use phonara::audio::is_audio_path;
use phonara::dataset::{
    Format, Input, StudyError, all_families, is_same_file, is_transcript_path, read_transcript,
    require_replaceable, write_atomically,
};
use phonara::extract::{
    MeasureOptions, is_measures_sheet, measure_inputs, measures_sheet, remove_scratch,
};

use super::batch::BatchArgs;
use super::columns::ColumnArgs;
use super::study::one_of;
use super::summary::{aligned, paragraph};
use super::{Failure, Outcome, Terminal};

#[derive(clap::Args)]
pub struct Args {
    /// Audio (WAV, FLAC, MP3, Ogg, Opus, M4A, WebM), transcripts (CHAT, TextGrid, JSON, SRT, VTT, text), folders of them, or tables that list them
    #[arg(required_unless_present = "list", value_name = "INPUT")]
    inputs: Vec<PathBuf>,
    /// Write the table here [default: standard output]
    #[arg(long, short, visible_alias = "out", value_name = "FILE")]
    output: Option<PathBuf>,
    /// [default: by the ending of the output's name, or csv]
    #[arg(long, value_parser = one_of::<Format>(&["csv", "tsv", "json", "parquet"]))]
    format: Option<Format>,
    /// Measure only these families
    #[arg(long, value_name = "FAMILY,...", value_delimiter = ',', value_parser = family_names())]
    only: Vec<String>,
    /// "praat" measures whole files as they are, with Praat's usual settings
    #[arg(long, default_value = "safe", value_parser = one_of::<Preset>(&["safe", "praat"]))]
    preset: Preset,
    /// The shortest silence that is a pause [default: 0.25]
    #[arg(long, value_name = "SECONDS")]
    min_pause: Option<f64>,
    /// Draw each recording's waveform, spectrogram, pitch and measured span into this folder
    #[arg(long, value_name = "DIR")]
    plot: Option<PathBuf>,
    /// Write each recording's MFCCs and deltas, frame by frame, into this folder
    #[arg(long, value_name = "DIR")]
    frames: Option<PathBuf>,
    /// Write a protocol's cuts here, as a table that can be corrected [default: beside the output]
    #[arg(long, value_name = "FILE", requires = "protocol")]
    cuts: Option<PathBuf>,
    /// Describe every measure, and measure nothing
    #[arg(long, conflicts_with = "inputs")]
    list: bool,
    #[command(flatten)]
    columns: ColumnArgs,
    #[command(flatten)]
    batch: BatchArgs,
}

fn family_names() -> PossibleValuesParser {
    let mut names: Vec<&str> = all_families().map(|family| family.name).collect();
    names.sort_unstable();
    names.dedup();
    names.into()
}

impl Args {
    pub fn run(self, terminal: &Terminal) -> Result<Outcome, Failure> {
        let beside_output = self.output.as_ref().filter(|path| !path.exists() || path.is_file());
        // Without a cache of the user's, finished work is kept only until the table is written.
        let unfinished = beside_output.filter(|_| self.batch.cache.is_none()).map(|path| {
            path.with_file_name(format!(
                ".{}.unfinished",
                path.file_name().unwrap_or_default().display()
            ))
        });
        let options = MeasureOptions {
            columns: self.columns.into(),
            only: self.only,
            preset: self.preset,
            min_pause: self.min_pause,
            measure_at: self.batch.measure_at,
            shard: self.batch.shard.unwrap_or_default(),
            cache: self.batch.cache.or(unfinished.clone()),
            cuts: self.cuts.or(beside_output.map(|path| path.with_extension("cuts.csv"))),
        };
        let request = options.request()?;
        if self.list {
            terminal
                .print(&Vec::from_iter(request.families.into_iter().map(describe)).join("\n"))?;
            return Ok(Outcome::Done);
        }
        // A slip such as `-o *.wav` would otherwise put the table in place of a recording.
        let is_an_input =
            |output: &PathBuf| self.inputs.iter().any(|input| is_same_file(output, input));
        let holds_words = |output: &PathBuf| {
            let is_text =
                output.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("txt"));
            is_transcript_path(output) && !is_text && read_transcript(output).is_ok()
        };
        if let Some(output) = self
            .output
            .as_ref()
            .filter(|output| is_audio_path(output) || is_an_input(output) || holds_words(output))
        {
            let problem = format!(
                "-o {} would write the table over a recording or an input; name a new .csv file",
                output.display()
            );
            return Err(StudyError::Usage(problem).into());
        }
        let by_name = self.output.as_deref().map(Format::of_path).transpose()?;
        let format = self.format.or(by_name).unwrap_or_default();
        self.output.iter().try_for_each(|path| require_replaceable(path, is_measures_sheet))?;
        let inputs = Vec::from_iter(self.inputs.iter().map(Input::from));
        let rows = measure_inputs(&inputs, &options, terminal)?;

        let refusals = rows.iter().filter_map(|row| Some((&row.name, row.outcome.as_ref().err()?)));
        let refused = refusals.inspect(|(name, reason)| terminal.refused(name, reason)).count();
        let table = measures_sheet(&request.families, &rows).to_bytes(format);
        match &self.output {
            // A run that measured nothing must not replace a table that holds something.
            Some(path) if refused == rows.len() && path.exists() => {}
            Some(path) => write_atomically(path, &table)?,
            None => terminal.print_data(&table)?,
        }
        unfinished.inspect(|folder| remove_scratch(folder));
        Extras { plots: self.plot, frames: self.frames }.write(&rows, &request, terminal)?;
        Ok(Outcome::of(refused, rows.len()))
    }
}

fn describe(family: &phonara::acoustics::Family) -> String {
    let task = family.only_for.map_or(String::new(), |task| format!(" ({task} only)"));
    let rows: Vec<Vec<String>> = family
        .measures
        .iter()
        .map(|m| [m.name, m.unit, m.meaning].map(String::from).to_vec())
        .collect();
    paragraph(&format!("{}{task}: {}", family.name, family.method), "  ") + "\n" + &aligned(&rows)
}
