//! Loopback ports that no two tests can both get.

use std::net::{Ipv4Addr, SocketAddr, TcpListener, UdpSocket};

use tokio::net::TcpSocket;

use crate::{Result, random};

/// A TCP port for a server that binds it by number.
///
/// Holding the UDP port of the same number, until this process ends, keeps every other test off it.
/// It is below the range that the kernel gives to clients, so none takes it while a server
/// restarts.
pub(crate) fn reserve_port() -> Result<u16> {
    for _ in 0..100 {
        let port = 15_000 + (random() % 15_000) as u16;
        let address = (Ipv4Addr::LOCALHOST, port);
        if let Ok(reservation) = UdpSocket::bind(address)
            && TcpListener::bind(address).is_ok()
        {
            std::mem::forget(reservation);
            return Ok(port);
        }
    }
    Err("no loopback port is free".into())
}

/// A loopback port that refuses connections. It is bound without listening, so no other test can
/// get it while this value lasts.
pub struct ClosedPort(TcpSocket);

impl Default for ClosedPort {
    fn default() -> Self {
        let socket = TcpSocket::new_v4().unwrap();
        socket.bind((Ipv4Addr::LOCALHOST, 0).into()).unwrap();
        Self(socket)
    }
}

impl ClosedPort {
    /// Its address.
    pub fn address(&self) -> SocketAddr {
        self.0.local_addr().unwrap()
    }
}
