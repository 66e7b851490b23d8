//! What the installer keeps on a host.

use host::{Script, sh};

/// The last part is the version of its format.
pub const STATE_DIR: &str = "/var/lib/install/v1";

/// A file in [`STATE_DIR`], by its name.
pub struct StateFile(pub &'static str);

impl StateFile {
    pub fn path(&self) -> String {
        format!("{STATE_DIR}/{}", self.0)
    }

    /// Whole or not at all.
    pub fn write(&self, content: impl Into<Vec<u8>>) -> Script {
        sh!("dd of={0}.new conv=fsync status=none; mv {0}.new {0}", self.path()).input(content)
    }

    pub fn remove(&self) -> Script {
        sh!("rm -f {}", self.path())
    }
}

/// Adds a line to the host's ledger, from which an uninstall takes back what we did.
pub(super) fn note(kind: &str, name: &str) -> Script {
    sh!("note {} {}", kind, name).using(super::FILES)
}

/// Makes [`STATE_DIR`], which marks a host as ours. The same rename records how it was found: with
/// the folder `inherited`, or else as bare.
pub fn claim(inherited: Option<&StateFile>) -> Script {
    let draft = format!("{STATE_DIR}.new");
    let found = match inherited {
        Some(folder) => sh!("mkdir {}/{}", draft, folder.0),
        None => sh!("echo bare >{}/ledger", draft),
    };
    let begin = sh!("umask 077; rm -rf {0}; mkdir -p {0}", draft);
    begin.then(found).then(sh!("mv -T {} {}", draft, STATE_DIR))
}
