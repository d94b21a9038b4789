//! Threads whose work can be told to stop.
//!
//! Long loops call [`stop_if_asked`]. On a thread of some [`Workers`] that were told to stop, it unwinds
//! to [`Workers::run`], so the code between needs no error for it. Elsewhere it does nothing.
//!
//! ```
//! use phonara_workers::{Workers, stop_if_asked};
//!
//! let workers = Workers::new(None)?;
//! assert_eq!(workers.run(|| 1 + 1), Some(2));
//! workers.stop();
//! assert_eq!(workers.run(stop_if_asked), None);
//! # Ok::<(), phonara_workers::StartError>(())
//! ```

use std::cell::OnceCell;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

pub use rayon::ThreadPoolBuildError as StartError;

thread_local! {
    static IS_ASKED: OnceCell<Arc<AtomicBool>> = const { OnceCell::new() };
}

struct Stopped;

/// A pool of threads.
pub struct Workers {
    pool: rayon::ThreadPool,
    is_asked: Arc<AtomicBool>,
}

impl Workers {
    /// Starts this many threads, or one for each core.
    pub fn new(threads: Option<usize>) -> Result<Self, StartError> {
        let is_asked = Arc::new(AtomicBool::new(false));
        let shared = is_asked.clone();
        let pool = rayon::ThreadPoolBuilder::new()
            .num_threads(threads.unwrap_or(0))
            .start_handler(move |_| IS_ASKED.with(|cell| drop(cell.set(shared.clone()))))
            .build()?;
        Ok(Self { pool, is_asked })
    }

    /// How many threads there are.
    pub fn threads(&self) -> usize {
        self.pool.current_num_threads()
    }

    /// Does the work, with all of its parallel parts, on these threads. `None` where it was stopped.
    pub fn run<T: Send>(&self, work: impl FnOnce() -> T + Send) -> Option<T> {
        match catch_unwind(AssertUnwindSafe(|| self.pool.install(work))) {
            Ok(result) => Some(result),
            Err(cause) if cause.is::<Stopped>() => None,
            Err(panic) => resume_unwind(panic),
        }
    }

    /// Stops the work that is under way, and any that is given later.
    pub fn stop(&self) {
        self.is_asked.store(true, Ordering::Relaxed);
    }
}

/// Ends the work here if this thread's [`Workers`] were told to stop. Hold no lock over it.
pub fn stop_if_asked() {
    if IS_ASKED.with(|cell| cell.get().is_some_and(|flag| flag.load(Ordering::Relaxed))) {
        resume_unwind(Box::new(Stopped));
    }
}
