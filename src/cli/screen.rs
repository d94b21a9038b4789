use std::path::{Path, PathBuf};

use phonara::study::{
    Answer, Columns, Model, Progress, ScreenOptions, StudyError, write_atomically,
};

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
            columns: self.columns.over(Columns::default()),
            prevalence: self.prevalence,
            pool: self.pool,
            age: self.age,
            device: self.device.name,
            transcripts: self.transcripts,
        };
        // A page given in place of an input, as by a slip with a wildcard, must not replace a recording.
        let is_page = |path: &Path| {
            path.extension().is_some_and(|ending| {
                ["html", "htm"].iter().any(|own| ending.eq_ignore_ascii_case(own))
            })
        };
        if let Some(path) = self.report.as_ref().filter(|path| path.is_file() && !is_page(path)) {
            return Err(StudyError::Usage(format!(
                "--report would write a page over {}; give a name that ends in .html",
                path.display()
            ))
            .into());
        }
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
    let screenings = model.screen(inputs, options, terminal)?;
    if json {
        let line =
            |screening| serde_json::to_string(screening).expect("a screening is plain data") + "\n";
        terminal.print_data(screenings.iter().map(line).collect::<String>().as_bytes())?;
        model.caveats().iter().for_each(|caveat| terminal.note(caveat));
    } else {
        terminal.print(&summary::of_screenings(&model, &screenings))?;
    }
    if let Some(path) = report {
        let page =
            phonara::report::render_screening(&model, &screenings).map_err(phonara::Error::from)?;
        write_atomically(path, page.as_bytes())?;
    }
    let refused = screenings.iter().filter(|screening| screening.result == Answer::Refused).count();
    Ok(match Outcome::of(refused, screenings.len()) {
        Outcome::Done if screenings.iter().any(|screening| screening.has_refusals) => {
            Outcome::SomeRefused
        }
        outcome => outcome,
    })
}
