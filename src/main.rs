//! The `phonara` command.

mod cli;

use std::process::ExitCode;

use clap::Parser;

use crate::cli::{Command, Failure, Invocation, Outcome, Terminal};

// Studies allocate from many threads at once, in small pieces.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    match run(Invocation::parse()) {
        Ok(outcome) => outcome.exit_code(),
        Err(failure) => failure.report(),
    }
}

fn run(invocation: Invocation) -> Result<Outcome, Failure> {
    let threads = invocation.threads.map_or(0, usize::from);
    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build()?;
    let terminal = Terminal::new(invocation.quiet);
    pool.install(|| match invocation.command {
        Command::Demo(args) => args.run(&terminal),
        Command::Measure(args) => args.run(&terminal),
        #[cfg(feature = "neural")]
        Command::Transcribe(args) => args.run(&terminal),
        Command::Study(args) => args.run(&terminal),
        Command::Screen(args) => args.run(&terminal),
        #[cfg(feature = "neural")]
        Command::Pretrain(args) => args.run(&terminal),
    })
}
