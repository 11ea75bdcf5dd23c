//! Downloads that fail, from servers on loopback.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::thread;

use crate::support::*;

fn assert_download_fails(server: &TcpListener, expected: &str) {
    let mut workspace = Workspace::new();
    workspace.mirror = None;
    let url = format!("http://{}/lamps.yaml", server.local_addr().unwrap());
    assert_fails(workspace.add("lamps", &[url], None), &[expected]);
    assert!(!workspace.path("crd-sources").exists());
}

#[test]
fn a_failed_download_adds_nothing() {
    let body = simple_lamp().to_string();
    let cut_short = format!(
        "200 OK\r\nContent-Length: {}\r\n\r\n{body}",
        body.len() + 10
    );
    for (response, expected) in [
        ("404 Not Found\r\nContent-Length: 0\r\n\r\n", "404"),
        (&cut_short, "cannot download"),
    ] {
        let server = TcpListener::bind("127.0.0.1:0").unwrap();
        thread::scope(|scope| {
            scope.spawn(|| {
                let (mut stream, _) = server.accept().unwrap();
                let mut lines = BufReader::new(&stream).lines();
                while !lines.next().unwrap().unwrap().is_empty() {}
                write!(stream, "HTTP/1.1 {response}").unwrap();
            });
            assert_download_fails(&server, expected);
        });
    }
}

#[test]
fn a_silent_server_times_out() {
    assert_download_fails(&TcpListener::bind("127.0.0.1:0").unwrap(), "timeout");
}
