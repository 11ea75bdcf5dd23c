//! A proxy for HTTP and SOCKS5. It notes what it is asked for, and leads to one port on loopback
//! whatever that is.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{Ipv4Addr, TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::thread;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;

use crate::mock::Request;

pub(crate) struct Proxy {
    pub(crate) port: u16,
    last: Arc<Mutex<Option<String>>>,
}

impl Proxy {
    pub(crate) fn start(server_port: u16) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let proxy = Self {
            port: listener.local_addr().unwrap().port(),
            last: Arc::default(),
        };
        let last = proxy.last.clone();
        thread::spawn(move || {
            for client in listener.incoming().map_while(Result::ok) {
                let last = last.clone();
                thread::spawn(move || relay(client, server_port, &last));
            }
        });
        proxy
    }

    /// Such as `CONNECT localhost`, and then any credentials.
    pub(crate) fn last_request(&self) -> Option<String> {
        self.last.lock().unwrap().clone()
    }
}

fn relay(mut client: TcpStream, server_port: u16, last: &Mutex<Option<String>>) -> io::Result<u64> {
    let mut reader = BufReader::new(client.try_clone()?);
    let mut server = TcpStream::connect(("127.0.0.1", server_port))?;
    let asked = if reader.fill_buf()?.starts_with(&[5]) {
        accept_socks(&mut reader, &mut client)?
    } else {
        let request = Request::read(&mut reader).ok_or(io::ErrorKind::InvalidData)?;
        let credentials = request
            .headers
            .get("proxy-authorization")
            .map_or("", String::as_str);
        let (host, _) = request.target.rsplit_once(':').unwrap_or_default();
        if credentials == format!("Basic {}", STANDARD.encode("wrong:hunter2")) {
            return client.write_all(b"HTTP/1.1 407 X\r\n\r\n").map(|()| 0);
        } else if request.method == "CONNECT" {
            client.write_all(b"HTTP/1.1 200 X\r\n\r\n")?;
        } else {
            write!(
                server,
                "{} {} HTTP/1.1\r\n\r\n",
                request.method, request.target
            )?;
        }
        format!("{} {host} {credentials}", request.method)
    };
    *last.lock().unwrap() = Some(asked.trim().to_owned());
    let mut answers = server.try_clone()?;
    thread::spawn(move || io::copy(&mut answers, &mut client));
    io::copy(&mut reader, &mut server)
}

fn accept_socks(reader: &mut impl Read, client: &mut TcpStream) -> io::Result<String> {
    let text = |bytes: Vec<u8>| String::from_utf8(bytes).unwrap();
    bytes::<1>(reader)?;
    let mut credentials = String::new();
    if counted(reader)?.contains(&2) {
        client.write_all(&[5, 2])?;
        bytes::<1>(reader)?;
        credentials = format!("{}:{}", text(counted(reader)?), text(counted(reader)?));
        client.write_all(&[1, 0])?;
    } else {
        client.write_all(&[5, 0])?;
    }
    let host = match bytes(reader)? {
        [5, 1, 0, 1] => Ipv4Addr::from(bytes::<4>(reader)?).to_string(),
        _ => text(counted(reader)?),
    };
    bytes::<2>(reader)?;
    client.write_all(&[5, 0, 0, 1, 0, 0, 0, 0, 0, 0])?;
    Ok(format!("SOCKS {host} {credentials}"))
}

fn bytes<const N: usize>(reader: &mut impl Read) -> io::Result<[u8; N]> {
    let mut bytes = [0; N];
    reader.read_exact(&mut bytes)?;
    Ok(bytes)
}

/// Bytes that follow their count.
fn counted(reader: &mut impl Read) -> io::Result<Vec<u8>> {
    let [count] = bytes(reader)?;
    let mut bytes = vec![0; count.into()];
    reader.read_exact(&mut bytes)?;
    Ok(bytes)
}
