use std::fmt;

use serde::{Deserialize, Serialize, Serializer};

use crate::redact::former;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Action {
    /// The thing is not there, or not running.
    Create,
    Update,
    Restart,
    /// Only when the inventory or the command asks for it.
    Delete,
    /// The change is known only after earlier steps have run.
    Unknown,
}

/// How what was observed differs from what is desired. It never holds a secret.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Change {
    pub action: Action,
    /// A few words; empty where the action says it all.
    pub detail: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub diff: Option<Diff>,
    /// Applying the change interrupts something that is running.
    pub disruptive: bool,
    /// It changes the content of the resource's file, not only its mode or owner.
    #[serde(skip)]
    pub rewrites: bool,
}

impl Change {
    pub fn new(action: Action, detail: impl Into<String>) -> Self {
        Self { action, detail: detail.into(), diff: None, disruptive: false, rewrites: false }
    }

    pub fn with_diff(self, diff: String) -> Self {
        Self { diff: Some(Diff(Lines::Listed(diff))), ..self }
    }

    pub(crate) fn between(self, old: String, new: String) -> Self {
        Self { diff: Some(Diff(Lines::Between { old, new })), ..self }
    }

    pub fn rewriting(self) -> Self {
        Self { rewrites: true, ..self }
    }

    pub fn disruptive_if(self, disruptive: bool) -> Self {
        Self { disruptive, ..self }
    }
}

/// A diff that is computed and redacted only when shown, since that is most of a large plan's work.
#[derive(Clone, PartialEq, Eq)]
pub struct Diff(Lines);

#[derive(Clone, PartialEq, Eq)]
enum Lines {
    Listed(String),
    Between { old: String, new: String },
}

impl fmt::Display for Diff {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.0 {
            Lines::Listed(lines) => f.write_str(&secret::scrub_distinctive(lines)),
            Lines::Between { old, new } => f.write_str(&former::diff(old, new)),
        }
    }
}

impl fmt::Debug for Diff {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl Serialize for Diff {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}
