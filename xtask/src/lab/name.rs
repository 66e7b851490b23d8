//! A lab's name, and what is named after it.

use std::fmt;
use std::path::PathBuf;

use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};

use super::Lab;

/// A name that is safe in a path and in Podman's names.
#[derive(Debug, Serialize, Deserialize)]
pub struct LabName(String);

impl LabName {
    pub fn new(name: &str) -> Result<Self> {
        let allowed = |c: char| c.is_ascii_alphanumeric() || c == '-' || c == '_';
        ensure!(
            !name.is_empty() && name.chars().all(allowed),
            "a lab's name consists of letters, digits, - and _, unlike {name:?}"
        );
        Ok(Self(name.to_owned()))
    }

    pub fn folder(&self) -> PathBuf {
        let folder = match self.0.as_str() {
            Lab::DEFAULT_NAME => "lab".to_owned(),
            name => format!("lab-{name}"),
        };
        crate::workspace().join("target").join(folder)
    }

    /// The name of the network, and the stem of the containers' names.
    pub fn qualified(&self) -> String {
        format!("install-lab-{self}")
    }

    /// The Podman label that marks what belongs to this lab.
    pub fn label(&self) -> String {
        format!("install.lab={self}")
    }
}

impl fmt::Display for LabName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_cannot_lead_out_of_the_target_folder() {
        for name in ["", "..", "a/b", "a b"] {
            assert!(LabName::new(name).is_err(), "{name:?}");
        }
        assert!(LabName::new("default").unwrap().folder().ends_with("target/lab"));
        assert!(LabName::new("ha-2").unwrap().folder().ends_with("target/lab-ha-2"));
    }
}
