//! Adds the credentials to each request, and renews them.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use http::header::AUTHORIZATION;
use http::{Request, Response, StatusCode, Version};
use k8s_openapi::jiff::{SignedDuration, Timestamp};
use kube::Client;
use kube::client::{AuthError, Body};
use tower::{BoxError, service_fn};

use super::credentials::Credentials;
use super::login::Login;
use super::transport::Route;
use crate::util::lock;
use crate::{Error, ErrorKind, Result};

/// The requests that waited for a login share its failure, instead of each asking the user again.
const FAILURE_LASTS: Duration = Duration::from_secs(1);

/// Returns a client that stays logged in.
pub(super) async fn log_in(route: Route, mut login: Login) -> Result<Client> {
    let credentials = login.credentials().await?;
    let transport = route.open(credentials.certificate.as_ref())?;
    let namespace = route.config.default_namespace.clone();
    let authenticator = Arc::new(Authenticator {
        route,
        login: login.into(),
        current: Mutex::new(Grant::new(credentials, transport)),
    });
    let service = service_fn(move |request| authenticator.clone().send(request));
    Ok(Client::new(service, namespace))
}

/// What a Go server answers to plain HTTP on its TLS port.
fn is_demand_for_tls(response: &Response<Body>) -> bool {
    let is_bare = response.version() == Version::HTTP_10 && response.headers().is_empty();
    is_bare && response.status() == StatusCode::BAD_REQUEST
}

struct Authenticator {
    route: Route,
    /// Locked while a plugin runs, so that it runs once for all the requests that wait.
    login: tokio::sync::Mutex<Login>,
    current: Mutex<Arc<Grant>>,
}

impl Authenticator {
    async fn send(self: Arc<Self>, mut request: Request<Body>) -> Result<Response<Body>, BoxError> {
        let mut grant = lock(&self.current).clone();
        if grant.is_stale() {
            // On a task of its own, so that a request that is given up does not kill a plugin that
            // is storing its token.
            let renewed = tokio::spawn(self.clone().renew(grant)).await?;
            grant = renewed
                .map_err(|error| kube::Error::Auth(AuthError::AuthExec(error.to_string())))?;
        }
        if let Some(authorization) = &grant.credentials.authorization {
            let header = request.headers_mut().entry(AUTHORIZATION);
            header.or_insert_with(|| authorization.clone());
        }
        let response = grant.transport.send(request).await?;
        if response.status() == StatusCode::UNAUTHORIZED {
            grant.is_refused.store(true, Ordering::Relaxed);
        }
        if !self.route.server.is_https() && is_demand_for_tls(&response) {
            let message = "the server speaks HTTPS, but its URL in the kubeconfig does not start with https://";
            return Err(Error::new(ErrorKind::Unreachable, message).into());
        }
        Ok(response)
    }

    async fn renew(self: Arc<Self>, stale: Arc<Grant>) -> Result<Arc<Grant>> {
        let mut login = self.login.lock().await;
        let current = lock(&self.current).clone();
        if !Arc::ptr_eq(&current, &stale) {
            return Ok(current);
        }
        if let Some((time, error)) = lock(&stale.failure).clone()
            && time.elapsed() < FAILURE_LASTS
        {
            return Err(error);
        }
        let renewed = self.replace(&mut login, &stale).await;
        match &renewed {
            Ok(grant) => *lock(&self.current) = grant.clone(),
            Err(error) => *lock(&stale.failure) = Some((Instant::now(), error.clone())),
        }
        renewed
    }

    async fn replace(&self, login: &mut Login, stale: &Grant) -> Result<Arc<Grant>> {
        let credentials = login.credentials().await?;
        // A certificate is shown only when a connection is made, so a new one needs new
        // connections.
        let transport = if credentials.certificate == stale.credentials.certificate {
            stale.transport.clone()
        } else {
            self.route.open(credentials.certificate.as_ref())?
        };
        Ok(Grant::new(credentials, transport))
    }
}

/// The outcome of one login.
struct Grant {
    credentials: Credentials,
    transport: Client,
    renew_at: Option<Timestamp>,
    is_refused: AtomicBool,
    /// When and why its renewal last failed.
    failure: Mutex<Option<(Instant, Error)>>,
}

impl Grant {
    fn new(credentials: Credentials, transport: Client) -> Arc<Self> {
        let now = Timestamp::now();
        let renew_at = credentials
            .expiry
            .and_then(|expiry| now.checked_add(usable(expiry.duration_since(now))).ok());
        Arc::new(Self {
            credentials,
            transport,
            renew_at,
            is_refused: AtomicBool::new(false),
            failure: Mutex::default(),
        })
    }

    fn is_stale(&self) -> bool {
        self.is_refused.load(Ordering::Relaxed)
            || self.renew_at.is_some_and(|time| time <= Timestamp::now())
    }
}

/// How much of a lifetime to use. Credentials must not expire on their way to the server, but a
/// short lifetime or a wrong clock must not run the plugin for every request either.
fn usable(lifetime: SignedDuration) -> SignedDuration {
    let margin = SignedDuration::from_secs(10).min(lifetime / 2);
    (lifetime - margin).max(SignedDuration::from_secs(1))
}
