//! The settings written after a name, as in `xgboost:depth=3:rate=0.1` or `pca:20`.

use std::fmt::Display;
use std::ops::RangeInclusive;
use std::str::FromStr;

use crate::LearnError;

pub(crate) type Parsed<T> = Result<T, LearnError>;

/// Settings not yet read. Whatever is left at the end is an error that lists those asked for.
pub struct Options<'a> {
    name: &'a str,
    unread: Vec<(&'a str, Option<&'a str>)>,
    known: Vec<&'static str>,
}

impl<'a> Options<'a> {
    /// `settings` are the texts between the colons.
    pub fn new(name: &'a str, settings: impl Iterator<Item = &'a str>) -> Self {
        let split = |setting: &'a str| match setting.split_once('=') {
            Some((key, value)) => (key.trim(), Some(value.trim())),
            None => (setting, None),
        };
        Self { name, unread: settings.map(split).collect(), known: Vec::new() }
    }

    fn take(&mut self, key: &'static str) -> Option<Option<&'a str>> {
        self.known.push(key);
        let place = self.unread.iter().position(|(given, _)| *given == key)?;
        Some(self.unread.remove(place).1)
    }

    /// A setting written as its bare name.
    pub fn flag(&mut self, key: &'static str) -> bool {
        self.known.push(key);
        let before = self.unread.len();
        self.unread.retain(|&setting| setting != (key, None));
        self.unread.len() < before
    }

    /// A setting's value as it was written.
    pub fn text(&mut self, key: &'static str) -> Parsed<Option<&'a str>> {
        match self.take(key) {
            Some(None | Some("")) => {
                Err(LearnError::Syntax(format!("{}: {key} needs a value after =", self.name)))
            }
            given => Ok(given.flatten()),
        }
    }

    /// A number, if it is given.
    pub fn optional<T>(&mut self, key: &'static str, range: RangeInclusive<T>) -> Parsed<Option<T>>
    where
        T: FromStr + PartialOrd + Display,
    {
        let Some(text) = self.take(key) else { return Ok(None) };
        let value = text.and_then(|text| text.parse().ok()).filter(|value| range.contains(value));
        value.map(Some).ok_or_else(|| {
            let (name, text, low, high) =
                (self.name, text.unwrap_or(""), range.start(), range.end());
            LearnError::Syntax(format!(
                "{name}: {key} must be from {low} to {high}, not \"{text}\""
            ))
        })
    }

    /// A number, or else its default.
    pub fn value<T>(&mut self, key: &'static str, default: T, range: RangeInclusive<T>) -> Parsed<T>
    where
        T: FromStr + PartialOrd + Display,
    {
        Ok(self.optional(key, range)?.unwrap_or(default))
    }

    /// How many columns to keep, written bare (`pca:20`) or by name (`pca:k=20`).
    pub fn count(&mut self) -> Parsed<usize> {
        let is_number = |text: &str| text.parse::<f64>().is_ok();
        if let Some(bare) = self.unread.iter_mut().find(|(k, v)| v.is_none() && is_number(k)) {
            *bare = ("k", Some(bare.0));
        }
        let name = self.name;
        let missing =
            || LearnError::Syntax(format!("{name} needs a number to keep, as in {name}:20"));
        self.optional("k", 1..=1_000_000)?.ok_or_else(missing)
    }

    /// Refuses any setting that was not asked for.
    pub fn finish(self) -> Parsed<()> {
        let Some((key, _)) = self.unread.first() else { return Ok(()) };
        let (name, known) = (self.name, self.known.join(", "));
        Err(LearnError::Syntax(if self.known.contains(key) {
            format!("{name}: \"{key}\" is given twice, or with a value that it does not take")
        } else if known.is_empty() {
            format!("{name} takes no settings, and was given \"{key}\"")
        } else {
            format!("{name} has no setting \"{key}\"; it has {known}")
        }))
    }
}
