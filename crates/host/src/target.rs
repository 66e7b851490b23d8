use std::path::PathBuf;

use secret::Secret;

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

/// SSH settings. Those that are unset come from the user's own SSH configuration.
#[derive(Clone, Debug, Default)]
pub struct Ssh {
    pub address: String,
    pub port: Option<u16>,
    pub user: Option<String>,
    pub key: Option<PathBuf>,
    pub password: Option<Secret>,
    /// Before the port, the user and `arguments`. ssh keeps the first value of each option.
    pub first_arguments: Vec<String>,
    pub arguments: Vec<String>,
}

#[derive(Clone, Debug)]
pub enum Privilege {
    /// Use sudo, unless the login is root already.
    Sudo(Sudo),
    AsLoggedIn,
}

#[derive(Clone, Debug, Default)]
pub struct Sudo {
    /// In place of `sudo`, with the same options.
    pub program: Option<String>,
    pub password: Option<Secret>,
}
