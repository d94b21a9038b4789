//! `study.toml`, which is a study's settings saved.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use phonara_dataset::{Input, Result, StudyError, read_text};
use phonara_evaluate::Plan;
use phonara_model::Recipe;
use phonara_transcript::{Protocol, from_toml};

use super::{Settings, places};
use crate::output::SETTINGS_MARK;

/// Format 1 has absolute paths, and no origins.
const FORMAT: i64 = 2;

/// Where each path led when the file was written, by its key.
type Origins = BTreeMap<String, PathBuf>;

impl Settings {
    /// What the input and the test cohort are saved as, where they are tables in memory.
    pub(crate) const COPIES: [&str; 2] = ["study-input.csv", "study-test.csv"];

    /// Where the input is a `study.toml`, takes from that file whatever is not given here.
    pub fn completed(self) -> Result<Self> {
        if !self.input.path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("toml")) {
            return Ok(self);
        }
        let saved = Self::load(&self.input.location())?;
        let (recipes, grids) = match self.recipes.is_empty() && self.grids.is_empty() {
            true => (saved.recipes, saved.grids),
            false => (self.recipes, self.grids),
        };
        let transcribe = match (self.transcribe, saved.transcribe) {
            (Some(given), Some(saved)) => Some(given.over(saved)),
            (given, saved) => given.or(saved),
        };
        Ok(Self {
            input: saved.input,
            label: self.label.or(saved.label),
            label_kind: self.label_kind.or(saved.label_kind),
            positive: self.positive.or(saved.positive),
            case: self.case.or(saved.case),
            used: if self.used.is_empty() { saved.used } else { self.used },
            adjust: if self.adjust.is_empty() { saved.adjust } else { self.adjust },
            test: self.test.or(saved.test),
            recipes,
            grids,
            split: self.split.or(saved.split),
            folds: self.folds.or(saved.folds),
            repeats: self.repeats.or(saved.repeats),
            permutations: self.permutations.or(saved.permutations),
            seed: self.seed.or(saved.seed),
            min_pause: self.min_pause.or(saved.min_pause),
            measure_at: self.measure_at.or(saved.measure_at),
            cache: self.cache.or(saved.cache),
            device: self.device.or(saved.device),
            transcribe,
            columns: self.columns.over(saved.columns),
        })
    }

    /// Reads a `study.toml`. A relative input is taken to lie beside the file.
    pub fn load(path: &Path) -> Result<Self> {
        let wrong = |error: String| {
            let remedy = "correct it, or run the study from its table to write a new one";
            StudyError::at(path.display(), error.trim_end(), remedy)
        };
        let text = read_text(path)?;
        let mut table: toml::Table = from_toml(&text).map_err(wrong)?;
        let format = table.remove("format");
        let is_known = |found: &toml::Value| matches!(found.as_integer(), Some(1..=FORMAT));
        if let Some(found) = format.as_ref().filter(|found| !is_known(found)) {
            let problem = format!("its format is {found}, and this Phonara reads up to {FORMAT}");
            return Err(StudyError::at(
                path.display(),
                problem,
                "update Phonara, or correct that line",
            ));
        }
        let origins = table.remove("origin").map(toml::Value::try_into::<Origins>).transpose();
        let origins = origins.map_err(|error| wrong(error.to_string()))?.unwrap_or_default();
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
        let are_origins = format == Some(1.into()) && text.starts_with(SETTINGS_MARK);
        settings.change_paths(|key, path| {
            let origin = origins.get(key).map(PathBuf::as_path);
            places::found(path, origin.or(are_origins.then_some(path)), folder)
        });
        settings.cache = settings.cache.map(|cache| folder.join(cache));
        Ok(settings)
    }

    /// Replaces each path that leads to a part of the input, which is given with its key.
    fn change_paths(&mut self, mut change: impl FnMut(&str, &Path) -> PathBuf) {
        self.input = change("input", &self.input.path).into();
        self.test = self.test.take().map(|test| change("test", &test.path).into());
        let columns = &mut self.columns;
        columns.audio_dir = columns.audio_dir.take().map(|dir| change("audio_dir", &dir));
        if let Some(file) =
            columns.protocol.as_mut().filter(|name| Protocol::built_in(name).is_none())
        {
            *file = change("protocol", file.as_ref()).display().to_string();
        }
    }

    /// These with the plan's defaults filled in, and paths that hold from any folder.
    pub(crate) fn settled(&self, plan: Plan) -> Result<Self> {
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
        #[cfg(feature = "neural")]
        if let Some(model) = settled.transcribe.as_mut().and_then(|speech| speech.model.as_mut()) {
            *model = phonara_recognition::Whisper::full_name(model);
        }
        Ok(settled)
    }

    /// The text of a `study.toml` in this folder, for [settled](Self::settled) settings.
    pub(crate) fn to_toml(&self, folder: &Path) -> Result<String> {
        let (mut settings, mut origins) = (self.clone(), Origins::new());
        settings.change_paths(|key, path| {
            let (relative, origin) = places::saved(path, folder);
            origins.extend(origin.map(|origin| (key.into(), origin)));
            relative
        });
        let unwritable =
            |error| StudyError::at(self.input.path.display(), error, "rename it in plain text");
        let body = toml::to_string(&settings).map_err(unwritable)?;
        let origins = toml::to_string(&origins).map_err(unwritable)?;
        Ok(format!(
            "{SETTINGS_MARK} phonara study study.toml --out FOLDER\nformat = {FORMAT}\n{body}\n\
             # Used only if this file is moved, and finds nothing beside it or where the paths above lead.\n\
             [origin]\n{origins}"
        ))
    }
}
