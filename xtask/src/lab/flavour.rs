//! Which product a lab is stocked for.

use std::path::PathBuf;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Flavour {
    /// Upstream Kubernetes, on hosts that present as CentOS Stream 9.
    Kubernetes,
    /// The Origin release in this folder or tarball, on hosts that present as CentOS 7.
    Origin(PathBuf),
    /// Origin's hosts and inventory, without the packages and images of Origin itself.
    Base,
}

impl Flavour {
    /// The name and major version of the system that hosts present as.
    pub(super) fn system(&self) -> (&'static str, u8) {
        match self {
            Self::Kubernetes => ("CentOS Stream", 9),
            Self::Origin(_) | Self::Base => ("CentOS Linux", 7),
        }
    }
}
