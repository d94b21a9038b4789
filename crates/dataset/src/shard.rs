//! One of several parts of a batch, each of which a machine of its own can do.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

/// Part I of N, written `I/N` and counted from 1. The default is the whole.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Shard {
    /// I.
    pub number: usize,
    /// N.
    pub count: usize,
}

impl Shard {
    /// Things are dealt out in turn, so that a table sorted by site or length still divides evenly.
    pub fn has(self, place: usize) -> bool {
        place % self.count == self.number - 1
    }
}

impl Default for Shard {
    fn default() -> Self {
        Self { number: 1, count: 1 }
    }
}

impl FromStr for Shard {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match text.split_once('/').map(|(i, n)| [i, n].map(|part| part.trim().parse())) {
            Some([Ok(number @ 1..), Ok(count)]) if number <= count => Ok(Self { number, count }),
            _ => Err(format!("a shard is I/N with I from 1 to N, such as 3/20, not \"{text}\"")),
        }
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.number, self.count)
    }
}

impl TryFrom<String> for Shard {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

impl From<Shard> for String {
    fn from(shard: Shard) -> Self {
        shard.to_string()
    }
}
