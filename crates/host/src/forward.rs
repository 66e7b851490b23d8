//! Reaching a port that only the host itself can reach.

use std::{
    io,
    net::{Ipv4Addr, SocketAddr},
    path::PathBuf,
};

use openssh::{ForwardType, Session, Socket};
use tokio::net::{TcpStream, UnixStream};

use crate::{Connection, Error, connect::control_socket, process::Messages};

/// A forward to a port on a host's loopback. Its local end is a private Unix socket, so no other
/// user of the bastion can use it.
#[derive(Clone)]
pub struct Tunnel(End);

#[derive(Clone)]
enum End {
    Local(SocketAddr),
    Forwarded { socket: PathBuf, messages: Messages },
}

impl Tunnel {
    pub async fn connect(&self) -> io::Result<UnixStream> {
        match &self.0 {
            End::Forwarded { socket, .. } => UnixStream::connect(socket).await,
            // Relayed, so that callers have one type of stream.
            End::Local(address) => {
                let (mut server, (near, mut far)) =
                    (TcpStream::connect(address).await?, UnixStream::pair()?);
                server.set_nodelay(true)?;
                tokio::spawn(
                    async move { tokio::io::copy_bidirectional(&mut far, &mut server).await },
                );
                Ok(near)
            }
        }
    }

    /// Fails if sshd forbids forwarding. That shows only on first use, in ssh's own messages.
    pub fn check_permitted(&self) -> Result<(), Error> {
        match &self.0 {
            End::Forwarded { messages, .. }
                if messages.so_far().contains("administratively prohibited") =>
            {
                Err(Error::ForwardingForbidden)
            }
            _ => Ok(()),
        }
    }
}

impl Connection {
    pub async fn tunnel(&self, port: u16) -> Result<Tunnel, Error> {
        let address = SocketAddr::from((Ipv4Addr::LOCALHOST, port));
        if self.is_local {
            return Ok(Tunnel(End::Local(address)));
        }
        let socket = self.folder.path().join(port.to_string());
        let session = Session::resume_mux(control_socket(&self.folder).into(), None);
        let listen = Socket::UnixSocket { path: socket.as_path().into() };
        let result = session.request_port_forward(ForwardType::Local, listen, address).await;
        // The ssh control master also carries the shell, so the session must not close it.
        session.detach();
        result.map_err(|error| Error::Forward(error.to_string()))?;
        Ok(Tunnel(End::Forwarded { socket, messages: self.messages.clone() }))
    }
}
