//! The standard streams of a connection's process. They use one socket and a log file: with three
//! pipes, the bastion's limit on open files would allow only a third as many hosts.

use std::{
    fs::{self, File},
    io,
    os::{fd::OwnedFd, unix::net},
    path::PathBuf,
    time::Duration,
};

use tempfile::TempDir;
use tokio::{
    net::{
        UnixStream,
        unix::{OwnedReadHalf, OwnedWriteHalf},
    },
    process::{Child, Command},
};

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Terminal {
    None,
    Pty,
}

/// The file that collects ssh's own stderr.
#[derive(Clone)]
pub(crate) struct Messages(PathBuf);

impl Messages {
    pub(crate) fn within(folder: &TempDir) -> Self {
        Self(folder.path().join("messages"))
    }

    pub(crate) fn so_far(&self) -> String {
        String::from_utf8_lossy(&fs::read(&self.0).unwrap_or_default()).into_owned()
    }

    /// Reads the messages after a short pause, so that an exiting process can finish writing them.
    pub(crate) async fn last_words(&self) -> String {
        tokio::time::sleep(Duration::from_millis(100)).await;
        self.so_far()
    }
}

/// The process, its input and its output.
pub(crate) fn start(
    mut command: Command,
    terminal: Terminal,
    messages: &Messages,
) -> io::Result<(Child, OwnedWriteHalf, OwnedReadHalf)> {
    let (output, input, theirs) = socket()?;
    let (input, stdin) = match terminal {
        Terminal::None => (input, theirs.try_clone()?),
        Terminal::Pty => relay()?,
    };
    let errors = File::options().create(true).append(true).open(&messages.0)?;
    Ok((command.stdin(stdin).stdout(theirs).stderr(errors).spawn()?, input, output))
}

fn socket() -> io::Result<(OwnedReadHalf, OwnedWriteHalf, OwnedFd)> {
    let (ours, theirs) = net::UnixStream::pair()?;
    ours.set_nonblocking(true)?;
    let (read, write) = UnixStream::from_std(ours)?.into_split();
    Ok((read, write, theirs.into()))
}

/// EOF does not pass through a pty. This relay sends the shell a Ctrl-D when its own input closes,
/// even if the installer was killed. Returns the relay's input and output.
fn relay() -> io::Result<(OwnedWriteHalf, OwnedFd)> {
    let ((_, input, theirs), (output, into_output)) = (socket()?, io::pipe()?);
    let mut command = Command::new("/bin/sh");
    command.args(["-c", r"cat; printf '\004\n'"]).process_group(0);
    command.stdin(theirs).stdout(into_output).stderr(std::process::Stdio::null()).spawn()?;
    Ok((input, output.into()))
}
