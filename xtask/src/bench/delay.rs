//! A slow way to a lab's hosts: relays on loopback, since not every kernel has netem.

use std::io::{Read as _, Write as _};
use std::net::{Ipv4Addr, Shutdown, SocketAddr, TcpListener, TcpStream};
use std::path::PathBuf;
use std::sync::mpsc;
use std::time::{Duration, Instant};
use std::{fs, io, thread};

use anyhow::Result;
use serde_json::json;

use crate::lab::Lab;

/// The relays last as long as this process.
pub struct Delay {
    ssh_config: PathBuf,
}

impl Delay {
    pub fn start(lab: &Lab, round_trip: Duration) -> Result<Self> {
        let mut config = String::new();
        for host in lab.hosts() {
            let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
            let (name, port) = (host.name(), listener.local_addr()?.port());
            config +=
                &format!("Host {name}\nHostName 127.0.0.1\nPort {port}\nHostKeyAlias {name}\n");
            let sshd = SocketAddr::from((host.address(), 22));
            thread::spawn(move || {
                listener.incoming().try_for_each(|it| relay(it?, sshd, round_trip))
            });
        }
        let ssh_config = lab.folder().join("delayed_ssh_config");
        fs::write(&ssh_config, config + &fs::read_to_string(lab.ssh_config())?)?;
        Ok(Self { ssh_config })
    }

    /// The value of an `-e` that goes this way.
    pub fn variables(&self) -> String {
        json!({ "ansible_ssh_common_args": format!("-F {}", self.ssh_config.display()) })
            .to_string()
    }
}

fn relay(client: TcpStream, sshd: SocketAddr, round_trip: Duration) -> io::Result<()> {
    // TCP's own handshake.
    thread::sleep(round_trip);
    let server = TcpStream::connect(sshd)?;
    carry(client.try_clone()?, server.try_clone()?, round_trip / 2)?;
    carry(server, client, round_trip / 2)
}

fn carry(mut from: TcpStream, mut to: TcpStream, delay: Duration) -> io::Result<()> {
    to.set_nodelay(true)?;
    let (sender, in_flight) = mpsc::channel();
    thread::spawn(move || {
        let mut buffer = vec![0; 1 << 16];
        while let Ok(length @ 1..) = from.read(&mut buffer)
            && sender.send((Instant::now() + delay, buffer[..length].to_vec())).is_ok()
        {}
    });
    thread::spawn(move || {
        for (due, bytes) in in_flight {
            thread::sleep(due.saturating_duration_since(Instant::now()));
            to.write_all(&bytes)?;
        }
        to.shutdown(Shutdown::Write)
    });
    Ok(())
}
