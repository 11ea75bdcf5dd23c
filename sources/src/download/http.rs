//! One download over HTTP.

use std::io::{self, ErrorKind, Read};
use std::time::Duration;

use http::header::{AUTHORIZATION, RETRY_AFTER};
use http::{Response, StatusCode};
use ureq::tls::{RootCerts, TlsConfig};
use ureq::{Agent, Body, Proxy};

use super::MAX_BYTES;
use super::credentials::Credentials;
use super::retry::Failure;
use crate::Error;

const CHECK_URL: &str = "check the URL and the version";

pub(super) fn agent(proxy: Option<Proxy>) -> Agent {
    let tls = TlsConfig::builder().root_certs(RootCerts::PlatformVerifier);
    let config = Agent::config_builder()
        .proxy(proxy)
        .tls_config(tls.build())
        .http_status_as_error(false)
        .user_agent(concat!("crdsmith/", env!("CARGO_PKG_VERSION")))
        .timeout_resolve(Some(Duration::from_secs(10)))
        .timeout_connect(Some(Duration::from_secs(10)))
        .timeout_per_read(Some(Duration::from_secs(20)))
        .timeout_global(Some(Duration::from_secs(300)));
    config.build().into()
}

/// `url` holds no credentials.
pub(super) fn get(agent: &Agent, url: &str, credentials: &Credentials) -> Result<Vec<u8>, Failure> {
    let send = |authorization: Option<String>| {
        // A redirect must not turn a verified download into an unverified one. ureq drops the
        // header when it follows one.
        let request = agent.get(credentials.complete(url)).config();
        let mut request = request.https_only(url.starts_with("https:")).build();
        if let Some(authorization) = authorization {
            request = request.header(AUTHORIZATION, authorization);
        }
        request.call().map_err(|error| broken(url, error))
    };
    let response = match (credentials.basic(url), credentials.github(url)) {
        (None, Some(token)) => match send(Some(token))? {
            // GitHub hides even a public file from a token that has expired.
            refused if matches!(refused.status().as_u16(), 401 | 404) => send(None)?,
            response => response,
        },
        (basic, _) => send(basic)?,
    };
    if !response.status().is_success() {
        return Err(refusal(url, &response));
    }
    // ureq's own limit counts the bytes before they are decompressed.
    let mut body = response.into_body().into_reader().take(MAX_BYTES + 1);
    let mut bytes = Vec::new();
    body.read_to_end(&mut bytes)
        .map_err(|error| broken(url, error.into()))?;
    Ok(bytes)
}

fn refusal(url: &str, response: &Response<Body>) -> Failure {
    let status = response.status();
    let seconds = response.headers().get(RETRY_AFTER);
    let seconds = seconds.and_then(|value| value.to_str().ok()?.parse().ok());
    let is_temporary = matches!(status.as_u16(), 408 | 429 | 500 | 502..=504)
        || (status == StatusCode::FORBIDDEN && seconds.is_some());
    let help = match status.as_u16() {
        _ if is_temporary => "try again later; GitHub allows more with GITHUB_TOKEN",
        401 | 403 => "give credentials in CRDSMITH_CREDENTIALS, or for GitHub in GITHUB_TOKEN",
        404 => {
            "check the URL and the version; a private file needs GITHUB_TOKEN or CRDSMITH_CREDENTIALS"
        }
        _ => CHECK_URL,
    };
    let message = format!("cannot download {url}: http status: {status}");
    let mut error = Error::new(message, help);
    if status == StatusCode::NOT_FOUND {
        // The same cause as for a file that the mirror lacks.
        error = error.with_source(io::Error::from(ErrorKind::NotFound));
    }
    Failure {
        error,
        retry_after: is_temporary.then(|| Duration::from_secs(seconds.unwrap_or(0))),
    }
}

fn broken(url: &str, error: ureq::Error) -> Failure {
    let is_temporary = match &error {
        ureq::Error::Timeout(_) => true,
        ureq::Error::Io(error) => is_cut_off(error),
        _ => false,
    };
    let help = format!("{CHECK_URL}; without a network, set CRDSMITH_MIRROR");
    let error = match error {
        // These repeat a URL, which may be a signed one.
        ureq::Error::BadUri(_) | ureq::Error::RequireHttpsOnly(_) | ureq::Error::Protocol(_) => {
            let cause = "the answer is not HTTP, or redirects to a URL that cannot be trusted";
            Error::new(format!("cannot download {url}: {cause}"), help)
        }
        _ => Error::new(format!("cannot download {url}: {error}"), help).with_source(error),
    };
    Failure::new(error, is_temporary)
}

fn is_cut_off(error: &io::Error) -> bool {
    matches!(
        error.kind(),
        ErrorKind::BrokenPipe
            | ErrorKind::ConnectionAborted
            | ErrorKind::ConnectionReset
            | ErrorKind::TimedOut
            | ErrorKind::UnexpectedEof
    )
}
