//! Giving ssh a password. It takes one only from a terminal or from a program that it runs, so it
//! runs this one, which fetches the password over a private socket: it is in no file, argument or
//! environment.

use std::{env, io, os::unix::net::UnixStream, path::Path, process::ExitCode};

use tokio::{io::AsyncWriteExt as _, net::UnixListener, process::Command, task::JoinSet};

use secret::Secret;

const SOCKET: &str = "INSTALL_ASKPASS";

/// Serves `password` to `ssh` until the result is dropped.
pub(crate) fn serve(
    ssh: &mut Command,
    folder: &Path,
    password: &Secret,
) -> io::Result<JoinSet<()>> {
    let (socket, line) = (folder.join("askpass"), format!("{}\n", password.expose()));
    let listener = UnixListener::bind(&socket)?;
    ssh.env("SSH_ASKPASS", env::current_exe()?).env(SOCKET, socket);
    // Before 8.4, ssh runs the program only if there is a display.
    ssh.env("DISPLAY", env::var_os("DISPLAY").unwrap_or_else(|| "none".into()));
    let mut server = JoinSet::new();
    server.spawn(async move {
        while let Ok((mut client, _)) = listener.accept().await {
            let _ = client.write_all(line.as_bytes()).await;
        }
    });
    Ok(server)
}

/// Answers ssh's question, if that is what this process was started for. Call it first in `main`.
pub fn answer_ssh() -> Option<ExitCode> {
    let socket = env::var_os(SOCKET)?;
    let question = env::args_os().nth(1).unwrap_or_default();
    let pass_on = || io::copy(&mut UnixStream::connect(&socket)?, &mut io::stdout());
    let is_answered = asks_for_password(&question.to_string_lossy()) && pass_on().is_ok();
    Some(if is_answered { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

/// Tells the login prompt from those for host keys, passphrases, second factors and new passwords.
fn asks_for_password(question: &str) -> bool {
    let question = question.trim_end().to_lowercase();
    (question.ends_with("password:") || question.contains("password for "))
        && !question.contains("new password")
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_a_login_is_given_the_password() {
        for (question, expected) in [
            ("a@b's password: ", true),
            ("(a@b) Password: ", true),
            ("Password for a@EXAMPLE.COM: ", true),
            ("Enter passphrase for key '/home/a/password': ", false),
            ("Are you sure you want to continue connecting (yes/no)? ", false),
            ("(a@b) New password: ", false),
        ] {
            assert_eq!(super::asks_for_password(question), expected, "{question}");
        }
    }
}
