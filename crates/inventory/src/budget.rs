//! The limits that hold for an inventory as a whole, however many files it has.

use std::path::Path;

use crate::{
    Error, MAX_ALIAS_BYTES, MAX_FILE_BYTES, MAX_FOLDER_ENTRIES, MAX_RANGE_HOSTS, MAX_TOTAL_BYTES,
};

#[derive(Default)]
pub(crate) struct Budget {
    entries: usize,
    text_bytes: usize,
    alias_bytes: usize,
    range_hosts: usize,
    range_bytes: usize,
}

impl Budget {
    /// Whether to stop opening files, since each would only repeat the error.
    pub fn is_spent(&self) -> bool {
        self.entries > MAX_FOLDER_ENTRIES || self.text_bytes > MAX_TOTAL_BYTES
    }

    pub fn folder_entry(&mut self, root: &Path) -> Result<(), Error> {
        self.entries += 1;
        if self.entries > MAX_FOLDER_ENTRIES {
            let message = format!(
                "with {}, the inventory's folders hold more than {MAX_FOLDER_ENTRIES} entries",
                root.display()
            );
            return Err(Error::new(message).help("keep the inventory in a folder of its own"));
        }
        Ok(())
    }

    pub fn text(&mut self, name: &str, bytes: usize) -> Result<(), Error> {
        self.text_bytes = self.text_bytes.saturating_add(bytes);
        if self.text_bytes > MAX_TOTAL_BYTES {
            let limit = MAX_TOTAL_BYTES >> 20;
            let message = format!("with {name}, the inventory's files hold more than {limit} MiB");
            return Err(Error::new(message));
        }
        Ok(())
    }

    /// Counts an alias before it is expanded.
    pub fn alias(&mut self, bytes: usize) -> Result<(), Error> {
        self.alias_bytes = self.alias_bytes.saturating_add(bytes);
        if self.alias_bytes > MAX_ALIAS_BYTES {
            let limit = MAX_ALIAS_BYTES >> 20;
            let message = format!("the inventory's aliases expand to more than {limit} MiB");
            return Err(Error::new(message));
        }
        Ok(())
    }

    /// Counts a name with ranges before it is expanded.
    pub fn range(&mut self, hosts: usize, bytes_each: usize) -> Result<(), Error> {
        let bytes = self.range_bytes.saturating_add(hosts.saturating_mul(bytes_each));
        let hosts = self.range_hosts.saturating_add(hosts);
        let excess = if hosts > MAX_RANGE_HOSTS {
            format!("{MAX_RANGE_HOSTS} hosts")
        } else if bytes > MAX_FILE_BYTES {
            format!("{} MiB of host lines", MAX_FILE_BYTES >> 20)
        } else {
            (self.range_hosts, self.range_bytes) = (hosts, bytes);
            return Ok(());
        };
        Err(Error::new(format!("the inventory's ranges expand to more than {excess}")))
    }
}
