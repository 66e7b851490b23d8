//! From a path to text.

use std::borrow::Cow;
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use crate::builder::Builder;
use crate::{Error, Inventory, Location, MAX_FILE_BYTES, Source, Vault};

/// Reads a file or a pipe to its end.
pub(crate) fn bytes(path: &Path) -> Result<Vec<u8>, Error> {
    let bytes = head(path, MAX_FILE_BYTES + 1).map_err(|cause| unreadable(path, &cause))?;
    check_size(&path.display().to_string(), bytes.len())?;
    Ok(bytes)
}

pub(crate) fn head(path: &Path, length: usize) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    File::open(path)?.take(length as u64).read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// The text of an inventory or a file of variables, decrypted if it is a vault.
pub(crate) fn text(builder: &mut Builder, path: &Path) -> Result<Location, Error> {
    let bytes = bytes(path)?;
    let name = path.display().to_string();
    builder.budget.text(&name, bytes.len())?;
    decode(&builder.vault, &name, &bytes)
}

pub(crate) fn decode(vault: &Vault, name: &str, bytes: &[u8]) -> Result<Location, Error> {
    let mut source = Source::new(name, to_text(bytes));
    if Vault::is_encrypted(&source.text) {
        let plain = vault.decrypt(name, &source.text)?;
        source = Source { is_vault: true, ..Source::secret(name, to_text(&plain)) };
    }
    check_text(name, &source.text)?;
    Ok(Location::whole(source))
}

pub(crate) fn check_text(name: &str, text: &str) -> Result<(), Error> {
    if text.contains('\0') {
        let message = format!("{name} holds NUL bytes, so it is not text");
        return Err(Error::new(message).help("if it is UTF-16, save it as UTF-8"));
    }
    Ok(())
}

/// UTF-8, or what a byte order mark declares. An invalid byte becomes U+FFFD, which is harmless
/// in a comment and which the readers refuse anywhere else.
pub(crate) fn to_text(bytes: &[u8]) -> Cow<'_, str> {
    encoding_rs::UTF_8.decode(bytes).0
}

/// A shell leaves the `~` of `--flag=~/file` and `@~/file` alone, and Ansible expands it.
pub fn expand_home(path: &Path) -> PathBuf {
    match (path.strip_prefix("~"), std::env::home_dir()) {
        (Ok(rest), Some(home)) => home.join(rest),
        _ => path.to_owned(),
    }
}

pub(crate) fn check_size(name: &str, bytes: usize) -> Result<(), Error> {
    if bytes > MAX_FILE_BYTES {
        return Err(Error::new(format!("{name} is larger than {} MiB", MAX_FILE_BYTES >> 20)));
    }
    Ok(())
}

pub(crate) fn unreadable(path: &Path, cause: &io::Error) -> Error {
    Error::new(format!("cannot read {}: {cause}", path.display()))
}

/// A file that a variable names. An error completes a sentence about it.
pub fn read_named(path: &Path, limit_mib: usize) -> Result<String, String> {
    let unreadable = |error| format!("cannot be read on this machine: {error}");
    // Opening a pipe could wait for ever.
    if !fs::metadata(path).map_err(unreadable)?.is_file() {
        return Err("is not a regular file".into());
    }
    let limit = limit_mib << 20;
    let bytes = head(path, limit + 1).map_err(unreadable)?;
    if bytes.len() > limit {
        return Err(format!("is larger than {limit_mib} MiB"));
    }
    String::from_utf8(bytes).map_err(|_| "is not UTF-8 text".into())
}

impl Inventory {
    /// Like [`read_named`], and a vault is decrypted.
    pub fn read_named(&self, path: &Path, limit_mib: usize) -> Result<Source, String> {
        let (name, text) = (path.display().to_string(), read_named(path, limit_mib)?);
        let is_vault = Vault::is_encrypted(&text);
        let locked = |error: Error| format!("cannot be decrypted: {}", error.message);
        let bytes = match is_vault {
            true => self.vault.decrypt("it", &text).map_err(locked)?,
            false => text.into_bytes(),
        };
        self.note_file(path, &bytes);
        let text = String::from_utf8(bytes).ok().filter(|it| !it.contains('\0'));
        Ok(Source { name, text: text.ok_or("is not UTF-8 text")?, is_secret: is_vault, is_vault })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_leading_tilde_is_the_home_folder() {
        assert_eq!(expand_home(Path::new("~/a")), std::env::home_dir().unwrap().join("a"));
        for path in ["~a/b", "a/~", "/~/a"].map(Path::new) {
            assert_eq!(expand_home(path), path);
        }
    }
}
