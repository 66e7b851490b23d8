//! The installer's end of the protocol that `shell.bash` describes.

use std::{collections::HashMap, fmt::Write as _, sync::Mutex, time::Duration};

use base64::{Engine as _, prelude::BASE64_STANDARD};
use secret::Secret;
use tokio::{
    io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader},
    net::unix::{OwnedReadHalf, OwnedWriteHalf},
    sync::{mpsc, oneshot},
};

use crate::{Output, Script};

/// What the host is started with: it announces itself, then reads the real program.
/// One line without `'`, `\` or `!`, so that any login shell passes it on unchanged.
pub(crate) const BOOTSTRAP: &str =
    r#"stty raw -echo 2>/dev/null; echo; echo @install ready; read -r s; eval "$(printf %b "$s")""#;
const READY: &[u8] = b"@install ready";
/// The password prompt that sudo is given with `-p`.
pub(crate) const PROMPT: &str = "@install password:";
pub(crate) const WRONG_PASSWORD: &str = "sudo refused the password";
const PROGRAM: &str = include_str!("shell.bash");
/// The host gives up after 60 s of silence.
const HEARTBEAT: Duration = Duration::from_secs(10);

pub(crate) enum Request<'a> {
    Run(&'a Script),
    Lock { holder: &'a str },
    Drain,
}

struct Job {
    id: u64,
    line: String,
    reply: oneshot::Sender<Output>,
}

pub(crate) struct Shell {
    jobs: mpsc::UnboundedSender<Job>,
    sent: Mutex<Sent>,
}

#[derive(Default)]
struct Sent {
    requests: u64,
    /// bash reads a byte at a time, so a file of functions is sent once and then named by number.
    libraries: HashMap<&'static str, usize>,
}

impl Sent {
    fn job(&mut self, request: Request<'_>, reply: oneshot::Sender<Output>) -> Job {
        self.requests += 1;
        let (id, mut line) = (self.requests, String::new());
        let last = match request {
            Request::Run(script) => {
                let mut source = "set -euo pipefail;".to_owned();
                for &functions in &script.functions {
                    let next = self.libraries.len();
                    let number = self.libraries.entry(functions).or_insert_with(|| {
                        line += &format!("define {next} {}\n", escape(functions.as_bytes()));
                        next
                    });
                    source += &format!(r#"eval "$library_{number}";"#);
                }
                let source = escape(format!("{source}{script}").as_bytes());
                format!("run {id} {source} {}\n", escape(&script.input))
            }
            Request::Lock { holder } => format!("lock {id} {}\n", escape(holder.as_bytes())),
            Request::Drain => format!("drain {id}\n"),
        };
        Job { id, line: line + &last, reply }
    }
}

impl Shell {
    /// Skips whatever the login printed. If the shell never comes up, that text is the error.
    pub(crate) async fn start(
        mut input: OwnedWriteHalf,
        output: OwnedReadHalf,
        mut sudo_password: Option<&Secret>,
    ) -> Result<Self, String> {
        let mut output = BufReader::new(output);
        let mut noise = Vec::new();
        while !noise.ends_with(READY) {
            let Ok(byte) = output.read_u8().await else {
                return Err(String::from_utf8_lossy(&noise).into_owned());
            };
            noise.push(byte);
            if noise.ends_with(PROMPT.as_bytes()) {
                noise.clear();
                // Only once, since failures may lock the account.
                let line = format!("{}\n", sudo_password.take().ok_or(WRONG_PASSWORD)?.expose());
                input.write_all(line.as_bytes()).await.map_err(|error| error.to_string())?;
            }
        }
        let (jobs, queue) = mpsc::unbounded_channel();
        tokio::spawn(serve(queue, input, output));
        Ok(Self { jobs, sent: Mutex::default() })
    }

    /// `None` means that the connection is gone.
    pub(crate) async fn request(&self, request: Request<'_>) -> Option<Output> {
        let (reply, answer) = oneshot::channel();
        // Queue under the lock, so that no job is sent before the shell functions that it uses.
        self.sent.lock().map(|mut sent| self.jobs.send(sent.job(request, reply))).ok()?.ok()?;
        answer.await.ok()
    }
}

type Running = HashMap<u64, (Output, oneshot::Sender<Output>)>;

async fn serve(
    mut queue: mpsc::UnboundedReceiver<Job>,
    input: OwnedWriteHalf,
    output: BufReader<OwnedReadHalf>,
) {
    // Writing has its own task, so that a full pipe in one direction never blocks the other.
    let (lines, outgoing) = mpsc::unbounded_channel();
    tokio::spawn(write(input, outgoing));
    let mut incoming = output.split(b'\n');
    let mut running = Running::new();
    loop {
        tokio::select! {
            job = queue.recv() => {
                let Some(job) = job else { return };
                running.insert(job.id, (Output { status: -1, ..Output::default() }, job.reply));
                if lines.send(job.line).is_err() {
                    return;
                }
            }
            line = incoming.next_segment() => {
                let Ok(Some(line)) = line else { return };
                receive(&String::from_utf8_lossy(&line), &mut running);
            }
        }
    }
}

async fn write(mut input: OwnedWriteHalf, mut lines: mpsc::UnboundedReceiver<String>) {
    let mut line = escape(PROGRAM.as_bytes()) + "\n";
    while input.write_all(line.as_bytes()).await.is_ok() {
        line = match tokio::time::timeout(HEARTBEAT, lines.recv()).await {
            Ok(Some(line)) => line,
            Ok(None) => return,
            Err(_) => "\n".to_owned(),
        };
    }
}

/// Lines that are not ours, such as a broadcast on a pty, are passed over.
fn receive(line: &str, running: &mut Running) -> Option<()> {
    let mut fields = line.split_once("@install ")?.1.split_ascii_whitespace();
    let id = fields.next()?.parse().ok()?;
    let (output, _) = running.get_mut(&id)?;
    match fields.next()? {
        "out" => BASE64_STANDARD.decode_vec(fields.next()?, &mut output.stdout).ok(),
        "err" => BASE64_STANDARD.decode_vec(fields.next()?, &mut output.stderr).ok(),
        "exit" => fields.next()?.parse().ok().map(|status| output.status = status),
        "done" => running.remove(&id).and_then(|(output, reply)| reply.send(output).ok()),
        _ => None,
    }
}

/// One word that `printf %b` turns back into the same bytes, without starting a process.
fn escape(bytes: &[u8]) -> String {
    let mut word = String::with_capacity(bytes.len());
    for &byte in bytes {
        if byte.is_ascii_graphic() && byte != b'\\' {
            word.push(char::from(byte));
        } else {
            let _ = write!(word, "\\x{byte:02x}");
        }
    }
    word
}
