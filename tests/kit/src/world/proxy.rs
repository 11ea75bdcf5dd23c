//! A loopback HTTP proxy in front of the API server, which records requests and can disturb each.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use http_body_util::BodyExt;
use kube::Client;
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::Notify;

use crate::Access;

#[derive(Clone, Debug)]
pub struct Request {
    pub method: String,
    pub url: String,
    pub accept: String,
}

impl Request {
    pub fn writes(&self) -> bool {
        self.method != "GET" && !self.url.contains("dryRun=All")
    }

    pub fn watches(&self) -> bool {
        self.url.contains("watch=true")
    }
}

pub enum Treatment {
    Pass,
    /// Passes it on after a pause.
    Delay(Duration),
    /// Passes it on once notified.
    Hold(Arc<Notify>),
    /// Answers with this code and body; the server never hears of it.
    Answer(u16, Value),
    /// Answers 404 with a page, as a gateway does that has lost its route.
    NoRoute,
    /// Closes the connection; the server never hears of it.
    Cut,
    /// The server handles it, and then the connection is closed.
    LoseAnswer,
    /// The server handles it or not, no answer comes, and the test is notified.
    Freeze {
        is_handled: bool,
        notify: Arc<Notify>,
    },
}

pub fn status(code: u16, reason: &str, message: &str) -> Value {
    json!({"apiVersion": "v1", "kind": "Status", "status": "Failure", "code": code, "reason": reason, "message": message})
}

struct Shared {
    upstream: Client,
    requests: Mutex<Vec<Request>>,
    in_flight: Mutex<(usize, usize)>,
    treat: Box<dyn Fn(&Request) -> Treatment + Send + Sync>,
}

/// It runs until the test's runtime ends.
pub struct Proxy {
    pub access: Access,
    shared: Arc<Shared>,
}

impl Proxy {
    pub async fn start(
        user: &Access,
        treat: impl Fn(&Request) -> Treatment + Send + Sync + 'static,
    ) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let access = user.through_http_proxy(listener.local_addr().unwrap().port());
        let (requests, in_flight) = Default::default();
        let shared = Arc::new(Shared {
            upstream: user.client().await,
            requests,
            in_flight,
            treat: Box::new(treat),
        });
        let served = shared.clone();
        tokio::spawn(async move {
            while let Ok((connection, _)) = listener.accept().await {
                connection.set_nodelay(true).unwrap();
                let (shared, mut connection) = (served.clone(), BufReader::new(connection));
                tokio::spawn(
                    async move { while shared.exchange(&mut connection).await.is_some() {} },
                );
            }
        });
        Self { access, shared }
    }

    /// The requests since the last call.
    pub fn take(&self) -> Vec<Request> {
        std::mem::take(&mut self.shared.requests.lock().unwrap())
    }

    /// The most requests that were delayed at once.
    pub fn most_delayed(&self) -> usize {
        self.shared.in_flight.lock().unwrap().1
    }
}

impl Shared {
    /// `None` closes the connection.
    async fn exchange(&self, connection: &mut BufReader<TcpStream>) -> Option<()> {
        let request = read_request(connection).await?;
        let accept = request
            .headers()
            .get("accept")
            .map_or("", |value| value.to_str().unwrap())
            .to_owned();
        let seen = Request {
            method: request.method().to_string(),
            url: request.uri().to_string(),
            accept,
        };
        self.requests.lock().unwrap().push(seen.clone());
        match (self.treat)(&seen) {
            Treatment::Pass => {}
            Treatment::Delay(pause) => {
                self.count(|now| now + 1);
                tokio::time::sleep(pause).await;
                self.count(|now| now - 1);
            }
            Treatment::Hold(notify) => notify.notified().await,
            Treatment::Answer(code, body) => {
                let body = format!("{body}\n");
                let answer = format!(
                    "HTTP/1.1 {code} X\r\ncontent-length: {}\r\n\r\n{body}",
                    body.len()
                );
                return connection.write_all(answer.as_bytes()).await.ok();
            }
            Treatment::NoRoute => {
                let answer = b"HTTP/1.1 404 X\r\ncontent-length: 15\r\n\r\n<p>no route</p>";
                return connection.write_all(answer).await.ok();
            }
            Treatment::Cut => return None,
            Treatment::LoseAnswer => return self.upstream.send(request).await.ok().and(None),
            Treatment::Freeze { is_handled, notify } => {
                if is_handled {
                    self.upstream.send(request).await.ok()?;
                }
                notify.notify_one();
                return connection.read_u8().await.ok().and(None);
            }
        }
        let (head, mut body) = self.upstream.send(request).await.ok()?.into_parts();
        let head = format!(
            "HTTP/1.1 {} X\r\ntransfer-encoding: chunked\r\n\r\n",
            head.status.as_u16()
        );
        connection.write_all(head.as_bytes()).await.ok()?;
        while let Some(frame) = body.frame().await {
            if let Some(data) = frame.ok()?.data_ref().filter(|data| !data.is_empty()) {
                connection
                    .write_all(
                        &[format!("{:x}\r\n", data.len()).as_bytes(), data, b"\r\n"].concat(),
                    )
                    .await
                    .ok()?;
            }
        }
        connection.write_all(b"0\r\n\r\n").await.ok()
    }

    fn count(&self, change: fn(usize) -> usize) {
        let (now, most) = &mut *self.in_flight.lock().unwrap();
        *now = change(*now);
        *most = (*most).max(*now);
    }
}

async fn read_request(
    connection: &mut BufReader<TcpStream>,
) -> Option<http::Request<kube::client::Body>> {
    let mut lines = (&mut *connection).lines();
    let first = lines.next_line().await.ok()??;
    let mut words = first.split(' ');
    let (mut request, mut length) = (
        http::Request::builder()
            .method(words.next()?)
            .uri(words.next()?),
        0,
    );
    while let Some((name, value)) = lines.next_line().await.ok()??.split_once(": ") {
        match name {
            "content-length" => length = value.parse().ok()?,
            "content-type" | "accept" => request = request.header(name, value),
            _ => {}
        }
    }
    let mut body = vec![0; length];
    connection.read_exact(&mut body).await.ok()?;
    request.body(body.into()).ok()
}
