use std::path::{Path, PathBuf};

use phonara::dataset::{Input, Progress};
use phonara::model::{Answer, Model, ScreenOptions};

use super::columns::ColumnArgs;
use super::recognition::DeviceArg;
use super::{Failure, Outcome, Terminal, summary};

#[derive(clap::Args)]
pub struct Args {
    /// A model.phonara that a study wrote
    model: PathBuf,
    /// Audio files, transcripts, folders of them, or tables
    #[arg(required = true, value_name = "INPUT")]
    inputs: Vec<PathBuf>,
    /// Print a line of JSON for each case
    #[arg(long)]
    json: bool,
    /// The share of patients among those screened, such as 0.02; it turns the score into a risk
    #[arg(long, value_name = "P")]
    prevalence: Option<f64>,
    /// The files are takes of one person, and get one result; so do a table's rows of one subject and visit
    #[arg(long)]
    pool: bool,
    /// The person's age, which is checked against the study's
    #[arg(long, value_name = "YEARS")]
    age: Option<f64>,
    /// Also write the results as a page, with the trend over visits
    #[arg(long, value_name = "FILE")]
    report: Option<PathBuf>,
    /// Keep the transcripts that are made in this folder, and use those that are there
    #[arg(long, value_name = "DIR")]
    transcripts: Option<PathBuf>,
    #[command(flatten)]
    device: DeviceArg,
    #[command(flatten)]
    columns: ColumnArgs,
}

impl Args {
    pub fn run(self, terminal: &Terminal) -> Result<Outcome, Failure> {
        let options = ScreenOptions {
            columns: self.columns.into(),
            prevalence: self.prevalence,
            pool: self.pool,
            age: self.age,
            device: self.device.name,
            transcripts: self.transcripts,
        };
        screen(&self.model, &self.inputs, &options, self.json, self.report.as_deref(), terminal)
    }
}

pub fn screen(
    model: &Path,
    inputs: &[PathBuf],
    options: &ScreenOptions,
    json: bool,
    report: Option<&Path>,
    terminal: &Terminal,
) -> Result<Outcome, Failure> {
    let model = Model::load(model)?;
    let inputs = Vec::from_iter(inputs.iter().map(Input::from));
    let screenings = phonara::run_screening(&model, &inputs, options, report, terminal)?;
    if json {
        let line =
            |screening| serde_json::to_string(screening).expect("a screening is plain data") + "\n";
        terminal.print_data(screenings.iter().map(line).collect::<String>().as_bytes())?;
        model.caveats().iter().for_each(|caveat| terminal.note(caveat));
    } else {
        terminal.print(&summary::of_screenings(&model, &screenings))?;
    }
    let refused = screenings.iter().filter(|screening| screening.result == Answer::Refused).count();
    Ok(match Outcome::of(refused, screenings.len()) {
        Outcome::Done if screenings.iter().any(|screening| screening.has_refusals) => {
            Outcome::SomeRefused
        }
        outcome => outcome,
    })
}
