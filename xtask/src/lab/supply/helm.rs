//! helm, for the bastion.

use std::path::PathBuf;

use anyhow::Result;

use super::{cache::Cache, content::conda};

#[derive(Clone, Copy)]
pub enum Helm {
    V3,
    V4,
}

impl Helm {
    /// The folder that holds the program.
    pub fn folder(self) -> Result<PathBuf> {
        let version = match self {
            Self::V3 => "3.19.0",
            Self::V4 => "4.2.0",
        };
        conda(&Cache::open()?, "kubernetes-helm", version)
    }
}
