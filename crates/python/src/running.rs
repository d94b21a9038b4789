//! Work done on other threads, while the calling one releases the GIL and watches for Ctrl-C.

use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use phonara::dataset::Progress;
use phonara::workers::Workers;
use pyo3::prelude::*;

use crate::error;

const POLL_INTERVAL: Duration = Duration::from_millis(50);

/// Threads keep their filters and plans, so they are used again: by the process that started them, since a fork
/// does not copy threads. It is locked only under the GIL, so no fork finds it held.
static IDLE: Mutex<Vec<(Owner, Workers)>> = Mutex::new(Vec::new());

/// A process, and the number of threads that it asked for.
type Owner = (u32, Option<usize>);

/// How a call is run: a `phonara._progress.Running`.
#[derive(FromPyObject)]
pub struct Running<'py> {
    threads: Option<usize>,
    progress: Option<Bound<'py, PyAny>>,
}

enum Event {
    Note(String),
    Begin(String, usize),
    Advance(usize),
}

/// Holds news until the calling thread passes it on.
#[derive(Default)]
struct Relay(Mutex<Vec<Event>>);

impl Relay {
    fn push(&self, event: Event) {
        let Ok(mut events) = self.0.lock() else { return };
        match (events.last_mut(), event) {
            (Some(Event::Advance(steps)), Event::Advance(more)) => *steps += more,
            (_, event) => events.push(event),
        }
    }

    fn pass_on(&self, progress: Option<&Bound<PyAny>>) -> PyResult<()> {
        let events =
            self.0.lock().map(|mut events| std::mem::take(&mut *events)).unwrap_or_default();
        let Some(progress) = progress else { return Ok(()) };
        for event in events {
            match event {
                Event::Note(text) => progress.call_method1("note", (text,)),
                Event::Begin(stage, steps) => progress.call_method1("begin", (stage, steps)),
                Event::Advance(steps) => progress.call_method1("advance", (steps,)),
            }?;
        }
        Ok(())
    }
}

impl Progress for Relay {
    fn note(&self, text: &str) {
        self.push(Event::Note(text.into()));
    }

    fn begin(&self, stage: &str, steps: usize) {
        self.push(Event::Begin(stage.into(), steps));
    }

    fn advance(&self) {
        self.push(Event::Advance(1));
    }
}

impl Running<'_> {
    /// On Ctrl-C the work is stopped before the exception is raised, so none goes on behind it.
    pub fn run<T: Send>(
        &self,
        py: Python,
        work: impl FnOnce(&dyn Progress) -> PyResult<T> + Send,
    ) -> PyResult<T> {
        let owner = (std::process::id(), self.threads);
        let is_ours = |pool: &mut (Owner, Workers)| pool.0 == owner;
        let workers =
            match IDLE.lock().ok().and_then(|mut idle| idle.extract_if(.., is_ours).next()) {
                Some((_, workers)) => workers,
                None => Workers::new(self.threads).map_err(error::plain)?,
            };
        let (relay, is_done, caller) =
            (Relay::default(), AtomicBool::new(false), std::thread::current());
        let result = std::thread::scope(|scope| {
            let job = scope.spawn(|| {
                let result = workers.run(|| work(&relay));
                is_done.store(true, Ordering::Release);
                caller.unpark();
                result
            });
            let watch = || loop {
                py.detach(|| std::thread::park_timeout(POLL_INTERVAL));
                let is_over = is_done.load(Ordering::Acquire) || job.is_finished();
                py.check_signals()?;
                relay.pass_on(self.progress.as_ref())?;
                if is_over {
                    return PyResult::Ok(());
                }
            };
            let watched = watch().inspect_err(|_| workers.stop());
            let result =
                py.detach(|| job.join()).unwrap_or_else(|panic| std::panic::resume_unwind(panic));
            watched.map(|()| result.expect("work is stopped only when watching fails"))
        })?;
        if let Ok(mut idle) = IDLE.lock() {
            idle.push((owner, workers));
        }
        result
    }
}
