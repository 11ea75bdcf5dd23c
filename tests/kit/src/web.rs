//! Servers on loopback to download from.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::path::Path;
use std::sync::{Arc, Mutex};
use std::thread;

use crate::or_panic;
use crate::port::reserve_port;
use crate::process::{Scratch, Server};

/// An HTTP server that lasts as long as this process.
pub struct WebServer {
    address: SocketAddr,
    requests: Arc<Mutex<Vec<String>>>,
}

impl WebServer {
    /// Writes what `answer` gives for each request's head, and closes the connection.
    pub fn new(mut answer: impl FnMut(&str) -> Vec<u8> + Send + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let server = Self {
            address: listener.local_addr().unwrap(),
            requests: Arc::default(),
        };
        let requests = Arc::clone(&server.requests);
        thread::spawn(move || {
            for mut stream in listener.incoming().flatten() {
                let lines = BufReader::new(&stream).lines().map_while(Result::ok);
                let head: Vec<String> = lines.take_while(|line| !line.is_empty()).collect();
                let head = head.join("\n");
                requests.lock().unwrap().push(head.clone());
                let _ = stream.write_all(&answer(&head));
            }
        });
        server
    }

    /// A whole response. `status` may have headers after it.
    pub fn response(status: &str, body: impl AsRef<[u8]>) -> Vec<u8> {
        let length = body.as_ref().len();
        let head =
            format!("HTTP/1.1 {status}\r\nConnection: close\r\nContent-Length: {length}\r\n\r\n");
        [head.as_bytes(), body.as_ref()].concat()
    }

    /// The response that has the file below `folder` which a request names.
    pub fn file(folder: &Path, request: &str) -> Vec<u8> {
        let path = request.split([' ', '?']).nth(1).unwrap_or_default();
        match fs::read(folder.join(path.trim_start_matches('/'))) {
            Ok(bytes) => Self::response("200 OK", bytes),
            Err(_) => Self::response("404 Not Found", ""),
        }
    }

    /// The URL of a path on it.
    pub fn url(&self, path: &str) -> String {
        format!("http://{}/{path}", self.address)
    }

    /// The head of each request so far.
    pub fn requests(&self) -> Vec<String> {
        self.requests.lock().unwrap().clone()
    }
}

/// A real OCI registry, without TLS.
pub struct Registry {
    /// Its host and port.
    pub address: String,
    _server: Server,
    _scratch: Scratch,
}

impl Default for Registry {
    fn default() -> Self {
        let scratch = or_panic(Scratch::new());
        let address = format!("127.0.0.1:{}", or_panic(reserve_port()));
        let storage = scratch.path().display();
        let settings = format!(
            "version: 0.1\nstorage: {{filesystem: {{rootdirectory: '{storage}'}}}}\nhttp: {{addr: '{address}'}}\n"
        );
        fs::write(scratch.path().join("registry.yaml"), settings).unwrap();
        let server =
            or_panic(scratch.serve(crate::programs::REGISTRY, &["serve", "registry.yaml"]));
        let server = or_panic(server.ready_when(|_| TcpStream::connect(&address).is_ok()));
        Self {
            address,
            _server: server,
            _scratch: scratch,
        }
    }
}
