//! A read from the cluster, retried briefly while its failure may be temporary.

use std::fmt;
use std::time::{Duration, Instant};

use http::StatusCode;
use http::header::RETRY_AFTER;
use kube::Client;
use kube::core::Status;
use tokio::time::{sleep, timeout};

/// For the API server itself, which may be busy or restarting.
pub(super) const PATIENT: Patience = Patience {
    answer: Duration::from_secs(65),
    retries: Duration::from_secs(5),
};
/// For what an aggregated server may have to answer. It can be down for days while the cluster is fine.
pub(super) const BRIEF: Patience = Patience {
    answer: Duration::from_secs(10),
    retries: Duration::from_millis(500),
};

#[derive(Clone, Copy)]
pub(super) struct Patience {
    /// How long an answer may take to start.
    answer: Duration,
    /// For how long a temporary failure is retried.
    retries: Duration,
}

pub(super) async fn get(
    client: &Client,
    url: &str,
    patience: Patience,
) -> Result<Vec<u8>, Failure> {
    let (start, mut backoff) = (Instant::now(), Duration::from_millis(50));
    loop {
        let failure = match get_once(client, url, patience).await {
            Ok(body) => return Ok(body),
            Err(failure) => failure,
        };
        let limit = match &failure {
            _ if failure.is_throttled() => PATIENT.retries,
            Failure::Refused { code, .. } if code.is_server_error() => patience.retries,
            Failure::Transport(error) if !matches!(**error, kube::Error::Auth(_)) => BRIEF.retries,
            _ => return Err(failure),
        };
        let pause = match failure {
            Failure::Refused { retry_after, .. } => backoff.max(retry_after),
            _ => backoff,
        };
        if start.elapsed().saturating_add(pause) > limit {
            return Err(failure);
        }
        sleep(pause).await;
        backoff *= 2;
    }
}

async fn get_once(client: &Client, url: &str, patience: Patience) -> Result<Vec<u8>, Failure> {
    let request = http::Request::get(url)
        .body(Vec::new().into())
        .map_err(kube::Error::HttpError)?;
    let answer = timeout(patience.answer, client.send(request))
        .await
        .map_err(|_| Failure::Silent(patience.answer))?;
    let (head, body) = answer?.into_parts();
    let body = body.collect_bytes().await?;
    if head.status.is_success() {
        return Ok(body.into());
    }
    // Any other page is not shown, since a gateway may echo the request and its token there.
    let message = match serde_json::from_slice::<Status>(&body) {
        Ok(status) if !status.message.is_empty() => status.message,
        _ => format!("the answer is {}", head.status),
    };
    let seconds = head
        .headers
        .get(RETRY_AFTER)
        .and_then(|value| value.to_str().ok()?.parse().ok());
    Err(Failure::Refused {
        code: head.status,
        message,
        retry_after: Duration::from_secs(seconds.unwrap_or(0)),
    })
}

#[derive(Debug)]
pub(super) enum Failure {
    Refused {
        code: StatusCode,
        message: String,
        retry_after: Duration,
    },
    Silent(Duration),
    Transport(Box<kube::Error>),
}

impl Failure {
    pub(super) fn is_throttled(&self) -> bool {
        matches!(
            self,
            Self::Refused {
                code: StatusCode::TOO_MANY_REQUESTS,
                ..
            }
        )
    }
}

impl From<kube::Error> for Failure {
    fn from(error: kube::Error) -> Self {
        Self::Transport(Box::new(error))
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Refused { message, .. } => f.write_str(message),
            Self::Silent(limit) => write!(f, "no answer within {limit:?}"),
            Self::Transport(error) => write!(
                f,
                "{}",
                anyhow::Chain::new(&**error).last().unwrap_or(&**error)
            ),
        }
    }
}

impl std::error::Error for Failure {}
