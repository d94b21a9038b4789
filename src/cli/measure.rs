use std::path::PathBuf;

use clap::builder::PossibleValuesParser;
use phonara::acoustics::{FAMILIES, Request, TaskKind};
use phonara::audio::is_audio_path;
use phonara::study::{
    AudioFile, StudyError, expand_folders, measure_files, measures_csv, write_atomically,
};

use super::{Failure, Outcome, Terminal};

#[derive(clap::Args)]
pub struct Args {
    /// Audio files (WAV, FLAC, MP3, Ogg, M4A), or folders of them
    #[arg(required = true, value_name = "INPUT")]
    inputs: Vec<PathBuf>,
    /// Write the CSV table here [default: standard output]
    #[arg(long, short, visible_alias = "out", value_name = "FILE")]
    output: Option<PathBuf>,
    /// vowel, speech, ddk, or the name of a connected-speech task [default: told from each sound]
    #[arg(long)]
    task: Option<String>,
    /// Measure only these families
    #[arg(long, value_name = "FAMILY,...", value_delimiter = ',')]
    #[arg(value_parser = PossibleValuesParser::new(FAMILIES.iter().map(|family| family.name)))]
    only: Vec<String>,
}

impl Args {
    pub fn run(self, terminal: &Terminal) -> Result<Outcome, Failure> {
        // A slip such as `-o *.wav` would otherwise put the table in place of a recording.
        if let Some(output) = self
            .output
            .as_ref()
            .filter(|output| is_audio_path(output) || self.inputs.contains(output))
        {
            let problem = format!(
                "-o {} would write the table over a recording; name a .csv file",
                output.display()
            );
            return Err(StudyError::Usage(problem).into());
        }
        let files: Vec<AudioFile> = expand_folders(&self.inputs)?;
        let wanted = FAMILIES
            .iter()
            .copied()
            .filter(|f| self.only.is_empty() || self.only.iter().any(|name| name == f.name));
        let request = Request {
            task: self.task.as_deref().map(TaskKind::of_name),
            rate: None,
            families: wanted.collect(),
        };
        let jobs: Vec<_> = files.iter().map(|file| (file, request.clone())).collect();
        let names = files.iter().map(|file| file.path.display().to_string());
        let rows: Vec<_> = names.zip(measure_files(&jobs, terminal)).collect();

        let refusals =
            rows.iter().filter_map(|(name, outcome)| Some((name, outcome.as_ref().err()?)));
        let refused = refusals.inspect(|(name, reason)| terminal.refused(name, reason)).count();
        let table = measures_csv(&request.families, &rows);
        match &self.output {
            // A run that measured nothing must not replace a table that holds something.
            Some(path) if refused == rows.len() && path.exists() => {}
            Some(path) => write_atomically(path, &table)?,
            None => terminal.print_data(&table)?,
        }
        Ok(Outcome::of(refused, rows.len()))
    }
}
