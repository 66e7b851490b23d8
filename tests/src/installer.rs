//! Running the binary as an operator would, from a bastion with a state folder of its own.

use std::{
    env,
    ffi::OsStr,
    fs,
    io::Write as _,
    path::{Path, PathBuf},
    process::{Child, Command, Stdio},
    time::Instant,
};

use serde_json::Value;
use tempfile::{NamedTempFile, TempDir};

use crate::{Helm, Run, assert_no_secret, files_under, retry};

/// Several times what an install takes on a small machine.
const RUN_SECONDS: u64 = 900;

/// Cargo names only a package's own binaries to its tests, so this is found beside them.
pub fn binary() -> PathBuf {
    let path = env::current_exe().unwrap().ancestors().nth(2).unwrap().join("install");
    assert!(path.exists(), "{} is missing: run `cargo build` first", path.display());
    path
}

/// Runs in a folder of its own, where the inventory is `hosts`.
pub struct Installer {
    folder: TempDir,
    inventory: String,
    overrides: Option<PathBuf>,
    helm: Option<PathBuf>,
}

impl Installer {
    pub fn new(inventory: impl Into<String>) -> Self {
        let folder = TempDir::new().unwrap();
        let installer = Self { folder, inventory: inventory.into(), overrides: None, helm: None };
        installer.set(&[]);
        // Hides this machine's own settings.
        installer.configure("");
        installer
    }

    /// Each command gets the text of `file` as its first `-e`.
    pub(crate) fn overridden_by(self, file: PathBuf) -> Self {
        Self { overrides: Some(file), ..self }
    }

    pub fn with_helm(self, helm: Helm) -> Self {
        Self { helm: Some(helm.folder().unwrap()), ..self }
    }

    /// Makes the inventory the first one with these lines after it.
    pub fn set(&self, lines: &[&str]) -> &Self {
        let text = format!("{}{}\n", self.inventory, lines.join("\n"));
        fs::write(self.folder().join("hosts"), text).unwrap();
        self
    }

    /// Writes the folder's `ansible.cfg`.
    pub fn configure(&self, text: impl AsRef<[u8]>) -> &Self {
        fs::write(self.folder().join("ansible.cfg"), text).unwrap();
        self
    }

    pub fn folder(&self) -> &Path {
        self.folder.path()
    }

    /// Makes `STEM.crt` and `STEM.key` for `name`, and returns the mapping that names them.
    pub fn certificate(&self, stem: &str, name: &str) -> String {
        let arguments = format!(
            "req -x509 -newkey rsa:2048 -nodes -keyout {stem}.key -out {stem}.crt -subj /CN={stem} -addext subjectAltName=DNS:{name}"
        );
        Run::from(self.on_bastion("openssl").args(arguments.split(' ')).output().unwrap()).exits(0);
        format!("{{'certfile': '{stem}.crt', 'keyfile': '{stem}.key'}}")
    }

    /// The logs and the journal.
    pub fn state(&self) -> PathBuf {
        self.folder().join("state")
    }

    /// `arguments` are split as a shell would. No `-i` is added.
    pub fn command(&self, arguments: &str) -> Command {
        let mut command = self.on_bastion(binary());
        let mut words = shlex::split(arguments).unwrap();
        if let Some(file) = &self.overrides {
            words.insert(0, format!("--extra-vars={}", fs::read_to_string(file).unwrap()));
        }
        command.args(words);
        command
    }

    fn on_bastion(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command.current_dir(self.folder());
        for name in inventory::settings::VARIABLES.iter().chain(&["CLICOLOR_FORCE"]) {
            command.env_remove(name);
        }
        if let Some(folder) = &self.helm {
            command.env("PATH", format!("{}:{}", folder.display(), env::var("PATH").unwrap()));
            command.env("XDG_CACHE_HOME", self.folder().join("cache"));
        }
        command.env("XDG_STATE_HOME", self.state()).stdin(Stdio::null());
        command
    }

    /// Starts `install ARGUMENTS -i hosts`.
    pub fn spawn(&self, arguments: &str) -> Running {
        Running::start(&mut self.command(&format!("{arguments} -i hosts")))
    }

    pub fn run(&self, arguments: &str) -> Run {
        self.spawn(arguments).wait()
    }

    /// Like [`Installer::run`], with the released binary that `RELEASED_INSTALL` names.
    pub fn released(&self, arguments: &str) -> Run {
        let program = env::var_os("RELEASED_INSTALL").expect("RELEASED_INSTALL names a binary");
        let words = shlex::split(arguments).unwrap();
        Running::start(self.on_bastion(program).args(words).args(["-i", "hosts"])).wait()
    }

    /// Like [`Installer::run`], after `ulimit FLAGS`.
    pub fn limited(&self, flags: &str, arguments: &str) -> Run {
        let line = format!(r#"ulimit {flags}; exec "$0" {arguments} -i hosts"#);
        self.on_bastion("bash").args(["-c", &line]).arg(binary()).output().unwrap().into()
    }

    /// Like [`Installer::run`], with a terminal. All that it shows is in `stdout`.
    pub fn on_terminal(&self, arguments: &str) -> Run {
        self.terminal(arguments).output().unwrap().into()
    }

    /// Like [`Installer::on_terminal`], typing each answer once its question is shown.
    pub fn answering(&self, arguments: &str, dialogue: &[(&str, &str)]) -> Run {
        let mut running = Running::start(self.terminal(arguments).stdin(Stdio::piped()));
        let mut keyboard = running.child.stdin.take().unwrap();
        for (question, answer) in dialogue {
            running.await_text(question);
            writeln!(keyboard, "{answer}").unwrap();
        }
        running.wait()
    }

    fn terminal(&self, arguments: &str) -> Command {
        let line = format!("{} {arguments} -i hosts", host::quote(&binary().to_string_lossy()));
        let mut script = self.on_bastion("script");
        script.env("TERM", "xterm").args(["-qec", &line, "/dev/null"]);
        script
    }

    pub fn json(&self, arguments: &str) -> Run {
        self.run(&format!("{arguments} --output json"))
    }

    #[track_caller]
    pub fn assert_state_holds_no_secret(&self) {
        let files = files_under(&self.state());
        files.iter().for_each(|(path, text)| assert_no_secret(&path.to_string_lossy(), text));
    }
}

/// A run that is under way. Dropping it kills it.
pub struct Running {
    child: Child,
    stdout: NamedTempFile,
    stderr: NamedTempFile,
}

impl Running {
    fn start(command: &mut Command) -> Self {
        let [stdout, stderr] = [(); 2].map(|()| NamedTempFile::new().unwrap());
        command.stdout(stdout.reopen().unwrap()).stderr(stderr.reopen().unwrap());
        Self { child: command.spawn().unwrap(), stdout, stderr }
    }

    pub fn id(&self) -> u32 {
        self.child.id()
    }

    /// Sends a signal by its name, such as `INT`.
    pub fn signal(&self, name: &str) {
        let kill = Command::new("sh").arg("-c").arg(format!("kill -{name} {}", self.id())).status();
        assert!(kill.unwrap().success());
    }

    /// Waits for a JSON event of this kind that `matches`.
    #[track_caller]
    pub fn await_event(&mut self, kind: &str, matches: impl Fn(&Value) -> bool) {
        self.await_output(kind, |run| run.events(kind).iter().any(&matches));
    }

    #[track_caller]
    pub fn await_text(&mut self, words: &str) {
        self.await_output(words, |run| run.text().contains(words));
    }

    /// `kill -9`.
    pub fn kill(mut self) -> Run {
        self.child.kill().unwrap();
        self.wait()
    }

    pub fn wait(mut self) -> Run {
        let started = Instant::now();
        retry("the run to end", RUN_SECONDS, || match self.child.try_wait().unwrap() {
            Some(status) => Ok(self.so_far(status.code())),
            // Reading all that it said at each poll would take a good part of the machine.
            None if started.elapsed().as_secs() + 1 < RUN_SECONDS => Err(String::new()),
            None => Err(self.so_far(None).to_string()),
        })
    }

    #[track_caller]
    fn await_output(&mut self, what: &str, seen: impl Fn(&Run) -> bool) {
        assert!(self.until(seen), "the run ended without {what}\n{}", self.so_far(None));
    }

    /// Whether the run's output came to be `seen` before it ended.
    #[track_caller]
    pub fn until(&mut self, seen: impl Fn(&Run) -> bool) -> bool {
        retry("the run to get on", RUN_SECONDS, || {
            let ended = self.child.try_wait().unwrap();
            let run = self.so_far(ended.and_then(|status| status.code()));
            let is_seen = seen(&run);
            if is_seen || ended.is_some() { Ok(is_seen) } else { Err(run.to_string()) }
        })
    }

    fn so_far(&self, code: Option<i32>) -> Run {
        let read = |file| String::from_utf8_lossy(&fs::read(file).unwrap()).into_owned();
        Run { code, stdout: read(&self.stdout), stderr: read(&self.stderr) }
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
