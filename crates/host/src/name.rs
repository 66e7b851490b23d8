use std::{fmt, sync::Arc};

use serde::{Deserialize, Serialize};

/// A host as the inventory names it, which need not be a name that resolves.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct HostName(Arc<str>);

impl HostName {
    pub fn new(name: &str) -> Self {
        Self(name.into())
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// The name made safe as a path component: it has no `/` or `..`.
    pub fn file_name(&self) -> String {
        self.0.replace('/', "_").replace("..", "__")
    }
}

impl fmt::Display for HostName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}
