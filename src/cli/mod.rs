//! What was typed, and what is printed. Each command has a file; the work is done in the library.

mod batch;
mod columns;
mod demo;
mod measure;
mod outcome;
#[cfg(feature = "neural")]
mod pretrain;
mod recognition;
mod screen;
mod serve;
mod study;
mod summary;
mod terminal;
#[cfg(feature = "neural")]
mod transcribe;

use clap::{Parser, Subcommand};
pub use outcome::{Failure, Outcome};
pub use terminal::Terminal;

/// Finds signs of Parkinson's disease and cognitive impairment in speech.
/// A research tool: it does not diagnose.
#[derive(Parser)]
#[command(
    version,
    after_help = "Exit status: 0 done, 1 nothing could be done, 2 wrong usage, 3 done but some inputs were refused."
)]
pub struct Invocation {
    #[command(subcommand)]
    pub command: Command,
    /// How many threads to use; results do not depend on it [default: one per core]
    #[arg(long, global = true, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024), help_heading = "General")]
    pub threads: Option<u16>,
    /// Show no progress or notes
    #[arg(long, short, global = true, help_heading = "General")]
    pub quiet: bool,
}

#[derive(Subcommand)]
pub enum Command {
    /// Simulate a cohort, study it, and screen new people
    Demo(demo::Args),
    /// Measure recordings, and write a row for each
    Measure(measure::Args),
    /// Recognise the words of recordings on this machine, or time a transcript's
    #[cfg(feature = "neural")]
    Transcribe(transcribe::Args),
    /// Train and evaluate a model, and write its report
    Study(Box<study::Args>),
    /// Apply a study's model to new recordings or table rows
    Screen(screen::Args),
    /// Serve a page that records participants, to collect their takes or screen them
    Serve(serve::Args),
    /// Pretrain the audio transformer on transcribed speech
    #[cfg(feature = "neural")]
    Pretrain(pretrain::Args),
}
