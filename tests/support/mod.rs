//! Runs the real binary in a scratch folder.
#![allow(dead_code, reason = "each test program uses a part of this")]

pub mod mutation;

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::process::Command;

use libtest_mimic::{Arguments, Trial};
use serde_json::Value;

pub struct Scratch(tempfile::TempDir);

pub struct Run {
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

pub type Row = HashMap<String, String>;

impl Scratch {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), content).unwrap();
    }

    pub fn text(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    /// Arguments are split at spaces, and `DATA` stands for the folder of real data.
    pub fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_phonara"));
        let expand = |word: &str| {
            word.strip_prefix("DATA/").map_or(word.into(), |rest| data_folder().join(rest))
        };
        command.current_dir(self.0.path()).args(arguments.split_whitespace().map(expand));
        command
    }

    pub fn run(&self, arguments: &str) -> Run {
        Run::of(&mut self.command(arguments))
    }

    /// Studies into the folder `o`, and gives the results.
    #[track_caller]
    pub fn study(&self, arguments: &str) -> Value {
        let run = self.run(&format!("study {arguments} --out o"));
        let results: Value = match run.status {
            Some(0 | 3) => serde_json::from_str(&self.text("o/results.json")).unwrap(),
            _ => panic!("the study failed: {}", run.stderr),
        };
        assert_eq!(
            run.status == Some(3),
            !results["excluded"][0].is_null() || !results["external"]["excluded"][0].is_null()
        );
        results
    }
}

impl Run {
    pub fn of(command: &mut Command) -> Self {
        let output = command.output().unwrap();
        let [stdout, stderr] =
            [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        Self { status: output.status.code(), stdout, stderr }
    }

    /// Checks the exit status, and that the output says each of these things.
    #[track_caller]
    pub fn expect(self, status: i32, phrases: &[&str]) -> Self {
        let said = format!("{} {}", self.stdout, self.stderr)
            .split_whitespace()
            .collect::<Vec<_>>()
            .join(" ");
        assert_eq!(self.status, Some(status), "{said}");
        phrases
            .iter()
            .for_each(|phrase| assert!(said.contains(phrase), "no \"{phrase}\" in: {said}"));
        self
    }

    pub fn json_lines(&self) -> Vec<Value> {
        self.stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }
}

pub fn rows(table: &str) -> Vec<Row> {
    csv::Reader::from_reader(table.as_bytes()).deserialize().map(Result::unwrap).collect()
}

pub fn auc(results: &Value) -> f64 {
    results["performance"]["auc"]["value"].as_f64().unwrap()
}

pub fn finding_codes(results: &Value) -> Vec<&str> {
    results["findings"]
        .as_array()
        .unwrap()
        .iter()
        .map(|finding| finding["code"].as_str().unwrap())
        .collect()
}

/// The conditions that could each explain a cohort's result.
pub fn suspects(results: &Value) -> Vec<&str> {
    let baselines = results["baselines"].as_object().unwrap().values();
    let conditions = baselines.flat_map(|baseline| baseline["conditions"].as_array().unwrap());
    conditions
        .filter(|condition| condition["could_explain"] == true)
        .map(|condition| condition["name"].as_str().unwrap())
        .collect()
}

pub fn data_folder() -> PathBuf {
    let folder = std::env::var_os("PHONARA_DATA").map_or("../shared/data".into(), PathBuf::from);
    Path::new(env!("CARGO_MANIFEST_DIR")).join(folder)
}

/// Runs these functions as tests. Without the real data they show as ignored; with
/// `PHONARA_REQUIRE_DATA` set, they run regardless and fail.
#[macro_export]
macro_rules! with_real_data {
    ($($test:ident),* $(,)?) => {
        $crate::support::run_with_real_data(&[$((stringify!($test), $test as fn())),*])
    };
}

pub fn run_with_real_data(tests: &[(&str, fn())]) -> std::process::ExitCode {
    let is_skipped = !data_folder().is_dir() && std::env::var_os("PHONARA_REQUIRE_DATA").is_none();
    let trial = |&(name, test): &(&str, fn())| {
        let run = move || {
            test();
            Ok(())
        };
        Trial::test(name, run).with_ignored_flag(is_skipped)
    };
    libtest_mimic::run(&Arguments::from_args(), tests.iter().map(trial).collect()).exit_code()
}
