//! A set of files described in memory: the content of a package, a layer or a host's seed.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::{Context, Result, bail};
use tar::{EntryType, Header};

/// Entries by their path, which has no leading slash. Equal hashes mean equal content, as
/// far as sizes and times tell.
#[derive(Default, Hash)]
pub struct Tree(BTreeMap<PathBuf, Entry>);

#[derive(Hash)]
pub enum Entry {
    Copy { source: PathBuf, size: u64, modified: SystemTime, mode: Mode },
    Text { text: String, mode: Mode },
    Link { target: PathBuf },
    Folder { mode: Mode },
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Mode {
    Plain,
    Executable,
    /// Like `/tmp`.
    Sticky,
    /// A file that any user in root's group may write.
    Shared,
    /// A folder that any user in root's group may write.
    SharedFolder,
    /// An executable that an archive gives `cap_net_bind_service`.
    BindsLowPorts,
}

/// `cap_net_bind_service=ep` as the kernel stores it: revision 2 with the effective flag, then
/// the permitted and inheritable sets, little-endian.
const NET_BIND_SERVICE: [u8; 20] = [1, 0, 0, 2, 0, 4, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0];

impl Mode {
    pub fn bits(self) -> u32 {
        match self {
            Self::Plain => 0o644,
            Self::Executable | Self::BindsLowPorts => 0o755,
            Self::Shared => 0o664,
            Self::SharedFolder => 0o775,
            Self::Sticky => 0o1777,
        }
    }
}

impl Tree {
    pub fn insert(&mut self, path: impl AsRef<Path>, entry: Entry) {
        let path = path.as_ref();
        self.0.insert(path.strip_prefix("/").unwrap_or(path).to_owned(), entry);
    }

    pub fn text(&mut self, path: impl AsRef<Path>, text: impl Into<String>, mode: Mode) {
        self.insert(path, Entry::Text { text: text.into(), mode });
    }

    /// Adds a file, or a folder with all in it. Only a link at `source` itself is followed.
    pub fn copy(&mut self, path: impl AsRef<Path>, source: &Path) -> Result<()> {
        let source =
            source.canonicalize().with_context(|| format!("cannot find {}", source.display()))?;
        let metadata = source.metadata()?;
        if metadata.is_dir() {
            for child in fs::read_dir(&source)? {
                let child = child?;
                let path = path.as_ref().join(child.file_name());
                if child.file_type()?.is_symlink() {
                    self.insert(path, Entry::Link { target: fs::read_link(child.path())? });
                } else {
                    self.copy(path, &child.path())?;
                }
            }
            return Ok(());
        }
        let executable = metadata.permissions().mode() & 0o100 != 0;
        let mode = if executable { Mode::Executable } else { Mode::Plain };
        let (size, modified) = (metadata.len(), metadata.modified()?);
        self.insert(path, Entry::Copy { source, size, modified, mode });
        Ok(())
    }

    pub fn set_mode(&mut self, path: &str, new: Mode) -> Result<()> {
        match self.0.get_mut(Path::new(path.trim_start_matches('/'))) {
            Some(Entry::Copy { mode, .. } | Entry::Text { mode, .. } | Entry::Folder { mode }) => {
                *mode = new;
                Ok(())
            }
            Some(Entry::Link { .. }) | None => bail!("there is no file or folder {path}"),
        }
    }

    pub fn entries(&self) -> impl Iterator<Item = (&Path, &Entry)> {
        self.0.iter().map(|(path, entry)| (path.as_path(), entry))
    }

    /// The files on this machine that the tree copies.
    pub fn sources(&self) -> impl Iterator<Item = &Path> {
        self.0.values().filter_map(|entry| match entry {
            Entry::Copy { source, .. } => Some(source.as_path()),
            _ => None,
        })
    }

    /// Lays the tree out under `root`. Copies keep the mode of their source.
    pub fn write(&self, root: &Path) -> Result<()> {
        for (path, entry) in self.entries() {
            let path = root.join(path);
            fs::create_dir_all(path.parent().unwrap_or(root))?;
            let set =
                |mode: Mode| fs::set_permissions(&path, PermissionsExt::from_mode(mode.bits()));
            match entry {
                Entry::Copy { source, .. } => link_or_copy(source, &path),
                Entry::Text { text, mode } => fs::write(&path, text).and_then(|()| set(*mode)),
                Entry::Link { target } => symlink(target, &path),
                Entry::Folder { mode } => fs::create_dir_all(&path).and_then(|()| set(*mode)),
            }
            .with_context(|| format!("cannot write {}", path.display()))?;
        }
        Ok(())
    }

    /// Writes the tree as a tar archive in which root owns everything.
    pub fn archive(&self, destination: &Path) -> Result<()> {
        let folder = Entry::Folder { mode: Mode::Executable };
        let parents = self.0.keys().flat_map(|path| path.ancestors().skip(1));
        let mut entries: BTreeMap<_, _> = parents.map(|parent| (parent, &folder)).collect();
        entries.remove(Path::new(""));
        entries.extend(self.entries());

        let mut archive = tar::Builder::new(File::create(destination)?);
        for (path, entry) in entries {
            match entry {
                Entry::Copy { source, size, mode, .. } => {
                    if *mode == Mode::BindsLowPorts {
                        let key = "SCHILY.xattr.security.capability";
                        archive.append_pax_extensions([(key, &NET_BIND_SERVICE[..])])?;
                    }
                    let mut header = header(EntryType::Regular, *mode, *size);
                    archive.append_data(&mut header, path, File::open(source)?)
                }
                Entry::Text { text, mode } => {
                    let mut header = header(EntryType::Regular, *mode, text.len() as u64);
                    archive.append_data(&mut header, path, text.as_bytes())
                }
                Entry::Link { target } => {
                    let mut header = header(EntryType::Symlink, Mode::Executable, 0);
                    archive.append_link(&mut header, path, target)
                }
                Entry::Folder { mode } => {
                    let mut header = header(EntryType::Directory, *mode, 0);
                    archive.append_data(&mut header, path, io::empty())
                }
            }
            .with_context(|| format!("cannot archive {}", path.display()))?;
        }
        Ok(archive.finish()?)
    }
}

fn header(kind: EntryType, mode: Mode, size: u64) -> Header {
    let mut header = Header::new_gnu();
    header.set_entry_type(kind);
    header.set_mode(mode.bits());
    header.set_size(size);
    header.set_uid(0);
    header.set_gid(0);
    header
}

fn link_or_copy(source: &Path, destination: &Path) -> io::Result<()> {
    fs::hard_link(source, destination).or_else(|_| fs::copy(source, destination).map(drop))
}
