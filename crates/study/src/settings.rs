//! What the user asked for. `study.toml` is these settings, saved.

use std::path::{Path, PathBuf};

use phonara_audio::SampleRate;
use phonara_evaluate::{Plan, Split};
use phonara_transcript::{Protocol, from_toml};
use serde::{Deserialize, Serialize};

use crate::error::{Result, StudyError};
use crate::input::Input;
use crate::output::Keep;
use crate::recipe::{Grid, Recipe};
use crate::recognition::Recognition;

const FORMAT: i64 = 1;
const MOST_REPEATS: usize = 1_000;
const MOST_PERMUTATIONS: usize = 100_000;

/// What is trained on, predicted and scored.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum CaseUnit {
    /// A subject's visit, or the subject where there are no visits. Its rows are averaged.
    Subject,
    /// Each row.
    Recording,
}

/// How a label made of numbers is read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum LabelKind {
    /// Each distinct value is a class.
    Classes,
    /// The value is a quantity to predict.
    Number,
}

/// How to read the input, and where to find each role in a table. What is not named is found by its usual names.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Columns {
    /// The workbook's sheet. Default: the first.
    pub sheet: Option<String>,
    /// The column that says whose each row is.
    pub subject: Option<String>,
    /// A regular expression whose first group, or whole match, picks the subject out of each id
    /// or, where there is no such column, out of each audio path.
    pub subject_pattern: Option<String>,
    /// Every row is a different person.
    pub one_per_subject: bool,
    /// The column of audio paths, which are relative to the table.
    pub audio: Option<String>,
    /// The folder that holds the audio, at any depth. Each recording is found in it by its name, or by its
    /// subject's id where there is no column of audio.
    pub audio_dir: Option<PathBuf>,
    /// The column of transcripts: paths relative to the table, or the text itself.
    pub transcript: Option<String>,
    /// The participant's name or role in every transcript, or a column that gives it for each.
    pub speaker: Option<String>,
    /// The language that is spoken. Default: what each transcript states, or plainly is.
    pub language: Option<String>,
    /// A built-in protocol's name, or a protocol file. Recordings with no task are cut by it.
    pub protocol: Option<String>,
    /// The column of tasks, or the name of the task of every row.
    pub task: Option<String>,
    /// The column of visits.
    pub visit: Option<String>,
    /// Columns to drop.
    pub ignore: Vec<String>,
}

impl Columns {
    /// Takes the paths of a protocol file and of the audio as relative to a folder.
    pub fn place_under(&mut self, folder: &Path) {
        self.audio_dir = self.audio_dir.as_ref().map(|own| folder.join(own));
        if let Some(file) = self.protocol.as_mut().filter(|name| Protocol::built_in(name).is_none())
        {
            *file = folder.join(&*file).display().to_string();
        }
    }
}

/// Everything that decides a study's results. Equal settings and input give equal results.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// A table, or a folder with a sub-folder per label.
    pub input: Input,
    /// The column to predict.
    pub label: Option<String>,
    /// How to read a label made of numbers. Default: classes where there are two values, or up to
    /// six whole ones under a usual name for a class column.
    pub label_kind: Option<LabelKind>,
    /// The patient class, where the labels do not make it plain.
    pub positive: Option<String>,
    /// What is scored. Default: the subject, unless a numeric label differs between its rows.
    pub case: Option<CaseUnit>,
    /// Covariates and other columns to give the model besides the measures.
    #[serde(rename = "use")]
    pub used: Vec<String>,
    /// Covariates whose linear effect is taken out of every measure, inside each fold.
    pub adjust: Vec<String>,
    /// Another cohort, laid out as the input is, to validate the saved model on.
    pub test: Option<Input>,
    /// The recipes to compare. With none here or in `grids`, the default recipe.
    pub recipes: Vec<String>,
    /// Named lists of recipes.
    pub grids: Vec<String>,
    /// Default: [`Split::Cv`], or [`Split::Holdout`] with the grid `text`.
    pub split: Option<Split>,
    /// At least 2. Default 5.
    pub folds: Option<usize>,
    /// From 1 to 1,000. Default: 5 for [`Split::Cv`] with no network, and otherwise 1.
    pub repeats: Option<usize>,
    /// Up to 100,000. Default: up to 200 where that takes seconds, and otherwise none.
    pub permutations: Option<usize>,
    /// Default 0.
    pub seed: Option<u32>,
    /// The shortest silence that is a pause, from 0.05 to 5 seconds. Default 0.25.
    pub min_pause: Option<f64>,
    /// The rate to measure every recording at; those with a narrower band are left out. Default: the lowest
    /// that holds the narrowest band among them.
    pub measure_at: Option<SampleRate>,
    /// The folder that keeps each recording's measures. It is not saved. Default: `cache` among the outputs.
    #[serde(skip_serializing)]
    pub cache: Option<PathBuf>,
    /// What runs the networks, by the name that `--device` takes. It is not saved, since it belongs to
    /// the machine.
    #[serde(skip_serializing)]
    pub device: Option<String>,
    /// With this, all speech that has no transcript is transcribed. Without, only what a protocol needs.
    pub transcribe: Option<Recognition>,
    /// Where to find the other roles.
    pub columns: Columns,
}

/// Settings that have been checked, with their defaults filled in.
pub(crate) struct Checked {
    pub recipes: Vec<Recipe>,
    pub plan: Plan,
    pub min_pause: f64,
    /// `None` leaves the choice to the labels.
    pub case: Option<CaseUnit>,
}

/// The shortest pause asked for, or the usual one.
pub(crate) fn checked_min_pause(seconds: Option<f64>) -> Result<f64> {
    match seconds.unwrap_or(phonara_acoustics::Request::USUAL_MIN_PAUSE) {
        seconds @ 0.05..=5.0 => Ok(seconds),
        seconds => Err(StudyError::Usage(format!(
            "--min-pause must be from 0.05 to 5 seconds, not {seconds}"
        ))),
    }
}

pub(crate) fn checked_rate(rate: Option<SampleRate>) -> Result<Option<SampleRate>> {
    const TOP: SampleRate = phonara_acoustics::Request::TOP_RATE;
    match rate {
        Some(rate) if rate > TOP => {
            Err(StudyError::Usage(format!("--measure-at must be at most {TOP}, not {rate}")))
        }
        rate => Ok(rate),
    }
}

impl Settings {
    /// What the input and the test cohort are saved as, where they are tables in memory.
    pub(crate) const COPIES: [&str; 2] = ["study-input.csv", "study-test.csv"];

    /// Those of a `study.toml`, or the defaults for any other input.
    pub fn for_input(input: Input) -> Result<Self> {
        match input.path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("toml")) {
            true => Self::load(&input.location()),
            false => Ok(Self { input, ..Self::default() }),
        }
    }

    /// Reads a `study.toml`. A relative input is taken to lie beside the file.
    pub fn load(path: &Path) -> Result<Self> {
        let wrong = |error: String| {
            let remedy = "correct it, or run the study from its table to write a new one";
            StudyError::at(path.display(), error.trim_end(), remedy)
        };
        let mut table: toml::Table = from_toml(&crate::table::read_text(path)?).map_err(wrong)?;
        if let Some(found) =
            table.remove("format").filter(|found| found.as_integer() != Some(FORMAT))
        {
            let problem = format!("its format is {found}, and this Phonara reads format {FORMAT}");
            return Err(StudyError::at(
                path.display(),
                problem,
                "update Phonara, or correct that line",
            ));
        }
        let mut settings: Self =
            table.try_into().map_err(|error: toml::de::Error| wrong(error.to_string()))?;
        if settings.input.path.as_os_str().is_empty() {
            return Err(StudyError::at(
                path.display(),
                "it names no input",
                "add a line: input = \"study.csv\"",
            ));
        }
        let folder = path.parent().unwrap_or(path);
        settings.input = folder.join(&settings.input.path).into();
        settings.test = settings.test.map(|test| folder.join(test.path).into());
        settings.cache = settings.cache.map(|cache| folder.join(cache));
        settings.columns.place_under(folder);
        Ok(settings)
    }

    /// The text of a `study.toml` that repeats the study from any folder.
    pub(crate) fn to_toml(&self, plan: Plan) -> Result<String> {
        let here = std::env::current_dir().map_err(StudyError::reading(Path::new(".")))?;
        // A table that was in memory is saved beside this file.
        let settle = |input: &Input, copy: &str| match input.is_on_disk() {
            true => Input::from(PathBuf::from_iter(here.join(input.location()).components())),
            false => copy.into(),
        };
        let mut settled = Self {
            input: settle(&self.input, Self::COPIES[0]),
            test: self.test.as_ref().map(|test| settle(test, Self::COPIES[1])),
            split: Some(plan.split),
            folds: Some(plan.folds),
            repeats: Some(plan.repeats),
            seed: Some(plan.seed as u32),
            recipes: self.recipes.iter().map(|text| Recipe::portable(text)).collect(),
            ..self.clone()
        };
        settled.columns.place_under(&here);
        if let Some(model) =
            settled.transcribe.as_mut().and_then(|recognition| recognition.model.as_mut())
        {
            let folder = std::path::absolute(&*model).ok().filter(|path| path.is_dir());
            folder.inspect(|folder| *model = folder.display().to_string());
        }
        let body = toml::to_string(&settled).map_err(|error| {
            StudyError::at(self.input.path.display(), error, "rename it in plain text")
        })?;
        Ok(format!(
            "# To repeat this study: phonara study study.toml --out FOLDER\nformat = {FORMAT}\n{body}"
        ))
    }

    pub(crate) fn cache_in<'a>(&'a self, keep: Option<&'a Keep>) -> Option<&'a Path> {
        self.cache.as_deref().or(keep.map(|keep| keep.measures.as_path()))
    }

    pub(crate) fn check(&self) -> Result<Checked> {
        checked_rate(self.measure_at)?;
        let grids = self.grids.iter().map(|name| Grid::named(name)).collect::<Result<Vec<_>>>()?;
        let recipes = Recipe::all_of(&self.recipes, &grids)?;
        let split = self.split.or(grids.iter().find_map(|grid| grid.split)).unwrap_or_default();
        let is_quick = split == Split::Cv && !recipes.iter().any(Recipe::has_networks);
        let repeats = match self.repeats {
            Some(asked) if split != Split::Loso => asked,
            _ => {
                if is_quick {
                    5
                } else {
                    1
                }
            }
        };
        let plan = Plan {
            split,
            folds: self.folds.unwrap_or(5),
            repeats,
            seed: self.seed.unwrap_or(0).into(),
        };
        let problem = if plan.folds < 2 {
            format!("--folds must be at least 2, not {}", plan.folds)
        } else if !(1..=MOST_REPEATS).contains(&repeats) {
            format!("--repeats must be from 1 to {MOST_REPEATS}, not {repeats}")
        } else if let Some(asked) = self.permutations.filter(|&asked| asked > MOST_PERMUTATIONS) {
            format!("--permutations must be at most {MOST_PERMUTATIONS}, not {asked}")
        } else if split.leaks() && self.case == Some(CaseUnit::Subject) {
            "--split recordings divides rows, so it cannot score subjects; leave out --case".into()
        } else if !self.adjust.is_empty() && recipes.iter().any(Recipe::has_networks) {
            "--adjust works on measures, and cannot take a covariate out of what a network reads; go by the matched result".into()
        } else if !self.used.is_empty() && !recipes.iter().any(Recipe::uses_measures) {
            "a network reads no columns; to give --use an effect, fuse it with a recipe of measures, as in bert+default".into()
        } else {
            let implied = grids
                .iter()
                .find_map(|grid| grid.case)
                .or(split.leaks().then_some(CaseUnit::Recording));
            return Ok(Checked {
                recipes,
                plan,
                min_pause: checked_min_pause(self.min_pause)?,
                case: self.case.or(implied),
            });
        };
        Err(StudyError::Usage(problem))
    }
}
