//! The limits that hold for an inventory as a whole, however many files it has. Each is counted
//! before the memory or the time is spent.

use std::path::Path;

use crate::{
    Error, MAX_ALIAS_BYTES, MAX_FOLDER_ENTRIES, MAX_HELD_BYTES, MAX_HOSTS, MAX_TOTAL_BYTES,
    MAX_VARIABLE_NAMES, MAX_VAULTS,
};

#[derive(Default)]
pub(crate) struct Budget {
    entries: usize,
    text_bytes: usize,
    vaults: usize,
    alias_bytes: usize,
    held_bytes: usize,
    /// The tree of the YAML document that is being read, which is freed before the next.
    document_bytes: usize,
    is_spent: bool,
}

impl Budget {
    /// Whether a limit is passed, so that reading on would only repeat the error.
    pub fn is_spent(&self) -> bool {
        self.is_spent
    }

    fn require(&mut self, fits: bool, excess: impl FnOnce() -> Error) -> Result<(), Error> {
        self.is_spent |= !fits;
        if fits { Ok(()) } else { Err(excess()) }
    }

    pub fn folder_entry(&mut self, root: &Path) -> Result<(), Error> {
        self.entries += 1;
        self.require(self.entries <= MAX_FOLDER_ENTRIES, || {
            let message = format!(
                "with {}, the inventory's folders hold more than {MAX_FOLDER_ENTRIES} entries",
                root.display()
            );
            Error::new(message).help("keep the inventory in a folder of its own")
        })
    }

    pub fn text(&mut self, name: &str, bytes: usize) -> Result<(), Error> {
        self.text_bytes = self.text_bytes.saturating_add(bytes);
        self.require(self.text_bytes <= MAX_TOTAL_BYTES, || {
            let limit = MAX_TOTAL_BYTES >> 20;
            Error::new(format!("with {name}, the inventory's files hold more than {limit} MiB"))
        })?;
        self.hold(bytes)
            .map_err(|error| Error { message: format!("with {name}, {}", error.message), ..error })
    }

    /// Counts an encrypted value, whose key is slow to derive by design.
    pub fn vault(&mut self) -> Result<(), Error> {
        self.vaults += 1;
        self.require(self.vaults <= MAX_VAULTS, || {
            Error::new(format!("the inventory has more than {MAX_VAULTS} encrypted values"))
                .help("encrypt a file of variables whole, in place of each value in it")
        })
    }

    /// Counts an alias before it is expanded.
    pub fn alias(&mut self, bytes: usize) -> Result<(), Error> {
        self.alias_bytes = self.alias_bytes.saturating_add(bytes);
        self.require(self.alias_bytes <= MAX_ALIAS_BYTES, || {
            let limit = MAX_ALIAS_BYTES >> 20;
            Error::new(format!("the inventory's aliases expand to more than {limit} MiB"))
                .help(SHARE)
        })
    }

    pub fn hosts(&mut self, count: usize) -> Result<(), Error> {
        self.require(count <= MAX_HOSTS, || {
            Error::new(format!("the inventory names more than {MAX_HOSTS} hosts"))
                .help("check its ranges, and give each cluster an inventory of its own")
        })
    }

    pub fn variable_names(&mut self, count: usize) -> Result<(), Error> {
        self.require(count <= MAX_VARIABLE_NAMES, || {
            Error::new(format!(
                "the inventory has more than {MAX_VARIABLE_NAMES} different variables"
            ))
            .help("leave out those that neither install nor a template uses")
        })
    }

    /// How much more may be held.
    pub fn room(&self) -> usize {
        MAX_HELD_BYTES.saturating_sub(self.held_bytes.saturating_add(self.document_bytes))
    }

    pub fn has_room_for(&mut self, bytes: usize) -> Result<(), Error> {
        if bytes <= self.room() { Ok(()) } else { Err(self.overflow()) }
    }

    /// For what was found not to fit in [`Self::room`].
    pub fn overflow(&mut self) -> Error {
        self.is_spent = true;
        let limit = MAX_HELD_BYTES >> 20;
        Error::new(format!(
            "the inventory's hosts, groups and values take more than {limit} MiB once expanded"
        ))
        .help(SHARE)
    }

    /// Counts a [`weight`](crate::weight) that is kept for as long as the inventory.
    pub fn hold(&mut self, bytes: usize) -> Result<(), Error> {
        self.has_room_for(bytes).map(|()| self.held_bytes += bytes)
    }

    pub fn start_document(&mut self) {
        self.document_bytes = 0;
    }

    pub fn hold_in_document(&mut self, bytes: usize) -> Result<(), Error> {
        self.has_room_for(bytes).map(|()| self.document_bytes += bytes)
    }
}

const SHARE: &str = "set what hosts have in common once, in a group's variables";
