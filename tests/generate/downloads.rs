//! Downloads, from servers on loopback.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::thread::{self, JoinHandle};

use crate::support::*;

/// Answers one connection, after granting it a tunnel if it asks for one. The thread gives the request lines.
fn serve(response: String) -> (u16, JoinHandle<Vec<String>>) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = listener.local_addr().unwrap().port();
    let server = thread::spawn(move || {
        let (stream, mut requests) = (listener.accept().unwrap().0, Vec::new());
        let mut lines = BufReader::new(&stream).lines().map(Result::unwrap);
        loop {
            let request = lines
                .by_ref()
                .take_while(|line| !line.is_empty())
                .collect::<Vec<_>>()
                .swap_remove(0);
            let is_tunnel = request.starts_with("CONNECT");
            requests.push(request);
            (&stream)
                .write_all(if is_tunnel {
                    b"HTTP/1.1 200 OK\r\n\r\n"
                } else {
                    response.as_bytes()
                })
                .unwrap();
            if !is_tunnel {
                return requests;
            }
        }
    });
    (port, server)
}

fn ok(missing_bytes: usize) -> String {
    let body = simple_lamp().to_string();
    format!(
        "HTTP/1.1 200 OK\r\nContent-Length: {}\r\n\r\n{body}",
        body.len() + missing_bytes
    )
}

#[test]
fn a_proxy_is_honoured() {
    let (proxy, server) = serve(ok(0));
    let unserved = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = unserved.local_addr().unwrap();
    let cli = cli()
        .without_env("CRDSMITH_MIRROR")
        .env("HTTP_PROXY", format!("http://127.0.0.1:{proxy}"));
    cli.run(["add", "lamps", &format!("http://{address}/lamps.yaml")])
        .exits(0);
    assert_holds(&server.join().unwrap()[0], &[&address.to_string()]);
}

#[test]
fn a_failed_download_adds_nothing() {
    for (response, expected) in [
        (
            "HTTP/1.1 404 Not Found\r\nContent-Length: 0\r\n\r\n".to_owned(),
            "404",
        ),
        (ok(10), "cannot download"),
    ] {
        let (cli, (port, server)) = (cli().without_env("CRDSMITH_MIRROR"), serve(response));
        assert_holds(
            &cli.run([
                "add",
                "lamps",
                &format!("http://127.0.0.1:{port}/lamps.yaml"),
            ])
            .exits(2)
            .stderr,
            &[expected],
        );
        assert!(!cli.folder().join("crd-sources").exists());
        server.join().unwrap();
    }
}

#[test]
fn a_silent_server_times_out() {
    let (cli, silent) = (
        cli().without_env("CRDSMITH_MIRROR"),
        TcpListener::bind("127.0.0.1:0").unwrap(),
    );
    let url = format!("http://{}/lamps.yaml", silent.local_addr().unwrap());
    assert_holds(
        &cli.run(["add", "lamps", &url]).exits(2).stderr,
        &["timeout"],
    );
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
