//! Tries again what failed for the moment.

use std::thread;
use std::time::{Duration, Instant};

use backon::{BackoffBuilder, ExponentialBuilder};

use crate::Error;

/// No new attempt starts later than this after the first.
const PATIENCE: Duration = Duration::from_secs(30);

/// Why an attempt failed.
pub(crate) struct Failure {
    pub(crate) error: Error,
    /// The least time to wait, or `None` if another attempt would fail too.
    pub(crate) retry_after: Option<Duration>,
}

impl Failure {
    pub(crate) fn new(error: Error, is_temporary: bool) -> Self {
        Self {
            error,
            retry_after: is_temporary.then_some(Duration::ZERO),
        }
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::new(error, false)
    }
}

pub(crate) fn retry<T>(mut attempt: impl FnMut() -> Result<T, Failure>) -> Result<T, Error> {
    let start = Instant::now();
    let mut pauses = ExponentialBuilder::new()
        .with_min_delay(Duration::from_millis(500))
        .with_max_times(3)
        .build();
    loop {
        let failure = match attempt() {
            Ok(done) => return Ok(done),
            Err(failure) => failure,
        };
        let (Some(asked), Some(pause)) = (failure.retry_after, pauses.next()) else {
            return Err(failure.error);
        };
        let pause = pause.max(asked);
        if start.elapsed().saturating_add(pause) > PATIENCE {
            return Err(failure.error);
        }
        thread::sleep(pause);
    }
}
