//! Ansible Vault: the passwords that the user gave, and what they open.

mod envelope;

use std::fmt;
use std::path::Path;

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

impl Vault {
    /// Adds a password that was typed. Ansible drops the blanks around it.
    pub fn add(&mut self, password: &str) {
        self.passwords.push(password.trim_ascii().into());
    }

    /// Adds the password that a file holds or, if the file is a program, prints.
    pub fn add_file(&mut self, path: &Path) -> Result<(), Error> {
        let path = &file::expand_home(path);
        let passwords = if program::is_program(path) { vec![ask(path)?] } else { self.read(path)? };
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

fn ask(program: &Path) -> Result<Vec<u8>, Error> {
    // By this name Ansible knows a program that serves several vault IDs.
    let is_client = program.file_stem().is_some_and(|it| it.to_string_lossy().ends_with("-client"));
    let arguments: &[&str] = if is_client { &["--vault-id", "default"] } else { &[] };
    Ok(without_line_ends(&program::run(program, arguments, Terminal::Shared)?.checked()?))
}

fn without_line_ends(mut bytes: &[u8]) -> Vec<u8> {
    while let [b'\r' | b'\n', rest @ ..] | [rest @ .., b'\r' | b'\n'] = bytes {
        bytes = rest;
    }
    bytes.into()
}
