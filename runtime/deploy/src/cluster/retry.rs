//! The one retry policy: pauses that double up to a limit, and never undercut the server's
//! `Retry-After`.

use std::time::Duration;

use backon::{BackoffBuilder, ExponentialBuilder, Retryable};
use tokio::time::{Instant, sleep};

use super::Failure;

const FIRST_PAUSE: Duration = Duration::from_millis(50);
pub(super) const LONGEST_PAUSE: Duration = Duration::from_secs(2);
const LONGEST_RETRY_AFTER: Duration = Duration::from_secs(60);

fn doubling(first: Duration, longest: Duration) -> ExponentialBuilder {
    ExponentialBuilder::new()
        .with_min_delay(first)
        .with_max_delay(longest)
        .without_max_times()
}

/// The pauses of a loop that only its run's deadline ends.
pub(crate) struct Backoff(<ExponentialBuilder as BackoffBuilder>::Backoff);

impl Backoff {
    pub(crate) fn new(first: Duration, longest: Duration) -> Self {
        Self(doubling(first, longest).build())
    }

    pub(crate) async fn wait(&mut self) {
        sleep(self.0.next().unwrap_or(LONGEST_PAUSE)).await;
    }
}

/// Repeats a request. `patience` says until how long after the first attempt a failure is retried.
pub(super) async fn retry<T, F: Future<Output = Result<T, Failure>>>(
    attempt: impl FnMut() -> F,
    patience: impl Fn(&Failure) -> Duration,
) -> Result<T, Failure> {
    let start = Instant::now();
    attempt
        .retry(doubling(FIRST_PAUSE, LONGEST_PAUSE))
        .sleep(sleep)
        .when(|failure| start.elapsed() < patience(failure))
        .adjust(|failure, pause| Some(pause?.max(failure.retry_after.min(LONGEST_RETRY_AFTER))))
        .await
}

#[cfg(test)]
mod tests {
    use std::future::ready;

    use super::*;

    #[tokio::test]
    async fn pauses_double_and_never_undercut_retry_after() {
        let mut retry_afters = [0, 0, 400].into_iter().map(Duration::from_millis);
        let mut times = Vec::new();
        let attempt = || {
            times.push(Instant::now());
            let Some(retry_after) = retry_afters.next() else {
                return ready(Err::<(), _>(Failure::not_served()));
            };
            let mut failure = Failure::unreachable("down");
            failure.retry_after = retry_after;
            ready(Err(failure))
        };
        let patience = |failure: &Failure| match failure.code() {
            404 => Duration::ZERO,
            _ => Duration::MAX,
        };
        assert!(retry(attempt, patience).await.is_err());
        assert_eq!(times.len(), 4);
        for (pair, least) in times.windows(2).zip([50, 100, 400]) {
            assert!((pair[1] - pair[0]).as_millis() >= least);
        }
    }
}
