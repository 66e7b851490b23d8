//! Ansible Vault: the passwords that the user gave, and what they open.

mod envelope;

use std::fmt;
use std::path::{Path, PathBuf};

use self::envelope::Envelope;
use crate::program::{self, Terminal};
use crate::{Error, file};

/// The passwords to try on whatever is encrypted, whichever vault ID it is labelled with.
#[derive(Clone, Default)]
pub struct Vault {
    passwords: Vec<Vec<u8>>,
}

impl fmt::Debug for Vault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Vault").finish_non_exhaustive()
    }
}

/// What `--vault-id` takes: `LABEL@SOURCE`, or a source alone.
#[derive(Clone, Debug)]
pub struct VaultId {
    pub label: String,
    /// A file or a program. `None` if the password is to be asked for.
    pub file: Option<PathBuf>,
}

impl VaultId {
    const DEFAULT_LABEL: &str = "default";
    const PROMPT: &str = "prompt";

    pub fn of_file(file: PathBuf) -> Self {
        Self { label: Self::DEFAULT_LABEL.into(), file: Some(file) }
    }

    pub(crate) fn split(text: &str) -> (&str, &str) {
        let (label, source) = text.split_once('@').unwrap_or(("", text));
        (if label.is_empty() { Self::DEFAULT_LABEL } else { label }, source)
    }

    pub(crate) fn new(label: &str, source: PathBuf) -> Self {
        Self { label: label.into(), file: Some(source).filter(|it| it.as_os_str() != Self::PROMPT) }
    }
}

impl From<&str> for VaultId {
    fn from(text: &str) -> Self {
        let (label, source) = Self::split(text);
        Self::new(label, source.into())
    }
}

impl fmt::Display for VaultId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let source = self.file.as_deref().unwrap_or(Path::new(Self::PROMPT));
        write!(f, "{}@{}", self.label, source.display())
    }
}

impl Vault {
    /// Adds a password that was typed. Ansible drops the blanks around it.
    pub fn add(&mut self, password: &str) {
        self.passwords.push(password.trim_ascii().into());
    }

    /// Adds the password that a file holds or, if the file is a program, prints.
    pub fn add_file(&mut self, path: &Path) -> Result<(), Error> {
        self.add_labelled(VaultId::DEFAULT_LABEL, path)
    }

    /// Like [`Self::add_file`]. A program that serves several vault IDs is told the `label`.
    pub fn add_labelled(&mut self, label: &str, path: &Path) -> Result<(), Error> {
        let path = &file::expand_home(path);
        let passwords =
            if program::is_program(path) { vec![ask(path, label)?] } else { self.read(path)? };
        if passwords.iter().any(Vec::is_empty) {
            return Err(Error::new(format!("the vault password of {} is empty", path.display())));
        }
        self.passwords.extend(passwords);
        Ok(())
    }

    /// A password file may itself be encrypted, with a password that was added before it.
    fn read(&self, path: &Path) -> Result<Vec<Vec<u8>>, Error> {
        let bytes = file::bytes(path)?;
        let text = file::to_text(&bytes);
        if Self::is_encrypted(&text) {
            return Ok(vec![without_line_ends(&self.decrypt(&path.display().to_string(), &text)?)]);
        }
        // A vault made with this file is locked by its bytes, byte order mark and all. One made
        // at a prompt is locked by the text that an editor shows.
        let mut passwords = vec![bytes.trim_ascii().to_vec(), text.trim_ascii().into()];
        passwords.dedup();
        Ok(passwords)
    }

    pub(crate) fn is_encrypted(text: &str) -> bool {
        envelope::strip_marker(text).is_some()
    }

    /// The start of each encrypted value in `text`.
    pub(crate) fn marks_in(text: &str) -> impl Iterator<Item = &str> {
        text.matches(envelope::MARKER)
    }

    /// `subject` names the file or the value in an error.
    pub(crate) fn decrypt(&self, subject: &str, text: &str) -> Result<Vec<u8>, Error> {
        let envelope = Envelope::parse(text).map_err(|damage| {
            Error::new(format!("{subject} is a damaged vault: {damage}"))
                .help("restore it, or encrypt it again with ansible-vault")
        })?;
        if self.passwords.is_empty() {
            let message = format!("{subject} is encrypted, and no vault password was given");
            return Err(Error::new(message).help("pass --vault-password-file or --ask-vault-pass"));
        }
        self.passwords.iter().find_map(|password| envelope.open(password)).ok_or_else(|| {
            Error::new(format!("the vault password is wrong for {subject}"))
                .help("if it is right, the encrypted text was altered")
        })
    }
}

fn ask(program: &Path, label: &str) -> Result<Vec<u8>, Error> {
    // By this name Ansible knows a program that serves several vault IDs.
    let is_client = program.file_stem().is_some_and(|it| it.to_string_lossy().ends_with("-client"));
    let arguments: &[&str] = if is_client { &["--vault-id", label] } else { &[] };
    Ok(without_line_ends(&program::run(program, arguments, Terminal::Shared)?.checked()?))
}

fn without_line_ends(mut bytes: &[u8]) -> Vec<u8> {
    while let [b'\r' | b'\n', rest @ ..] | [rest @ .., b'\r' | b'\n'] = bytes {
        bytes = rest;
    }
    bytes.into()
}
