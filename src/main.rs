//! The `phonara` command.

mod cli;

use std::process::ExitCode;

use clap::Parser;
use phonara::workers::Workers;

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
    let threads = invocation.threads.map(usize::from);
    let terminal = Terminal::new(invocation.quiet);
    let run = || match invocation.command {
        Command::Demo(args) => args.run(&terminal),
        Command::Measure(args) => args.run(&terminal),
        #[cfg(feature = "neural")]
        Command::Transcribe(args) => args.run(&terminal),
        Command::Study(args) => args.run(&terminal),
        Command::Screen(args) => args.run(&terminal),
        #[cfg(feature = "neural")]
        Command::Pretrain(args) => args.run(&terminal),
        Command::Serve(args) => args.run(threads, &terminal),
    };
    Workers::new(threads)?.run(run).expect("nothing tells these to stop")
}
