use std::path::PathBuf;

use clap::builder::PossibleValuesParser;
use phonara::Extras;
use phonara::acoustics::{FAMILIES, Preset, Request, all_families};
use phonara::audio::is_audio_path;
use phonara::study::{
    Columns, Format, StudyError, checked_min_pause, is_same_file, measure_inputs, measures_sheet,
    write_atomically,
};

use super::columns::ColumnArgs;
use super::study::one_of;
use super::summary::{aligned, paragraph};
use super::{Failure, Outcome, Terminal};

#[derive(clap::Args)]
pub struct Args {
    /// Audio files (WAV, FLAC, MP3, Ogg, Opus, M4A, WebM), folders of them, or tables that list them
    #[arg(required_unless_present = "list", value_name = "INPUT")]
    inputs: Vec<PathBuf>,
    /// Write the table here [default: standard output]
    #[arg(long, short, visible_alias = "out", value_name = "FILE")]
    output: Option<PathBuf>,
    /// [default: by the ending of the output's name, or csv]
    #[arg(long, value_parser = one_of::<Format>(&["csv", "json", "parquet"]))]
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
    /// Keep each result in this folder, and do not measure the same audio again
    #[arg(long, value_name = "DIR")]
    cache: Option<PathBuf>,
    /// Describe every measure, and measure nothing
    #[arg(long, conflicts_with = "inputs")]
    list: bool,
    #[command(flatten)]
    columns: ColumnArgs,
}

fn family_names() -> PossibleValuesParser {
    let mut names: Vec<&str> = FAMILIES.iter().map(|family| family.name).collect();
    names.dedup();
    names.into()
}

impl Args {
    pub fn run(self, terminal: &Terminal) -> Result<Outcome, Failure> {
        let is_wanted = |family: &&phonara::acoustics::Family| {
            self.only.is_empty() || self.only.iter().any(|name| name == family.name)
        };
        if self.list {
            terminal.print(
                &all_families().filter(is_wanted).map(describe).collect::<Vec<_>>().join("\n"),
            )?;
            return Ok(Outcome::Done);
        }
        // A slip such as `-o *.wav` would otherwise put the table in place of a recording.
        let is_an_input =
            |output: &PathBuf| self.inputs.iter().any(|input| is_same_file(output, input));
        if let Some(output) =
            self.output.as_ref().filter(|output| is_audio_path(output) || is_an_input(output))
        {
            let problem = format!(
                "-o {} would write the table over a recording or an input; name a new .csv file",
                output.display()
            );
            return Err(StudyError::Usage(problem).into());
        }
        let families = FAMILIES.iter().copied().filter(is_wanted).collect();
        let request = Request {
            families,
            preset: self.preset,
            min_pause: checked_min_pause(self.min_pause)?,
            ..Request::default()
        };
        let columns = self.columns.over(Columns::default());
        let rows = measure_inputs(
            &self.inputs,
            &columns,
            request.clone(),
            self.cache.as_deref(),
            terminal,
        )?;

        let refusals = rows.iter().filter_map(|row| Some((&row.name, row.outcome.as_ref().err()?)));
        let refused = refusals.inspect(|(name, reason)| terminal.refused(name, reason)).count();
        let format =
            self.format.or(self.output.as_deref().map(Format::of_path)).unwrap_or_default();
        let table = measures_sheet(&request.families, &rows).to_bytes(format);
        match &self.output {
            // A run that measured nothing must not replace a table that holds something.
            Some(path) if refused == rows.len() && path.exists() => {}
            Some(path) => write_atomically(path, &table)?,
            None => terminal.print_data(&table)?,
        }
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
