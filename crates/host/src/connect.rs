//! Starting the one process that carries everything to a host.
//!
//! Over SSH that process is both the shell's channel and the multiplexing master for port
//! forwards. It ends when its input closes, so it cannot outlive a killed installer.

use std::{
    env,
    fs::Permissions,
    os::unix::fs::PermissionsExt as _,
    path::PathBuf,
    sync::{Arc, Mutex, OnceLock, PoisonError},
    time::{Duration, Instant},
};

use tempfile::TempDir;
use tokio::{process::Command, time::timeout};

use crate::{
    Error, HostName, Lock, Output, Privilege, Script, Ssh, Target, Transport, askpass,
    diagnose::diagnose,
    process::{self, Messages, Terminal},
    quote,
    shell::{BOOTSTRAP, PROMPT, Request, Shell},
};

const LOGIN_LIMIT: Duration = Duration::from_secs(45);
const AS_LOGGED_IN: &str = r#"exec /bin/bash -c "$0""#;
const WITH_SUDO: &str =
    r#"[ "$(id -u)" = 0 ] && exec /bin/bash -c "$0"; LC_ALL=C exec "$@" /bin/bash -c "$0" 2>&1"#;

/// A shell on a host, in which any number of scripts run side by side.
pub struct Connection {
    target: Target,
    login: Mutex<Arc<Login>>,
    /// Who took the lock over this connection.
    pub(crate) holder: OnceLock<String>,
}

pub(crate) struct Login {
    shell: Shell,
    /// Holds ssh's control socket, its messages and the forwards' sockets.
    pub(crate) folder: TempDir,
    pub(crate) terminal: Terminal,
    pub(crate) messages: Messages,
}

impl Login {
    async fn open(target: &Target) -> Result<Self, Error> {
        let gave_password =
            matches!(&target.transport, Transport::Ssh(ssh) if ssh.password.is_some());
        match Self::attempt(target, Terminal::None).await {
            Err(said) if said.contains("must have a tty") => {
                Self::attempt(target, Terminal::Pty).await
            }
            other => other,
        }
        .map_err(|said| diagnose(&said, gave_password))
    }

    async fn attempt(target: &Target, terminal: Terminal) -> Result<Self, String> {
        let (words, sudo_password) = match &target.privilege {
            Privilege::AsLoggedIn => (vec!["-c", AS_LOGGED_IN, BOOTSTRAP], None),
            Privilege::Sudo(sudo) => {
                let program = sudo.program.as_deref().unwrap_or("sudo");
                let asking = if sudo.password.is_some() { "-S" } else { "-n" };
                (
                    vec!["-c", WITH_SUDO, BOOTSTRAP, program, asking, "-H", "-p", PROMPT],
                    sudo.password.as_ref(),
                )
            }
        };
        // Not TMPDIR: a socket's path is limited to about 100 bytes.
        let folder = tempfile::Builder::new()
            .prefix("install-")
            .permissions(Permissions::from_mode(0o700))
            .tempdir_in("/tmp")
            .map_err(|error| format!("cannot make a folder for ssh's socket: {error}"))?;
        let (command, _askpass) = match &target.transport {
            Transport::Local => {
                let mut command = Command::new("/bin/sh");
                command.args(words).process_group(0);
                (command, None)
            }
            Transport::Ssh(settings) => {
                let mut command = ssh(settings, control_socket(&folder), terminal);
                let words: Vec<_> = words.into_iter().map(quote).collect();
                command.arg(format!("/bin/sh {}", words.join(" ")));
                let serve = |password| askpass::serve(&mut command, folder.path(), password);
                let askpass = settings
                    .password
                    .as_ref()
                    .map(serve)
                    .transpose()
                    .map_err(|error| format!("cannot offer ssh the password: {error}"))?;
                (command, askpass)
            }
        };
        tracing::debug!(host = %target.name, command = ?command.as_std(), "connecting");
        let program = command.as_std().get_program().display().to_string();
        let messages = Messages::within(&folder);
        let (mut process, input, output) = process::start(command, terminal, &messages)
            .map_err(|error| format!("cannot run {program}: {error}"))?;
        let said = match timeout(LOGIN_LIMIT, Shell::start(input, output, sudo_password)).await {
            Ok(Ok(shell)) => return Ok(Self { shell, folder, terminal, messages }),
            Ok(Err(noise)) => noise,
            Err(_) => format!("timed out: no shell after {} s", LOGIN_LIMIT.as_secs()),
        };
        let last_words = messages.last_words().await;
        let _ = process.start_kill();
        Err(format!("{said}\n{last_words}"))
    }
}

impl Connection {
    pub async fn open(target: &Target) -> Result<Self, Error> {
        let login = Mutex::new(Login::open(target).await?.into());
        Ok(Self { target: target.clone(), login, holder: OnceLock::new() })
    }

    /// Logs in anew, as after a reboot, and takes the lock again if it had it.
    pub async fn reopen(&self) -> Result<(), Error> {
        let login = Login::open(&self.target).await?;
        if let Some(holder) = self.holder.get() {
            let answer = login.shell.request(Request::Lock { holder }).await;
            // Until the host has seen the old login end, that one holds the lock.
            if !answer.is_some_and(|it| {
                matches!(Lock::of(&it), Ok(Lock::Taken | Lock::TakenWithLeftovers))
            }) {
                return Err(Error::Lost("its lock could not be taken again".into()));
            }
        }
        *self.login.lock().unwrap_or_else(PoisonError::into_inner) = login.into();
        Ok(())
    }

    pub(crate) fn login(&self) -> Arc<Login> {
        self.login.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }

    pub(crate) fn is_local(&self) -> bool {
        matches!(self.target.transport, Transport::Local)
    }

    pub fn name(&self) -> &HostName {
        &self.target.name
    }

    /// Runs a script that must succeed.
    pub async fn run(&self, script: &Script) -> Result<Output, Error> {
        script.check(self.try_run(script).await?)
    }

    /// Runs a script and returns its output, whatever its exit status.
    pub async fn try_run(&self, script: &Script) -> Result<Output, Error> {
        let started = Instant::now();
        let output = timeout(script.limit, self.request(Request::Run(script)))
            .await
            .map_err(|_| Error::TimedOut { command: script.to_string(), limit: script.limit })??;
        tracing::debug!(
            host = %self.name(),
            status = output.status,
            ms = started.elapsed().as_millis(),
            "$ {}",
            format!("{script}\n{}", secret::scrub_foreign(&script.shown(&output))).trim_end(),
        );
        Ok(output)
    }

    pub(crate) async fn request(&self, request: Request<'_>) -> Result<Output, Error> {
        let login = self.login();
        match login.shell.request(request).await {
            Some(output) => Ok(output),
            None => {
                let said = login.messages.last_words().await;
                Err(Error::Lost(said.lines().last().unwrap_or("the shell ended").to_owned()))
            }
        }
    }
}

pub(crate) fn control_socket(folder: &TempDir) -> PathBuf {
    folder.path().join("control")
}

/// ssh keeps the first value of an option: what we rely on comes before the user's arguments,
/// what is only our default after them.
fn ssh(settings: &Ssh, socket: PathBuf, terminal: Terminal) -> Command {
    // In its own process group, ssh misses Ctrl-C, so the installer can shut down cleanly.
    let mut command;
    if settings.password.is_some() {
        // Before 8.4, ssh ignores SSH_ASKPASS if it has a terminal. `setsid` detaches it.
        command = Command::new("setsid");
        command.args(["ssh", "-oBatchMode=no", "-oNumberOfPasswordPrompts=1"]);
    } else {
        command = Command::new("ssh");
        command.arg("-oBatchMode=yes").process_group(0);
    }
    command.args([
        "-oControlMaster=yes",
        "-oControlPersist=no",
        "-oEscapeChar=none",
        // At a quieter level ssh would not say why a login or a forward was refused.
        "-oLogLevel=INFO",
    ]);
    // Batch mode does not reach a jump host's ssh, whose question on the terminal would hang.
    if env::var_os("SSH_ASKPASS").is_none() {
        command.env("SSH_ASKPASS", "/bin/false");
    }
    command.env("SSH_ASKPASS_REQUIRE", "force");
    command.arg(format!("-oControlPath={}", socket.display()));
    command.args(&settings.first_arguments);
    command.args(settings.port.map(|port| format!("-p{port}")));
    if let Some(user) = &settings.user {
        command.arg("-l").arg(user);
    }
    if let Some(key) = &settings.key {
        command.arg("-i").arg(key);
    }
    command.args(&settings.arguments);
    command.args(["-oConnectTimeout=15", "-oServerAliveInterval=10", "-oServerAliveCountMax=3"]);
    command.arg(if terminal == Terminal::Pty { "-tt" } else { "-T" });
    command.arg("--").arg(&settings.address);
    command
}
