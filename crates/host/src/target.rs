use std::path::PathBuf;

use crate::HostName;

/// How to reach a host and become root on it.
#[derive(Clone, Debug)]
pub struct Target {
    pub name: HostName,
    pub transport: Transport,
    pub privilege: Privilege,
}

#[derive(Clone, Debug)]
pub enum Transport {
    Local,
    Ssh(Ssh),
}

/// What is left unset here, the user's own SSH configuration decides.
#[derive(Clone, Debug, Default)]
pub struct Ssh {
    pub address: String,
    pub port: Option<u16>,
    pub user: Option<String>,
    pub key: Option<PathBuf>,
    pub arguments: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Privilege {
    /// Use sudo, unless the login is root already.
    Sudo,
    AsLoggedIn,
}
