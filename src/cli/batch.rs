//! The flags for large batches, which `measure` and `study` share.

use std::path::PathBuf;

use clap::builder::TypedValueParser;
use phonara::audio::SampleRate;
use phonara::dataset::Shard;

#[derive(clap::Args)]
#[command(next_help_heading = "Large batches")]
pub struct BatchArgs {
    /// Only measure part I of N, counted from 1, as one task of a job array
    #[arg(long, value_name = "I/N")]
    pub shard: Option<Shard>,
    /// Keep each recording's measures in this folder, and use those that are there [default for a study: cache in --out]
    #[arg(long, value_name = "DIR")]
    pub cache: Option<PathBuf>,
    /// Measure at this sample rate, and refuse recordings with a narrower band [default: each one's own, or the narrowest that a study's people share]
    #[arg(long, value_name = "HZ", value_parser = clap::value_parser!(u32).try_map(SampleRate::try_from))]
    pub measure_at: Option<SampleRate>,
}
