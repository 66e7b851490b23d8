use std::time::Duration;

use serde::Serialize;

#[derive(Clone, Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot connect: {reason}")]
    Connect { reason: String, help: &'static str },
    /// sshd closed the connection before authentication, so it is safe to try again.
    #[error("cannot connect: {0}")]
    TooManyLogins(String),
    #[error("its sudo requires a terminal, for which this machine has no open file to spare")]
    NoFileForTerminal,
    #[error("the connection was lost: {0}")]
    Lost(String),
    #[error("the command exited with status {}", .0.status)]
    Failed(Failure),
    #[error("`{command}` did not finish in {} s", limit.as_secs())]
    TimedOut { command: String, limit: Duration },
    #[error("cannot forward a port over SSH: {0}")]
    Forward(String),
    #[error("sshd forbids TCP forwarding, which the installer needs to reach the API")]
    ForwardingForbidden,
    #[error("cannot understand the host's answer about {0}")]
    Unreadable(&'static str),
}

impl Error {
    pub fn help(&self) -> Option<&'static str> {
        match self {
            Self::Connect { help, .. } => Some(help),
            Self::TooManyLogins(_) => Some(
                "sshd there, or on the jump host, hangs up before the login: check its MaxStartups and /etc/hosts.deny",
            ),
            Self::ForwardingForbidden => Some(
                "set `AllowTcpForwarding local` in sshd_config on the masters, and drop any no-port-forwarding from the key",
            ),
            _ => None,
        }
    }
}

/// A command that ran and failed.
#[derive(Clone, Debug, Serialize)]
pub struct Failure {
    pub command: String,
    pub status: i32,
    pub output: String,
}
