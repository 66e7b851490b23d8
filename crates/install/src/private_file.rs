//! Where output that holds keys goes: a file at mode 0600, or standard output for `-`.

use std::{
    fmt,
    fs::{self, File, Permissions},
    io::{self, IsTerminal as _},
    os::{fd::AsFd as _, unix::fs::PermissionsExt as _},
    path::{Path, PathBuf},
};

use tempfile::NamedTempFile;

use crate::report::print;

pub enum Destination {
    Stdout,
    /// An archive, which replaces nothing.
    New(PathBuf),
    /// A file that may exist, and can be made again at any time.
    Replaced(PathBuf),
}

/// Whether `path` stands for standard input or output.
pub fn is_stream(path: &Path) -> bool {
    path == Path::new("-")
}

impl Destination {
    pub fn of_archive(path: &Path) -> Self {
        if is_stream(path) { Self::Stdout } else { Self::New(path.into()) }
    }

    pub fn of_text(path: Option<&Path>) -> Self {
        path.filter(|path| !is_stream(path)).map_or(Self::Stdout, |it| Self::Replaced(it.into()))
    }

    /// Fails early, before connecting to any host, if [`Destination::write`] would fail.
    pub fn check(&self) -> io::Result<()> {
        match self {
            Self::Stdout => private_stdout().map(drop),
            Self::New(path) => new_draft(path).map(drop),
            Self::Replaced(path) => draft(&replaceable(path)?).map(drop),
        }
    }

    /// Like [`Destination::check`], for bytes that would garble a terminal.
    pub fn check_binary(&self) -> io::Result<()> {
        if matches!(self, Self::Stdout) && io::stdout().is_terminal() {
            return Err(io::Error::other("it is a terminal; redirect it, or name a file"));
        }
        self.check()
    }

    pub fn write(&self, fill: impl FnOnce(&File) -> io::Result<()>) -> io::Result<()> {
        self.write_verified(fill, |_| Ok(()))
    }

    /// A file gets its name only once it is whole, on the disk, and has passed `verify`.
    pub fn write_verified(
        &self,
        fill: impl FnOnce(&File) -> io::Result<()>,
        verify: impl FnOnce(&Path) -> io::Result<()>,
    ) -> io::Result<()> {
        let (draft, path) = match self {
            Self::Stdout => {
                let output = private_stdout()?;
                fill(&output)?;
                return if output.metadata()?.is_file() { output.sync_all() } else { Ok(()) };
            }
            Self::New(path) => (new_draft(path)?, path.clone()),
            Self::Replaced(path) => replaceable(path).and_then(|it| Ok((draft(&it)?, it)))?,
        };
        fill(draft.as_file())?;
        draft.as_file().sync_all()?;
        verify(draft.path())?;
        match self {
            Self::Replaced(_) => draft.persist(path)?,
            Self::New(_) | Self::Stdout => draft.persist_noclobber(path)?,
        };
        Ok(())
    }

    /// Prints the closing message, on stderr if the file itself goes to stdout.
    pub fn tell(&self, text: String) {
        match self {
            Self::Stdout => drop(io::Write::write_all(&mut io::stderr(), text.as_bytes())),
            Self::New(_) | Self::Replaced(_) => print(text),
        }
    }
}

impl fmt::Display for Destination {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Stdout => f.write_str("standard output"),
            Self::New(path) | Self::Replaced(path) => path.display().fmt(f),
        }
    }
}

/// A shell's `>` makes a file with the user's umask, which usually lets everyone read it.
fn private_stdout() -> io::Result<File> {
    let output = File::from(io::stdout().as_fd().try_clone_to_owned()?);
    let about = output.metadata()?;
    if about.is_file() && about.permissions().mode() & 0o077 != 0 {
        output.set_permissions(Permissions::from_mode(0o600)).map_err(|error| {
            io::Error::other(format!("others can read it, and its mode cannot be set: {error}"))
        })?;
    }
    Ok(output)
}

/// A file at mode 0600 beside `path`.
fn draft(path: &Path) -> io::Result<NamedTempFile> {
    NamedTempFile::new_in(std::path::absolute(path)?.parent().unwrap_or(path))
}

fn new_draft(path: &Path) -> io::Result<NamedTempFile> {
    if path.symlink_metadata().is_ok() {
        return Err(io::Error::other("it exists already"));
    }
    draft(path)
}

/// A link stays and its target is replaced. A device or a folder is never renamed over.
fn replaceable(path: &Path) -> io::Result<PathBuf> {
    match fs::metadata(path) {
        Ok(about) if about.is_file() => fs::canonicalize(path),
        Ok(_) => Err(io::Error::other("it is not a regular file")),
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(path.into()),
        Err(error) => Err(error),
    }
}

#[cfg(test)]
mod tests {
    use std::io::Write as _;

    use super::*;

    #[test]
    fn an_archive_is_private_and_replaces_nothing() {
        let folder = tempfile::tempdir().unwrap();
        let file = folder.path().join("file");
        Destination::of_archive(&file).write(|mut it| it.write_all(b"first")).unwrap();
        assert!(Destination::of_archive(&file).write(|mut it| it.write_all(b"second")).is_err());
        assert_eq!(fs::read(&file).unwrap(), b"first");
        assert_eq!(file.metadata().unwrap().permissions().mode() & 0o777, 0o600);
    }

    #[test]
    fn a_replaced_file_is_private_and_whole_or_untouched() {
        let folder = tempfile::tempdir().unwrap();
        let [file, link] = ["file", "link"].map(|name| folder.path().join(name));
        fs::write(&file, "old").unwrap();
        fs::set_permissions(&file, Permissions::from_mode(0o644)).unwrap();
        std::os::unix::fs::symlink(&file, &link).unwrap();
        let destination = Destination::of_text(Some(&link));

        let cut_short = |mut it: &File| it.write_all(b"ne").and(Err(io::Error::other("full")));
        assert!(destination.write(cut_short).is_err());
        assert_eq!(fs::read(&file).unwrap(), b"old");

        destination.write(|mut it| it.write_all(b"new")).unwrap();
        assert_eq!(fs::read(&file).unwrap(), b"new");
        assert_eq!(file.metadata().unwrap().permissions().mode() & 0o777, 0o600);
        assert!(link.is_symlink());
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 2);
    }
}
