//! Results go to standard output, and progress to standard error.

use std::borrow::Cow;
use std::io::{self, Write};
use std::sync::LazyLock;

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};
use phonara::dataset::Progress;
use regex::{Captures, Regex};

pub struct Terminal {
    quiet: bool,
    /// Drawn only where standard error is a terminal.
    bar: ProgressBar,
}

impl Terminal {
    pub fn new(quiet: bool) -> Self {
        let target =
            if quiet { ProgressDrawTarget::hidden() } else { ProgressDrawTarget::stderr() };
        let style = ProgressStyle::with_template("{msg:17} {wide_bar} {percent}%, {eta} left")
            .expect("a valid template");
        Self { quiet, bar: ProgressBar::with_draw_target(None, target).with_style(style) }
    }

    /// Prints text for people.
    pub fn print(&self, text: &str) -> io::Result<()> {
        self.print_data(printable(text).as_bytes())
    }

    /// Prints bytes for programs, as they are.
    pub fn print_data(&self, bytes: &[u8]) -> io::Result<()> {
        self.bar.finish_and_clear();
        io::stdout().write_all(bytes).and_then(|()| io::stdout().flush())
    }

    /// Says on standard error that an input was refused, even when quiet.
    pub fn refused(&self, input: &str, reason: &str) {
        self.say(&format!("refused: {input}: {reason}"));
    }

    fn say(&self, line: &str) {
        let write = || writeln!(io::stderr(), "{}", printable(line)).ok();
        if self.bar.length().is_some() && !self.bar.is_finished() {
            self.bar.suspend(write)
        } else {
            write()
        };
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        self.bar.finish_and_clear();
    }
}

impl Progress for Terminal {
    fn note(&self, text: &str) {
        if !self.quiet {
            self.say(&format!("note: {text}"));
        }
    }

    fn begin(&self, stage: &str, steps: usize) {
        self.bar.set_length(steps as u64);
        self.bar.set_message(stage.to_owned());
        self.bar.reset();
    }

    fn advance(&self) {
        self.bar.inc(1);
    }
}

/// The text with settings as their flags. A name from a user's file must not be able to send commands to the terminal.
pub fn printable(text: &str) -> String {
    with_flags(text).replace(|c: char| c.is_control() && c != '\n', "\u{fffd}")
}

/// Whatever stands in double quotes is the user's, and stays.
fn with_flags(text: &str) -> Cow<'_, str> {
    static SETTING: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#""[^"\n]*"|`([a-z_]+)=([^`\n]*)`"#).expect("a valid pattern")
    });
    let as_flag = |found: &Captures| match found.get(1) {
        Some(name) => {
            format!("--{} {}", name.as_str().replace('_', "-"), &found[2]).trim_end().into()
        }
        None => found[0].to_owned(),
    };
    if text.contains('`') { SETTING.replace_all(text, as_flag) } else { text.into() }
}
