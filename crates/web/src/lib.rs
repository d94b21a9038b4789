//! The recording page, and the JSON API behind it.
//!
//! [`Server::bind`] checks the [`Options`] and takes the port, and [`Server::run`] serves until Ctrl-C.
//! Uploads stay in memory, and reach the disk only through a [`Collection`].

mod access;
mod api;
mod collection;
mod intake;
mod page;
mod problem;
mod server;
mod session;
mod take;

use std::net::SocketAddr;
use std::path::PathBuf;

pub use collection::{Collection, Take};
pub use server::Server;

/// What to serve, and to whom.
#[derive(Clone, Debug)]
pub struct Options {
    /// The model to screen with.
    pub model: Option<PathBuf>,
    /// The folder to keep takes in. Without one, no audio is kept.
    pub collect: Option<PathBuf>,
    /// A built-in protocol's name, or a protocol file. Default: the model's tasks, or else `voice`.
    pub protocol: Option<String>,
    /// The picture for the tasks that ask about one, where the protocol names none.
    pub picture: Option<PathBuf>,
    /// The share of patients among those screened, which turns a score into a risk.
    pub prevalence: Option<f64>,
    /// Where to listen. Any address but loopback brings TLS and an access token.
    pub address: SocketAddr,
    /// Use TLS and an access token on loopback too.
    pub secure: bool,
    /// The PEM files of a certificate chain and its key. Default: a self-signed one, made at the start.
    pub certificate: Option<[PathBuf; 2]>,
    /// The access token, of 16 characters or more. Default: a random one, made at the start.
    pub token: Option<String>,
    /// Host names by which the server is reached, besides `localhost` and its addresses.
    pub names: Vec<String>,
    /// How many threads measure. Default: one for each core.
    pub threads: Option<usize>,
}

/// Why the server could not start or go on.
#[derive(Debug, thiserror::Error)]
pub enum ServeError {
    /// The options, the model, the protocol or the folder is wrong.
    #[error(transparent)]
    Study(#[from] phonara_dataset::StudyError),
    /// The system would not do something.
    #[error("cannot {action}: {source}")]
    System {
        /// What was being done.
        action: String,
        /// What the system said.
        source: std::io::Error,
    },
}

impl ServeError {
    fn usage(problem: impl ToString) -> Self {
        phonara_dataset::StudyError::Usage(problem.to_string()).into()
    }

    fn system<E>(action: impl ToString) -> impl FnOnce(E) -> Self
    where
        E: Into<Box<dyn std::error::Error + Send + Sync>>,
    {
        move |source| Self::System {
            action: action.to_string(),
            source: std::io::Error::other(source),
        }
    }
}
