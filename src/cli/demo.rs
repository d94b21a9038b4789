use std::path::PathBuf;

use phonara::study::{Model, ScreenOptions, Settings, SimulatedCohort};

use super::{Failure, Outcome, Terminal, screen, study};

#[derive(clap::Args)]
pub struct Args {
    /// The folder for the simulated recordings and their study
    #[arg(long, short, value_name = "DIR", default_value = "phonara-demo")]
    out: PathBuf,
    /// Decides the simulated voices
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
}

impl Args {
    pub fn run(self, terminal: &Terminal) -> Result<Outcome, Failure> {
        let model = self.out.join("model.phonara");
        if Model::load(&model).is_ok_and(|earlier| !earlier.simulated) {
            let problem = format!(
                "{} holds a study of real data, which the demo would replace; give another folder to --out",
                self.out.display()
            );
            return Err(phonara::study::StudyError::Usage(problem).into());
        }
        let cohort = SimulatedCohort::write(&self.out, self.seed)?;
        terminal.print(&format!(
            "1. Simulated a cohort of held vowels: {}\n\n2. Studying it.\n\n",
            cohort.manifest.display()
        ))?;
        study::run_and_summarise(
            &Settings { input: cohort.manifest, ..Settings::default() },
            &self.out,
            terminal,
        )?;
        terminal.print("\n3. Screening two new simulated voices with its model.\n\n")?;
        let outcome =
            screen::screen(&model, &cohort.new_voices, &ScreenOptions::default(), false, terminal)?;
        terminal.print("\nFor your own data: phonara study TABLE.csv --out FOLDER\n")?;
        Ok(outcome)
    }
}
