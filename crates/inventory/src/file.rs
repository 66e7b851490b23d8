//! From a path to text.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use crate::builder::Builder;
use crate::{Error, Location, MAX_FILE_BYTES, Source, Vault};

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
    builder.budget.text(bytes.len())?;
    decode(&builder.vault, &path.display().to_string(), &bytes)
}

pub(crate) fn decode(vault: &Vault, name: &str, bytes: &[u8]) -> Result<Location, Error> {
    // An invalid byte is harmless in a comment. The readers refuse its replacement anywhere else.
    let mut source = Source::new(name, String::from_utf8_lossy(bytes));
    if Vault::is_encrypted(&source.text) {
        let plain = vault.decrypt(name, &source.text)?;
        source = Source::secret(name, String::from_utf8_lossy(&plain));
    }
    if source.text.contains('\0') {
        let message = format!("{name} holds NUL bytes, so it is UTF-16 or not text at all");
        return Err(Error::new(message).help("save it as UTF-8"));
    }
    Ok(Location::whole(source))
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
