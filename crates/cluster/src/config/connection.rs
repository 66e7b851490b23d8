//! How each host is reached.

use std::path::PathBuf;

use host::{HostName, Privilege, Ssh, Target, Transport};

use crate::variables::{
    BECOME, CONNECTION, HOST, PORT, PRIVATE_KEY, SSH_COMMON_ARGS, SSH_EXTRA_ARGS, USER, Vars,
};

/// From the command line. As in Ansible, the inventory's variables outrank these.
#[derive(Clone, Debug, Default)]
pub struct Login {
    pub user: Option<String>,
    pub key: Option<PathBuf>,
    pub common_arguments: Vec<String>,
    pub skip_host_key_check: bool,
}

pub(super) fn read(vars: Vars, login: &Login) -> Target {
    let transport = match vars.get(&CONNECTION).as_ref().map_or("ssh", |word| &word.0) {
        "local" => Transport::Local,
        "ssh" | "smart" | "paramiko" => Transport::Ssh(ssh(vars, login)),
        _ => {
            vars.reject(&CONNECTION, "must be ssh or local");
            Transport::Local
        }
    };
    let privilege =
        if vars.get(&BECOME).unwrap_or(true) { Privilege::Sudo } else { Privilege::AsLoggedIn };
    Target { name: HostName::new(&vars.host.name), transport, privilege }
}

fn ssh(vars: Vars, login: &Login) -> Ssh {
    let words = |variable| {
        let split = shlex::split(&vars.get::<String>(variable)?);
        split.ok_or_else(|| vars.reject(variable, "has a quote that is not closed")).ok()
    };
    let mut arguments = words(&SSH_COMMON_ARGS).unwrap_or_else(|| login.common_arguments.clone());
    arguments.extend(words(&SSH_EXTRA_ARGS).unwrap_or_default());
    arguments.extend(login.skip_host_key_check.then(|| "-oStrictHostKeyChecking=no".to_owned()));
    Ssh {
        address: vars.get(&HOST).map_or_else(|| vars.host.name.clone(), |word| word.0),
        port: vars.get(&PORT).map(u16::from),
        user: vars.get(&USER).map(|word| word.0).or_else(|| login.user.clone()),
        key: vars
            .get(&PRIVATE_KEY)
            .filter(|path| !path.is_empty())
            .map(PathBuf::from)
            .or_else(|| login.key.clone()),
        arguments,
    }
}
