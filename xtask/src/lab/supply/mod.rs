//! What a lab runs and serves, built from Debian, conda-forge and the user's Origin release.

mod cache;
mod content;
mod debian;
pub mod images;
mod libraries;
mod origin;
mod packages;
mod registry;
mod repository;
mod switch;

use std::path::PathBuf;

use anyhow::Result;

use self::cache::Cache;
use self::content::Sources;
use super::Flavour;

pub const ORIGIN_RELEASE: &str = "3.11";
pub const KUBERNETES_VERSION: &str = "1.34.3";

pub struct Supply {
    /// The Podman image of a bare host.
    pub host_image: String,
    /// A root with the programs of the lab's own services.
    pub programs: PathBuf,
    /// The folder that the yum repository serves.
    pub repository: PathBuf,
    /// The registry's configuration and storage.
    pub registry: PathBuf,
    /// The names of the images in the registry.
    pub images: Vec<&'static str>,
}

impl Supply {
    /// Builds whatever the cache lacks.
    pub fn build(flavour: &Flavour) -> Result<Self> {
        let cache = Cache::open()?;
        let origin = match flavour {
            Flavour::Origin(path) => Some(origin::binaries(&cache, path)?),
            Flavour::Kubernetes | Flavour::Base => None,
        };
        let sources = Sources {
            host: debian::host_root(&cache)?,
            programs: debian::programs(&cache)?,
            origin,
            cache,
        };
        let images = images::of(flavour, &sources);
        Ok(Self {
            host_image: debian::host_image(&sources.cache, &sources.host)?,
            repository: repository::build(&sources, &packages::of(flavour, &sources))?,
            registry: registry::build(&sources, &images)?,
            images: images.iter().map(|image| image.name).collect(),
            programs: sources.programs,
        })
    }
}
