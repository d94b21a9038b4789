//! Limits on what is held and done at once. What is over them waits its turn, unread.

use std::sync::Arc;
use std::time::Duration;

use axum::body::{Body, Bytes, HttpBody};
use axum::http::StatusCode;
use http_body_util::BodyExt;
use phonara_workers::Workers;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio::time::{Instant, timeout_at};

use crate::problem::Problem;

/// Ten minutes of one channel at 48 kHz, in 32 bits.
pub(crate) const MOST_BYTES: usize = 128 << 20;
const MOST_BYTES_HELD: usize = 2 * MOST_BYTES;
const MOST_WAITING: usize = 256;
/// An upload that stalls for this long, or is slower than this on average, would keep others waiting.
const STALL_TIMEOUT: Duration = Duration::from_secs(30);
const SLOWEST_BYTES_A_SECOND: f64 = 10_000.0;

pub(crate) struct Intake {
    queue: Arc<Semaphore>,
    memory: Arc<Semaphore>,
    turns: Arc<Semaphore>,
    workers: Arc<Workers>,
}

/// A request's body, which counts against the limits until it is dropped.
pub(crate) struct Upload {
    pub content: Bytes,
    _permits: [OwnedSemaphorePermit; 2],
}

impl Intake {
    pub fn new(workers: Workers) -> Self {
        let [queue, memory, turns] = [MOST_WAITING, MOST_BYTES_HELD, workers.threads()]
            .map(|count| Arc::new(Semaphore::new(count)));
        Self { queue, memory, turns, workers: workers.into() }
    }

    pub async fn receive(&self, mut body: Body) -> Result<Upload, Problem> {
        let too_large = || {
            let most = MOST_BYTES >> 20;
            let problem =
                format!("the upload is over {most} MiB; send a shorter or a compressed recording");
            Problem::new(StatusCode::PAYLOAD_TOO_LARGE, problem)
        };
        let size = body.size_hint().upper().unwrap_or(MOST_BYTES as u64);
        if size > MOST_BYTES as u64 {
            return Err(too_large());
        }
        let place = self.queue.clone().try_acquire_owned().map_err(busy)?;
        let room = self.memory.clone().acquire_many_owned(size as u32).await.map_err(busy)?;
        let (start, mut content) =
            (Instant::now(), Vec::with_capacity(body.size_hint().lower() as usize));
        loop {
            let earned = Duration::from_secs_f64(content.len() as f64 / SLOWEST_BYTES_A_SECOND);
            let deadline = Instant::now().min(start + earned) + STALL_TIMEOUT;
            let stalled = |_| Problem::new(StatusCode::REQUEST_TIMEOUT, "the upload stalled");
            let Some(frame) = timeout_at(deadline, body.frame()).await.map_err(stalled)? else {
                return Ok(Upload { content: content.into(), _permits: [place, room] });
            };
            let broken = |error| Problem::bad_request(format!("the upload broke off: {error}"));
            content.extend_from_slice(&frame.map_err(broken)?.into_data().unwrap_or_default());
            if content.len() > MOST_BYTES {
                return Err(too_large());
            }
        }
    }

    /// Once begun, the work is finished even if the client leaves.
    pub async fn work<T: Send + 'static>(
        &self,
        upload: Upload,
        work: impl FnOnce(&Bytes) -> Result<T, Problem> + Send + 'static,
    ) -> Result<T, Problem> {
        let (turn, workers) =
            (self.turns.clone().acquire_owned().await.map_err(busy)?, self.workers.clone());
        let done = tokio::task::spawn_blocking(move || {
            let (upload, _turn) = (upload, turn);
            workers.run(|| work(&upload.content))
        });
        let failed = || {
            Problem::new(StatusCode::INTERNAL_SERVER_ERROR, "the server failed on this recording")
        };
        done.await.ok().flatten().ok_or_else(failed)?
    }
}

fn busy<E>(_: E) -> Problem {
    Problem::new(StatusCode::SERVICE_UNAVAILABLE, "the server is busy; try again in a moment")
}
