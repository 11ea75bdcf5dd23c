//! Opens a connection to the server, directly or through a proxy, and says why if it cannot.

use std::error::Error as StdError;
use std::io;
use std::pin::Pin;
use std::task::{Context, Poll};
use std::time::Duration;

use futures::future::{BoxFuture, ready};
use futures::{FutureExt, TryFutureExt};
use http::header::PROXY_AUTHORIZATION;
use http::{HeaderName, HeaderValue, Uri};
use hyper::rt::{Read, ReadBufCursor, Write};
use hyper_util::client::legacy::connect::proxy::{SocksV5, Tunnel};
use hyper_util::client::legacy::connect::{Connect, Connected, Connection, HttpConnector};
use tower::{BoxError, Service, ServiceExt, service_fn};

use super::tls::{self, Tls};
use crate::connect::credentials::secret_header;
use crate::connect::proxy::Proxy;
use crate::connect::transport::{CONNECT_TIMEOUT, Route};
use crate::connect::url::Url;
use crate::{Error, ErrorKind, Result};

/// Keeps firewalls from dropping a quiet watch.
const KEEP_ALIVE: Duration = Duration::from_secs(30);

type Connecting = BoxFuture<'static, Result<Stream, BoxError>>;

#[derive(Clone)]
pub(super) struct Dialer {
    server: Url,
    tls: Tls,
    hop: Option<Hop>,
    /// Whether the proxy reads each request and forwards it. Many allow a tunnel only for HTTPS.
    is_forwarded: bool,
}

/// The way to a proxy.
#[derive(Clone)]
struct Hop {
    proxy: Proxy,
    uri: Uri,
    authorization: Option<HeaderValue>,
}

impl Dialer {
    pub(super) fn new(route: &Route, tls: Tls) -> Result<Self> {
        let hop = route.proxy.as_ref().map(Hop::new).transpose()?;
        let has_http_proxy = hop.as_ref().is_some_and(|hop| !hop.proxy.url.is_socks());
        Ok(Self {
            server: route.server.clone(),
            tls,
            hop,
            is_forwarded: has_http_proxy && !route.server.is_https(),
        })
    }

    /// What each request must carry for a proxy that forwards it.
    pub(super) fn header_for_proxy(&self) -> Option<(HeaderName, HeaderValue)> {
        let authorization = self.hop.as_ref()?.authorization.clone()?;
        self.is_forwarded
            .then_some((PROXY_AUTHORIZATION, authorization))
    }

    pub(super) fn into_connector(self) -> impl Connect + Clone + Send + Sync + 'static {
        service_fn(move |_: Uri| self.clone().connect().boxed())
    }

    async fn connect(self) -> Result<Stream> {
        let dialer = self.clone();
        let plain = service_fn(move |_: Uri| dialer.clone().reach_server());
        let connecting = open(self.tls.over(plain), self.server.uri.clone());
        let cause = match tokio::time::timeout(CONNECT_TIMEOUT, connecting).await {
            Ok(Ok(mut stream)) => {
                stream.is_forwarded = self.is_forwarded;
                return Ok(stream);
            }
            Ok(Err(error)) => root_cause(&*error),
            Err(_) => format!("no answer within {CONNECT_TIMEOUT:?}"),
        };
        let message = match &self.hop {
            Some(hop) => format!("{cause} ({}, through {})", self.server, hop.proxy),
            None => format!("{cause} ({})", self.server),
        };
        Err(Error::new(ErrorKind::Unreachable, message))
    }

    /// A stream of bytes that ends at the server, or at a proxy that forwards requests.
    fn reach_server(self) -> Connecting {
        let Some(hop) = self.hop.clone() else {
            return open(tcp(), self.server.uri);
        };
        if self.is_forwarded {
            return hop.reach_proxy(&self.tls);
        }
        if hop.proxy.url.is_socks() {
            // Connecting first keeps the cause of a failure, which `SocksV5` would drop.
            return hop
                .reach_proxy(&self.tls)
                .and_then(|stream| hop.ask_socks(stream, self.server.uri))
                .boxed();
        }
        let (uri, authorization) = (hop.uri.clone(), hop.authorization.clone());
        let mut tunnel = Tunnel::new(uri, service_fn(move |_: Uri| hop.reach_proxy(&self.tls)));
        if let Some(authorization) = authorization {
            tunnel = tunnel.with_auth(authorization);
        }
        open(tunnel, self.server.uri)
    }
}

impl Hop {
    fn new(proxy: &Proxy) -> Result<Self> {
        let user = proxy.url.user.as_ref();
        Ok(Self {
            proxy: proxy.clone(),
            uri: proxy.uri_with_credentials()?,
            authorization: user.map(|user| secret_header(&user.basic())).transpose()?,
        })
    }

    /// Like kubectl, this judges an `https` proxy's certificate by the cluster's settings.
    fn reach_proxy(&self, tls: &Tls) -> Connecting {
        let uri = self.uri.clone();
        let connecting = if self.proxy.url.is_https() {
            open(tls.over(tcp()), uri)
        } else {
            open(tcp(), uri)
        };
        connecting
            .map_err(|error| format!("the proxy failed: {}", root_cause(&*error)).into())
            .boxed()
    }

    fn ask_socks(self, stream: Stream, server: Uri) -> Connecting {
        let mut stream = Some(stream);
        let connected =
            service_fn(move |_: Uri| ready(stream.take().ok_or(io::ErrorKind::NotConnected)));
        let mut socks = SocksV5::new(self.uri, connected);
        if let Some(user) = self.proxy.url.user {
            socks = socks.with_auth(user.name, user.password);
        }
        open(socks, server)
    }
}

fn tcp() -> HttpConnector {
    let mut tcp = HttpConnector::new();
    tcp.enforce_http(false);
    tcp.set_nodelay(true);
    tcp.set_keepalive(Some(KEEP_ALIVE));
    tcp
}

fn open<C>(connector: C, uri: Uri) -> Connecting
where
    C: Service<Uri, Response: Io + 'static, Error: Into<BoxError>, Future: Send> + Send + 'static,
{
    connector
        .oneshot(uri)
        .map_ok(|io| Stream {
            io: Box::new(io),
            is_forwarded: false,
        })
        .map_err(Into::into)
        .boxed()
}

fn root_cause(error: &(dyn StdError + 'static)) -> String {
    // The `source` of an I/O error skips the error that it wraps.
    if let Some(wrapped) = error.downcast_ref().and_then(io::Error::get_ref) {
        return root_cause(wrapped);
    }
    if let Some(error) = error.downcast_ref::<rustls::Error>() {
        return tls::explain(error);
    }
    if let Some(source) = error.source() {
        return root_cause(source);
    }
    // hyper-util does not export the type of this error.
    let message = error.to_string();
    message.replace("tunnel error: ", "the proxy opened no tunnel: ")
}

trait Io: Read + Write + Send + Unpin {}

impl<T: Read + Write + Send + Unpin> Io for T {}

/// Any kind of connection.
struct Stream {
    io: Box<dyn Io>,
    is_forwarded: bool,
}

impl Connection for Stream {
    fn connected(&self) -> Connected {
        Connected::new().proxy(self.is_forwarded)
    }
}

impl Read for Stream {
    fn poll_read(
        mut self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        buffer: ReadBufCursor<'_>,
    ) -> Poll<io::Result<()>> {
        Pin::new(&mut self.io).poll_read(cx, buffer)
    }
}

impl Write for Stream {
    fn poll_write(
        mut self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        bytes: &[u8],
    ) -> Poll<io::Result<usize>> {
        Pin::new(&mut self.io).poll_write(cx, bytes)
    }

    fn poll_flush(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.io).poll_flush(cx)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.io).poll_shutdown(cx)
    }
}
