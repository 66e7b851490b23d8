//! How each host is reached.

use std::{num::NonZeroU16, path::PathBuf};

use host::{HostName, Privilege, Ssh, Sudo, Target, Transport};
use secret::Secret;

use crate::variables::*;

/// From the command line and `ansible.cfg`. As in Ansible, the inventory's variables outrank these.
#[derive(Clone, Debug, Default)]
pub struct Login {
    pub user: Option<String>,
    pub port: Option<u16>,
    pub key: Option<PathBuf>,
    pub password: Option<Secret>,
    pub sudo_password: Option<Secret>,
    pub sudo_program: Option<String>,
    pub arguments: Vec<String>,
    pub common_arguments: Vec<String>,
    pub extra_arguments: Vec<String>,
    pub connect_seconds: Option<NonZeroU16>,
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
    let privilege = if vars.get(&BECOME).unwrap_or(true) {
        Privilege::Sudo(sudo(vars, login))
    } else {
        Privilege::AsLoggedIn
    };
    Target { name: HostName::new(&vars.host.name), transport, privilege }
}

fn sudo(vars: Vars, login: &Login) -> Sudo {
    for (variable, only) in [(&BECOME_METHOD, "sudo"), (&BECOME_USER, "root")] {
        if vars.get(variable).is_some_and(|given| given.0 != only) {
            vars.reject(variable, format!("must be {only}; install supports no other"));
        }
    }
    Sudo {
        program: vars
            .get(&BECOME_PROGRAM)
            .map(|word| word.0)
            .or_else(|| login.sudo_program.clone()),
        password: vars.get(&BECOME_PASSWORD).or_else(|| login.sudo_password.clone()),
    }
}

fn ssh(vars: Vars, login: &Login) -> Ssh {
    let words = |variable| {
        let split = shlex::split(&vars.get::<String>(variable)?);
        split.ok_or_else(|| vars.reject(variable, "has a quote that is not closed")).ok()
    };
    let mut arguments = words(&SSH_COMMON_ARGS).unwrap_or_else(|| {
        let jump = super::from_kubespray::jump(vars, login);
        login.common_arguments.iter().cloned().chain(jump).collect()
    });
    arguments.extend(words(&SSH_EXTRA_ARGS).unwrap_or_else(|| login.extra_arguments.clone()));
    let checks_key = vars.get(&HOST_KEY_CHECKING).unwrap_or(!login.skip_host_key_check);
    arguments.extend((!checks_key).then(|| "-oStrictHostKeyChecking=no".to_owned()));
    let seconds = vars.get(&TIMEOUT).or(login.connect_seconds);
    arguments.extend(seconds.map(|seconds| format!("-oConnectTimeout={seconds}")));
    Ssh {
        address: vars.get(&HOST).map_or_else(|| vars.host.name.clone(), |word| word.0),
        port: vars.get(&PORT).map(u16::from).or(login.port),
        user: vars.get(&USER).map(|word| word.0).or_else(|| login.user.clone()),
        key: vars
            .get(&PRIVATE_KEY)
            .filter(|path| !path.is_empty())
            .map(PathBuf::from)
            .or_else(|| login.key.clone()),
        password: vars.get(&PASSWORD).or_else(|| login.password.clone()),
        first_arguments: words(&SSH_ARGS).unwrap_or_else(|| login.arguments.clone()),
        arguments,
    }
}
