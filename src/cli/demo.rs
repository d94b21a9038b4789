use std::path::PathBuf;

use phonara::dataset::Columns;
use phonara::model::{Model, ScreenOptions};
use phonara::study::{Settings, SimulatedCohort};

use super::{Failure, Outcome, Terminal, screen, study};

#[derive(clap::Args)]
pub struct Args {
    /// The folder for the simulated recordings and their study
    #[arg(long, short, value_name = "DIR", default_value = "phonara-demo")]
    out: PathBuf,
    /// What to simulate
    #[arg(long, value_enum, default_value_t = Kind::Voice)]
    kind: Kind,
    /// Decides the simulated people
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Kind {
    /// Recordings of held vowels
    Voice,
    /// Timed transcripts of three-task visits
    Cognition,
}

impl Args {
    pub fn run(self, terminal: &Terminal) -> Result<Outcome, Failure> {
        let model = self.out.join("model.phonara");
        if Model::load(&model).is_ok_and(|earlier| !earlier.simulated) {
            let problem = format!(
                "{} holds a study of real data, which the demo would replace; give another folder to --out",
                self.out.display()
            );
            return Err(phonara::dataset::StudyError::Usage(problem).into());
        }
        let (cohort, what) = match self.kind {
            Kind::Voice => (SimulatedCohort::of_voices(&self.out, self.seed)?, "held vowels"),
            Kind::Cognition => {
                (SimulatedCohort::of_visits(&self.out, self.seed)?, "transcribed visits")
            }
        };
        terminal.print(&format!(
            "1. Simulated a cohort of {what}: {}\n\n2. Studying it.\n\n",
            cohort.manifest.display()
        ))?;
        let columns = Columns { protocol: cohort.protocol.map(String::from), ..Columns::default() };
        let settings = Settings { input: cohort.manifest.into(), columns, ..Settings::default() };
        study::run_and_summarise(&settings, &self.out, terminal)?;
        terminal.print("\n3. Screening two new simulated people with its model.\n\n")?;
        let outcome = screen::screen(
            &model,
            &cohort.new_people,
            &ScreenOptions::default(),
            false,
            None,
            terminal,
        )?;
        let model = model.to_string_lossy();
        terminal.print(&format!(
            "\nFor your own data: phonara study TABLE.csv --out FOLDER\nTo try the page with your own voice: phonara serve --model {}\n",
            shlex::try_quote(&model).unwrap_or_default()
        ))?;
        Ok(outcome)
    }
}
