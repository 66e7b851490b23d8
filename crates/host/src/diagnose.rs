//! Why a login failed.

use crate::{Error, shell::WRONG_PASSWORD};

const DENIED: &str = "Permission denied (";
const TURNED_AWAY: [&str; 3] =
    ["exchange_identification", "Connection closed by", "Connection reset by"];

/// Picks the line that names the cause out of banners and warnings.
pub(crate) fn diagnose(said: &str, gave_password: bool) -> Error {
    const CAUSES: &[(&str, &str)] = &[
        (
            "IDENTIFICATION HAS CHANGED",
            "if the host was rebuilt, remove its old key with `ssh-keygen -R`",
        ),
        (
            "Host key verification failed",
            "the host's key is not in known_hosts: log in once with ssh to accept it",
        ),
        (
            DENIED,
            "the host refused the key: check ansible_user, ansible_ssh_private_key_file and the SSH agent, or give a password with -k",
        ),
        (
            "password is required",
            "give it with -K or ansible_become_password, or give this user NOPASSWD in sudoers",
        ),
        (WRONG_PASSWORD, "check what -K or ansible_become_password gives"),
        ("not in the sudoers", "add this user to sudoers, or log in as root"),
        ("is not allowed to execute", "let this user run /bin/bash in sudoers, or log in as root"),
        ("must have a tty", "run the installer as root, or turn off requiretty for this user"),
        (
            "Could not resolve hostname",
            "correct the name, or set ansible_host to the host's address",
        ),
        ("Connection refused", "check that sshd runs there, and ansible_port"),
        ("No route to host", "check that the host is up, and its address"),
        ("timed out", "check that the host is up and that nothing filters its SSH port"),
        ("Too many open files", "raise the limit with `ulimit -n`"),
        ("open failed", "check that the jump host reaches this one, and allows forwarding"),
    ];
    let line_with = |words: &str| said.lines().find(|line| line.contains(words));
    let tidy = |line: &str| line.trim_matches(['@', ' ', '\r']).to_owned();
    let known = CAUSES.iter().find_map(|&(words, help)| Some((line_with(words)?, help)));
    // `TURNED_AWAY` lines also follow a jump host's own errors, so a known cause wins over them.
    if let (None, Some(line)) = (known, TURNED_AWAY.into_iter().find_map(line_with)) {
        return Error::TooManyLogins(tidy(line));
    }
    let (reason, help) = known.unwrap_or_else(|| {
        let last = said.trim().lines().last().unwrap_or("the login ended without a word");
        (last, "check that `ssh` to this host gives a shell, and that it has /bin/bash")
    });
    let help = if gave_password && reason.contains(DENIED) {
        "the host refused the password: check ansible_user and ansible_password or -k, and that sshd takes passwords"
    } else {
        help
    };
    Error::Connect { reason: tidy(reason), help }
}
