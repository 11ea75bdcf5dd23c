//! What the environment changes about a download: the proxy, and the trusted certificates.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::thread;

use crdsmith_testkit::{ClosedPort, WebServer};

use crate::support::*;

/// Answers one request with a CRD, after granting a tunnel if asked. Gives the first request line.
fn serve(listener: &TcpListener) -> String {
    let (stream, _) = listener.accept().unwrap();
    let mut lines = BufReader::new(&stream).lines().map(Result::unwrap);
    let mut request = || {
        let first = lines.next().unwrap();
        lines.find(String::is_empty);
        first
    };
    let first = request();
    if first.starts_with("CONNECT") {
        write!(&stream, "HTTP/1.1 200 OK\r\n\r\n").unwrap();
        request();
    }
    let body = simple_lamp().to_string();
    let length = body.len();
    write!(
        &stream,
        "HTTP/1.1 200 OK\r\nContent-Length: {length}\r\n\r\n{body}"
    )
    .unwrap();
    first
}

#[test]
fn a_proxy_is_honoured() {
    let proxy = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", proxy.local_addr().unwrap());
    let cli = cli().without_env("CRDSMITH_MIRROR").env("HTTP_PROXY", url);
    let server = thread::spawn(move || serve(&proxy));
    let closed = ClosedPort::default();
    let address = closed.address().to_string();
    cli.run(["add", "lamps", &format!("http://{address}/lamps.yaml")])
        .exits(0);
    assert_holds(&server.join().unwrap(), &[&address]);
}

mod cluster {
    use crdsmith_testkit::ControlPlane;

    use crate::support::*;

    #[test]
    #[ignore = "needs the control plane"]
    fn a_certificate_must_be_trusted() {
        // The API server is a TLS server with a certificate of its own making.
        let plane = ControlPlane::shared();
        let url = format!("https://{}/lamps.yaml", plane.address());
        let download = |cli: crdsmith_testkit::Cli| {
            cli.without_env("CRDSMITH_MIRROR")
                .run(["add", "lamps", &url])
                .exits(2)
                .stderr
        };
        assert_holds(&download(cli()), &["cannot download", "certificate"]);
        assert_holds(
            &download(cli().env("SSL_CERT_FILE", plane.admin().certificate())),
            &["http status: 40"],
        );
    }
}

#[test]
fn githubs_token_goes_nowhere_else_and_listed_credentials_do() {
    let server = WebServer::new(|_| WebServer::response("200 OK", crd_of("Lamp")));
    let listed = server.url("private/").replace("://", "://me:hunter2@");
    let cli = cli().without_env("CRDSMITH_MIRROR");
    let cli = cli
        .env("GITHUB_TOKEN", "hunter3")
        .env("CRDSMITH_CREDENTIALS", listed);
    for folder in ["public", "private"] {
        let url = server.url(&format!("{folder}/lamps.yaml"));
        cli.run(["add", "lamps", &url, "--sources", folder])
            .exits(0);
    }
    let requests = server.requests();
    assert!(!requests[0].to_lowercase().contains("authorization"));
    assert_holds(&requests[1], &["Basic bWU6aHVudGVyMg=="]);
}
